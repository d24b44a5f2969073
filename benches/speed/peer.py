"""Algorithm 1 in scikit-learn and scipy: what a user could run instead of the service."""

import json
from typing import Any

import numpy as np
from scipy import linalg, sparse
from sklearn.feature_extraction.text import TfidfVectorizer

NOISE, RIDGE = 0.9, 0.05
KEPT = 1 - NOISE


def design(body: bytes, **terms: Any) -> tuple[list[str], Any, np.ndarray]:
    request = json.loads(body)
    scores = np.array([document["scores"] for document in request["documents"]])
    reader = TfidfVectorizer(max_features=10_000, dtype=np.float32, **terms)
    words = reader.fit_transform(document["text"] for document in request["documents"])
    return request["classes"], sparse.hstack([words, scores], format="csr"), scores


def matrix_free(body: bytes) -> list[str]:
    """The fastest way we know in Python: content words, and conjugate gradients for the score columns alone."""
    classes, rows, scores = design(body, stop_words="english", min_df=3)
    squares = np.asarray(rows.power(2).sum(0)).T
    penalty = squares * NOISE / KEPT + RIDGE / KEPT**2
    remainder = rows.T @ (scores - scores.mean(0))
    weights, direction = np.zeros_like(remainder), np.zeros_like(remainder)
    first = last = (remainder**2 / (squares + penalty)).sum(0)
    while ((energy := (remainder**2 / (squares + penalty)).sum(0)) > 1e-8 * first).any():
        direction = remainder / (squares + penalty) + energy / last * direction
        outputs = rows @ direction
        image = rows.T @ (outputs - outputs.mean(0)) + penalty * direction
        length = energy / (direction * image).sum(0)
        weights, remainder, last = weights + length * direction, remainder - length * image, energy
    outputs = rows @ weights
    return [classes[best] for best in (outputs / KEPT + scores.mean(0) - outputs.mean(0)).argmax(1)]


def as_published(body: bytes) -> list[str]:
    """Words and pairs, and the whole square mapping in closed form."""
    classes, rows, _ = design(body, ngram_range=(1, 2), min_df=2)
    rows = sparse.hstack([rows, np.ones((rows.shape[0], 1))], format="csr")
    survival = np.append(np.full(rows.shape[1] - 1, KEPT), 1)
    cross = (rows.T @ rows).toarray() * survival[:, None]
    gram = cross * survival
    np.fill_diagonal(gram, cross.diagonal() + RIDGE * (survival < 1))
    mapping = linalg.solve(gram, cross, assume_a="pos", overwrite_a=True, overwrite_b=True)
    return [classes[best] for best in (rows @ mapping[:, -1 - len(classes) : -1]).argmax(1)]
