"""Labelled corpora of many kinds: those of the vendors' tasks, and more from NLTK's data, with their publishers' labels.

Install NLTK's with `python -m nltk.downloader all-corpora`, or name their folder in `NLTK_DATA`.
"""

import functools
import re
from collections.abc import Callable, Iterable
from pathlib import Path

import nltk
from nltk import corpus

from benches.accuracy.shared import scorecard_tasks

Rows = Iterable[tuple[str, str]]


def by_category(reader: nltk.corpus.CorpusReader) -> Rows:
    return ((" ".join(words), name) for name in reader.categories() for words in reader.sents(categories=name))


def film_reviews() -> Rows:
    reader = corpus.movie_reviews
    return ((reader.raw(file), reader.categories(file)[0]) for file in reader.fileids())


def tweets() -> Rows:
    """Without the emoticons by which they were labelled."""
    for name in ("positive", "negative"):
        for text in corpus.twitter_samples.strings(f"{name}_tweets.json"):
            yield re.sub(r"[:;]\s?-?[()DPp]+|[()]+", " ", text), name


def news() -> Rows:
    reader = corpus.reuters
    return ((reader.raw(file), names[0]) for file in reader.fileids() if len(names := reader.categories(file)) == 1)


def genres() -> Rows:
    for name in ("news", "government", "religion", "romance", "hobbies"):
        for paragraph in corpus.brown.paras(categories=name):
            yield " ".join(word for sentence in paragraph for word in sentence), name


def chat() -> Rows:
    return ((post.text, post.get("class")) for post in corpus.nps_chat.xml_posts())


def opinions() -> Rows:
    """Sentences of reviews, by what they say of a product's features."""
    for reader in (corpus.product_reviews_1, corpus.product_reviews_2):
        for file in (file for file in reader.fileids() if file != "README.txt"):
            for line in reader.raw(file).splitlines():
                marks, found, text = line.partition("##")
                if found:
                    yield text, "bad" if "[-" in marks else "good" if "[+" in marks else "neither"


def senses(word: str) -> Rows:
    for use in corpus.senseval.instances(f"{word}.pos"):
        yield " ".join(token[0] for token in use.context if isinstance(token, tuple)), use.senses[0]


def questions(fine: bool) -> Rows:
    return ((text, name if fine else name.split(":")[0]) for name, text in corpus.qc.tuples())


def bug_reports() -> Rows:
    folder = Path(nltk.data.find("corpora/problem_reports"))
    for name in ("apache", "eclipse", "firefox", "linux", "openoffice"):
        for line in (folder / name).read_text("latin-1").splitlines():
            yield re.sub(r"/[^/ ]+( |$)", " ", line), name


def of_vendors(group: str) -> Rows:
    task = scorecard_tasks([group], vendors=True)[0]
    return zip(task.texts(), task.spec["truth"], strict=True)


VENDORS = ["complaints", "finance", "media-bias", "sms", "politeness", "out-of-scope", "films"]
# The corpora of the part `report` took no part in fitting the rule of `auto`.
PARTS: dict[str, dict[str, Callable[[], Rows]]] = {
    "tune": {
        "film sentences": lambda: by_category(corpus.sentence_polarity),
        "subjectivity": lambda: by_category(corpus.subjectivity),
        "tweets": tweets,
        "news": news,
        "genres": genres,
        "chat": chat,
        "opinions": opinions,
        "senses of line": lambda: senses("line"),
        **{group: functools.partial(of_vendors, group) for group in VENDORS},
    },
    "report": {
        "film reviews": film_reviews,
        "pros and cons": lambda: by_category(corpus.pros_cons),
        "question types": lambda: questions(fine=False),
        "fine question types": lambda: questions(fine=True),
        "bug reports": bug_reports,
        "senses of interest": lambda: senses("interest"),
    },
}
