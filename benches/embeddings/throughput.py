"""The default encoder's speed beside ONNX Runtime's with 8-bit weights, on the same cores, as ratios from one run.

relabel encoders install
PYTHONPATH=../shared/bench python -m benches.embeddings.throughput [--share 0.25] [--cpu-time]

For many texts, our time is the whole of `relabel encode` less that of loading the model. For one text, it is a whole
`predict` over HTTP. Theirs is `meaning.encode` in this process.
"""

import argparse
import http.client
import importlib
import json
import os
import subprocess
import time
from collections.abc import Callable
from functools import partial
from statistics import median

from benches.embeddings.encoding import corpus, encode
from benches.service import BINARY, JSON, serve

SAMPLES = {"short": ("banking-test", 3080), "long": ("amazon-kitchen", 600)}
RUNS = 3
SINGLE_TEXTS = 300


def cpu_time() -> float:
    return sum(os.times()[:4])


def timed(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    work()
    return clock() - start


def many(texts: list[str], peer: Callable[[list[str]], object], clock: Callable[[], float]) -> tuple[float, float]:
    """Seconds a text: ours, and theirs."""
    sides: list[Callable[[], object]] = [partial(encode, texts), partial(encode, []), partial(peer, texts)]
    runs = [[timed(side, clock) for side in sides] for _ in range(RUNS)]
    ours, loading, theirs = (median(seconds) / len(texts) for seconds in zip(*runs, strict=True))
    return ours - loading, theirs


def one(peer: Callable[[list[str]], object]) -> tuple[float, float]:
    """The same, a text at a time, by the clock on the wall."""
    documents = [{"text": row["text"], "predicted": row["label"]} for row in corpus("banking-test")[::3]]
    singles, batch = documents[::3][:SINGLE_TEXTS], documents[1::3] + documents[2::3]
    with serve() as service:
        job = service.run_job({"documents": batch, "options": {"encoder": "e5"}})
        connection = http.client.HTTPConnection("127.0.0.1", service.port)

        def predict(document: dict[str, str]) -> None:
            body = json.dumps({"documents": [document]}).encode()
            connection.request("POST", f"/v1/jobs/{job['id']}/predict", body, {"Content-Type": JSON})
            reply = connection.getresponse()
            if (answer := reply.read()) and reply.status != 200:
                raise SystemExit(answer.decode())

        ours = median(timed(partial(predict, document)) for document in singles)
    return ours, median(timed(partial(peer, [document["text"]])) for document in singles)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=1, help="of the texts, for a quicker run")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine; run it under `taskset -c 0`")
    arguments = parser.parse_args()
    clock, peer = cpu_time if arguments.cpu_time else time.perf_counter, importlib.import_module("meaning").encode
    peer(["Neither side's first call is timed."])
    print(subprocess.check_output([BINARY, "encoders", "list"], text=True).splitlines()[-1])
    print("| texts | relabel, ms a text | ONNX Runtime | ratio |\n|---|---|---|---|")

    def row(name: str, ours: float, theirs: float) -> None:
        print(f"| {name} | {1000 * ours:.2f} | {1000 * theirs:.2f} | {theirs / ours:.1f}x |", flush=True)

    for kind, (source, count) in SAMPLES.items():
        texts = list(dict.fromkeys(row["text"] for row in corpus(source)))[: round(count * arguments.share)]
        row(f"many {kind}", *many(texts, peer, clock))
    row("one short, through `predict`", *one(peer))


if __name__ == "__main__":
    main()
