from dataclasses import asdict, replace

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytest
from pymc.blocking import DictToArrayBijection
from scipy import optimize

import bayes_dc as dc
from bayes_dc.game_state.goal_times import goals_by_state, has_every_minute
from bayes_dc.maths import scores
from bayes_dc.maths.game_state import USUAL
from tests.maths.played_out import LABELS, play_out

MATCH = {"date": pd.Timestamp("2026-03-01"), "home_team": "A", "away_team": "B", "home_goals": 2, "away_goals": 1}


def listed(events):
    labels = np.array(LABELS, object)
    return [";".join(labels.repeat(match)) for match in events]


def sample_by_laplace(draws, chains, **_):
    """In place of `pm.sample`, whose compiling takes half a minute: the normal at the mode, with nothing compiled."""
    model = pm.modelcontext(None)
    start = DictToArrayBijection.map(model.initial_point())
    function = model.logp_dlogp_function(ravel_inputs=True)
    function.set_extra_values({})
    mode = optimize.minimize(lambda x: [-each for each in function(x)], start.data, jac=True, method="BFGS").x
    covariance = np.linalg.inv(-optimize.approx_fprime(mode, lambda x: function(x)[1], 1e-5))
    points = np.random.default_rng(1).multivariate_normal(mode, (covariance + covariance.T) / 2, (chains, draws // 5))
    outputs = model.unobserved_value_vars
    evaluate = model.compile_fn(outputs, inputs=model.value_vars, on_unused_input="ignore")
    values = [evaluate(DictToArrayBijection.rmap(start._replace(data=x))) for x in np.vstack(points)]
    posterior = {
        variable.name: np.reshape(each, (*points.shape[:2], *each[0].shape))
        for variable, *each in zip(outputs, *values, strict=True)
    }
    groups = {"posterior": posterior, "sample_stats": {"diverging": np.zeros(points.shape[:2], bool)}}
    dims = {name: list(each) for name, each in model.named_vars_to_dims.items()}
    return az.from_dict(groups, coords={name: list(each) for name, each in model.coords.items()}, dims=dims)


@pytest.fixture(params=["laplace", "nuts"])
def sampler(request, monkeypatch):
    if request.param == "nuts":
        request.getfixturevalue("real")  # it runs with the other slow tests
        yield
    else:
        monkeypatch.setattr(pm, "sample", sample_by_laplace)
        with pytensor.config.change_flags(mode="FAST_COMPILE"):
            yield


def test_the_constants_of_a_generated_league_are_recovered(sampler):
    truth = replace(USUAL, lead=[[1.4, 1.2, 1, 0.85, 0.7]] * 3, goalless=0.8, restart_minutes=2, man_up=1.3)
    count, rng = 12_000, np.random.default_rng(1)
    rates = rng.lognormal(0.3, 0.25, (2, count))
    goals, cards = play_out(truth, rates, rng, red_cards=0.3, fixed_restarts=True)
    teams = {"home_team": [f"Rovers {row % 100}" for row in range(count)]}
    teams["away_team"] = [f"Guest {row // 100}" for row in range(count)]
    matches = pd.DataFrame({"date": pd.date_range("1950", periods=count, freq="2D"), **teams})
    chances = scores.main_chances(*rates, -0.06)
    odds = matches.assign(**{f"odds_{name}": 1 / chances[at] for at, name in enumerate(("home", "draw", "away"))})
    for side, name in enumerate(("home", "away")):
        matches[f"{name}_goals"] = goals[side].sum(axis=1)
        matches[f"{name}_goal_minutes"], matches[f"{name}_red_card_minutes"] = listed(goals[side]), listed(cards[side])
    matches.loc[0, "home_goals"] += 1

    estimate = dc.estimate_game_state(matches, odds)
    assert "From 11,999 of 12,000 results. 1 do not list" in repr(estimate)
    found = dc.Model(game_state=estimate.game_state).game_state
    for name, true in asdict(truth).items():
        sd = estimate.idata.posterior[name].std(("chain", "draw")).to_numpy()
        assert (np.abs(np.subtract(getattr(found, name), true)) <= 3.5 * sd).all(), name
        assert (sd < 0.1 * np.array(true)).all(), name  # or any estimate would pass
    assert len(estimate.table()) == 24


def test_each_goal_counts_in_the_state_before_it():
    match = pd.DataFrame(
        [MATCH | {"home_goal_minutes": "10, 90 + 4", "away_goal_minutes": 12.0, "away_red_card_minutes": "45+1"}]
    )
    states = goals_by_state(match, np.ones((2, 1))).query("goals > 0")
    assert states.drop(columns="exposure").to_numpy().tolist() == [
        [0, -1, 0, 2, 0, 1],
        [0, 0, 1, 0, 0, 1],
        [7, 0, 0, 0, 1, 1],
    ]


@pytest.mark.parametrize(
    ("minutes", "time_bins"),
    [("0 15 16", [0, 0, 1]), ("45;45'+1';45+12", [2, 3, 3]), ("46, 90, 93", [4, 6, 7])],
)
def test_a_goal_falls_in_the_time_bin_of_its_minute(minutes, time_bins):
    states = goals_by_state(pd.DataFrame([MATCH | {"home_goal_minutes": minutes}]), np.ones((2, 1)))
    assert states["spell"].repeat(states["goals"]).tolist() == time_bins


@pytest.mark.parametrize(
    ("minutes", "message"),
    [
        ({}, "need home_goal_minutes"),
        ({"home_goal_minutes": "10;105", "away_goal_minutes": "3"}, "2026-03-01 A v B has '105'"),
    ],
)
def test_minutes_that_cannot_be_read_are_refused(minutes, message):
    with pytest.raises(dc.BayesDCError, match=message):
        has_every_minute(pd.DataFrame([MATCH | minutes]))
