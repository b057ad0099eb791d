"""How long `bayes-dc update` takes for five leagues, and the size of its largest page.

    uv run python -m benchmarks.publishing

Each league has five seasons with their odds, and England has the division below. Each update is a fresh process.
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.common import data_folder
from benchmarks.timing import command

LEAGUES = {
    "premier-league": ["E0", "E1"],
    "la-liga": ["SP1"],
    "bundesliga": ["D1"],
    "serie-a": ["I1"],
    "ligue-1": ["F1"],
}
EARLIER, LATEST = ["2021", "2122", "2223", "2324"], "2425"
FIXTURE = ["Div", "Date", "Time", "HomeTeam", "AwayTeam"]
UPDATES = [
    ("The first update, which works out every earlier round", "2025-02-07"),
    ("A week later", "2025-02-14"),
    ("Another week later", "2025-02-21"),
    ("Nothing new", "2025-02-21"),
]


def write_files(data: Path, folder: Path, day: str) -> None:
    """The settings, and the latest season's files as they stood on a day."""
    settings = ""
    for name, divisions in LEAGUES.items():
        results = []
        for division in divisions:
            season = pd.read_csv(data / LATEST / f"{division}.csv", dtype=str)
            is_to_come = pd.to_datetime(season["Date"], dayfirst=True) >= day
            season.loc[is_to_come, season.columns.difference(FIXTURE)] = None
            season.to_csv(folder / f"{division}.csv", index=False)
            results += [*(str(data / year / f"{division}.csv") for year in EARLIER), f"{division}.csv"]
        settings += f'[[competition]]\nname = "{name}"\nresults = {results}\n'
    (folder / "forecasts.toml").write_text(settings, "utf-8")


def main() -> None:
    arviz = command(sys.executable, "-c", "import arviz")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for what, day in UPDATES:
            write_files(data_folder().resolve() / "football-data", folder, day)
            timing = command(sys.executable, "-m", "bayes_dc", "update", "--as-of", day, repeats=1, folder=folder)
            print(f"{what}: {timing}, {timing.seconds / arviz.seconds:.1f} imports of ArviZ")
        largest = max(folder.rglob("*.html"), key=lambda page: page.stat().st_size)
        print(f"The largest page is {largest.relative_to(folder)}, with {largest.stat().st_size / 1000:.0f} KB")


if __name__ == "__main__":
    main()
