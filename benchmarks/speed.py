"""Speed and peak memory beside the peers, all in one run.

    uv run --group peers python -m benchmarks.speed

It takes about twenty minutes, most of it the textbook model.
The league is three seasons of Brazil's Série A, on which nothing was tuned.
"""

import sys
import tempfile
import warnings
from itertools import chain
from pathlib import Path

import bayes_dc as dc
from benchmarks.common import data_folder, show
from benchmarks.timing import command, fresh, timed

BAYES_DC = Path(sys.executable).with_name("bayes-dc")
LAST_SEASON, WORLD_CUP = "2024-01-01", "2026-06-11"


def warm_up():
    """Import and compile, as in a notebook that has made one fit."""
    dc.fit(dc.example_league(teams=4).matches)


def fit(matches, method, repeats):
    warm_up()
    timing = timed(lambda: dc.fit(matches, method=method), repeats)
    return timing._replace(result=timing.result.convergence)


def backtest(matches):
    warm_up()
    return timed(lambda: dc.backtest(matches, start=LAST_SEASON), 2)._replace(result=None)


def prices(path):
    saved = dc.load(path)
    season = saved.matches.tail(380)[["home_team", "away_team"]]
    return timed(lambda: saved.predict(season).prices("all"))._replace(result=len(season) * len(saved.posterior))


def textbook(matches):
    import arviz as az

    from benchmarks.textbook import sample_textbook

    timing = timed(lambda: sample_textbook(matches, WORLD_CUP), 1)
    return timing._replace(result=az.summary(timing.result)["r_hat"].max())


def peer(job, *args):
    from benchmarks import peer

    return getattr(peer, job)(*args)


def row(job, ours, theirs, ratio=None):
    ratio = ratio or f"{theirs.seconds / ours.seconds:.3g} times faster"
    return {"Job": job, "bayes_dc": ours, "Beside it": theirs, "Ratio": ratio}


def quick_rows(league, saved):
    yield row(
        "League Laplace fit; penaltyblog's maximum likelihood",
        fresh(fit, league, "laplace", 30),
        fresh(peer, "maximum_likelihood", league),
    )
    yield row(
        "A season's backtest with bands; the same loop on that model",
        fresh(backtest, league),
        fresh(peer, "backtest", league, LAST_SEASON),
    )
    xarray = command(sys.executable, "-c", "import xarray", repeats=5)
    for words in (["price", saved, *league.iloc[-1][["home_team", "away_team"]]], ["--help"]):
        ours = command(BAYES_DC, *words, repeats=5)
        yield row(
            f"`bayes-dc {words[0]}`; importing xarray", ours, xarray, f"{ours.seconds / xarray.seconds:.2f} of the time"
        )


def bayesian_rows(league, results, saved):
    ours, (theirs, predict) = fresh(fit, league, "nuts", 3), fresh(peer, "hierarchical", league)
    rate = ours.result.ess_bulk / ours.seconds / (theirs.result / theirs.seconds)
    ess = f"ESS {ours.result.ess_bulk:,.0f} and {theirs.result:,.0f}"
    yield row(
        f"League NUTS fit; penaltyblog's hierarchical model ({ess})", ours, theirs, f"{rate:.0f} times the ESS a second"
    )

    script = command(sys.executable, "-m", "benchmarks.peer", results, repeats=1)
    yield row("`bayes-dc fit`; a script of that fit", command(BAYES_DC, "fit", results, "-o", saved), script)

    ours = fresh(prices, saved)
    rate = predict.seconds / predict.result / (ours.seconds / ours.result)
    job = f"All markets with bands, 380 fixtures by 4,000 draws; its `predict`, 1 by {predict.result:,}"
    yield row(job, ours, predict, f"{rate:.3g} times faster for each fixture and draw")

    world = dc.read_matches(data_folder() / "internationals" / "results.csv")
    world = world[(world["date"] >= "2006-06-11") & (world["date"] < WORLD_CUP)]
    ours = fresh(fit, world, "nuts", 2)
    print(f"Internationals: {ours}. {ours.result} Now the textbook model.", file=sys.stderr, flush=True)
    theirs = fresh(textbook, world)
    yield row(
        f"{len(world):,} internationals; textbook PyMC (R-hat {ours.result.rhat:.3f} and {theirs.result:.2f})",
        ours,
        theirs,
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", dc.BayesDCWarning)
    brazil = dc.read_matches(data_folder() / "football-data" / "new" / "BRA.csv")
    brazil = brazil[brazil["date"].dt.year.between(2022, 2024)].reset_index(drop=True)
    with tempfile.TemporaryDirectory() as folder:
        results, saved = Path(folder, "results.csv"), Path(folder, "fit.nc")
        brazil.to_csv(results, index=False)
        command(BAYES_DC, "fit", results, "-o", saved, repeats=1)
        rows = []
        for each in chain(quick_rows(brazil, saved), bayesian_rows(brazil, results, saved)):
            print(*each.values(), sep=" | ", file=sys.stderr, flush=True)
            rows.append(each)
    show("Speed and peak memory", rows)
