"""Processes of relabel that share a store, and the receiver of their webhooks."""

import contextlib
import os
import subprocess
import tempfile
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from standardwebhooks import Webhook, WebhookVerificationError

from benches import service
from benches.service import Json, Service


class Receiver(ThreadingHTTPServer):
    """Checks each signature with the client library of Standard Webhooks."""

    request_queue_size = 128

    def __init__(self, secret: str) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.verifier = Webhook(secret)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.events: dict[str, dict[str, Json]] = defaultdict(dict)  # by job, then by webhook-id
        self.deliveries = self.bad_signatures = 0
        self.lock = threading.Lock()

    def receive(self, body: bytes, headers: dict[str, str]) -> None:
        with self.lock:
            try:
                event = self.verifier.verify(body, headers)
            except WebhookVerificationError:
                self.bad_signatures += 1
            else:
                self.events[event["data"]["id"]][headers["webhook-id"]] = event
                self.deliveries += 1


class Handler(BaseHTTPRequestHandler):
    server: Receiver

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # The sender may be killed at any moment.
            super().handle()

    def do_POST(self) -> None:
        length = int(self.headers.get("content-length", -1))
        if length >= 0 and len(body := self.rfile.read(length)) == length:
            self.server.receive(body, dict(self.headers))
            self.send_response_only(204)
            self.end_headers()


class Deployment(contextlib.ExitStack):
    """A process for each role; the first answers requests. Each has its own folder, as if on its own machine."""

    def __init__(self, roles: list[str], settings: dict[str, str], parent: Path | None = None) -> None:
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(dir=parent)))
        self.settings = {"RELABEL_WEBHOOKS__ALLOWED_NETWORKS": "127.0.0.1/32", **settings}
        self.roles: list[str] = []
        self.processes: list[Service] = []
        self.callback(self.kill_all)
        try:
            for role in roles:
                self.add(role)
            command = [service.BINARY, "keys", "webhook-secret", "--data-dir", str(self.folder / "0")]
            secret = subprocess.check_output(command, env=os.environ | self.settings, text=True).strip()
        except BaseException:
            self.close()
            raise
        self.receiver = self.enter_context(Receiver(secret))
        threading.Thread(target=self.receiver.serve_forever, daemon=True).start()
        self.callback(self.receiver.shutdown)

    @property
    def api(self) -> Service:
        return self.processes[0]

    def add(self, role: str) -> Service:
        self.roles.append(role)
        self.processes.append(self.start(len(self.processes), port=0))
        return self.processes[-1]

    def kill_and_restart(self, index: int) -> None:
        self.processes[index].kill()
        self.processes[index] = self.start(index, self.processes[index].port)

    def start(self, index: int, port: int) -> Service:
        return service.start(self.folder / str(index), port, ["--role", self.roles[index]], self.settings)

    def kill_all(self) -> None:
        for process in self.processes:
            process.kill()
