"""Our bands beside a bookmaker's prices."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bayes_dc.betting import pooling, record
from bayes_dc.data import books
from bayes_dc.data.books import MATCH
from bayes_dc.data.matches import Source
from bayes_dc.data.odds import as_odds
from bayes_dc.display import Summarised
from bayes_dc.errors import BayesDCError, DataError, listing, nearest, warn
from bayes_dc.maths import pricing
from bayes_dc.maths.bands import CI_PROB, band, tails
from bayes_dc.maths.margins import DEFAULT_METHOD
from bayes_dc.maths.markets import MARKETS
from bayes_dc.maths.scores import Floats
from bayes_dc.posterior.forecast import Forecast

if TYPE_CHECKING:
    from bayes_dc.backtesting.results import Backtest
    from bayes_dc.competitions.simulation import Simulation

ABOUT = ["market", "selection", "line", "bookmaker", "timing", "odds", "market_probability"]
CAVEAT = "A disagreement is not value: the market usually knows more than the model, and such bets have lost."


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Summarised):
    """What `compare` returns.

    Attributes
    ----------
    unmatched
        The fixtures, or teams, that found no price, each with the listing that it may be under.
    """

    _table: pd.DataFrame
    unmatched: pd.DataFrame
    margin_method: str
    ci_prob: float

    def table(self) -> pd.DataFrame:
        """A row for each price.

        `market_probability` is the price without its margin, and `market_percentile` the share of our
        draws below it. `expected_return` is by the model alone, for a stake of 1, and `p_positive` is the
        posterior probability that it is above 0. With a backtest there are also the `past_*` record of
        disagreements of that size, the pooled probability and return, and the `stake` as a share of a bankroll.
        """
        return self._table.copy()

    def describe(self) -> list[str]:
        """Which prices were used, how far they differ from ours, and what that is worth."""
        table = self._table
        used = table.groupby(["bookmaker", "timing"]).size().sort_values(ascending=False)
        sources = listing([f"{bookmaker} {timing} ({count})" for (bookmaker, timing), count in used.items()])
        lines = [
            f"Prices: {sources}, with the margin removed by the {self.margin_method} method.",
            f"{(table['verdict'] == 'disagreement').sum()} of {len(table)} lie outside our {self.ci_prob:.0%} band.",
            CAVEAT,
        ]
        if "stake" not in table:
            lines.append("No stake is suggested without a backtest.")
        elif table["weight"].any():
            staked = (table["stake"] > 0).sum()
            lines.append(
                f"The backtest supports a weight of up to {table['weight'].max():.2f} on the model: {staked} stakes."
            )
        else:
            lines.append("The backtest supports no weight on the model against these prices, so no stake is suggested.")
        lines += [
            f"{count} prices are flagged: {problem}." for problem, count in table["problem"].value_counts().items()
        ]
        return lines + _unmatched_note(self.unmatched)

    def _summary(self) -> tuple[str, list[str], pd.DataFrame]:
        shown = ["home_team", "away_team", *ABOUT[:3], "probability", "lower", "upper", *ABOUT[-2:], "verdict", "stake"]
        return "Our bands against the market", self.describe(), self._table.filter(shown).dropna(axis=1, how="all")


def compare(
    forecast: "Forecast | Simulation",
    odds: Source,
    *,
    bookmaker: str | None = None,
    timing: str | None = None,
    margin_method: str = DEFAULT_METHOD,
    backtest: "Backtest | None" = None,
    kelly_fraction: float = pooling.KELLY_FRACTION,
    ci_prob: float = CI_PROB,
) -> Comparison:
    """Hold a forecast against match odds, or a simulation against outright odds.

    Parameters
    ----------
    bookmaker
        By default Pinnacle, or else the market average, or else the one with the smallest margin.
    timing
        "early" or "closing". By default early prices, or closing ones where there are no others.
    backtest
        A backtest of the same model, with odds. Only with one is a stake suggested, and only its matches
        before the forecast's date count.
    kelly_fraction
        The share of the Kelly stake to suggest.
    """
    tails(ci_prob)
    if not 0 < kelly_fraction <= 1:
        raise BayesDCError(f"kelly_fraction must be above 0 and at most 1; got {kelly_fraction!r}.")
    if isinstance(forecast, Forecast):
        table, unmatched = _matches(forecast, as_odds(odds), bookmaker, timing, margin_method, ci_prob)
    elif hasattr(forecast, "events"):
        table, unmatched = _outrights(forecast, as_odds(odds), bookmaker, timing, margin_method, ci_prob)
    else:
        raise BayesDCError(f"compare takes what fit.predict or simulate returns; got {type(forecast).__name__}.")
    for note in _unmatched_note(unmatched):
        warn(note)

    outside = ~table["market_probability"].between(table["lower"], table["upper"])
    table["verdict"] = np.select(
        [table["market_probability"].isna(), outside], ["no fair price", "disagreement"], "within band"
    )
    if backtest is not None:
        table = _with_record(table, backtest, forecast.as_of, kelly_fraction)
    table = table.drop(columns=["won", "lost"]).assign(problem=table.pop("problem"))
    return Comparison(table, unmatched, margin_method, ci_prob)


def _unmatched_note(unmatched: pd.DataFrame) -> list[str]:
    names = unmatched["team"] if "team" in unmatched else unmatched["home_team"] + " v " + unmatched["away_team"]
    hints = [
        f"{name} (listed as {likely}?)" if likely else name
        for name, likely in zip(names, unmatched["likely"], strict=True)
    ]
    return [f"No price was found for {listing(hints)}."] if hints else []


def _against_prices(draws: pricing.Stakes, quotes: pd.DataFrame, ci_prob: float) -> dict[str, Floats]:
    """Where each price falls among the draws, and the band on what it would return."""
    odds, fair = quotes["odds"].to_numpy()[:, None], quotes["market_probability"].to_numpy()[:, None]
    returns = draws.expected_return(odds)
    lower, upper = band(returns, ci_prob)
    return {
        "market_percentile": np.where(np.isnan(fair), np.nan, draws.probability() < fair).mean(axis=1),
        "expected_return": returns.mean(axis=1),
        "expected_return_lower": lower,
        "expected_return_upper": upper,
        "p_positive": np.where(np.isnan(odds), np.nan, returns > 0).mean(axis=1),
    }


def _nothing_joined(unmatched: pd.DataFrame) -> DataError:
    return DataError(" ".join([*_unmatched_note(unmatched), "Check the dates, or map the names with aliases=."]))


def _matches(
    forecast: Forecast, odds: pd.DataFrame, bookmaker: str | None, timing: str | None, method: str, ci_prob: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    fixtures = forecast.fixtures
    if forecast.as_of is not None and (seen := (fixtures["date"] < forecast.as_of).sum()):
        raise BayesDCError(
            f"{seen} fixtures are dated before {forecast.as_of:%Y-%m-%d}, so the fit may have seen their results. "
            "Leave them out, fit with an earlier as_of, or use backtest."
        )
    joined = books.join(fixtures, odds[odds["market"].isin(list(MARKETS))], forecast.as_of)
    unmatched = fixtures[MATCH].drop(index=joined.odds["fixture"])
    likely = [books.likely_listing(fixture, joined.left_over) for _, fixture in unmatched.iterrows()]
    if joined.odds.empty:
        raise _nothing_joined(unmatched.assign(likely=likely))
    quotes = books.first_timing(books.choose_books(joined.odds, bookmaker, timing, method), "early")
    hints = pd.Series(likely, unmatched.index, dtype="str")
    unmatched = fixtures[MATCH].assign(likely=hints).drop(index=quotes["fixture"]).fillna({"likely": ""})

    parts = []
    for fixture, rows in quotes.groupby("fixture"):
        grids, bets = forecast.grids(fixture), tuple(books.as_bets(rows))
        ours = dict(zip(pricing.PRICE_COLUMNS[:5], pricing.price(grids, bets, ci_prob).T, strict=False))
        parts.append(pd.DataFrame(ours | _against_prices(pricing.stakes(grids, bets), rows, ci_prob), rows.index))
    table = quotes[[*MATCH, *ABOUT, "problem"]].join(pd.concat(parts))
    return table.reset_index(drop=True), unmatched.reset_index(drop=True)


def _outrights(
    simulation: "Simulation", odds: pd.DataFrame, bookmaker: str | None, timing: str | None, method: str, ci_prob: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    odds = odds[odds["market"].isin(simulation.events)]
    if odds.empty:
        raise DataError(f"The odds hold no outright prices on any of: {', '.join(simulation.events)}.")
    chances = simulation.table(ci_prob).rename(columns={"team": "selection", "event": "market"})
    winners = chances.groupby("market")["probability"].sum().round().astype(int).to_dict()
    # A list that omits contenders cannot be scaled to a whole book.
    alive = chances[chances["probability"] > 0.001].groupby("market").size()
    listed = odds.groupby(["date", "bookmaker", "timing", "market"], dropna=False)["odds"].transform("count")
    short = listed < odds["market"].map(alive)
    odds = odds.assign(
        problem=odds.get("problem", pd.Series(None, odds.index, "str")).mask(short, "the book is incomplete")
    )
    quotes = books.first_timing(
        books.choose_books(odds if short.all() or bookmaker else odds[~short], bookmaker, timing, method, winners),
        "early",
    )
    quotes.loc[quotes["problem"] == "the book is incomplete", "market_probability"] = np.nan

    teams, strangers = chances["selection"].unique(), sorted(set(quotes["selection"]) - set(chances["selection"]))
    missing = sorted(set(teams) - set(quotes["selection"]))
    unmatched = pd.DataFrame(
        {"team": missing, "likely": ["".join(nearest(team, strangers, 1)) for team in missing]}, dtype="str"
    )
    if strangers:
        warn(f"These priced teams are not in the simulation: {listing(strangers)}.")
    table = quotes[[*ABOUT, "problem"]].merge(chances[["market", "selection", "probability", "lower", "upper"]])
    if table.empty:
        raise _nothing_joined(unmatched)
    parts = []
    for event, rows in table.groupby("market"):
        draws = simulation.draws(event).loc[rows["selection"]].to_numpy()
        parts.append(pd.DataFrame(_against_prices(pricing.Stakes(draws, 1 - draws), rows, ci_prob), rows.index))
    table = table.join(pd.concat(parts)).assign(won=table["probability"], lost=1 - table["probability"])
    table["expected_return"] = table["probability"] * table["odds"] - 1
    return table.sort_values(["market", "probability"], ascending=[True, False], ignore_index=True), unmatched


def _with_record(
    table: pd.DataFrame, backtest: "Backtest", as_of: pd.Timestamp | None, fraction: float
) -> pd.DataFrame:
    if len(backtest.models) > 1:
        raise BayesDCError(
            f"The backtest has several models. Pass backtest.select(model=...) with one of: {listing(backtest.models)}."
        )
    past = backtest.quotes if as_of is None else backtest.quotes[~(backtest.quotes["date"] >= as_of)]
    if past.empty:
        raise BayesDCError(
            "The backtest has no priced match before the forecast's date. Run it with odds, on earlier matches."
        )
    outcomes = record.disagreements(past, backtest.ci_prob).set_index(["timing", "market", "size"])
    outcomes = outcomes[["bets", "promised", "realised", "lower", "upper"]].add_prefix("past_")
    table = table.assign(size=record.size_of(table["expected_return"]).astype("str"))
    table = table.join(outcomes, on=["timing", "market", "size"]).drop(columns="size")
    keys = pooling.KEYS[1:]
    weight = table[keys].join(pooling.weights(past).set_index(keys), on=keys)["supported"].fillna(0)
    return pooling.pool(table, weight, fraction, MATCH if "home_team" in table else ["market"])
