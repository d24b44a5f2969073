"""The gain over the black box on later documents, against the number of answers.

    PYTHONPATH=../shared/bench python -m benches.answers.curve [--vendors] [--vectors] [--plot] [TASK ...]

Half of a task is the job, and the other half goes to `predict`.
"""

import argparse
import json
import random
from collections import defaultdict
from collections.abc import Callable
from statistics import mean

import harness

from benches.answers.person import Person
from benches.papers.plots import new_figure, save
from benches.service import Json, Service, serve

BUDGETS, HALF, SLIPS = (0, 10, 20, 50, 100, 200), 1500, 0.1
CURVES = ("default", "words-alone", "one-in-ten-wrong", "corrections-alone")


def halves(request: Json, truth: list[str]) -> tuple[Json, dict[str, str], list[Json], list[str]]:
    half = min(HALF, len(truth) // 2)
    documents = request["documents"]
    labels = {document["id"]: label for document, label in zip(documents[:half], truth, strict=False)}
    return request | {"documents": documents[:half]}, labels, documents[half : 2 * half], truth[half : 2 * half]


def accuracy(person: Person, later: list[Json], truth: list[str], field: str = "label") -> float:
    rows = person.post("predict", {"documents": later})["results"]
    return 100 * float(mean(row[field] == label for row, label in zip(rows, truth, strict=True)))


def gains(service: Service, curve: str, request: Json, truth: list[str]) -> list[float]:
    request, labels, later, later_truth = halves(request, truth)
    person = Person(service, service.run_job(request), labels)
    mistakes = [row["id"] for row in service.results(person.job) if row["label"] != labels[row["id"]]]
    if curve == "one-in-ten-wrong":
        chance = random.Random(0)
        for one in chance.sample(list(labels), round(SLIPS * len(labels))):
            labels[one] = chance.choice([name for name in person.job["classes"] if name != labels[one]])
    before, found = accuracy(person, later, later_truth, "original_label"), []
    for budget in BUDGETS:
        if curve == "corrections-alone":
            person.answer(mistakes[person.job["answers"]["stored"] : budget])
        else:
            person.answer_up_to(budget)
        found.append(accuracy(person, later, later_truth) - before)
    service.fetch("DELETE", person.path)
    return found


def compare_sources(service: Service, group: str, request_of: Callable[[harness.Task], Json]) -> None:
    """The black boxes of a group share their documents. Each alone and all together get 100 answers."""
    tasks = harness.tasks([group], harness.VENDORS)
    requests = {task.name: request_of(task) for task in tasks}
    together = json.loads(json.dumps(requests[tasks[0].name]))
    together["classes"] = sorted({name for request in requests.values() for name in request["classes"]})
    for row, document in enumerate(together["documents"]):
        del document["predicted"]
        document["sources"] = {name: request["documents"][row]["predicted"] for name, request in requests.items()}
    found = {}
    for name, whole in (requests | {"together": together}).items():
        request, labels, later, truth = halves(whole, tasks[0].spec["truth"])
        person = Person(service, service.run_job(request), labels)
        person.answer_up_to(100)
        found[name] = (accuracy(person, later, truth, "original_label"), accuracy(person, later, truth))
    after = found.pop("together")[1]
    best, best_taught = (max(column) for column in zip(*found.values(), strict=True))
    print(f"{group}: together {after:.1f}; the best alone {best:.1f}, and with 100 answers {best_taught:.1f}")


def plot(means: dict[str, list[float]]) -> None:
    figure = new_figure()
    axes = figure.add_subplot(xlabel="answers", ylabel="mean gain on later documents (points)")
    for curve, found in means.items():
        axes.plot(BUDGETS, found, marker="o", label=curve.replace("-", " "))
    axes.set_ylim(bottom=min(0, *map(min, means.values())))
    axes.legend()
    save(figure, "learning-curve.svg")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tasks", nargs="*", help="names, groups or patterns; all by default")
    parser.add_argument("--vendors", action="store_true", help="the tasks of vendors' services and language models")
    parser.add_argument("--vectors", action="store_true", help="send cached e5 vectors, to spare the encoding")
    parser.add_argument("--curves", type=lambda names: names.split(","), default=CURVES[:3], help=",".join(CURVES))
    parser.add_argument("--sources", action="store_true", help="instead, several black boxes against the best one")
    parser.add_argument("--plot", action="store_true", help="also draw the curves")
    parser.add_argument("--least", type=float, help="fail if the first curve's mean gain at 50 answers is below this")
    parser.add_argument("-v", "--verbose", action="store_true", help="a line for each task and group")
    arguments = parser.parse_args()

    def request_of(task: harness.Task) -> Json:
        if not arguments.vectors:
            return dict(task.request())
        import meaning

        return dict(meaning.request_with_vectors(task))

    means = {}
    with serve() as service:
        if arguments.sources:
            for group in arguments.tasks or ["complaints", "media-bias"]:
                compare_sources(service, group, request_of)
            return
        print(f"{'answers':44}", *(f"{budget:7}" for budget in BUDGETS))
        for curve in arguments.curves:
            groups = defaultdict(list)
            for task in harness.tasks(arguments.tasks, harness.VENDORS if arguments.vendors else harness.DATA):
                words = task.request() | {"options": {"encoder": "none"}}
                found = gains(service, curve, words if curve == "words-alone" else request_of(task), task.spec["truth"])
                groups[task.group].append(found)
                if arguments.verbose:
                    print(f"    {task.name:40}", *(f"{gain:+7.2f}" for gain in found), flush=True)
            for group, rows in groups.items() if arguments.verbose else []:
                print(f"  {group:42}", *(f"{mean(column):+7.2f}" for column in zip(*rows, strict=True)))
            columns = list(zip(*(row for rows in groups.values() for row in rows), strict=True))
            means[curve] = [mean(column) for column in columns]
            print(f"{curve + ', mean':44}", *(f"{gain:+7.2f}" for gain in means[curve]))
            print(f"{curve + ', worst':44}", *(f"{min(column):+7.2f}" for column in columns), flush=True)
    if arguments.plot:
        plot(means)
    if arguments.least is not None and means[arguments.curves[0]][BUDGETS.index(50)] < arguments.least:
        raise SystemExit(f"50 answers gain less than {arguments.least}")


if __name__ == "__main__":
    main()
