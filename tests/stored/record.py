"""Add jobs of every kind to a release's data folder, and note what that release answers about each.

    RELABEL_BIN=path/to/that/release python -m tests.stored.record v2

The documents are generated: words `w0`, `w1` and so on, which the tiny random encoder in `encoder/` knows.
"""

import contextlib
import json
import math
import random
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from benches.service import JSON, JSON_LINES, Json, Service, start

HERE = Path(__file__).parent
WORDS = 40
ROWS_KEPT = 8
WITH_ENCODER = {"encoder": "minilm"}
chance = random.Random(1)


def text(truth: int, classes: int, length: int = 6, purity: float = 0.5) -> str:
    """Each class has its own share of the words."""
    own = range(truth, WORDS, classes)
    return " ".join(f"w{chance.choice(own if chance.random() < purity else range(WORDS))}" for _ in range(length))


def features(truth: int, classes: int) -> Json:
    return {word: chance.randint(1, 3) for word in text(truth, classes).split()}


def vector(truth: int) -> list[float]:
    """Two clusters for each class."""
    side = chance.choice([-1, 1])
    return [round(chance.gauss((axis == truth) * (1 + 2 * side), 0.5), 2) for axis in range(4)]


def logits(truth: int, classes: int, skill: float = 1.5) -> list[float]:
    return [round(chance.gauss(skill * (index == truth), 1), 2) for index in range(classes)]


def scores(truth: int, classes: int, skill: float = 1.5) -> list[float]:
    odds = [math.exp(logit) for logit in logits(truth, classes, skill)]
    return [round(one / sum(odds), 4) for one in odds]


def label(truth: int, classes: int) -> str:
    return "abcd"[truth if chance.random() < 0.7 else chance.randrange(classes)]


def case(count: int, classes: int, document: Callable[[int], Json], **request: object) -> tuple[Json, Json]:
    """A request, and later documents of its kind: some of the batch's own, and the last of which says nothing."""
    documents = [document(index % classes) for index in range(count + 10)]
    blank = {"text": "unseen", "features": {"unseen": 1}, "vector": [0, 0, 0, 0]}
    documents[-1] |= {name: value for name, value in blank.items() if name in documents[-1]}
    later = {"documents": documents[:2] + documents[count:]}
    return {"classes": list("abcd"[:classes]), "documents": documents[:count], **request}, later


def source(count: int, classes: int, document: Callable[[int], Json]) -> list[Json]:
    return [document(index % classes) | {"label": "abcd"[index % classes]} for index in range(count)]


def scored(truth: int) -> Json:
    return {"text": text(truth, 3), "scores": scores(truth, 3)}


def reading_words(truth: int) -> Json:
    """A black box that knows a few of the words, on a batch with one large class and sharp topics."""
    truth = truth if chance.random() < 0.5 else 0
    words = text(truth, 3, 14, 0.85)
    known = [sum(int(word[1:]) in (index, index + 3) for word in words.split()) for index in range(3)]
    return {"text": words, "scores": [round(count + chance.gauss(0, 0.5), 2) for count in known]}


def cases() -> dict[str, tuple[Json, Json]]:
    def with_vector(truth: int) -> Json:
        return {"text": text(truth, 3), "vector": vector(truth)}

    def sources(truth: int) -> Json:
        return {"good": scores(truth, 3, 2), "fair": scores(truth, 3), "bare": label(truth, 3)}

    def confident(truth: int) -> Json:
        return {"text": text(truth, 3), "predicted": label(truth, 3), "confidence": chance.randint(40, 99) / 100}

    few_terms = {"max_features": 30}
    rules = {
        "class_priors": {"a": 0.5, "b": 0.3, "c": 0.2},
        "protected_classes": ["b"],
        "min_change_confidence": 0.6,
        "score_kind": "logit",
    }
    return {
        "topics": case(600, 3, reading_words, options={"ngrams": 1, "score_kind": "logit"}),
        "encoder": case(120, 3, scored, options=WITH_ENCODER),
        "vectors": case(150, 4, lambda truth: {"vector": vector(truth), "scores": scores(truth, 4)}),
        "sources": case(120, 3, lambda truth: {"text": text(truth, 3), "sources": sources(truth)}),
        "bare labels": case(120, 3, lambda truth: {"text": text(truth, 3), "predicted": label(truth, 3)}),
        "labels with confidence": case(120, 3, confident),
        "a label beside scores": case(120, 3, lambda truth: scored(truth) | {"predicted": label(truth, 3)}),
        "priors and rules": case(
            120, 3, lambda truth: {"features": features(truth, 3), "scores": logits(truth, 3)}, options=rules
        ),
        "nothing learned": case(1, 3, scored),
        "tpa on vectors and sources": case(
            60, 3, lambda truth: with_vector(truth) | {"sources": sources(truth)}, method="tpa"
        ),
        "tpa on features": case(
            60, 3, lambda truth: {"features": features(truth, 3), "scores": scores(truth, 3)}, method="tpa"
        ),
        "tpa on labels with confidence": case(60, 3, confident, method="tpa"),
        "mda in two layers, with a class untaught": case(
            30,
            3,
            with_vector,
            method="mda",
            source_documents=source(40, 2, with_vector),
            options={"layers": 2, **few_terms},
        ),
        "mda-tr on fewer documents than terms": case(
            9, 3, scored, method="mda-tr", source_documents=source(15, 3, lambda truth: {"text": text(truth, 3, 12)})
        ),
        "source documents beside a black box": case(
            150,
            3,
            lambda truth: {"text": text(truth, 3, 8, 0.7), "scores": scores(truth, 3, 1)},
            source_documents=source(90, 3, lambda truth: {"text": text(truth, 3, 8, 0.7)}),
            options=few_terms,
        ),
    }


def call(service: Service, method: str, path: str, body: Json | None = None, **headers: str) -> Json:
    encoded = None if body is None else json.dumps(body).encode()
    return dict(json.loads(service.fetch(method, path, encoded, Content_Type=JSON, **headers)))


def finished(service: Service, name: str, request: Json, later: Json, **headers: str) -> Json:
    return described(service, name, service.run_job(request, JSON, "", **headers), later)


def described(service: Service, name: str, job: Json, later: Json) -> Json:
    path, rows = f"/v1/jobs/{job['id']}", service.results(job)
    answers = {
        "job": call(service, "GET", path),
        "rows": rows[:ROWS_KEPT],
        "labels": "".join(row["label"] for row in rows),
        "report": {key: call(service, "GET", f"{path}/report")[key] for key in ("transitions", "steps")},
        "first": call(service, "GET", f"{path}/results/{rows[0]['id']}"),
        "predicted": call(service, "POST", f"{path}/predict", later),
    }
    return {"name": name, "path": path, "later": later, "answers": answers}


def exchange(service: Service, method: str, path: str, body: Json | None = None) -> Json:
    """A request that changes nothing, and each line of its reply."""
    encoded = None if body is None else json.dumps(body).encode()
    reply = service.fetch(method, path, encoded, Content_Type=JSON, Accept=JSON_LINES)
    return {"method": method, "path": path, "body": body, "lines": [json.loads(line) for line in reply.splitlines()]}


def answer(service: Service, job: Json, labels: dict[int, str | None], **more: object) -> None:
    answers = [{"id": document, "label": label} for document, label in labels.items()]
    call(service, "POST", f"/v1/jobs/{job['id']}/answers", {"answers": answers, **more}, Prefer="wait=60")


def answered(service: Service) -> Json:
    """With a new class, a "cannot tell", an answer that was taken back, and the documents' own fields."""
    request, later = case(60, 3, lambda truth: scored(truth) | {"shelf": chance.randrange(9)}, options=WITH_ENCODER)
    job = service.run_job(request)
    path = f"/v1/jobs/{job['id']}"
    call(service, "GET", f"{path}/questions")
    answer(service, job, {row: "abc"[row % 3] for row in range(9)} | {9: None})
    answer(service, job, {10: "new", 11: "new"}, new_classes=["new"])
    call(service, "DELETE", f"{path}/answers/0", Prefer="wait=60")
    routes = ["answers", "results?revision=0&changed=true", "results?columns=all&label=new"]
    exchanges = [exchange(service, "GET", f"{path}/{route}") for route in routes]
    return described(service, "answered", job, later) | {"exchanges": exchanges}


def in_an_adapter(service: Service) -> Json:
    """The second of three versions, which is pinned, has answers, and has lost a document."""
    days = [case(60, 3, scored, adapter="daily") for _ in range(3)]
    job, later, path = [service.run_job(request) for request, _ in days][1], days[1][1], "/v1/adapters/daily"
    answer(service, job, {row: "abc"[row % 3] for row in range(6)})
    call(service, "DELETE", f"/v1/jobs/{job['id']}/results/7", Prefer="wait=60")
    call(service, "PATCH", path, {"pinned": job["id"]}, Prefer="wait=60")
    exchanges = [exchange(service, "GET", path), exchange(service, "POST", f"{path}/predict", later)]
    return described(service, "in an adapter", job, later) | {"exchanges": exchanges}


@contextlib.contextmanager
def serving(data: Path, role: str) -> Iterator[Service]:
    encoder = {"RELABEL_ENCODERS__MODELS__MINILM__FOLDER": str(HERE / "encoder"), "RELABEL_ENCODERS__DEFAULT": "none"}
    service = start(data, flags=["--role", role], environment=encoder)
    try:
        yield service
    finally:
        service.process.terminate()
        service.process.wait()


def main(release: str) -> None:
    data, listing = HERE / release / "data", HERE / release / "jobs.json"
    jobs = json.loads(listing.read_text()) if listing.exists() else []
    with serving(data, "all") as service:
        jobs += [finished(service, name, *both) for name, both in cases().items()]
        jobs += [answered(service), in_an_adapter(service)]
        request, later = case(30, 3, scored, metadata={"run": 7}, options={"min_df": 2})
        keyed = finished(service, "finished, with a key", request, later, Idempotency_Key="first")
        jobs.append(keyed | {"key": "first", "request": request})
    with serving(data, "api") as service:
        request, _ = case(
            30, 3, lambda truth: {"text": text(truth, 3), "predicted": label(truth, 3), "confidence": 0.8}
        )
        job = call(service, "POST", "/v1/jobs", request, Idempotency_Key="second")
        jobs.append(
            {"name": "queued, with a key", "path": f"/v1/jobs/{job['id']}", "key": "second", "request": request}
        )
    # A service makes these anew.
    shutil.rmtree(data / "processes", ignore_errors=True)
    for name in ("spare-room", "relabel.db-shm"):
        (data / name).unlink(missing_ok=True)
    listing.write_text("[\n" + ",\n".join(json.dumps(job, separators=(",", ":")) for job in jobs) + "\n]\n")


if __name__ == "__main__":
    main(sys.argv[1])
