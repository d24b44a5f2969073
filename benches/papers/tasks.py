"""The adaptation tasks, read from the data folder, and their accuracy through the service."""

import functools
import gzip
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benches.service import Json, Service

DATA = Path(os.environ.get("RELABEL_BENCH_DATA", "../shared/data"))


@dataclass(frozen=True)
class Task:
    """`truth` is for scoring `documents`, and is never sent."""

    source: list[Json]
    documents: list[Json]
    truth: list[str]
    unlabeled: Sequence[Json] = ()
    scores: Sequence[dict[str, float]] = ()

    def with_source(self, method: str, **options: object) -> Json:
        """A request without the black box. Counts go by the second paper's protocol."""
        request: Json = {"method": method, "source_documents": self.source, "documents": self.documents}
        if self.unlabeled:
            request["unlabeled_documents"] = self.unlabeled
            options |= {"weighting": "tfidf", "fit_on": "unlabeled"}
        return request | {"options": options}

    def with_black_box(self, method: str, **options: object) -> Json:
        documents = [one | {"scores": scores} for one, scores in zip(self.documents, self.scores, strict=True)]
        return {"method": method, "documents": documents, "options": options}

    def accuracy(self, labels: Sequence[str]) -> float:
        return 100 * sum(a == b for a, b in zip(labels, self.truth, strict=True)) / len(self.truth)

    def run(self, service: Service, request: Json) -> float:
        job = service.run_job(request)
        labels = [row["label"] for row in service.results(job)]
        service.fetch("DELETE", f"/v1/jobs/{job['id']}")
        return self.accuracy(labels)


@functools.cache
def counts(name: str) -> tuple[list[Json], list[str]]:
    """The documents and the labels of an svmlight file."""
    documents, labels = [], []
    with gzip.open(DATA / "amazon-counts" / f"{name}.svmlight.gz", "rt") as lines:
        for label, *pairs in map(str.split, lines):
            documents.append({"features": {term: int(count) for term, count in (pair.split(":") for pair in pairs)}})
            labels.append("positive" if float(label) > 0 else "negative")
    return documents, labels


def count_task(pair: str) -> Task:
    """`pair` names the source and the target, as in `dvd-books`."""
    source, target = pair.split("-")
    labelled = [document | {"label": label} for document, label in zip(*counts(f"{source}_train"), strict=True)]
    return Task(labelled, *counts(f"{target}_test"), unlabeled=counts(f"{target}_train")[0])


@functools.cache
def corpus(name: str) -> list[str]:
    with gzip.open(DATA / "corpora" / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line)["text"] for line in lines]


def text_task(group: str, name: str) -> Task:
    spec = json.loads(gzip.decompress((DATA / "tasks" / group / f"{name}.json.gz").read_bytes()))
    source = spec["source"]
    labelled = zip(source["rows"], source["truth"], strict=True)
    return Task(
        source=[{"text": corpus(source["corpus"])[row], "label": label} for row, label in labelled],
        documents=[{"text": corpus(spec["corpus"])[row]} for row in spec["rows"]],
        truth=spec["truth"],
        scores=[dict(zip(spec["classes"], row, strict=True)) for row in spec["scores"]],
    )
