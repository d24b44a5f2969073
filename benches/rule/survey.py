"""Runs every batch, and keeps its statistics and the gain that each choice of the combiner's weights would give.

python -m benches.rule.survey
"""

import base64
import json
import os
import pickle
import tempfile
import time
from collections.abc import Callable, Iterator
from multiprocessing import Pool
from pathlib import Path
from typing import TextIO

import numpy as np

from benches.accuracy.measures import adapt
from benches.accuracy.shared import with_vectors
from benches.rule.batches import Batch, lots
from benches.rule.cases import CLUSTERS, EVIDENCE, SHARES, SURVEY, Case, Floats
from benches.service import Json, start

SETTINGS = {"RELABEL_ENCODERS__DEFAULT": "none", "RELABEL_LOG__FILTER": "info,relabel_rule=trace"}
# Of this many batches, one is also run without its texts.
WORDLESS_EVERY = 5
RIVALS_AT_A_TIME = 20_000


def logged(log: TextIO) -> Json:
    """The fields of the events up to the end of the next job."""
    fields: Json = {}
    line = ""
    while fields.get("message") != "job finished":
        line += log.readline()
        if line.endswith("\n"):
            fields, line = fields | json.loads(line), ""
        else:
            time.sleep(0.002)
    return fields


def gains(batch: Batch, classes: list[str], rows: Json, terms: Json) -> Floats:
    columns = {name: place for place, name in enumerate(n for c, n in enumerate(classes) if c not in rows["unlearned"])}
    black_box, first_round, clusters = (
        np.frombuffer(base64.b64decode(terms[name]), np.float32).reshape(-1, len(columns))
        for name in ("black_box", "first_round", "clusters")
    )
    scores = np.stack([black_box, first_round, np.broadcast_to(terms["log_shares"], clusters.shape), clusters], -1)
    pairs = zip(rows["training_rows"], (batch.truth[position] for position in rows["positions"]), strict=True)
    row, truth = np.array([(row, columns[name]) for row, name in pairs if row is not None and name in columns]).T
    ahead = (scores[row] - scores[row, truth][:, None]).astype(np.float32)
    # Only a class that leads the true one in some term can take its place.
    document, rival = np.nonzero((ahead[..., [0, 1, 3]] > 0).any(-1) | (ahead[..., 1] + ahead[..., 2] > 0))
    evidence, shares, trust = (axis.ravel() for axis in np.meshgrid(EVIDENCE, SHARES, CLUSTERS, indexing="ij"))
    weights = np.array([np.ones_like(evidence), evidence, evidence * shares, trust], np.float32)
    wrong = np.zeros((len(row), len(evidence)), bool)
    for first in range(0, len(document), RIVALS_AT_A_TIME):
        some = slice(first, first + RIVALS_AT_A_TIME)
        owners, starts = np.unique(document[some], return_index=True)
        wrong[owners] |= np.logical_or.reduceat(ahead[document[some], rival[some]] @ weights > 0, starts)
    errors = wrong.sum(0).reshape(len(EVIDENCE), len(SHARES), len(CLUSTERS))
    return np.asarray(100 * (errors[0, 0, 0] - errors) / len(batch.truth))


def ways(batch: Batch, number: int) -> Iterator[tuple[str, Json]]:
    yield "words alone", batch.request
    if batch.kind == "invented":
        return
    both = with_vectors(batch.request)
    yield "with e5", both
    if number % WORDLESS_EVERY == 0 and both is not batch.request:
        yield "vectors alone", both | {"documents": [{k: d[k] for k in d if k != "text"} for d in both["documents"]]}


def survey(lot: Callable[[], Iterator[Batch]]) -> list[Case]:
    cases = []
    with tempfile.TemporaryDirectory() as folder:
        service = start(Path(folder, "data"), environment=SETTINGS, log_file=Path(folder, "log"))
        try:
            with Path(folder, "log").open() as log:
                for number, batch in enumerate(lot()):
                    for way, request in ways(batch, number):
                        classes = list(adapt(service, request)[0]["scores"])
                        if "terms" in (fields := logged(log)):
                            rows, terms = json.loads(fields["rows"]), json.loads(fields["terms"])
                            about = (batch.kind, batch.group, batch.name, way, len(batch.truth))
                            cases.append(Case(*about, terms["statistics"], gains(batch, classes, rows, terms)))
        finally:
            service.kill()
    return cases


def main() -> None:
    with Pool(os.cpu_count()) as pool:
        cases = [case for cases in pool.imap(survey, lots()) for case in cases]
    SURVEY.parent.mkdir(parents=True, exist_ok=True)
    SURVEY.write_bytes(pickle.dumps(cases))
    print(f"{len(cases)} cases are in {SURVEY}")


if __name__ == "__main__":
    main()
