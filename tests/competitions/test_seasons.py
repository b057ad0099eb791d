"""Inferring a league's season: its bounds, its teams and its length."""

import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.competitions.rules.schema import read_rules
from bayes_dc.competitions.season.finding import find_season
from bayes_dc.competitions.season.formats import with_meetings
from bayes_dc.competitions.season.results import as_known
from benchmarks.formats import sweep

CLUBS = [f"Club {letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"]


def rounds(teams, meetings):
    """The rounds of a round robin, by the circle method."""
    circle = [*teams, None] if len(teams) % 2 else list(teams)
    found = []
    for _ in range(len(circle) - 1):
        found.append([(circle[at], circle[-1 - at]) for at in range(len(circle) // 2)])
        circle = [circle[0], circle[-1], *circle[1:-1]]
    return [
        [pair[::-1] if turn % 2 else pair for pair in each if None not in pair]
        for turn in range(meetings)
        for each in found
    ]


def dated(weeks, first, step=7, **columns):
    rows = [
        (pd.Timestamp(first) + pd.Timedelta(days=step * at), *pair) for at, week in enumerate(weeks) for pair in week
    ]
    table = pd.DataFrame(rows, columns=["date", "home_team", "away_team"])
    return table.assign(**{"home_goals": 1.0, "away_goals": 0.0, "given": False} | columns)


def unplayed(weeks, first, **columns):
    return dated(weeks, first, home_goals=None, away_goals=None, **columns)


def found(*tables, teams=(), division=None, competition="league", meetings=None, days_on=1):
    matches = as_known(pd.concat(tables, ignore_index=True))
    as_of = matches["date"][matches["played"]].max() + pd.Timedelta(days=days_on)
    return find_season(with_meetings(read_rules(competition), meetings), matches, as_of, list(teams), division)


def size(season):
    """Teams, meetings and matches played."""
    return len(season.groups[""]), season.rules.table.meetings, season.matches["played"].sum()


@pytest.mark.parametrize(
    ("name", "teams", "played", "meetings", "said"),
    [
        ("three_meetings", 6, 18, 3, "meets 3 times, as in the season before"),
        ("four_meetings_long_break", 6, 36, 4, "meets 4 times, as in the season before"),
        ("late_starter", 6, 4, 2, "nobody has replaced them: Fenwyke"),
    ],
)
def test_the_seasons_that_were_misread(cases, name, teams, played, meetings, said):
    season = found(dc.read_matches(cases / f"misread/season_{name}.csv").assign(given=False))
    assert size(season) == (teams, meetings, played)
    assert said in " ".join(season.notes)


def test_an_unbalanced_league_needs_its_fixtures(cases):
    matches = dc.read_matches(cases / "misread/season_unbalanced.csv")
    fit = dc.fit(matches, method="laplace", draws=50)
    with pytest.raises(dc.BayesDCError, match=r"no round robin.*fixtures="):
        dc.simulate(fit, "league")
    rest = matches[20:40][["home_team", "away_team"]]
    assert set(dc.simulate(fit, "league", n=50, fixtures=rest).standings()["matches"]) == {10}
    with pytest.warns(dc.BayesDCWarning, match="has 6 matches, and a team had 10"):
        dc.simulate(fit, "league", n=50, fixtures=rest[:4])


@pytest.mark.parametrize(
    ("teams", "meetings", "share", "pause", "labelled", "promotion"),
    [
        (4, 2, 0.3, 0, False, False),
        (4, 4, 1, 70, False, True),
        (7, 3, 0.6, 40, True, False),
        (9, 2, 1, 30, False, False),
        (12, 3, 0.9, 70, False, False),
        (14, 4, 0.3, 26, True, True),
    ],
)
def test_a_round_robin_is_found_from_the_season_before(teams, meetings, share, pause, labelled, promotion):
    before, now = CLUBS[:teams], CLUBS[promotion : teams + promotion]
    weeks = rounds(now, meetings)
    step, played = min(7, 190 // len(weeks)), max(int(share * len(weeks)), 4)
    last = dated(rounds(before, meetings), "2023-08-05", step, season="2023/24" if labelled else "")
    this = dated(weeks[:played], "2024-08-03", step, season="2024-25" if labelled else "")
    this.loc[len(this) * 2 // 3 :, "date"] += pd.Timedelta(days=pause)
    season = found(last, this)
    assert (season.groups[""], *size(season)[1:]) == (now, meetings, len(this))


def test_with_nothing_to_go_on_it_is_home_and_away_and_says_so():
    season = found(dated(rounds(CLUBS[:18], 1), "2024-08-03"))
    assert size(season) == (18, 2, 153)
    assert "assumed" in season.notes[0]


def test_a_fixture_list_outranks_the_season_before():
    weeks = rounds(CLUBS[:6], 4)
    tables = dated(rounds(CLUBS[:6], 2), "2023-08-05"), dated(weeks[:3], "2024-08-03")
    assert size(found(*tables, unplayed(weeks[3:], "2024-08-24"))) == (6, 4, 9)
    assert size(found(*tables, unplayed(weeks[3:5], "2024-08-24"))) == (6, 2, 9)  # only a look ahead
    assert size(found(*tables, unplayed(weeks, "2024-08-03", given=True).assign(date=pd.NaT))) == (6, 4, 9)


def test_the_season_column_parts_seasons_that_no_break_does():
    weeks = rounds(CLUBS[:6], 2)
    assert size(
        found(dated(weeks, "2024-03-02", season="Spring"), dated(weeks[:5], "2024-05-11", season="Summer"))
    ) == (6, 2, 15)


@pytest.mark.parametrize(
    "before",
    [
        dated(rounds(CLUBS[:18], 2)[:25], "2019-09-21"),  # abandoned in March 2020
        dated(rounds(CLUBS[:18], 2)[17:], "2020-02-01"),  # the file begins half-way
        dated(rounds(CLUBS[:18], 2), "2019-08-31").drop([17, 60]),
    ],
)
def test_an_incomplete_earlier_season_is_no_other_format(before):
    this = dated(rounds(CLUBS[1:19], 2)[:9], "2020-08-22")
    assert size(found(before, this)) == (18, 2, 81)


def split(first, played=None, labels=("League", "League", "League")):
    whole, upper, lower = rounds(CLUBS[:8], 2), rounds(CLUBS[:4], 2), rounds(CLUBS[4:8], 2)
    later = pd.Timestamp(first) + pd.Timedelta(weeks=14)
    parts = zip((whole, upper, lower), (first, later, later), labels, strict=True)
    table = pd.concat(dated(weeks, day, competition=label) for weeks, day, label in parts)
    return table.sort_values("date", kind="stable")[:played]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ([split("2023-08-05"), split("2024-08-03", 20)], "split into groups after 14 matches each"),
        ([split("2023-08-05", labels="LUD"), split("2024-08-03", 20, "LUD")], "split into groups"),
        (
            [
                split("2023-08-05"),
                dated([[("Club D", "Club E")]], "2024-01-01", competition="League"),
                split("2024-08-03", 20),
            ],
            "split into",
        ),
        ([split("2024-08-03", 70, "LUD")], "splits into groups"),
        ([dated(rounds(CLUBS[:6], 4)[:12], "2024-08-03")], "more than once at the same ground"),
        ([dated(rounds(CLUBS[:10], 2), "2024-07-20")], "league of 10 teams"),  # it may be at its winter break
        ([dated(rounds(CLUBS[:10], 4), "2024-07-20")[:93]], "meetings="),  # or just past it
        ([dated(rounds(CLUBS[:12], 2), "2024-07-20", step=11)], "league of 12 teams"),  # or about to split
        ([dated(rounds(CLUBS, 2)[:10], "2024-08-03")], "league of 26 teams"),
        ([dated(rounds(CLUBS[at : at + 6], 2), "2024-08-03") for at in (0, 6)], "within conferences"),
        ([dated(rounds(CLUBS[:6], 4), "2023-08-05"), dated(rounds(CLUBS[:8], 1), "2024-08-03")], "this one has 8"),
        ([dated(rounds(CLUBS[:6], 2), "2023-08-05"), dated(rounds(CLUBS[:6], 3)[:12], "2024-08-03")], "more often"),
        ([dated(rounds(CLUBS[:8], 2), "2023-08-05"), dated(rounds(CLUBS[2:9], 1)[:2], "2024-08-03")], "New: Club I"),
        ([dated(rounds(CLUBS[:6], 8), "2023-08-05", step=14)], "too long for one season"),
    ],
)
def test_a_format_that_cannot_be_inferred_is_refused_with_the_cause(tables, message):
    with pytest.raises(dc.BayesDCError, match=message):
        found(*tables)


def test_named_teams_pick_their_division_where_no_label_does():
    before = [dated(rounds(teams, 4), "2023-08-05") for teams in (CLUBS[:6], CLUBS[6:12])]
    upper, lower = [*CLUBS[:5], CLUBS[6]], [CLUBS[5], *CLUBS[7:12]]
    now = [dated(rounds(teams, 4)[:7], "2024-08-03") for teams in (upper, lower)]
    with pytest.raises(dc.BayesDCError, match="meetings="):
        found(*before, *now, teams=upper)
    assert size(found(*before, *now, teams=upper, meetings=4)) == (6, 4, 21)
    assert size(found(*before, teams=upper, meetings=4, days_on=60)) == (6, 4, 0)


def test_a_long_break_before_a_split_starts_no_season():
    first, later = dated(rounds(CLUBS[:12], 2), "2024-07-20", step=12), dated(rounds(CLUBS[:6], 2)[:1], "2025-05-10")
    assert len(found(first, later, competition="danish-superliga").matches) == 135


def test_a_season_that_stopped_long_ago_is_pointed_out():
    matches = as_known(dated(rounds(CLUBS[:18], 2)[:7], "2020-01-25"))
    with pytest.warns(dc.BayesDCWarning, match="stops unfinished on 2020-03-07"):
        find_season(read_rules("league"), matches, pd.Timestamp("2020-08-01"), [], None)


def test_a_second_spelling_is_no_extra_team():
    matches = dated(rounds(CLUBS[:10], 2)[:12], "2024-08-03")
    matches.loc[30, "home_team"] += "x"
    with pytest.raises(dc.BayesDCError, match="x' has 1"):
        found(matches)


def test_later_stages_and_earlier_names_belong_to_the_league_and_a_cup_does_not(rules):
    own = rules('events.champion = ["1"]\ntable = { meetings = 3, tie_breaks = [] }')
    weeks = rounds(CLUBS[:8], 2)
    cup = dated([[("Club A", "Club B")], [("Club A", "Club C")]], "2024-09-04", step=70, competition="Cup")
    season = found(split("2024-08-03", 64, "LUD"), cup, division="L", competition=own)
    assert season.matches["competition"].value_counts().to_dict() == {"L": 56, "U": 4, "D": 4}
    renamed = (
        dated(rounds(CLUBS[:8], 4), "2023-08-05", competition="Old"),
        dated(weeks, "2024-08-03", competition="New"),
    )
    assert size(found(*renamed)) == (8, 4, 56)


def test_play_offs_are_listed_and_any_other_extra_result_is_kept_to_be_refused():
    table, after = dated(rounds(CLUBS[:8], 2), "2024-08-03"), "2024-11-12"
    guests = dated([[("Club H", "Visitors")], [("Visitors", "Club H")]], after)
    season = found(table, guests, dated([[("Club A", "Club B")]], after, round="Final"))
    assert size(season) == (8, 2, 56)
    assert "Club H 1-0 Visitors" in season.notes[-1]
    extra = pd.concat([table, dated([[("Club A", "Club B")]], after)]).drop(columns="given")
    with pytest.raises(dc.BayesDCError, match="fits Club A 1-0 Club B"):
        dc.simulate(dc.fit(extra, method="laplace", draws=50), "league", n=50, meetings=2)


@pytest.mark.parametrize(("teams", "meetings", "step"), [(10, 2, 16), (10, 4, 5), (18, 2, 5)])
def test_a_season_that_is_long_in_days_or_in_matches_is_taken_as_over(teams, meetings, step):
    table = dated(rounds(CLUBS[:teams], meetings), "2024-08-03", step)
    assert size(found(table)) == (teams, meetings, len(table))


def test_awarded_results_and_those_older_than_the_ratings_count_in_the_table(league):
    matches = league.matches.assign(awarded=league.matches.index == 900)
    fit = dc.fit(matches, dc.Model(history_days=60), as_of="2026-01-01", method="laplace", draws=50)
    assert len(fit.matches) < 100
    assert dc.simulate(fit, "league", n=50).standings()["played"].sum() == 400


@pytest.mark.parametrize(
    ("first", "label", "message"),
    [
        ("2020-05-20", "Shield", "runs from 2020-06-01 to 2020-06-30.*Club A 1-0 Club D"),
        ("2020-12-01", "Shield", "not counted"),
        ("2020-06-02", "The Shield", "labelled 'The Shield'"),
    ],
)
def test_results_that_just_miss_a_tournament_are_pointed_out(rules, first, label, message):
    shield = rules(
        f"known_as = ['Shield']\nstart = 2020-06-01\nend = 2020-06-30\nteams = {CLUBS[:4]}\n"
        "events.champion = ['1']\ntable = { meetings = 1, tie_breaks = [] }"
    )
    weeks = rounds(CLUBS[:4], 1)
    others = dated(weeks, "2016-06-01", competition="Shield"), dated(weeks, "2020-05-10", competition="Friendly")
    with pytest.warns(dc.BayesDCWarning, match=message) as warned:
        season = found(*others, dated(weeks[:1], first, competition=label), teams=CLUBS[:4], competition=shield)
    assert (len(season.matches), len(warned)) == (0, 1)


def test_recent_real_seasons_are_right_or_refused(real):
    outcomes = sweep(real, {"No season column": (2, False)}, last=2)
    assert set(outcomes.query("plain and when == 'Half'")["outcome"]) == {"Right"}
    assert set(outcomes.query("not plain")["outcome"]) == {"Refused"}
    assert "Wrong" not in set(outcomes["outcome"])


def fit_of(*tables, **options):
    matches = pd.concat(tables, ignore_index=True).drop(columns="given")
    return dc.fit(matches, method="laplace", draws=50, **options)


@pytest.mark.filterwarnings("ignore::bayes_dc.BayesDCWarning")
@pytest.mark.parametrize(
    ("options", "both_lists"),
    [({"competition": "premier-league"}, True), ({"competition": "league", "division": "E0"}, False)],
)
def test_next_seasons_fixtures_without_a_label_are_the_season_that_is_played(options, both_lists):
    top, second = [f"Top {club}" for club in CLUBS[:20]], [f"Second {club}" for club in CLUBS[:24]]
    next_top, next_second = [*second[:3], *top[3:]], [*top[:3], *second[3:]]
    tables = [
        dated(rounds(top, 2)[:35], "2024-08-17", competition="E0"),
        dated(rounds(second, 2), "2024-08-10", step=6, competition="E1"),
        unplayed(rounds(next_top, 2), "2025-08-16"),
        unplayed(rounds(next_second, 2), "2025-08-09", step=6)[: None if both_lists else 0],
    ]
    standings = dc.simulate(fit_of(*tables), n=50, **options).standings()
    assert (sorted(standings["team"]), standings["played"].sum()) == (sorted(next_top), 0)


@pytest.mark.parametrize(
    ("teams", "name", "cause"),
    [
        (16, "First", "league of 16"),
        (18, "B1", "belgian"),
        (18, "Apertura", "half"),
    ],
)
def test_a_league_that_may_not_be_home_and_away_is_asked_about(teams, name, cause):
    opening = dated(rounds(CLUBS[:teams], 1)[:6], "2024-08-03", competition=name)
    with pytest.raises(dc.BayesDCError, match=f"{cause}.*meetings=2"):
        found(opening)


def test_the_meetings_can_be_stated():
    fit = fit_of(dated(rounds(CLUBS[:12], 1)[:6], "2024-08-03"))
    assert set(dc.simulate(fit, "league", n=50, meetings=3).standings()["matches"]) == {33}


@pytest.mark.parametrize(("competition", "meetings"), [("premier-league", 4), ("league", 0), ("league", 1.5)])
def test_meetings_must_be_a_count_that_the_rules_leave_open(league_fit, competition, meetings):
    with pytest.raises(dc.BayesDCError, match="meetings"):
        dc.simulate(league_fit, competition, n=50, meetings=meetings)


@pytest.mark.parametrize("as_of", ["2025-08-20", "2025-10-20"])
def test_a_club_that_withdrew_leaves_the_table(cases, as_of):
    fit = dc.fit(cases / "meaning/withdrawn_club.csv", as_of=as_of, method="laplace", draws=50)
    others = sorted(set(fit.teams) - {"Eskholt"})
    for teams in [], others:
        simulation = dc.simulate(fit, "league", n=50, teams=teams)
        assert simulation.standings().set_index("team")["matches"].to_dict() == dict.fromkeys(others, 8)
        assert "Withdrawn, and left out with all results: Eskholt." in simulation.notes()


def test_whether_a_withdrawn_clubs_results_stand_is_asked(cases):
    rows = pd.read_csv(cases / "meaning/withdrawn_club.csv").replace("annulled", "FT")
    others = ["Aldervik", "Brackwater", "Corvane", "Dunmarrow", "Fenwyke"]
    known = dc.read_matches(rows).assign(given=False)
    with pytest.raises(dc.BayesDCError, match=r"'Eskholt' has 6.*withdrawn.*teams="):
        found(known)
    for listed in known, known[~known["cancelled"]]:
        assert size(found(listed, teams=others))[::2] == (5, 12)


def test_cup_ties_just_after_the_latest_round_are_not_league_results():
    league = dated(rounds(CLUBS[:18], 2)[:20], "2024-08-17", competition="First")
    cup = dated([[("Club A", "Club B"), ("Club C", "Club D")]], "2025-01-04", competition="Cup")
    assert size(found(league, cup, division="First")) == (18, 2, 180)


def test_an_apertura_and_a_clausura_are_seasons_of_their_own():
    weeks = rounds(CLUBS[:18], 2)
    year = (
        dated(weeks[:17], "2024-07-06", competition="Apertura"),
        dated(weeks[17:24], "2025-01-11", competition="Clausura"),
    )
    once = with_meetings(read_rules("league"), 1)
    matches, as_of = as_known(pd.concat(year)), pd.Timestamp("2025-03-01")
    for division, played in (None, 63), ("Clausura", 63), ("Apertura", 153):
        assert size(find_season(once, matches, as_of, [], division)) == (18, 1, played)


def test_fixtures_from_another_source_carry_the_season_on():
    weeks = rounds(CLUBS[:18], 2)
    tables = dated(weeks[:17], "2024-08-24", competition="D1"), unplayed(weeks[17:], "2025-01-18", competition="Liga")
    assert size(found(*tables)) == (18, 2, 153)


def test_a_whole_new_list_ends_an_unfinished_season_of_the_same_clubs():
    weeks = rounds(CLUBS[:18], 2)
    assert size(found(dated(weeks[:31], "2024-09-14"), unplayed(weeks, "2025-07-26"))) == (18, 2, 0)


@pytest.mark.filterwarnings("ignore::bayes_dc.BayesDCWarning")
def test_a_full_list_shows_the_format_though_a_match_was_postponed():
    matches = dc.example_league(teams=10, seasons=1).matches
    matches.loc[7, ["home_goals", "away_goals"]] = pd.NA
    fit = dc.fit(matches, as_of="2025-10-20", method="laplace", draws=10)
    assert len(dc.simulate(fit, "league", n=100).matches()) == 90
