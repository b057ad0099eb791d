import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.cli import main

TEAMS = ["home_team", "away_team"]
SATURDAY = pd.Timestamp("2026-04-04")


def abroad(table):
    return table.assign(**{side: table[side] + " <B>" for side in TEAMS})


@pytest.fixture(scope="module")
def results(long_league):
    played = long_league.matches.query("date < @SATURDAY")
    return pd.concat([played, abroad(played).assign(competition="Other")], ignore_index=True)


@pytest.fixture(scope="module")
def listed(market):
    """Three leagues' prices, of which the results cover two."""
    ours = market.query("date == @SATURDAY and timing == 'early'").assign(competition="Invented League")
    elsewhere = abroad(abroad(ours)).assign(competition="Elsewhere")
    return pd.concat([ours, abroad(ours).assign(competition="Other"), elsewhere], ignore_index=True)


@pytest.fixture(scope="module")
def card(results, listed):
    return dc.card(results, listed)


def test_with_no_record_a_card_ranks_the_offers_and_says_how_to_get_one(card):
    table = card.table()
    assert table.competition.value_counts().to_dict() == {"Invented League": 50, "Other": 50}
    assert table.edge.is_monotonic_decreasing
    assert table.edge[0] > 0.05
    assert "stake" not in table
    assert "--by competition -o record.nc" in repr(card)
    assert "10 fixtures are left out, as the results do not cover them: Elsewhere" in repr(card)


def test_a_league_is_fitted_whole_whatever_its_labels(results, listed, card):
    ours, prices = results[results.competition != "Other"], listed.query("competition == 'Invented League'")
    prices = prices.drop(columns="competition")
    year = (ours.date - pd.DateOffset(months=7)).dt.year
    by_season = ours.assign(competition="League " + year.astype(str))
    rounds = SATURDAY - pd.to_timedelta([150] * 10 + [3] * 10, "D")
    cup_ties = ours.tail(20).assign(competition="Cup", date=rounds)
    expected = card.table().query("competition == 'Invented League'").probability
    for labelled in (by_season, pd.concat([ours, cup_ties])):
        assert dc.card(labelled, prices).table().probability.tolist() == expected.tolist()


def test_a_card_stakes_only_the_leagues_that_its_record_covers(results, listed, record, staked_weekend):
    card = dc.card(results, listed, backtest=record)
    staked = card.table().query("stake > 0")
    assert set(staked.competition) == {"Invented League"}
    assert "supports no stake in Other" in repr(card)
    compared = staked_weekend.offers().query("stake > 0")
    assert list(staked.stake) == pytest.approx(list(compared.stake), rel=0.01)


def test_the_command_gives_a_table_a_csv_and_a_page(results, listed, record, card, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for league, rows in results.groupby("competition"):
        rows.to_csv(f"{league[0]}.csv", index=False)
    listed.to_csv("fixtures.csv", index=False)
    record.save("record.nc")
    line = "card I.csv O.csv --fixtures fixtures.csv --backtest record.nc --offered Soft --max-total 0.03"
    assert main([*line.split(), "-o", "card.csv", "--report", "card.html"]) == 0
    table, page = pd.read_csv("card.csv"), (tmp_path / "card.html").read_text()
    assert (set(table.offered_by.dropna()), table.stake.sum()) == ({"Soft"}, pytest.approx(0.03))
    best = f"{table.home_team[0]} v {table.away_team[0]}"
    assert best in capsys.readouterr().out.splitlines()[3]
    assert best in page
    assert "+0.0%" not in page  # the league that the record does not cover has no edge
    assert "&lt;B&gt;" in dc.card_report(card, "card.html").read_text()  # which replaces the earlier page
    assert main([*line.split(), "--report", "fixtures.csv"]) == 1
    assert main([*line.split(), "--commission", "Soft=lots"]) == 1


@pytest.mark.parametrize("settings", [{"as_of": "2027-01-01"}, {"days": 0}, {"backtest": "record.nc"}])
def test_bad_settings_are_refused(results, listed, settings):
    with pytest.raises(dc.BayesDCError):
        dc.card(results, listed, **settings)


@pytest.mark.filterwarnings("ignore::bayes_dc.BayesDCWarning")
@pytest.mark.parametrize("shown_by", ["results", "fixtures", "odds", "last year"])
def test_a_league_that_is_a_round_behind_gets_no_stake(long_league, market, record, shown_by):
    played, coming = (long_league.matches.query(f"date {when} @SATURDAY") for when in ("<", "=="))
    late = played.date >= played.date.unique()[-1]
    unscored = played[late][["date", *TEAMS, "competition"]]
    given = {"results": played[~late], "fixtures": coming, "odds": market[market.date == SATURDAY]}
    if shown_by in given:
        given[shown_by] = pd.concat([given[shown_by], unscored.merge(market) if shown_by == "odds" else unscored])
    card = dc.card(*given.values(), as_of=SATURDAY, backtest=record if shown_by == "results" else None)
    assert shown_by != "results" or not card.table().stake.any()
    assert "no stake, as its results are behind" in " ".join(card.describe())


@pytest.mark.filterwarnings("ignore::bayes_dc.BayesDCWarning")
def test_one_postponed_match_stops_no_stake_and_the_last_result_is_dated(long_league, weekend_odds, record):
    played, coming = (long_league.matches.query(f"date {when} @SATURDAY") for when in ("<", "=="))
    postponed = played.tail(1)[["date", *TEAMS]].assign(date=SATURDAY - pd.Timedelta(days=3))
    card = dc.card(pd.concat([played[:-1], postponed]), coming, weekend_odds, backtest=record)
    assert card.table().stake.any()
    assert f"Invented League: The last result is from {played.date.max():%Y-%m-%d}" in " ".join(card.describe())
