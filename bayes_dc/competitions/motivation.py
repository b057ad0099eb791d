"""What each side has left to play for, from simulations of the table as it stood before each match.

A team's *swing* is the most that three more points move its chance of any event. Its motivation is

    -exp(-swing / SWING) * (1 - (matches left - 1) / RUN_IN)

which is 0 while much is at stake or before the run-in, and -1 in a last match that can change nothing.
`python -m benchmarks.motivation` measures the gain.
"""

import math
import re
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pandas as pd

from bayes_dc.competitions.deductions import Deductions, of_season, read_deductions
from bayes_dc.competitions.play.competition import Competition
from bayes_dc.competitions.play.runs import Runs
from bayes_dc.competitions.rules.schema import Rules, read_rules
from bayes_dc.competitions.season.entrants import SETTLED
from bayes_dc.competitions.season.finding import Season, find_season
from bayes_dc.competitions.season.formats import is_known, with_meetings
from bayes_dc.competitions.season.results import as_known
from bayes_dc.data.columns import TEAMS
from bayes_dc.data.matches import Source, as_matches
from bayes_dc.data.pairings import both_sides
from bayes_dc.data.seasons import label
from bayes_dc.data.seasons.teams import appearances, both_among, teams_in
from bayes_dc.errors import BayesDCError, check_choice, listing, warn, without_warnings
from bayes_dc.files import PathLike
from bayes_dc.fits.hindsight import start_of_round
from bayes_dc.maths.scores import Floats

RUN_IN = 10  # matches
SWING = 0.05
# Europe and prize money depend on the leading places, though the rules name no event for each.
LEADING_PLACES = 6
WEIGHT_OF_A_PLACE = 0.15
RUNS = 2000
SEED = 1  # with one seed, the same table always gives the same values


def with_motivation(
    matches: Source, competition: PathLike, *, meetings: int | None = None, deductions: Deductions | None = None
) -> pd.DataFrame:
    """The matches with `home_motivation` and `away_motivation`, for `Model(match_covariates=("motivation",))`.

    0 is a usual match, and -1 a last match with nothing at stake. A value comes from the results before the Tuesday or
    Friday on which its round begins. Of the fixtures, only each team's next has one. Rows of other competitions keep
    any value that they have. A season that the rules do not fit is left out, with a warning.

    Parameters
    ----------
    competition
        A built-in name or a TOML file, whose events are what is at stake. "league" takes every league in the
        matches, each with a title to win and relegation to avoid.
    meetings
        How often each pair of teams meets, for a "league" whose data cannot show it.
    deductions
        A table or file of `team`, the `points` taken from it, and the `date` on which that became known.
    """
    table = as_matches(matches)
    rules = with_meetings(read_rules(competition), meetings)
    if not rules.table:
        raise BayesDCError(f"{rules.name} has no table, and in a knockout every match matters.")
    # A long list of fixtures shows by itself that the run-in has not begun. A short one may be the season's last.
    if table["home_goals"].isna().all() and appearances(table).median() < RUN_IN:
        raise BayesDCError(
            "Motivation comes from the table so far, and the matches have no results. Give those with the fixtures."
        )
    penalties = read_deductions(deductions, {})
    if penalties["date"].hasnans:
        raise BayesDCError("deductions needs the columns team, date and points, as motivation changes from day to day.")
    for team in penalties["team"]:
        check_choice("team", team, teams_in(table))
    known = as_known(table.assign(row=range(len(table)), given=False))
    values = both_sides(table, "motivation")
    is_plain = competition == "league"
    faults = ""
    for name, rows, so_far in _seasons(known, rules, is_plain):
        first_day = rows["date"].min()
        try:
            with without_warnings():  # they are about forecasts
                season = _last_season(rules.in_season(first_day.year), so_far, is_plain)
                _fill(values, season, of_season(penalties, first_day, so_far["date"]))
        except BayesDCError as error:
            if rules.groups or appearances(rows).median() >= SETTLED:
                faults += f"\n{name}: {_for_motivation(error)}"
            else:  # too early to tell who takes part, and too early to matter
                values[rows["row"]] = 0
    if np.isnan(values).all():
        raise BayesDCError(f"None of the matches fits the rules of {rules.name}.{faults}")
    if faults:
        warn(f"Some matches have no motivation, and will count as usual ones.{faults}")
    return table.assign(home_motivation=values[:, 0], away_motivation=values[:, 1])


def _for_motivation(error: BayesDCError) -> str:
    """A message without its advice to use the options that only `simulate` has."""
    message = re.sub(r", or [^,]*\(--fixtures\)", "", str(error))
    sentences = re.split(r"(?<=\.) (?=[A-Z])", message)
    return " ".join(sentence for sentence in sentences if not re.search(r"\(--(start|team|fixtures)\)", sentence))


def _seasons(known: pd.DataFrame, rules: Rules, every_league: bool) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
    """Each season's name and matches, and its league's matches up to its end, as earlier seasons show the format."""
    labels = label(known)
    is_named = known["competition"].isin([name for name in known["competition"].unique() if is_known(rules, name)])
    found = labels["league"].unique()
    leagues = labels["league"][is_named if is_named.any() else labels["is_league"] | (len(found) == 1)].unique()
    if not len(leagues):
        raise BayesDCError(
            f"Motivation needs a league table, and the matches have none: {listing(found) or 'no rows'}."
        )
    if len(leagues) > 1 and not (every_league or is_named.any()):
        raise BayesDCError(
            f"The matches have several leagues, and none is known as {rules.name}: {listing(leagues)}. "
            "Keep the rows of one, put its label in known_as in the rules, or use 'league' for them all."
        )
    for league in leagues:
        own = known[labels["league"] == league]
        for season, rows in own.groupby(labels["season"]):
            yield f"{league} {season}", rows, own.loc[: rows.index[-1]]


def _last_season(rules: Rules, matches: pd.DataFrame, is_plain: bool) -> Season:
    """The last season of these matches. The plain "league" is given relegation, which its rules cannot know of."""
    named = list(chain(*rules.groups.values()))
    season = find_season(rules, matches, max(pd.Timestamp.today(), matches["date"].max()), named, None)
    if not is_plain:
        return season
    # Most leagues put a sixth of their clubs in danger, and few put more than three.
    in_danger = min(math.ceil(len(season.groups[""]) / 6), 3)
    events = {"champion": ["1"], "relegated": [f"-{in_danger}..-1"]}
    return season._replace(rules=season.rules.changed("league", events=events))


def _fill(values: Floats, season: Season, deductions: pd.DataFrame) -> None:
    """Write a season's values into its rows, working back from its last round until the run-in has not begun.

    A result that fits no fixture spoils only the rounds after it. The rest are written before it is refused.
    """
    matches = season.matches[both_among(season.matches, list(chain(*season.groups.values())))]
    values[matches["row"]] = np.nan
    # A fixture that later results have passed by was put off, and is nobody's next.
    to_come = matches[~matches["played"] & ~(matches["date"] < matches["date"][matches["played"]].max())]
    is_later = to_come[TEAMS].stack().duplicated().groupby(level=0).all()
    matches = matches.drop(to_come.index[is_later])
    left = np.zeros(1)
    fault = None
    for day, rows in reversed(list(matches.groupby(start_of_round(matches["date"]).fillna(pd.Timestamp.max)))):
        if left.min() > RUN_IN:
            values[rows["row"]] = 0
            continue
        try:
            edition = _as_it_stood(season, day, deductions)
        except BayesDCError as error:
            fault = error
            continue
        left = _matches_left(edition)
        sides = rows[TEAMS].stack().map(edition.number)
        # A side may play twice in a round, and its second match may be a play-off.
        to_play = left[sides] - sides.groupby(sides).cumcount().to_numpy()
        lateness = (1 - (to_play - 1) / RUN_IN).clip(0) * (to_play > 0)
        idleness = np.exp(-_swing(edition)[sides] / SWING) * lateness
        values[rows["row"]] = 0 - idleness.round(2).reshape(-1, 2)  # which, unlike -idleness, gives no -0.0
    if fault:
        raise fault


def _as_it_stood(season: Season, day: pd.Timestamp, deductions: pd.DataFrame) -> Competition:
    """The competition with the results and deductions from before a day, and no later row that its rules imply."""
    edition = Competition(season.rules, season.groups, {})
    first = edition.tables[0]
    first.deducted[:] = (
        deductions[deductions["date"] < day].groupby("team")["points"].sum().reindex(edition.teams, fill_value=0)
    )
    played = season.matches["played"] & (season.matches["date"] < day)
    needs_fixtures = bool(first.rules.as_listed or first.rules.matches_each)
    edition.place(season.matches.assign(played=played)[played | needs_fixtures], SEED)
    return edition


def _matches_left(edition: Competition) -> Floats:
    """How many matches each team has to play for points, including those after a split."""
    left = np.zeros(len(edition.teams))
    for table in edition.tables:
        if table.teams is None:
            left += table.rounds_left()
        else:
            left[table.teams] += table.n_to_play
    return left


def _swing(edition: Competition) -> Floats:
    """For each team, three times the steepest slope of an event's chance on its final points, over the runs.

    The runs are between equal teams. That needs no fit, and forecasts no worse than runs from the ratings do.
    """
    runs = Runs(edition.slots, RUNS, np.random.default_rng(SEED))
    edition.play(runs)
    prizes: list[np.ndarray] = list(map(runs.happens, edition.events.values()))  # each is (n_teams, n_runs)
    prizes += [
        WEIGHT_OF_A_PLACE * (runs.place <= place) for place in range(min(len(edition.teams) // 3, LEADING_PLACES))
    ]
    points = runs.points[edition.tables[-1]]
    surplus = points - points.mean(axis=1, keepdims=True)
    slopes = (surplus * prizes).mean(axis=2) / points.var(axis=1).clip(1)
    return 3 * np.abs(slopes).max(axis=0)
