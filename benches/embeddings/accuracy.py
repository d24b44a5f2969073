"""The gain of `auto` with and without the default encoder's vectors: on the scorecard, and on intent sets cut from BANKING77.

python -m benches.embeddings.accuracy [GROUP ...] [--method tpa] [--cache DIR] [-v]

Each corpus is encoded once and kept in the cache, and its vectors are sent as `vector`. That gives the method what the
option `encoder` gives it, in a small part of the time.
"""

import argparse
import base64
import functools
import importlib
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from benches.embeddings.encoding import CORPORA, corpus, encode
from benches.service import Json, Service, serve

CONTENTS = ["text", "text and vector", "vector", "text and noise"]
INTENTS, INTENT_CORPUS = "intents", "banking-train"
# Classes, the black box's training examples of each, and whether it gives scores. Each class has 30 documents.
INTENT_SETS = [(77, 5, True), (77, 10, True), (77, 20, True), (40, 5, True), (77, 5, False), (77, 10, False)]


@dataclass
class Task:
    name: str
    request: Json
    truth: list[str]
    corpus: str
    rows: list[int]


def scorecard_tasks(groups: Sequence[str]) -> Iterator[Task]:
    sys.path.append(str(CORPORA.parents[1] / "bench"))
    for task in importlib.import_module("harness").tasks(list(groups)):
        yield Task(task.name, task.request(), task.spec["truth"], task.spec["corpus"], task.spec["rows"])


def intent_tasks() -> Iterator[Task]:
    rows = corpus(INTENT_CORPUS)
    texts, labels = (np.array([row[key] for row in rows]) for key in ("text", "label"))
    for seed, (class_count, examples, scored) in enumerate(INTENT_SETS, 100):
        chance = np.random.default_rng(seed)
        classes = sorted(chance.permutation(np.unique(labels))[:class_count].tolist())
        members = [chance.permutation(np.flatnonzero(labels == name)) for name in classes]
        source = np.concatenate([some[:examples] for some in members])
        target = np.concatenate([some[examples : examples + 30] for some in members])
        reader = TfidfVectorizer(sublinear_tf=True)
        black_box = LogisticRegression(C=10).fit(reader.fit_transform(texts[source]), labels[source])
        scores = black_box.predict_proba(reader.transform(texts[target]))
        said = [{"scores": row.tolist()} if scored else {"predicted": classes[row.argmax()]} for row in scores]
        documents = [{"text": text} | word for text, word in zip(texts[target].tolist(), said, strict=True)]
        name = f"{INTENTS}/{class_count}-classes-{examples}-examples{'' if scored else '-labels'}"
        request = {"classes": classes, "documents": documents}
        yield Task(name, request, labels[target].tolist(), INTENT_CORPUS, target.tolist())


@functools.cache
def vectors(name: str, cache: Path) -> list[str]:
    file = cache / f"{name}.e5.txt"
    if not file.exists():
        cache.mkdir(parents=True, exist_ok=True)
        file.write_text("\n".join(encode([row["text"] for row in corpus(name)])))
    return file.read_text().split()


def gain(service: Service, task: Task, content: str, method: str, cache: Path) -> float:
    chance, documents = np.random.default_rng(0), [dict(document) for document in task.request["documents"]]
    for document, row in zip(documents, task.rows, strict=True):
        if "vector" in content:
            document["vector"] = vectors(task.corpus, cache)[row]
        if "noise" in content:
            document["vector"] = base64.b64encode(chance.standard_normal(384, np.float32).tobytes()).decode()
        if "text" not in content:
            del document["text"]
    request = task.request | {"documents": documents, "method": method, "options": {"encoder": "none"}}
    results = service.results(service.run_job(request))
    pairs = zip(results, task.truth, strict=True)
    return 100 * mean(int(row["label"] == truth) - int(row["original_label"] == truth) for row, truth in pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*")
    parser.add_argument("--method", default="auto")
    parser.add_argument("--cache", type=Path, default=Path("target/vectors"))
    parser.add_argument("-v", "--verbose", action="store_true", help="a line for each task")
    arguments = parser.parse_args()
    tasks = [] if arguments.groups == [INTENTS] else list(scorecard_tasks(arguments.groups))
    tasks += intent_tasks() if INTENTS in arguments.groups or not arguments.groups else []
    groups = defaultdict(list)
    with serve() as service:
        for task in tasks:
            gains = [gain(service, task, content, arguments.method, arguments.cache) for content in CONTENTS]
            groups[task.name.split("/")[0]].append(gains)
            if arguments.verbose:
                print(f"{task.name:44}", *(f"{points:+7.2f}" for points in gains), flush=True)
    real = [gains for name, rows in groups.items() if name not in (INTENTS, "simulated-strong") for gains in rows]
    print(f"| group | tasks | {' | '.join(CONTENTS)} |\n{'|---' * (2 + len(CONTENTS))}|")
    for name, rows in [*groups.items(), *([("all real", real)] if real else [])]:
        cells = (f"{mean(column):+.2f} ({min(column):+.1f})" for column in zip(*rows, strict=True))
        print(f"| {name} | {len(rows)} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
