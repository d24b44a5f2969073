"""The scorecard's tasks, which live beside the project in `../shared` because their data is not ours to ship."""

import base64
import importlib
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benches.service import Json

SHARED = Path.cwd().parent / "shared"


def shared_module(name: str) -> Any:
    sys.path.append(str(SHARED / "bench"))
    return importlib.import_module(name)


def scorecard_tasks(groups: Sequence[str] = (), vendors: bool = False) -> list[Any]:
    """The `harness.Task`s of these groups, or of all."""
    harness = shared_module("harness")
    return list(harness.tasks(list(groups), harness.VENDORS if vendors else harness.DATA))


def with_vectors(request: Json) -> Json:
    """With e5's vector beside each English text. They are kept on disk, so that only the first run encodes."""
    meaning, texts = shared_module("meaning"), [document["text"] for document in request["documents"]]
    if meaning.chinese(texts):
        return request
    vectors = (base64.b64encode(vector.astype("<f4").tobytes()).decode() for vector in meaning.remembered(texts))
    return request | {"documents": [d | {"vector": v} for d, v in zip(request["documents"], vectors, strict=True)]}
