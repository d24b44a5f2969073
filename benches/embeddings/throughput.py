"""Texts a second, and the least cosine between the vectors, beside sentence-transformers on the same cores.

pip install sentence-transformers
python -m benches.embeddings.throughput [--share 0.25] [--cpu-time] [--write-reference]

Our time is the whole of `relabel encode`, with the loading of the model. Theirs is `encode` alone, at the faster of two
batch sizes.
"""

import argparse
import base64
import importlib
import json
import os
import time
from collections.abc import Callable
from typing import Any

from benches.embeddings.encoding import MODELS, corpus, encode, numbers
from benches.embeddings.reference import RECORDED, TEXTS, cosine

SAMPLES = {"short": ("banking-test", 3080), "long": ("amazon-kitchen", 400)}
BATCH_SIZES = [32, 128]


def peer(name: str) -> Any:
    return importlib.import_module("sentence_transformers").SentenceTransformer(MODELS[name], device="cpu")


def write_reference() -> None:
    def packed(name: str) -> list[str]:
        rows = (peer(name).encode(TEXTS, normalize_embeddings=True) * 32767).round().astype("<i2")
        return [base64.b64encode(row.tobytes()).decode() for row in rows]

    RECORDED.write_text(json.dumps({name: packed(name) for name in MODELS}, indent=2) + "\n")


def cpu_time() -> float:
    return sum(os.times()[:4])


def compare(name: str, model: Any, texts: list[str], clock: Callable[[], float]) -> str:
    their_seconds = []
    for batch_size in BATCH_SIZES:
        start = clock()
        theirs = model.encode(texts, batch_size=batch_size)
        their_seconds.append(clock() - start)
    start = clock()
    ours = encode(texts, name)
    our_rate, their_rate = len(texts) / (clock() - start), len(texts) / min(their_seconds)
    least = min(cosine(numbers(a), b.tolist()) for a, b in zip(ours, theirs, strict=True))
    return f"{our_rate:.0f} | {their_rate:.0f} | {our_rate / their_rate:.1f}x | {least:.6f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write-reference", action="store_true", help="only write reference.json")
    parser.add_argument("--share", type=float, default=1, help="of the texts, for a quicker run")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine; give each side one thread")
    arguments = parser.parse_args()
    clock = cpu_time if arguments.cpu_time else time.perf_counter
    if arguments.write_reference:
        return write_reference()
    print("| encoder | texts | relabel | sentence-transformers | ratio | least cosine |\n|---|---|---|---|---|---|")
    for name in MODELS:
        model = peer(name)
        # Neither side's download or first call is timed.
        model.encode(TEXTS)
        encode(TEXTS, name)
        for kind, (source, count) in SAMPLES.items():
            texts = list(dict.fromkeys(row["text"] for row in corpus(source)))[: round(count * arguments.share)]
            print(f"| `{name}` | {kind} | {compare(name, model, texts, clock)} |", flush=True)


if __name__ == "__main__":
    main()
