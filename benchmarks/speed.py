"""Speed and peak memory beside the peers, all in one run.

    uv run --group peers python -m benchmarks.speed [ROW ...] [--peers FILE]

All rows take about twenty minutes, most of it the textbook model in the row `internationals`.
The league is three seasons of Brazil's Série A, on which nothing was tuned.
"""

import argparse
import json
import sys
import tempfile
import warnings
from functools import cached_property
from pathlib import Path

import bayes_dc as dc
from benchmarks.common import data_folder, show
from benchmarks.timing import Timing, command, fresh, timed

BAYES_DC = Path(sys.executable).with_name("bayes-dc")
LAST_SEASON, WORLD_CUP = "2024-01-01", "2026-06-11"


def warm_up():
    """Import and load the compiled model, as in a notebook that has made one fit."""
    dc.fit(dc.example_league(teams=4).matches)


def fit(matches, method, repeats):
    warm_up()
    timing = timed(lambda: dc.fit(matches, method=method), repeats)
    return timing._replace(result=timing.result.convergence)


def backtest(matches):
    warm_up()
    return timed(lambda: dc.backtest(matches, start=LAST_SEASON), 5)._replace(result=None)


def prices(path):
    saved = dc.load(path)
    season = saved.matches.tail(380)[["home_team", "away_team"]]
    return timed(lambda: saved.predict(season).prices("all"))._replace(result=len(season) * saved.draws)


def textbook(matches):
    import arviz as az

    from benchmarks.textbook import sample_textbook

    timing = timed(lambda: sample_textbook(matches, WORLD_CUP), 1)
    return [timing._replace(result=float(az.summary(timing.result)["r_hat"].max()))]


def peer(job, *args):
    from benchmarks import peer

    return getattr(peer, job)(*args)


class Rows:
    """A method for each row. It gives the job, our timing, the timing beside it, and their ratio."""

    def __init__(self, folder, peers_file):
        brazil = dc.read_matches(data_folder() / "football-data" / "new" / "BRA.csv")
        self.league = brazil[brazil["date"].dt.year.between(2022, 2024)].reset_index(drop=True)
        self.folder, self.results, self.saved = folder, folder / "results.csv", folder / "fit.nc"
        self.peers_file = peers_file
        self.league.to_csv(self.results, index=False)
        command(BAYES_DC, "fit", self.results, "-o", self.saved, repeats=1)  # which also fills every cache

    def _slow_peer(self, name, *job):
        """The timings of a slow peer, from the file of them if it has these."""
        kept = json.loads(self.peers_file.read_text()) if self.peers_file and self.peers_file.exists() else {}
        if name in kept:
            print(f"The {name} peer's timing is from {self.peers_file}, and not from this run.", flush=True)
        else:
            kept[name] = fresh(*job)
            if self.peers_file:
                self.peers_file.write_text(json.dumps(kept, default=float))
        return [Timing(*timing) for timing in kept[name]]

    @cached_property
    def _hierarchical(self):
        return self._slow_peer("hierarchical", peer, "hierarchical", self.league)

    def nuts(self):
        ours, theirs = fresh(fit, self.league, "nuts", 5), self._hierarchical[0]
        rate = ours.result.ess_bulk / ours.seconds / (theirs.result / theirs.seconds)
        ess = f"ESS {ours.result.ess_bulk:,.0f} and {theirs.result:,.0f}"
        return f"League NUTS; penaltyblog's hierarchical model ({ess})", ours, theirs, f"{rate:.0f}x the ESS a second"

    def laplace(self):
        ours, theirs = fresh(fit, self.league, "laplace", 50), fresh(peer, "maximum_likelihood", self.league)
        return "League Laplace, with 4,000 draws; its point estimate", ours, theirs, faster(ours, theirs)

    def backtest(self):
        ours, theirs = fresh(backtest, self.league), fresh(peer, "backtest", self.league, LAST_SEASON)
        return "A season's backtest with bands; its loop", ours, theirs, faster(ours, theirs)

    def markets(self):
        ours, theirs = fresh(prices, self.saved), self._hierarchical[1]
        rate = theirs.seconds / theirs.result / (ours.seconds / ours.result)
        job = (
            f"All markets with bands and game state, 380 fixtures by 4,000 draws; its `predict`, 1 by {theirs.result:,}"
        )
        return job, ours, theirs, f"{rate:.3g}x for each fixture and draw"

    def internationals(self):
        world = dc.read_matches(data_folder() / "internationals" / "results.csv")
        world = world[(world["date"] >= "2006-06-11") & (world["date"] < WORLD_CUP)]
        ours = fresh(fit, world, "nuts", 2)
        print(f"Internationals: {ours}. {ours.result} Next is the textbook model.", file=sys.stderr, flush=True)
        (theirs,) = self._slow_peer("textbook", textbook, world)
        job = f"{len(world):,} internationals; textbook PyMC (R-hat {ours.result.rhat:.3f} and {theirs.result:.2f})"
        return job, ours, theirs, faster(ours, theirs)

    def fit_command(self):
        ours = command(BAYES_DC, "fit", self.results, "-o", self.saved)
        theirs = command(sys.executable, "-c", "import pymc, nutpie")
        return "`bayes-dc fit`; `import pymc, nutpie`", ours, theirs, share(ours, theirs)

    @cached_property
    def _xarray(self):
        return command(sys.executable, "-c", "import xarray", repeats=5)

    def price_command(self):
        ours = command(BAYES_DC, "price", self.saved, *self.league.iloc[-1][["home_team", "away_team"]], repeats=5)
        return "`bayes-dc price`; `import xarray`", ours, self._xarray, share(ours, self._xarray)

    def help_command(self):
        ours = command(BAYES_DC, "--help", repeats=5)
        return "`bayes-dc --help`; `import xarray`", ours, self._xarray, share(ours, self._xarray)


def faster(ours, theirs):
    return f"{theirs.seconds / ours.seconds:.3g}x"


def share(ours, theirs):
    return f"{ours.seconds / theirs.seconds:.2f} of the time"


def main():
    names = [name for name in vars(Rows) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(names)}; by default all")
    parser.add_argument("--peers", type=Path, metavar="FILE", help="keep the slow peers' timings here, and reuse them")
    args = parser.parse_args()
    if unknown := set(args.rows) - set(names):
        parser.error(f"there is no row {unknown.pop()}")

    warnings.simplefilter("ignore", dc.BayesDCWarning)
    table = []
    with tempfile.TemporaryDirectory() as folder:
        rows = Rows(Path(folder), args.peers)
        for name in args.rows or names:
            row = getattr(rows, name)()
            print(*row, sep=" | ", file=sys.stderr, flush=True)
            table.append(dict(zip(["Job; and beside it", "Ours", "Theirs", "Ratio"], row, strict=True)))
    show("Speed and peak memory", table)


if __name__ == "__main__":
    main()
