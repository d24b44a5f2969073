"""The time from posting ten answers, with `Prefer: wait`, to having the next ten questions.

    python -m benches.answers.speed [--vectors] [BATCH ...]

The batches are generated, and each is answered with its black box's labels. The last column posts many answers at once.
"""

import argparse
import base64
import os
import time
from pathlib import Path
from statistics import median

import numpy as np

from benches.answers.person import Person
from benches.service import Service, serve
from benches.speed.batches import SHAPES, batch

ROUNDS, MANY, DIMENSIONS = 10, 20_000, 384


def processor_seconds(service: Service) -> float:
    fields = Path(f"/proc/{service.process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def measure(name: str, with_vectors: bool) -> None:
    request, chance = batch(name), np.random.default_rng(0)
    for document in request["documents"] if with_vectors else []:
        document["vector"] = base64.b64encode(chance.standard_normal(DIMENSIONS, np.float32).tobytes()).decode()
    with serve(RELABEL_ENCODERS__DEFAULT="none") as service:
        job = service.run_job(request)
        person = Person(service, job, {row["id"]: row["original_label"] for row in service.results(job)})
        start = time.perf_counter()
        ids, rounds = person.questions(), []
        first, used = time.perf_counter() - start, processor_seconds(service)
        for _ in range(ROUNDS):
            start = time.perf_counter()
            person.answer(ids)
            ids = person.questions()
            rounds.append(time.perf_counter() - start)
        used, many = (processor_seconds(service) - used) / ROUNDS, list(person.labels)[:MANY]
        start = time.perf_counter()
        person.answer(many)
        person.questions()
        at_once = f"{time.perf_counter() - start:.2f} for {len(many):,}"
        shape = f"{job['document_count']:,} documents, {len(job['classes'])} classes"
        print(f"| {shape} | {first:.2f} | {median(rounds):.3f} | {max(rounds):.3f} | {used:.3f} | {at_once} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("batches", nargs="*", default=["reviews", "intents", "large"], help=", ".join(SHAPES))
    parser.add_argument("--vectors", action="store_true", help=f"send {DIMENSIONS} random numbers with each text")
    arguments = parser.parse_args()
    print("| seconds | first questions | a round | the slowest | its CPU time | many answers |\n" + "|---" * 6 + "|")
    for name in arguments.batches:
        measure(name, arguments.vectors)


if __name__ == "__main__":
    main()
