"""The scorecard's tasks, which live beside the project in `../shared` because their data is not ours to ship."""

import importlib
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

SHARED = Path.cwd().parent / "shared"


def scorecard_tasks(groups: Sequence[str] = ()) -> list[Any]:
    """The `harness.Task`s of these groups, or of all."""
    sys.path.append(str(SHARED / "bench"))
    return list(importlib.import_module("harness").tasks(list(groups)))
