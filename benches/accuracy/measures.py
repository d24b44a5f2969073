"""Running a batch, and the figures that are read from its results."""

from collections.abc import Iterable, Sequence

import numpy as np

from benches.service import Json, Service

CONFIDENCE_BINS = 10


def adapt(service: Service, request: Json) -> list[Json]:
    """The result rows of a job, which is then deleted."""
    job = service.run_job(request)
    rows = service.results(job)
    service.fetch("DELETE", f"/v1/jobs/{job['id']}")
    return rows


def accuracy(rows: Sequence[Json], truth: Sequence[str], field: str = "label") -> float:
    return 100 * sum(row[field] == label for row, label in zip(rows, truth, strict=True)) / len(truth)


def gain(rows: Sequence[Json], truth: Sequence[str]) -> float:
    return accuracy(rows, truth) - accuracy(rows, truth, "original_label")


def calibration_error(confidences: Sequence[float], right: Sequence[bool]) -> float:
    """The mean gap between confidence and accuracy, in points, over bins of equal width."""
    bins = np.minimum((np.array(confidences) * CONFIDENCE_BINS).astype(int), CONFIDENCE_BINS - 1)
    return 100 * float(np.abs(np.bincount(bins, np.array(confidences) - np.array(right))).sum()) / len(right)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, as the docs hold it."""
    print()
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
