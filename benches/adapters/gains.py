"""What an adapter gains over the black box, in points, on the scorecard's tasks.

    PYTHONPATH=../shared/bench python -m benches.adapters.gains [--vendors] [--vectors] TRIAL [TASK ...]

batches  A task in batches of 100 beside the same task as one job, and the warnings on that steady stream.
answers  Ten answers a day for twenty days beside 200 at once, on a third of the task that neither has seen.
change   Ten batches of one domain and ten of another, beside an adapter that began at the change.
"""

import argparse
import itertools
from collections.abc import Callable
from statistics import fmean

import harness

from benches.adapters.stream import DAY, Adapter, Labelled
from benches.answers.person import Person
from benches.service import Service, serve

DAYS, ANSWERS_A_DAY = 20, 10
Load = Callable[[harness.Task], Labelled]


def batches(service: Service, tasks: list[harness.Task], load: Load, plot: bool) -> float:
    """Gives how far the last quarter is behind the one job's."""
    last, curves, warnings = [], [], []
    for task in tasks:
        labelled, adapter = load(task), Adapter(service)
        whole = service.results(service.run_job(labelled.request | {"documents": labelled.documents}))
        daily = [row for day in labelled.days() for row in service.results(adapter.send(labelled, day))]
        quarter, found = len(whole) // 4, adapter.warnings()
        last.append([labelled.gain(rows[-quarter:]) for rows in (daily, whole)])
        warnings += found[1:]
        if len(whole) >= DAYS * DAY:
            days = [slice(DAY * day, DAY * (day + 1)) for day in range(DAYS)]
            curves.append([[labelled.gain(rows[day]) for day in days] for rows in (daily, whole)])
        print(
            f"{task.name:42} daily {last[-1][0]:+6.2f}  one job {last[-1][1]:+6.2f}", *filter(None, found), flush=True
        )
    daily_gain, whole_gain = (fmean(column) for column in zip(*last, strict=True))
    print(f"The last quarter of {len(last)} tasks: daily {daily_gain:+.2f}, as one job {whole_gain:+.2f}.")
    print(f"Warnings: {sum(map(bool, warnings))} in {len(warnings)} batches.")
    if curves:
        means = [[fmean(day) for day in zip(*curve, strict=True)] for curve in zip(*curves, strict=True)]
        print(f"By batch, over {len(curves)} tasks:", *(f"{gain:+.1f}" for gain in means[0]))
        if plot:
            draw(means[0], fmean(means[1]))
    return whole_gain - daily_gain


def draw(daily: list[float], whole: float) -> None:
    from benches.papers.plots import new_figure, save

    figure = new_figure()
    axes = figure.add_subplot(xlabel="batches of 100", ylabel="mean gain on that batch (points)")
    axes.plot(range(1, DAYS + 1), daily, marker="o", label="sent to an adapter")
    axes.axhline(whole, color="gray", linestyle="--", label="all as one job")
    axes.set_xticks([1, *range(5, DAYS + 1, 5)])
    axes.set_ylim(bottom=min(0, *daily))
    axes.legend(loc="lower right")
    save(figure, "adapter-gain.svg")


def answers(service: Service, tasks: list[harness.Task], load: Load, plot: bool) -> float:
    """Gives how far the daily answers are behind those given at once."""
    found = []
    for task in tasks:
        labelled, adapter = load(task), Adapter(service)
        size = min(DAY, 2 * len(labelled.documents) // 3 // DAYS)
        if size < 2 * ANSWERS_A_DAY:
            continue
        seen, later = labelled.documents[: DAYS * size], labelled.documents[DAYS * size :]
        for day in labelled.days(size)[:DAYS]:
            person = Person(service, adapter.send(labelled, day), labelled.truth)
            person.answer(person.questions(ANSWERS_A_DAY))
        person = Person(service, service.run_job(labelled.request | {"documents": seen}), labelled.truth)
        person.answer(person.questions(DAYS * ANSWERS_A_DAY))
        at_once = person.post("predict", {"documents": later})["results"]
        found.append((labelled.gain(adapter.predict(later)), labelled.gain(at_once)))
        print(f"{task.name:42} daily {found[-1][0]:+6.2f}  at once {found[-1][1]:+6.2f}", flush=True)
    daily, once = (fmean(column) for column in zip(*found, strict=True))
    print(f"{len(found)} tasks: ten answers a day {daily:+.2f}, 200 at once {once:+.2f}.")
    return once - daily


def are_a_change(first: harness.Task, second: harness.Task) -> bool:
    """The same classes and kind of output on other documents, and on reviews the same black box too."""
    places = [{(task.spec["corpus"], row) for row in task.spec["rows"]} for task in (first, second)]
    sources = {task.name.split("-")[0] for task in (first, second) if task.group == "amazon"}
    alike = [(task.group, task.spec["classes"], "scores" in task.spec) for task in (first, second)]
    is_long = min(map(len, places)) >= DAYS // 2 * DAY
    return alike[0] == alike[1] and len(sources) < 2 and is_long and places[0].isdisjoint(places[1])


def change(service: Service, tasks: list[harness.Task], load: Load, plot: bool) -> float:
    """Gives how far the adapter is behind a fresh one on the sixth to tenth batch after the change."""
    found, half = [], DAYS // 2
    for first, second in filter(lambda pair: are_a_change(*pair), itertools.pairwise(tasks)):
        before, after, old, fresh = load(first), load(second), Adapter(service), Adapter(service)
        for day in before.days()[:half]:
            old.send(before, day)
        rows = [[service.results(one.send(after, day)) for day in after.days()[:half]] for one in (old, fresh)]
        gains = [fmean(map(after.gain, days[5:])) for days in rows]
        found.append((*gains, old.warnings()[half] is not None))
        print(f"{first.name:32} {second.name:32} {gains[0]:+6.2f}  fresh {gains[1]:+6.2f}  {old.warnings()[half]}")
    kept, new, warned = (fmean(column) for column in zip(*found, strict=True))
    print(f"{len(found)} changes: the adapter {kept:+.2f}, a fresh one {new:+.2f}; it warned of {warned:.0%} at once.")
    return new - kept


def main() -> None:
    trials = {trial.__name__: trial for trial in (batches, answers, change)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trial", choices=trials)
    parser.add_argument("tasks", nargs="*", help="names, groups or patterns; all but the simulated ones by default")
    parser.add_argument("--vendors", action="store_true", help="the tasks of vendors' services and language models")
    parser.add_argument("--vectors", action="store_true", help="send cached e5 vectors, instead of words alone")
    parser.add_argument("--documents", type=int, default=DAYS * DAY, help="cut each task to this many")
    parser.add_argument("--plot", action="store_true", help="of the gain against the number of batches")
    parser.add_argument("--within", type=float, help="fail if the adapter is further behind than this")
    arguments = parser.parse_args()
    tasks = harness.tasks(arguments.tasks, harness.VENDORS if arguments.vendors else harness.DATA)
    tasks = [task for task in tasks if arguments.tasks or task.group != "simulated-strong"]

    def load(task: harness.Task) -> Labelled:
        return Labelled.of(task, arguments.documents, arguments.vectors)

    with serve() as service:
        behind = trials[arguments.trial](service, tasks, load, arguments.plot)
    if arguments.within is not None and behind > arguments.within:
        raise SystemExit(f"the adapter is {behind:.2f} points behind, and may be {arguments.within}")


if __name__ == "__main__":
    main()
