"""Outright lists: which event they are for, and whether their prices can be."""

import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.betting.outrights import find_events

pytestmark = pytest.mark.filterwarnings("ignore:No price was found")


@pytest.fixture(scope="module")
def simulation(league_fit):
    return dc.simulate(league_fit, "premier-league", n=4000)


def plain_list(simulation, event):
    chances = simulation.table().query("event == @event")
    return pd.DataFrame({"team": chances.team, "odds": (0.9 / chances.probability).clip(1.01, 501).round(2)})


def test_the_usual_names_find_their_events(simulation, cases):
    table = dc.compare(simulation, cases / "meaning" / "outrights_named.csv").table()
    assert table.market.value_counts().to_dict() == {"champion": 3, "champions_league": 2, "relegated": 2}


@pytest.mark.parametrize(
    ("written", "event"),
    [
        *[(name, "champion") for name in ("League Winner", "To Win Outright", "OUTRIGHT")],
        *[(name, "champions_league") for name in ("Top Four Finish", "To finish in the top 4", "Champions League")],
        *[(name, "relegated") for name in ("To Be Relegated", "Bottom 3")],
    ],
)
def test_other_names(simulation, written, event):
    prices = pd.DataFrame({"team": ["Corvane"], "odds": 5.5})
    for odds, named in ((prices.assign(market=written), None), (prices, written)):
        assert list(find_events(simulation, dc.read_odds(odds), named)[0].market) == [event]


def test_a_priced_team_that_is_not_in_the_simulation_is_named_with_the_nearest(simulation):
    prices = plain_list(simulation, "champion")
    with pytest.warns(dc.BayesDCWarning, match="'Corvane Town' .did you mean 'Corvane'"):
        assert "Corvane Town" not in set(
            dc.compare(simulation, prices.replace("Corvane", "Corvane Town")).table().selection
        )


def test_a_column_for_each_event(simulation):
    prices = plain_list(simulation, "champion").merge(plain_list(simulation, "relegated"), on="team")
    table = dc.compare(simulation, prices.set_axis(["Team", "Winner", "Relegation"], axis=1)).table()
    assert table.groupby("market").market_probability.sum().to_dict() == pytest.approx({"champion": 1, "relegated": 3})


def test_two_names_for_one_event_give_each_price_once(simulation):
    prices = plain_list(simulation, "champions_league")
    both = pd.concat([prices.assign(market="Top 4", odds=prices.odds + 0.01), prices.assign(market="Champions League")])
    with pytest.warns(dc.BayesDCWarning, match="given again"):
        table = dc.compare(simulation, both).table()
    pd.testing.assert_frame_equal(table, dc.compare(simulation, prices, event="Top 4").table())


def test_an_event_that_the_simulation_lacks_is_listed(simulation):
    title = plain_list(simulation, "champion")
    prices = pd.concat([title.assign(market=name) for name in ("Winner", "Top 6", "Top London club")])
    with pytest.warns(dc.BayesDCWarning, match="no event for top_6, top_london_club"):
        assert "no event for top_6" in " ".join(dc.compare(simulation, prices).describe())
    with pytest.raises(dc.DataError, match="names its own events"):
        dc.compare(simulation, prices, event="relegated")


def test_prices_that_cannot_be_for_the_event_are_refused(simulation):
    relegation, title = plain_list(simulation, "relegated"), plain_list(simulation, "champion")
    for prices, event in [
        (relegation, None),
        (relegation.nsmallest(1, "odds"), None),
        (plain_list(simulation, "champions_league"), None),
        (title, "relegated"),
        (title, "Top 4"),
    ]:
        with pytest.raises(dc.DataError, match=r"cannot be for .*event="):
            dc.compare(simulation, prices, event=event)


def test_a_list_that_looks_fractional_is_refused_until_its_format_is_stated(simulation):
    prices = plain_list(simulation, "champion").sort_values("odds")
    prices["odds"] = [3, 3.5, 5, 7, 10, 16, 25, 33, 40, 66, *[250] * 10]
    with pytest.raises(dc.DataError, match="looks fractional"):
        dc.compare(simulation, prices)
    for odds_format, shortest in {"fractional": 4, "decimal": 3}.items():
        assert dc.compare(simulation, dc.read_odds(prices, odds_format=odds_format)).table().odds.min() == shortest
    assert dc.compare(simulation, prices.assign(odds=prices.odds + 1)).table().odds.min() == 4


@pytest.mark.parametrize("name", ["wc2018_20180611", "wc2022_20221116"])
def test_real_lists_of_bare_fractions(real, name):
    odds = dc.read_odds(real / f"data/international-odds/outright_{name}.csv")
    assert odds.problem.str.contains("looks fractional").all()
