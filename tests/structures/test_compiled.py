"""One small structure is compiled, as a user's would be, and goes through each way of sampling it."""

import numpy as np
import pandas as pd
import pymc as pm
import pytest

import bayes_dc as dc


def centred(m):
    skill = pm.Normal("skill", 0, pm.HalfNormal("spread", 0.5), dims="team")
    lead = skill[m.home] - skill[m.away]
    return dc.DixonColes.dist(pm.math.exp(0.4 + lead), pm.math.exp(0.1 - lead))


MODEL = dc.Model(np.inf, structure=centred)


@pytest.fixture(scope="module")
def results(league):
    return league.matches.dropna(subset="home_goals")


@pytest.fixture(scope="module")
def nuts(results):
    return dc.fit(results, MODEL, draws=500)


@pytest.fixture(scope="module")
def normal(results):
    return dc.fit(results, MODEL, method="laplace", draws=250)


def test_where_a_scale_is_learnt_the_nearest_normal_serves(normal, nuts):
    assert (normal.method, nuts.method) == ("laplace", "nuts")
    assert not nuts.convergence.problems()
    pd.testing.assert_frame_equal(normal.effects(), nuts.effects(), atol=0.02)
    with pytest.raises(dc.BayesDCError, match="far from normal"):
        normal.at_mode()


def test_a_new_team_is_drawn_from_its_prior_given_the_scale(nuts):
    newcomer = np.log(nuts.predict("Upstart", nuts.teams[0], new_teams=["Upstart"]).home_rate[0])
    draws = nuts.idata.posterior.to_dataset().stack(sample=("chain", "draw"))
    assert ((newcomer - 0.4 + draws.skill[0]) / draws.spread).std().item() == pytest.approx(1, abs=0.1)


def test_where_no_normal_is_near_nuts_takes_its_place(results):
    with pytest.warns(dc.BayesDCWarning):  # twelve results leave a funnel, where NUTS needs longer than this
        assert dc.fit(results.tail(12), MODEL, method="laplace", draws=50, chains=2).method == "nuts"


def test_every_check_runs_and_the_report_is_written(normal, tmp_path):
    diagnosis = normal.diagnose()
    assert (diagnosis["laplace_prices"].verdict, diagnosis.left_out) == ("pass", {})
    assert set(diagnosis["prior_conflict"].table.prior) == {"spread", "skill"}
    assert "centred" in dc.report(normal, tmp_path / "report.html").read_text("utf-8")
