"""The gain of `auto` on the stress set, with vectors and with words alone, by each trait of a task.

python -m benches.accuracy.stress [--part tune] [--tasks N | --other-corpora]
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from statistics import mean

from benches.accuracy import other_corpora, other_tasks, stress_tasks
from benches.accuracy.measures import adapt, gain, print_table
from benches.accuracy.shared import with_vectors
from benches.service import Json, serve

WAYS: dict[str, Callable[[Json], Json]] = {"with e5": with_vectors, "words alone": lambda request: request}


def is_harm(points: float, documents: int) -> bool:
    """A loss of over a point that is also more than two documents, as one is five points of a batch of twenty."""
    return points < -1 and round(-points * documents / 100) > 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=stress_tasks.PARTS, default="report")
    parser.add_argument("--tasks", type=int, default=400)
    parser.add_argument("--other-corpora", action="store_true", help="draw from those of other_corpora.py")
    arguments = parser.parse_args()
    tasks = stress_tasks.tasks(arguments.part, arguments.tasks)
    if arguments.other_corpora:
        tasks = (
            task for name in other_corpora.PARTS[arguments.part] for task in other_tasks.tasks(arguments.part, name)
        )
    gains: dict[tuple[str, str], dict[str, list[tuple[float, int]]]] = defaultdict(lambda: defaultdict(list))
    harms = []
    with serve(RELABEL_ENCODERS__DEFAULT="none") as service:
        for task in tasks:
            for way, prepare in WAYS.items():
                points, size = gain(adapt(service, prepare(task.request())), task.labels()), len(task.truth)
                for trait in [("", "all"), *task.traits.items()]:
                    gains[trait][way].append((points, size))
                if is_harm(points, size):
                    harms.append((points, way, task.name, size, ", ".join(task.traits.values())))

    def cells(results: list[tuple[float, int]]) -> list[object]:
        points = [points for points, _ in results]
        return [f"{mean(points):+.1f}", f"{min(points):+.1f}", sum(is_harm(*result) for result in results)]

    header = ["trait", "value", "tasks", *(name for way in WAYS for name in (way, "worst", "harmed"))]
    rows = sorted(gains.items())
    print_table(
        header, ([*trait, len(by["with e5"]), *(c for way in WAYS for c in cells(by[way]))] for trait, by in rows)
    )
    print_table(["loss", "way", "task", "documents", "traits"], ([f"{h[0]:+.1f}", *h[1:]] for h in sorted(harms)))


if __name__ == "__main__":
    main()
