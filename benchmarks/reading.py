"""CPU time to read and check matches, beside a bare `pandas.read_csv` of the same file.

    uv run python -m benchmarks.reading [FILE ...]

It always times invented files of 156,000 matches and of ten times as many, then any files that are named.
"""

import sys
import tempfile
import warnings
from pathlib import Path
from time import process_time
from timeit import repeat

import numpy as np
import pandas as pd

import bayes_dc as dc
from bayes_dc.data.matches import as_matches
from benchmarks.common import show

MATCHES, DAYS = 156_000, 7_800
LIMIT = 10  # times the bare read


def invented(matches):
    """A long history in which no team plays on two days in a row, as a name that stands for two teams would."""
    rng = np.random.default_rng(1)
    names = dc.example_league(teams=700, seasons=1, rounds=1).ratings["team"].to_numpy()
    daily = matches // DAYS
    home, away = np.concatenate([rng.permutation(names)[: 2 * daily] for _ in range(DAYS)]).reshape(-1, 2).T
    dates = pd.date_range("1980-01-01", periods=DAYS, freq="2D").repeat(daily)
    return pd.DataFrame(
        {
            "date": dates,
            "competition": rng.choice(["X1", "X2", "Y1", "Y2"], matches),
            "season": dates.year,
            "home_team": home,
            "away_team": away,
            "home_goals": rng.poisson(1.5, matches),
            "away_goals": rng.poisson(1.1, matches),
        }
    )


def seconds(function, argument):
    """The least CPU time of five calls. Unlike the clock's, it holds on a busy machine."""
    return min(repeat(lambda: function(argument), timer=process_time, number=1, repeat=5))


def main():
    warnings.simplefilter("ignore", dc.BayesDCWarning)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"invented_{size}.csv") for size in (MATCHES, 10 * MATCHES)]
        for path, size in zip(paths, (MATCHES, 10 * MATCHES), strict=True):
            invented(size).to_csv(path, index=False)
        for path in [*paths, *map(Path, sys.argv[1:])]:
            table = dc.read_matches(path)
            times = seconds(pd.read_csv, path), seconds(dc.read_matches, path), seconds(as_matches, table)
            rows.append((path.name, len(table), *times))
    report = pd.DataFrame(rows, columns=["file", "matches", "read_csv", "read_matches", "as_matches"])
    report["ratio"] = report["read_matches"] / report["read_csv"]
    show("CPU seconds", report.round(3))
    print(f"Ten times the matches took {report['read_matches'][1] / report['read_matches'][0]:.1f} times as long.")
    return int(report["ratio"][0] > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
