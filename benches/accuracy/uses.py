"""What priors, several black boxes, `confidence`, the review list and `predict` are worth, with words alone.

python -m benches.accuracy.uses [TABLE ...]
"""

import argparse
import json
import random
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from statistics import mean
from typing import Any

from benches.accuracy.measures import accuracy, adapt, calibration_error, gain, print_table
from benches.accuracy.shared import scorecard_tasks
from benches.service import JSON, Service, serve

Figures = dict[str, float]
LATER_DOCUMENTS = 1000


def priors(service: Service, task: Any) -> Figures:
    request, truth = task.request(), task.spec["truth"]
    counts = Counter(truth)
    options = {"class_priors": {name: counts[name] / len(truth) for name in request["classes"]}}
    told = adapt(service, request | {"options": options})
    return {"gain": gain(adapt(service, request), truth), "with the true shares": gain(told, truth)}


def sources(service: Service, task: Any) -> Figures:
    """Accuracy alone, and beside a black box that is sure of a random class or that always says the same."""
    request, truth, chance = task.request(), task.spec["truth"], random.Random(task.name)
    size = len(request["classes"])
    sure = [0.99] + [0.01 / (size - 1)] * (size - 1)
    useless: dict[str, Callable[[], list[float]]] = {"random": lambda: chance.sample(sure, size), "fixed": lambda: sure}
    figures = {"alone": accuracy(adapt(service, request), truth)}
    for name, scores in useless.items():
        documents = [
            {"text": d["text"], "sources": {"good": d["scores"], name: scores()}} for d in request["documents"]
        ]
        figures[f"beside a {name} one"] = accuracy(adapt(service, request | {"documents": documents}), truth)
    return figures


def confidence(service: Service, task: Any) -> Figures:
    """Calibration errors, and how many times the batch's rate of errors the review list has."""
    request, truth = task.request(), task.spec["truth"]
    job = service.run_job(request)
    rows, review = service.results(job), json.loads(service.fetch("GET", f"/v1/jobs/{job['id']}/report"))["review"]
    right = {row["id"]: row["label"] == label for row, label in zip(rows, truth, strict=True)}
    claimed = [max(document.get("scores", [1.0])) for document in request["documents"]]
    was_right = [row["original_label"] == label for row, label in zip(rows, truth, strict=True)]
    return {
        "calibration error, black box": calibration_error(claimed, was_right),
        "calibration error, `auto`": calibration_error([row["confidence"] for row in rows], list(right.values())),
        "wrong in the batch": 100 - accuracy(rows, truth),
        "wrong in the review list": 100 * mean(not right[entry["id"]] for entry in review),
    }


def predict(service: Service, task: Any) -> Figures:
    """Accuracy on one half of the documents, when they are in the batch and when they arrive after the other half."""
    request, truth = task.request(), task.spec["truth"]
    order = random.Random(task.name).sample(range(len(truth)), len(truth))
    later = order[:LATER_DOCUMENTS][: len(truth) // 2]
    documents, expected, rows = request["documents"], [truth[i] for i in later], adapt(service, request)
    job = service.run_job(request | {"documents": [documents[i] for i in order[len(truth) // 2 :]]})
    body = json.dumps({"documents": [documents[i] for i in later]}).encode()
    predicted = json.loads(service.fetch("POST", f"/v1/jobs/{job['id']}/predict", body, Content_Type=JSON))["results"]
    return {
        "black box": accuracy(predicted, expected, "original_label"),
        "in the batch": accuracy([rows[i] for i in later], expected),
        "later": accuracy(predicted, expected),
    }


@dataclass
class Table:
    measure: Callable[[Service, Any], Figures]
    groups: list[str]


SCORED = ["amazon", "newsgroups", "multiclass", "lexicon", "transformer", "skewed", "small", "no-shift"]
TABLES = {
    "priors": Table(priors, [*SCORED, "labels-only", "tiny", "simulated-strong"]),
    "sources": Table(sources, SCORED),
    "confidence": Table(confidence, [*SCORED, "labels-only", "tiny", "simulated-strong"]),
    "predict": Table(predict, [*SCORED, "labels-only"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"of {', '.join(TABLES)}; all by default")
    with serve(RELABEL_ENCODERS__DEFAULT="none") as service:
        for table in map(TABLES.__getitem__, parser.parse_args().tables or TABLES):
            groups: dict[str, list[Figures]] = defaultdict(list)
            for task in scorecard_tasks(table.groups):
                groups[task.group].append(table.measure(service, task))
            groups["all"] = [figures for group in groups.values() for figures in group]
            columns = list(groups["all"][0])
            means = {name: [mean(figures[c] for figures in group) for c in columns] for name, group in groups.items()}
            print_table(["group", *columns], ([name, *(f"{x:.1f}" for x in row)] for name, row in means.items()))


if __name__ == "__main__":
    main()
