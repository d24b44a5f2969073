"""Clients that answer one job while its processes are killed."""

import http.client
import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from benches.answers.person import Person
from benches.durability.deployment import Deployment
from benches.durability.load import make_batch, require
from benches.durability.servers import Servers
from benches.service import JSON, Json

DOCUMENTS, CLIENTS = 8000, 2


def post_until_stored(deployment: Deployment, client: int, path: str, answers: list[Json]) -> None:
    body, key = json.dumps({"answers": answers}).encode(), str(answers[0]["id"])
    while True:
        try:
            api = deployment.processes[client % deployment.roles.count(deployment.roles[0])]
            status, reply = api.call("POST", f"{path}/answers", body, Content_Type=JSON, Idempotency_Key=key)
        except (OSError, http.client.HTTPException):
            time.sleep(0.02)
        else:
            return require(status == 202, f"answers are taken: {status} {reply!r}")


def answer_under_kills(roles: list[str], settings: dict[str, str], kills: int) -> str:
    with Deployment(roles, settings) as deployment:
        job, over = deployment.api.run_job(make_batch(DOCUMENTS)), threading.Event()
        rows, path = deployment.api.results(job), f"/v1/jobs/{job['id']}"
        everything = [{"id": row["id"], "label": row["original_label"]} for row in rows]

        def answer(client: int) -> list[Json]:
            given = []
            for one in everything[client::CLIENTS]:
                if over.wait(0.02):
                    break
                post_until_stored(deployment, client, path, [one])
                given.append(one)
            return given

        with ThreadPoolExecutor(CLIENTS) as pool:
            clients, draw = [pool.submit(answer, client) for client in range(CLIENTS)], random.Random(0)
            for _ in range(kills):
                time.sleep(draw.uniform(0, 0.3))
                deployment.kill_and_restart(draw.randrange(len(roles)))
            over.set()
            given = {one["id"]: one["label"] for client in clients for one in client.result()}
        # Nobody asks for the last answers to be learned.
        for index in range(len(roles)):
            deployment.kill_and_restart(index)
        job = json.loads(deployment.api.fetch("GET", path, Prefer="wait=60"))
        listed = Person(deployment.api, job, given).get("answers")["answers"]
        require({one["id"]: one["label"] for one in listed} == given, "every answer that was taken is stored")
        require(job["revision"] == job["answers"]["learned"] == len(given), f"each was learned, once: {job}")
        confirmed = {row["id"]: row["label"] for row in deployment.api.results(job) if row["confirmed"]}
        require(given.items() <= confirmed.items(), "the results have every answer")
        return f"{len(given)} answers through {kills} kills"


def answers_sqlite(servers: Servers, short: bool) -> str:
    return answer_under_kills(["all"], {}, 10 if short else 100)


def answers_postgres(servers: Servers, short: bool) -> str:
    return answer_under_kills(["api", "api", "worker"], servers.settings(), 10 if short else 100)
