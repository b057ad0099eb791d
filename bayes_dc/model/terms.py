"""The terms of the two linear predictors: one for a team's prior mean, one for a match's log goal rates."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayes_dc.data.pairings import Names, Pairings, number_rows, positions
from bayes_dc.data.seasons.leagues import place, plain, without_season
from bayes_dc.days import days_of
from bayes_dc.errors import BayesDCError, DataError, check_choice
from bayes_dc.maths.scores import Arrays, Bools, Floats, Ints
from bayes_dc.model.families import Prior, as_table
from bayes_dc.model.history import History
from bayes_dc.model.informed import InformedPrior, informed_prior, within_limits
from bayes_dc.model.leagues import Grouping, Leagues
from bayes_dc.model.priors import Normal, Priors
from bayes_dc.model.quantiles import at_z
from bayes_dc.model.spec import Model

OWN_LEVEL_WEIGHT = 20  # matches' worth, for a competition to get a level and home advantage of its own
NEWCOMER_MEAN_ERROR = 0.3  # as a share of the spread among newcomers
LEAGUE_CORRELATION = 0.97  # a stronger league is stronger in attack and defence alike
# In strength, from how promoted clubs fared in five countries: the step down from a top division, and a later one.
FIRST_STEP, LATER_STEP, STEP_SD = -0.36, -0.26, 0.06


class Covariate(NamedTuple):
    """How a match covariate is scaled, and whether each side has its own value, and any informed prior."""

    centre: float
    spread: float
    per_side: bool
    prior: InformedPrior | None = None


class Effect(NamedTuple):
    """A term in the log goal rates beyond the intercept and home advantage, with the prior Normal(mean, sd).

    It applies where a match's `scope` ("competition", "region" or "host") is `label`, or to all for the scope "".
    For the scope "covariate" it is a slope on the covariate `label`.
    """

    name: str
    sd: float
    scope: str
    label: str
    only_at_home: bool
    home: float  # its coefficient in the home side's log rate
    away: float
    opponent: bool = False  # for a covariate: whether each side takes the other's value
    mean: float = 0.0


class Contexts(NamedTuple):
    """The distinct rows of the matches' design matrix, and the row of each match's home and away side."""

    columns: Floats  # shape (2 * n_contexts, n_match_terms): the home sides' rows, and then the away sides'
    home_row: Ints
    away_row: Ints


@dataclass(frozen=True)
class Terms:
    """Everything needed to turn a fixture into rows of the two predictors. Saved with a fit."""

    teams: list[str]
    competitions: dict[str, str]  # each label that has results, and the league or cup that it stands for
    latest_competition: dict[str, str]  # by team
    effects: list[Effect]
    hosts_share: float  # of home advantage; the rest comes off the visitors' goals
    covariate_centres: dict[str, float]  # of match covariates
    team_spreads: dict[str, float]  # the sd of each team covariate
    team_values: dict[str, list[float]]  # centred
    rating_quantiles: list[float]  # the ratings' shape, so that pricing a new team needs no PyMC; empty if normal
    leagues: Leagues
    widths: dict[str, float] = field(default_factory=dict)  # what multiplies a team's prior sd of strength, if not 1
    newcomer_shares: dict[str, float] = field(default_factory=dict)  # of the newcomers' gap, by league, if not 1

    @classmethod
    def of(
        cls,
        history: History,
        model: Model,
        as_of: int,
        weights: Floats,
        covariates: pd.DataFrame | None,
        grouping: Grouping,
    ) -> "Terms":
        """Lay out the terms for these results."""
        teams, leagues = history.teams.tolist(), grouping.leagues
        competitions, large = _name_competitions(history, weights, leagues)
        # Only neutral matches can tell fewer goals for the visitors from a lower intercept.
        has_neutral = large and np.bincount(history.at_home, weights, 2).min() >= OWN_LEVEL_WEIGHT
        hosts_share = 0.5 if has_neutral else 1.0
        scales = {name: _scale(name, values) for name, values in history.covariates.items()}
        hosts = teams if model.team_home_advantage else []
        team_spreads, team_values = _team_covariates(covariates, model.team_covariates, teams, as_of)
        return cls(
            teams=teams,
            competitions=competitions,
            latest_competition=_latest_competition(history, grouping, competitions) if large else {},
            effects=list_effects(model.priors, large, leagues, hosts, scales, hosts_share),
            hosts_share=hosts_share,
            covariate_centres={name: scale.centre for name, scale in scales.items()},
            team_spreads=team_spreads,
            team_values=team_values,
            rating_quantiles=_standardised(model.priors.rating_shape) if model.priors.rating_shape else [],
            leagues=leagues,
        )

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Terms":
        """The inverse of `vars`, after a trip through JSON."""
        effects = [Effect(*effect) for effect in saved["effects"]]
        return cls(**{**saved, "effects": effects, "leagues": Leagues(*saved["leagues"])})

    def with_new_teams(self, pairings: Pairings) -> "Terms":
        """These terms with a league for each team of some fixtures that has no results, where one can be told."""
        if not self.leagues.members:
            return self
        return replace(self, leagues=self.leagues.with_new_teams(pairings, positions(pairings.teams, self.teams) < 0))

    def labels(self) -> dict[str, list[str]]:
        """The labels along each dimension of the model."""
        return {
            "team": self.teams,
            "team_term": ["newcomer", *(f"league: {name}" for name in self.leagues.members), *self.team_spreads],
            "match_term": ["intercept", "home_advantage", *(effect.name for effect in self.effects)],
        }

    @property
    def only_at_home(self) -> Bools:
        """Which match terms are a part of home advantage."""
        return np.array([False, True, *(effect.only_at_home for effect in self.effects)])

    @property
    def informed(self) -> list[str]:
        """The match covariates that have an informed prior."""
        return sorted({effect.label for effect in self.effects if effect.scope == "covariate" and effect.mean})

    def team_priors(self, priors: Priors) -> list[tuple[float, float, float]]:
        """For each team term: the prior mean and sd of its effects on attack and defence, and their correlation."""
        assert priors.newcomer is not None
        steps = {
            name: (LATER_STEP if self.leagues.is_lower(upper) else FIRST_STEP, STEP_SD)
            for name, upper in self.leagues.above.items()
        }
        return [
            (priors.newcomer.mean, NEWCOMER_MEAN_ERROR * priors.newcomer.sd, 0),
            *((*steps.get(name, (0, priors.league_sd)), LEAGUE_CORRELATION) for name in self.leagues.members),
            *((0, priors.covariate_sd / spread, 0) for spread in self.team_spreads.values()),
        ]

    def team_columns(self, teams: list[str], newcomer: Bools) -> Floats:
        """The teams' design matrix, (n_teams, n_team_terms): newcomer, leagues, and covariates (0 if unknown)."""
        average = [0.0] * len(self.team_spreads)
        shares = [self.newcomer_shares.get(self.leagues.of_team.get(team, ""), 1) for team in teams]
        values = [self.team_values.get(team, average) for team in teams]
        return np.column_stack([newcomer * shares, self.leagues.columns(teams), values])

    def contexts(self, pairings: Pairings) -> Contexts:
        """The design matrix of the match terms. Matches with the same venue, competition and covariates share rows."""
        scopes = {effect.scope for effect in self.effects}
        facts: Arrays = {}
        if "competition" in scopes:
            facts["competition"] = self._competition(pairings)
        if "region" in scopes:
            facts["region"] = _look_up(self.leagues.of_team, pairings.teams)[pairings.home]
        if "host" in scopes:
            facts["host"] = pairings.teams[pairings.home]
        values = {
            name: np.broadcast_to(np.nan_to_num(pairings.covariates.get(name, np.nan) - centre), (len(pairings), 2)).T
            for name, centre in self.covariate_centres.items()
        }
        values |= {name: within_limits(name, values[name]) for name in self.informed}
        context = number_rows(pairings.at_home.astype(np.intp), *facts.values(), *chain(*values.values()))
        example = np.empty(context.max(initial=-1) + 1, np.intp)  # one match stands for each context
        example[context] = np.arange(len(context))

        at_home, labels = pairings.at_home[example], {scope: each[example] for scope, each in facts.items()}
        columns = [np.ones((2, len(example))), np.outer([self.hosts_share, self.hosts_share - 1], at_home)]
        for effect in self.effects:
            if effect.scope == "covariate":
                by_side = values[effect.label][:, example]
                value = by_side[::-1] if effect.opponent else by_side
            else:
                value = (labels.get(effect.scope, "") == effect.label) & (at_home | (not effect.only_at_home))
            columns.append(np.array([[effect.home], [effect.away]]) * value)
        return Contexts(np.stack(columns, axis=-1).reshape(-1, len(columns)), context, context + len(example))

    def _competition(self, pairings: Pairings) -> Names:
        """Each match's league or cup, or "". Under a new label, or none, it goes by where the teams last played."""
        found = _look_up(self.competitions, pairings.competitions)[pairings.competition]
        if found.all():
            return found
        # Fixtures that share a label are placed together. One without any stands alone, whatever is beside it.
        home, away = _look_up(self.latest_competition, pairings.teams)[pairings.sides.T]
        together = place(pairings, self.competitions, self.latest_competition)
        placed = np.where(pairings.competition >= 0, together, np.where(home == away, home, ""))
        return np.where(found == "", placed, found)


def list_effects(
    priors: Priors,
    competitions: list[str],
    leagues: Leagues,
    hosts: list[str],
    covariates: dict[str, Covariate],
    hosts_share: float,
) -> list[Effect]:
    """The effects of these competitions, of regions, of the home grounds of `hosts`, and of match covariates."""
    advantage = True, hosts_share, hosts_share - 1
    # With no common home advantage, no competition has one.
    advantage_sd = 0 if priors.home_advantage == Normal(0, 0) else priors.competition_sd
    regions = list(leagues.members) if leagues.regional and competitions else []  # among clubs, competitions serve

    effects = [
        Effect(f"level: {name}", priors.competition_sd, "competition", name, False, 1, 1) for name in competitions
    ]
    for scope, names in {"competition": competitions, "region": regions}.items():
        effects += [Effect(f"home_advantage: {name}", advantage_sd, scope, name, *advantage) for name in names]
    effects += [Effect(f"team_home_advantage: {team}", priors.team_home_sd, "host", team, *advantage) for team in hosts]
    for name, (_, spread, per_side, informed) in covariates.items():
        vague = Normal(0, priors.covariate_sd / spread)
        if per_side:
            own, other = informed[:2] if informed else (vague, vague)
            effects += [
                Effect(f"{name}: own goals", own.sd, "covariate", name, False, 1, 1, False, own.mean),
                Effect(f"{name}: opponent goals", other.sd, "covariate", name, False, 1, 1, True, other.mean),
            ]
        else:
            slope = vague.sd, "covariate", name, False
            effects += [Effect(f"{name}: home goals", *slope, 1, 0), Effect(f"{name}: away goals", *slope, 0, 1)]
    return effects


def _look_up(mapping: dict[str, str], keys: Names) -> Names:
    """The value of each key, or "" if it has none. A last "" follows, for the position -1."""
    return np.array([mapping.get(key, "") for key in (*keys, "")], object)


def _standardised(shape: Prior) -> list[float]:
    """A distribution's table of quantiles, moved and stretched to the median and middle 68% of a standard normal."""
    table = as_table(shape)
    return ((table - at_z(table, 0)) * 2 / (at_z(table, 1) - at_z(table, -1))).tolist()


def _name_competitions(history: History, weights: Floats, leagues: Leagues) -> tuple[dict[str, str], list[str]]:
    """The league or cup of each label that has results, and those with weight enough for a level of their own."""
    by_label = np.bincount(history.competition + 1, weights, len(history.competitions) + 1)
    names, spellings, weight_of = {}, dict[str, str](), defaultdict[str, float](float)
    for label, weight in zip(["", *history.competitions], by_label, strict=True):
        if weight:
            name = leagues.of_competition.get(label, without_season(label))
            names[label] = spellings.setdefault(plain(name), name)
            weight_of[names[label]] += weight
    large = sorted(name for name, weight in weight_of.items() if name and weight >= OWN_LEVEL_WEIGHT)
    return names, large if len(weight_of) > 1 else []


def _latest_competition(history: History, grouping: Grouping, competitions: dict[str, str]) -> dict[str, str]:
    """Where each team last played, leaving cup ties aside unless it has played nothing else."""
    league_matches_last = np.argsort(grouping.league_of_match >= 0, kind="stable")
    latest = _look_up(competitions, history.competitions)[history.latest(history.competition, league_matches_last)]
    return dict(zip(history.teams, latest, strict=True))


def _scale(name: str, values: Floats) -> Covariate:
    """The centre and spread of a match covariate, from its values, (n_matches, 1) or (n_matches, 2)."""
    if prior := informed_prior(name, values):  # which serves even before any result has a value
        return Covariate(0.0, 1.0, True, prior)
    if np.isnan(values).all():
        raise DataError(
            f"The match covariate {name!r} has no values. "
            f"Give the matches a column {name!r}, or the columns 'home_{name}' and 'away_{name}'."
        )
    # The centre is the match that the intercept and home advantage describe, and stands in for a missing value.
    return Covariate(usual_value(values), float(np.nanstd(values)) or 1.0, values.shape[1] == 2)


def usual_value(values: Floats) -> float:
    """The median of a column of numbers, or 0 for a flag, which is usually down."""
    known = values[~np.isnan(values)]
    return 0.0 if np.isin(known, (0, 1)).all() else float(np.median(known))


def _team_covariates(
    table: pd.DataFrame | None, names: tuple[str, ...], teams: list[str], as_of: int
) -> tuple[dict[str, float], dict[str, list[float]]]:
    """Each covariate's spread, and each team's centred values as last recorded before `as_of`."""
    if not names:
        return {}, {}
    if table is None:
        raise BayesDCError(f"The model has team covariates, so pass covariates=, a table of team, {', '.join(names)}.")
    for name in names:
        check_choice("team covariate", name, table.columns.drop(["team", "date"], errors="ignore"))
    if "date" in table:
        table = table[days_of(table) < as_of].sort_values("date", kind="stable")
    latest = table.groupby("team")[list(names)].last()
    text = latest.select_dtypes(exclude=["number", "bool"]).columns.sort_values()
    values = pd.get_dummies(latest, columns=text, prefix_sep=": ").astype(float)
    rated = values.reindex(teams)
    # A category's effect is that of belonging to it, not of a standard deviation.
    spreads = {name: sd if name in names and sd > 0 else 1.0 for name, sd in rated.std().items()}
    return spreads, (values - rated.mean()).fillna(0).T.to_dict("list")
