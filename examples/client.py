"""From a classifier's output to adapted labels. Needs `pip install httpx vaderSentiment`.

Run as `python examples/client.py`. Put your own classifier in `classify`, and your own texts in `documents`.
"""

import json
import os
import sys
from pathlib import Path

import httpx
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

VADER = SentimentIntensityAnalyzer()


def classify(text: str) -> dict[str, float]:
    positive = (1 + VADER.polarity_scores(text)["compound"]) / 2
    return {"negative": 1 - positive, "positive": positive}


def stop_if_refused(response: httpx.Response) -> None:
    if response.is_error:
        sys.exit(response.read().decode())


def main() -> None:
    reviews = map(json.loads, Path(__file__).with_name("reviews.jsonl").read_text(encoding="utf-8").splitlines())
    documents = [{"id": review["id"], "text": review["text"], "scores": classify(review["text"])} for review in reviews]

    key = os.environ.get("RELABEL_KEY")
    with httpx.Client(
        base_url=os.environ.get("RELABEL_URL", "http://127.0.0.1:8080"),
        headers={"Prefer": "wait=60"} | ({"Authorization": f"Bearer {key}"} if key else {}),
        timeout=120,
        event_hooks={"response": [stop_if_refused]},
    ) as service:
        job = service.post("/v1/jobs", json={"documents": documents}).json()
        while job["status"] in ("queued", "running"):
            job = service.get(f"/v1/jobs/{job['id']}").json()
        if job["status"] != "succeeded":
            sys.exit(f"the job {job['status']}: {job['error']}")

        results = service.get(f"/v1/jobs/{job['id']}/results?changed=true", headers={"Accept": "application/x-ndjson"})
        for row in map(json.loads, results.content.splitlines()):
            print(f"{row['id']}: {row['original_label']} -> {row['label']}")

        # A document that arrives later needs no new job.
        text = "It stopped charging after a week, and I sent it back."
        later = {"documents": [{"text": text, "scores": classify(text)}]}
        print("later:", service.post(f"/v1/jobs/{job['id']}/predict", json=later).json()["results"][0]["label"])


if __name__ == "__main__":
    main()
