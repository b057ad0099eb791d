"""Team names, aliases, team covariates and starters."""

import numpy as np
import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.data.matches.names import clean_name, read_aliases
from bayes_dc.data.matches.starters import read_starters
from bayes_dc.errors import DataError

pytestmark = pytest.mark.filterwarnings("error")
ALIASES = {"Aldervik FC": "Aldervik", "Gruenhafen": "Grünhafen"}


def test_clean_name():
    assert clean_name(" Gru\u0308nhafen\u00a0 Town\u200b\t") == "Grünhafen Town"
    assert clean_name("'=Vale") == "=Vale"
    assert clean_name("'s-Vale 1º") == "'s-Vale 1º"


def each_against_others(*names):
    dates = pd.date_range("2024-03-01", periods=len(names))
    return pd.DataFrame({"date": dates, "home_team": names, "away_team": "Zed"})


@pytest.mark.parametrize(
    "pair",
    [
        ("Man United", "Manchester United"),
        ("Sheffield Utd", "Sheffield United"),
        ("Leicester", "Leicester City FC"),
        ("ALDERVIK", "Aldervik"),
        ("Grunhafen", "Grünhafen"),
        ("King's Fen", "King’s Fen"),
        ("Dunmarow", "Dunmarrow"),
    ],
)
def test_likely_duplicates(pair):
    table = each_against_others(*pair)
    with pytest.warns(dc.BayesDCWarning) as caught:
        dc.read_matches(table)
    assert f"one team: {pair[0]!r} may be {pair[1]!r}." in str(caught[0].message)
    assert "may be" not in dc.account(dc.read_matches(table.assign(date=table.date[0])))  # no team plays twice a day


def test_no_crying_wolf():
    names = [
        *("Manchester United", "Manchester City", "Niger", "Nigeria", "Austria", "Australia", "Iceland", "Ireland"),
        *("Guinea", "Guinea-Bissau", "Corvane", "North Corvane", "Corvane B", "Corvane 2", "Iran", "Iraq", "Gambia"),
        *("Zambia", "Slovakia", "Slovenia", "Dominica", "Dominican Republic", "Bristol City", "Bristol Rovers"),
    ]
    assert "may be" not in dc.account(dc.read_matches(each_against_others(*names)))


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("a.csv", ["alias,team", "Aldervik FC,Aldervik", "Gruenhafen,Grünhafen"]),
        ("a.csv", ["Current;Former;Since", "Aldervik;Aldervik FC;1990", "Grünhafen; Gruenhafen;2001"]),
        ("a.txt", ["alias\tteam", "Aldervik FC\tAldervik", "Gruenhafen\tGrünhafen"]),
        ("a.toml", ["[aliases]", '"Aldervik FC" = "Aldervik"', 'Gruenhafen = "Grünhafen"']),
        ("a.json", ['{"Aldervik FC": "Aldervik", "Gruenhafen": "Grünhafen"}']),
    ],
)
def test_alias_files(write, name, lines):
    assert read_aliases(write(*lines, name=name)) == ALIASES


def test_an_alias_table_needs_its_header(write):
    with pytest.raises(DataError, match="headed alias and team"):
        read_aliases(write("Aldervik FC,Aldervik", "Gruenhafen,Grünhafen"))


def test_aliases_are_cleaned():
    assert read_aliases({"A ": "C", "B": "C", "C": "C"}) == {"A": "C", "B": "C"}
    assert read_aliases(None) == {}


@pytest.mark.parametrize(
    ("aliases", "words"),
    [
        ({"A": "B", "B": "C"}, "straight to"),
        ({"A": "B", "A ": "C"}, "both 'B'"),
        ({"B": ["A"]}, "two names"),
        ({"A": None}, "two names"),
        (3, "mapping"),
    ],
)
def test_bad_aliases(aliases, words):
    with pytest.raises(DataError, match=words):
        read_aliases(aliases)


def test_aliases_work_alike_for_every_table(write):
    path = write("date,home,away,score,winner,1,X,2", "2024-03-02,Aldervik FC,Gruenhafen,1-1,Gruenhafen,2,3,4")
    assert dc.read_matches(path, aliases=ALIASES).loc[0, ["home_team", "winner"]].tolist() == ["Aldervik", "Grünhafen"]
    assert set(dc.read_odds(path, aliases=ALIASES).away_team) == {"Grünhafen"}
    teams = write("team,odds", "Gruenhafen,5")
    assert dc.read_odds(teams, aliases=ALIASES).selection.tolist() == ["Grünhafen"]
    assert dc.read_covariates(teams, aliases=ALIASES).team.tolist() == ["Grünhafen"]


def test_covariates(write):
    path = write(
        "Club;Date;Squad Value;Region;Promoted",
        " Aldervik;15.01.2024;1.250,5;North;no",
        "Aldervik;15.01.2024;1.250,5;NORTH;no",
        "Corvane;01.02.2024;n/a;South;yes",
    )
    expected = pd.DataFrame(
        {
            "team": ["Aldervik", "Corvane"],
            "date": pd.to_datetime(["2024-01-15", "2024-02-01"]).as_unit("us"),
            "squad_value": [1250.5, np.nan],
            "region": ["North", "South"],
            "promoted": [0.0, 1.0],
        }
    )
    pd.testing.assert_frame_equal(dc.read_covariates(path), expected)
    pd.testing.assert_frame_equal(dc.read_covariates(expected.set_index("team")), expected)


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["team,value", "A,1", "A,2"], "line 3.*other values"),
        (["team,value", "A,1", "B,2", "C,about 3"], "line 4.*not a number"),
        (["team,value", "A,€1.2m", "B,€900k"], "line 2.*not a number"),
        (["team,date,value", "A,,1"], "became known"),
        (["team", "A"], "no covariates"),
        (["who,value", "A,1"], "no column for team"),
    ],
)
def test_bad_covariates(write, lines, words):
    with pytest.raises(DataError, match=words):
        dc.read_covariates(write(*lines))


def squad(write, header, starts, benched):
    rows = [f"2025-03-01,Corvane,Player {at},{starts if at < 10 else benched}" for at in range(11)]
    return write(f"date,team,player,{header}", *rows)


@pytest.mark.parametrize(
    "column",
    [("starter", "Yes", "0"), ("starter", "Starting XI", "Bench"), ("starter", "", "no"), ("sub", "", "TRUE")],
)
def test_marked_substitutes_are_no_starters(write, column):
    assert len(read_starters(squad(write, *column))) == 10


@pytest.mark.parametrize("header", ["starter", "substitute"])
def test_an_unknown_word_is_no_start(write, header):
    with pytest.raises(DataError, match=f"line 12: {header} 'injured': write yes or no"):
        read_starters(squad(write, header, "", "injured"))
