"""What the benchmarks share: where real data lives, and how figures are printed."""

import os
from pathlib import Path

import pandas as pd

FIVE_LEAGUES = ("E0", "SP1", "D1", "I1", "F1")


def data_folder():
    if not os.environ.get("BAYES_DC_REAL_DATA"):
        raise SystemExit("Set BAYES_DC_REAL_DATA to a folder laid out as docs/contributing.md describes.")
    return Path(os.environ["BAYES_DC_REAL_DATA"]) / "data"


def club_files(leagues, first=2012, last=2024):
    """The football-data.co.uk files of the seasons that start in these years."""
    seasons = [f"{year % 100:02}{(year + 1) % 100:02}" for year in range(first, last + 1)]
    return [data_folder() / "football-data" / season / f"{league}.csv" for league in leagues for season in seasons]


def show(title, rows):
    """Print rows of text as a Markdown table."""
    table = pd.DataFrame(rows).fillna("").astype(str)
    lines = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    print(f"\n{title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)
