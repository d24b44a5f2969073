"""A job, and the true labels of its documents, which stand in for the person who answers."""

import json
from dataclasses import dataclass
from typing import Any

from benches.service import JSON, Json, Service

STEP = 10


@dataclass
class Person:
    service: Service
    job: Json
    labels: dict[str, str]

    @property
    def path(self) -> str:
        return f"/v1/jobs/{self.job['id']}"

    def get(self, route: str) -> Any:
        return json.loads(self.service.fetch("GET", f"{self.path}/{route}"))

    def post(self, route: str, body: Json) -> Any:
        sent = json.dumps(body).encode()
        return json.loads(self.service.fetch("POST", f"{self.path}/{route}", sent, Content_Type=JSON, Prefer="wait=60"))

    def answer(self, ids: list[str]) -> None:
        self.job = self.post("answers", {"answers": [{"id": one, "label": self.labels[one]} for one in ids]})
        if self.job["answers"]["learning"]:
            raise RuntimeError(f"the answers were not learned: {self.job['answers']}")

    def questions(self, size: int = STEP, purpose: str = "learn") -> list[str]:
        return [question["id"] for question in self.get(f"questions?size={size}&purpose={purpose}")["documents"]]

    def answer_up_to(self, count: int) -> None:
        """The service's questions, ten at a time."""
        while self.job["answers"]["stored"] < count and (ids := self.questions()):
            self.answer(ids)
