"""The batches on which the rule of `auto` is fitted and tested, in lots that can be drawn independently."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import softmax

from benches.accuracy import other_corpora, other_tasks, stress_tasks
from benches.accuracy.shared import scorecard_tasks
from benches.service import Json

STRESS_TASKS, OTHER_TASKS_OF_A_CORPUS, INVENTED_TASKS, LOT = 2000, 80, 400, 100
# A drawn batch of more documents teaches the rule nothing more.
MOST_DOCUMENTS = 4000


@dataclass
class Batch:
    kind: str
    group: str
    name: str
    request: Json
    truth: list[str]


def scorecard(vendors: bool) -> Iterator[Batch]:
    for task in scorecard_tasks(vendors=vendors):
        yield Batch("vendors" if vendors else "scorecard", task.group, task.name, task.request(), task.spec["truth"])


def parts_of_vendors() -> Iterator[Batch]:
    """Smaller batches with the vendors' real answers: every other one skewed, and some without their confidence."""
    chance = np.random.default_rng(1)
    for whole in scorecard(vendors=True):
        classes, truth = np.unique(whole.truth, return_inverse=True)
        for draw, size in enumerate((60, 150, 300, 300, 700, 1500)):
            weights = np.exp(chance.normal(size=len(classes)) * (draw % 2))[truth]
            kept = np.flatnonzero(chance.random(len(truth)) < weights / np.quantile(weights, 0.7))
            rows = chance.permutation(kept)[:size]
            documents = [whole.request["documents"][row] for row in rows]
            if draw in (3, 5):
                documents = [{key: d[key] for key in d if key != "confidence"} for d in documents]
            request, name = whole.request | {"documents": documents}, f"{whole.name}-{draw}"
            yield Batch("parts of vendors", whole.group, name, request, [whole.truth[row] for row in rows])


def invented() -> Iterator[stress_tasks.StressTask]:
    """The textbook case: each class has words of its own, and the black box errs at random."""
    chance = np.random.default_rng(2)
    for number in range(INVENTED_TASKS):
        classes, words = int(chance.choice([2, 3, 5, 12])), int(chance.choice([4, 8, 20, 60]))
        sizes = np.r_[chance.choice([1, 1, 10]), np.ones(classes - 1)]
        truth = chance.choice(classes, int(chance.choice([300, 1000, 3000])), p=sizes / sizes.sum())
        ranks = (chance.choice([60, 600]) ** chance.random((len(truth), words))).astype(int)
        owners = np.where(chance.random(ranks.shape) < chance.choice([0.15, 0.35]), truth[:, None], classes)
        texts = [" ".join(f"w{word}" for word in row) for row in (ranks * (classes + 1) + owners).tolist()]
        noise, accuracy = chance.normal(size=(len(truth), classes)), float(chance.choice([0.65, 0.75, 0.9]))
        scores = softmax(stress_tasks.simulated_logits(truth, noise, accuracy), axis=1)
        traits = {"problem": "invented", "output": str(chance.choice(["scores", "labels"]))}
        yield stress_tasks.StressTask(f"invented-{number}", traits, texts, scores, truth.tolist())


def drawn(kind: str, tasks: Callable[[], Iterable[stress_tasks.StressTask]]) -> Iterator[Batch]:
    for task in tasks():
        request, most = task.request(), None if "report" in kind else MOST_DOCUMENTS
        request["documents"] = request["documents"][:most]
        group = task.traits.get("corpus") or task.traits["problem"]
        yield Batch(kind, group, task.name, request, task.labels()[:most])


def lots() -> list[Callable[[], Iterator[Batch]]]:
    found: list[Callable[[], Iterator[Batch]]] = [partial(scorecard, False), partial(scorecard, True), parts_of_vendors]
    for part, count in (("tune", STRESS_TASKS), ("report", 400)):
        for first in range(0, count, LOT):
            found.append(partial(drawn, f"stress {part}", partial(stress_tasks.tasks, part, LOT, first)))
    for part, count in (("tune", OTHER_TASKS_OF_A_CORPUS), ("report", other_tasks.TASKS_OF_A_CORPUS)):
        for name in other_corpora.PARTS[part]:
            found.append(partial(drawn, f"other {part}", partial(other_tasks.tasks, part, name, count)))
    return [*found, partial(drawn, "invented", invented)]
