"""The time and memory of every feature, at sizes ten times apart: python -m benches.speed.features [DOCUMENTS ...]

The batches are generated tickets in a CSV file, judged by their words alone. A cell is CPU seconds and the megabytes
by which the peak rose, both of the service or the command. The last column is how CPU time grew over the last step.
"""

import argparse
import csv
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from benches.service import BINARY, JSON, JSON_LINES, Json, Service, serve
from benches.speed.batches import Shape, generate

CLASSES, MEAN_WORDS, VOCABULARY, DAY = 12, 40, 60_000, 100
CSV, PARQUET = "text/csv", "application/vnd.apache.parquet"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
Steps = Iterator[tuple[str, Callable[[], object]]]


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def tickets(count: int) -> tuple[bytes, bytes]:
    """A table as a classifier's user keeps it, and the next day's."""
    request = generate(Shape(count + DAY, CLASSES, MEAN_WORDS, VOCABULARY))

    def table(documents: list[Json]) -> bytes:
        writer = csv.writer(out := io.StringIO())
        writer.writerow(["id", "text", "predicted", "confidence", "queue"])
        for number, document in enumerate(documents):
            confidence = max(document["scores"])
            predicted = request["classes"][document["scores"].index(confidence)]
            writer.writerow([document["id"], document["text"], predicted, confidence, f"desk {number % 7}"])
        return out.getvalue().encode()

    return table(request["documents"][:count]), table(request["documents"][count:])


def requests(service: Service, table: bytes, next_day: bytes) -> Steps:
    """Each step is run before the next one is made."""
    jobs: list[Json] = []

    def path() -> str:
        return f"/v1/jobs/{jobs[0]['id']}"

    def get(route: str, accept: str = JSON) -> bytes:
        return service.fetch("GET", f"{path()}/{route}", Accept=accept)

    def post(route: str, body: Json) -> Any:
        sent = json.dumps(body).encode()
        return json.loads(service.fetch("POST", f"{path()}/{route}", sent, Content_Type=JSON, Prefer="wait=60"))

    def answer(purpose: str, size: int) -> None:
        asked = json.loads(get(f"questions?size={size}&purpose={purpose}"))["documents"]
        post("answers", {"answers": [{"id": one["id"], "label": one["choices"][0]} for one in asked]})

    def overview() -> None:
        for route in ("report", "moves", "search?changed=true"):
            get(route)

    yield "check a file", partial(service.fetch, "POST", "/v1/jobs?validate_only=true", table, Content_Type=CSV)
    yield "a job", lambda: jobs.append(service.run_job(table, CSV, "?adapter=tickets"))
    yield "results as JSON Lines", partial(get, "results", JSON_LINES)
    for name, accept in {"CSV": CSV, "xlsx": XLSX, "Parquet": PARQUET}.items():
        yield f"the whole table as {name}", partial(get, "results?columns=all", accept)
    yield "the page's overview", overview
    yield "search for a phrase", partial(get, "search?q=with+the")
    yield "a class, least confident first", partial(get, "search?label=class-3&order=confidence")
    yield "the first questions", partial(get, "questions")
    yield "ten questions and answers", partial(answer, "learn", 10)
    yield "fifty more, for the audit", partial(answer, "audit", 50)
    yield "the audit", partial(get, "audit")
    yield "the spot check's sample", partial(get, "spot-check")
    one = {"documents": [{"text": "It was not on the list", "predicted": "class-3", "confidence": 0.5}]}
    yield "`predict`", partial(post, "predict", one)
    yield f"an adapter's next {DAY}", partial(service.run_job, next_day, CSV, "?adapter=tickets")
    yield "erase one document", partial(service.fetch, "DELETE", f"{path()}/results/d7", Prefer="wait=60")
    yield "delete the job", partial(service.fetch, "DELETE", path())


def over_http(table: bytes, next_day: bytes) -> Iterator[tuple[str, Cost]]:
    with serve() as service:
        for name, step in requests(service, table, next_day):
            Path(f"/proc/{service.process.pid}/clear_refs").write_text("5")
            start, used, held = time.perf_counter(), service.cpu_seconds(), service.megabytes()
            step()
            yield name, Cost(time.perf_counter() - start, service.cpu_seconds() - used, service.megabytes() - held)


def on_the_command_line(table: bytes) -> Iterator[tuple[str, Cost]]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.csv").write_bytes(table)
        for kind in ("csv", "xlsx", "parquet"):
            command = [os.path.abspath(BINARY), "adapt", "in.csv", "-o", f"out.{kind}"]
            start, process = time.perf_counter(), subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE)
            peak = 0.0
            # The peak that `wait4` gives would count this process's memory too.
            while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
                peak = max(peak, peak_megabytes(process.pid))
                time.sleep(0.005)
            if ended[1] and process.stderr:
                raise SystemExit(process.stderr.read().decode())
            cost = Cost(time.perf_counter() - start, ended[2].ru_utime + ended[2].ru_stime, peak)
            yield f"`relabel adapt -o out.{kind}`", cost


def peak_megabytes(pid: int) -> float:
    """Zero once the process has ended."""
    found = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2]
    return int(found.split()[0]) * 1024 / 1e6 if found else 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("documents", nargs="*", type=int, default=[2_000, 20_000, 200_000])
    parser.add_argument("--wall", action="store_true", help="seconds by the clock on the wall, for a quiet machine")
    arguments = parser.parse_args()
    os.environ["RELABEL_ENCODERS__DEFAULT"] = "none"
    rows: dict[str, list[Cost]] = {}
    for count in arguments.documents:
        table, next_day = tickets(count)
        for name, cost in chain(over_http(table, next_day), on_the_command_line(table)):
            print(f"{count:,}, {name}: {cost}", file=sys.stderr)
            rows.setdefault(name, []).append(cost)
    print("| documents", *(f"{count:,}" for count in arguments.documents), "growth |", sep=" | ")
    print("|---" * (len(arguments.documents) + 2) + "|")
    for name, costs in rows.items():
        cells = (f"{c.seconds if arguments.wall else c.cpu_seconds:.3f} s, {c.megabytes:,.0f} MB" for c in costs)
        print(f"| {name}", *cells, f"{costs[-1].cpu_seconds / costs[-2:][0].cpu_seconds:.1f}x |", sep=" | ")


if __name__ == "__main__":
    main()
