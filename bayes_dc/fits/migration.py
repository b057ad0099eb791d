"""Bringing a file of an earlier format up to the current one as it is opened, so that nothing else knows of it.

Format 1 did not store the weights and evidence of its matches, so they are worked out again as release 0.1.0 did.
Those formulas and constants are therefore frozen, whatever becomes of the ones in `model`.
"""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc.data.columns import DATE_TYPE
from bayes_dc.data.pairings import both_sides, numbers
from bayes_dc.days import days_of, to_day
from bayes_dc.fits.labelled import draws_last
from bayes_dc.maths.scores import Arrays, Bools, Floats, Ints
from bayes_dc.model.leagues import NO_LEAGUES, Leagues
from bayes_dc.model.priors import Priors
from bayes_dc.model.terms import Covariate, Effect, list_effects

type Settings = dict[str, Any]
type Tables = dict[str, pd.DataFrame]
type Groups = dict[str, Arrays]

RENAMED_STATISTICS = {"logp": "lp", "depth": "tree_depth"}
OFF_SEASON_GAP, LONG_MEMORY_FACTOR = 45, 7
ON_TARGET_SHARE, SHOTS_GAIN = 0.6, 1.7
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
    settings |= {"warnings": settings["cautions"], "follows_today": False}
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
    covariates = {name: Covariate(*scale) for name, scale in old["match_covariates"].items()}
    if old["visitors"]:  # release 0.1.0 kept each competition's home advantage, whatever the common one
        priors = replace(priors, home_advantage=Priors.home_advantage)
    effects = list_effects(priors, old["competitions"], Leagues(*leagues), old["hosts"], covariates, hosts_share)
    if old["visitors"]:  # and had terms of their own for how many fewer goals the visitors score
        visitors = [Effect("visitors: all", priors.competition_sd, "", "", True, 0, 1)]
        for name in old["competitions"]:
            visitors.append(Effect(f"visitors: {name}", priors.competition_sd, "competition", name, True, 0, 1))
        at = 2 * len(old["competitions"])
        effects[at:at] = visitors
    settings["terms"] = {name: old[name] for name in ("teams", "latest_competition", "team_spreads", "team_values")} | {
        "competitions": {label: label for label in matches.get("competition", pd.Series()).dropna().unique()},
        "effects": effects,
        "hosts_share": hosts_share,
        "covariate_centres": {name: scale.centre for name, scale in covariates.items()},
        "rating_quantiles": old.get("rating_quantiles", []),
        "leagues": leagues,
    }


def _from_format_1(settings: Settings, tables: Tables, groups: Groups) -> None:
    """Its scores stay plain Dixon-Coles, and all its evidence but odds had one half-life."""
    matches, model = tables["matches"], settings["model"]
    free = groups["free_variables"]["z"]  # with the draws last, and not by chain
    groups["free_variables"]["z"] = free.T[None]
    groups["sample_stats"] = {
        RENAMED_STATISTICS.get(name, name): values.astype(bool) if values.itemsize == 1 else values
        for name, values in groups.get("sample_stats", {}).items()
    }
    groups["likelihood"] = _likelihood(matches, to_day(settings["as_of"]) - days_of(matches), model)
    groups["likelihood"]["newcomer"] = _newcomers(groups["posterior"], free)
    model |= {f"{name}_half_life_days": model["half_life_days"] for name in ("shots", "xg", "cup")}
    settings |= {"game_state": False, "adjustments": {}, "weights_known": True}
    settings |= {"unused": [], "cautions": [], "requested": None}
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
    """The time decay of results of these ages in days, oldest first."""
    breaks = -np.diff(age, append=0) > OFF_SEASON_GAP
    half_lives = (age + off_season_days * breaks[::-1].cumsum()[::-1]) / half_life
    return (1 - long_memory) * 0.5**half_lives + long_memory * 0.5 ** (half_lives / LONG_MEMORY_FACTOR)


def _on_goal_scale(matches: pd.DataFrame, name: str, weight: Floats, gain: float) -> Floats:
    """Counts as estimates of goals, `(n_matches, 2)`, from the weighted means of both in each competition."""
    counts = both_sides(matches, name)
    group = pd.factorize(matches.get("competition", pd.Series(0, matches.index)))[0] + 1
    share = weight * _known(counts)
    with np.errstate(invalid="ignore", divide="ignore"):
        share = share / np.bincount(group, share)[group]
        mean_goals, mean_count = (
            np.column_stack([np.bincount(group, share * side)[group] for side in values.T])
            for values in (both_sides(matches, "goals"), np.nan_to_num(counts))
        )
        conversion = mean_goals.sum(axis=1) / mean_count.sum(axis=1)
        return mean_goals + gain * conversion[:, None] * (counts - mean_count)


def _known(estimates: Floats) -> Bools:
    return np.isfinite(estimates.sum(axis=1))


def _likelihood(matches: pd.DataFrame, age: Ints, model: Settings) -> Arrays:
    """Each match's weight and summed evidence, as the group `likelihood` has them."""
    kinds, own_weight = model["evidence"], np.nan_to_num(numbers(matches, "weight")[:, 0], nan=1.0)
    decayed = own_weight * _decay(age, model["half_life_days"], model["long_memory"], model["off_season_days"])
    weight, goals = np.zeros(len(age)), np.zeros((len(age), 2))

    def add(estimates: Floats, weights: Floats) -> None:
        weights = weights * _known(estimates)
        weight[:] += weights
        goals[:] += weights[:, None] * np.nan_to_num(estimates, posinf=0)

    if "xg" in kinds:
        add(_on_goal_scale(matches, "xg", decayed, 1.0), model["xg_weight"] * decayed)
    if "shots" in kinds:
        on_target, every = (_on_goal_scale(matches, name, decayed, SHOTS_GAIN) for name in ("shots_on_target", "shots"))
        mixed = ON_TARGET_SHARE * on_target + (1 - ON_TARGET_SHARE) * every
        shots = np.where(np.isnan(mixed), np.fmax(on_target, every), mixed).clip(0)
        add(shots, model["shots_weight"] * decayed * (weight == 0))

    market, scores = both_sides(matches, "market_rate"), both_sides(matches, "goals")
    has_odds = _known(market) & ("odds" in kinds)
    score_weight = decayed if "goals" in kinds else decayed * ((weight == 0) & ~has_odds)
    wider = (scores + model["win_bonus"] * np.sign(scores - scores[:, ::-1])).clip(0)
    add(wider * ((decayed @ scores).sum() / ((decayed @ wider).sum() or 1)), score_weight)

    if "odds" in kinds:
        played = np.divide(goals, weight[:, None], out=market.copy(), where=weight[:, None] > 0)
        off_season = ODDS_OFF_SEASON_SHARE * model["off_season_days"]
        fresh = own_weight * _decay(age, model["odds_half_life_days"], ODDS_LONG_MEMORY, off_season)
        add((1 - RESULT_SHARE) * market + RESULT_SHARE * played, model["odds_weight"] * fresh)
    return {"weight": decayed, "score_weight": score_weight, "evidence_weight": weight, "evidence_goals": goals}
