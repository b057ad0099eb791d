"""The columns beside the prices: when they were taken, which half or side they are for, and what is left out."""

import re

import numpy as np
import pandas as pd

from bayes_dc.data.layouts.known import layout_of
from bayes_dc.data.layouts.price_headers import names_a_bet
from bayes_dc.data.layouts.qualifiers import split_qualifiers
from bayes_dc.data.layouts.words import translate
from bayes_dc.data.odds.bets import usual_event
from bayes_dc.data.odds.problems import ZONES_APART, repeats
from bayes_dc.data.tables import cells, dates
from bayes_dc.data.tables.sheets import Sheet
from bayes_dc.errors import DataError, listing, warn

MOST_KINDS = 12  # of values, in a column that qualifies each price
STAMP_HEADER = re.compile(
    r"(?!.*id$)(.*(taken|snap|scrap|crawl|fetch|captur|collect|retriev|recorded|observ|updat|pulled|polled|seen|asof|"
    r"created|inserted|download|logged|saved|modified|changed|publish|(odds?|price|quoted?)(time|date|at$)).*|"
    r"(parent)?timestamp(utc)?|(date)?time|ts)"
)
_WHOLE_MATCH = re.compile(r"|0|90|match|game|full|all|whole|regular|main|goals|spiel|partido")


def read_taken_at(sheet: Sheet, rows: pd.DataFrame) -> None:
    """Add `taken_at` to the rows, if they are stamped. Of a snapshot's stamp and a bookmaker's, the later counts."""
    found = [at for at in sheet.spare_columns() if STAMP_HEADER.fullmatch(sheet.keys[at])]
    if "taken_at" in sheet:
        found = [sheet.fields["taken_at"]]
    day, stamps = rows["date"], {}
    # Columns with a day come first, as a time alone is on their day, or else on that of the match.
    dated = [at for at in found if any(map(dates.readings, sheet.values(at)))]
    for at in dict.fromkeys(dated + found):
        moments, in_utc = dates.read_moments(sheet, at)
        kick_off, kick_off_in_utc = dates.read_moments(sheet)
        if sheet.keys[at] == "timestamp" and (moments == kick_off).all():
            continue  # some files give the kick-off twice
        if at in dated:
            day = pd.Series(dates.read_dates(sheet, at))
            stamps[at] = pd.Series(moments).fillna(day)
        elif not np.isnat(moments).all():
            stamps[at] = moments + (day - rows["date"])
        if (unsure := (in_utc != kick_off_in_utc) & (abs(moments - kick_off) < ZONES_APART)).any():
            warn(
                f"Only one of the kick-off and {sheet.header[at]} has a time zone, so the other is taken as UTC: "
                f"{sheet.places(unsure)}. If it is not, add its zone, as in 15:00+01:00."
            )
    if not stamps:
        return
    rows["taken_at"] = pd.DataFrame(stamps).max(axis=1)
    sheet.set_aside.update(stamps)
    sheet.notes.append(
        f"When each price was taken is read from {listing([sheet.header[at] for at in stamps])}. If that is only when "
        "the table was made, leave it out, by giving it None in columns= (--column)."
    )
    if "kick_off" not in rows and rows["home_team"].count():
        sheet.notes.append(f"{sheet.grid.name} gives no kick-off, so only the fixtures can show a price to be in play.")


def ask_about_events(sheet: Sheet, assumed: str) -> None:
    """Refuse an outright list with an unread column of other events: those that are bet on, or how the teams ended."""
    if "market" in sheet:
        return
    for at in sheet.spare_columns() + [at for name, at in sheet.fields.items() if name == "selection"]:
        for text in sheet.values(at)[:MOST_KINDS]:
            if usual_event(text) not in ("", assumed):
                title = sheet.header[at]
                raise DataError(
                    f"{sheet.grid.name} has {text!r} under {title!r}. If that is what the price is for, say "
                    f'columns={{"{title}": "market"}} (--column). If not, give None in place of "market".'
                )


def qualifier_kind(key: str) -> str:
    """What the column with this key says of each price, such as "period" or "side", or else ""."""
    return translate("qualifying_headers", key)


def apply_qualifiers(sheet: Sheet, prices: pd.DataFrame, at: int) -> bool:
    """Change each price's market and side as a column says, and return whether it is a column that says so.

    One whose header does not tell, or is only "side", has to hold few values, and among them a half, side or subject.
    """
    kind, texts = qualifier_kind(sheet.keys[at]), sheet.values(at)
    is_known = kind not in ("", "side")
    if not is_known and len(texts) > MOST_KINDS:
        return False
    said = {text: split_qualifiers(translate(f"{kind}_cells", cells.label(text) or "", text)) for text in texts}
    if not (is_known or any(not rest and any(found) for rest, found in said.values())):
        return False
    for text, (rest, found) in said.items():
        if not _WHOLE_MATCH.fullmatch(cells.label(rest) or ""):  # what is not understood is never priced
            found = found._replace(subject=rest)
        rows = (sheet.written(at) == text)[prices.index]
        prices.loc[rows, "market"] = list(map(found.market, prices.loc[rows, "market"]))
        prices.loc[rows & found.lay, "side"] = "lay"
    return True


def qualify(sheet: Sheet, prices: pd.DataFrame) -> None:
    """Apply the columns that say which half, side or subject each row is for.

    Two prices for one bet that are told apart by a column that was not understood may be for different things, or
    from different moments, so they are refused.
    """
    unread = [at for at in sheet.spare_columns() if not apply_qualifiers(sheet, prices, at)]
    backwards = prices[::-1]  # so that the later row is the one that is named
    if not unread or not (changed := repeats(backwards) & ~repeats(backwards, "odds")).any():
        return
    for at in unread:
        if (differs := changed & ~repeats(backwards, sheet.column(at)[backwards.index])).any():
            title = sheet.header[at]
            why = (
                f"this bet has another price above, under another {title}; keep one kind of row, or say what the "
                f'column is, as in columns={{"{title}": "bookmaker"}} (--column), or "taken_at", or "timing", or '
                "None to keep the last"
            )
            sheet.refuse(np.bincount(backwards.index[differs]) > 0, [at], why)
            return


def name_left_out(sheet: Sheet) -> None:
    """Name the columns whose figures may be prices. Those that are headed like a bet are worth a warning."""
    titles = []
    for at in sheet.spare_columns():
        # Decimals or fractions above 1, or under such a header American odds.
        prices = r"[1-9]\d?[.,/]\d*[1-9]\d*" + (r"|[-+]?\d{3}" if names_a_bet(sheet.header[at]) else "")
        is_known = "xg" in sheet.keys[at] or sheet.keys[at] in layout_of(sheet).unused.split()
        if not is_known and cells.mostly(re.compile(prices).fullmatch, sheet.values(at)):
            titles.append(sheet.header[at])
    if titles:
        sheet.notes.append(f"Left out, as no market that can be priced: {listing(titles, 50)}.")
    if bets := list(filter(names_a_bet, titles)):
        warn(
            f"These columns of {sheet.grid.name} are left out, as no market that can be priced: {listing(bets, 50)}. "
            f'If one is on goals, rename it, as in columns={{"{bets[0]}": "Vale Bet goals over 2.5"}} (--column). '
            "None in place of the name leaves it out quietly."
        )
