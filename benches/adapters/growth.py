"""The time of a day's batch, and the storage, as an adapter grows to 50,000 generated documents.

python -m benches.adapters.growth [--shape NAME] [--encoder NAME | --vectors] [--earlier-batch SIZE]
"""

import argparse
import base64
import dataclasses
import json
import os
import tempfile
import time
from pathlib import Path

import numpy as np

from benches import service
from benches.service import Json, Service
from benches.speed import batches

DAY, EARLIER, TIMED_DAYS = 100, 50_000, 3
# A quarter, half a year and a year of daily batches.
MILESTONES = (9_000, 18_000, 36_000, EARLIER)


def cpu_seconds(api: Service) -> float:
    fields = Path(f"/proc/{api.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def texts_encoded(api: Service) -> int:
    lines = api.fetch("GET", "/metrics").decode().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("relabel_texts_encoded_total"))


def megabytes(folder: str, pattern: str) -> float:
    return sum(file.stat().st_size for file in Path(folder).rglob(pattern) if file.is_file()) / 1e6


def add_vectors(documents: list[Json]) -> None:
    """As long as e5's, and around a centre for each label of the black box."""
    chance = np.random.default_rng(0)
    centres = chance.standard_normal((len(documents[0]["scores"]), 384))
    for document in documents:
        vector = centres[np.argmax(document["scores"])] + 4 * chance.standard_normal(384)
        document["vector"] = base64.b64encode(vector.astype("<f4").tobytes()).decode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shape", choices=batches.SHAPES, default="large", help="of the documents")
    parser.add_argument("--encoder", default="none")
    parser.add_argument("--vectors", action="store_true", help="send generated vectors, to spare the encoding")
    parser.add_argument("--earlier-batch", type=int, default=DAY, help="larger ones reach 50,000 sooner")
    arguments = parser.parse_args()
    shape = dataclasses.replace(batches.SHAPES[arguments.shape], documents=EARLIER + TIMED_DAYS * DAY)
    batches.SHAPES["stream"] = shape
    request = batches.batch("stream")
    request.update(adapter="growth", options={"encoder": arguments.encoder})
    documents, step = request.pop("documents"), arguments.earlier_batch
    if arguments.vectors:
        add_vectors(documents)
    print(f"{shape.classes} classes, {shape.mean_words} words a text, encoder {arguments.encoder}")
    with tempfile.TemporaryDirectory() as folder:
        api = service.start(folder)
        try:
            for start in range(0, EARLIER, step):
                api.run_job(request | {"documents": documents[start : start + step]})
                if any(start < milestone <= start + step for milestone in MILESTONES):
                    # A pruned model goes within two seconds.
                    time.sleep(2)
                    whole, models = megabytes(folder, "*"), megabytes(folder, "model.*")
                    print(f"{start + step:6} documents: {whole:6.1f} MB, of which models {models:5.1f}", flush=True)
            for start in range(EARLIER, len(documents), DAY):
                body = json.dumps(request | {"documents": documents[start : start + DAY]}).encode()
                began, used, encoded = time.monotonic(), cpu_seconds(api), texts_encoded(api)
                api.run_job(body)
                seconds, used, encoded = time.monotonic() - began, cpu_seconds(api) - used, texts_encoded(api) - encoded
                print(f"A day's batch: {seconds:.2f} s, {used:.2f} s of CPU, {encoded} texts encoded", flush=True)
        finally:
            api.kill()


if __name__ == "__main__":
    main()
