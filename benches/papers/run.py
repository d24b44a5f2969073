"""Both papers' tables and figures from this implementation: python -m benches.papers.run [PART ...]

Needs numpy, scipy, scikit-learn and matplotlib, and the data in ../shared/data or $RELABEL_BENCH_DATA.
"""

import argparse

from benches.papers import plots, speed, tables
from benches.papers.tasks import DATA
from benches.service import serve

PARTS = {
    "black-box": tables.black_box_paper,
    "reviews": tables.regularization_reviews,
    "newsgroups": tables.regularization_newsgroups,
    "noise": plots.noise,
    "expansion": plots.expansion,
    "speed": speed.speed,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; by default all of them")
    parts = parser.parse_args().parts or list(PARTS)
    if unknown := set(parts) - set(PARTS):
        parser.error(f"unknown parts: {', '.join(sorted(unknown))}")
    if not DATA.is_dir():
        parser.error(f"{DATA} is missing; set RELABEL_BENCH_DATA")
    with serve() as service:
        for part in parts:
            PARTS[part](service)


if __name__ == "__main__":
    main()
