"""Start `relabel serve` on a free loopback port and call it. Standard library only."""

import contextlib
import http.client
import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BINARY = os.environ.get("RELABEL_BIN", "target/release/relabel")
JSON, JSON_LINES = "application/json", "application/x-ndjson"
Json = dict[str, Any]


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@dataclass
class Service:
    port: int
    process: subprocess.Popen[bytes]

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def call(self, method: str, path: str, body: bytes | None = None, **headers: str) -> tuple[int, bytes]:
        """A header's name is written with underscores."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=900)) as connection:
            connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
            reply = connection.getresponse()
            return reply.status, reply.read()

    def fetch(self, method: str, path: str, body: bytes | None = None, **headers: str) -> bytes:
        """The same, for a call that must succeed."""
        status, reply = self.call(method, path, body, **headers)
        if status >= 300:
            raise RuntimeError(f"{method} {path} answered {status}: {reply[:400]!r}")
        return reply

    def run_job(self, body: bytes | Json, content_type: str = JSON, query: str = "", **headers: str) -> Json:
        """Submit a batch and wait for its job to succeed."""
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        reply = self.fetch("POST", f"/v1/jobs{query}", body, Content_Type=content_type, Prefer="wait=60", **headers)
        while (job := json.loads(reply))["status"] in ("queued", "running"):
            reply = self.fetch("GET", f"/v1/jobs/{job['id']}", Prefer="wait=60")
        if job["status"] != "succeeded":
            raise RuntimeError(f"the job {job['status']}: {job['error']}")
        return dict(job)

    def download(self, job: Json, accept: str = JSON_LINES, query: str = "") -> bytes:
        return self.fetch("GET", f"/v1/jobs/{job['id']}/results{query}", Accept=accept)

    def results(self, job: Json) -> list[Json]:
        return [json.loads(line) for line in self.download(job).splitlines()]

    def megabytes(self, field: str = "VmHWM") -> float:
        """Peak resident memory, or another field of Linux's process status."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) * 1024 / 1e6

    def cpu_seconds(self) -> float:
        """By the clock that Linux keeps for each process."""
        return time.clock_gettime(~self.process.pid << 3 | 2)

    def is_ready(self) -> bool:
        try:
            return self.call("GET", "/readyz")[0] == 200
        except OSError:
            return False

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


def start(
    data_dir: str | Path,
    port: int = 0,
    flags: Sequence[str] = (),
    environment: Mapping[str, str] | None = None,
    log_file: Path | None = None,
) -> Service:
    """A service that is ready. The caller stops it."""
    port = port or free_port()
    command = [BINARY, "serve", "--listen", f"127.0.0.1:{port}", "--data-dir", str(data_dir), *flags]
    with log_file.open("w+b") if log_file else tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, env={**os.environ, **(environment or {})})
        service, deadline = Service(port, process), time.monotonic() + 60
        while not service.is_ready():
            if process.poll() is not None or time.monotonic() > deadline:
                service.kill()
                log.seek(0)
                raise RuntimeError(f"the service did not start: {log.read()[-800:].decode(errors='replace')}")
            time.sleep(0.01)
    return service


@contextlib.contextmanager
def running(data_dir: str | Path, **environment: str) -> Iterator[Service]:
    service = start(data_dir, environment=environment)
    try:
        yield service
    finally:
        service.kill()


@contextlib.contextmanager
def serve(**environment: str) -> Iterator[Service]:
    """A service with an empty data folder, and default settings but for `environment`."""
    with tempfile.TemporaryDirectory() as data_dir, running(data_dir, **environment) as service:
        yield service
