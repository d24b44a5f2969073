"""Draw awkward batches from the public corpora: the stress set.

A task is a problem (classes, target documents, documents to train a black box on), a black box,
and a few mishaps, each drawn independently. The part `tune` chose the constants of `auto`; the
part `report` has other seeds, and so other classes, splits and mishaps.
"""

import functools
import gzip
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import MultinomialNB

from benches.accuracy.shared import SHARED

Floats = NDArray[np.float64]
Example = tuple[str, int]
Chance = np.random.Generator

CORPORA = SHARED / "data" / "corpora"
PARTS = {"tune": 1, "report": 2}
PRODUCTS = ["books", "dvd", "electronics", "kitchen"]
FOOTER = (
    " This message and its attachments are confidential and intended for the addressee only. If you"
    " received it in error, please notify the sender and delete it. Our support team answers on"
    " weekdays from nine to five. Please consider the environment before printing."
)


@dataclass
class Problem:
    name: str
    class_count: int
    source: list[Example]
    target: list[Example]


@dataclass
class StressTask:
    """A batch with its true classes, and the traits by which results are grouped."""

    name: str
    traits: dict[str, str]
    texts: list[str]
    scores: Floats
    truth: list[int]

    def labels(self) -> list[str]:
        return [f"c{c}" for c in self.truth]

    def request(self) -> dict[str, Any]:
        classes = [f"c{c}" for c in range(self.scores.shape[1])]
        if "labels" in self.traits["output"]:
            said = [{"predicted": classes[c]} for c in self.scores.argmax(1)]
        else:
            said = [{"scores": row} for row in self.scores.tolist()]
        documents = [{"id": i, "text": text} | said[i] for i, text in enumerate(self.texts)]
        return {"classes": classes, "documents": documents}


@functools.cache
def corpus(name: str) -> dict[str, list[str]]:
    """A corpus's texts by label."""
    texts: dict[str, list[str]] = {}
    with gzip.open(CORPORA / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            texts.setdefault(row["label"], []).append(row["text"][:3000])
    return dict(sorted(texts.items()))


def examples(classes: list[list[str]]) -> list[Example]:
    return [(text, c) for c, texts in enumerate(classes) for text in texts]


def pick(chance: Chance, items: list[Any], count: int) -> list[Any]:
    return [items[i] for i in chance.permutation(len(items))[:count]]


def few_examples(name: str, classes: list[list[str]], each: int, chance: Chance) -> Problem:
    """No shift: the black box is poor because it saw only a few examples of each class."""
    mixed = [pick(chance, texts, len(texts)) for texts in classes]
    cut = [(texts[: min(each, len(texts) // 2)], texts[min(each, len(texts) // 2) :]) for texts in mixed]
    return Problem(name, len(classes), examples([a for a, _ in cut]), examples([b for _, b in cut]))


def sentiment(chance: Chance) -> Problem:
    source, *targets = (list(corpus(f"amazon-{p}").values()) for p in pick(chance, PRODUCTS, 4))
    mixed = targets[: int(chance.choice([1, 1, 3]))]
    return Problem("sentiment", 2, examples(source), [e for t in mixed for e in examples(t)])


def subtopics(chance: Chance) -> Problem:
    """The black box learned each broad topic from other newsgroups than the batch's."""
    groups = corpus("newsgroups")
    source, target = [], []
    for topic in pick(chance, ["comp", "rec", "sci", "talk"], int(chance.choice([2, 2, 3, 4]))):
        members = pick(chance, [texts for name, texts in groups.items() if name.startswith(topic)], 5)
        source.append([text for texts in members[:2] for text in texts])
        target.append([text for texts in members[2:] for text in texts])
    return Problem("subtopics", len(source), examples(source), examples(target))


def topics(chance: Chance) -> Problem:
    groups = pick(chance, list(corpus("newsgroups").values()), int(chance.choice([2, 3, 6, 12, 20])))
    return few_examples("topics", groups, int(chance.choice([10, 30, 150])), chance)


def crossed(chance: Chance) -> Problem:
    """Each class joins unrelated newsgroups, so the batch's clusters are not its classes."""
    count = int(chance.choice([2, 3]))
    groups = pick(chance, list(corpus("newsgroups").values()), 4 * count)
    classes = [[text for texts in groups[c::count] for text in texts] for c in range(count)]
    return few_examples("crossed", classes, int(chance.choice([60, 300])), chance)


def products(chance: Chance) -> Problem:
    classes = [[text for texts in corpus(f"amazon-{p}").values() for text in texts] for p in PRODUCTS]
    return few_examples("products", classes, int(chance.choice([10, 50])), chance)


def intents(chance: Chance) -> Problem:
    classes = pick(chance, list(corpus("banking-train").values()), int(chance.choice([5, 20, 77])))
    return few_examples("intents", classes, int(chance.choice([3, 10, 30])), chance)


def snippets(chance: Chance) -> Problem:
    """Topics in a few sentences, as in a news feed."""
    whole, words = [subtopics, topics, products][chance.integers(3)](chance), int(chance.choice([30, 60]))
    source, target = ([(" ".join(t.split()[:words]), c) for t, c in part] for part in (whole.source, whole.target))
    return Problem("snippets", whole.class_count, source, target)


PROBLEMS = [sentiment, subtopics, topics, intents, sentiment, crossed, products, snippets]


def trained_logits(kind: str, source: list[Example], texts: list[str]) -> Floats:
    reader = TfidfVectorizer(sublinear_tf=True, norm=None if kind == "bayes" else "l2", use_idf=kind != "bayes")
    rows, labels = reader.fit_transform([text for text, _ in source]), [c for _, c in source]
    if kind == "margin":
        margins = RidgeClassifier().fit(rows, labels).decision_function(reader.transform(texts))
        return np.asarray(margins if margins.ndim == 2 else np.c_[np.zeros_like(margins), margins])
    model = MultinomialNB(alpha=0.3) if kind == "bayes" else LogisticRegression(C=10, tol=1e-3)
    return np.asarray(np.log(model.fit(rows, labels).predict_proba(reader.transform(texts)) + 1e-30))


def simulated_logits(truth: NDArray[np.int64], noise: Floats, accuracy: float) -> Floats:
    """The truth plus noise, with as much truth as gives this accuracy."""
    right = np.eye(noise.shape[1])[truth]
    deficit = (noise - 1e9 * right).max(1) - (noise * right).sum(1)
    signal = max(float(np.quantile(deficit, accuracy)), 0.1)
    return np.asarray(signal * (signal * right + noise))


def black_box(kind: str, problem: Problem, texts: list[str], truth: NDArray[np.int64], chance: Chance) -> Floats:
    source = pick(chance, problem.source, 2000)
    noise = chance.normal(size=(len(texts), problem.class_count))
    if kind == "near-random":
        return simulated_logits(truth, noise, 1 / problem.class_count + 0.08)
    if kind == "near-perfect":
        return simulated_logits(truth, noise, float(chance.choice([0.95, 0.97, 0.99])))
    if kind == "expert":
        # Like a language model: seldom wrong, and then mostly where the words mislead too.
        words = trained_logits("logistic", source, texts)
        words -= words.mean(1, keepdims=True)
        return simulated_logits(truth, 0.7 * noise + 0.7 * words / words.std(), float(chance.choice([0.9, 0.96])))
    return trained_logits(kind, source, texts)


def draw_batch(problem: Problem, size: int, skew: int, chance: Chance) -> list[Example]:
    """With a skew, one class is that many times as common as each other, or as rare."""
    keep = np.ones(problem.class_count)
    keep[chance.integers(problem.class_count)] = skew if chance.random() < 0.7 else 1 / skew
    kept = [e for e in problem.target if chance.random() < keep[e[1]] / keep.max()]
    return pick(chance, kept, max(size, 3 * problem.class_count))


def band(documents: int) -> str:
    return "under 100" if documents < 100 else "100 to 999" if documents < 1000 else "1,000 and over"


def draw_task(name: str, problem: Problem, chance: Chance) -> StressTask:
    def one_of(*choices: str) -> str:
        return str(chance.choice(choices))

    kind = one_of(*["logistic", "bayes", "margin"] * 2, "near-perfect", "near-perfect", "expert", "near-random")
    output = one_of("scores", "scores", "scores", "labels", "labels", "overconfident", "rounded", "biased")
    skew = one_of("1", "1", "1", "3", "10", "30")
    mishap = one_of("none", "none", "none", "none", "short", "short", "duplicates", "footer")
    size = int(chance.choice([20, 60, 200, 600, 600, 2000, 2000, 2000, 5000, 20000]))

    batch = draw_batch(problem, size, int(skew), chance)
    texts, truth = [text for text, _ in batch], np.array([c for _, c in batch])
    logits = black_box(kind, problem, texts, truth, chance)
    if output == "biased":
        logits[:, chance.integers(problem.class_count)] += logits.std(1).mean()
    scores = softmax(logits * (5 if output == "overconfident" else 1), axis=1)
    if output == "rounded" and problem.class_count <= 20:
        scores = scores.round(2)
    if mishap == "short":  # The black box read the whole text.
        words = 4 if problem.name == "intents" else int(chance.choice([6, 15]))
        texts = [" ".join(text.split()[:words]) for text in texts]
    if mishap == "footer":
        share = chance.choice([0.3, 1.0])
        texts = [text + FOOTER * bool(chance.random() < share) for text in texts]
    rows = np.arange(len(texts))
    if mishap == "duplicates":
        rows = np.r_[rows, chance.choice(rows[: len(rows) // 10], len(rows) // 2)]
    traits = {"problem": problem.name, "black box": kind, "output": output, "skew": skew, "mishap": mishap}
    traits["documents"] = band(len(batch))
    return StressTask(name, traits, [texts[i] for i in rows], scores[rows], truth[rows].tolist())


def tasks(part: str, count: int, first: int = 0) -> Iterator[StressTask]:
    for number in range(first, first + count):
        chance = np.random.default_rng([PARTS[part], number])
        yield draw_task(f"{part}-{number}", PROBLEMS[number % len(PROBLEMS)](chance), chance)
