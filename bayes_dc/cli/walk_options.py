"""The options of a walk forward through past matches, which `backtest` and `tune` share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bayes_dc.cli import options, team_news
from bayes_dc.errors import BayesDCError
from bayes_dc.limits import JOBS, check_count


def add_arguments(parser: ArgumentParser, usually_every: str) -> None:
    options.add_fitting(parser)
    team_news.add_arguments(parser)
    parser.add_argument("--start", metavar="DATE", help="the first day to forecast")
    parser.add_argument("--end", metavar="DATE", help="the last day to forecast")
    parser.add_argument("--every", metavar="FREQ", help=f"refit every 7D, MS, ... (default {usually_every})")
    parser.add_argument("--by", metavar="COLUMN", help="fit each value of a column, such as competition, on its own")
    group = parser.add_argument_group("running in parallel").add_mutually_exclusive_group()
    group.add_argument("--jobs", type=int, default=1, metavar="N", help="processes on this machine (default 1)")
    group.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler, whose workers have bayes_dc")


@contextmanager
def settings(args: Namespace) -> Iterator[dict[str, Any]]:
    """The keywords that these options stand for. Their `executor`, if any, lasts as long as the context."""
    check_count("--jobs", args.jobs, JOBS)
    chosen = options.given(args, "start", "end", "every", "by", "seed") | {"covariates": options.covariates(args)}
    if tables := options.stated(args):
        chosen.setdefault("by", tables.by)
    if args.scheduler:
        try:
            from distributed import Client
        except ImportError:
            raise BayesDCError(
                '--scheduler needs Dask. Install bayes_dc with its extra: pip install ".[dask]".'
            ) from None
        with Client(args.scheduler, timeout=10) as client:
            yield chosen | {"executor": client.get_executor(pure=False)}
    elif args.jobs > 1:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        with ProcessPoolExecutor(args.jobs, get_context("spawn")) as pool:
            yield chosen | {"executor": pool}
    else:
        yield chosen
