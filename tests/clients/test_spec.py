"""Schemathesis makes requests from openapi.yaml, and holds every answer to it."""

import json
import subprocess
from pathlib import Path

import jsonschema
import pytest

SPEC = Path("openapi.yaml").resolve()
# A schema cannot say that scores must match the classes, so the service rightly refuses much that the schema allows.
# Keys are optional in the spec, because a service without any needs none; the API tests cover them.
NOT_CHECKED = "positive_data_acceptance,ignored_auth"


def test_each_example_fits_its_schema(keyed):
    spec = json.loads(keyed.service.fetch("GET", "/openapi.json"))
    examples = [
        (name, it) for name, schema in spec["components"]["schemas"].items() for it in schema.get("examples", [])
    ]
    assert examples
    for name, example in examples:
        jsonschema.validate(example, {"$ref": f"#/components/schemas/{name}", "components": spec["components"]})


@pytest.mark.parametrize("on_a_real_job", [False, True])
def test_no_request_fails_or_departs_from_the_spec(keyed, tmp_path, on_a_real_job):
    key, options = f"Bearer {keyed.key}", []
    if on_a_real_job:
        # A made-up id never gets past `404`.
        reviews = Path("examples/reviews.jsonl").read_bytes()
        job = keyed.service.run_job(reviews, "application/x-ndjson", Authorization=key)
        (tmp_path / "schemathesis.toml").write_text(f'[parameters]\n"path.id" = "{job["id"]}"\n"path.document" = "r-1"')
        options = ["--include-path-regex=id", "--exclude-method=DELETE", "--phases=examples,coverage,fuzzing"]
    command = ["schemathesis", "run", SPEC, f"--url={keyed.service.url}", f"--header=Authorization: {key}"]
    command += ["--checks=all", f"--exclude-checks={NOT_CHECKED}", "--max-examples=25", "--seed=1", *options]
    hook = {"SCHEMATHESIS_HOOKS": "stay_on_loopback", "PYTHONPATH": str(Path(__file__).parent)}
    subprocess.run([*command, "--suppress-health-check=all"], cwd=tmp_path, env=keyed.environment | hook, check=True)
