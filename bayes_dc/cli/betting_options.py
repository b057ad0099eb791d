"""The options that say whose prices are the truth, whose can be bet, and how much to stake."""

from argparse import ArgumentParser, Namespace, _ArgumentGroup
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bayes_dc as dc
from bayes_dc.cli import options
from bayes_dc.errors import BayesDCError

if TYPE_CHECKING:
    import pandas as pd

_REPEATABLE: dict[str, Any] = {"action": "append", "metavar": "NAME"}


def add_backtest(parser: ArgumentParser) -> None:
    parser.add_argument("--backtest", type=Path, metavar="FILE", help="a saved backtest; needed for any stake")


def backtest(args: Namespace) -> "dc.Backtest | None":
    return args.backtest and dc.load_backtest(options.one_file(args.backtest))


def bets(args: Namespace) -> "pd.DataFrame | None":
    from bayes_dc.data.odds.taken import read_bets

    return args.bets and read_bets(
        args.bets, **options.reading(args), **options.given(args, "odds_format", "date_order")
    )


def add_bookmakers(parser: ArgumentParser, offered: bool = True) -> _ArgumentGroup:
    group = parser.add_argument_group("bookmakers")
    group.add_argument("--reference", help="whose fair price is the truth (default: sharpest lately)", **_REPEATABLE)
    if offered:
        group.add_argument("--offered", help="one that you can bet with; repeatable (default: all)", **_REPEATABLE)
    group.add_argument(
        "--commission", action="append", metavar="NAME=RATE", help='such as "Betfair Exchange=0.02"; repeatable'
    )
    return group


def bookmakers(args: Namespace) -> dict[str, Any]:
    """The keywords that the options of `add_bookmakers` stand for."""
    rates = {name: _rate(text) for name, text in options.pairs("--commission", args.commission).items()}
    return options.given(args, "reference", "offered", "ci_prob") | {"commission": rates or None}


def add_margin_method(group: _ArgumentGroup) -> None:
    group.add_argument(
        "--margin-method", metavar="NAME", help="proportional, additive, power, odds_ratio or shin (default power)"
    )


def add_arguments(parser: ArgumentParser) -> None:
    group = add_bookmakers(parser)
    group.add_argument("--bookmaker", help="both the reference and the only offer", **_REPEATABLE)
    add_margin_method(group)
    group = parser.add_argument_group("stakes, as shares of a bankroll")
    group.add_argument("--kelly-fraction", type=float, metavar="F", help="of the Kelly stake (default 0.25)")
    group.add_argument("--max-stake", type=float, metavar="F", help="on one bet (default 0.02)")
    group.add_argument("--max-total", type=float, metavar="F", help="on all open bets (default 0.1)")


def settings(args: Namespace) -> dict[str, Any]:
    """The keywords that the options of `add_arguments` give to `compare`, `backtest` and `card`."""
    names = ("bookmaker", "margin_method", "kelly_fraction", "max_stake", "max_total")
    return bookmakers(args) | options.given(args, *names)


def _rate(text: str) -> float:
    try:
        return float(text.removesuffix("%")) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise BayesDCError(f"--commission takes a rate such as 0.02 or 2%; got {text!r}.") from None
