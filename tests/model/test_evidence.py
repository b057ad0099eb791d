import numpy as np
import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.bookmakers.market_rates import add_market_rates
from bayes_dc.data.odds.reader import as_odds

pytestmark = pytest.mark.filterwarnings("ignore:The odds are not used")


def laplace(matches, model=None, **settings):
    return dc.fit(matches, model, method="laplace", draws=250, **settings)


def rating_error(league, fit):
    both = league.ratings.merge(fit.ratings(), on="team")
    return np.hypot(both.attack_x - both.attack_y, both.defence_x - both.defence_y).mean()


def test_more_evidence_brings_ratings_nearer_the_truth():
    errors = []
    for seed in range(4):
        league = dc.example_league(seed=seed, seasons=2)
        models = [dc.Model(evidence=("goals", kind)) for kind in ("goals", "shots", "xg", "odds")]
        odds = league.odds()
        errors.append([rating_error(league, laplace(league.matches, model, odds=odds)) for model in models])
    goals_alone, *with_more = np.mean(errors, axis=0)
    assert max(with_more) < 0.95 * goals_alone


@pytest.mark.parametrize("kinds", [("goals", "shots", "xg"), ("odds",)])
def test_nuts_converges_with_each_kind(league, kinds):
    assert not dc.fit(league.matches, dc.Model(evidence=kinds), odds=league.odds()).convergence.problems()


def test_a_match_without_xg_falls_back_on_its_goals(league):
    matches = league.matches.copy()
    matches.loc[matches.date > "2023-12-01", ["home_xg", "away_xg"]] = np.nan
    settings = {"half_life_days": 200, "history_days": 500}
    xg, goals = (laplace(matches, dc.Model(evidence=kind, **settings)) for kind in ("xg", "goals"))
    assert xg._recipe.mode.attack == pytest.approx(goals._recipe.mode.attack)


@pytest.mark.parametrize("kind", ["shots", "xg", "odds"])
def test_evidence_that_no_match_has_is_refused(cases, kind):
    with pytest.raises(dc.BayesDCError, match=f"includes {kind}"):
        laplace(cases / "league_small.csv", dc.Model(evidence=("goals", kind)))


@pytest.mark.parametrize(("markets", "tolerance"), [(["1x2", "total"], 0.01), (["1x2"], 0.03)])
def test_prices_give_back_the_rates_that_made_them(league, markets, tolerance):
    odds = as_odds(league.odds())
    found = add_market_rates(league.matches, odds[odds.market.isin(markets)])
    assert np.abs(found.home_market_rate / found.home_true_rate - 1).mean() < tolerance
    assert np.abs(found.away_market_rate / found.away_true_rate - 1).mean() < tolerance


def rescored(matches, home_shift, away_shift, rng):
    return matches.assign(
        home_goals=rng.poisson(matches.home_true_rate * np.exp(home_shift)),
        away_goals=rng.poisson(matches.away_true_rate * np.exp(away_shift)),
    )


def recovered(fit, **planted):
    effects = fit.effects(ci_prob=0.995).set_index("term").loc[list(planted)]
    truth = np.array(list(planted.values()))
    held, detected = (
        (effects.lower < truth) & (truth < effects.upper),
        (effects.lower * effects.upper > 0) == (truth != 0),
    )
    return (held & detected).all()


def test_planted_match_covariates_are_recovered():
    matches, rng = dc.example_league(seasons=8, drift=0).matches, np.random.default_rng(1)
    empty, (home_rest, away_rest) = rng.random(len(matches)) < 0.2, rng.integers(2, 9, (2, len(matches)))
    matches = rescored(matches, 0.04 * (home_rest - 5) - 0.25 * empty, 0.04 * (away_rest - 5), rng)
    matches = matches.assign(empty=empty, home_rest=home_rest, away_rest=away_rest)
    fit = laplace(matches, dc.Model(np.inf, match_covariates=("empty", "rest")))
    planted = {"empty: home goals": -0.25, "empty: away goals": 0, "rest: own goals": 0.04, "rest: opponent goals": 0}
    assert recovered(fit, **planted)
    fixtures = pd.DataFrame(
        {"home_team": "Corvane", "away_team": "Eskholt", "empty": [False, True], "home_rest": 5, "away_rest": 5}
    )
    crowd, no_crowd = fit.predict(fixtures).expected_goals().home_rate
    assert np.log(no_crowd / crowd) == pytest.approx(-0.25, abs=0.08)


def test_a_planted_team_covariate_is_recovered_and_prices_new_teams():
    league, rng = dc.example_league(teams=40, seasons=2, drift=0), np.random.default_rng(2)
    value = pd.Series(rng.normal(0, 1, 40), league.ratings.team)
    gap = 0.3 * (value[league.matches.home_team].to_numpy() - value[league.matches.away_team].to_numpy())
    known = pd.concat([value, pd.Series({"Rich": 2, "Poor": -2})]).rename_axis("team").reset_index(name="value")
    hindsight = known.assign(value=-known.value, date="2027-01-01")
    covariates = pd.concat([known.assign(date="2020-01-01"), hindsight])
    fit = laplace(rescored(league.matches, gap, -gap, rng), dc.Model(team_covariates="value"), covariates=covariates)
    assert recovered(fit, **{"value: attack": 0.3, "value: defence": 0.3})
    assert fit.predict("Rich", "Poor", True, new_teams=["Rich", "Poor"]).prices().probability[0] > 0.8


def test_competitions_have_their_own_level_and_home_advantage():
    matches, rng = dc.example_league(seasons=8, drift=0).matches, np.random.default_rng(1)
    cup = rng.random(len(matches)) < 0.4
    matches = rescored(matches, 0.1 * cup, 0.3 * cup, rng).assign(competition=np.where(cup, "Cup", "League"))
    fit = laplace(matches, dc.Model(np.inf))
    rates = [fit.predict("Corvane", "Eskholt", competition=name).expected_goals() for name in ("Cup", "League")]
    ratios = [np.log(rates[0][side] / rates[1][side]).item() for side in ("home_rate", "away_rate")]
    assert ratios == pytest.approx([0.1, 0.3], abs=0.07)


def test_one_fortress_stands_out():
    matches, rng = dc.example_league(seasons=8, drift=0).matches, np.random.default_rng(1)
    matches = rescored(matches, 0.6 * (matches.home_team == "Corvane"), 0, rng)
    effects = laplace(matches, dc.Model(np.inf, team_home_advantage=True)).effects()
    own = effects[effects.term.str.startswith("team_home")]
    assert own.set_index("term")["mean"].idxmax() == "team_home_advantage: Corvane"


def test_a_promoted_club_carries_its_rating_up(real):
    files = [
        real / f"data/football-data/{season}/{tier}.csv" for season in ("2122", "2223", "2324") for tier in ("E0", "E1")
    ]
    fit = laplace(dc.read_matches(*files))
    strength = fit.ratings().set_index("team").strength
    assert strength["Arsenal"] > strength["Ipswich"] > strength["Rotherham"]
    assert not fit.predict("Ipswich", "Liverpool").fixtures.new_team.item()
