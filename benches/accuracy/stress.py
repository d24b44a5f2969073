"""The gain of `auto` and `tpa` on the stress set, by each trait of a task.

python -m benches.accuracy.stress [--part tune] [--tasks N]
"""

import argparse
from collections import defaultdict
from statistics import mean

from benches.accuracy import stress_tasks
from benches.accuracy.measures import adapt, gain, print_table
from benches.service import serve

METHODS = ["auto", "tpa"]


def is_harm(points: float, documents: int) -> bool:
    """A loss of over a point that is also more than two documents, as one is five points of a batch of twenty."""
    return points < -1 and round(-points * documents / 100) > 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=stress_tasks.PARTS, default="report")
    parser.add_argument("--tasks", type=int, default=400)
    arguments = parser.parse_args()
    gains: dict[tuple[str, str], dict[str, list[tuple[float, int]]]] = defaultdict(lambda: defaultdict(list))
    harms = []
    with serve() as service:
        for task in stress_tasks.tasks(arguments.part, arguments.tasks):
            request, truth = task.request(), [f"c{c}" for c in task.truth]
            for method in METHODS:
                points = gain(adapt(service, request | {"method": method}), truth)
                for trait in [("", "all"), *task.traits.items()]:
                    gains[trait][method].append((points, len(truth)))
                if method == "auto" and is_harm(points, len(truth)):
                    harms.append((points, task.name, len(truth), ", ".join(task.traits.values())))

    def cells(results: list[tuple[float, int]]) -> list[object]:
        points = [points for points, _ in results]
        return [f"{mean(points):+.1f}", f"{min(points):+.1f}", sum(is_harm(*result) for result in results)]

    print_table(
        ["trait", "value", "tasks", *(name for method in METHODS for name in (f"`{method}`", "worst", "harmed"))],
        ([*trait, len(by["auto"]), *cells(by["auto"]), *cells(by["tpa"])] for trait, by in sorted(gains.items())),
    )
    print_table(["`auto`", "task", "documents", "traits"], ([f"{harm[0]:+.1f}", *harm[1:]] for harm in sorted(harms)))


if __name__ == "__main__":
    main()
