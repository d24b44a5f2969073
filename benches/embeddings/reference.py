"""Hold the real models to vectors that sentence-transformers made. Standard library only.

python -m benches.embeddings.reference [--write]

`reference.json` keeps them in 16 bits a number. `--write` makes it anew, and needs sentence-transformers.
"""

import base64
import importlib
import json
import math
import sys
from collections.abc import Sequence
from pathlib import Path

from benches.embeddings.encoding import MODELS, encode, numbers

RECORDED = Path(__file__).with_name("reference.json")
LEAST_COSINE = {"float32": 0.9999, "int8": 0.99}
TEXTS = [
    "My card has not arrived yet.",
    "\t Größe, naïve café:\n\nFINE ﬁ ① \u200b\x00 !?",
    "注文した商品がまだ届きません。 주문이 아직 안 왔어요",
    "Где мой заказ? 😀 मेरा ऑर्डर कहाँ है أين طلبي",
    "[CLS] <s> <mask> " + "x" * 300,
    " ".join(f"On day {day} the kettle leaked a little more." for day in range(60)),
]


def cosine(a: Sequence[float], b: Sequence[float]) -> float:
    return sum(x * y for x, y in zip(a, b, strict=True)) / math.hypot(*a) / math.hypot(*b)


def write() -> None:
    def packed(name: str) -> list[str]:
        model = importlib.import_module("sentence_transformers").SentenceTransformer(MODELS[name], device="cpu")
        prefix = ""
        if name == "e5":
            prefix, model.max_seq_length = "query: ", 128
        vectors = model.encode([prefix + text for text in TEXTS], normalize_embeddings=True)
        return [base64.b64encode(row.tobytes()).decode() for row in (vectors * 32767).round().astype("<i2")]

    RECORDED.write_text(json.dumps({name: packed(name) for name in MODELS}, indent=2) + "\n")


def check() -> None:
    recorded = json.loads(RECORDED.read_text())
    for name in MODELS:
        for precision, needed in LEAST_COSINE.items():
            pairs = zip(encode(TEXTS, name, precision=precision), recorded[name], strict=True)
            least = min(cosine(numbers(ours), numbers(theirs, "h")) for ours, theirs in pairs)
            print(f"{name} in {precision}: the least cosine with sentence-transformers is {least:.6f}")
            if not least >= needed:
                raise SystemExit(f"that is below {needed}")


if __name__ == "__main__":
    write() if "--write" in sys.argv else check()
