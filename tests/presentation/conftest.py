import warnings
from types import SimpleNamespace

import pytest

import bayes_dc as dc
from bayes_dc.competitions.rules.schema import Rules

DOLLARS = r"$\frac{Cash}$ & $Carry"


def knockout(teams):
    """The rules of a cup for six or eight teams. Of six, two have a bye."""
    byes = teams[: 8 - len(teams)]
    first = {f"q{at}": teams[at : at + 2] for at in range(len(byes), len(teams), 2)}
    through = [*byes, *(f"W{tie}" for tie in first)]
    rounds = {
        "quarter_final": first,
        "semi_final": {"s1": through[::2], "s2": through[1::2]},
        "third_place": {"t": ["Ls1", "Ls2"]},
        "final": {"f": ["Ws1", "Ws2"]},
    }
    stages = [{"name": name, "ties": ties} for name, ties in rounds.items()]
    return Rules.model_validate({"name": "Cup", "teams": teams, "knockout": stages, "events": {"champion": ["Wf"]}})


def everything(matches, odds, as_of, start):
    """A fit with all that can be made from it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", dc.BayesDCWarning)
        fit = dc.fit(matches, as_of=as_of, method="laplace", draws=250)
        forecast = fit.predict(fit.fixtures[:10])
        backtest = dc.backtest(matches[matches["date"] < as_of], odds=odds, start=start, every="90D")
        return SimpleNamespace(
            fit=fit,
            forecast=forecast,
            odds=odds,
            backtest=backtest,
            settlement=dc.settle(backtest.bets().assign(stake=10), matches, odds),
            comparison=dc.compare(forecast, odds),
            simulation=dc.simulate(fit, "league", n=5000),
            timeline=dc.chances_over_time(fit, "league", dates=["2025-08-10", "2025-09-01"], n=500),
            cup=dc.simulate(fit, knockout(fit.ratings()["team"][:8].tolist()), n=500),
        )


@pytest.fixture(scope="session")
def usual(league):
    return everything(league.matches, league.odds(), "2026-01-01", "2025-08-01")


@pytest.fixture(scope="session")
def awkward_names(cases):
    return [*sorted(set(dc.read_matches(cases / "names_awkward.csv")["home_team"])), DOLLARS]


@pytest.fixture(scope="session")
def awkward(awkward_names):
    """The same for a league of the awkward names."""
    league = dc.example_league(teams=6, seasons=4)
    names = dict(zip(league.ratings["team"], awkward_names, strict=True))
    matches, odds = (
        table.assign(home_team=table["home_team"].map(names), away_team=table["away_team"].map(names))
        for table in (league.matches, league.odds())
    )
    return everything(matches, odds, "2025-09-15", "2024-08-01")
