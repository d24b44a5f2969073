"""What fewer tokens or layers of the default encoder save, and what they cost in accuracy.

    relabel encoders install
    python -m benches.embeddings.less

The tasks are all those of the scorecard on a few corpora, so each text is encoded once for each variant.
"""

import importlib
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean
from typing import Any

from benches.embeddings.encoding import CORPORA
from benches.service import BINARY, serve

VARIANTS = [(128, 12), (96, 12), (64, 12), (128, 10), (128, 6)]
TASK_CORPORA = ("amazon-kitchen", "banking-test")


def with_layers(layers: int, folder: Path) -> None:
    """A model of the default one's first layers."""
    listed = subprocess.check_output([BINARY, "encoders", "list"], text=True)
    installed = Path(re.findall(r"/\S*e5-small-v2@\S+", listed)[0])
    for file in installed.iterdir():
        if file.name != "config.json":
            (folder / file.name).symlink_to(file)
    config = json.loads((installed / "config.json").read_text()) | {"num_hidden_layers": layers}
    (folder / "config.json").write_text(json.dumps(config))


def measure(tasks: list[Any], tokens: int, layers: int) -> tuple[float, float]:
    """The mean gain in points, and the service's CPU seconds."""
    with tempfile.TemporaryDirectory() as folder:
        with_layers(layers, Path(folder))
        settings = {"FOLDER": folder, "MAX_TOKENS": str(tokens)}
        with serve(**{f"RELABEL_ENCODERS__MODELS__E5__{key}": value for key, value in settings.items()}) as service:
            gains = []
            for task in tasks:
                rows = service.results(service.run_job(task.request() | {"options": {"encoder": "e5"}}))
                gains.append(task.accuracy([row["label"] for row in rows]) - task.accuracy(task.black_box_labels()))
            return mean(gains), service.cpu_seconds()


def main() -> None:
    sys.path.append(str(CORPORA.parents[1] / "bench"))
    every = importlib.import_module("harness").tasks([])
    tasks = [task for task in every if task.spec["corpus"] in TASK_CORPORA and "simulated" not in task.group]
    print(f"| tokens | layers | gain on {len(tasks)} tasks | CPU seconds |\n|---|---|---|---|")
    for tokens, layers in VARIANTS:
        gain, seconds = measure(tasks, tokens, layers)
        print(f"| {tokens} | {layers} | {gain:+.2f} | {seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main()
