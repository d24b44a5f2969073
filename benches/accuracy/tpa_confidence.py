"""How far `tpa`'s mean confidence lies from its accuracy, in points.

python -m benches.accuracy.tpa_confidence
"""

import importlib
from collections import defaultdict
from statistics import mean

from benches.accuracy.measures import accuracy, adapt, print_table
from benches.accuracy.shared import scorecard_tasks
from benches.service import serve


def main() -> None:
    named = [("simulated" if "simulated" in task.group else "scorecard", task) for task in scorecard_tasks()]
    harness = importlib.import_module("harness")
    named += [("vendors", task) for task in harness.tasks([], harness.VENDORS)]
    gaps: dict[str, list[float]] = defaultdict(list)
    with serve() as service:
        for name, task in named:
            rows = adapt(service, task.request() | {"method": "tpa"})
            gaps[name].append(100 * mean(row["confidence"] for row in rows) - accuracy(rows, task.spec["truth"]))
    print_table(
        ["tasks", "count", "mean gap", "mean size", "lowest", "highest"],
        (
            [name, len(own), *(f"{gap:+.1f}" for gap in (mean(own), mean(map(abs, own)), min(own), max(own)))]
            for name, own in gaps.items()
        ),
    )


if __name__ == "__main__":
    main()
