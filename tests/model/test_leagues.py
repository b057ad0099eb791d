"""Leagues' levels, national teams' regions, and what home advantage means among them."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.model.design import Design
from bayes_dc.model.history import History

LEVELS = {"North": 0.35, "South": 0.0, "East": -0.35}
START = pd.Timestamp("2005-08-01")


def play(rows, strength, rng, advantage=0.25):
    table = pd.DataFrame(rows, columns=["day", "home_team", "away_team", "competition", "neutral"])
    gap = table.home_team.map(strength) - table.away_team.map(strength) + advantage / 2 * ~table.neutral
    goals = {"home_goals": rng.poisson(1.3 * np.exp(gap)), "away_goals": rng.poisson(1.3 * np.exp(-gap))}
    return table.assign(date=START + pd.to_timedelta(table.pop("day"), "D"), **goals)


@pytest.fixture(scope="module")
def continent():
    """Three leagues of twelve over four years, and a cup for four clubs of each and four from elsewhere."""
    rng = np.random.default_rng(0)
    strength = {f"{name} {club}": level + rng.normal(0, 0.1) for name, level in LEVELS.items() for club in range(12)}
    strength |= {f"West {club}": -0.7 for club in range(4)}
    entrants, rows = [f"{name} {club}" for name in (*LEVELS, "West") for club in range(4)], []
    for year in range(4):
        for name in LEVELS:
            for turn, (home, away) in enumerate(rng.permutation(list(permutations(range(12), 2)))):
                rows.append((365 * year + 2 * turn, f"{name} {home}", f"{name} {away}", f"{name} Cup", False))
        for turn in range(4):
            for one, other in rng.permutation(entrants).reshape(-1, 2):
                rows.append((365 * year + 60 * turn + 1, one, other, "Super League", False))
                rows.append((365 * year + 60 * turn + 15, other, one, "Super League", False))
    matches = play(rows, strength, rng).drop_duplicates(["date", "home_team", "away_team"])
    in_cup = matches.competition == "Super League"
    countries = {f"{side}_country": matches[f"{side}_team"].str[0].where(in_cup) for side in ("home", "away")}
    return matches.assign(**countries)


@pytest.fixture(scope="module")
def continent_fit(continent):
    return dc.fit(continent, method="laplace")


def design(matches, model=None):
    history = History.of(matches)
    return Design.of(history, model or dc.Model(), history.day[-1] + 1)


def groups(matches):
    return sorted(
        sorted({team.split()[0] for team in teams}) for teams in design(matches).terms.leagues.members.values()
    )


def test_leagues_are_told_from_cups_by_who_plays_whom_and_not_by_name(continent):
    leagues = design(continent).terms.leagues
    assert set(leagues.members) == {"North Cup", "South Cup", "East Cup", "W (in cups)"}
    assert leagues.of_competition["Super League"] == "Super League"


@pytest.mark.parametrize(
    "rename",
    [
        lambda m: m.drop(columns="competition"),
        lambda m: m.assign(competition=m.competition.where(m.competition == "Super League", "First Division")),
        lambda m: m.assign(competition=m.competition + ((m.date - START).dt.days // 365).astype(str)),
    ],
    ids=["no names", "one name for all", "a name for each season"],
)
def test_the_same_leagues_are_found_under_any_names_and_without_countries_no_others(continent, rename):
    assert groups(rename(continent.drop(columns=["home_country", "away_country"]))) == [["East"], ["North"], ["South"]]


def test_one_league_has_no_level(league):
    assert not design(league.matches).terms.leagues.members


def test_a_small_league_is_found_beside_a_large_one(league):
    large = league.matches[["date", "home_team", "away_team", "home_goals", "away_goals"]]
    small = dc.example_league(teams=8).matches[large.columns]
    small = small.assign(home_team="Isle " + small.home_team, away_team="Isle " + small.away_team)
    members = design(dc.read_matches(pd.concat([large, small]))).terms.leagues.members
    assert sorted(map(len, members.values())) == [8, 20]


def test_the_bands_hold_the_leagues_true_strengths(continent_fit):
    table = continent_fit.leagues(ci_prob=0.99).set_index("league")
    assert list(table.index) == ["North Cup", "South Cup", "East Cup", "W (in cups)"]
    truth = np.array([*LEVELS.values(), -0.7]) + 0.07  # ratings sum to zero
    assert ((table.strength_lower < truth) & (truth < table.strength_upper)).all()


def test_one_level_for_all_would_understate_the_gaps(continent, continent_fit):
    pooled = dc.fit(continent, dc.Model(priors=dc.Priors(league_sd=1e-6)), method="laplace")
    errors = [abs(np.ptp(fit.leagues().strength) - 1.05) for fit in (continent_fit, pooled)]
    assert errors[0] < errors[1]


def test_a_new_club_starts_at_the_level_of_its_league_or_country_even_after_saving(continent_fit, tmp_path):
    fit = dc.load(continent_fit.save(tmp_path / "fit.nc"))

    def margin(opponent, **columns):
        fixture = pd.DataFrame({"home_team": ["New"], "away_team": opponent, "neutral": True, **columns})
        rates = fit.rates(fixture)
        return np.log(rates.home / rates.away).mean() / 2

    assert margin("North 5") == pytest.approx(margin("East 5"), abs=0.3)
    cup = {"competition": "Super League", "away_country": "S"}
    assert margin("South 0", home_country="N", **cup) - margin("South 0", home_country="E", **cup) > 0.4


def test_promotion_moves_a_club_to_its_new_league(continent):
    swapped = {"North 9": "South 9", "South 9": "North 9"}
    last = continent.date > START + pd.Timedelta(days=3 * 365)
    teams = {side: continent[side].mask(last, continent[side].replace(swapped)) for side in ("home_team", "away_team")}
    leagues = design(continent.assign(**teams)).terms.leagues
    assert (leagues.of_team["South 9"], leagues.of_team["North 9"]) == ("North Cup", "South Cup")


def test_a_league_with_fewer_seasons_in_the_data_is_not_taken_for_newcomers(continent):
    too_early = (continent.competition == "East Cup") & (continent.date < START + pd.Timedelta(days=700))
    made = design(continent[~too_early & (continent.competition != "Super League")])
    assert not made.prior["team_columns"][:, 0].any()


def test_ties_between_leagues_fade_more_slowly_unless_the_half_life_is_set(continent):
    def first_cup_tie_against_its_neighbours(model):
        made = design(continent, model)
        table = continent.iloc[made.history.row]
        row = np.flatnonzero(table.home_country.notna() & (table.home_country != table.away_country))[0]
        return made.weights[row] / made.weights[0]

    assert first_cup_tie_against_its_neighbours(dc.Model()) > 2
    assert first_cup_tie_against_its_neighbours(dc.Model(300)) == pytest.approx(1, abs=0.01)


@pytest.fixture(scope="module")
def nations():
    """Three continents of sixteen, which mostly play at home, with a whole home advantage of 0.4."""
    rng = np.random.default_rng(1)
    strength = {f"{name} {team}": level + rng.normal(0, 0.25) for name, level in LEVELS.items() for team in range(16)}
    teams, rows = np.array(list(strength)), []
    for month in range(200):
        order = rng.permutation(teams) if month % 6 == 0 else rng.permuted(teams.reshape(3, -1), axis=1)
        competition = "Friendly" if month % 2 else "Qualifying"
        rows += [(32 * month, *pair, competition, bool(rng.random() < 0.3)) for pair in order.reshape(-1, 2)]
    return play(rows, strength, rng, advantage=0.4)


def test_national_teams_fall_into_their_regions(nations):
    assert groups(nations) == [["East"], ["North"], ["South"]]


def advantage(fit):
    fixtures = pd.DataFrame({"home_team": "North 1", "away_team": "South 1", "neutral": [False, True]})
    rates = fit.rates(fixtures.assign(competition="Qualifying"))
    hosted, neutral = np.log(rates.home / rates.away).mean(axis=1)
    return hosted - neutral


def test_home_advantage_is_the_whole_effect_and_zero_removes_it(nations):
    wide = dc.Priors(home_advantage=dc.Normal(0, 1))
    fit = dc.fit(nations, dc.Model(np.inf, wide), method="laplace")
    hosted = nations[~nations.neutral]
    seen = np.log(hosted.home_goals.mean() / hosted.away_goals.mean())
    assert fit.effects().set_index("term")["mean"]["home_advantage"] == pytest.approx(seen, abs=0.03)
    assert advantage(fit) == pytest.approx(seen, abs=0.08)
    without = dc.fit(nations, dc.Model(priors=dc.Priors(home_advantage=0)), method="laplace")
    assert advantage(without) == pytest.approx(0, abs=1e-9)


@pytest.mark.filterwarnings("ignore::bayes_dc.BayesDCWarning")
def test_the_real_leagues_and_confederations_are_found(real):
    clubs = design(dc.read_matches(real / "data/clubs_1993_2025.csv.gz")).terms.leagues
    assert (len(clubs.members), len(clubs.members["E0"]), len(clubs.members["E1"])) == (12, 20, 24)
    region = design(dc.read_matches(real / "data/internationals/results.csv")).terms.leagues.of_team
    neighbours = [("Spain", "Iceland"), ("Japan", "Qatar"), ("Ghana", "Egypt"), ("Brazil", "Chile"), ("Fiji", "Samoa")]
    assert all(region[one] == region[other] for one, other in neighbours)
    assert len({region[one] for one, _ in neighbours}) == 5


def renamed(matches, suffix, competition, days=0):
    teams = {side: matches[side] + suffix for side in ("home_team", "away_team")}
    return matches.assign(**teams, competition=competition, date=matches["date"] + pd.Timedelta(days=days))


def weights_of(competition, *tables, model=None):
    fit = dc.fit(pd.concat(tables, ignore_index=True), model, as_of="2026-01-01", method="laplace", draws=50)
    return np.asarray(fit.weights)[fit.matches["competition"] == competition]


@pytest.mark.filterwarnings("ignore::bayes_dc.BayesDCWarning")
def test_each_league_has_its_own_off_season(league):
    winter, summer = renamed(league.matches, "", "Winter"), renamed(league.matches, " IF", "Summer", -150)
    # The half-life follows how often all the teams play, so it moves a little.
    assert weights_of("Winter", winter, summer) == pytest.approx(weights_of("Winter", winter), rel=0.03)
    assert weights_of("Summer", winter, summer) == pytest.approx(weights_of("Summer", summer), rel=0.03)


def test_a_cup_in_the_summer_leaves_the_off_season(league):
    matches = renamed(league.matches, "", "League")
    days = pd.date_range("2024-06-15", "2025-12-01", freq="30D") + pd.Timedelta(days=1)
    cup = matches[: len(days)].assign(date=days, competition="Cup")
    assert weights_of("League", matches, cup) == pytest.approx(weights_of("League", matches), rel=0.03)


def test_a_division_whose_results_stop_keeps_the_calendar_of_the_one_above(league):
    upper, lower = renamed(league.matches, "", "Upper"), renamed(league.matches, " Town", "Lower")[:380]
    upper[380:] = upper[380:].replace("Aldervik", "Aldervik Town")
    alike = {"model": dc.Model(off_season_days=120)}
    assert weights_of("Lower", upper, lower, **alike) == pytest.approx(weights_of("Upper", upper, lower, **alike)[:380])


def test_a_lone_league_that_changes_its_name_is_fitted_as_if_it_had_not(league, league_fit):
    is_earlier = league.matches["date"] < "2025-07-01"
    matches = league.matches.assign(competition=np.where(is_earlier, "Old Sponsor League", "New Sponsor League"))
    fit = dc.fit(matches, as_of=league_fit.as_of, method="laplace")
    pd.testing.assert_frame_equal(fit.effects(), league_fit.effects())
    pd.testing.assert_frame_equal(fit.ratings(), league_fit.ratings())
