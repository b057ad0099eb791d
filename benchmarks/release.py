"""The longest waits, side by side with an earlier release.

    git worktree add ../earlier 2970674
    uv run python -m benchmarks.release ../earlier [ROW ...]

Each job runs in a fresh process, under each release in turn, and so uses only names that both have.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import xarray as xr

import bayes_dc as dc
from benchmarks.common import show
from benchmarks.timing import Timing, command, timed

HERE = Path(__file__).parent.parent
AS_OF = "2025-10-01"


def warm_up():
    dc.fit(dc.example_league(teams=4).matches)


def large_nuts():
    """NUTS on 1,000 teams"""
    matches = dc.example_league(1000).matches
    warm_up()
    return timed(lambda: dc.fit(matches), 1)


def imported_draws():
    """`from_idata` at 300 teams"""
    league, rng = dc.example_league(300), np.random.default_rng(1)

    def around(mean, sd, *dims):
        return ("chain", "draw", *dims), rng.normal(mean, sd, (4, 1000, *np.shape(mean)))

    ratings = {name: around(league.ratings[name].to_numpy(), 0.05, "team") for name in ("attack", "defence")}
    scalars = {"intercept": around(0.15, 0.01), "home_advantage": around(0.25, 0.01), "rho": around(-0.06, 0.01)}
    draws = xr.Dataset(scalars | ratings, {"team": list(league.ratings["team"])})
    return timed(lambda: dc.Fit.from_idata(draws, league.matches), 1)


def home_grounds():
    """NUTS on 200 teams, with their own home advantages and a covariate"""
    matches = dc.example_league(200).matches
    matches["rest_days"] = np.random.default_rng(1).integers(3, 15, len(matches))
    warm_up()
    return timed(lambda: dc.fit(matches, dc.Model(team_home_advantage=True, match_covariates=("rest_days",))), 2)


def fit_command(folder, **options):
    dc.example_league().matches.to_csv(Path(folder, "results.csv"), index=False)
    words = "fit", "results.csv", "--as-of", AS_OF, "-o", "fit.nc"
    return command(sys.executable, "-m", "bayes_dc", *words, repeats=1, folder=folder, **options)


def first_fit():
    """`bayes-dc fit` from empty caches"""
    with tempfile.TemporaryDirectory() as folder:
        empty = {"NUMBA_CACHE_DIR": f"{folder}/numba", "PYTENSOR_FLAGS": f"base_compiledir={folder}/pytensor"}
        return fit_command(folder, settings=empty)


def report():
    """`bayes-dc report` on a league"""
    with tempfile.TemporaryDirectory() as folder:
        fit_command(folder)
        return command(sys.executable, "-m", "bayes_dc", "report", "fit.nc", "-o", "report.html", folder=folder)


ROWS = {job.__name__: job for job in (large_nuts, imported_draws, home_grounds, first_fit, report)}


def under(release, row):
    """A row's timing with the package in the folder `release`, and these benchmarks."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bayes_dc").symlink_to(release.resolve() / "bayes_dc")
        Path(folder, "benchmarks").symlink_to(HERE.resolve() / "benchmarks")
        script = f"from benchmarks.release import measure; measure({row!r})"
        printed = subprocess.check_output(
            [sys.executable, "-c", script], cwd=folder, env=os.environ | {"PYTHONPATH": folder}
        )
    return Timing(*json.loads(printed))


def measure(row):
    warnings.simplefilter("ignore")
    print(json.dumps(ROWS[row]()[:2]))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("earlier", type=Path, help="a checkout of the earlier release")
    parser.add_argument("rows", nargs="*", choices=ROWS, help="by default all")
    args = parser.parse_args()
    table = []
    for row in args.rows or ROWS:
        before, now = under(args.earlier, row), under(HERE, row)
        shares = {"Time": f"{now.seconds / before.seconds:.2g}", "Memory": f"{now.megabytes / before.megabytes:.2g}"}
        table.append({"Job": ROWS[row].__doc__, "Earlier": before, "Now": now} | shares)
        print(*table[-1].values(), sep=" | ", file=sys.stderr, flush=True)
    show("Beside the earlier release, and as shares of it", [{k: str(v) for k, v in row.items()} for row in table])


if __name__ == "__main__":
    main()
