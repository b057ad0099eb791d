"""Bringing a file of an earlier format up to the current one as it is opened, so that nothing else knows of it.

Format 1 did not store the weights and evidence of its matches, so they are worked out again as release 0.1.0 did.
Its constants are frozen here, and tests on its files hold the formulas that it shares with `model` in place.
"""

import json
from dataclasses import replace

import numpy as np
import pandas as pd

from bayes_dc.data.columns import DATE_TYPE
from bayes_dc.data.pairings import Pairings, both_sides
from bayes_dc.days import to_day
from bayes_dc.fits.labelled import Groups, Settings, Tables, draws_last
from bayes_dc.maths.scores import Arrays, Bools, Floats, Ints
from bayes_dc.model.decay import time_decay
from bayes_dc.model.evidence_kinds import EvidenceKind
from bayes_dc.model.history import History
from bayes_dc.model.leagues import NO_LEAGUES, Leagues
from bayes_dc.model.priors import Priors
from bayes_dc.model.pseudo_counts import estimate_goals
from bayes_dc.model.terms import Covariate, Effect, list_effects

RENAMED_STATISTICS = {"logp": "lp", "depth": "tree_depth"}
OFF_SEASON_GAP, LONG_MEMORY_FACTOR = 45, 7
XG, SHOTS = EvidenceKind("xg"), EvidenceKind("shots", {"shots_on_target": 0.6, "shots": 0.4}, stretch=1.7)
RESULT_SHARE, ODDS_LONG_MEMORY, ODDS_OFF_SEASON_SHARE = 0.06, 0.02, 0.3


def format_1_table(arrays: Arrays, columns: list[tuple[str, str]]) -> pd.DataFrame:
    """A table whose columns were stored by position, and whose text was codes into a JSON list."""
    found = {}
    for position, (name, dtype) in enumerate(columns):
        values, distinct = arrays[f"column_{position}"], arrays.get(f"column_{position}_values")
        if distinct is not None:
            values = np.array([*json.loads(distinct.tobytes()), None], dtype=object)[values]
        elif dtype.startswith("datetime64"):
            values = values.view(DATE_TYPE)
        found[name] = pd.Series(values).astype(dtype)
    return pd.DataFrame(found)


def migrate_fit(settings: Settings, tables: Tables, groups: Groups) -> None:
    """Change a fit's settings, tables and groups in place to what the current format has."""
    if settings["format"] < 2:
        _from_format_1(settings, tables, groups)
    if settings["format"] < 3:
        _from_format_2(settings, tables["matches"], groups)
    if isinstance(old := settings["adjustments"], dict):  # before format 4: by rating, and then by team
        settings["adjustments"] = [(team, rating, *shift) for rating in old for team, shift in old[rating].items()]


def _from_format_2(settings: Settings, matches: pd.DataFrame, groups: Groups) -> None:
    """Format 2 implied the list of match effects, and kept no evidence for a model of the user's."""
    settings.update(warnings=settings["cautions"], follows_today=False)
    # Free variables now mean that the model is ours, unchanged. The mode has them, with no draws.
    if settings["method"] == "mode":
        groups["free_variables"] = {"z": np.empty((1, 0, 0))}
    elif settings["unused"]:
        groups.pop("free_variables", None)
    if "model" not in settings:
        likelihood = groups["likelihood"]
        likelihood["score_weight"] = likelihood["evidence_weight"] = likelihood["weight"]
        likelihood["evidence_goals"] = likelihood["weight"][:, None] * both_sides(matches, "goals")
        settings["some_rates"] = likelihood.get("some_rates")
        return

    old, priors = settings["terms"], Priors.from_dict(settings["model"]["priors"])
    leagues, hosts_share = old.get("leagues", NO_LEAGUES), 0.5 if old.get("split_advantage") else 1.0
    large = old["competitions"]  # those with effects of their own
    covariates = {name: Covariate(*scale) for name, scale in old["match_covariates"].items()}
    if old["visitors"]:  # release 0.1.0 kept each competition's home advantage, whatever the common one
        priors = replace(priors, home_advantage=Priors.home_advantage)
    effects = list_effects(priors, large, Leagues(*leagues), old["hosts"], covariates, hosts_share)
    if old["visitors"]:  # and had terms of their own for how many fewer goals the visitors score
        everywhere, at = Effect("visitors: all", priors.competition_sd, "", "", True, 0, 1), 2 * len(large)
        each = [everywhere._replace(name=f"visitors: {name}", scope="competition", label=name) for name in large]
        effects[at:at] = everywhere, *each
    settings["terms"] = dict(
        {name: old[name] for name in ("teams", "latest_competition", "team_spreads", "team_values")},
        competitions={label: label for label in Pairings.of(matches).competitions},
        effects=effects,
        hosts_share=hosts_share,
        covariate_centres={name: scale.centre for name, scale in covariates.items()},
        rating_quantiles=old.get("rating_quantiles", []),
        leagues=leagues,
    )


def _from_format_1(settings: Settings, tables: Tables, groups: Groups) -> None:
    """Its scores stay plain Dixon-Coles, and all its evidence but odds had one half-life."""
    matches, model = tables["matches"], settings["model"]
    free = groups["free_variables"]["z"]  # with the draws last, and not by chain
    groups["free_variables"]["z"] = free.T[None]
    groups["sample_stats"] = {
        RENAMED_STATISTICS.get(name, name): values.astype(bool) if values.itemsize == 1 else values
        for name, values in groups.get("sample_stats", {}).items()
    }
    history = History.of(matches.drop(columns="after_extra_time", errors="ignore"))  # which made no difference then
    groups["likelihood"] = _likelihood(history, to_day(settings["as_of"]), model)
    groups["likelihood"]["newcomer"] = _newcomers(groups["posterior"], free)
    model |= {f"{name}_half_life_days": model["half_life_days"] for name in ("shots", "xg", "cup")}
    settings.update(game_state=False, adjustments=[], weights_known=True, unused=[], cautions=[], requested=None)
    tables["unrated"] = matches[:0]


def _newcomers(posterior: Arrays, free: Floats) -> Bools:
    """Which teams had the newcomer prior: those whose attack takes in the newcomer effect, draw after draw."""
    attack, base, effects = (draws_last(posterior[name]) for name in ("attack", "attack_base", "attack_effect"))
    if free.shape[1] != len(base):  # the mode, which kept the free variables of the fit that it came from
        return np.zeros(len(attack), bool)
    shares = [
        np.linalg.lstsq(np.column_stack([effects.T, strength, style]), draws - base)[0][0]
        for draws, strength, style in zip(attack, free, free[len(attack) :], strict=False)
    ]
    return np.array(shares) > 0.5


def _decay(age: Ints, half_life: float, long_memory: float, off_season_days: float) -> Floats:
    """The time decay of results of these ages in days, oldest first. Each later break adds `off_season_days`."""
    breaks = -np.diff(age, append=0) > OFF_SEASON_GAP
    return time_decay(age + off_season_days * breaks[::-1].cumsum()[::-1], half_life, long_memory, LONG_MEMORY_FACTOR)


def _likelihood(history: History, as_of: int, model: Settings) -> Arrays:
    """Each match's weight and summed evidence, as the group `likelihood` has them. Both sides are `(2, matches)`."""
    kinds, age, off_season = model["evidence"], as_of - history.day, model["off_season_days"]
    decayed = history.weight * _decay(age, model["half_life_days"], model["long_memory"], off_season)
    scores, market = history.goals.T, history.counts["market_rate"].T
    weight, goals = np.zeros_like(decayed), np.zeros_like(scores)

    def add(estimates: Floats, weights: Floats) -> None:
        weights = weights * np.isfinite(estimates).all(axis=0)
        weight[:] += weights
        goals[:] += weights * np.nan_to_num(estimates)

    for kind in (XG, SHOTS):  # shots count only where there is no xG
        if kind.name in kinds:
            add(estimate_goals(kind, history, decayed), model[f"{kind.name}_weight"] * decayed * (weight == 0))
    has_other = (weight > 0) | (np.isfinite(market).all(axis=0) & ("odds" in kinds))
    score_weight = decayed if "goals" in kinds else decayed * ~has_other
    wider = (scores + model["win_bonus"] * np.sign(scores - scores[::-1])).clip(0)
    add(wider * np.sum(scores * decayed) / (np.sum(wider * decayed) or 1), score_weight)
    if "odds" in kinds:
        played = np.divide(goals, weight, out=market.copy(), where=weight > 0)
        fresh = _decay(age, model["odds_half_life_days"], ODDS_LONG_MEMORY, ODDS_OFF_SEASON_SHARE * off_season)
        add(market + RESULT_SHARE * (played - market), model["odds_weight"] * history.weight * fresh)
    return {"weight": decayed, "score_weight": score_weight, "evidence_weight": weight, "evidence_goals": goals.T}
