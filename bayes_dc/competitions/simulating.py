"""From a fit and a competition's name to a `Simulation`, through the folders rules, season, play and questions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

import pandas as pd

from bayes_dc import limits
from bayes_dc.competitions.deductions import Deductions, deduct, of_season, read_deductions
from bayes_dc.competitions.play.competition import Competition
from bayes_dc.competitions.play.drift import Drift, choose_drift, match_days
from bayes_dc.competitions.play.goal_rates import GoalRates
from bayes_dc.competitions.play.simulator import Simulator
from bayes_dc.competitions.questions.fixtures import known_fixtures
from bayes_dc.competitions.questions.simulation import Simulation
from bayes_dc.competitions.rules.schema import Rules, read_rules
from bayes_dc.competitions.season.finding import BREAK, find_season
from bayes_dc.competitions.season.formats import with_meetings
from bayes_dc.competitions.season.results import known_matches
from bayes_dc.data.matches import Aliases, Source, read_aliases
from bayes_dc.data.seasons.teams import either_among, teams_in
from bayes_dc.days import DateLike, read_date
from bayes_dc.errors import BayesDCError, as_list, check_type, did_you_mean, listing, warn
from bayes_dc.files import PathLike
from bayes_dc.fits.fit import Fit
from bayes_dc.fits.fixture_checks import team_names
from bayes_dc.runtime import choose_seed


def simulate(
    fit: Fit,
    competition: PathLike | Rules,
    results: Source | None = None,
    n: int = 100_000,
    seed: int | None = 1,
    *,
    fixtures: Source | None = None,
    teams: Iterable[str] = (),
    division: str | None = None,
    start: DateLike | None = None,
    meetings: int | None = None,
    deductions: Deductions | None = None,
    order: Iterable[str] = (),
    events: Mapping[str, str | Sequence[str]] | None = None,
    aliases: Aliases = None,
    new_teams: Iterable[str] = (),
    drift: float | None = None,
    progress: bool = True,
) -> Simulation:
    """Play the rest of a competition `n` times, each time under one posterior draw.

    The competition's matches before `fit.as_of` count as played. No later score is used unless it is
    in `results`.

    Parameters
    ----------
    competition
        A built-in name, such as "world-cup-2026", "premier-league" or plain "league", or a TOML file.
    results
        More matches to take as played, real or what-ifs. They do not change the ratings. Give the
        winner of a shoot-out in `winner`, or in `home_pens` and `away_pens`. A row may have a `winner`
        and no score: a team, or "draw". In a knockout round, that team goes through.
    seed
        The same seed gives the same result, on any number of cores. None picks a fresh one.
    fixtures
        Matches still to play, where the rules do not imply them. Any scores in it are ignored.
    teams, division, start
        For a league whose season cannot be told from the data: its teams, its name in the
        `competition` column, and its first day.
    meetings
        How often each pair of teams meets, for a league whose data cannot show it.
    deductions
        Points taken from each team, in its first table. For a later one, name the stage, as in
        {"LASK": {"split": 4}}. Or a list, table or file of `team`, `points`, `date` and perhaps `stage`, of which
        each counts from its date to the end of its season.
    order
        Teams, best first, for ties that scores cannot break. Otherwise those go to lots.
    events
        Events to add or redefine, such as {"champions_league": "1..5"}.
    aliases
        The fit's name for any team that the rules or these arguments call something else.
    new_teams
        Teams without results, to draw from the newcomer prior.
    drift
        The standard deviation of a team's change in strength over a year, drawn afresh in each run. 0 holds the
        ratings still. By default it is what past seasons show, and each team also starts a little off its rating.
    """
    check_type(fit, Fit, "simulate takes a fit from `fit` or `load` first")
    limits.check_count("n", n, limits.SIMULATIONS)
    seed = choose_seed(seed)
    renamed = read_aliases(aliases)
    drift, at_start = choose_drift(fit, drift)
    first_day = None if start is None else read_date(start, "start")

    # 1. The rules.
    rules = competition if isinstance(competition, Rules) else read_rules(competition)
    if rules.groups:  # each edition has its own teams
        rules = rules.in_season((first_day or _day_of_edition(rules, fit.as_of)).year)
    if first_day:
        if rules.last_season and rules.end and first_day.date() > rules.end:
            raise BayesDCError(
                f"{rules.name} ends on {rules.end}, and the rules of an edition that starts later are unknown."
            )
        rules = rules.starting_on(first_day.date())
    rules = with_meetings(rules, meetings)
    named = _spelt(teams, renamed)
    if named and rules.groups:
        raise BayesDCError(f"{rules.name} names its own teams. To rename one, use aliases= (--alias).")
    named = named or _spelt(chain(*rules.groups.values()), renamed)
    limits.check_limit("teams in a competition", len(named), limits.COMPETITION_TEAMS)

    # 2. The season that is meant: its teams and its known matches.
    known = known_matches(fit, results, fixtures, renamed)
    new = _spelt(new_teams, renamed)
    # A promoted club is in the fit's own fixtures before it has any result.
    allowed = [*new, *teams_in(fit.fixtures)]
    fit._check_teams(named, allowed)
    season = find_season(rules, known, fit.as_of, named, division)
    matches = season.matches
    rules = season.rules if events is None else _with_events(season.rules, events)

    # 3. Play: fit the known matches into the stages, and ask the fit for the goal rates of the rest.
    edition = Competition(rules, season.groups, renamed if rules.groups else {}, season.division)
    fit._check_teams([*edition.teams, *teams_in(matches[matches["given"] & matches["played"]])], allowed)
    opening = min(matches["date"].dropna().tolist(), default=first_day or fit.as_of)
    taken = of_season(read_deductions(deductions, renamed), opening, known["date"][either_among(known, edition.teams)])
    taken = taken[~(taken["date"] > fit.as_of)]
    deduct(edition, taken)
    ranked = edition.numbers(_spelt(order, renamed), "order")
    for table in edition.tables:
        table.priority[ranked] = range(len(ranked), 0, -1)
    edition.place(matches, seed)
    _warn_if_over(edition, matches, fit.as_of)
    listed = known_fixtures(edition)
    first_day, last_day = _first_and_last_days(edition, listed["date"])
    fit = fit._with_promotions(pd.DataFrame({"home_team": edition.teams[0], "away_team": edition.teams[1:]}))
    rates = GoalRates.of(fit, edition, Drift(drift, at_start, match_days(edition, fit.as_of, first_day)), n)

    # 4. The runs, and the questions that they answer.
    notes = [*_taken_as_played(edition, matches["date"].min()), *season.notes, *_assumptions(edition, listed, drift)]
    if newcomers := sorted(set(edition.teams).difference(fit.teams)):
        notes.append(f"Drawn from the newcomer prior: {listing(newcomers)}.")
    if undeclared := [f"{team!r}{did_you_mean(team, fit.teams)}" for team in newcomers if team not in new]:
        warn(f"The fit has fixtures but no results for {listing(undeclared)}, so the newcomer prior stands in.")
    notes += fit._notes
    simulator = Simulator(edition, rates, n, seed, progress)
    adjusted = list(fit._shifts.teams)
    return Simulation(simulator, listed, fit.as_of, first_day, last_day, fit.adjustments, adjusted, notes, taken, [])


def _day_of_edition(rules: Rules, as_of: pd.Timestamp) -> pd.Timestamp:
    """A day that picks the edition: the rules' `start`, or `as_of` if they have earlier editions and it is outside."""
    if rules.start is None:
        return as_of
    start = pd.Timestamp(rules.start)
    has_others = any("start" in keys for keys in rules.until.values())
    in_play = start <= as_of <= pd.Timestamp(rules.end or as_of) + BREAK
    return as_of if has_others and not in_play else start


def _spelt(names: Iterable[str], aliases: Mapping[str, str]) -> list[str]:
    """Names as the fit spells them."""
    return [aliases.get(name, name) for name in team_names(names)]


def _with_events(rules: Rules, events: Mapping[str, str | Sequence[str]]) -> Rules:
    if not isinstance(events, Mapping):
        raise BayesDCError(f"events must give each event its places, such as {{'promoted': '1..2'}}; got {events!r}.")
    stated = {name: as_list(places) for name, places in events.items()}
    return rules.changed("the events given", events=rules.events | stated)


def _warn_if_over(edition: Competition, matches: pd.DataFrame, as_of: pd.Timestamp) -> None:
    """Warn if the fit's own results leave nothing to forecast."""
    rules = edition.rules
    tables_over = not any(table.rounds_left() for table in edition.tables)
    # The last slot is the last stage's, which may be a play-off that is seldom needed.
    decided = edition.certainty.decided[-1] or edition.stages[-1].progress()[0] == 0
    long_ago = matches["date"].max() + BREAK < as_of and not (rules.end and as_of.date() <= rules.end)
    if tables_over and (decided or long_ago) and not matches["given"].any():
        advice = "" if rules.groups else ", or name next season's teams with teams=[...] (--team)"
        warn(f"{rules.name} was over by {as_of:%Y-%m-%d}. To forecast, fit with an earlier as_of{advice}.")


def _first_and_last_days(edition: Competition, dates: pd.Series) -> list[pd.Timestamp | None]:
    """As the rules give them, or else as far as the dates of the known matches show them."""
    first = edition.rules.start or dates.min()
    last = edition.rules.end
    if not last and all(len(stage.results + stage.coming) >= stage.progress()[0] for stage in edition.stages):
        last = dates.max(skipna=False)
    return [None if pd.isna(day) else pd.Timestamp(day) for day in (first, last)]


def _taken_as_played(edition: Competition, first_day: pd.Timestamp) -> Iterator[str]:
    """Notes on which season was found, and how much of it counts as played."""
    which = f"{len(edition.teams)} teams"
    if edition.division:
        which += f" of {edition.division}"
    if pd.notna(first_day):
        which += f", from {first_day:%Y-%m-%d}"
    counts = []
    if tables := edition.tables:
        played = sum(len(table.results) for table in tables)
        total = sum(table.progress()[0] for table in tables)
        counts.append(f"{played} of {total} matches in the {'tables' if len(tables) > 1 else 'table'}")
    if edition.rounds:
        counts.append(f"{sum(len(stage.results) for stage in edition.rounds)} knockout matches")
    yield f"{which}. Taken as played: {' and '.join(counts)}."
    if edition.rules.groups and not edition.rules.start:
        yield "The rules have no start, so none of the fit's own results count as played."


def _assumptions(edition: Competition, listed: pd.DataFrame, drift: float) -> Iterator[str]:
    """Notes on what-ifs, random opponents, halved points and drift."""
    if what_ifs := listed["supposed"].sum():
        what = "1 result was" if what_ifs == 1 else f"{what_ifs} results were"
        yield f"What-if: {what} given, to count in the competition without changing the ratings."
    for table in edition.tables:
        if table.teams is not None and (unknown := len(table.venues) - len(table.coming)):
            yield f"{unknown} matches are not in the fixtures, so their opponents are drawn at random."
        if {"half_up", "half_down"} & set(table.rules.carries):
            yield f"Points are halved for the {table.name}, and final points are those after halving."
    if drift and not edition.certainty.decided.all():
        yield f"Each team's strength drifts during a run, with a standard deviation of {drift:g} in a year."
