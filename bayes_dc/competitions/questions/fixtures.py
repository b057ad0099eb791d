"""A competition's matches as a table: those that are played, and those to come whose teams are known."""

import pandas as pd

from bayes_dc.competitions.play.competition import Competition
from bayes_dc.competitions.rules.schema import read_rules
from bayes_dc.competitions.season.results import LABELS, SCORES, as_known
from bayes_dc.data.columns import DATE_TYPE, GOALS, MATCH, TEAMS
from bayes_dc.data.matches import Aliases, read_aliases
from bayes_dc.days import DateLike, read_date
from bayes_dc.errors import BayesDCError
from bayes_dc.files import PathLike

SHOWN = ["stage", "group", *MATCH, "neutral", *GOALS, "winner", "supposed"]
LATER = ["after_extra_time", *SCORES[2:]]  # what came after 90 minutes
TO_PRICE = ["stage", "group", *MATCH, "neutral", "competition"]
# The columns that finding the season and placing its matches use. Any others are the user's, such as covariates.
WORKING = {*SHOWN, *SCORES, *LABELS, "given", "played", "paired", "later_stage", "cancelled", "stage_number"}


def competition_fixtures(
    competition: PathLike, *, aliases: Aliases = None, start: DateLike | None = None
) -> pd.DataFrame:
    """The opening matches of a tournament, from its rules alone, ready for `Fit.predict`.

    A host that plays in its own country is listed first, and every other match is `neutral`. The
    rules hold no dates. Once play has begun, `Simulation.fixtures` has what is left, and the ties that follow.

    Parameters
    ----------
    competition
        A built-in name, such as "world-cup-2026", or a TOML file.
    aliases
        Your data's name for any team that the rules call something else.
    start
        A day in the edition that is meant, if there are several. By default it is the latest.
    """
    rules = read_rules(competition)
    if start is not None:
        rules = rules.in_season(read_date(start, "start").year)
    if not rules.groups:
        raise BayesDCError(f"{rules.name} takes its teams from the data. Use simulate(fit, ...).fixtures().")
    edition = Competition(rules, rules.groups, read_aliases(aliases), *rules.known_as[:1])
    edition.place(as_known(pd.DataFrame(columns=[*MATCH, "neutral", "given"])), seed=0)
    fixtures = known_fixtures(edition)
    if fixtures.empty:
        raise BayesDCError(f"{rules.name} opens with a draw, so none of its fixtures is known.")
    return to_price(fixtures)


def to_price(matches: pd.DataFrame) -> pd.DataFrame:
    """The rows of `known_fixtures` that have no score, as `Fit.predict` takes them."""
    table = matches[matches["home_goals"].isna()].reset_index(drop=True)
    table = table[[*TO_PRICE, *(name for name in table if name not in WORKING and table[name].notna().any())]]
    return table.drop(columns=[name for name in ("group", "competition") if (table[name] == "").all()])


def known_fixtures(competition: Competition) -> pd.DataFrame:
    """Every match whose teams are known, stage by stage and then by date."""
    fixtures, labels = [], []
    for number, stage in enumerate(competition.stages):
        for fixture in stage.results + stage.coming:
            group = stage.group_of.get(fixture.home, "")
            fixtures.append(fixture)
            labels.append((number, stage.name, group if group == stage.group_of.get(fixture.away) else ""))
    table = competition.table_of(fixtures).assign(**pd.DataFrame(labels, columns=["stage_number", "stage", "group"]))
    given, scored = table["given"].eq(True), table["home_goals"].notna()
    table["winner"] = table["winner"].where(given | scored)
    table["supposed"] = given & (scored | table["winner"].notna())
    types = dict.fromkeys(["stage", "group", *TEAMS, "winner"], "str") | dict.fromkeys(GOALS, "Int64")
    table = table.astype(types | {"date": DATE_TYPE})
    return table.sort_values(["stage_number", "date", "group"], kind="stable", ignore_index=True)
