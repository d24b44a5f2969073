"""Generated batches with the sizes and word statistics of real ones."""

from dataclasses import dataclass

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from benches.service import Json


@dataclass(frozen=True)
class Shape:
    documents: int
    classes: int
    mean_words: int
    vocabulary: int


SHAPES = {
    "small": Shape(100, 2, 80, 20_000),
    "reviews": Shape(2_000, 2, 180, 40_000),
    "intents": Shape(3_000, 77, 12, 2_000),
    "topics": Shape(19_000, 20, 170, 150_000),
    "large": Shape(200_000, 4, 100, 100_000),
    "million": Shape(1_000_000, 4, 100, 100_000),
    "many-classes": Shape(100_000, 1_000, 40, 100_000),
}
STOP_WORD_SHARE, CLASS_WORD_SHARE = 0.45, 0.12
COMMONEST = "the to and a of i is it in that this for you with was on not have but be my are as they or if"


def zipf(chance: np.random.Generator, size: int, count: int) -> np.ndarray:
    """`count` ranks below `size`, each about as likely as the inverse of its rank plus three."""
    return (3 * (1 + size / 3) ** chance.random(count) - 3).astype(np.int32)


def texts(shape: Shape, truth: np.ndarray, chance: np.random.Generator) -> list[str]:
    """Stop words, words that all classes share, and words of the document's own class."""
    stop_words = COMMONEST.split() + sorted(ENGLISH_STOP_WORDS.difference(COMMONEST.split()))
    letters = np.array(list("eeeetttaaaoooiiinnsshhrrdlcumwfgypbvk"))
    invented = ["".join(chance.choice(letters, length)) for length in chance.integers(3, 11, shape.vocabulary)]
    spellings = np.array(stop_words + invented, dtype=object)
    spellings = np.concatenate([spellings + " ", spellings + ". ", spellings + ",\n"])
    lengths = 1 + (chance.lognormal(-0.32, 0.8, shape.documents) * shape.mean_words).astype(int)
    total = int(lengths.sum())
    words, kind = len(stop_words) + zipf(chance, shape.vocabulary, total), chance.random(total, np.float32)
    own = kind < CLASS_WORD_SHARE * (3 if shape.mean_words < 50 else 1)
    ranks = zipf(chance, shape.vocabulary // shape.classes, int(own.sum()))
    words[own] = len(stop_words) + ranks * shape.classes + np.repeat(truth, lengths)[own]
    stop = kind > 1 - STOP_WORD_SHARE
    words[stop] = zipf(chance, len(stop_words), int(stop.sum()))
    words += (len(spellings) // 3 * chance.choice(3, total, p=[0.92, 0.06, 0.02])).astype(np.int32)
    return ["".join(spellings[document]).capitalize() for document in np.split(words, lengths.cumsum()[:-1])]


def batch(name: str) -> Json:
    return generate(SHAPES[name])


def generate(shape: Shape) -> Json:
    """A request whose black box is right about three times in four. With many classes it gives its top five."""
    chance = np.random.default_rng(0)
    classes = [f"class-{index}" for index in range(shape.classes)]
    truth = chance.integers(shape.classes, size=shape.documents)
    logits = chance.standard_normal((shape.documents, shape.classes), np.float32)
    logits[np.arange(shape.documents), truth] += 0.4 + 0.9 * np.log(shape.classes) ** 0.75
    probabilities = np.exp(2 * logits)
    probabilities /= probabilities.sum(1, keepdims=True)
    if shape.classes > 100:
        best = np.argpartition(-probabilities, 5)[:, :5]
        scores = [
            {classes[c]: round(float(row[c]), 5) for c in top} for row, top in zip(probabilities, best, strict=True)
        ]
    else:
        scores = probabilities.astype(float).round(5).tolist()
    rows = enumerate(zip(texts(shape, truth, chance), scores, strict=True))
    return {"classes": classes, "documents": [{"id": f"d{i}", "text": text, "scores": s} for i, (text, s) in rows]}
