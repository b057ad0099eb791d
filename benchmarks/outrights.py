"""What outright prices add to forecasts of matches, by the distance to those matches' own odds.

    uv run python -m benchmarks.outrights [world-cups] [leagues]

The method was chosen on the 2018 World Cup and on the leagues, and the 2022 World Cup is the test.
"""

import sys
import warnings

import pandas as pd

import bayes_dc as dc
from bayes_dc.betting.outright_ratings import SHARE
from bayes_dc.bookmakers import books
from bayes_dc.data.columns import GOALS, MATCH
from bayes_dc.maths import scoring_rules
from benchmarks.accuracy import WORKBOOK_NAMES
from benchmarks.common import club_files, data_folder, show
from benchmarks.shapes import OUTCOMES, chances, closing_prices, distance

SHARES = (0.5, SHARE, 1)
WORLD_CUPS = {2018: "2018-06-11", 2022: "2022-11-16"}  # the days of the outright prices
LEAGUES = {"E0": "premier-league", "SP1": "la-liga", "I1": "serie-a"}
DATES = {0: "Before the season", 2: "A quarter through", 4: "Three quarters through"}  # of FiveThirtyEight's six


def distances(fit, whole_way, fixtures, fair):
    """Each match's distance with no adjustment, and with each share of the shifts in `whole_way`."""
    moved = pd.Series({shift.team: shift.mean for shift in whole_way._shifts.stated}, dtype=float)
    fits = {0: fit} | {share: fit.adjust(share * moved, share * moved, new_teams=moved.index) for share in SHARES}
    return pd.DataFrame({share: distance(chances(each, fixtures), fair) for share, each in fits.items()})


def changes(table):
    """The mean distance, and how each share changes it."""
    row, before = {"Matches": len(table), "Distance": f"{table[0].mean():.1f}"}, table[0].mean()
    for share in SHARES:
        change, error = scoring_rules.mean_and_error((table[share] - table[0]) / before)
        row[f"Share {share}"] = f"{change:+.0%} ± {error:.0%}"
    return row


def world_cups():
    """Every match of a tournament, forecast on the day of its outright prices, against the market's average odds."""
    folder = data_folder() / "international-odds"
    matches = dc.read_matches(data_folder() / "internationals" / "results.csv")
    odds = dc.read_odds(folder / "WorldCup2026.xlsx", aliases=WORKBOOK_NAMES)
    average, tables = books.choose_books(odds, books.Choice("Market average")), {}
    for year, day in WORLD_CUPS.items():
        fit = dc.fit(matches, as_of=day, method="laplace", chains=1)
        outrights = dc.read_odds(folder / f"outright_wc{year}_{day.replace('-', '')}.csv", odds_format="fractional")
        whole_way = dc.adjust_to_outrights(fit, outrights, f"world-cup-{year}", share=1, aliases=WORKBOOK_NAMES)
        fixtures = fit.fixtures.query("competition == 'FIFA World Cup' and date.dt.year == @year")
        priced = books.join(fixtures, average).odds
        fair = priced.pivot(index="fixture", columns="selection", values="market_probability")[OUTCOMES].dropna()
        tables[year] = distances(fit, whole_way, fixtures.iloc[fair.index], fair)
    tables["Both"] = pd.concat(tables.values())
    show("World Cups", [{"Tournament": name} | changes(table) for name, table in tables.items()])


def leagues():
    """We have no real prices on leagues, so FiveThirtyEight's chances with a margin stand in. The next five rounds."""
    published = pd.read_csv(data_folder() / "published_forecasts" / "fivethirtyeight_seasons.csv.gz")
    published = published.rename(columns={"p_title": "Winner", "p_relegated": "Relegation"})
    close, tables = closing_prices(LEAGUES), []
    for (league, season), days in published.query("competition in @LEAGUES").groupby(["competition", "season"]):
        matches = dc.read_matches(*club_files([league], last=season))
        for position, (day, theirs) in enumerate(days.groupby("as_of")):
            if position not in DATES:
                continue
            fit = dc.fit(matches, as_of=day, method="laplace", chains=1, draws=400)
            fixtures = matches[matches["date"] >= day].head(50).drop(columns=GOALS).merge(close, on=MATCH)
            odds = theirs.melt("team", ["Winner", "Relegation"], "market", "chance")
            odds["odds"] = (odds.pop("chance") ** -0.9).clip(1.001, 1001)
            for lists, prices in {"Title": odds.query("market == 'Winner'"), "Title and relegation": odds}.items():
                whole_way = dc.adjust_to_outrights(fit, prices, LEAGUES[league], share=1)
                table = distances(fit, whole_way, fixtures, fixtures[OUTCOMES])
                tables.append(table.assign(when=DATES[position], lists=lists))
    by_case = pd.concat(tables).groupby(["when", "lists"], sort=False)
    show("Three leagues", [{"When": when, "Prices": lists} | changes(table) for (when, lists), table in by_case])


if __name__ == "__main__":
    warnings.simplefilter("ignore", dc.BayesDCWarning)
    parts = {"world-cups": world_cups, "leagues": leagues}
    for part in sys.argv[1:] or parts:
        parts[part]()
