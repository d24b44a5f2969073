"""The programs under examples/, and a client generated from openapi.yaml, against a running service."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

REVIEWS = "examples/reviews.jsonl"
DOCUMENTS = [json.loads(line) for line in Path(REVIEWS).read_text(encoding="utf-8").splitlines()]


def printed(keyed, *command):
    return subprocess.check_output(command, env=keyed.environment, text=True, timeout=60)


def changed_rows(keyed):
    """Those of the only job."""
    key = f"Bearer {keyed.key}"
    (job,) = json.loads(keyed.service.fetch("GET", "/v1/jobs", Authorization=key))["jobs"]
    page = keyed.service.fetch("GET", f"/v1/jobs/{job['id']}/results?changed=true", Authorization=key)
    rows = json.loads(page)["results"]
    assert rows
    return rows


@pytest.mark.parametrize(
    "command", [[sys.executable, "examples/client.py"], ["tests/browser/node_modules/.bin/tsx", "examples/client.mts"]]
)
def test_a_client_prints_each_change(keyed, command):
    lines = [line for line in printed(keyed, *command).splitlines() if "->" in line]
    assert lines == [f"{row['id']}: {row['original_label']} -> {row['label']}" for row in changed_rows(keyed)]


def test_curl_prints_each_change(keyed):
    _header, *lines = printed(keyed, "examples/curl.sh", REVIEWS).splitlines()
    assert [line.split(",")[:2] for line in lines] == [[row["id"], row["label"]] for row in changed_rows(keyed)]


def test_a_signed_webhook_arrives(keyed):
    output = printed(keyed, sys.executable, "examples/webhook.py", REVIEWS)
    assert output.startswith(f"{len(changed_rows(keyed))} of {len(DOCUMENTS)} labels changed")


def test_a_helpdesk_lives_a_week_with_an_adapter(keyed):
    *days, newest, pinned, erased = printed(keyed, sys.executable, "examples/helpdesk.py").splitlines()
    adapter = json.loads(keyed.service.fetch("GET", "/v1/adapters/helpdesk", Authorization=f"Bearer {keyed.key}"))
    friday, _, wednesday, _, monday = adapter["versions"]
    assert (friday["learned_from"], friday["answers"], adapter["current"]) == (len(DOCUMENTS), 10, friday["job"])
    before, _, after = map(int, re.findall(r"\d+", days[-1])[:3])
    assert after > before
    assert [line.split()[-1] for line in (newest, pinned, erased)] == [friday["job"], wednesday["job"], monday["job"]]


def test_a_generated_client_completes_a_job(keyed, tmp_path, monkeypatch):
    generate = ["openapi-python-client", "generate", "--path", "openapi.yaml", "--meta", "none"]
    subprocess.run([*generate, "--output-path", tmp_path / "generated"], check=True)
    monkeypatch.syspath_prepend(tmp_path)
    from generated import AuthenticatedClient
    from generated.api.jobs import delete_job, get_job, submit_job
    from generated.api.results import get_report, get_result, list_results
    from generated.models import JobRequest

    client = AuthenticatedClient(keyed.service.url, keyed.key, httpx_args={"trust_env": False})
    job = submit_job.sync(client=client, body=JobRequest.from_dict({"documents": DOCUMENTS}))
    assert get_job.sync(job.id, client=client, prefer="wait=60").status == "succeeded"
    rows = list_results.sync(job.id, client=client, changed=True).results
    assert [row.to_dict() for row in rows] == changed_rows(keyed)
    assert sum(move.count for move in get_report.sync(job.id, client=client).transitions) == len(rows)
    assert get_result.sync(job.id, "r-1", client=client).text == DOCUMENTS[0]["text"]
    delete_job.sync(job.id, client=client)
    assert get_job.sync(job.id, client=client).code == "job_not_found"
