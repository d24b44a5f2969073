"""Drills in which one tenant sends all that it can. Another must not notice, and memory must stay within its bound."""

import contextlib
import gzip
import http.client
import json
import multiprocessing
import os
import random
import socket
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from multiprocessing.queues import SimpleQueue
from multiprocessing.synchronize import Event

from benches import service
from benches.durability.deployment import Deployment
from benches.durability.load import make_batch, require
from benches.durability.servers import Servers, wait_until
from benches.service import JSON, JSON_LINES, Json, Service

MEBIBYTE = 1 << 20
# As docs/operations.md states it: twice `jobs.small_memory`, and the program itself.
OVERHEAD = (2 * 64 + 128) * MEBIBYTE


@dataclass
class Tenant:
    api: Service
    key: str

    @classmethod
    def of(cls, deployment: Deployment, name: str) -> "Tenant":
        command = [service.BINARY, "keys", "create", name, "--data-dir", str(deployment.folder / "0")]
        key = subprocess.run(command, env=os.environ | deployment.settings, capture_output=True, check=True).stdout
        return cls(deployment.api, f"Bearer {key.decode().strip()}")

    def send(self, path: str, body: bytes | Iterator[bytes] | None, content_type: str = JSON, **headers: str) -> int:
        """A body that is an iterator goes in chunks, with no declared length."""
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers |= {"Authorization": self.key, "Content-Type": content_type}
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.api.port, timeout=300)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            reply = connection.getresponse()
            while reply.read(MEBIBYTE):
                pass
            return reply.status

    def run(self, request: Json) -> str:
        body = json.dumps(request).encode()
        job = json.loads(self.api.fetch("POST", "/v1/jobs", body, Content_Type=JSON, Authorization=self.key))
        path = f"/v1/jobs/{job['id']}"
        job = json.loads(self.api.fetch("GET", path, Prefer="wait=60", Authorization=self.key))
        require(job["status"] == "succeeded", f"{job} succeeded")
        return path


def send_until(done: Event, requests: Sequence[Callable[[], int]], answers: "SimpleQueue[Counter[int]]") -> None:
    def client(request: Callable[[], int]) -> Counter[int]:
        statuses: Counter[int] = Counter()
        while not done.is_set():
            try:
                statuses[request()] += 1
            except (OSError, http.client.HTTPException):
                statuses[0] += 1
        return statuses

    os.nice(19)  # A real client has cores of its own.
    with ThreadPoolExecutor(len(requests)) as pool:
        answers.put(sum(pool.map(client, requests), Counter()))


@contextlib.contextmanager
def flooding(requests: Sequence[Callable[[], int]]) -> Iterator[Counter[int]]:
    """Repeats each request on a connection of its own, from another process. Gives the statuses once it is over."""
    context = multiprocessing.get_context("fork")
    done, statuses = context.Event(), Counter[int]()
    answers: SimpleQueue[Counter[int]] = context.SimpleQueue()
    process = context.Process(target=send_until, args=(done, requests, answers))
    process.start()
    try:
        yield statuses
    finally:
        done.set()
        statuses.update(answers.get())
        process.join()
    require(set(statuses) <= {200, 202, 413, 429}, f"the flood was answered or refused in good order: {statuses}")


def lines_of(batch: Json) -> bytes:
    return "\n".join(map(json.dumps, batch["documents"])).encode()


def in_pieces(body: bytes, pause: float = 0) -> Iterator[bytes]:
    for start in range(0, len(body), 64 << 10):
        yield body[start : start + (64 << 10)]
        time.sleep(pause)


def an_answer() -> bytes:
    return json.dumps({"answers": [{"id": random.randrange(10_000), "label": "positive"}]}).encode()


def tenants(servers: Servers, short: bool) -> str:
    """The short form holds no time to a limit, since CI shares its cores."""
    seconds, lines = 2 if short else 10, []
    with Deployment(["all"], {}) as deployment, socket.create_server(("127.0.0.1", 0), backlog=512) as silent:
        greedy, other = Tenant.of(deployment, "greedy"), Tenant.of(deployment, "default")
        small, large = make_batch(200), make_batch(20_000)
        own, own_large, others = greedy.run(small), greedy.run(large), other.run(small)
        one, many, upload = json.dumps(make_batch(1)).encode(), json.dumps(large).encode(), lines_of(large)
        hooked = json.dumps(make_batch(2) | {"webhook_url": f"http://127.0.0.1:{silent.getsockname()[1]}/"}).encode()
        slowly = upload[: upload.index(b"\n", MEBIBYTE)]
        floods: dict[str, list[Callable[[], int]]] = {
            "large predicts": [lambda: greedy.send(f"{own}/predict", many)] * 16,
            "small predicts": [lambda: greedy.send(f"{own}/predict", one)] * 64,
            "large uploads": [lambda: greedy.send("/v1/jobs?validate_only=true", upload, JSON_LINES)] * 32,
            "slow uploads": [lambda: greedy.send("/v1/jobs?validate_only=true", in_pieces(slowly, 0.2), JSON_LINES)]
            * 200,
            "answers and questions": [
                lambda: greedy.send(f"{own_large}/answers", an_answer()),
                lambda: greedy.send(f"{own_large}/questions", None),
            ]
            * 8,
            "webhooks": [lambda: greedy.send("/v1/jobs", hooked, Prefer="wait=5")] * 4,
        }
        for name, requests in floods.items():
            with flooding(requests):
                time.sleep(0.5)
                p99, delay = watch(other, others, deployment, seconds)
            lines.append(f"{name}: predict p99 {1000 * p99:.0f} ms, webhook {delay:.2f} s after the upload began")
            require(short or (p99 < 0.1 and delay < 2), f"the other tenant is not held up by {lines[-1]}")
    return "every upload of the other tenant was accepted; " + "; ".join(lines)


def watch(tenant: Tenant, job: str, deployment: Deployment, seconds: float) -> tuple[float, float]:
    """The 99th percentile of a predict's time, and the longest time from an upload's start to its webhook."""
    one, times, done = json.dumps(make_batch(1)).encode(), [], threading.Event()
    hooked = json.dumps(make_batch(200) | {"webhook_url": deployment.receiver.url}).encode()

    def upload() -> float:
        started, before = time.monotonic(), deployment.receiver.deliveries
        require(tenant.send("/v1/jobs", hooked) == 202, "the other tenant's upload is accepted")
        wait_until("the other tenant's webhook comes", lambda: deployment.receiver.deliveries > before, 14)
        return time.monotonic() - started

    def uploads() -> float:
        delays = [upload()]
        while not done.wait(0.5):
            delays.append(upload())
        return max(delays)

    with ThreadPoolExecutor(1) as pool:
        delay, deadline = pool.submit(uploads), time.monotonic() + seconds
        try:
            while (started := time.monotonic()) < deadline:
                require(tenant.send(f"{job}/predict", one) == 200, "the other tenant's predict is answered")
                times.append(time.monotonic() - started)
                time.sleep(0.005)
        finally:
            done.set()
        return sorted(times)[len(times) * 99 // 100], delay.result()


def every_kind_of_work(senders: Sequence[Tenant]) -> list[Callable[[], int]]:
    batch = make_batch(30_000) | {"method": "tpa"}
    upload, later = lines_of(batch), json.dumps(make_batch(20_000)).encode()
    packed, too_large = gzip.compress(upload, 1), gzip.compress(upload + b"\n", 1) * 30

    def of(tenant: Tenant) -> list[Callable[[], int]]:
        job = tenant.run(batch)
        return [
            lambda: tenant.send("/v1/jobs", upload, JSON_LINES, Idempotency_Key=str(time.monotonic())),
            lambda: tenant.send("/v1/jobs?validate_only=true", in_pieces(upload), JSON_LINES),
            lambda: tenant.send("/v1/jobs?validate_only=true", packed, JSON_LINES, Content_Encoding="gzip"),
            lambda: tenant.send("/v1/jobs?validate_only=true", too_large, JSON_LINES, Content_Encoding="gzip"),
            lambda: tenant.send(f"{job}/rerun", b'{"answers": []}'),
            lambda: tenant.send(f"{job}/predict", later),
            lambda: tenant.send(f"{job}/answers", an_answer()),
            lambda: tenant.send(f"{job}/questions", None),
            lambda: tenant.send(f"{job}/results", None, Accept=JSON_LINES),
            lambda: tenant.send(f"{job}/results?columns=all", None, Accept="application/vnd.apache.parquet"),
        ]

    return [request for tenant in senders for request in of(tenant)] * 4


def memory(servers: Servers, short: bool) -> str:
    """Every kind of work at once, under a small `jobs.memory`. The peak is the kernel's own count."""
    setting = 256 * MEBIBYTE
    settings = {"RELABEL_JOBS__MEMORY": str(setting), "RELABEL_JOBS__ADMISSION_TIMEOUT": "3s"}
    with Deployment(["all"], settings | {"RELABEL_JOBS__MAX_QUEUED_PER_TENANT": "4"}) as deployment:
        requests = every_kind_of_work([Tenant.of(deployment, name) for name in "ab"])
        with flooding(requests) as statuses:
            time.sleep(5 if short else 40)
        peak = deployment.api.megabytes() * 1e6
        seen = f"a peak of {peak / MEBIBYTE:.0f} MiB with jobs.memory at 256 MiB; answers {dict(statuses)}"
        require(peak < setting + OVERHEAD and statuses[200] and statuses[202], f"work went on within the bound: {seen}")
        return f"{len(requests)} clients, {seen}"
