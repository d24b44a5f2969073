"""Vectors from `relabel encode`, and the public texts that the benchmarks read. Standard library only."""

import base64
import gzip
import json
import subprocess
from array import array
from collections.abc import Sequence
from pathlib import Path

from benches.service import BINARY

CORPORA = Path("../shared/data/corpora")
MODELS = {
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}


def corpus(name: str) -> list[dict[str, str]]:
    """Rows with a `text` and a `label`."""
    with gzip.open(CORPORA / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def encode(texts: Sequence[str], encoder: str = "minilm") -> list[str]:
    """Each text's vector, in base64."""
    lines = "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()
    done = subprocess.run(
        [BINARY, "encode", "-", "--encoder", encoder], input=lines, stdout=subprocess.PIPE, check=True
    )
    return [json.loads(line)["vector"] for line in done.stdout.splitlines()]


def numbers(vector: str, kind: str = "f") -> list[float]:
    return list(array(kind, base64.b64decode(vector)))
