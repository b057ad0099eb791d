"""From a sheet of any shape to a row for each price.

Each price lies in a cell. What it is for is said partly by its column's header and partly by its row: by the header
in a wide table, by the row in a long one, and by both in an outright list with a column for each bookmaker.
"""

import re
from functools import cache, partial

import numpy as np
import pandas as pd

from bayes_dc.data.columns import TEAMS
from bayes_dc.data.layouts.finding import PRICES, TEAM_LOGS
from bayes_dc.data.layouts.known import layout_of
from bayes_dc.data.layouts.price_headers import TIMINGS, PriceColumn, bookmaker_name, price_columns
from bayes_dc.data.matches.fixtures import read_fixtures, skip_undecided
from bayes_dc.data.odds.bets import MARKET_NAMES, read_bet, read_line, usual_event
from bayes_dc.data.odds.notation import read_price
from bayes_dc.data.odds.other_columns import ask_about_events, name_left_out, read_taken_at
from bayes_dc.data.tables import cells
from bayes_dc.data.tables.dates import read_dates, readings
from bayes_dc.data.tables.sheets import Sheet
from bayes_dc.errors import DataError
from bayes_dc.maths.markets import MARKETS

type PriceColumns = dict[int, PriceColumn]

LABELS = ["bookmaker", "timing", "market", "selection", "side"]
_NOT_BOOKMAKERS = re.compile(r"group|code|id|no|rank|ranking|seed|pot|year|season|elo|rating|points|prob.*|chance")
_PRICE_FIELDS = {"odds": PriceColumn(), "lay_odds": PriceColumn(side="lay")}
_WITHOUT_LINES = [name for name, market in MARKETS.items() if not market.lines]


def has_matches(sheet: Sheet) -> bool:
    """Whether each row of a sheet names two teams."""
    return "match" in sheet or ("home_team" in sheet and "away_team" in sheet)


def find_prices(sheet: Sheet, odds_format: str, defaults: dict[str, str]) -> pd.DataFrame | None:
    """A sheet's prices, indexed by their row, or None if it has no column of them. `defaults` fill in for it."""
    on_matches = has_matches(sheet)
    columns = {sheet.fields[name]: column for name, column in _PRICE_FIELDS.items() if name in sheet}
    is_wide = on_matches and not (columns and ("selection" in sheet or "team" in sheet))
    # One column names what is backed. Its rival becomes a spare column, which may still give a half or a side.
    if is_wide or ("selection" in sheet and (on_matches or sheet.key("team") in ("", "side"))):
        sheet.fields.pop("team", None)
    else:
        sheet.fields.pop("selection", None)
    if is_wide:
        sheet.fields.pop("market", None)

    if on_matches:
        skip_undecided(sheet, blanks=False)
        rows = pd.DataFrame(read_fixtures(sheet, teams_needed=is_wide))
    else:
        ask_about_events(sheet, defaults["market"])
        rows = pd.DataFrame(index=range(len(sheet)), columns=TEAMS, dtype="str").assign(date=read_dates(sheet))
    read_taken_at(sheet, rows)
    columns = _headed_prices(sheet) if is_wide else columns or _outright_columns(sheet)
    if not columns:
        return None
    if not is_wide:
        rows = rows.join(bets_of_rows(sheet, rows))
    if "bookmaker" in sheet:
        rows["bookmaker"] = read_bookmakers(sheet, "bookmaker")
    if "timing" in sheet:
        rows["timing"] = sheet.parse("timing", _read_timing, "str", None)
    rows["problem"] = sheet.parse("problem", cells.label, "str")  # of a table of ours, saved and read again
    prices = _melt(sheet, rows.fillna(defaults), columns, odds_format, defaults)
    if is_wide:
        name_left_out(sheet)
    return prices


def read_bookmakers(sheet: Sheet, name: str) -> pd.Series:
    """A column of bookmakers, under their usual names."""
    return pd.Series(sheet.labels(name, lambda text: bookmaker_name(text) or None))


def _read_timing(text: str) -> str | None:
    if cells.label(text) and cells.key(text) not in TIMINGS:
        raise ValueError("write early or closing")
    return TIMINGS.get(cells.key(text))


def _headed_prices(sheet: Sheet) -> PriceColumns:
    """The prices of a wide table, under their own headers or those that the user gave them."""
    titles = {at: sheet.header[at] for at in sheet.spare_columns()}
    titles |= {at: name for name, at in sheet.fields.items() if name not in PRICES.words}
    return price_columns(tuple(titles.get(at, "") for at in range(len(sheet.header))), layout_of(sheet).has_odds)


def _outright_columns(sheet: Sheet) -> PriceColumns:
    """The columns of a list of teams that hold figures, each headed by a bookmaker or by an event."""
    titles, columns = {at: sheet.header[at] for at in sheet.spare_columns()}, {}
    is_nested = sheet.grid.unit == "record" and any(title.count(".") > 1 for title in titles.values())
    if is_nested or TEAM_LOGS.fits(sheet.header, sheet.reading):
        return {}  # such records are of something else, and a team's log holds goals and shots
    if days := list(filter(readings, titles.values())):
        raise DataError(
            f"{sheet.grid.name} has a column for each day, and not for each bookmaker. Say which day's prices to read, "
            f'as in columns={{"{days[-1]}": "odds"}} (--column).'
        )
    for at, title in titles.items():
        texts = sheet.values(at)
        has_figures = texts and not cells.mostly(re.compile(r"(?i)(?![-+−]?\d|ev(en)?s?$)").match, texts)
        if has_figures and not _NOT_BOOKMAKERS.fullmatch(sheet.keys[at]):
            name = re.sub(r"(?i)[ _-](back|lay)$", "", title)
            event = usual_event(re.sub(r"(?i)[ _-]odds$", "", name))
            side = "lay" if "lay" in cells.words(title).split() else "back"
            columns[at] = PriceColumn(None if event else bookmaker_name(name), market=event or None, side=side)
    return columns


def bets_of_rows(sheet: Sheet, rows: pd.DataFrame) -> pd.DataFrame:
    """The market, selection, line and side that each row of a long table or an outright list gives."""
    backed = "team" if "team" in sheet else "selection"
    read = cache(partial(read_bet, sheet.reading.aliases))
    written = map(read, sheet.written("market"), sheet.written(backed), *rows[TEAMS].to_numpy(na_value="").T)
    bets = pd.DataFrame(written, columns=["market", "selection", "line", "side"])
    bets = bets.astype({"market": "str", "selection": "str", "line": float, "side": "str"})

    teams = rows[TEAMS].count(axis=1)
    of_match = bets["selection"].str.fullmatch("home|draw|away", case=False)
    of_match |= bets["market"].str.replace("_", "").isin(list(MARKET_NAMES))
    why = "a bet on a match needs both teams, so it needs the columns home_team and away_team"
    sheet.refuse((teams == 1) | ((teams == 0) & of_match), [backed], why)
    sheet.refuse((teams == 0) & (bets["selection"] == ""), [backed], "no team is named; name one")

    # An exchange writes a line of 0 for a market that has none, or that has it in its name.
    line = pd.Series(sheet.parse("line", read_line))
    is_no_line = (line == 0) & (bets["market"].isin(_WITHOUT_LINES) | bets["line"].notna())
    return bets.replace({"market": {"": None}}).assign(line=line.mask(is_no_line).fillna(bets["line"]))


def _melt(
    sheet: Sheet, rows: pd.DataFrame, columns: PriceColumns, odds_format: str, defaults: dict[str, str]
) -> pd.DataFrame:
    """A row for each cell of these columns that is not empty, with what its header says, or else its row."""
    texts, cell = sheet.distinct(sheet.codes[:, list(columns)])
    read = [read_price(text, odds_format, sheet.marks) for text in texts]
    odds, problems = np.array([odds for odds, _ in read]), pd.array([problem for _, problem in read], "str")
    present = ~(np.isnan(odds) & problems.isna())[cell] | rows[["problem"]].notna().to_numpy()
    row, column = np.nonzero(present)

    # A line in a column of its own is the home side's.
    positions = {word: at for at, word in enumerate(sheet.keys)}
    positions |= {cells.key(name): at for name, at in sheet.fields.items()}
    read_lines = cache(partial(sheet.parse, read=read_line))
    lines = np.empty(cell.shape)
    for number, each in enumerate(columns.values()):
        lines[:, number] = each.line
        if found := [positions[word] for word in each.line_keys.split() if word in positions]:
            lines[:, number] = 0.0 - read_lines(found[0]) if each.selection == "away" else read_lines(found[0])
            sheet.set_aside.add(found[0])
    sheet.set_aside.update(columns)

    prices = {"odds": odds[cell[present]], "problem": problems.take(cell[present]), "line": lines[present]}
    for name in LABELS:
        default = None if name in rows else defaults.get(name)
        prices[name] = pd.array([getattr(each, name) or default for each in columns.values()], "str").take(column)
    for name, values in rows.items():
        if name not in prices:
            prices[name] = values.array.take(row)
        elif values.count():
            prices[name] = pd.Series(prices[name]).fillna(pd.Series(values.array.take(row))).array
    return pd.DataFrame(prices, row, copy=False)
