"""Clients that keep a deployment busy as careful users would, and the audit of what became of their jobs."""

import http.client
import json
import random
import threading
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from benches import service
from benches.durability.deployment import Deployment
from benches.durability.servers import wait_until
from benches.service import JSON, Json, Service

CLIENTS = 4
REVIEWS = [json.loads(line) for line in Path("examples/reviews.jsonl").read_text().splitlines()]


def require(holds: object, claim: str) -> None:
    if not holds:
        raise SystemExit(f"NOT TRUE: {claim}")


def make_batch(size: int) -> Json:
    """Each text joins two of the example's reviews."""
    draw = random.Random(size)
    pairs = [draw.sample(REVIEWS, 2) for _ in range(size)]
    return {"documents": [{"text": f"{one['text']} {other['text']}", "scores": one["scores"]} for one, other in pairs]}


def insist(
    api: Service, method: str, path: str, body: bytes | None = None, done: int | None = None, /, **headers: str
) -> bytes:
    """Repeats a request while the service is away or asks for that. The status `done` says that a try got through."""
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        try:
            status, reply = api.call(method, path, body, **headers)
        except (OSError, http.client.HTTPException):
            status = 503
        if status not in (429, 503):
            require(status < 300 or status == done, f"{method} {path} succeeds, but it answered {status}: {reply!r}")
            return reply
        time.sleep(0.03)
    raise TimeoutError(f"{method} {path}")


class Load:
    def __init__(self, deployment: Deployment, sizes: list[int]) -> None:
        self.deployment = deployment
        batches = {size: make_batch(size) for size in sizes}
        with service.serve() as undisturbed:
            self.expected = {size: undisturbed.download(undisturbed.run_job(batch)) for size, batch in batches.items()}
        webhook = {"webhook_url": deployment.receiver.url}
        self.bodies = {size: json.dumps(batch | webhook).encode() for size, batch in batches.items()}
        self.accepted: dict[str, int] = {}  # each job's size

    def insist(self, method: str, path: str, body: bytes | None = None, **headers: str) -> bytes:
        return insist(self.deployment.api, method, path, body, None, **headers)

    def submit(self, size: int) -> str:
        reply = self.insist("POST", "/v1/jobs", self.bodies[size], Content_Type=JSON, Idempotency_Key=str(uuid.uuid4()))
        job_id = str(json.loads(reply)["id"])
        self.accepted[job_id] = size
        return job_id

    def job(self, job_id: str, **headers: str) -> Json:
        return dict(json.loads(self.insist("GET", f"/v1/jobs/{job_id}", None, **headers)))

    def submit_until_running(self, size: int) -> str:
        job_id = self.submit(size)
        while (status := self.job(job_id)["status"]) == "queued":
            time.sleep(0.002)
        require(status == "running", "the job is caught while it runs")
        return job_id

    @contextmanager
    def running(self, sizes: list[int]) -> Iterator[None]:
        done = threading.Event()

        def client(seed: int) -> None:
            draw = random.Random(seed)
            while not done.is_set():
                self.job(self.submit(draw.choice(sizes)), Prefer="wait=1")

        with ThreadPoolExecutor(CLIENTS) as pool:
            clients = [pool.submit(client, seed) for seed in range(CLIENTS)]
            try:
                yield
            finally:
                done.set()
            for one in clients:
                one.result()

    def listed(self) -> list[Json]:
        page = json.loads(self.insist("GET", "/v1/jobs?limit=100"))
        jobs: list[Json] = page["jobs"]
        while page["next"]:
            page = json.loads(self.insist("GET", f"/v1/jobs?limit=100&cursor={page['next']}"))
            jobs += page["jobs"]
        return jobs

    def audit(self) -> str:
        """Every accepted job succeeded once, with an undisturbed run's bytes, and its webhook came."""

        def settled() -> bool:
            time.sleep(0.3)
            return all(job["webhook"]["status"] != "pending" for job in self.listed())

        wait_until("every job ends and its webhook is settled", settled)
        jobs, receiver = self.listed(), self.deployment.receiver
        require(jobs and sorted(job["id"] for job in jobs) == sorted(self.accepted), "each request made one job")
        require(receiver.bad_signatures == 0, "every signature verifies")
        for job in jobs:
            require(job["status"] == "succeeded", f"{job} succeeded")
            rows = self.insist("GET", f"/v1/jobs/{job['id']}/results", Accept=service.JSON_LINES)
            require(rows == self.expected[self.accepted[job["id"]]], f"{job['id']} has an undisturbed run's bytes")
            events = [(event["type"], event["timestamp"]) for event in receiver.events[job["id"]].values()]
            require(events == [("job.succeeded", job["finished_at"])], f"{job['id']} was announced once: {events}")
        again = sum(job["attempts"] > 1 for job in jobs)
        repeats = receiver.deliveries - len(jobs)
        return f"{len(jobs)} jobs all succeeded once, {again} after a lost attempt; {repeats} webhooks came twice"
