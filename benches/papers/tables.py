"""The papers' tables from this implementation, with each published figure in brackets."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import zip_longest
from statistics import mean

from benches.papers import published
from benches.papers.tasks import Task, count_task, text_task
from benches.service import Service

Column = Callable[[Service, Task], float]


def from_source(method: str) -> Column:
    return lambda service, task: task.run(service, task.with_source(method))


def from_scores(method: str) -> Column:
    return lambda service, task: task.run(service, task.with_black_box(method))


def black_box(_service: Service, task: Task) -> float:
    return task.accuracy([max(scores, key=scores.__getitem__) for scores in task.scores])


def tpa_on_source_words(service: Service, task: Task) -> float:
    words = {word for document in task.source for word in re.findall(r"\w+(?:'\w+)?", document["text"].lower())}
    return task.run(service, task.with_black_box("tpa", vocabulary=sorted(words)))


def print_row(name: str, ours: Sequence[float], theirs: Sequence[float]) -> None:
    cells = (f"{a:.2f}" + ("" if b is None else f" ({b:.2f})") for a, b in zip_longest(ours, theirs))
    print(f"{name:22}", *(f"{cell:16}" for cell in cells), flush=True)


def table(
    service: Service, title: str, load: Callable[[str], Task], columns: dict[str, Column], figures: published.Figures
) -> None:
    print(f"\n{title}\n{'source-target':22}", *(f"{name:16}" for name in columns))
    rows = []
    for name in (name for name in figures if name != "mean"):
        task = load(name)
        rows.append([column(service, task) for column in columns.values()])
        print_row(name, rows[-1], figures[name])
    print_row("mean", [mean(column) for column in zip(*rows, strict=True)], figures["mean"])


BLACK_BOX_PAPER = {"black box": black_box, "TPA": tpa_on_source_words, "TPAe": from_scores("tpa")}
REGULARIZATION_PAPER = {method: from_source(method) for method in ("mda", "mda-tr", "auto")}


def black_box_paper(service: Service) -> None:
    reviews = {"MDA* (dream)": from_source("mda")} | BLACK_BOX_PAPER
    title = "Transductive Adaptation of Black Box Predictions, Table"
    table(service, f"{title} 1", partial(text_task, "amazon"), reviews, published.BLACK_BOX_REVIEWS)
    table(service, f"{title} 2", partial(text_task, "newsgroups"), BLACK_BOX_PAPER, published.BLACK_BOX_NEWSGROUPS)


def regularization_reviews(service: Service) -> None:
    title = "A Domain Adaptation Regularization for Denoising Autoencoders, Table 1"
    table(service, title, count_task, REGULARIZATION_PAPER, published.REGULARIZATION_REVIEWS)


def regularization_newsgroups(service: Service) -> None:
    title = "A Domain Adaptation Regularization for Denoising Autoencoders, Table 2"
    table(service, title, partial(text_task, "newsgroups"), REGULARIZATION_PAPER, published.REGULARIZATION_NEWSGROUPS)
