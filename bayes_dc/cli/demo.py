"""The `demo` command: a tour of the package on an invented league."""

from argparse import Namespace
from pathlib import Path

import bayes_dc as dc
from bayes_dc.cli import price
from bayes_dc.cli.options import given
from bayes_dc.cli.output import say, show
from bayes_dc.data.columns import GOALS, MATCH

AS_OF, BACKTEST_FROM = "2026-01-01", "2024-08-01"
SITE_DAY = "2025-09-20"  # early in the season, as a first update works out every round so far
SETTINGS = """\
title = "An invented league"
runs = 10_000

[[competition]]
name = "premier-league"
title = "The Invented League"
results = ["results.csv"]
credit = "The clubs and their results are all invented."
deductions = [{ team = "Ottersby", points = 4, date = 2025-09-05, reason = "for paying their players late" }]
"""
CI_PROB = 0.9  # that of `maths.bands`, which would load NumPy
RUNS = 20_000
SHOWN = 6  # rows of a table


def _unused(path: Path) -> Path:
    """This name, or if it is taken a numbered one."""
    free, number = path, 1
    while free.exists(follow_symlinks=False):
        number += 1
        free = path.with_stem(f"{path.stem}-{number}")
    return free


def _heading(text: str) -> None:
    say("", text, "=" * len(text))


def run(args: Namespace) -> None:
    say(
        "Everything here is invented: the clubs, their results and the bookmakers. So the true ratings are known.",
        "The first run on a machine compiles the model, and takes longer.",
    )
    import pandas as pd

    league, seed = dc.example_league(), given(args, "seed")
    path = args.output or _unused(Path("demo-report.html"))

    _heading("1. Fit, half way through the third season (dc.fit)")
    fit = dc.fit(league.matches, as_of=AS_OF, **seed)
    show(fit._view().head(SHOWN))

    _heading("2. Prices (fit.predict)")
    forecast = fit.predict(fit.fixtures.head(10))
    match = forecast.head(1)
    show(price.view(match, match.prices(["1x2", "total:2.5", "ah:-0.25", "first_half:1x2"]), CI_PROB))

    _heading("3. The rest of the season (dc.simulate)")
    simulation = dc.simulate(fit, "league", events={"top_four": "1..4"}, n=RUNS, **seed)
    show(simulation._view().head(SHOWN))

    _heading("4. The past, forecast week by week (dc.backtest)")
    soft = league.odds(home_bias=0.1, seed=2).assign(bookmaker="Soft")
    odds = pd.concat([league.odds().assign(bookmaker="Sharp"), soft], ignore_index=True)
    played = league.matches.query("date < @AS_OF")
    backtest = dc.backtest(played, odds=odds, reference="Sharp", start=BACKTEST_FROM, **seed)
    say("Sharp is never far from the true rates. Soft overrates home sides, so there is an edge to find.")
    view = backtest._view()
    show(view._replace(title="Betting record", tables=view.tables[:1]))

    _heading("5. The weekend's best offers (dc.compare)")
    comparison = dc.compare(forecast, odds, backtest=backtest)
    view = comparison._view(SHOWN)
    show(view._replace(title="Best offers", tables=view.tables[1:]))

    _heading("6. Checks and the report (dc.report)")
    dc.report(
        fit,
        path,
        forecast=forecast,
        odds=comparison,
        simulation=simulation,
        backtest=backtest,
        truth=league.ratings,
        title="An invented league",
        force=args.force,
    )
    say(fit.diagnose().verdict, f"Wrote {path}.")

    _heading("7. A site that publishes itself (dc.update)")
    folder = _unused(path.with_name("demo-forecasts"))
    folder.mkdir()
    league.matches[[*MATCH, *GOALS, "competition"]].to_csv(folder / "results.csv", index=False)
    settings = folder / "forecasts.toml"
    settings.write_text(SETTINGS, "utf-8")
    say(dc.update(settings, SITE_DAY))
    say("Open it in a browser. For real competitions, start with: bayes-dc init premier-league")
