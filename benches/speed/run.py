"""Speed and memory through every interface, with default settings: python -m benches.speed.run [PART ...]

Needs numpy, scipy, scikit-learn, pandas, pyarrow and openpyxl, and `wrk` for the part `predict`.
"""

import argparse
import gzip
import io
import json
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import pandas as pd
import pyarrow as pa

from benches.service import BINARY, JSON, JSON_LINES, Json, Service, running, serve
from benches.speed import peer
from benches.speed.batches import batch

METHODS = ("tpa", "auto")
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
PARQUET = "application/vnd.apache.parquet"


def seconds(work: Callable[[], object], runs: int = 5) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)


def encode(request: Json) -> bytes:
    return json.dumps(request).encode()


def whole_job(service: Service, body: bytes, content_type: str = JSON, query: str = "", **headers: str) -> bytes:
    return service.download(service.run_job(body, content_type, query, **headers))


def peers() -> None:
    """A whole job, upload to download, beside the Python peer's call in its own process."""
    print(f"{'batch':10}{'peer s':>9}", *(f"{method + ' s':>9}{'ratio':>7}" for method in METHODS))
    for name in ("small", "reviews", "intents", "topics", "large"):
        request = batch(name)
        theirs = seconds(partial(peer.matrix_free, encode(request)), 3)
        with serve() as service:
            bodies = [encode(request | {"method": method}) for method in METHODS]
            ours = [seconds(partial(whole_job, service, body)) for body in bodies]
            labels = [row["label"] for row in service.results(service.run_job(bodies[0]))]
        agreeing = sum(a == b for a, b in zip(labels, peer.matrix_free(bodies[0]), strict=True))
        if agreeing < 0.8 * len(labels):
            raise SystemExit(f"{name}: only {agreeing} of {len(labels)} labels are the peer's")
        print(f"{name:10}{theirs:9.3f}", *(f"{own:9.3f}{theirs / own:7.1f}" for own in ours), flush=True)


def published() -> None:
    """`tpa` beside the algorithm as published."""
    body = encode(batch("reviews") | {"method": "tpa"})
    with serve() as service:
        ours, theirs = seconds(partial(whole_job, service, body)), seconds(partial(peer.as_published, body), 1)
    print(f"reviews: {ours:.3f} s against {theirs:.1f} s, {theirs / ours:.0f}x")


def scale() -> None:
    """Time and peak memory of the largest batches, each in a new service."""
    print(f"{'batch':14}{'method':8}{'body MB':>9}{'s':>8}{'peak MB':>9}{'peak / body':>13}")
    for name in ("large", "million", "many-classes"):
        request = batch(name)
        for method in METHODS:
            body = encode(request | {"method": method})
            with serve() as service:
                start = time.perf_counter()
                service.download(service.run_job(body), query="?top=5")
                elapsed, peak, size = time.perf_counter() - start, service.megabytes(), len(body) / 1e6
            print(f"{name:14}{method:8}{size:9.0f}{elapsed:8.2f}{peak:9.0f}{peak / size:13.1f}", flush=True)


def predict() -> None:
    """Requests a second for one document, with the load generator on the same machine."""
    request = batch("reviews")
    body = json.dumps({"documents": request["documents"][:1]})
    with serve() as service, tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write(f"wrk.method = 'POST'; wrk.headers['Content-Type'] = '{JSON}'; wrk.body = [==[{body}]==]")
        script.flush()
        for method in METHODS:
            url = f"{service.url}/v1/jobs/{service.run_job(request | {'method': method})['id']}/predict"
            for connections in (1, 16):
                command = ["wrk", "-t1", f"-c{connections}", "-d3s", "--latency", "-s", script.name, url]
                report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
                if "Non-2xx" in report:
                    raise SystemExit(report)
                rate, latency = re.findall(r"Requests/sec:\s+(\d+)", report) + re.findall(r"50%\s+(\S+)", report)
                print(f"{method:6}{connections:3} connections: {rate:>6} a second, median {latency}", flush=True)


def bodies_by_format(request: Json) -> dict[str, tuple[bytes, str]]:
    table = pd.DataFrame(request["documents"])
    scores = pd.DataFrame(table.pop("scores").tolist(), columns=[f"score_{name}" for name in request["classes"]])
    table, workbook = table.join(scores), io.BytesIO()
    table.to_excel(workbook, index=False)
    return {
        "json": (encode(request), JSON),
        "jsonl": (b"\n".join(map(encode, request["documents"])), JSON_LINES),
        "csv": (table.to_csv(index=False).encode(), "text/csv"),
        "tsv": (table.to_csv(index=False, sep="\t").encode(), "text/tab-separated-values"),
        "parquet": (table.to_parquet(), PARQUET),
        "xlsx": (workbook.getvalue(), XLSX),
    }


def every_page(service: Service, job: Json) -> None:
    query = "?limit=10000"
    while found := re.search(rb'"next":"([^"]+)"', service.download(job, JSON, query)[-200:]):
        query = f"?limit=10000&cursor={found[1].decode()}"


def formats() -> None:
    """A whole `tpa` job through each body format, each result format and the command line, against JSON."""
    for name in ("reviews", "topics"):
        request = batch(name)
        bodies, classes = bodies_by_format(request), ",".join(request["classes"])
        with serve() as service, tempfile.TemporaryDirectory() as folder:
            plain, path, query = bodies["json"][0], Path(folder, "batch.json"), f"?method=tpa&classes={classes}"
            path.write_bytes(plain)
            job, run = partial(whole_job, service, query=query), partial(service.run_job, plain, query=query)
            command = [BINARY, "adapt", str(path), "--method", "tpa"]
            ways: dict[str, Callable[[], object]] = {
                **{f"{format} body": partial(job, *body) for format, body in bodies.items()},
                "gzip body": partial(job, gzip.compress(plain, 6), Content_Encoding="gzip"),
                "zstd body": partial(job, pa.compress(plain, "zstd", asbytes=True), Content_Encoding="zstd"),
                "csv results": lambda run=run, service=service: service.download(run(), "text/csv"),  # type: ignore[misc]
                "json pages": lambda run=run, service=service: every_page(service, run()),  # type: ignore[misc]
                "command line": partial(subprocess.run, command, capture_output=True, check=True),
            }
            times = {way: seconds(work, 9) for way, work in ways.items()}
        for way, elapsed in times.items():
            print(f"{name:9}{way:14}{elapsed:8.3f} s{elapsed / times['json body']:6.2f}x", flush=True)


def tables() -> None:
    """Time and peak memory of each download with `columns=all`, each in a service that has just started."""
    downloads = {"results alone": ("text/csv", "")} | {
        name: (accept, "?columns=all") for name, accept in (("csv", "text/csv"), ("parquet", PARQUET), ("xlsx", XLSX))
    }
    print(f"{'batch':10}{'download':15}{'MB':>6}{'s':>8}{'peak MB':>9}")
    for name in ("large", "million"):
        with tempfile.TemporaryDirectory() as data_dir:
            with running(data_dir) as service:
                job = service.run_job(batch(name) | {"method": "tpa"})
                print(f"{name:10}{'(the job)':29}{service.megabytes():9.0f}", flush=True)
            for download, (accept, query) in downloads.items():
                with running(data_dir) as service:
                    began = time.perf_counter()
                    size = len(service.download(job, accept, query)) / 1e6
                    elapsed, peak = time.perf_counter() - began, service.megabytes()
                print(f"{name:10}{download:15}{size:6.0f}{elapsed:8.2f}{peak:9.0f}", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (peers, published, scale, predict, formats, tables)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; all by default")
    for name in parser.parse_args().parts or parts:
        print(f"\n{parts[name].__doc__}")
        parts[name]()


if __name__ == "__main__":
    main()
