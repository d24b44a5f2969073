"""Holds three review tasks to their published accuracy: python -m benches.papers.check"""

from statistics import mean

from benches.papers.published import REGULARIZATION_REVIEWS
from benches.papers.tasks import count_task
from benches.service import serve

PAIRS = ("dvd-electronics", "books-kitchen", "electronics-books")
# `auto` must add this many points to the published MDA+TR.
LEAST_GAIN = 2.5


def main() -> None:
    tasks = [count_task(pair) for pair in PAIRS]
    plain, regularised = map(mean, zip(*(REGULARIZATION_REVIEWS[pair] for pair in PAIRS), strict=True))
    floors, missed = {"mda": plain, "mda-tr": regularised, "auto": regularised + LEAST_GAIN}, []
    with serve() as service:
        for method, floor in floors.items():
            accuracy = mean(task.run(service, task.with_source(method)) for task in tasks)
            print(f"{method:8}{accuracy:6.2f}, at least {floor:.2f}", flush=True)
            if accuracy < floor:
                missed.append(method)
    if missed:
        raise SystemExit(f"below the floor: {', '.join(missed)}")


if __name__ == "__main__":
    main()
