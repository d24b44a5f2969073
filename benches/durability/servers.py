"""PostgreSQL, PgBouncer and an S3 server (SeaweedFS) of our own, on loopback, each in a folder that is thrown away."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Self

from benches.service import free_port


def wait_until(what: str, holds: Callable[[], object], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s in vain: {what}")
        time.sleep(0.02)


def succeeds(*command: str) -> bool:
    return subprocess.run(command, check=False, capture_output=True).returncode == 0


class Server(ABC):
    """It keeps its port and its data across `crash` and `start`."""

    crash_signal = signal.SIGKILL
    user: str | None = None

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="relabel-durability-"))
        self.port = free_port()

    @abstractmethod
    def command(self) -> list[str]: ...

    @abstractmethod
    def is_ready(self) -> bool: ...

    def start(self) -> None:
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(self.command(), stdout=log, stderr=log, cwd=self.folder, user=self.user)
        try:
            wait_until(f"{type(self).__name__} starts", lambda: self.process.poll() is not None or self.is_ready())
            if self.process.poll() is not None:
                raise RuntimeError((self.folder / "log").read_text()[-2000:])
        except BaseException:
            self.__exit__()
            raise

    def crash(self) -> None:
        self.process.send_signal(self.crash_signal)
        self.process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.crash()
        shutil.rmtree(self.folder, ignore_errors=True)


class Postgres(Server):
    crash_signal = signal.SIGQUIT  # It stops at once, children included, and recovers from its log.
    user = "postgres" if os.geteuid() == 0 else None

    def __init__(self, tls: bool = False) -> None:
        super().__init__()
        self.url = f"postgres://relabel@127.0.0.1:{self.port}"
        if self.user:
            shutil.chown(self.folder, self.user)
        initdb = ["initdb", "--no-sync", "--auth=trust", "--username=relabel", "--encoding=UTF8", "data"]
        subprocess.run(initdb, check=True, capture_output=True, cwd=self.folder, user=self.user)
        self.flags = ["-l"] if tls else []
        if tls:
            self.certify("root", "-subj", "/CN=Drill authority")
            names = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
            self.certify("data/server", "-subj", "/CN=127.0.0.1", "-CA", "root.crt", "-CAkey", "root.key", *names)

    def certify(self, name: str, *flags: str) -> None:
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-keyout", f"{name}.key"]
        command = ["openssl", "req", "-x509", *key, "-out", f"{name}.crt", *flags]
        subprocess.run(command, check=True, capture_output=True, cwd=self.folder, user=self.user)

    def command(self) -> list[str]:
        return ["postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", *self.flags]

    def is_ready(self) -> bool:
        return succeeds("pg_isready", "--dbname", f"{self.url}/postgres")

    def new_database(self) -> str:
        name = f"drill_{uuid.uuid4().hex}"
        subprocess.run(["createdb", f"--maintenance-db={self.url}/postgres", name], check=True)
        return f"{self.url}/{name}"


class PgBouncer(Server):
    """In transaction mode, with few sessions for many clients."""

    user = Postgres.user

    def __init__(self, postgres: Postgres, role: str) -> None:
        super().__init__()
        self.folder.chmod(0o755)
        (self.folder / "users").write_text(f'"{role}" ""\n')
        settings = {
            "listen_addr": "127.0.0.1",
            "listen_port": self.port,
            "unix_socket_dir": "",
            "auth_type": "trust",
            "auth_file": "users",
            "pool_mode": "transaction",
            "default_pool_size": 4,
            "ignore_startup_parameters": "extra_float_digits",
        }
        lines = ["[databases]", f"* = host=127.0.0.1 port={postgres.port}", "[pgbouncer]"]
        lines += [f"{name} = {value}" for name, value in settings.items()]
        (self.folder / "pgbouncer.ini").write_text("\n".join(lines) + "\n")

    def command(self) -> list[str]:
        return ["pgbouncer", "pgbouncer.ini"]

    def is_ready(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class S3(Server):
    url = "s3://relabel/some/prefix"

    def __init__(self) -> None:
        super().__init__()
        self.key, self.secret = "relabel", uuid.uuid4().hex
        credentials = [{"accessKey": self.key, "secretKey": self.secret}]
        identity = {"name": "relabel", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        ports = {self.port}
        while len(ports) < 8:
            ports.add(free_port())
        names = "s3.port.grpc master.port master.port.grpc volume.port volume.port.grpc filer.port filer.port.grpc"
        self.ports = {"s3.port": self.port, **dict(zip(names.split(), ports - {self.port}, strict=True))}

    @property
    def environment(self) -> dict[str, str]:
        """With these, a client asks nobody else for credentials."""
        return {
            "AWS_ENDPOINT": f"http://127.0.0.1:{self.port}",
            "AWS_ALLOW_HTTP": "true",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": self.key,
            "AWS_SECRET_ACCESS_KEY": self.secret,
        }

    def command(self) -> list[str]:
        flags = {
            "dir": self.folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 1024,
            "volume.max": 50,
            "volume.minFreeSpace": "200MiB",
            "filer.localSocket": self.folder / "filer.sock",
            "s3": "true",
            "s3.config": self.folder / "s3.json",
            "s3.localSocket": self.folder / "s3.sock",
            "s3.port.iceberg": 0,
            **self.ports,
        }
        return ["weed", "server", *(f"-{name}={value}" for name, value in flags.items())]

    def is_ready(self) -> bool:
        """Makes the bucket, and writes to it."""
        signed = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"{self.key}:{self.secret}"]
        put = ["curl", "--fail", "--max-time", "5", "--noproxy", "*", "--request", "PUT", *signed]
        put += ["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
        bucket = f"http://127.0.0.1:{self.port}/relabel"
        time.sleep(0.2)
        succeeds(*put, bucket)
        return succeeds(*put, "--data-binary", "ready", f"{bucket}/ready")


class Servers(contextlib.ExitStack):
    """Starts each server when it is first needed."""

    _postgres: Postgres | None = None
    _s3: S3 | None = None

    @property
    def postgres(self) -> Postgres:
        self._postgres = self._postgres or self.enter_context(Postgres())
        return self._postgres

    @property
    def s3(self) -> S3:
        self._s3 = self._s3 or self.enter_context(S3())
        return self._s3

    def settings(self) -> dict[str, str]:
        """The variables that put relabel on an empty database, and on S3."""
        urls = {"RELABEL_DATABASE__URL": self.postgres.new_database(), "RELABEL_STORAGE__URL": self.s3.url}
        return urls | self.s3.environment
