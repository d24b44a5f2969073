"""Drills that try to lose a job. Each prints what it saw, and exits with an error if a promise was broken.

    python -m benches.durability.run [--short] [DRILL...]

They need target/release/relabel, and on PATH PostgreSQL's programs, PgBouncer, SeaweedFS's `weed`, curl and openssl.
"""

import argparse
import json
import os
import random
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benches import service
from benches.durability.adapting import adapters_postgres, adapters_sqlite
from benches.durability.answering import answers_postgres, answers_sqlite
from benches.durability.deployment import Deployment
from benches.durability.floods import memory, tenants
from benches.durability.load import CLIENTS, Load, make_batch, require
from benches.durability.outside import plain_s3, private_roots, strict_postgres
from benches.durability.servers import Servers, succeeds, wait_until

SMALL = [100, 500, 2000]
# Workers are busy for most of the time, so that most kills hit a job.
MIXED = [100, 2000, 8000]
# Long enough to be caught while it runs.
LONG = 60_000
IMPATIENT = {"RELABEL_JOBS__LEASE": "1s", "RELABEL_WEBHOOKS__TIMEOUT": "2s"}


def suite(servers: Servers, short: bool) -> str:
    """The tests of the store, the jobs and earlier releases' data, on PostgreSQL and S3."""
    urls = {"RELABEL_TEST_POSTGRES": servers.postgres.url, "RELABEL_TEST_S3": servers.s3.url}
    tests = ["store::", "job_life::", "stored_", "api::answers::", "adapters::"]
    command = ["cargo", "test", "--quiet", "--release", "--config=.ci/unoptimised.toml", "--test", "it", "--", *tests]
    subprocess.run(command, env=os.environ | urls | servers.s3.environment, check=True)
    return "the tests pass on PostgreSQL and S3"


def kill_at_random(roles: list[str], settings: dict[str, str], short: bool) -> str:
    kills, draw = 20 if short else 200, random.Random(0)
    with Deployment(roles, settings | {"RELABEL_JOBS__MAX_ATTEMPTS": "1000"}) as deployment:
        load = Load(deployment, MIXED)
        with load.running(MIXED):
            for _ in range(kills):
                time.sleep(draw.uniform(0, 0.3))
                deployment.kill_and_restart(draw.randrange(len(roles)))
        return f"{kills} kills; {load.audit()}"


def kill_sqlite(servers: Servers, short: bool) -> str:
    """The lease outlasts the drill, so only resuming at once can pass."""
    return kill_at_random(["all"], IMPATIENT | {"RELABEL_JOBS__LEASE": "1h"}, short)


def kill_postgres(servers: Servers, short: bool) -> str:
    return kill_at_random(["api", "worker", "worker", "worker"], servers.settings() | IMPATIENT, short)


def freeze(servers: Servers, short: bool) -> str:
    with Deployment(["api", "worker"], servers.settings() | IMPATIENT) as deployment:
        load, frozen = Load(deployment, [LONG]), deployment.processes[1]
        job_id = load.submit_until_running(LONG)
        frozen.process.send_signal(signal.SIGSTOP)
        deployment.add("worker")
        job = load.job(job_id, Prefer="wait=60")
        require((job["status"], job["attempts"]) == ("succeeded", 2), f"the other worker took over: {job}")
        frozen.process.send_signal(signal.SIGCONT)
        wait_until("the woken worker gives up", lambda: b"relabel_jobs_running 0" in frozen.fetch("GET", "/metrics"))
        require(b'finished_total{status="succeeded"} 0' in frozen.fetch("GET", "/metrics"), "it published nothing")
        require(load.job(job_id)["finished_at"] == job["finished_at"], "the job is as the other worker left it")
        return f"the woken worker published nothing; {load.audit()}"


def outage(servers: Servers, short: bool) -> str:
    """With default settings, so with three attempts."""
    with Deployment(["api", "worker", "worker", "worker"], servers.settings()) as deployment:
        load, rounds = Load(deployment, [*SMALL, LONG]), 1 if short else 3
        with load.running(SMALL):
            for server in [servers.postgres, servers.s3] * rounds:
                job_id = load.submit_until_running(LONG)
                server.crash()
                time.sleep(2)
                server.start()
                load.job(job_id, Prefer="wait=60")
        return f"PostgreSQL and S3 each crashed {rounds}x in mid-job; {load.audit()}"


def full_disk(servers: Servers, short: bool) -> str:
    """On a small file system of its own, and with no reserve, so that the writes themselves fail."""
    with tempfile.TemporaryDirectory() as disk:
        if not succeeds("mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk):
            return "skipped: mounting a small file system needs root"
        try:
            with Deployment(["all"], {"RELABEL_STORAGE__RESERVED_SPACE": "0"}, Path(disk)) as deployment:
                return fill_disk(Load(deployment, [100, LONG]), Path(disk) / "ballast")
        finally:
            subprocess.run(["umount", disk], check=True)


def fill_disk(load: Load, ballast: Path) -> str:
    api, spare = load.deployment.api, load.submit(100)
    wait_until("the first job is over", lambda: load.job(spare)["webhook"]["status"] == "delivered")
    job_id = load.submit_until_running(LONG)
    succeeds("dd", "if=/dev/zero", f"of={ballast}", "bs=4k")
    status, reply = api.call("POST", "/v1/jobs", load.bodies[100], Content_Type=service.JSON)
    require(status == 507, f"a full disk refuses a job: {status} {reply!r}")
    require(not api.is_ready(), "a service that cannot write is not ready")
    require(load.job(job_id, Prefer="wait=2")["status"] == "running", "the running job waits for room")
    require(api.download({"id": spare}) == load.expected[100], "results can still be read")
    status, reply = api.call("DELETE", f"/v1/jobs/{spare}")
    require(status == 204, f"a job can still be deleted: {status} {reply!r}")
    del load.accepted[spare]
    load.deployment.receiver.deliveries -= 1
    ballast.unlink()
    load.submit(100)
    return f"a new job got 507, while reads and a delete worked; {load.audit()}"


def soak(servers: Servers, short: bool) -> str:
    """Compares the end with the moment when a fifth of the jobs have run and the cache is full."""
    fifth, body = 400 if short else 2000, json.dumps(make_batch(100)).encode()
    readings = []
    with service.serve() as api, ThreadPoolExecutor(CLIENTS) as pool:
        for _ in range(5):
            list(pool.map(lambda _: len(api.download(api.run_job(body))), range(fifth)))
            time.sleep(1)
            readings.append((round(api.megabytes("VmRSS")), len(os.listdir(f"/proc/{api.process.pid}/fd"))))
    memory, files = zip(*readings, strict=True)
    seen = f"after each {fifth} jobs, resident MB {memory} and open files {files}"
    # Each SQLite connection that the pool opens late adds two files.
    require(memory[-1] <= 1.2 * memory[0] + 16 and files[-1] <= files[0] + 16, f"flat: {seen}")
    return seen


DRILLS: dict[str, Callable[[Servers, bool], str]] = {
    drill.__name__.replace("_", "-"): drill
    for drill in [
        suite,
        kill_sqlite,
        kill_postgres,
        answers_sqlite,
        answers_postgres,
        adapters_sqlite,
        adapters_postgres,
        freeze,
        outage,
        full_disk,
        soak,
        strict_postgres,
        private_roots,
        plain_s3,
        tenants,
        memory,
    ]
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("drills", nargs="*", metavar="DRILL", help=f"{', '.join(DRILLS)}; all by default")
    parser.add_argument("--short", action="store_true", help="fewer kills, restarts and jobs")
    arguments = parser.parse_args()
    if unknown := set(arguments.drills) - set(DRILLS):
        parser.error(f"no such drill: {', '.join(unknown)}")
    with Servers() as servers:
        for name in arguments.drills or DRILLS:
            started = time.monotonic()
            print(f"{name}: {DRILLS[name](servers, arguments.short)} ({time.monotonic() - started:.0f} s)", flush=True)


if __name__ == "__main__":
    main()
