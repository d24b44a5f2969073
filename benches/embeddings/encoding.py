"""Vectors from `relabel encode`, and the public texts that the benchmarks read. Standard library only."""

import base64
import gzip
import json
import os
import subprocess
from array import array
from collections.abc import Sequence
from pathlib import Path

from benches.service import BINARY

CORPORA = Path("../shared/data/corpora")
MODELS = {
    "e5": "intfloat/e5-small-v2",
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}


def corpus(name: str) -> list[dict[str, str]]:
    """Rows with a `text` and a `label`."""
    with gzip.open(CORPORA / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def encode(texts: Sequence[str], encoder: str = "e5", **settings: str) -> list[str]:
    """Each text's vector, in base64. `settings` are the encoder's, such as `precision`."""
    lines = "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()
    variables = {f"RELABEL_ENCODERS__MODELS__{encoder}__{key}".upper(): value for key, value in settings.items()}
    command = [BINARY, "encode", "-", "--encoder", encoder]
    done = subprocess.run(command, input=lines, stdout=subprocess.PIPE, check=True, env=os.environ | variables)
    return [json.loads(line)["vector"] for line in done.stdout.splitlines()]


def numbers(vector: str, kind: str = "f") -> list[float]:
    return list(array(kind, base64.b64decode(vector)))
