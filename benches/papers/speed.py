"""A whole `mda-tr` job, upload to download, beside the paper's closed form in numpy and scikit-learn.

The peer gets single precision, a Cholesky solve, the rank-one inverse, and its counts as matrices already in memory.
"""

import json
import time
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median
from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV

from benches.papers.tasks import count_task
from benches.service import Service

KEPT, RIDGE, ALPHA, LAMBDA = 0.1, 0.01, 100.0, 1.0
PAIR, RUNS = "dvd-electronics", 3


def closed_form(source: Any, labels: Sequence[str], unlabeled: Any, target: Any, classifier: Any) -> list[str]:
    weighting = TfidfTransformer()
    x = weighting.fit_transform(scipy.sparse.vstack([source, unlabeled]))
    sides = np.repeat(np.array([-1, 1], np.float32), [source.shape[0], unlabeled.shape[0]])
    scatter = (x.T @ x).toarray()
    diagonal = np.diag_indices_from(scatter)
    ridged = scatter.copy()
    ridged[diagonal] += ALPHA
    c = scipy.linalg.cho_solve(scipy.linalg.cho_factor(ridged, overwrite_a=True), x.T @ sides)
    q = KEPT**2 * scatter
    q[diagonal] = KEPT * scatter[diagonal] + RIDGE
    right = KEPT * scatter + np.outer(LAMBDA * KEPT * (x.T @ np.ones_like(sides)), c)
    right -= np.outer(right @ c, LAMBDA * c / (1 + LAMBDA * c @ c))
    w = np.ascontiguousarray(scipy.linalg.cho_solve(scipy.linalg.cho_factor(q, overwrite_a=True), right))
    with warnings.catch_warnings(action="ignore"):
        classifier.fit(np.tanh(x[: source.shape[0]] @ w), labels)
    return list(classifier.predict(np.tanh(weighting.transform(target) @ w)))


def speed(service: Service) -> None:
    task = count_task(PAIR)
    body = json.dumps(task.with_source("mda-tr", **{"alpha": ALPHA, "lambda": LAMBDA})).encode()
    lists = [[document["features"] for document in part] for part in (task.source, task.unlabeled, task.documents)]
    columns = DictVectorizer(dtype=np.float32).fit(lists[0] + lists[1])
    source, unlabeled, target = map(columns.transform, lists)
    peer = partial(closed_form, source, [document["label"] for document in task.source], unlabeled, target)
    contenders: dict[str, Callable[[], list[str]]] = {
        "relabel, C cross-validated": lambda: [row["label"] for row in service.results(service.run_job(body))],
        "Python, C cross-validated": lambda: peer(LogisticRegressionCV(Cs=[0.01, 0.1, 1, 10, 100], cv=5)),
        "Python, C fixed at 1": lambda: peer(LogisticRegression()),
    }
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    accuracies = {}
    for _ in range(RUNS):
        for name, work in contenders.items():
            start = time.perf_counter()
            labels = work()
            seconds[name].append(time.perf_counter() - start)
            accuracies[name] = task.accuracy(labels)
    ours = median(next(iter(seconds.values())))
    print(f"\n{f'mda-tr, {PAIR}':30}{'seconds':>9}{'ratio':>7}{'accuracy':>10}")
    for name, times in seconds.items():
        print(f"{name:30}{median(times):9.2f}{median(times) / ours:7.1f}{accuracies[name]:10.2f}")
