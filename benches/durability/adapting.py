"""A client that feeds, answers and erases from one adapter while its processes are killed, and one that predicts."""

import http.client
import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from benches import service
from benches.durability.deployment import Deployment
from benches.durability.load import insist, make_batch, require
from benches.durability.servers import Servers, wait_until
from benches.service import JSON, Json, Service

DAY, ADAPTER = 200, "/v1/adapters/drill"
SETTINGS = {"RELABEL_JOBS__MAX_ATTEMPTS": "1000", "RELABEL_JOBS__LEASE": "1s"}
LATER = json.dumps(make_batch(20)).encode()


def secret(day: int) -> str:
    return f"secret{day}of"


def batch_of(day: int, with_secret: bool = True) -> bytes:
    """Every word is kept in the model, so the secret is too."""
    documents = [one | {"id": f"{day}-{row}"} for row, one in enumerate(make_batch(DAY + day)["documents"])]
    documents[0]["text"] += f" {secret(day)}"
    options = {"min_df": 1, "encoder": "none"}
    return json.dumps({"adapter": "drill", "options": options, "documents": documents[not with_secret :]}).encode()


def live_a_day(api: Service, day: int, with_secret: bool = True) -> str:
    """Each request is sent until it is taken, and nothing waits for the answer to be learned or the secret erased."""
    key = {"Content_Type": JSON, "Idempotency_Key": str(day)}
    job = json.loads(insist(api, "POST", "/v1/jobs", batch_of(day, with_secret), **key))
    while job["status"] != "succeeded":
        require(job["status"] in ("queued", "running"), f"the job goes on: {job}")
        job = json.loads(insist(api, "GET", f"/v1/jobs/{job['id']}", Prefer="wait=5"))
    answer = json.dumps({"answers": [{"id": f"{day}-1", "label": "negative"}]}).encode()
    insist(api, "POST", f"/v1/jobs/{job['id']}/answers", answer, **key)
    if with_secret:
        insist(api, "DELETE", f"{ADAPTER}/documents/{day}-0", None, 404)
    return str(job["id"])


def predict_until(over: threading.Event, api: Service) -> int:
    count = 0
    while not over.wait(0.02):
        try:
            status, reply = api.call("POST", f"{ADAPTER}/predict", LATER, Content_Type=JSON)
        except (OSError, http.client.HTTPException):
            continue
        require(status == 200, f"a process that is up predicts: {status} {reply!r}")
        count += 1
    return count


def settled_prediction(api: Service) -> list[Json]:
    require(not json.loads(api.fetch("GET", ADAPTER, Prefer="wait=60"))["learning"], "the adapter catches up")
    return list(json.loads(api.fetch("POST", f"{ADAPTER}/predict", LATER, Content_Type=JSON))["results"])


def adapt_under_kills(roles: list[str], settings: dict[str, str], kills: int) -> str:
    with Deployment(roles, settings | SETTINGS) as deployment:
        api, over = deployment.api, threading.Event()
        jobs = [live_a_day(api, 0)]

        def live() -> None:
            while not over.is_set():
                jobs.append(live_a_day(api, len(jobs)))

        with ThreadPoolExecutor(2) as pool:
            other = deployment.processes[roles.count(roles[0]) - 1]
            days, predictions, draw = pool.submit(live), pool.submit(predict_until, over, other), random.Random(0)
            for _ in range(kills):
                # A restarted process takes up a refit or an erasure after three seconds, so some pauses are longer.
                time.sleep(draw.choice([0.1, 0.3, 0.5, 3.5]) * draw.uniform(0.9, 1.1))
                deployment.kill_and_restart(draw.randrange(len(roles)))
            over.set()
            days.result()

        def states() -> list[Json]:
            return [json.loads(api.fetch("GET", f"/v1/jobs/{job}")) for job in jobs]

        wait_until("every erasure is done", lambda: all(job["erasure"]["pending"] == 0 for job in states()))
        counts = [(job["erasure"]["erased"], job["document_count"] - day) for day, job in enumerate(states())]
        require(set(counts) == {(1, DAY - 1)}, f"each job lost one document: {counts}")
        versions = json.loads(api.fetch("GET", ADAPTER))["versions"]
        require([version["job"] for version in versions] == jobs[::-1], "each batch is one version, in its order")
        for file in filter(lambda path: path.is_file(), deployment.folder.rglob("*")):
            held = file.read_bytes()
            require(not any(secret(day).encode() in held for day in range(len(jobs))), f"{file} holds no secret")
        with service.serve() as undisturbed:
            for day in range(len(jobs)):
                live_a_day(undisturbed, day, with_secret=False)
            require(settled_prediction(api) == settled_prediction(undisturbed), "it is as if no secret had been sent")
        return (
            f"{len(jobs)} days of a batch, an answer and an erasure; {predictions.result()} predictions; {kills} kills"
        )


def adapters_sqlite(servers: Servers, short: bool) -> str:
    return adapt_under_kills(["all"], {}, 8 if short else 60)


def adapters_postgres(servers: Servers, short: bool) -> str:
    return adapt_under_kills(["api", "api", "worker", "worker"], servers.settings(), 8 if short else 60)
