"""The commands that walk forward through past matches: `backtest` and `tune`."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bayes_dc as dc
from bayes_dc.cli import options
from bayes_dc.cli.options import (
    betting_terms,
    given,
    odds_of_results,
    read_covariates,
    read_matches,
    read_model,
    stated,
)
from bayes_dc.cli.output import check_table, emit, say, show
from bayes_dc.cli.team_news import with_news
from bayes_dc.errors import BayesDCError
from bayes_dc.files import MODEL_HEADING, check_replaceable, write_atomically
from bayes_dc.limits import JOBS, check_count

PREDICTIONS_HEADER = (
    "model,fixture,date,home_team,away_team(,kick_off)?(,competition)?(,season)?(,neutral)?"
    "(,home_country)?(,away_country)?,"
    "home_goals,away_goals(,home_goals_ht,away_goals_ht)?,as_of,p_home,p_home_lower,p_home_upper,"
    "p_draw,p_draw_lower,p_draw_upper,p_away,p_away_lower,p_away_upper,p_over,p_over_lower,p_over_upper,"
    "home_rate,away_rate,new_team,exact_score_rps,exact_score_log_loss,exact_score_brier,evidence"
)


def backtest(args: Namespace) -> None:
    keep_whole = args.output and args.output.suffix == ".nc"
    if keep_whole:
        check_replaceable(args.output, "backtest", args.force)
    else:
        check_table(args, PREDICTIONS_HEADER)
    models = {"model": options.model(args)} | {str(path): dc.Model.from_dict(read_model(path)) for path in args.against}
    with _walk(args) as keywords:
        record = dc.backtest(model=models, odds=odds_of_results(args), **keywords, **betting_terms(args))
    view = record._view(args.split or ["market", "bookmaker"])
    if keep_whole:
        record.save(args.output, force=args.force)
        show(view)
        say(f"Saved to {args.output}.")
    else:
        emit(args, record.predictions, view)


def tune(args: Namespace) -> None:
    import tomli_w

    model, grid = options.model(args), args.grid and dict(map(_values_to_try, args.grid))
    with _walk(args) as keywords:
        odds = odds_of_results(args) if "odds" in model.evidence or args.target == "closing" else None
        keywords |= given(args, "split", "score", "target", "reference")
        tuning = dc.tune(model=model, grid=grid, odds=odds, **keywords)
    show(tuning._view())
    if args.output:
        write_atomically(args.output, (MODEL_HEADING + tomli_w.dumps(_without_none(tuning.model.to_dict()))).encode())
        say(f"Saved to {args.output}.")


@contextmanager
def _walk(args: Namespace) -> Iterator[dict[str, Any]]:
    """The keywords that `backtest` and `tune` share. Their `executor`, if any, lasts as long as the context."""
    check_count("--jobs", args.jobs, JOBS)
    keywords = {
        "matches": with_news(read_matches(args), args),
        "covariates": read_covariates(args),
        "by": getattr(stated(args), "by", None),
        **given(args, "start", "end", "every", "by", "seed", "method"),
    }
    if args.scheduler:
        try:
            from distributed import Client
        except ImportError:
            raise BayesDCError(
                '--scheduler needs Dask. Install bayes_dc with its extra: pip install ".[dask]".'
            ) from None
        with Client(args.scheduler, timeout=10) as client:
            yield keywords | {"executor": client.get_executor(pure=False)}
    elif args.jobs > 1:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        with ProcessPoolExecutor(args.jobs, get_context("spawn")) as pool:
            yield keywords | {"executor": pool}
    else:
        yield keywords


def _values_to_try(text: str) -> tuple[str, list[float]]:
    name, _, values = text.partition("=")
    try:
        return name.strip().replace("-", "_"), list(map(float, values.split(",")))
    except ValueError:
        raise BayesDCError(f"Write --try like half_life_days=200,400,800; got {text!r}.") from None


def _without_none(settings: Any) -> Any:
    """TOML has no null, and a setting that is left out is chosen from the data."""
    if not isinstance(settings, dict):
        return settings
    return {name: _without_none(value) for name, value in settings.items() if value is not None}
