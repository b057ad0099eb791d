"""How time and memory grow: each call and command on a small, a usual and a large input, and the largest fits.

uv run python -m benchmarks.scale [calls] [commands] [largest] [--teams 8 20 200]
"""

import argparse
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import bayes_dc as dc
from benchmarks.common import data_folder, show
from benchmarks.speed import BAYES_DC, warm_up
from benchmarks.timing import command, fresh, timed

AS_OF = "2025-10-01"
RUNS = 10_000


def calls(teams):
    warm_up()
    league = dc.example_league(teams)
    matches, odds = league.matches, league.odds()
    fit = dc.fit(matches, as_of=AS_OF)
    division = {"division": matches["competition"].iloc[-1]}
    weekend = fit.fixtures.head(teams // 2)
    scale, heavy = dc.Prior("HalfNormal", sigma=0.5), dc.Prior("StudentT", nu=4, mu=0.25, sigma=0.1)
    hierarchical, student = dc.Model(priors=dc.Priors(scale, scale)), dc.Model(priors=dc.Priors(home_advantage=heavy))
    jobs = {
        "`fit`, Laplace": lambda: dc.fit(matches, method="laplace"),
        "`fit`, NUTS": lambda: dc.fit(matches),
        "`fit` with a `Prior`, Laplace": lambda: dc.fit(matches, student, method="laplace"),
        "`fit` with learnt scales, Laplace": lambda: dc.fit(matches, hierarchical, method="laplace"),
        "`fit` with learnt scales, NUTS": lambda: dc.fit(matches, hierarchical),
        "`Fit.from_idata`": lambda: dc.Fit.from_idata(fit.idata, matches, model=dc.Model(), as_of=AS_OF),
        "`refit`": lambda: fit.refit("2025-09-01"),
        "`ranks`": fit.ranks,
        "`diagnose`": lambda: replace(fit).diagnose(),
        "`prices`, 1X2 for the rest of the season": lambda: fit.predict().prices(),
        "`prices`, all markets for one round": lambda: fit.predict(weekend).prices("all"),
        "`prices`, halves for one round": lambda: fit.predict(weekend).prices(
            ["first_half:1x2", "half_time_full_time"]
        ),
        "`in_play`, 1X2 for one round": lambda: fit.predict(weekend).in_play(60, 1, 0).prices(),
        f"`simulate`, {RUNS:,} runs of one division": lambda: dc.simulate(fit, "league", n=RUNS, **division),
        "`compare`, the rest of the season": lambda: dc.compare(fit.predict(), odds),
        "`card`, one round": lambda: dc.card(matches, weekend, odds, as_of=AS_OF),
        "`backtest`, the rest of the season, with odds": lambda: dc.backtest(matches, odds=odds, start=AS_OF),
    }
    return {name: timed(job, 2).seconds for name, job in jobs.items()}


def write_league(teams, folder):
    league, results, odds = dc.example_league(teams), Path(folder, "results.csv"), Path(folder, "odds.csv")
    league.matches.to_csv(results, index=False)
    league.odds().to_csv(odds, index=False)
    return results, odds, league.matches["competition"].iloc[-1]


def commands(teams):
    with tempfile.TemporaryDirectory() as folder:
        (results, odds, division), fit = write_league(teams, folder), Path(folder, "fit.nc")
        lines = [
            ["fit", results, "--as-of", AS_OF, "-o", fit],
            ["ratings", fit],
            ["price", fit],
            ["simulate", fit, "league", "--division", division, "-n", RUNS],
            ["compare", fit, odds],
            ["backtest", results, "--odds", odds, "--start", AS_OF],
            ["report", fit, "-o", Path(folder, "report.html")],
        ]
        return {f"`bayes-dc {line[0]}`": command(BAYES_DC, *line, repeats=2).seconds for line in lines}


def show_by_size(title, measure, sizes):
    columns = {f"{teams} teams, {len(dc.example_league(teams).matches):,} matches": measure(teams) for teams in sizes}
    jobs = next(iter(columns.values()))
    show(title, [{"Job": job} | {size: f"{times[job]:.2g}" for size, times in columns.items()} for job in jobs])


def large_fit(matches, model, method):
    warm_up()
    timing = timed(lambda: dc.fit(matches, model, method=method), 1)
    fit = timing.result
    said = f"{timing}, R-hat {fit.convergence.rhat:.3f}" if fit.convergence else str(timing)
    return said, len(fit.matches), len(fit.teams)


def show_largest():
    inputs = {f"Generated league of {teams:,}": (dc.example_league(teams).matches, None) for teams in (250, 1000)}
    clubs = dc.read_matches(data_folder() / "clubs_1993_2025.csv.gz")
    inputs["Twelve divisions, 1993 to 2025"] = clubs, dc.Model(history_days=float("inf"))
    rows = []
    for name, (matches, model) in inputs.items():
        (laplace, results, teams), (nuts, *_) = (fresh(large_fit, matches, model, each) for each in ("laplace", "nuts"))
        rows.append({"Data": name, "Matches": f"{results:,}", "Teams": f"{teams:,}", "Laplace": laplace, "NUTS": nuts})
    show("The largest fits", rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="*", choices=["calls", "commands", "largest"], help="by default all")
    parser.add_argument("--teams", type=int, nargs="+", default=[8, 20, 200])
    args = parser.parse_args()
    warnings.simplefilter("ignore", dc.BayesDCWarning)
    tables = {
        "calls": lambda: show_by_size("Seconds for each call", lambda teams: fresh(calls, teams), args.teams),
        "commands": lambda: show_by_size("Seconds for each command", commands, args.teams),
        "largest": show_largest,
    }
    for name in args.tables or tables:
        tables[name]()


if __name__ == "__main__":
    main()
