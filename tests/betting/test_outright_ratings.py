"""Ratings moved towards outright prices. The invented market knows of a change in strength that the fit does not."""

import numpy as np
import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.cli import main
from tests.competitions.invented import entrants, results, uneven_fit

DAY = "2025-09-20"


def prices(fit, competition, *events, **options):
    """A bookmaker's list with a margin, who offers no more than 1000/1."""
    table = dc.simulate(fit, competition, n=30_000, seed=2, **options).table().query("event in @events")
    odds = (table["probability"] ** -0.9).clip(1.001, 1001).round(3)
    return pd.DataFrame({"team": table["team"], "market": table["event"], "odds": odds})


def moved(adjusted, fit):
    return adjusted.ratings().set_index("team")["strength"] - fit.ratings().set_index("team")["strength"]


def stronger(fit, change):
    return fit.adjust(change, change)


@pytest.fixture(scope="module")
def fit():
    return dc.fit(dc.example_league(teams=8, seasons=2).matches, as_of=DAY, method="laplace", chains=1, draws=400)


@pytest.fixture(scope="module")
def order(fit):
    return dc.simulate(fit, "league", n=2000).standings()["team"].tolist()


@pytest.fixture(scope="module")
def title(fit, order):
    return prices(stronger(fit, {order[1]: 0.15}), "league", "champion")


@pytest.fixture(scope="module")
def adjusted(fit, title):
    return dc.adjust_to_outrights(fit, title, "league")


def test_a_planted_change_is_found_in_part_and_nothing_is_found_where_there_is_none(fit, order, adjusted):
    found = moved(adjusted, fit)
    assert 0.07 < found[order[1]] - found[order[0]] < 0.14
    assert moved(dc.adjust_to_outrights(fit, prices(fit, "league", "champion"), "league"), fit).abs().max() < 0.025


def test_a_doubted_favourite_is_weakened_whatever_the_prices_of_long_shots(fit, order):
    odds = prices(stronger(fit, {order[0]: -0.05, **dict.fromkeys(order[3:], 0.15)}), "league", "champion")
    assert moved(dc.adjust_to_outrights(fit, odds, "league"), fit)[order[0]] < -0.02


def test_short_prices_on_finishing_last_weaken_a_team(fit, order):
    odds = prices(stronger(fit, {order[-2]: -0.15}), "league", "last").drop(columns="market")
    found = moved(dc.adjust_to_outrights(fit, odds, "league", event="last", share=1), fit)
    assert -0.19 < found[order[-2]] - found[order[-1]] < -0.1


def test_a_short_list_moves_its_own_teams_alone(fit, order, title):
    found = moved(dc.adjust_to_outrights(fit, title[title["team"] == order[1]], "league"), fit)
    assert found[order[1]] > 0.05
    assert not found.drop(order[1]).any()


def test_the_median_ignores_one_mistyped_bookmaker_and_later_prices_are_set_aside(fit, title, adjusted):
    wrong = title.assign(odds=title["odds"].to_numpy()[::-1])
    books = [title.assign(bookmaker="A"), title.assign(bookmaker="B"), wrong.assign(bookmaker="C")]
    days = [pd.concat(books).assign(date=DAY), *(wrong.assign(bookmaker=name, date="2025-09-21") for name in "ABC")]
    again = dc.adjust_to_outrights(fit, pd.concat(days), "league")
    pd.testing.assert_frame_equal(again.ratings(), adjusted.ratings())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"date": "2025-09-21"}, "may know results"),
        ({"taken_at": "2025-09-21 09:00"}, "may know results"),
        ({"date": "2025-08-01"}, "have been played since"),
        ({"team": list("ABCDEFGH")}, "aliases="),
        ({"odds": 1.5}, "cannot be for champion"),
    ],
)
def test_prices_of_another_day_or_competition_are_refused(fit, title, change, message):
    with pytest.raises(dc.DataError, match=message):
        dc.adjust_to_outrights(fit, title.assign(**change), "league")


def test_it_is_labelled_briefly_and_saved(fit, title, adjusted, tmp_path, capsys):
    title.to_csv(tmp_path / "odds.csv", index=False)
    files = [fit.save(tmp_path / "fit.nc"), tmp_path / "odds.csv", "league", "-o", tmp_path / "adjusted.nc"]
    assert main(["adjust", *map(str, files)]) == 0
    saved = dc.load(tmp_path / "adjusted.nc")
    pd.testing.assert_frame_equal(saved.ratings(), adjusted.ratings())
    for shown in (capsys.readouterr().out, saved, saved.predict(), dc.simulate(saved, "league", n=100)):
        assert "Ratings adjusted towards the outright odds" in str(shown)
        assert "by hand" not in str(shown)


def test_a_team_that_is_out_is_not_moved_whatever_its_price():
    teams = entrants("world-cup-2022")
    fit, (out, *rivals) = uneven_fit(teams), teams[:4]
    played = results(*[(rival, out, 1, 0) for rival in rivals])
    favourite = fit.ratings().query("team != @out")["team"].iloc[0]
    odds = prices(stronger(fit, {favourite: 0.1}), "world-cup-2022", "champion", results=played)
    odds.loc[odds["team"] == out, "odds"] = 26
    with pytest.warns(dc.BayesDCWarning, match=f"may be old, .* {out}"):
        found = moved(dc.adjust_to_outrights(fit, odds, "world-cup-2022", results=played), fit)
    assert found[out] == 0
    assert found.idxmax() == favourite


def test_the_real_prices_of_2022_bring_the_title_chances_nearer(real):
    matches = dc.read_matches(real / "data/internationals/results.csv")
    fit = dc.fit(matches, as_of="2022-11-16", method="laplace", chains=1, draws=400)
    odds = dc.read_odds(real / "data/international-odds/outright_wc2022_20221116.csv", odds_format="fractional")
    with pytest.warns(dc.BayesDCWarning, match="not in 2022 World Cup: 'USA'"):
        adjusted = dc.adjust_to_outrights(fit, odds, "world-cup-2022")
    gaps = []
    for each in (fit, adjusted):
        simulation = dc.simulate(each, "world-cup-2022", n=30_000)
        table = dc.compare(simulation, odds.replace("USA", "United States")).table()
        gaps.append(np.abs(table["probability"] - table["market_probability"]).sum())
    assert gaps[1] < 0.7 * gaps[0]
