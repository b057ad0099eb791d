"""A finals tournament is never taken as home matches in silence."""

import tomllib
from collections import Counter
from itertools import combinations
from pathlib import Path

import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.data.matches import as_fixtures
from bayes_dc.data.matches.venues import KNOWN
from bayes_dc.errors import DataError

pytestmark = pytest.mark.filterwarnings("error")
HEADER = "date,competition,home_team,away_team,home_goals,away_goals"


def venues(table):
    return [tuple(row) for row in table[["home_team", "away_team", "neutral"]].to_numpy()]


def test_a_cup_without_venues(misread):
    table = dc.read_matches(misread / "cup_without_venues.csv")
    assert table.neutral.all()
    assert "2026 World Cup" in dc.account(table)


def test_the_known_hosts_agree_with_the_built_in_rules():
    files = (Path(dc.__file__).parent / "competitions/rules/built_in").glob("*.toml")
    every = [tomllib.loads(path.read_text("utf-8")) for path in files]
    hosted = [rules for rules in every if "start" in rules and rules.get("venue", "home") not in ("home", "neutral")]
    known = {tournament["name"]: tournament for tournament in KNOWN["finals"]}
    assert set(known) == {"2014 World Cup"} | {rules["name"] for rules in hosted}
    for rules in hosted:
        ours, groups = known[rules["name"]], rules.get("table") or rules["stage"][0]
        assert [ours["start"], ours["end"], ours["hosts"][0]] == [rules["start"], rules["end"], rules["venue"]]
        assert set(ours["teams"]) == set().union(*groups["groups"].values())
        at_home = Counter(venue for *teams, venue in groups.get("fixtures", []) if len(teams) == 2 and venue in teams)
        assert at_home == dict.fromkeys(ours["hosts"][1:], 3)
        match = {"date": [rules["start"]], "competition": rules["name"], "home": "Elsewhere", "away": rules["venue"]}
        assert venues(dc.read_matches(pd.DataFrame(match))) == [(rules["venue"], "Elsewhere", False)]


@pytest.mark.parametrize("name", ["World Cup", "FIFA World Cup 2022", "WM 2022", "Copa do Mundo", ""])
def test_a_host_is_at_home_and_named_first(write, name):
    table = dc.read_matches(
        write(
            f"{HEADER},home_xg,away_xg",
            f"2022-11-29,{name},Senegal,Qatar,5,4,3,1",
            f"2022-11-30,{name},Iran,Wales,0,7,,",
        )
    )
    assert venues(table) == [("Qatar", "Senegal", False), ("Iran", "Wales", True)]
    assert table.loc[0, ["home_goals", "away_goals", "home_xg"]].tolist() == [4, 5, 1]


def test_a_co_host_is_at_home_only_in_its_own_country(write):
    rows = [
        "2026-06-12,World Cup,Canada,Qatar,,,Toronto",
        "2026-06-24,World Cup,Czechia,Mexico,,,Mexico City",
        "2026-07-01,World Cup,Ghana,USA,,,Seattle",
        "2026-07-04,World Cup,Canada,Spain,,,Houston",
        "2026-07-05,World Cup,Mexico,Japan,,,Mexico City",
    ]
    assert venues(dc.read_matches(write(f"{HEADER},ground", *rows))) == [
        ("Canada", "Qatar", False),
        ("Mexico", "Czechia", False),
        ("USA", "Ghana", False),
        ("Canada", "Spain", True),
        ("Mexico", "Japan", False),
    ]


def finals_and_a_friendly(write, name):
    return write(HEADER, f"2010-06-11,{name},A,B,1,0", f"2010-06-12,{name},C,D,1,0", "2010-09-01,Friendly,C,A,0,1")


@pytest.mark.parametrize("name", ["World Cup", "UEFA Euro", "Copa América", "AFCON", "Women's World Cup", "Gold Cup"])
def test_finals_without_rules_need_their_hosts(write, name):
    with pytest.raises(DataError, match=r"finals tournament.*hosts="):
        dc.read_matches(finals_and_a_friendly(write, name))


def test_the_ways_to_name_hosts(write):
    path = finals_and_a_friendly(write, "World Cup")
    assert dc.read_matches(path, hosts=[]).neutral.tolist() == [True, True, False]
    for hosts in ("B", ["B"], {2010: "B", 2014: "C"}):
        assert venues(dc.read_matches(path, hosts=hosts)) == [("B", "A", False), ("C", "D", True), ("C", "A", False)]


@pytest.mark.parametrize("name", ["World Cup qualification", "Euro qualifiers", "Europa League", "Championship"])
def test_other_competitions_are_home_and_away(write, name):
    assert not dc.read_matches(write(HEADER, f"2022-11-25,{name},Iran,Wales,1,0")).neutral.any()


def test_a_stated_venue_overrules_the_rules(write):
    assert not dc.read_matches(write(f"{HEADER},neutral", "2022-11-25,World Cup,Iran,Wales,1,0,no")).neutral.any()
    path = write(f"{HEADER},venue", "2024-03-01,League,A,B,1,0,Home", "2024-03-08,League,B,A,1,0,Neutral")
    assert dc.read_matches(path).neutral.tolist() == [False, True]


def test_the_country_of_the_venue_tells(write):
    path = write(f"{HEADER},country", "1990-06-09,World Cup,A,B,1,0,B", "1990-06-10,World Cup,C,D,1,0,B")
    assert venues(dc.read_matches(path)) == [("B", "A", False), ("C", "D", True)]
    clubs = ["1990-06-09,League,A,B,1,0,Vale", "1990-06-09,League,C,D,1,0,Vale", "1990-06-16,League,Hill,A,1,0,Hill"]
    assert not dc.read_matches(write(f"{HEADER},country", *clubs)).neutral.any()


def test_the_shape_of_finals_is_a_reason_to_ask():
    pairs = [pair for group in ("ABCD", "EFGH") for pair in combinations(group, 2)]
    table = pd.DataFrame(pairs, columns=["home", "away"]).assign(date=pd.date_range("2031-06-01", periods=12))
    with pytest.raises(DataError, match="seems to be a finals"):
        dc.read_matches(table)
    assert dc.read_matches(table, hosts=[]).neutral.all()
    assert not dc.read_matches(table, hosts="home").neutral.any()
    assert dc.read_matches(table, hosts="A").neutral.sum() == 9
    assert not dc.read_matches(table.assign(date=pd.date_range("2031-06-01", periods=12, freq="7D"))).neutral.any()


def test_a_cup_final_of_one_match_is_neutral(write):
    rows = ["2024-04-01,Vale Cup,A,C,1,0,Semi-final", "2024-05-01,Vale Cup,A,B,1,0,Final"]
    assert dc.read_matches(write(f"{HEADER},round", *rows)).neutral.tolist() == [False, True]
    assert not dc.read_matches(write(f"{HEADER},round", *rows, "2024-05-08,Vale Cup,B,A,1,0,Final")).neutral.any()


def test_fixtures_to_price_get_their_venues_too():
    table = pd.DataFrame({"home_team": ["Brazil"], "away_team": ["Morocco"], "date": pd.Timestamp("2026-06-13")})
    assert as_fixtures(table.astype({"date": "datetime64[us]"})).neutral.all()
    undated = table.drop(columns="date").assign(competition="Gold Cup")
    with pytest.raises(DataError, match="finals tournament"):
        as_fixtures(undated)
    assert as_fixtures(undated, venues_needed=False).neutral.all()


@pytest.mark.parametrize("year", [2022, 2026])
def test_real_world_cups_agree_with_an_independent_record(real, year):
    ours = dc.read_matches(real / f"data/openfootball/cups/worldcup-{year}.json")
    theirs = pd.read_csv(real / "data/internationals/results.csv").query("tournament == 'FIFA World Cup'")
    theirs = theirs[theirs.date.str.startswith(str(year))]
    assert len(ours) == len(theirs)
    assert sorted(ours.home_team[~ours.neutral].replace("USA", "United States")) == sorted(
        theirs.home_team[~theirs.neutral]
    )


def groups_of_four(**columns):
    """Two groups whose teams meet once, within a fortnight of 2008."""
    pairs = [(group, *pair) for group in "AB" for pair in combinations([f"{group}land {n}x" for n in "abcd"], 2)]
    table = pd.DataFrame(pairs, columns=["group", "home_team", "away_team"])
    return table.assign(date=pd.date_range("2008-06-07", periods=12), home_goals=1, away_goals=0, **columns)


def test_hosts_for_a_cup_leave_the_league_in_the_same_file_at_home():
    league = dc.example_league(seasons=1).matches[["date", "home_team", "away_team", "home_goals", "away_goals"]]
    both = pd.concat([groups_of_four(competition="Challenge Shield"), league.assign(competition="Vale League")])
    table = dc.read_matches(both, hosts=[])
    assert table.neutral.equals(table.competition == "Challenge Shield")


def test_groups_and_finals_are_seen_under_any_header():
    finals = groups_of_four()
    with pytest.raises(DataError, match="seems to be a finals tournament"):
        dc.read_matches(finals[:9].assign(Runde="Gruppe " + finals.group).drop(columns="group"))
    with pytest.raises(DataError, match="2008 Gold Cup seems to be a finals tournament"):
        dc.read_matches(finals[:3].assign(nature="2008 Gold Cup").drop(columns="group"))
    for ground in ("Seoul World Cup Stadium", "Groupama Stadium"):
        assert not dc.read_matches(finals[:9].assign(place=ground).drop(columns="group")).neutral.any()


def test_a_host_column_that_names_no_team_is_pointed_out():
    editions = [groups_of_four(competition="Gold Cup", host="Elsewhere") for _ in range(2)]
    editions[1]["date"] += pd.Timedelta(days=730)
    with pytest.warns(dc.BayesDCWarning, match="No team is called 'Elsewhere'"):
        assert dc.read_matches(*editions).neutral.all()


def test_ids_that_change_hands_part_nobody_and_a_new_name_is_pointed_out():
    def season(year, ids):
        pairs = [(f"{year}-09-{1 + 7 * n:02}", *pair) for n, pair in enumerate(combinations(ids, 2))]
        table = pd.DataFrame(pairs, columns=["date", "home_team", "away_team"]).assign(home_goals=1, away_goals=0)
        return table.assign(home_id=table.home_team.map(ids), away_id=table.away_team.map(ids))

    first = season(2023, {"Brackwater": 1, "Corvane": 2, "Eskholt": 3})
    renumbered = dc.read_matches(first, season(2024, {"Aldervik": 1, "Brackwater": 2, "Corvane": 3}))
    assert set(renumbered.home_team) == {"Aldervik", "Brackwater", "Corvane"}
    with pytest.warns(dc.BayesDCWarning, match="aliases={'Corvane': 'Harbour City'}"):
        dc.read_matches(first, season(2024, {"Brackwater": 1, "Harbour City": 2, "Eskholt": 3}))
