"""A scorecard task in random order, sent to an adapter a day at a time."""

import json
import random
import uuid
from dataclasses import dataclass, field
from statistics import fmean

import harness

from benches.service import JSON, Json, Service

DAY = 100


@dataclass
class Labelled:
    """A request without its documents, the documents, and their true labels by id."""

    request: Json
    documents: list[Json]
    truth: dict[str, str]

    @classmethod
    def of(cls, task: harness.Task, most: int, with_vectors: bool) -> "Labelled":
        if with_vectors:
            import meaning

            request = meaning.request_with_vectors(task)
        else:
            request = task.request() | {"options": {"encoder": "none"}}
        documents = request.pop("documents")
        truth = {document["id"]: label for document, label in zip(documents, task.spec["truth"], strict=True)}
        random.Random(0).shuffle(documents)
        return cls(request, documents[:most], truth)

    def days(self, size: int = DAY) -> list[list[Json]]:
        return [self.documents[start : start + size] for start in range(0, len(self.documents), size)]

    def gain(self, rows: list[Json]) -> float:
        """Over the black box, in points."""
        labels = [(self.truth[row["id"]], row["label"], row["original_label"]) for row in rows]
        return 100 * fmean((new == truth) - (old == truth) for truth, new, old in labels)


@dataclass
class Adapter:
    service: Service
    name: str = field(default_factory=lambda: uuid.uuid4().hex)

    def send(self, task: Labelled, documents: list[Json]) -> Json:
        return self.service.run_job(task.request | {"documents": documents, "adapter": self.name})

    def predict(self, documents: list[Json]) -> list[Json]:
        body, path = json.dumps({"documents": documents}).encode(), f"/v1/adapters/{self.name}/predict"
        return list(json.loads(self.service.fetch("POST", path, body, Content_Type=JSON))["results"])

    def warnings(self) -> list[str | None]:
        """For each version, the oldest first."""
        versions = json.loads(self.service.fetch("GET", f"/v1/adapters/{self.name}"))["versions"]
        return [version["warning"] for version in reversed(versions)]
