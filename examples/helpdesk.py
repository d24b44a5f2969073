"""A helpdesk's week with one adapter. Needs `pip install httpx`.

Run as `python examples/helpdesk.py`. The example's reviews stand in for tickets, and their `truth` for a person.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

import httpx

DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]
NAME = "helpdesk"


def stop_if_refused(response: httpx.Response) -> None:
    if response.is_error:
        sys.exit(response.read().decode())


def run_day(service: httpx.Client, tickets: list[dict[str, Any]]) -> str:
    """Send the day's tickets, answer ten questions about them, and give the job's id."""
    documents = [{"id": ticket["id"], "text": ticket["text"], "scores": ticket["scores"]} for ticket in tickets]
    job = service.post("/v1/jobs", json={"adapter": NAME, "documents": documents}).json()
    while job["status"] in ("queued", "running"):
        job = service.get(f"/v1/jobs/{job['id']}").json()
    if job["status"] != "succeeded":
        sys.exit(f"the job {job['status']}: {job['error']}")

    person = {ticket["id"]: ticket["truth"] for ticket in tickets}
    questions = service.get(f"/v1/jobs/{job['id']}/questions", params={"size": 10}).json()["documents"]
    answers = [{"id": question["id"], "label": person[question["id"]]} for question in questions]
    service.post(f"/v1/jobs/{job['id']}/answers", json={"answers": answers})
    return str(job["id"])


def main() -> None:
    lines = Path(__file__).with_name("reviews.jsonl").read_text(encoding="utf-8").splitlines()
    tickets, key = [json.loads(line) for line in lines], os.environ.get("RELABEL_KEY")
    adapter, jobs = f"/v1/adapters/{NAME}", []
    with httpx.Client(
        base_url=os.environ.get("RELABEL_URL", "http://127.0.0.1:8080"),
        headers={"Prefer": "wait=60"} | ({"Authorization": f"Bearer {key}"} if key else {}),
        timeout=120,
        event_hooks={"response": [stop_if_refused]},
    ) as service:
        for number, day in enumerate(DAYS):
            today = tickets[number :: len(DAYS)]
            jobs.append(run_day(service, today))
            rows = service.get(f"/v1/jobs/{jobs[-1]}/results").json()["results"]
            before, after = (
                sum(row[field] == ticket["truth"] for row, ticket in zip(rows, today, strict=True))
                for field in ("original_label", "label")
            )
            warning = service.get(adapter).json()["warning"] or ""
            print(f"{day}: {before} of {len(today)} were right, now {after}. {warning}".strip())

        def predict(when: str) -> None:
            ticket = {"text": "It broke in a week, and I sent it back.", "scores": {"negative": 0.4, "positive": 0.6}}
            reply = service.post(f"{adapter}/predict", json={"documents": [ticket]}).json()
            print(f"{when}: {reply['results'][0]['label']}, by the version {reply['version']}")

        predict("A new ticket")
        service.patch(adapter, json={"pinned": jobs[2]})
        predict("Rolled back to Wednesday")
        service.patch(adapter, json={"pinned": None})
        erased = service.delete(f"{adapter}/documents/{tickets[0]['id']}").json()
        print(f"Erased {tickets[0]['id']} from the jobs {', '.join(erased['jobs'])}")


if __name__ == "__main__":
    main()
