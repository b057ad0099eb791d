"""How time and memory grow: each call and command on a small, a usual and a large input, and the largest fits.

uv run python -m benchmarks.scale
"""

import tempfile
import warnings
from pathlib import Path

import bayes_dc as dc
from benchmarks.common import data_folder, show
from benchmarks.speed import BAYES_DC, warm_up
from benchmarks.timing import command, fresh, timed

SIZES = {"8 teams, 168 matches": 8, "20 teams, 1,140 matches": 20, "200 teams, 11,400 matches": 200}
AS_OF = "2025-10-01"


def calls(teams):
    warm_up()
    league = dc.example_league(teams)
    matches, odds = league.matches, league.odds()
    fit = dc.fit(matches, as_of=AS_OF)
    jobs = {
        "`fit`, Laplace": lambda: dc.fit(matches, method="laplace"),
        "`fit`, NUTS": lambda: dc.fit(matches),
        "`prices`, 1X2 for the rest of the season": lambda: fit.predict().prices(),
        "`compare`, the same fixtures": lambda: dc.compare(fit.predict(), odds),
        "`backtest`, the same, with odds": lambda: dc.backtest(matches, odds=odds, start=AS_OF),
    }
    return {name: timed(job, 2).seconds for name, job in jobs.items()}


def commands(teams, folder):
    league, results, odds, fit = dc.example_league(teams), *(Path(folder, name) for name in ("r.csv", "o.csv", "f.nc"))
    league.matches.to_csv(results, index=False)
    league.odds().to_csv(odds, index=False)
    lines = [
        ["fit", results, "--as-of", AS_OF, "-o", fit],
        ["ratings", fit],
        ["price", fit],
        ["compare", fit, odds],
        ["backtest", results, "--odds", odds, "--start", AS_OF],
    ]
    return {f"`bayes-dc {line[0]}`": command(BAYES_DC, *line, repeats=1).seconds for line in lines}


def large_fit(matches, model, method):
    warm_up()
    timing = timed(lambda: dc.fit(matches, model, method=method), 1)
    fit = timing.result
    return (
        f"{timing}, R-hat {fit.convergence.rhat:.3f}" if fit.convergence else str(timing),
        len(fit.matches),
        len(fit.teams),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", dc.BayesDCWarning)
    with tempfile.TemporaryDirectory() as scratch:
        columns = {size: fresh(calls, teams) | commands(teams, scratch) for size, teams in SIZES.items()}
    jobs = next(iter(columns.values()))
    show("Seconds", [{"Job": job} | {size: f"{times[job]:.3g}" for size, times in columns.items()} for job in jobs])

    inputs = {f"Generated league of {teams:,}": (dc.example_league(teams).matches, None) for teams in (250, 1000)}
    clubs = dc.read_matches(data_folder() / "clubs_1993_2025.csv.gz")
    inputs["Twelve divisions, 1993 to 2025"] = clubs, dc.Model(history_days=float("inf"))
    rows = []
    for name, (matches, model) in inputs.items():
        (laplace, results, teams), (nuts, *_) = (fresh(large_fit, matches, model, each) for each in ("laplace", "nuts"))
        rows.append({"Data": name, "Matches": f"{results:,}", "Teams": f"{teams:,}", "Laplace": laplace, "NUTS": nuts})
    show("The largest fits", rows)
