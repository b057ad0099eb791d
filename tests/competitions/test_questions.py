"""What-ifs, joint and conditional chances, the importance of a match, what is certain, and drift."""

import pickle
import re
import warnings
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import bayes_dc as dc
from bayes_dc.competitions.questions.fixtures import competition_fixtures
from bayes_dc.maths.scores import log_probability
from tests.competitions.invented import assert_within_noise, chances, made_fit, results, uneven_fit
from tests.competitions.test_bands import exact_chances
from tests.competitions.test_engine import grid, settle
from tests.competitions.test_results import CUP, GROUPS

N = 50_000
PAIR = """
    teams = ["A", "B"]
    events.champion = ["1"]
    table = { meetings = 2, tie_breaks = ["goal_difference"] }"""
FINAL = """
    teams = ["A", "B", "C", "D"]
    events.champion = ["W3"]
    knockout = [
        { name = "semi_final", ties = { 1 = ["A", "B"], 2 = ["C", "D"] } },
        { name = "final", ties.3 = ["W1", "W2"] },
    ]"""


@pytest.fixture(scope="module")
def doubtful():
    """A is much the stronger under one draw, and much the weaker under the other."""
    return made_fit("ABCD", np.array([[0.8, -0.8], [0, 0], [0, 0], [0, 0]]))


@pytest.fixture(scope="module")
def season(league_fit):
    return dc.simulate(league_fit, "premier-league", n=10_000)


def test_a_condition_learns_about_the_ratings_and_a_what_if_does_not(rules, doubtful):
    at_home, away = (np.array([settle(grid(doubtful, draw, "A", "B", host), 0) for draw in (0, 1)]) for host in "AB")
    simulation = dc.simulate(doubtful, rules(PAIR), n=N, drift=0).given("A beats B")
    what_if = dc.simulate(doubtful, rules(PAIR), results(("A", "B", None, None, "A")), n=N, drift=0)
    for each, exact in (simulation, at_home @ away / at_home.sum()), (what_if, away.mean()):
        assert_within_noise(each.points().query("team == 'A' and points == 6")["probability"], exact, each.n)
    assert_within_noise(simulation.n / N, at_home.mean(), N)
    assert any(note.startswith("Conditional on A beats B") for note in simulation.notes())
    assert any(note.startswith("What-if") for note in what_if.notes())


@pytest.mark.parametrize("winner", ["A", "B", "draw"])
def test_a_what_if_with_only_a_winner_has_the_models_margins(rules, winner):
    fit = made_fit("ABC", [[0.5], [-0.2], [0]])
    played = results(("B", "A", 0, 2) if winner == "B" else ("B", "A", 2, 0), ("A", "B", None, None, winner))
    simulation = dc.simulate(fit, rules(PAIR), played, n=N, drift=0)
    cells = grid(fit, 0, "A", "B", "A")
    margin = np.subtract(*np.indices(cells.shape))
    # The two end level on points unless it is a draw, and then the margin decides against the 2-0.
    own = {"A": margin, "B": -margin, "draw": 0 * margin}[winner]
    exact = 0 if winner == "draw" else (cells[own > 2].sum() + cells[own == 2].sum() / 2) / cells[own > 0].sum()
    assert_within_noise(chances(simulation)["champion"]["B" if winner == "B" else "A"], exact, N)


def test_in_a_knockout_round_a_winner_alone_goes_through(rules, equals):
    simulation = dc.simulate(equals, rules(FINAL), results(("B", "A", None, None, "A"), ("C", "D", 0, 1)), n=2000)
    assert chances(simulation)["final"].tolist() == [1, 0, 0, 1]
    assert simulation.fixtures().query("stage == 'final'")[["home_team", "away_team"]].to_numpy().tolist() == [
        ["A", "D"]
    ]
    with pytest.raises(dc.BayesDCError, match="name the team that goes through"):
        dc.simulate(equals, rules(FINAL), results(("B", "A", None, None, "draw")))


def test_joint_and_conditional_chances_come_from_the_same_runs(season):
    table = chances(season)
    first, second = table["relegated"].nlargest(2).index
    both = season.chance(f"{first} relegated", f"{second}: relegated").iloc[0]
    given = season.chance(f"{first} relegated", given=f"{second} relegated").iloc[0]
    only_first = season.chance(f"{first} relegated", f"{second} not relegated").iloc[0]
    assert [both.kind, given.kind] == ["joint", "conditional"]
    assert both.probability + only_first.probability == pytest.approx(table["relegated"][first])
    assert given.probability * table["relegated"][second] == pytest.approx(both.probability)
    assert chances(season.given(f"{second} relegated"))["relegated"][first] == given.probability
    assert given.lower < given.probability < given.upper


def test_a_conditional_band_is_that_of_the_draws_weighted_by_the_condition(rules):
    fit = uneven_fit("ABCD", draws=1000, doubt=0.25)
    no_extra_time = rules(FINAL.replace("{ name", "{ extra_time = false, name"))
    simulation = dc.simulate(fit, no_extra_time, results(("C", "D", 1, 0)), n=400_000, drift=0)
    reach, win = (exact_chances(fit, rival) for rival in "BC")
    exact = np.quantile(win, [0.05, 0.95], weights=reach, method="inverted_cdf")
    row = simulation.chance("A champion", given="A wins").iloc[0]
    assert [row.lower, row.upper] == pytest.approx(exact, abs=0.02)


def test_the_importance_of_a_round_is_its_conditional_chances(season, league_fit):
    table = season.importance()
    matches = table.drop_duplicates(["home_team", "away_team"])
    assert (len(matches), len(table)) == (10, 10 * 2 * 3)
    assert set(matches["date"]) == {league_fit.fixtures["date"].min()}
    top = table.iloc[0]
    assert top.swing == table["swing"].max() > 5 * top.mc_error
    for verb, column in {"beats": "if_home_win", "draws with": "if_draw", "loses to": "if_away_win"}.items():
        row = season.chance(f"{top.team} {top.event}", given=f"{top.home_team} {verb} {top.away_team}")
        assert row["probability"].item() == top[column]
    everyone = season.importance("champion", (top.home_team, top.away_team), all_teams=True)
    np.testing.assert_allclose(everyone[["probability", "if_home_win", "if_draw", "if_away_win"]].sum(), 1)


def test_the_importance_of_a_tie_is_that_of_going_through(rules, equals):
    simulation = dc.simulate(equals, rules(FINAL), n=20_000)
    row = simulation.importance("champion").set_index("team").loc["A"]
    assert row.if_away_win == 0
    assert np.isnan(row.if_draw)
    assert row.swing == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("format_", ["legs = 2, away_goals = true", "best_of = 3"])
def test_a_match_that_does_not_end_its_tie_is_judged_by_its_own_result(rules, equals, format_):
    cup = rules(FINAL.replace('"semi_final",', f'"semi_final", extra_time = false, {format_},'))
    simulation = dc.simulate(equals, cup, n=N, drift=0)
    if_level = 0.5 if "best_of" in format_ else 0
    exact = settle(grid(equals, 0, "A", "B", "A"), if_level)
    assert_within_noise(simulation.chance("B loses to A")["probability"], exact, N)
    row = simulation.importance("final", [("A", "B")]).set_index("team").loc["A"]
    assert 0.1 < row.if_away_win < 0.5 < row.if_home_win < 0.9


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda s: s.chance("Aldervick champion"), "did you mean 'Aldervik'"),
        (lambda s: s.chance("Aldervik champions"), "did you mean 'champion'"),
        (
            lambda s: s.chance("Aldervik beats Nobody"),
            "'Nobody', in the question, is not among the teams of Premier League",
        ),
        (lambda s: s.chance(("Aldervik champion", 1)), "piece of text"),
        (lambda s: s.chance(), "at least one condition"),
        (lambda s: s.given("Aldervik champion", "Corvane champion"), "None of the 10,000 runs"),
        (lambda s: s.importance("title"), "Unknown event"),
        (lambda s: s.standings(stage="split"), "Unknown table"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused(season, ask, message):
    with pytest.raises(dc.BayesDCError, match=re.escape(message)):
        ask(season)


def test_out_is_told_from_unlikely(rules):
    fit = made_fit("ABCD", [[-3], [2], [0], [0]], [[-3], [2], [0], [0]])
    league = rules("""
        teams = ["A", "B", "C", "D"]
        events = { champion = ["1"], top_three = ["1..3"] }
        table = { meetings = 2, tie_breaks = [] }""")
    beaten = [("B", "D", 1, 0), ("D", "B", 0, 1), ("C", "D", 1, 0), ("D", "C", 0, 1), ("B", "C", 1, 0)]
    simulation = dc.simulate(fit, league, results(*beaten), n=2000)
    status = simulation.status().pivot(index="team", columns="event", values="status")
    assert chances(simulation)["champion"]["A"] == 0
    assert status["champion"].tolist() == ["open", "open", "open", "out"]
    assert status["top_three"].tolist() == ["open", "certain", "open", "open"]


def test_a_knocked_out_team_is_out_and_the_bracket_shows_who_is_left(rules, equals):
    simulation = dc.simulate(equals, rules(CUP), results(*GROUPS, ("A", "E", 1, 0)), n=4000)
    status = simulation.status().set_index(["event", "team"])["status"]
    assert status["final"].to_dict() == {"A": "certain", "B": "open", "D": "open", "C": "out", "E": "out", "F": "out"}
    final = simulation.bracket().query("round == 'final'").set_index("team")
    assert final["feeds_from"].to_dict() == {"A": "1", "B": "2", "D": "2"}
    assert final["wins"].to_dict() == chances(simulation)["champion"][["A", "B", "D"]].to_dict()
    assert pickle.loads(pickle.dumps(simulation)).matches().equals(simulation.matches())
    assert simulation.matches().groupby("stage")["home_goals"].count().to_dict() == {"table": 6, "semi_final": 1}


@pytest.mark.parametrize("seed", [0, 3, 5])
def test_nothing_that_is_proved_is_ever_contradicted(rules, equals, seed):
    rng = np.random.default_rng(seed)
    text = rules("""
        teams = ["A", "B", "C", "D", "E", "F"]
        events = { champion = ["W1"], second = ["L1"], upper = ["1..3"], down = ["6"], led = ["table:1..2"] }
        table = { meetings = 2, tie_breaks = ["goals"] }
        stage = [{ name = "split", split = [3, 3], carry = "half_up", meetings = 1, tie_breaks = ["rounding"] }]
        knockout = [{ name = "decider", only_if_level = true, event = false, ties.1 = ["1", "2"] }]""")
    pairs = rng.permutation(list(permutations(range(6), 2)))[: 25 + seed]
    played = [("ABCDEF"[a], "ABCDEF"[b], *rng.poisson([(6 - a) ** 2 / 8, (6 - b) ** 2 / 8])) for a, b in pairs]
    simulation = dc.simulate(equals, text, results(*played), n=10_000)
    by_status = simulation.table().merge(simulation.status()).groupby("status")["probability"]
    assert by_status.max()["out"] == 0
    assert by_status.min()["certain"] == 1


def test_a_tournaments_fixtures_are_at_their_real_venues(real, world_fit):
    truth = pd.read_csv(real / "competitions" / "wc2026_fixtures.csv").dropna(subset="group")
    hosts = {
        frozenset((row.home, row.away)): row.venue_country if row.venue_country in (row.home, row.away) else None
        for row in truth.itertuples()
    }
    fixtures = competition_fixtures("world-cup-2026")
    found = {
        frozenset((row.home_team, row.away_team)): None if row.neutral else row.home_team
        for row in fixtures.itertuples()
    }
    assert found == hosts
    assert len(world_fit.predict(fixtures).prices()) == 3 * 72


def test_a_host_that_is_listed_second_is_at_home_in_the_fixtures(rules):
    fixtures = competition_fixtures(rules(FINAL + '\nvenue = "B"'), aliases={"A": "Alpha"})
    assert fixtures[["home_team", "away_team", "neutral"]].to_numpy().tolist() == [
        ["B", "Alpha", False],
        ["C", "D", True],
    ]
    with pytest.raises(dc.BayesDCError, match="takes its teams from the data"):
        competition_fixtures("premier-league")


def test_the_fixtures_keep_their_covariates_and_the_table_marks_an_adjusted_team(league):
    matches = league.matches.assign(rest=np.arange(len(league.matches)) % 5)
    fit = dc.fit(matches, dc.Model(match_covariates="rest"), as_of="2026-04-01", method="laplace", draws=8)
    simulation = dc.simulate(fit.adjust(attack={"Corvane": 0.1}), "league", n=50, order=None, new_teams=None)
    both = simulation.fixtures().merge(fit.fixtures, on=["home_team", "away_team"])
    assert both["rest_x"].tolist() == both["rest_y"].tolist() != []
    assert set(simulation.table().query("adjusted")["team"]) == {"Corvane"}


def test_drift_widens_final_points_and_not_the_band():
    teams = [f"Club {number}" for number in range(12)]
    fit = made_fit(teams, np.zeros((1, 200)))
    options = {"teams": teams, "start": "1990-01-01", "meetings": 2, "n": 50_000}
    still, moving = (dc.simulate(fit, "league", drift=drift, **options) for drift in (0, 0.4))
    widths = [(each.standings()["points_upper"] - each.standings()["points_lower"]).mean() for each in (still, moving)]
    assert widths[1] > 1.2 * widths[0]
    assert moving.table().eval("upper - lower").mean() < 0.015
    assert moving.standings()["expected_points"].mean() == pytest.approx(
        still.standings()["expected_points"].mean(), rel=0.01
    )
    with pytest.raises(dc.BayesDCError, match="drift is the standard deviation"):
        dc.simulate(fit, "league", drift=-1)


@pytest.mark.parametrize("days", [3, 200])
def test_drift_has_the_variance_that_it_states(rules, equals, days):
    fixture = results(("A", "B")).assign(date=equals.as_of + pd.Timedelta(days=days))
    once = rules('teams = ["A", "B"]\nevents.champion = ["1"]\ntable = { meetings = 1, tie_breaks = [] }')
    simulation = dc.simulate(equals, once, fixtures=fixture, n=N, drift=0.5)
    variance, rates = 0.5**2 * days / 365, equals.rates(fixture.assign(neutral=False))
    nodes, weights = np.polynomial.hermite_e.hermegauss(15)
    edge = np.exp(nodes * np.sqrt(2 * variance))
    home, away = rates.home[0, 0] * edge / np.exp(variance), rates.away[0, 0] / edge / np.exp(variance)
    level = np.arange(30)[:, None]
    exact = np.exp(log_probability(level, level, home, away, -0.1)).sum(axis=0) @ weights / weights.sum()
    assert_within_noise(simulation.chance("A draws")["probability"], exact, N)


def test_rates_need_not_factorise_and_may_depend_on_the_date(rules):
    """Each team beats the next in a circle, until the order is reversed in 1991."""
    ring = results(("A", "B", 1, 0), ("B", "C", 1, 0), ("C", "A", 1, 0)).assign(date="1989-12-31")

    def rates(posterior, fixtures):
        follows = (fixtures["home_team"] + fixtures["away_team"]).isin(["AB", "BC", "CA"])
        edge = xr.DataArray(np.where(follows == (fixtures["date"] < "1991"), 5.0, -5.0), dims="fixture")
        return np.exp(edge * posterior["size"] - 2), np.exp(-edge * posterior["size"] - 2)

    draws = xr.Dataset(
        {name: (["chain", "draw"], np.full((1, 8), value)) for name, value in {"size": 1.0, "rho": 0.0}.items()}
    )
    with warnings.catch_warnings(action="ignore"):  # draws that are all the same cannot be checked
        fit = dc.Fit.from_idata(draws, ring, rates=rates)
    cup = rules("""
        teams = ["A", "B", "C"]
        events.champion = ["W2"]
        knockout = [{ name = "first", ties.1 = ["A", "B"] }, { name = "final", ties.2 = ["W1", "C"] }]""")
    assert chances(dc.simulate(fit, cup, n=500))["champion"]["C"] == 1
    fixtures = results(("A", "B"), ("B", "A")).assign(date=["1990-06-01", "1991-06-01"])
    assert dc.simulate(fit, rules(PAIR), fixtures=fixtures, n=500).points()["points"].tolist() == [3, 3]


def test_a_tie_between_leagues_that_no_result_links_is_warned_of(rules):
    apart = results(*[(*pair, 1, 0) for league in ("ABX", "CDY") for pair in combinations(league, 2)])
    with pytest.warns(dc.BayesDCWarning, match="2 groups"):
        fit = dc.fit(apart.assign(date="1989-12-31"), method="laplace", draws=8, progress=False)
    with pytest.warns(dc.BayesDCWarning, match="No result links the teams in A v C"):
        dc.simulate(fit, rules(FINAL), n=50)


@pytest.fixture(scope="module")
def two_leagues():
    """A fit of two leagues with unlike goal levels and a covariate, and the fixtures that it has left."""
    rng, tables = np.random.default_rng(1), []
    for league, teams, goals in ("Upper", "ABCD", 0.8), ("Lower", "EFGH", 2.4):
        table = pd.DataFrame(list(permutations(teams, 2)) * 8, columns=["home_team", "away_team"])
        rain = rng.integers(2, size=len(table))
        home, away = rng.poisson(goals * np.exp([0.3 - rain, -rain]))
        days = pd.date_range(end="2020-04-20", periods=len(table), freq="2D")
        tables.append(table.assign(date=days, competition=league, rain=rain, home_goals=home, away_goals=away))
    coming = results(("E", "F"), ("F", "E")).assign(date=pd.date_range("2020-06-02", periods=2), rain=[3, -1])
    matches = pd.concat([*tables, coming.assign(competition="Lower")], ignore_index=True)
    model = dc.Model(match_covariates="rain")
    with warnings.catch_warnings(action="ignore"):  # no result links the leagues
        return dc.fit(matches, model, as_of="2020-06-01", method="laplace", draws=25, progress=False)


@pytest.mark.parametrize(
    "stage", ["meetings = 2, tie_breaks = [], event = true", 'name = "final", legs = 2, ties.1 = ["F", "E"]']
)
@pytest.mark.parametrize("given", [False, True], ids=["the fit's fixtures", "given, in the other league"])
def test_a_known_fixture_is_played_as_it_is_predicted(rules, two_leagues, stage, given):
    fixtures = two_leagues.fixtures.assign(competition="Upper", rain=[-1, 2]) if given else two_leagues.fixtures
    path = rules(f'teams = ["E", "F"]\nstart = 2020-06-01\nstage = [{{ {stage} }}]')
    simulation = dc.simulate(two_leagues, path, fixtures=fixtures if given else None, n=N, drift=0)
    predicted = two_leagues.predict(fixtures).prices()["probability"]
    played = [simulation.chance(f"E {verb}")["probability"].item() for verb in ("wins", "draws", "loses")]
    assert_within_noise(played, predicted[:3], N)
    np.testing.assert_allclose(two_leagues.predict(simulation.fixtures()).prices()["probability"], predicted)


def test_a_function_of_the_users_is_asked_for_each_known_fixture_with_all_its_columns(rules):
    ring = results(("A", "B", 1, 0), ("B", "C", 1, 0), ("C", "D", 1, 0), ("D", "A", 1, 0)).assign(date="1989-12-31")
    coming = results(("A", "B"), ("C", "D")).assign(
        date=["1990-02-01", "1990-02-02"], home_rest=[3, 4], away_rest=[5, 6]
    )
    asked = []

    def rates(posterior, fixtures):
        asked.append(fixtures)
        rest = (xr.DataArray(fixtures[name].to_numpy(), dims="fixture") for name in ("home_rest", "away_rest"))
        return [posterior["size"] * days / 4 for days in rest]

    draws = xr.Dataset({"size": (["chain", "draw"], np.ones((1, 8))), "rho": (["chain", "draw"], np.zeros((1, 8)))})
    with warnings.catch_warnings(action="ignore"):  # draws that are all the same cannot be checked
        matches = pd.concat([ring.assign(home_rest=4, away_rest=4), coming], ignore_index=True)
        fit = dc.Fit.from_idata(draws, matches, rates=rates)
    asked.clear()
    dc.simulate(fit, rules(FINAL + '\nvenue = "B"\nstart = 1990-02-01'), n=50)
    known = pd.concat(asked)[["home_team", "away_team", "neutral", "home_rest", "away_rest", "date"]][:2]
    assert known.to_numpy().tolist() == [
        ["B", "A", False, 5, 3, pd.Timestamp("1990-02-01")],
        ["C", "D", True, 4, 6, pd.Timestamp("1990-02-02")],
    ]
