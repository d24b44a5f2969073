"""Submit a file, and be told when its job ends instead of polling. Needs `pip install httpx standardwebhooks`.

The service calls only public addresses unless it is told otherwise. To try this on one machine:

    RELABEL_WEBHOOKS__ALLOWED_NETWORKS=127.0.0.1/32 relabel serve &
    RELABEL_WEBHOOK_SECRET=$(relabel keys webhook-secret) python examples/webhook.py examples/reviews.jsonl
"""

import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import httpx
from standardwebhooks import Webhook, WebhookVerificationError

# An event can arrive more than once; keeping it by its job's id makes that harmless.
ended_jobs: dict[str, dict[str, Any]] = {}


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            event = Webhook(os.environ["RELABEL_WEBHOOK_SECRET"]).verify(body, dict(self.headers.items()))
        except WebhookVerificationError:
            self.send_error(401, "the signature is wrong")
            return
        ended_jobs[event["data"]["id"]] = event["data"]
        self.send_response(204)
        self.end_headers()


def main() -> None:
    file, key = Path(sys.argv[1]), os.environ.get("RELABEL_KEY")
    with HTTPServer(("127.0.0.1", 0), Receiver) as receiver:
        accepted = httpx.post(
            os.environ.get("RELABEL_URL", "http://127.0.0.1:8080") + "/v1/jobs",
            params={"webhook_url": f"http://127.0.0.1:{receiver.server_port}/relabel"},
            files={"file": (file.name, file.read_bytes())},
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=120,
        )
        if accepted.is_error:
            sys.exit(accepted.text)
        while (job := ended_jobs.get(accepted.json()["id"])) is None:
            receiver.handle_request()
    if job["status"] != "succeeded":
        sys.exit(f"the job {job['status']}: {job['error']}")
    print(f"{job['summary']['changed']} of {job['document_count']} labels changed: /v1/jobs/{job['id']}/results")


if __name__ == "__main__":
    main()
