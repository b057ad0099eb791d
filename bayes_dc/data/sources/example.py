"""An invented league whose true ratings are known, for the demo and for testing."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayes_dc import limits
from bayes_dc.data.columns import DATE_TYPE, GOALS, HALF_TIME_GOALS, MATCH, SIDES
from bayes_dc.data.tables.grids import Array
from bayes_dc.maths.grids import Grids
from bayes_dc.maths.markets import parse_markets
from bayes_dc.maths.pricing import stakes
from bayes_dc.maths.scores import Floats, limit_rho

_NAMES = """Aldervik Brackwater Corvane Dunmarrow Eskholt Fenwyke Garrowby Harnsea Ildersund Jorvale Kestrelby Larkmouth
Marrowgate Nethercombe Ottersby Pellham Quarrenden Rookhaven Saltmere Thornwick"""
INTERCEPT, HOME_ADVANTAGE, RHO = 0.15, 0.25, -0.06
STRENGTH_SD, STYLE_SD = 0.22, 0.07
SHOTS_PER_GOAL, SHOTS_ON_TARGET_PER_GOAL, XG_SHAPE = 9.0, 3.2, 4.0
FIRST_HALF_SHARE, CORNERS_AT_ONE_GOAL = 0.44, 4.6
MARGIN_POWER, EARLY_NOISE = 0.95, 0.04  # a margin of about 5%
BOOKMAKER = "Invented Bookmaker"


@dataclass(frozen=True)
class ExampleLeague:
    """Invented matches and odds, with the truth that generated them.

    Attributes
    ----------
    matches
        With half-time scores, shots, corners, xG, and the true goal rates in `home_true_rate` and `away_true_rate`.
    ratings
        Each club's true attack and defence in the last season.
    """

    matches: pd.DataFrame
    ratings: pd.DataFrame

    def odds(self, home_bias: float = 0.0, seed: int = 1) -> pd.DataFrame:
        """A bookmaker's 1X2 and over/under 2.5 prices, from the true rates plus a margin.

        Early prices are a little noisy. `home_bias` is added to the log of the home side's rate, and
        taken from the away side's, in the early prices alone.
        """
        rates = self.matches[["home_true_rate", "away_true_rate"]].to_numpy().T
        error = np.random.default_rng(seed).normal(0, EARLY_NOISE, rates.shape) + np.array([[home_bias], [-home_bias]])
        bets = parse_markets(["1x2", "total:2.5"])
        rows = self.matches[MATCH].merge(pd.DataFrame(bets), how="cross")
        books = []
        for timing, (home, away) in {"early": rates * np.exp(error), "closing": rates}.items():
            fair = stakes(Grids(home, away, limit_rho(home, away, RHO)), bets).probability().T.ravel()
            odds = fair**-MARGIN_POWER
            books.append(rows.assign(bookmaker=BOOKMAKER, timing=timing, side="back", odds=odds.round(2).clip(1.01)))
        return pd.concat(books, ignore_index=True)


def _double_round_robin(teams: int) -> Array:
    """A season's matches, of shape (rounds, matches, 2), by the circle method. Of an odd number, one team rests."""
    seats = teams + teams % 2
    rounds = []
    for turn in range(seats - 1):
        circle = np.append(0, np.roll(range(1, seats), turn))
        pairs = np.column_stack([circle, circle[::-1]])[: seats // 2, :: (-1) ** turn]
        rounds.append(pairs[pairs.max(axis=1) < teams])
    return np.concatenate([rounds, np.flip(rounds, axis=2)])


def example_league(
    teams: int = 20, seasons: int = 3, rounds: int = 38, drift: float = 0.06, seed: int = 1
) -> ExampleLeague:
    """Generate a league of invented clubs whose last season starts in August 2025.

    Each season has weekly rounds of a double round robin, cut short at `rounds`. Between seasons a
    club's strength moves by about `drift`.
    """
    limits.check_count("teams", teams, limits.TEAMS, least=2)
    limits.check_count("seasons", seasons, 100)
    limits.check_count("rounds", rounds, 52)
    rng = np.random.default_rng(seed)
    names = np.array([f"{_NAMES.split()[team % 20]} {team // 20 + 1}".removesuffix(" 1") for team in range(teams)])
    strength, style = rng.normal(0, [[STRENGTH_SD], [STYLE_SD]], (2, teams))
    schedule = _double_round_robin(teams)[:rounds]
    weeks = np.arange(len(schedule)).repeat(schedule.shape[1])
    # Half-time scores and corners have a stream of their own, so the scores of a seed do not depend on them.
    detail_rng = np.random.default_rng([seed, 1])
    tables = []
    for year in range(2026 - seasons, 2026):
        strength = strength + rng.normal(0, drift, teams)
        attack, defence = (rating - rating.mean() for rating in (strength + style, strength - style))
        home, away = rng.permutation(teams)[schedule.reshape(-1, 2).T]
        saturday = np.busday_offset(f"{year}-08-12", 0, roll="forward", weekmask="Sat")
        rates = np.exp(np.add(INTERCEPT, [HOME_ADVANTAGE + attack[home] - defence[away], attack[away] - defence[home]]))
        fixtures = {"date": (saturday + 7 * weeks).astype(DATE_TYPE)} | _sides(team=names[[home, away]])
        tables.append(pd.DataFrame(fixtures | _play(rates, rng, detail_rng)))
    matches = pd.concat(tables, ignore_index=True).astype(dict.fromkeys([*GOALS, *HALF_TIME_GOALS], "Int64"))
    return ExampleLeague(matches, pd.DataFrame({"team": names, "attack": attack, "defence": defence}))


def _sides(**pairs: Array) -> dict[str, Array]:
    """A column for each side, from arrays of shape (2, matches)."""
    return {f"{side}_{name}": pair[row] for name, pair in pairs.items() for row, side in enumerate(SIDES)}


def _play(rates: Floats, rng: np.random.Generator, detail_rng: np.random.Generator) -> dict[str, object]:
    """The scores and statistics of matches with these goal rates, of shape (2, matches)."""
    from bayes_dc.maths.random_scores import with_tau  # here, as it imports Numba

    goals = rng.poisson(rates)
    goals[1] = with_tau(*goals, rng.random(goals.shape[1]), *rates, RHO)
    # Goals are among the shots on target, and those among the shots. As in real leagues, the
    # rest grow more slowly than the goal rate.
    on_target = (goals + rng.poisson((SHOTS_ON_TARGET_PER_GOAL - 1) * rates**0.5)).astype(float)
    details = _sides(
        shots=on_target + rng.poisson((SHOTS_PER_GOAL - SHOTS_ON_TARGET_PER_GOAL) * rates**0.4),
        shots_on_target=on_target,
        xg=(0.2 * goals + 0.8 * rng.gamma(XG_SHAPE, rates / XG_SHAPE)).round(2),
        true_rate=rates,
        goals_ht=detail_rng.binomial(goals, FIRST_HALF_SHARE),
        corners=detail_rng.poisson(CORNERS_AT_ONE_GOAL * rates**0.4).astype(float),
    )
    return {**_sides(goals=goals), "neutral": False, "competition": "Invented League", **details}
