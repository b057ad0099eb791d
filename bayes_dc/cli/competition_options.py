"""The options that say how to play a competition, for `simulate`, `adjust`, `compare` and `report`."""

import re
from argparse import Namespace
from typing import Any

from bayes_dc.cli.options import given, pairs, read_deductions, read_fixtures, reading
from bayes_dc.errors import BayesDCError

WHAT_IF = re.compile(
    r"(?P<home_team>.+?) vs?\.? (?P<away_team>.+?)\s*=\s*"
    r"(?:(?P<home_goals>\d+) ?[-–:] ?(?P<away_goals>\d+)|(?P<winner>[^=]+))"
)


def take_listed_event(args: Namespace) -> str | None:
    """Take out of `args` an --event that has no places: it says what a plain list of outright odds is for."""
    named = [text for text in args.event if "=" not in text]
    if len(named) > 1:
        raise BayesDCError(f"A list of odds is for one event; got {' and '.join(named)}.")
    args.event = [text for text in args.event if "=" in text]
    return named[0] if named else None


def simulation_keywords(args: Namespace) -> dict[str, Any]:
    """The keywords that the options give to `simulate` and `chances_over_time`."""
    import pandas as pd

    chosen = given(args, "n", "division", "start", "drift", "order", "teams")
    for_motivation = getattr(args, "motivation", None)  # which takes --deductions and --meetings too
    if args.deduct:
        if args.deductions and not for_motivation:
            raise BayesDCError("Give the deductions either by --deduct or in the file of --deductions.")
        chosen["deductions"] = _deductions(args.deduct)
    elif args.deductions and args.competition:
        chosen["deductions"] = read_deductions(args)
    if args.event:
        chosen["events"] = {name: places.split(",") for name, places in pairs("--event", args.event).items()}
    if args.to_play:
        chosen["fixtures"] = read_fixtures(args.to_play, args, venues_needed=False)
    results = [read_fixtures(args.results, args, venues_needed=False)] if args.results else []
    if args.what_if:
        results.append(pd.DataFrame(map(_what_if, args.what_if)))
    if results:
        chosen["results"] = pd.concat(results, ignore_index=True)
    if not args.competition and (chosen or (args.meetings and not for_motivation)):
        raise BayesDCError(
            "Options such as --deduct and --results are about a competition: name it with --competition."
        )
    return chosen | given(args, "meetings", "seed", "new_teams") | {"aliases": reading(args)["aliases"]}


def _deductions(texts: list[str]) -> dict[str, Any]:
    """From TEAM=POINTS and TEAM@STAGE=POINTS to `{team: points}` and `{team: {stage: points}}`."""
    deductions: dict[str, Any] = {}
    for name, text in pairs("--deduct", texts).items():
        team, _, stage = name.partition("@")
        points = int(text) if text.isdecimal() else text
        if team in deductions and not (stage and isinstance(deductions[team], dict)):
            raise BayesDCError(f"{team} has several deductions, so name the stage of each: --deduct {team}@STAGE=3.")
        deductions[team] = deductions.get(team, {}) | {stage: points} if stage else points
    return deductions


def _what_if(text: str) -> dict[str, str | None]:
    """From "HOME v AWAY=RESULT" to a row of results."""
    if not (found := WHAT_IF.fullmatch(text.strip())):
        raise BayesDCError(
            f'Write --what-if as "HOME v AWAY=RESULT", with a score such as 2-1, the winner or draw; got {text!r}.'
        )
    return found.groupdict()
