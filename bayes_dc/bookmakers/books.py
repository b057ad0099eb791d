"""Choosing one bookmaker's book for each match and market, and finding the prices that belong to some fixtures."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayes_dc.bookmakers import sharpness
from bayes_dc.bookmakers.fair_prices import NOT_ONE_BOOK, Field, add_fair_probabilities
from bayes_dc.bookmakers.mistakes import flag_mistakes
from bayes_dc.data.columns import DAYS_APART, MATCH, TEAMS, other_side
from bayes_dc.data.layouts.price_headers import bookmaker_name
from bayes_dc.data.matches import part_teams
from bayes_dc.data.odds.problems import ZONES_APART, current_prices, kick_offs, number_groups
from bayes_dc.data.seasons.teams import teams_in
from bayes_dc.errors import BayesDCError, as_list, check_choice, did_you_mean, nearest, warn
from bayes_dc.maths.margins import DEFAULT_METHOD
from bayes_dc.maths.markets import Bet, mirror

type Names = str | Iterable[str] | None


class Choice(NamedTuple):
    """Whose prices to use, which may be several in order of preference, and how to remove their margin.

    `choose_books` takes the names as a user writes them. Other functions need them from `spell_bookmakers`.
    """

    bookmaker: Names = None
    timing: str | None = None
    method: str = DEFAULT_METHOD


def spell_bookmakers(names: Names, odds: pd.DataFrame, one_is_needed: bool = True) -> tuple[str, ...]:
    """One name or several, as the odds spell them. None gives no names.

    A name that the odds lack gets a warning. If they lack all the names, and `one_is_needed`, that is an error.
    """
    if names is None:
        return ()
    given = as_list(names)
    if not given or not all(isinstance(name, str) for name in given):
        raise BayesDCError(f"Name a bookmaker, or give a list of names; got {names!r}.")
    listed = list(odds["bookmaker"].unique())
    spelling = {name.casefold(): name for name in listed}
    spelt = [spelling.get(name.casefold()) or spelling.get(bookmaker_name(name).casefold(), name) for name in given]
    absent = [name for name in spelt if name not in listed]
    if one_is_needed and absent == spelt:
        check_choice("bookmaker", absent[0], listed)
    for name in absent:
        warn(f"The odds hold no prices from {name!r}{did_you_mean(name, listed)}.")
    return tuple(dict.fromkeys(spelt))


def screen(odds: pd.DataFrame, choice: Choice, fields: dict[str, Field] | None = None) -> pd.DataFrame:
    """Every bookmaker's latest prices before kick-off, with their fair probabilities and mistyped books flagged."""
    books = add_fair_probabilities(current_prices(odds).reset_index(drop=True), choice.method, fields)
    return flag_mistakes(books, choice.bookmaker or ())


def pick(books: pd.DataFrame, choice: Choice, record: pd.DataFrame | None = None) -> pd.DataFrame:
    """From screened prices, one bookmaker's back prices for each match, timing and market.

    It is the first named bookmaker that has a whole book with no mistake or, if none is named, the one with the
    lowest `sharpness.recent_cost`.
    `record` is a `sharpness.track_record`, by default that of these same books.
    """
    wanted = books["side"] == "back"
    if choice.timing is not None:
        check_choice("timing", choice.timing, books["timing"].unique())
        wanted &= books["timing"] == choice.timing
    if named := list(choice.bookmaker or ()):
        wanted &= books["bookmaker"].isin(named)
    candidates = books[wanted]
    if candidates["bookmaker"].nunique() < 2:
        return candidates

    each = candidates.drop_duplicates("book")
    if named:
        rank = each["bookmaker"].map(named.index)
    else:
        rank = sharpness.recent_cost(each, sharpness.track_record(books) if record is None else record)
    last_resort = (each["bookmaker"] == NOT_ONE_BOOK) & (not named)
    unsound = each["problem"].notna() & (each["doubtful"] | (not named))
    order = np.lexsort((rank, unsound, last_resort, each["market_probability"].isna()))
    best = each.iloc[order].drop_duplicates("slot")
    return candidates.merge(best[["slot", "bookmaker"]])


def choose_books(odds: pd.DataFrame, choice: Choice | None = None) -> pd.DataFrame:
    """One bookmaker's back prices for each match, timing and market, as `pick` chooses after `screen`.

    A book that is incomplete or mistyped has no `market_probability`.
    """
    choice = choice or Choice()
    choice = choice._replace(bookmaker=spell_bookmakers(choice.bookmaker, odds))
    return pick(screen(odds, choice), choice)


def first_timing(books: pd.DataFrame, timing: str) -> pd.DataFrame:
    """One timing for each match and market: this one, unless only the other has a whole book."""
    has_book = books["market_probability"].notna().groupby(books["slot"]).transform("any")
    merit = 2 * has_book + (books["timing"] == timing)
    return books[merit == merit.groupby(number_groups(books, *MATCH, "market")).transform("max")]


class Joined(NamedTuple):
    """Prices with the position of their fixture in a `fixture` column, and the priced matches left over."""

    odds: pd.DataFrame
    left_over: pd.DataFrame


def join(
    fixtures: pd.DataFrame, odds: pd.DataFrame, not_before: pd.Timestamp | None = None, one_listing: bool = True
) -> Joined:
    """Find each fixture's prices, up to `DAYS_APART` and with the teams either way round.

    Where a date is missing, the first listing from `not_before` on, with the same home side, is taken. A listing
    is one match in the odds. Without `one_listing`, a fixture takes every listing that it is the nearest to.
    """
    odds = odds.assign(listing=number_groups(odds, *MATCH)).dropna(subset="home_team")
    listed = part_teams(odds.drop_duplicates("listing"), known=teams_in(fixtures))
    straight = listed[["listing", *MATCH]].rename(columns={"date": "listed_on"}).assign(swapped=False)
    swapped = straight.rename(columns=other_side).assign(swapped=True)
    pairs = fixtures[MATCH].assign(fixture=np.arange(len(fixtures))).merge(pd.concat([straight, swapped]))
    pairs["apart"] = (pairs["date"] - pairs["listed_on"]).dt.days.abs()
    undated = pairs["apart"].isna() & ~pairs["swapped"] & ~(pairs["listed_on"] < (not_before or pd.NaT))
    pairs = pairs[(pairs["apart"] <= DAYS_APART) | undated].sort_values(["apart", "swapped", "listed_on"])
    # A listing belongs to its nearest fixture alone, so a rematch next day cannot borrow its prices.
    pairs = pairs.drop_duplicates("listing").drop_duplicates("fixture" if one_listing else "listing")
    pairs["date"] = pairs["date"].fillna(pairs["listed_on"])

    found = odds.drop(columns=MATCH).merge(pairs[["listing", "fixture", "swapped", *MATCH]])
    if len(bets := found[found.pop("swapped")]):
        found.update(pd.DataFrame(map(mirror, as_bets(bets)), bets.index).astype({"line": float}))
    found = found.drop(columns="listing").sort_values("fixture", kind="stable", ignore_index=True)
    return Joined(found, listed[~listed["listing"].isin(pairs["listing"])])


def with_kick_offs(odds: pd.DataFrame, matches: pd.DataFrame) -> pd.DataFrame:
    """The odds, with the kick-offs that only a table of fixtures or results gives. Call it before choosing books."""
    if "taken_at" not in odds or "kick_off" not in matches:
        return odds
    odds = odds.assign(kick_off=kick_offs(odds)).reset_index(drop=True)
    found = join(matches, odds[odds["kick_off"].isna()].reset_index(names="row")).odds
    known = matches["kick_off"].iloc[found["fixture"]].set_axis(found["row"])
    if close := ((odds["taken_at"] - known).abs() < ZONES_APART).sum():
        warn(
            f"{close:,} prices were taken within 12 hours of a kick-off that only the fixtures or results give, and "
            "both are taken to be in one time zone. If they are not, a price from in play can pass for an early one. "
            "Times with a zone, and those of football-data.co.uk, are in UTC. To be sure, give the odds a kick_off "
            "column of their own, in the zone of their stamps."
        )
    return odds.assign(kick_off=odds["kick_off"].fillna(known))


def as_bets(odds: pd.DataFrame) -> list[Bet]:
    """The bet on each row."""
    lines = odds["line"].to_numpy(object, na_value=None)
    return list(map(Bet, odds["market"].tolist(), odds["selection"].tolist(), lines))


def likely_listing(fixture: pd.Series, left_over: pd.DataFrame) -> str:
    """The priced match that an unjoined fixture may be under other names or another date, or ""."""
    is_close = ~((left_over["date"] - fixture["date"]).dt.days.abs() > DAYS_APART)
    alike = sum(left_over[side].isin(nearest(fixture[side], left_over[side].unique())) for side in TEAMS)
    clues = 2 * alike + is_close
    if not (clues > 2).any():  # it takes both teams, or else one team and the date
        return ""
    match = left_over.iloc[clues.argmax()]
    return f"{match.home_team} v {match.away_team}" + ("" if pd.isna(match.date) else f" on {match.date:%Y-%m-%d}")
