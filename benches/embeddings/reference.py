"""Hold the real models to vectors that sentence-transformers made. Standard library only.

python -m benches.embeddings.reference

`reference.json` keeps them in 16 bits a number. `throughput.py --write-reference` writes it.
"""

import json
import math
from collections.abc import Sequence
from pathlib import Path

from benches.embeddings.encoding import MODELS, encode, numbers

RECORDED = Path(__file__).with_name("reference.json")
LEAST_COSINE = 0.999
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


def main() -> None:
    recorded = json.loads(RECORDED.read_text())
    for name in MODELS:
        pairs = zip(encode(TEXTS, name), recorded[name], strict=True)
        least = min(cosine(numbers(ours), numbers(theirs, "h")) for ours, theirs in pairs)
        print(f"{name}: the least cosine with sentence-transformers is {least:.6f}")
        if not least >= LEAST_COSINE:
            raise SystemExit(f"that is below {LEAST_COSINE}")


if __name__ == "__main__":
    main()
