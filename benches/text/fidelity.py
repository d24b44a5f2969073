"""What must hold of the methods on real text beyond the scorecard: python -m benches.text.fidelity

Needs ../shared. Exits with 1 if a figure is below its bar.
"""

import random
import re
import sys
from collections.abc import Callable
from functools import cache
from statistics import mean
from typing import Any

import numpy as np

from benches.service import Json, Service, serve

sys.path.append("../shared/bench")
import harness
import peers


def labels(service: Service, request: Json) -> list[str]:
    return [row["label"] for row in service.results(service.run_job(request))]


def agreement(service: Service, task: Any) -> float:
    """The share of labels, in percent, that `tpa` on given features has in common with the reference solver."""
    rows, request = peers.tfidf(task.texts(), bigrams=True), task.request()
    for document, row in zip(request["documents"], rows, strict=True):
        del document["text"]
        document["features"] = dict(zip(map(str, row.indices), row.data.tolist(), strict=True))
    expected = np.array(request["classes"])[peers.paper_sparse(rows, np.array(task.spec["scores"])).argmax(1)]
    return float(100 * np.mean(expected == labels(service, request | {"method": "tpa"})))


def lead_of_two_black_boxes(service: Service) -> float:
    books, dvd = harness.tasks(["amazon/books-kitchen", "amazon/dvd-kitchen"])
    rows = zip(books.texts(), books.spec["scores"], dvd.spec["scores"], strict=True)
    documents = [{"text": text, "sources": {"books": first, "dvd": second}} for text, first, second in rows]
    together = labels(service, {"classes": books.spec["classes"], "documents": documents, "method": "tpa"})
    return float(books.accuracy(together) - max(task.accuracy(task.black_box_labels()) for task in (books, dvd)))


def alphabet(first: str, vowel_marks: str = "", space: str = " ") -> Callable[[str], str]:
    letters = {chr(ord("a") + index): chr(ord(first) + index + (index >= 20)) for index in range(26)}
    table = str.maketrans(letters | dict(zip("aeiou", vowel_marks, strict=False)) | {" ": space})
    return lambda text: text.lower().translate(table)


@cache
def ideographs(word: str) -> str:
    chance = random.Random(word)
    return "".join(chr(0x4E00 + chance.randrange(3000)) for _ in range(1 if len(word) < 4 else 2))


SCRIPTS: dict[str, Callable[[str], str]] = {
    "Devanagari": alphabet("क", "ाेिोु"),
    "Telugu": alphabet("క", "ాెిొు"),
    "Thai letters, no spaces": alphabet("ก", space=""),
    "Han words, no spaces": lambda text: re.sub(r"([a-z']+) *", lambda word: ideographs(word[1]), text.lower()),
}


def gain(service: Service, task: Any, method: str, rewrite: Callable[[str], str]) -> float:
    request = task.request() | {"method": method}
    request["documents"] = [document | {"text": rewrite(document["text"])} for document in request["documents"]]
    return float(task.accuracy(labels(service, request)) - task.accuracy(task.black_box_labels()))


def main() -> None:
    tasks = harness.tasks(["amazon/books-kitchen", "amazon/kitchen-dvd", "newsgroups/comp-sci", "newsgroups/rec-talk"])
    with serve() as service:
        compared = [*tasks, *harness.tasks(["multiclass/banking"])]
        figures = [
            ("% of labels equal to the reference, worst task", min(agreement(service, t) for t in compared), 99.9),
            ("points of two black boxes above the better one", lead_of_two_black_boxes(service), 3),
        ]
        for method in ("tpa", "auto"):
            english = mean(gain(service, task, method, str) for task in tasks)
            for script, rewrite in SCRIPTS.items():
                kept = 100 * mean(gain(service, task, method, rewrite) for task in tasks) / english
                figures.append((f"% of {method}'s gain of {english:.1f} kept in {script}", kept, 60))
    for name, figure, bar in figures:
        print(f"{figure:7.2f}  {name}" + ("" if figure >= bar else f": BELOW {bar}"))
    sys.exit(any(figure < bar for _, figure, bar in figures))


if __name__ == "__main__":
    main()
