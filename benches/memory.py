"""Compares each job's estimated memory with what its worker takes, over a seeded sweep of shapes.

    python -m benches.memory [--shapes N] [--seed S] [--method NAME]

It fails unless every estimate is within a factor of two. What a worker takes is the growth of its peak resident memory.
"""

import argparse
import contextlib
import json
import sqlite3
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from benches import service
from benches.service import JSON, Json

MOST_WORDS, MOST_SCORES = 2_500_000, 3_000_000


@dataclass(frozen=True)
class Shape:
    method: str
    documents: int
    words: int  # in a document
    classes: int
    vocabulary: int = 50_000
    skew: float = 1.0  # the exponent of Zipf's law; at 0 all words are equally common
    content: str = "text"  # or chinese, features, vectors, text+vectors
    width: int = 0  # of a vector
    black_boxes: int = 1
    sources: int = 0  # labelled documents of another domain
    options: Json = field(default_factory=dict)

    def __str__(self) -> str:
        extras = {"width": self.width, "boxes": self.black_boxes - 1 and self.black_boxes, "sources": self.sources}
        details = " ".join(f"{name}={value}" for name, value in (extras | self.options).items() if value)
        size = f"{self.documents}x{self.words} of {self.vocabulary}^{self.skew}"
        return f"{self.method} {self.content} {size}, {self.classes} classes {details}"


HARD = [
    Shape("tpa", 5000, 200, 200, 100_000, 0.0, options={"max_features": 100_000}),
    Shape("tpa", 3000, 100, 100, options={"ngrams": 2, "min_df": 1, "max_features": 1_000_000}),
    Shape("tpa", 3000, 100, 100, options={"ngrams": 2, "max_features": 1_000_000}),
    Shape("tpa", 3000, 100, 100, 200_000, 0.5, content="features"),
    Shape("auto", 5000, 200, 60, options={"min_df": 1, "max_features": 500_000}),
    Shape("tpa", 20_000, 150, 4, 4000, content="chinese"),
    Shape("auto", 20_000, 150, 4, 4000, content="chinese"),
    Shape("auto", 200_000, 12, 3),
]


def draw_shape(draw: np.random.Generator) -> Shape:
    def between(low: int, high: int) -> int:
        return int(np.exp(draw.uniform(np.log(low), np.log(high))))

    content = str(draw.choice(["text", "text", "text", "chinese", "features", "vectors", "text+vectors"]))
    method, documents = str(draw.choice(["auto", "auto", "auto", "tpa", "tpa", "mda"])), between(1000, 100_000)
    width = between(16, 768) if "vectors" in content else 0
    documents = min(documents, MOST_WORDS // max(width, 1))
    words, classes = min(between(8, 400), MOST_WORDS // documents), min(between(2, 150), MOST_SCORES // documents)
    vocabulary = between(2000, 6000 if content == "chinese" else 500_000)
    options: Json = {}
    if content != "vectors" and method != "mda" and draw.random() < 0.4:
        options = {"min_df": int(draw.choice([1, 2, 5])), "max_features": between(1000, 300_000)}
        options |= {} if content == "features" else {"ngrams": int(draw.choice([1, 2]))}
    skew, boxes = float(draw.choice([0.5, 1.0, 1.0, 1.2])), int(draw.choice([1, 1, 1, 3]))
    shape = Shape(method, documents, words, classes, vocabulary, skew, content, width, boxes, 0, options)
    if method == "mda":
        fewer = {"max_features": between(300, 2500)} if content != "vectors" else {}
        sizes = {"documents": min(documents, 8000), "classes": min(classes, 8), "sources": between(300, 3000)}
        return replace(shape, black_boxes=1, options=fewer, **sizes)  # type: ignore[arg-type]
    return shape


def make_request(shape: Shape) -> Json:
    """A fifth of a document's words depend on its class, and the black box is right three times in four."""
    draw, count = np.random.default_rng(0), shape.documents + shape.sources
    truth = draw.integers(shape.classes, size=count)
    shares = np.arange(1, shape.vocabulary + 1) ** -shape.skew
    words = draw.choice(shape.vocabulary, size=(count, shape.words), p=shares / shares.sum())
    words = (words + (draw.random(words.shape) < 0.2) * 37 * (truth[:, None] + 1)) % shape.vocabulary
    is_chinese = shape.content == "chinese"
    spellings = np.array([chr(0x4E00 + n) if is_chinese else f"w{n:x}e" for n in range(shape.vocabulary)], dtype=object)
    vectors = draw.normal(size=(shape.classes, shape.width))[truth] + 2 * draw.normal(size=(count, shape.width))
    guesses = draw.integers(shape.classes, size=(count, shape.black_boxes))
    guesses = np.where(draw.random(guesses.shape) < 0.75, truth[:, None], guesses)
    classes = [f"c{n}" for n in range(shape.classes)]

    def content(row: int) -> Json:
        vector = {"vector": vectors[row].round(2).tolist()} if shape.width else {}
        if shape.content == "features":
            return {"features": dict.fromkeys(spellings[words[row]], 1)}
        text = ("" if is_chinese else " ").join(spellings[words[row]])
        return vector | ({} if shape.content == "vectors" else {"text": text})

    def opinion(row: int) -> Json:
        if shape.black_boxes == 1:
            return {"predicted": classes[guesses[row, 0]]}
        return {"sources": {f"box{box}": classes[guess] for box, guess in enumerate(guesses[row])}}

    request: Json = {"method": shape.method, "classes": classes, "options": shape.options}
    request["documents"] = [content(row) | opinion(row) for row in range(shape.documents)]
    sources = [content(row) | {"label": classes[truth[row]]} for row in range(shape.documents, count)]
    return request | ({"source_documents": sources} if sources else {})


def measure(shape: Shape) -> tuple[float, float]:
    """The estimate and what was taken, in MB. The worker is a process of its own, which has done nothing else."""
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        words_only = {"RELABEL_ENCODERS__CACHE_DIR": str(Path(folder) / "no-models")}
        api, worker = (service.start(folder, 0, ["--role", role], words_only) for role in ("api", "worker"))
        stack.callback(api.kill)
        stack.callback(worker.kill)
        idle = worker.megabytes()
        api.run_job(json.dumps(make_request(shape), ensure_ascii=False).encode(), JSON)
        database = stack.enter_context(contextlib.closing(sqlite3.connect(Path(folder) / "relabel.db")))
        return database.execute("SELECT memory FROM jobs").fetchone()[0] / 1e6, worker.megabytes() - idle


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shapes", type=int, default=40, help="how many random shapes follow the hard ones")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--method", help="only the shapes of this method")
    arguments = parser.parse_args()
    draw, ratios = np.random.default_rng(arguments.seed), []
    print("estimate MB  taken MB  ratio  shape")
    for shape in HARD + [draw_shape(draw) for _ in range(arguments.shapes)]:
        if arguments.method in (None, shape.method):
            estimate, taken = measure(shape)
            ratios.append(estimate / taken)
            print(f"{estimate:11.0f} {taken:9.0f} {ratios[-1]:6.2f}  {shape}", flush=True)
    summary = f"{len(ratios)} estimates are {min(ratios):.2f} to {max(ratios):.2f} times what was taken"
    if not all(0.5 <= ratio <= 2 for ratio in ratios):
        raise SystemExit(f"NOT WITHIN A FACTOR OF TWO: {summary}")
    print(f"{summary}, and {np.median(ratios):.2f} at the median")


if __name__ == "__main__":
    main()
