"""How often the spot check's 95% interval holds the true gain, on the scorecard's tasks.

Run as `PYTHONPATH=../shared/bench python -m benches.spot_check [TASK ...]`. Each task's true labels stand in for the
person who answers; the samples and the estimates come from the service's own routes.
"""

import argparse
import json
from statistics import mean, median

import harness

from benches.service import JSON, Service, serve

SIZES = (20, 40, 80)
ROUNDING = 1e-9
# Whether the interval held the true gain, its width in points, and whether it lay wholly on the true gain's side of 0.
Trial = tuple[bool, float, bool]


def trials(service: Service, task: harness.Task, samples: int) -> dict[int, list[Trial]]:
    """By the number of answers. A size that takes in every changed document is exact, and is left out."""
    job = service.run_job(task.request())
    rows, route = service.results(job), f"/v1/jobs/{job['id']}/spot-check"
    truth = {row["id"]: label for row, label in zip(rows, task.spec["truth"], strict=True)}
    gain = mean((row["label"] == truth[row["id"]]) - (row["original_label"] == truth[row["id"]]) for row in rows)

    by_size: dict[int, list[Trial]] = {size: [] for size in SIZES if size < job["summary"]["changed"]}
    for seed in range(samples if by_size else 0):
        sample = json.loads(service.fetch("GET", f"{route}?size={max(by_size)}&seed={seed}"))["documents"]
        answers = [{"id": question["id"], "label": truth[question["id"]]} for question in sample]
        for size, results in by_size.items():
            body = json.dumps({"answers": answers[:size]}).encode()
            estimate = json.loads(service.fetch("POST", route, body, Content_Type=JSON))
            low, high = estimate["low"], estimate["high"]
            is_decided = low > 0 if gain > 0 else high < 0
            results.append((low - ROUNDING <= gain <= high + ROUNDING, 100 * (high - low), is_decided))
    return by_size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", help="names, groups or patterns; all by default")
    parser.add_argument("--samples", type=int, default=100, help="for each task")
    arguments = parser.parse_args()
    with serve() as service:
        by_task = [trials(service, task, arguments.samples) for task in harness.tasks(arguments.tasks)]

    print("| answers | tasks | holds the true gain | median width, points | shows the gain's sign |")
    print("|---|---|---|---|---|")
    for size in SIZES:
        tasks = [by_size[size] for by_size in by_task if size in by_size]
        held, widths, decided = zip(*(trial for task in tasks for trial in task), strict=True)
        print(f"| {size} | {len(tasks)} | {mean(held):.1%} | {median(widths):.1f} | {mean(decided):.0%} |")
        if not 0.93 <= mean(held) <= 0.98:
            raise SystemExit(f"with {size} answers, the interval is not a 95% interval")


if __name__ == "__main__":
    main()
