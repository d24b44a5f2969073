"""How the time of a job on vectors grows with their number.

python -m benches.embeddings.scaling
"""

import base64
import json
import time
from pathlib import Path

import numpy as np

from benches.service import JSON_LINES, Service, serve

SIZES = [20_000, 200_000]
WIDTH, CLASSES, CLUSTERS_PER_CLASS = 384, 20, 10
MOST_RATIO = 15


def batch(size: int) -> tuple[bytes, list[int]]:
    """Clusters in noise, and a black box that is right about two times in three."""
    chance = np.random.default_rng(1)
    centres = chance.normal(size=(CLASSES * CLUSTERS_PER_CLASS, WIDTH))
    clusters = chance.integers(len(centres), size=size)
    vectors = (centres[clusters] + 2 * chance.normal(size=(size, WIDTH))).astype("<f4")
    logits = 2.3 * (2.3 * np.eye(CLASSES)[clusters % CLASSES] + chance.normal(size=(size, CLASSES)))
    documents = (
        {"vector": base64.b64encode(vector.tobytes()).decode(), "scores": scores}
        for vector, scores in zip(vectors, logits.round(2).tolist(), strict=True)
    )
    return "\n".join(map(json.dumps, documents)).encode(), (clusters % CLASSES).tolist()


def cpu_seconds(service: Service) -> float:
    user, system = Path(f"/proc/{service.process.pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / 100


def main() -> None:
    print("| vectors | seconds | CPU seconds | peak MB | black box | adapted |\n|---|---|---|---|---|---|")
    times = []
    for size in SIZES:
        body, truth = batch(size)
        with serve() as service:
            start = time.perf_counter()
            job = service.run_job(body, JSON_LINES, f"?score_kind=logit&classes={','.join(map(str, range(CLASSES)))}")
            times.append(time.perf_counter() - start)
            costs = f"{times[-1]:.1f} | {cpu_seconds(service):.1f} | {service.megabytes():.0f}"
            rows = service.results(job)
        before, after = (
            np.mean([int(row[key]) for row in rows] == np.array(truth)) for key in ("original_label", "label")
        )
        print(f"| {size:,} | {costs} | {before:.1%} | {after:.1%} |", flush=True)
    print(f"\nTen times the vectors took {times[1] / times[0]:.1f} times as long; the limit is {MOST_RATIO}.")


if __name__ == "__main__":
    main()
