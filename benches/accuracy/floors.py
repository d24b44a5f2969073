"""Fails if a gain falls below what docs/accuracy.md reports, a task loses, or the confidence is far off.

python -m benches.accuracy.floors [--encoder]

With words alone it runs every task and a part of the stress set; with the default encoder, a sample of the tasks.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from statistics import mean

from benches.accuracy import stress_tasks
from benches.accuracy.measures import accuracy, adapt, gain, print_table
from benches.accuracy.shared import scorecard_tasks
from benches.accuracy.stress import is_harm
from benches.accuracy.uses import priors
from benches.service import Service, serve

# The mean gain of each group, in points: the reported figure less a little for another machine's rounding.
WITH_WORDS = {"amazon": 5.6, "labels-only": 11.6, "lexicon": 3.9, "multiclass": 17.1, "newsgroups": 13.9}
WITH_WORDS |= {"no-shift": 1.2, "skewed": 6.2, "small": 8.4, "transformer": 1.7, "trained": 7.8, "vendors": 0.8}
WITH_TPA = {"amazon": 3.55, "labels-only": 2.8, "multiclass": 7.3, "newsgroups": 7.75, "trained": 2.7}
WITH_PRIORS = {"lexicon": 9.0, "skewed": 9.0}
WITH_ENCODER = {"small": 17.0, "tiny": 10.0, "banking": 2.5, "finance": -0.5, "intents": -0.5, "media-bias": 0.5}
# No task with `auto` may lose more, but for those of 60 documents, where one document is more than this.
LARGEST_LOSS = 1.0
# Between the mean confidence and the accuracy, on average over a set of tasks.
LARGEST_GAP = 5.0
STRESS_TASKS, MOST_HARMED = 80, 3


def below(floors: dict[str, float], gains: dict[str, list[float]], how: str) -> Iterator[str]:
    print_table([how, "gain", "floor"], ([group, f"{mean(gains[group]):+.2f}", floors[group]] for group in floors))
    for group, floor in floors.items():
        if mean(gains[group]) < floor:
            yield f"{how} gains {mean(gains[group]):.2f} on {group}, below {floor}"


def scorecards(service: Service, method: str, floors: dict[str, float], whole: bool) -> Iterator[str]:
    """What fails, on every task of the sets that `floors` names, or only on its groups."""
    gains: dict[str, list[float]] = defaultdict(list)
    for name in (name for name in ("trained", "vendors") if name in floors or not whole):
        gaps = []
        for task in scorecard_tasks([] if whole else list(floors), vendors=name == "vendors"):
            rows, truth = adapt(service, task.request() | {"method": method}), task.spec["truth"]
            points = gain(rows, truth)
            if method == "auto" and task.group != "tiny" and points < -LARGEST_LOSS:
                yield f"auto loses {-points:.2f} points on {task.name}"
            if task.group != "simulated-strong":
                gains[task.group].append(points)
                gains[name].append(points)
                gaps.append(100 * mean(row["confidence"] for row in rows) - accuracy(rows, truth))
        if whole and abs(mean(gaps)) > LARGEST_GAP:
            yield f"{method}'s confidence is off by {mean(gaps):+.1f} points on the {name} tasks"
    yield from below(floors, gains, method)


def class_priors(service: Service) -> Iterator[str]:
    gains = defaultdict(list)
    for task in scorecard_tasks(list(WITH_PRIORS)):
        gains[task.group].append(priors(service, task)["with the true shares"])
    yield from below(WITH_PRIORS, gains, "auto with priors")


def stress(service: Service) -> Iterator[str]:
    harmed = [
        task.name
        for task in stress_tasks.tasks("report", STRESS_TASKS)
        if is_harm(gain(adapt(service, task.request()), task.labels()), len(task.truth))
    ]
    print(f"\nHarmed, of {STRESS_TASKS} stress tasks: {harmed}")
    if len(harmed) > MOST_HARMED:
        yield f"auto harms {len(harmed)} of {STRESS_TASKS} stress tasks"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", action="store_true", help="the default encoder must be installed")
    if parser.parse_args().encoder:
        with serve() as service:
            failures = list(scorecards(service, "auto", WITH_ENCODER, whole=False))
    else:
        with serve(RELABEL_ENCODERS__DEFAULT="none") as service:
            failures = [*scorecards(service, "auto", WITH_WORDS, whole=True), *class_priors(service), *stress(service)]
            failures += scorecards(service, "tpa", WITH_TPA, whole=True)
    if failures:
        raise SystemExit("\n".join(failures))


if __name__ == "__main__":
    main()
