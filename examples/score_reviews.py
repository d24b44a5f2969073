"""Write VADER's scores into reviews.jsonl. Needs `pip install vaderSentiment`.

The reviews are model-written, and so is each one's `truth`, which relabel ignores unless `evaluate` is told to read it.
VADER (Hutto and Gilbert, 2014) was made for social media and has never seen them, so it is a fair black box.
"""

import json
from pathlib import Path

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

REVIEWS = Path(__file__).with_name("reviews.jsonl")


def main() -> None:
    vader = SentimentIntensityAnalyzer()
    reviews = [json.loads(line) for line in REVIEWS.read_text(encoding="utf-8").splitlines()]
    for review in reviews:
        positive = (1 + vader.polarity_scores(review["text"])["compound"]) / 2
        review["scores"] = {"negative": round(1 - positive, 4), "positive": round(positive, 4)}
    REVIEWS.write_text("".join(json.dumps(review) + "\n" for review in reviews), encoding="utf-8")


if __name__ == "__main__":
    main()
