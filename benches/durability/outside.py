"""Drills on what PostgreSQL and S3 are like elsewhere: behind a pooler, with fewer rights, on a slow link."""

import contextlib
import json
import socket
import socketserver
import subprocess
import threading
import time
from collections.abc import Iterator
from urllib.parse import urlsplit

from benches import service
from benches.durability.deployment import Deployment
from benches.durability.load import Load, make_batch, require
from benches.durability.servers import PgBouncer, Postgres, Servers, wait_until

SIZES = [100, 500]
DATABASE_URL = "RELABEL_DATABASE__URL"


def sql(url: str, *statements: str) -> None:
    commands = [f"--command={statement}" for statement in statements]
    subprocess.run(["psql", "--quiet", "--set=ON_ERROR_STOP=1", url, *commands], check=True)


def strict_postgres(servers: Servers, short: bool) -> str:
    """Through PgBouncer in transaction mode, as a role that cannot create tables, with a strict default isolation."""
    settings = servers.settings()
    owner = settings[DATABASE_URL]
    name = urlsplit(owner).path[1:]
    with service.serve(**settings):
        pass
    sql(
        owner,
        f"CREATE ROLE {name} LOGIN",
        "REVOKE CREATE ON SCHEMA public FROM PUBLIC",
        f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO {name}",
        f"ALTER DATABASE {name} SET default_transaction_isolation = 'repeatable read'",
    )
    with PgBouncer(servers.postgres, name) as pooler:
        pooled = {DATABASE_URL: f"postgres://{name}@127.0.0.1:{pooler.port}/{name}"}
        with Deployment(["api", "worker", "worker"], settings | pooled) as deployment:
            load = Load(deployment, SIZES)
            with load.running(SIZES):
                time.sleep(2 if short else 20)
            audit = load.audit()
            errors = (servers.postgres.folder / "log").read_text()
            for error in ["could not serialize", "prepared statement", "permission denied"]:
                require(error not in errors, f"PostgreSQL never said {error!r}")
            sql(owner, f"ALTER DATABASE {name} SET default_transaction_read_only = on")
            pooler.crash()
            pooler.start()
            require(deployment.api.call("GET", "/v1/jobs")[0] == 200, "a database that is read-only can be read")
            require(not deployment.api.is_ready(), "a service whose database is read-only is not ready")
    return audit


def private_roots(servers: Servers, short: bool) -> str:
    """`SSL_CERT_FILE` stands for the system's store of certificates."""
    with Postgres(tls=True) as postgres:
        settings = {DATABASE_URL: f"{postgres.new_database()}?sslmode=verify-full"}
        settings["RELABEL_STORAGE__URL"] = (postgres.folder / "files").as_uri()
        with service.serve(**settings, SSL_CERT_FILE=str(postgres.folder / "root.crt")) as api:
            api.run_job(make_batch(100))
        try:
            with service.serve(**settings):
                require(False, "a certificate from an unknown authority is refused")
        except RuntimeError as refusal:
            require("UnknownIssuer" in str(refusal), f"it is refused for its issuer: {refusal}")
    return "PostgreSQL's certificate is accepted exactly when the system trusts its authority"


class Link(socketserver.ThreadingTCPServer):
    """Leads to S3. It carries requests slowly, or not at all while `is_cut`, and has no bulk delete."""

    daemon_threads = True
    BYTES_A_SECOND = 200_000
    is_cut = False

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", 0), Carrier)
        self.target = ("127.0.0.1", port)


class Carrier(socketserver.BaseRequestHandler):
    server: Link

    def handle(self) -> None:
        with socket.create_connection(self.server.target) as store, contextlib.suppress(OSError):
            threading.Thread(target=self.carry_back, args=[store], daemon=True).start()
            while data := self.request.recv(16 << 10):
                if data.startswith(b"POST ") and b"?delete" in data.split(b"\r\n")[0]:
                    self.request.sendall(b"HTTP/1.1 501 Not Implemented\r\nContent-Length: 0\r\n\r\n")
                    return
                time.sleep(len(data) / Link.BYTES_A_SECOND)
                if not self.server.is_cut:
                    store.sendall(data)

    def carry_back(self, store: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while data := store.recv(64 << 10):
                self.request.sendall(data)


@contextlib.contextmanager
def link_to(port: int) -> Iterator[Link]:
    with Link(port) as link:
        threading.Thread(target=link.serve_forever, daemon=True).start()
        try:
            yield link
        finally:
            link.shutdown()


def plain_s3(servers: Servers, short: bool) -> str:
    """A batch takes longer than `storage.timeout` to send: 1 s in the short form, or else the default."""
    settings = {"RELABEL_STORAGE__URL": servers.s3.url} | servers.s3.environment
    patience = 1 if short else 60
    sample = make_batch(100)["documents"]
    text_bytes = sum(len(document["text"]) for document in sample)
    batch = make_batch(100 * (patience + 3) * Link.BYTES_A_SECOND // text_bytes)
    with service.serve(**settings):  # The server's first writes take seconds.
        pass
    with link_to(servers.s3.port) as link:
        settings["AWS_ENDPOINT"] = f"http://127.0.0.1:{link.server_address[1]}"
        with service.serve(**settings, **({"RELABEL_STORAGE__TIMEOUT": "1s"} if short else {})) as api:
            started = time.monotonic()
            job = api.run_job(batch | {"method": "tpa"})
            seconds = time.monotonic() - started
            require(seconds > patience, "the upload outlasted the time-out")
            api.fetch("DELETE", f"/v1/jobs/{job['id']}")
            link.is_cut = True
            small = json.dumps({"documents": sample[:2]}).encode()
            status, _ = api.call("POST", "/v1/jobs", small, Content_Type=service.JSON)
            require(status == 503, f"a write that stands still is given up, but the answer was {status}")
            link.is_cut = False
            wait_until("the service is ready again", api.is_ready)
    return f"a job took {seconds:.0f} s with a time-out of {patience} s, and was deleted without a bulk delete"
