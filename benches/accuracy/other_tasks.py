"""Draw batches from corpora that the scorecards do not have, mostly with black boxes that are not made of words.

The black boxes read MiniLM's vectors, so that their mistakes are opinions that they hold throughout, as a language
model's are. Install that encoder first: `relabel encoders install minilm`.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from benches.accuracy.other_corpora import PARTS, Rows
from benches.accuracy.stress_tasks import (
    Chance,
    Example,
    Floats,
    Problem,
    StressTask,
    band,
    draw_batch,
    pick,
    simulated_logits,
    trained_logits,
)
from benches.embeddings.encoding import encode, numbers

TASKS_OF_A_CORPUS = 40
SOURCE_DOCUMENTS, TARGET_DOCUMENTS, SMALLEST_CLASS = 3000, 3000, 40


def split(name: str, rows: Rows, chance: Chance) -> Problem:
    labels = {text.strip()[:3000]: label for text, label in rows if text.strip()}
    classes = sorted(label for label, count in Counter(labels.values()).items() if count >= SMALLEST_CLASS)
    kept = [(text, classes.index(label)) for text, label in labels.items() if label in classes]
    kept = pick(chance, kept, SOURCE_DOCUMENTS + TARGET_DOCUMENTS)
    return Problem(name, len(classes), kept[: len(kept) // 2], kept[len(kept) // 2 :])


def black_box(
    kind: str, problem: Problem, batch: list[Example], vectors: dict[str, list[float]], chance: Chance
) -> Floats:
    texts, each = [text for text, _ in batch], int(chance.choice([10, 30, 100]))
    few = [e for c in range(problem.class_count) for e in pick(chance, [e for e in problem.source if e[1] == c], each)]

    def by_meaning(source: list[Example]) -> Floats:
        model = LogisticRegression(C=10, tol=1e-3).fit([vectors[text] for text, _ in source], [c for _, c in source])
        return np.asarray(model.predict_log_proba([vectors[text] for text in texts]))

    if kind == "words":
        return trained_logits("logistic", few if each < 100 else problem.source, texts)
    if kind == "few-shot":
        return by_meaning(few)
    if kind == "tuned":
        return by_meaning(problem.source) + trained_logits("logistic", problem.source, texts) / 2
    opinion = by_meaning(few)
    opinion -= opinion.mean(1, keepdims=True)
    truth: NDArray[np.int64] = np.array([c for _, c in batch])
    noise = 0.85 * opinion / opinion.std() + 0.5 * chance.normal(size=opinion.shape)
    return simulated_logits(truth, noise, float(chance.choice([0.85, 0.9, 0.96])))


def draw_task(name: str, problem: Problem, vectors: dict[str, list[float]], chance: Chance) -> StressTask:
    kind = str(chance.choice(["words", "few-shot", "tuned", "opinionated"]))
    output = str(chance.choice(["scores", "scores", "labels", "labels", "labels", "biased", "biased labels"]))
    skew = str(chance.choice(["1", "1", "1", "5"]))
    batch = draw_batch(problem, int(chance.choice([80, 250, 600, 1500, 3000, 3000])), int(skew), chance)
    logits = black_box(kind, problem, batch, vectors, chance)
    if "biased" in output:
        logits[:, chance.integers(problem.class_count)] += logits.std(1).mean()
    traits = {"corpus": problem.name, "black box": kind, "output": output, "documents": band(len(batch))}
    return StressTask(name, traits, [text for text, _ in batch], softmax(logits, axis=1), [c for _, c in batch])


def tasks(part: str, name: str, count: int = TASKS_OF_A_CORPUS) -> Iterator[StressTask]:
    chance = np.random.default_rng([list(PARTS).index(part), list(PARTS[part]).index(name)])
    problem = split(name, PARTS[part][name](), chance)
    texts = [text for text, _ in problem.source + problem.target]
    vectors = dict(zip(texts, map(numbers, encode(texts, "minilm")), strict=True))
    for draw in range(count):
        yield draw_task(f"{name}-{draw}", problem, vectors, chance)
