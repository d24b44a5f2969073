"""The second paper's two figures, written to target/papers/."""

import json
from pathlib import Path
from statistics import mean

from matplotlib import rc_context
from matplotlib.figure import Figure

from benches.papers.tasks import count_task, text_task
from benches.service import Json, Service

FOLDER = Path("target/papers")
NOISES = (0.1, 0.5, 0.7, 0.9, 0.95)
# Each product is once the source and once the target.
PAIRS = ("books-dvd", "dvd-electronics", "electronics-kitchen", "kitchen-books")
# The paper fixes these for its plot.
METHODS: dict[str, Json] = {"mda": {}, "mda-tr": {"alpha": 100, "lambda": 1}}


def new_figure() -> Figure:
    return Figure(figsize=(5.6, 3.6), layout="constrained")


def save(figure: Figure, name: str) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": name}):
        figure.savefig(FOLDER / name, metadata={"Date": None})
    print(f"Wrote {FOLDER / name}")


def noise(service: Service) -> None:
    tasks, figure = [count_task(pair) for pair in PAIRS], new_figure()
    axes = figure.add_subplot(xlabel="noise", ylabel="mean accuracy on four review tasks (%)")
    print(f"\n{'noise':8}", *(f"{level:6}" for level in NOISES))
    for method, options in METHODS.items():
        accuracies = [
            mean(task.run(service, task.with_source(method, noise=level, **options)) for task in tasks)
            for level in NOISES
        ]
        print(f"{method:8}", *(f"{accuracy:6.2f}" for accuracy in accuracies), flush=True)
        axes.plot(NOISES, accuracies, marker="o", label=method)
    axes.legend()
    save(figure, "accuracy-by-noise.svg")


def expansion(service: Service) -> None:
    task, figure = text_task("amazon", "dvd-electronics"), new_figure()
    axes = figure.add_subplot(xlabel="documents that have the term", ylabel="expansion mass", xscale="log")
    for method in METHODS:
        job = service.run_job(task.with_source(method))
        report = json.loads(service.fetch("GET", f"/v1/jobs/{job['id']}/report"))
        terms = report["expansion_mass"]
        axes.plot([term["documents"] for term in terms], [term["mass"] for term in terms], ".", label=method)
    axes.legend(title="DVDs to electronics")
    print("\nFrom DVDs to electronics, the mass grew most for:", ", ".join(w["word"] for w in report["expanded_words"]))
    save(figure, "expansion-mass.svg")
