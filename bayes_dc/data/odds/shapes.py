"""From a sheet of any shape to a row for each price.

Each price lies in a cell. What it is for is said partly by its column's header and partly by its row: by the header
in a wide table, by the row in a long one, and by both in an outright list with a column for each bookmaker.
"""

import re
from functools import cache, partial

import numpy as np
import pandas as pd

from bayes_dc.data.columns import TEAMS
from bayes_dc.data.layouts.finding import TEAM_LOGS
from bayes_dc.data.layouts.known import ALL, layout_of
from bayes_dc.data.layouts.price_headers import TIMINGS, PriceColumn, bookmaker_name, price_columns
from bayes_dc.data.layouts.qualifiers import split_qualifiers
from bayes_dc.data.layouts.words import PRICE_WORDS
from bayes_dc.data.matches.fixtures import read_fixtures, skip_undecided
from bayes_dc.data.matches.names import clean_name
from bayes_dc.data.odds.bets import MARKET_NAMES, read_bet, read_line, usual_event
from bayes_dc.data.odds.notation import read_price
from bayes_dc.data.odds.other_columns import (
    ask_about_events,
    name_left_out,
    prefer_kick_off_as_date,
    qualifier_reader,
    read_taken_at,
)
from bayes_dc.data.odds.problems import number_groups, repeats
from bayes_dc.data.tables import cells
from bayes_dc.data.tables.dates import read_dates, readings
from bayes_dc.data.tables.sheets import Sheet
from bayes_dc.errors import DataError
from bayes_dc.maths.markets import MARKETS

LABELS = ["bookmaker", "timing", "market", "selection", "side"]
_NOT_BOOKMAKERS = re.compile(r"group|code|id|no|rank|ranking|seed|pot|year|season|elo|rating|points|prob.*|chance")
_PRICE_FIELDS = {"odds": PriceColumn(), "lay_odds": PriceColumn(side="lay")}
_WITHOUT_LINES = [name for name, market in MARKETS.items() if not market.lines]

type PriceColumns = dict[int, PriceColumn]


def find_prices(sheet: Sheet, odds_format: str, defaults: dict[str, str]) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """What each row of a sheet says, and its prices, if any, indexed by their row. `defaults` fill in for it."""
    on_matches = all(name in sheet for name in TEAMS) or "match" in sheet
    columns = {sheet.fields[name]: column for name, column in _PRICE_FIELDS.items() if name in sheet}
    is_wide = on_matches and not (columns and ("selection" in sheet or "team" in sheet))
    if on_matches:
        prefer_kick_off_as_date(sheet)
        skip_undecided(sheet, blanks=False)
        rows = pd.DataFrame(read_fixtures(sheet, teams_needed=is_wide))
    else:
        ask_about_events(sheet, defaults["market"])
        rows = pd.DataFrame(index=range(len(sheet)), columns=TEAMS, dtype="str").assign(date=read_dates(sheet))
    if (taken_at := read_taken_at(sheet, rows)) is not None:
        rows["taken_at"] = taken_at
    columns = _headed_prices(sheet) if is_wide else columns or _outright_columns(sheet)
    if not columns:
        return rows, None
    if not is_wide:
        rows = rows.join(bets_of_rows(sheet, rows))
    if "bookmaker" in sheet:
        rows["bookmaker"] = sheet.labels("bookmaker", lambda text: bookmaker_name(text) or None)
    if "timing" in sheet:
        rows["timing"] = sheet.parse("timing", _read_timing, "str", None)
    prices = _melt(sheet, rows.fillna(defaults), columns, odds_format, defaults)
    if is_wide:
        name_left_out(sheet)
    return rows, prices


def _read_timing(text: str) -> str | None:
    if cells.label(text) and cells.key(text) not in TIMINGS:
        raise ValueError("write early or closing")
    return TIMINGS.get(cells.key(text))


def _headed_prices(sheet: Sheet) -> PriceColumns:
    """The prices of a wide table, under their own headers or those that the user gave them."""
    titles = dict.fromkeys(range(len(sheet.header)), "") | {at: sheet.header[at] for at in sheet.spare_columns()}
    titles |= {at: name for name, at in sheet.fields.items() if name not in PRICE_WORDS}
    return price_columns(tuple(titles.values()), layout_of(sheet).has_odds)


def _outright_columns(sheet: Sheet) -> PriceColumns:
    """The columns of a list of teams that hold figures, each headed by a bookmaker or by an event."""
    spare, columns = sheet.spare_columns(), {}
    is_nested = sheet.grid.unit == "record" and any(sheet.header[at].count(".") > 1 for at in spare)
    if is_nested or TEAM_LOGS.fits(sheet.header, sheet.reading):
        return {}  # such records are of something else, and a team's log holds goals and shots
    if days := [sheet.header[at] for at in spare if readings(sheet.header[at])]:
        raise DataError(
            f"{sheet.grid.name} has a column for each day, and not for each bookmaker. Say which day's prices to read, "
            f'as in columns={{"{days[-1]}": "odds"}} (--column).'
        )
    for at in spare:
        texts, title = sheet.values(at), sheet.header[at]
        figures = sum(bool(re.match(r"[-+]?\d|ev(en)?s?$", cells.fold(text))) for text in texts)
        if 2 * figures >= len(texts) > 0 and not _NOT_BOOKMAKERS.fullmatch(sheet.keys[at]):
            name = re.sub(r"(?i)[ _-](back|lay)$", "", title)
            event = usual_event(re.sub(r"(?i)[ _-]odds$", "", name))
            side = split_qualifiers(title)[1].side
            columns[at] = (
                PriceColumn(market=event, side=side) if event else PriceColumn(bookmaker_name(name), side=side)
            )
    return columns


def bets_of_rows(sheet: Sheet, rows: pd.DataFrame) -> pd.DataFrame:
    """The market, selection, line and side that each row of a long table or an outright list gives."""
    names_teams = "team" in sheet and sheet.keys[sheet.fields["team"]] != "side" and rows["home_team"].isna().all()
    fields = {"market": "market", "selection": "team" if names_teams or "selection" not in sheet else "selection"}
    written = {name: sheet.parse(field, clean_name, "str") if field in sheet else "" for name, field in fields.items()}
    sheet.set_aside.update(sheet.fields[field] for field in fields.values() if field in sheet)
    labels = rows[TEAMS].assign(**written)[[*written, *TEAMS]].fillna("")
    distinct = labels.drop_duplicates()
    read = [read_bet(sheet.reading.aliases, *label) for label in distinct.to_numpy().tolist()]
    bets = pd.DataFrame(read, columns=["market", "selection", "line", "side"]).astype("str").astype({"line": float})
    bets = bets.take(number_groups(labels, *labels)).reset_index(drop=True)

    teams = rows[TEAMS].count(axis=1)
    of_match = bets["selection"].str.fullmatch("home|draw|away", case=False)
    of_match |= bets["market"].str.replace("_", "").isin(list(MARKET_NAMES))
    why = "a bet on a match needs both teams, so it needs the columns home_team and away_team"
    sheet.refuse((teams == 1) | ((teams == 0) & of_match), [fields["selection"]], why)
    sheet.refuse((teams == 0) & (bets["selection"] == ""), [fields["selection"]], "no team is named; name one")
    if "line" in sheet:
        line = pd.Series(sheet.parse("line", read_line)).fillna(bets["line"])
        bets["line"] = line.mask((line == 0) & bets["market"].isin(_WITHOUT_LINES))
    return bets


def _melt(
    sheet: Sheet, rows: pd.DataFrame, columns: PriceColumns, odds_format: str, defaults: dict[str, str]
) -> pd.DataFrame:
    """A row for each cell of these columns that is not empty, with what its header says, or else its row."""
    texts, cell = sheet.distinct(sheet.codes[:, list(columns)])
    read = [read_price(text, odds_format, sheet.marks) for text in texts]
    odds, problems = np.array([odds for odds, _ in read]), pd.array([problem for _, problem in read], "str")
    present = ~(np.isnan(odds) & problems.isna())[cell]
    if "problem" in sheet:  # a table of ours, saved and read again
        rows = rows.assign(problem=sheet.parse("problem", cells.label, "str"))
        present |= rows[["problem"]].notna().to_numpy()
    row, column = np.nonzero(present)

    # A line in a column of its own is the home side's.
    positions = {word: at for at, word in enumerate(sheet.keys)}
    positions |= {cells.key(name): at for name, at in sheet.fields.items()}
    read_lines = cache(partial(sheet.parse, read=read_line))
    lines = np.tile([each.line for each in columns.values()], (len(sheet), 1))
    for number, each in enumerate(columns.values()):
        if found := [positions[word] for word in each.line_keys.split() if word in positions]:
            lines[:, number] = 0.0 - read_lines(found[0]) if each.selection == "away" else read_lines(found[0])
            sheet.set_aside.add(found[0])
    sheet.set_aside.update(columns)

    prices = {"odds": odds[cell[present]], "problem": problems.take(cell[present]), "line": lines[present]}
    for name in LABELS:
        default = None if name in rows else defaults.get(name)
        prices[name] = pd.array([getattr(each, name) or default for each in columns.values()], "str").take(column)
    for name, values in rows.items():
        of_row = values.array.take(row)
        prices[name] = pd.Series(prices[name]).fillna(pd.Series(of_row)).array if name in prices else of_row
    return pd.DataFrame(prices, row, copy=False)


def apply_qualifiers(sheet: Sheet, prices: pd.DataFrame, columns: list[int]) -> list[int]:
    """Change each price's market and side as these columns say, and return those that say nothing of the kind."""
    unread = []
    for at in columns:
        if (read := qualifier_reader(sheet, at)) is None:
            unread.append(at)
            continue
        for text in sheet.values(at):
            rows, qualifiers = (sheet.written(at) == text)[prices.index], read(text)
            prices.loc[rows, "market"] = [qualifiers.market(market) for market in prices.loc[rows, "market"]]
            prices.loc[rows & qualifiers.lay, "side"] = "lay"
    return unread


def qualify(sheet: Sheet, prices: pd.DataFrame) -> None:
    """Apply the columns that say which half, side or subject each row is for.

    Two prices for one bet that are told apart by a column that was not understood may be for different things, or
    from different moments, so they are refused.
    """
    if layout_of(sheet).unused == ALL:
        return
    unused_fields = {sheet.fields[name] for name in ("team", "market") if name in sheet} - sheet.set_aside
    unread = apply_qualifiers(sheet, prices, [*sheet.spare_columns(), *unused_fields])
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
            sheet.refuse(np.isin(np.arange(len(sheet)), backwards.index[differs]), [at], why)
            return
