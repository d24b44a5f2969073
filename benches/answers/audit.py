"""How often the audit's intervals hold the truth, how wide they are, and whether its thresholds keep their promise.

    PYTHONPATH=../shared/bench python -m benches.answers.audit [--samples N] [TASK ...]

It runs on both sets of tasks, with words alone. Each job has its own random sample, so figures vary between runs.
"""

import argparse
from collections import defaultdict
from fnmatch import fnmatch
from math import sqrt
from statistics import mean

import harness

from benches.answers.person import Person
from benches.service import Service, serve

SIZES, CHOSEN, PRECISIONS, MOST_DOCUMENTS = (50, 200), (0, 50), (0.8, 0.9, 0.95), 1500
MEASURES = ("accuracy_before", "accuracy_after", "gain")
Z, ROUNDING = 1.96, 2e-6
Findings = dict[tuple[str, int, int], list[float]]


def plain_width(share: float, size: int, population: int) -> float:
    """Of Wilson's interval, for a simple random sample without replacement that found exactly the true share."""
    slack = Z * Z / size * (population - size) / (population - 1)
    return 2 * sqrt(slack * share * (1 - share) + slack * slack / 4) / (1 + slack)


def trial(service: Service, task: harness.Task, chosen: int, findings: Findings) -> None:
    request = task.request()
    documents = request["documents"][:MOST_DOCUMENTS]
    labels = {document["id"]: label for document, label in zip(documents, task.spec["truth"], strict=False)}
    job = service.run_job(request | {"documents": documents, "options": {"encoder": "none"}})
    person, sampled = Person(service, job, labels), 0
    if chosen:
        person.answer(person.questions(chosen))
    for size in (size for size in SIZES if size + chosen < len(documents)):
        person.answer(person.questions(size - sampled, "audit"))
        sampled, rows = size, service.results(person.job)
        before, after = (mean(row[key] == labels[row["id"]] for row in rows) for key in ("original_label", "label"))
        audits = [person.get(f"audit?precision={precision}") for precision in PRECISIONS]
        for measure, truth in zip(MEASURES, (before, after, after - before), strict=True):
            low, high = audits[0][measure]["low"], audits[0][measure]["high"]
            findings[f"{measure} holds the truth", chosen, size].append(low - ROUNDING <= truth <= high + ROUNDING)
            findings[f"{measure}, width", chosen, size].append(high - low)
            if measure != "gain":
                findings[f"{measure}, a plain sample's", chosen, size].append(plain_width(truth, size, len(rows)))
        for precision, audit in zip(PRECISIONS, audits, strict=True):
            findings[f"a threshold for {precision} is offered", chosen, size].append(bool(audit["threshold"]))
            if audit["threshold"]:
                least = audit["threshold"]["confidence"]
                above = [row for row in rows if not row["confirmed"] and row["confidence"] >= least]
                kept = mean(row["label"] == labels[row["id"]] for row in above) >= precision
                findings["an offered threshold delivers", chosen, size].append(kept)
    service.fetch("DELETE", person.path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tasks", nargs="*", default=["*"], help="patterns such as 'sms/*'; all by default")
    parser.add_argument("--samples", type=int, default=3, help="for each task, with and without chosen questions")
    parser.add_argument("--least", type=float, default=0.93, help="fail if the intervals hold the truth less often")
    arguments = parser.parse_args()
    tasks = harness.tasks([]) + harness.tasks([], harness.VENDORS)
    findings: Findings = defaultdict(list)
    with serve() as service:
        for task in (task for task in tasks if any(fnmatch(task.name, pattern) for pattern in arguments.tasks)):
            for chosen in CHOSEN * arguments.samples:
                trial(service, task, chosen, findings)

    columns = [(chosen, size) for chosen in CHOSEN for size in SIZES]
    print(f"{'chosen + random answers':40}", *(f"{f'{chosen} + {size}':>14}" for chosen, size in columns))
    for name in sorted({name for name, _, _ in findings}):
        cells = (findings.get((name, *column)) for column in columns)
        print(f"{name:40}", *(f"{f'{mean(cell):.1%} of {len(cell)}' if cell else '-':>14}" for cell in cells))
    held = mean(value for (name, _, _), values in findings.items() if "holds" in name for value in values)
    print(f"The intervals held the truth {held:.1%} of the time.")
    if held < arguments.least:
        raise SystemExit(f"that is less than {arguments.least:.0%}")


if __name__ == "__main__":
    main()
