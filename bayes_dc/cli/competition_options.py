"""The options that say which competition to play and what to ask of it, for `simulate`, `compare` and `report`."""

import re
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import bayes_dc as dc
from bayes_dc.cli import options
from bayes_dc.errors import BayesDCError


def add_arguments(parser: ArgumentParser, fixtures_flag: str = "--competition-fixtures") -> None:
    options.add_saved_fit(parser)
    options.add_new_teams(parser)
    options.add_seed(parser)
    options.add_reading(parser)
    group = parser.add_argument_group("the competition")
    group.add_argument("-n", type=int, help="runs (default 100000), or 10000 for each day of chances over time")
    group.add_argument("--results", type=Path, metavar="FILE", help="more matches to take as played")
    group.add_argument(fixtures_flag, dest="to_play", type=Path, metavar="FILE", help="matches to play, scores ignored")
    group.add_argument("--division", metavar="NAME", help="which of the fit's competitions, such as F2")
    group.add_argument("--meetings", type=int, metavar="N", help="how often each pair meets, if the data cannot tell")
    options.add_deductions(group)
    group.add_argument("--start", metavar="DATE", help="the season's first day")
    group.add_argument("--drift", type=float, metavar="SD", help="how far strength moves in a year; 0 holds it still")
    group = parser.add_argument_group("the competition; each of these may be repeated")
    for flag, metavar, text in (
        ("--team", "NAME", "a team of the league, where the data cannot tell"),
        ("--deduct", "TEAM=POINTS", "a points deduction; TEAM@STAGE=POINTS for one in a later stage"),
        ("--order", "NAME", "teams, best first, for ties that scores cannot break"),
        (
            "--event",
            "NAME=PLACES",
            "an event to add, such as relegated=17..20; with odds, NAME alone is a plain list's",
        ),
        ("--what-if", "MATCH=RESULT", 'suppose "Arsenal v Chelsea=2-1", "...=Arsenal" or "...=draw"'),
    ):
        group.add_argument(flag, action="append", metavar=metavar, help=text)


def add_questions(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("questions; each may be repeated")
    repeatable: dict[str, Any] = {"action": "append", "default": [], "metavar": "CONDITION"}
    group.add_argument("--given", help='keep only the runs in which "Arsenal beats Chelsea"', **repeatable)
    group.add_argument("--chance", help='ask for one chance, that all of these hold: "Leeds relegated"', **repeatable)


def take_listed_event(args: Namespace) -> str | None:
    """Take out of `args` an --event that has no places: it says what a plain list of outright odds is for."""
    named = [text for text in args.event or [] if "=" not in text]
    if len(named) > 1:
        raise BayesDCError(f"A list of odds is for one event; got {' and '.join(named)}.")
    args.event = [text for text in args.event or [] if "=" in text]
    return named[0] if named else None


def settings(args: Namespace) -> dict[str, Any]:
    """The keywords that these options give to `simulate` and `chances_over_time`."""
    import pandas as pd

    chosen = options.given(args, "n", "division", "meetings", "start", "drift", "order")
    if args.team:
        chosen["teams"] = args.team
    if args.deduct and args.deductions and not getattr(args, "motivation", None):
        raise BayesDCError("Give the deductions either by --deduct or in the file of --deductions.")
    if args.deduct:
        chosen["deductions"] = _deductions(args.deduct)
    elif args.deductions and args.competition:
        chosen["deductions"] = dc.read_covariates(args.deductions, **options.reading(args))
    if args.event:
        chosen["events"] = {name: places.split(",") for name, places in options.pairs("--event", args.event).items()}
    if args.to_play:
        chosen["fixtures"] = options.fixtures(args.to_play, args, venues_needed=False)
    results = [options.fixtures(args.results, args, venues_needed=False)] if args.results else []
    if args.what_if:
        results.append(pd.DataFrame(map(_what_if, args.what_if)))
    if results:
        chosen["results"] = pd.concat(results, ignore_index=True)
    for_motivation = {"meetings"} if getattr(args, "motivation", None) else set()
    if chosen.keys() - for_motivation and not args.competition:
        raise BayesDCError(
            "Options such as --deduct and --results are about a competition: name it with --competition."
        )
    return chosen | options.given(args, "seed", "new_teams") | {"aliases": options.reading(args)["aliases"]}


def _deductions(texts: list[str]) -> dict[str, Any]:
    deductions: dict[str, Any] = {}
    for name, text in options.pairs("--deduct", texts).items():
        team, _, stage = name.partition("@")
        points = int(text) if text.isdecimal() else text
        if team in deductions and not (stage and isinstance(deductions[team], dict)):
            raise BayesDCError(f"{team} has several deductions, so name the stage of each: --deduct {team}@STAGE=3.")
        deductions[team] = deductions.get(team, {}) | {stage: points} if stage else points
    return deductions


def _what_if(text: str) -> dict[str, Any]:
    if not (found := re.fullmatch(r"\s*(.+?) vs?\.? (.+?)\s*=\s*([^=]+?)\s*", text)):
        raise BayesDCError(
            f'Write --what-if as "HOME v AWAY=RESULT", with a score such as 2-1, the winner or draw; got {text!r}.'
        )
    home, away, result = found.groups()
    row = {"home_team": home, "away_team": away}
    if score := re.fullmatch(r"(\d+) ?[-–:] ?(\d+)", result):
        return row | {"home_goals": int(score[1]), "away_goals": int(score[2])}
    return row | {"winner": result}
