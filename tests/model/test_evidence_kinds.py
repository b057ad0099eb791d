"""The registry of evidence, and how its kinds add up."""

import pickle

import numpy as np
import pytest

import bayes_dc as dc
from bayes_dc.model import evidence_kinds
from tests.model.designs import design_of


def evidence(matches, kinds, **settings):
    return design_of(matches, dc.Model(evidence=kinds, **settings)).evidence


def margins(found):
    return (found.goals[:, 0] - found.goals[:, 1]) / found.weight


def test_kinds_add_up_and_each_has_its_own_memory(league):
    goals, shots, xg, both = (
        evidence(league.matches, f"goals,{more}") for more in ("goals", "shots", "xg", "shots,xg")
    )
    assert both.goals == pytest.approx(shots.goals + xg.goals - goals.goals)
    settings = {"half_life_days": 1000, "shots_half_life_days": 10, "shots_weight": 2}
    age = (league.matches.date.max() - league.matches.date.sort_values()).dt.days.to_numpy() + 1
    expected = 0.5 ** (age / 1000) + 2 * 0.5 ** (age / 10)
    assert evidence(league.matches, "goals,shots", **settings).weight == pytest.approx(expected)


def test_shots_include_corners_once_and_do_without_them(league):
    assert dc.Model(evidence="goals,shots,corners").evidence == ("goals", "shots")
    matches = league.matches.copy()
    matches.loc[matches.index[-1], "home_corners"] += 10
    before, after = (margins(evidence(table, "shots")) for table in (league.matches, matches))
    assert (after - before).max() > 0.5
    assert np.isfinite(evidence(matches.drop(columns=["home_corners", "away_corners"]), "shots").goals).all()


@pytest.mark.parametrize(("column", "kind"), [("home_red_cards", "xg"), ("home_goals_ht", "shots")])
def test_a_side_that_was_a_man_down_or_ahead_is_credited(league, column, kind):
    plain = league.matches.assign(home_red_cards=0.0, away_red_cards=0.0, home_goals_ht=0, away_goals_ht=0)
    marked = plain.assign(**{column: plain[column].mask(plain.index == plain.home_goals[-50:].idxmax(), 1)})
    change = margins(evidence(marked, kind)) - margins(evidence(plain, kind))
    assert change.max() > 0.05 > -10 * change.min()


@pytest.fixture
def chances(league):
    rng, matches = np.random.default_rng(0), league.matches
    return matches.assign(**{f"{s}_big_chances": rng.poisson(6 * matches[f"{s}_true_rate"]) for s in ("home", "away")})


def test_a_kind_of_ones_own_helps_and_needs_no_registration_afterwards(league, chances, tmp_path):
    dc.register_evidence(dc.EvidenceKind("Big Chances", weight=4, memory=0.5))
    try:
        model = dc.Model(evidence=("goals", "big_chances"))
    finally:
        del evidence_kinds.REGISTRY["big_chances"]
    fits = [dc.fit(chances, each, method="laplace") for each in (pickle.loads(pickle.dumps(model)), dc.Model())]
    errors = [league.ratings.merge(fit.ratings(), on="team").eval("abs(attack_x - attack_y)").mean() for fit in fits]
    assert errors[0] < 0.8 * errors[1]

    loaded = dc.load(fits[0].save(tmp_path / "fit.nc"))
    assert loaded.model == fits[0].model
    assert loaded.model.requested == model
    assert "big_chances" in " ".join(loaded.describe())


def test_a_kind_can_be_given_directly_and_says_which_columns_it_needs(league):
    with pytest.raises(dc.DataError, match="home_touches and away_touches"):
        evidence(league.matches, ("goals", dc.EvidenceKind("pressure", {"touches": 1})))


@pytest.mark.parametrize(
    "make",
    [
        lambda: dc.EvidenceKind("goals"),
        lambda: dc.EvidenceKind("a", weight=-1),
        lambda: dc.EvidenceKind("a", memory=0),
        lambda: dc.EvidenceKind("a", ["shots"]),
        lambda: dc.register_evidence("a"),
        lambda: dc.register_evidence(dc.EvidenceKind("xg")),
        lambda: dc.Model(evidence=dc.EvidenceKind("xg")),
        lambda: dc.Model.from_dict({"evidence": ["a"], "own_evidence": [{"name": "a", "wait": 1}]}),
    ],
)
def test_a_bad_kind_is_refused(make):
    with pytest.raises(dc.BayesDCError):
        make()


def test_the_weight_of_corners_counts_beside_shots(league):
    def evidence(matches, **settings):
        return design_of(matches, dc.Model(evidence=("goals", "shots", "corners"), **settings)).evidence

    usual, heavy = evidence(league.matches), evidence(league.matches, corners_weight=50)
    assert (heavy.weight > usual.weight).all()
    other_corners = league.matches.assign(home_corners=league.matches["away_corners"])
    assert not np.allclose(evidence(other_corners).goals, usual.goals)
    assert np.allclose(*(evidence(each, corners_weight=0).goals for each in (league.matches, other_corners)))


def test_a_kind_takes_its_own_half_life_whatever_its_name(league):
    def weights(name):
        kind = dc.EvidenceKind(name, {"shots": 1}, memory=0.1)
        return design_of(league.matches, dc.Model(evidence=("goals", kind))).evidence.weight

    np.testing.assert_array_equal(weights("cup"), weights("attempts"))


def test_a_new_entry_in_the_registry_is_all_that_a_kind_needs(chances, monkeypatch):
    monkeypatch.setitem(evidence_kinds.REGISTRY, "big_chances", dc.EvidenceKind("big_chances", weight=2))
    added = evidence(chances, "goals,big_chances").weight / evidence(chances, "goals").weight
    assert added == pytest.approx(3)


def test_counts_too_few_to_put_on_the_scale_of_goals_fall_back_on_the_goals(league):
    few = league.matches[:4]
    assert evidence(few, "xg").goals == pytest.approx(evidence(few, "goals").goals)
