"""How the forecast depends on the shape of the file: its seasons, the other divisions in it, and cups.

    uv run python -m benchmarks.shapes [top] [championship] [favourites]

Each forecast is of the next five rounds, from goals. The defaults were chosen on seasons up to 2021/22; "later" is the
rest.
"""

import sys
import warnings
from functools import cache
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pandas as pd

import bayes_dc as dc
from bayes_dc.data.columns import GOALS, MATCH
from bayes_dc.days import to_day
from bayes_dc.fits.walk import walk_forward
from bayes_dc.inference.sampler import Sampler
from bayes_dc.maths import scoring_rules
from bayes_dc.maths.scores import limit_rho, main_chances
from bayes_dc.model.training import TrainingData
from benchmarks.common import FIVE_LEAGUES, club_files, data_folder, show

OUTCOMES = ["home", "draw", "away"]
ROUNDS, AHEAD = (0, 1, 5, 10, 19), 5
FIRST_SEASON, LATER, LAST_SEASON = 2012, 2022, 2024
BELOW = {"E0": "E1", "E1": "E2", "E2": "E3", "SP1": "SP2", "D1": "D2", "I1": "I2", "F1": "F2"}
ABOVE = {lower: upper for upper, lower in BELOW.items()}
CUPS = ("Champions League", "Europa League", "Conference League")


def distance(probabilities, close):
    """For each match, the RPS that a 1X2 forecast can expect to lose if the close is the truth, times 10,000.

    Both have the shape (n_matches, 3), in the order home, draw, away.
    """
    errors = np.cumsum(np.asarray(probabilities, float) - np.asarray(close, float), axis=-1)[..., :2]
    return 10_000 * np.square(errors).mean(axis=-1)


def closing_prices(leagues, files=None):
    """Pinnacle's fair closing 1X2: a row for each match, with its date and teams, and `home`, `draw` and `away`."""
    odds = dc.read_odds(*files or club_files(leagues))
    odds = odds.query("bookmaker == 'Pinnacle' and market == '1x2' and timing == 'closing' and side == 'back'")
    books = odds.pivot(index=MATCH, columns="selection", values="odds")[OUTCOMES].dropna()
    return pd.DataFrame(dc.remove_margin(books), books.index, OUTCOMES).reset_index()


def chances(fit, fixtures):
    """The 1X2 forecast of some fixtures, shape (n_fixtures, 3). A team without results is a newcomer."""
    home, away, rho = fit.rates(fixtures)
    rho = limit_rho(home, away, rho)
    return main_chances(home.ravel(), away.ravel(), rho.ravel())[:3].reshape(3, *home.shape).mean(axis=-1).T


class Shape(NamedTuple):
    """A file: so many seasons of a league, the present one included, and perhaps other competitions."""

    seasons: int
    others: str = ""  # "below", "above", "both" or "cups"
    only_last: bool = False  # whether those are of last season alone

    def __str__(self):
        others = {"both": "divisions above and below", "cups": "European cups"}.get(self.others)
        added = f", and {"last season's " * self.only_last}{others or f'division {self.others}'}" * bool(self.others)
        return f"{self.seasons} season{'s' * (self.seasons > 1)}{added}"

    def adds_to(self, other):
        """Whether this file holds all that the other does, and more."""
        if self == other or self.seasons < other.seasons:
            return False
        if not other.others:
            return True
        has_others = self.others == other.others or (self.others == "both" and other.others != "cups")
        return has_others and (other.only_last or not self.only_last) and self.first_season() <= other.first_season()

    def first_season(self):
        """That of the other competitions, where the present one is 0."""
        return -1 if self.only_last else 1 - self.seasons

    def cut(self, league, season):
        """The rows of this file in a season, to its end."""
        matches = all_matches()
        below, above = [BELOW.get(league)], [ABOVE.get(league)]
        others = {"": [], "below": below, "above": above, "both": below + above, "cups": CUPS}[self.others]
        kept = matches["season"].between(season - self.seasons + 1, season)
        also = matches["season"] == season - 1 if self.only_last else kept
        rows = (matches["competition"] == league) & kept | matches["competition"].isin(others) & also
        return matches[rows].drop(columns="season").reset_index(drop=True)


@cache
def all_matches():
    clubs = dc.read_matches(data_folder() / "clubs_1993_2025.csv.gz")
    cups = dc.read_matches(data_folder() / "european_cups.csv.gz")
    cups["season"] = (cups["date"] - pd.DateOffset(months=8)).dt.year
    matches = pd.concat([clubs.astype({"season": int}), cups])
    return matches.sort_values("date", kind="stable", ignore_index=True)


def days_and_fixtures(league, season, rounds=ROUNDS):
    """For each number of rounds played: the day after them, and the matches of the next five."""
    matches = all_matches().query("competition == @league and season == @season").drop(columns="season")
    a_round = matches["home_team"].nunique() // 2
    for played in rounds:
        day = matches["date"].iloc[played * a_round - 1] + pd.Timedelta(days=1) if played else matches["date"].iloc[0]
        yield played, day, matches[matches["date"] >= day][: AHEAD * a_round]


def forecasts(shape, league, season, rounds=ROUNDS, model=None):
    """The 1X2 forecasts from one file, as `p_home` and so on, and whether each side was promoted."""
    model, table = model or dc.Model(), shape.cut(league, season)
    data = TrainingData.of(table, model, None)
    cases = [case for case in days_and_fixtures(league, season, rounds) if case[0] or shape.seasons > 1]
    fits = walk_forward(model, data, [to_day(day) for _, day, _ in cases], Sampler("laplace", draws=100, chains=1))
    last_season = all_matches()[all_matches()["season"] == season - 1]
    promoted = last_season.loc[last_season["competition"] == BELOW.get(league), "home_team"]
    parts = []
    for (played, _, fixtures), fit in zip(cases, fits, strict=True):
        priced = dict(zip(("p_home", "p_draw", "p_away"), chances(fit, fixtures.drop(columns=GOALS)).T, strict=True))
        parts.append(fixtures[[*MATCH, *GOALS, "competition"]].assign(**priced, rounds=played))
    table = pd.concat(parts).assign(shape=str(shape), season=season)
    return table.assign(promoted=1 * table["home_team"].isin(promoted) - table["away_team"].isin(promoted))


def measure(shapes, leagues, close, seasons=range(FIRST_SEASON, LAST_SEASON + 1)):
    """Each forecast with its distance, and for a promoted club how far its chance of a win is above the close."""
    parts = [forecasts(shape, league, season) for shape in shapes for league in leagues for season in seasons]
    table = pd.concat(parts).merge(close)
    table["distance"] = distance(table[["p_home", "p_draw", "p_away"]], table[OUTCOMES])
    too_high = {1: table["p_home"] - table["home"], -1: table["p_away"] - table["away"]}
    table["bias"] = 100 * too_high[1].where(table["promoted"] == 1, too_high[-1].where(table["promoted"] == -1))
    return table


def periods(table):
    return {"to 2021/22": table[table["season"] < LATER], "later": table[table["season"] >= LATER]}.items()


def largest_rises(table, shapes, count=4):
    """Where adding to a file raised the distance most. The standard error is over the leagues' seasons."""
    by_season = table.pivot_table("distance", ["rounds", "competition", "season"], "shape")
    rows = []
    for larger, smaller in permutations(shapes, 2):
        if larger.adds_to(smaller):
            for played, pair in by_season[[str(smaller), str(larger)]].dropna().groupby("rounds"):
                before, after = pair.to_numpy().T
                rise, error = scoring_rules.mean_and_error(100 * (after - before) / before.mean())
                rows.append({"From": str(smaller), "To": str(larger), "Rounds": played, "Rise, %": rise, "±": error})
    return pd.DataFrame(rows).nlargest(count, "Rise, %").round(1)


def show_distances(title, shapes, leagues, close):
    table = measure(shapes, leagues, close)
    for period, part in periods(table):
        by_shape = part.pivot_table("distance", "shape", "rounds", sort=False).sort_index(axis=1).round(1)
        by_shape = by_shape.rename(columns=lambda played: f"After {played}" if played else "Before the season")
        by_shape["Promoted clubs' bias after 1"] = part.query("rounds == 1").groupby("shape")["bias"].mean().round(1)
        show(f"{title}, {period}", by_shape.reset_index())
        show("The largest rises from added data", largest_rises(part, shapes))


TOP_SHAPES = [
    *(Shape(1), Shape(1, "below"), Shape(1, "below", True), Shape(1, "cups")),
    *(Shape(2), Shape(2, "below", True), Shape(2, "below"), Shape(2, "cups"), Shape(3)),
    *(Shape(5), Shape(5, "below", True), Shape(5, "below"), Shape(5, "cups"), Shape(10), Shape(10, "below")),
]
CHAMPIONSHIP_SHAPES = [
    *(Shape(1), Shape(1, "both"), Shape(2), Shape(2, "above", True), Shape(2, "below", True)),
    *(Shape(2, "both", True), Shape(2, "both"), Shape(5), Shape(5, "above"), Shape(5, "below"), Shape(5, "both")),
]


def top():
    show_distances("Five top divisions", TOP_SHAPES, FIVE_LEAGUES, closing_prices(FIVE_LEAGUES))


def championship():
    show_distances("The Championship", CHAMPIONSHIP_SHAPES, ["E1"], closing_prices(["E1"]))


def favourites():
    """With one season, a quarter played: the sides that were given over 60%, in twelve divisions from 1997/98."""
    parts = []
    for (league, season), matches in all_matches().query("season >= 1997").groupby(["competition", "season"]):
        if league not in CUPS:
            size = matches["home_team"].nunique()
            kind = "top" if league in FIVE_LEAGUES else f"lower, {'22 or more' if size > 21 else 'under 22'} clubs"
            parts.append(forecasts(Shape(1), league, season, [round((size - 1) / 2)]).assign(divisions=kind))
    table, rows = pd.concat(parts), []
    table["outcome"] = scoring_rules.outcome_1x2(*table[GOALS].to_numpy(int).T)
    parts = [
        (period, *group) for period, part in periods(table) for group in [*part.groupby("divisions"), ("all", part)]
    ]
    for period, divisions, part in parts:
        given = part[["p_home", "p_draw", "p_away"]].to_numpy()
        won, is_favourite = np.eye(3)[part["outcome"]], given > 0.6
        excess, error = scoring_rules.mean_and_error(100 * (given - won)[is_favourite])
        row = {
            "Period": period,
            "Divisions": divisions,
            "Favourites": is_favourite.sum(),
            "Given": f"{given[is_favourite].mean():.1%}",
        }
        row["Given less won"] = f"{excess:+.1f} ± {error:.1f}"
        rows.append(
            row | {"Log loss of all": f"{scoring_rules.log_loss(part['outcome'].to_numpy(), given).mean():.4f}"}
        )
    show("One season, a quarter played", rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", dc.BayesDCWarning)
    parts = {part.__name__: part for part in (top, championship, favourites)}
    for part in sys.argv[1:] or parts:
        parts[part]()
