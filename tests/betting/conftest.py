"""An invented market: a sharp bookmaker, and soft ones whose early prices are off."""

import pandas as pd
import pytest

import bayes_dc as dc

AS_OF = "2026-04-01"


@pytest.fixture(scope="session")
def long_league():
    return dc.example_league(seasons=3, seed=4)


@pytest.fixture(scope="session")
def market(long_league):
    """Sharp knows the true rates all week, and Soft overrates home sides until the close."""
    closing = long_league.odds().query("timing == 'closing'")
    keen = closing.assign(odds=(closing.odds**1.025).round(2), bookmaker="Sharp")
    soft = long_league.odds(home_bias=0.07, seed=2).assign(bookmaker="Soft")
    plain = long_league.odds(seed=3).assign(bookmaker="Plain")
    return pd.concat([keen.assign(timing="early"), keen, soft, plain], ignore_index=True)


@pytest.fixture(scope="session")
def record(long_league, market):
    return dc.backtest(long_league.matches, odds=market, reference="Sharp", every="QS")


@pytest.fixture(scope="session")
def mixed_market(market):
    """The same with lays, and with handicaps that Sharp does not price. In even months, only those have an edge."""
    soft = market.query("bookmaker == 'Soft' and timing == 'early' and market == '1x2'")
    sides = soft[soft.selection != "draw"]
    chances = (1 / sides.odds) / (1 / sides.odds).groupby([sides.date, sides.home_team]).transform("sum")
    handicaps = sides.assign(market="asian_handicap", line=0.0, odds=chances**-0.98)
    odds = pd.concat([market, soft.assign(bookmaker="Swap", side="lay", odds=soft.odds * 1.03)], ignore_index=True)
    odds = pd.concat([odds[(odds.bookmaker == "Sharp") | (odds.date.dt.month % 2 == 1)], handicaps], ignore_index=True)
    return odds[odds.date >= "2025-01-01"]


@pytest.fixture(scope="session")
def mixed_record(long_league, mixed_market):
    """Its reference is not named."""
    return dc.backtest(
        long_league.matches, odds=mixed_market, commission={"Swap": 0.02}, start="2025-01-01", every="YS"
    )


@pytest.fixture(scope="session")
def weekend_odds(market):
    return market[market.date == "2026-04-04"]


@pytest.fixture(scope="session")
def staked_weekend(spring, market, record):
    return dc.compare(spring, market, backtest=record)


@pytest.fixture(scope="session")
def spring_fit(long_league):
    return dc.fit(long_league.matches, as_of=AS_OF, method="laplace", chains=1)


@pytest.fixture(scope="session")
def spring(spring_fit):
    """The forecast of one weekend."""
    return spring_fit.predict(spring_fit.fixtures.head(10))
