"""What the survey keeps of a batch, and the grid of weights at which it measures the gain."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

SURVEY = Path("target/rule/survey.pickle")
# The weights of the first round, of the log shares within it, and of the clusters.
EVIDENCE = np.array([0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, 8, 14])
SHARES = np.array([0, 0.4, 0.7, 1])
CLUSTERS = np.array([0, 0.1, 0.25, 0.5, 1, 2, 4, 10, 30])


@dataclass
class Case:
    kind: str
    group: str
    name: str
    way: str
    documents: int
    statistics: dict[str, float]
    # In points, by `EVIDENCE`, `SHARES` and `CLUSTERS`.
    gains: Floats
