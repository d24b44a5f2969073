"""Fails if a method's gain on the scorecard falls below what docs/accuracy.md reports.

python -m benches.accuracy.floors
"""

from collections import defaultdict
from statistics import mean

from benches.accuracy.measures import adapt, gain, print_table
from benches.accuracy.shared import scorecard_tasks
from benches.accuracy.uses import priors
from benches.service import serve

# The mean gain of each group, in points: the reported figure less a little for another machine's rounding.
FLOORS: dict[str, dict[str, float]] = {
    "auto": {
        "amazon": 5.4,
        "labels-only": 12.15,
        "lexicon": 4.95,
        "multiclass": 17.6,
        "newsgroups": 14.35,
        "no-shift": 1.3,
        "simulated-strong": 1.55,
        "skewed": 6.45,
        "small": 9.4,
        "tiny": 1.2,
        "transformer": 2.1,
        "all real": 8.0,
    },
    "tpa": {
        "amazon": 3.55,
        "labels-only": 2.8,
        "lexicon": 3.05,
        "multiclass": 7.3,
        "newsgroups": 7.75,
        "no-shift": 0.05,
        "simulated-strong": 1.35,
        "skewed": -4.9,
        "small": 4.0,
        "tiny": 0.15,
        "transformer": 1.2,
        "all real": 2.7,
    },
    "auto with priors": {"lexicon": 10.5, "skewed": 10.9, "simulated-strong": 1.4},
}
# No task with `auto` may lose more, but for those of 60 documents, where one document is more than this.
LARGEST_LOSS = 1.0


def main() -> None:
    gains: dict[tuple[str, str], list[float]] = defaultdict(list)
    failures = []
    with serve() as service:
        for task in scorecard_tasks():
            for method in ("auto", "tpa"):
                points = gain(adapt(service, task.request() | {"method": method}), task.spec["truth"])
                gains[method, task.group].append(points)
                if task.group != "simulated-strong":
                    gains[method, "all real"].append(points)
                if method == "auto" and task.group != "tiny" and points < -LARGEST_LOSS:
                    failures.append(f"auto loses {-points:.2f} points on {task.name}")
            if task.group in FLOORS["auto with priors"]:
                gains["auto with priors", task.group].append(priors(service, task)["with the true shares"])
    rows = [(how, group, mean(gains[how, group]), floor) for how in FLOORS for group, floor in FLOORS[how].items()]
    print_table(["method", "group", "gain", "floor"], ([*row[:2], f"{row[2]:+.2f}", row[3]] for row in rows))
    failures += [f"{how} gains {got:.2f} on {group}, below {floor}" for how, group, got, floor in rows if got < floor]
    if failures:
        raise SystemExit("\n".join(failures))


if __name__ == "__main__":
    main()
