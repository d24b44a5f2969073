import os
import subprocess
from dataclasses import dataclass

import pytest

from benches.service import BINARY, Service, start


@dataclass
class Keyed:
    service: Service
    key: str
    environment: dict[str, str]


@pytest.fixture
def keyed(tmp_path):
    """A service that needs a key, and the variables through which the examples find it."""

    def keys(*arguments):
        return subprocess.check_output([BINARY, "keys", *arguments, "--data-dir", tmp_path / "data"], text=True).strip()

    key, secret = keys("create", "acme"), keys("webhook-secret", "acme")
    service = start(tmp_path / "data", environment={"RELABEL_WEBHOOKS__ALLOWED_NETWORKS": "127.0.0.1/32"})
    found_by = {"RELABEL_URL": service.url, "RELABEL_KEY": key, "RELABEL_WEBHOOK_SECRET": secret, "no_proxy": "*"}
    yield Keyed(service, key, os.environ | found_by)
    service.kill()
