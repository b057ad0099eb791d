"""How simulated competitions compare with what happened.

    uv run python -m benchmarks.seasons points      # how often 90% intervals hold a club's final points
    uv run python -m benchmarks.seasons world-cup   # the 2026 World Cup, forecast on its first day

Both read BAYES_DC_REAL_DATA.
"""

import argparse
import warnings

import pandas as pd

import bayes_dc as dc
from benchmarks.common import FIVE_LEAGUES, club_files, data_folder, show

RULES = dict(zip(FIVE_LEAGUES, ("premier-league", "la-liga", "bundesliga", "serie-a", "ligue-1"), strict=True))
YEARS = range(2016, 2025)
ABANDONED = ("F1", 2019)
LAST_TUNED = 2021
ROUNDS = {"round_of_32": "R32", "round_of_16": "R16", "quarter_final": "QF", "semi_final": "SF", "final": "final"}


def real_points(season):
    """Each club's points from results alone, as the forecasts know of no deduction."""
    margin = (season["home_goals"] - season["away_goals"]).astype(int)
    margins = pd.concat([margin.set_axis(season["home_team"]), -margin.set_axis(season["away_team"])])
    return (3 * (margins > 0) + (margins == 0)).groupby(level=0).sum()


def forecast_seasons(league, method):
    """A row for each club, season and time of forecast."""
    seasons = [dc.read_matches(path) for path in club_files([league])]
    matches = dc.read_matches(*club_files([league]))
    for year, season in zip(YEARS, seasons[-len(YEARS) :], strict=True):
        if (league, year) == ABANDONED:
            continue
        days = season["date"].sort_values()
        for when, as_of in {"Before the season": days.iloc[0], "Half-way": days.iloc[len(days) // 2]}.items():
            fit = dc.fit(matches, as_of=as_of, method=method, progress=False)
            table = dc.simulate(fit, RULES[league], n=20_000, progress=False).standings()
            yield table.assign(league=league, year=year, when=when, real=table["team"].map(real_points(season)))


def points(method):
    clubs = pd.concat(table for league in FIVE_LEAGUES for table in forecast_seasons(league, method))
    clubs["held"] = clubs["real"].between(clubs["points_lower"], clubs["points_upper"])
    rows = []
    for when, some in clubs.groupby("when"):
        early = some["year"] <= LAST_TUNED
        by_league = some.groupby("league")["held"].mean()
        rows.append(
            {
                "Forecast": when,
                "Club seasons": len(some),
                "Held": f"{some['held'].mean():.1%}",
                "To 2021/22": f"{some['held'][early].mean():.1%}",
                "From 2022/23": f"{some['held'][~early].mean():.1%}",
                "By league": f"{by_league.min():.1%} to {by_league.max():.1%}",
                "Mean width": f"{(some['points_upper'] - some['points_lower']).mean():.1f}",
                "RMS error": f"{(some['real'] - some['expected_points']).pow(2).mean() ** 0.5:.1f}",
            }
        )
    show(f"90% intervals for final points ({method})", rows)


def with_band(chance):
    return f"{chance.probability:.1%} ({chance.lower:.0%} to {chance.upper:.0%})"


def world_cup(method):
    matches = dc.read_matches(data_folder() / "internationals" / "results.csv")
    fit = dc.fit(matches, as_of="2026-06-11", method=method, progress=False)
    table = dc.simulate(fit, "world-cup-2026", n=1_000_000, progress=False).table()
    truth = pd.read_csv(data_folder().parent / "competitions" / "wc2026_truth.csv", index_col="team")
    ladder = ["group", *ROUNDS.values(), "champion"]
    furthest = truth["stage_reached"].map(ladder.index)
    events = [*ROUNDS, "champion"]
    words = ["group", *(name.replace("_of_", " of ").replace("_", "-") for name in events)]

    rows = []
    for rank, (team, chances) in enumerate(table.set_index("event").groupby("team", sort=False), 1):
        if rank <= 12 or furthest[team] >= ladder.index("QF"):
            shown = chances.loc[["round_of_16", "semi_final", "champion"]]
            cells = {words[events.index(row.Index) + 1].capitalize(): with_band(row) for row in shown.itertuples()}
            rows.append({"Rank": rank, "Team": team, **cells, "Reached": words[furthest[team]]})
    show(f"The 2026 World Cup, as of 2026-06-11 ({method})", rows)

    rows = []
    for step, event in enumerate(events, 1):
        chance = table[table["event"] == event].set_index("team")["probability"]
        reached = furthest >= step
        favourites = chance.nlargest(reached.sum()).index
        rows.append(
            {
                "Stage": words[step],
                "Favourites that got there": f"{reached[favourites].sum()} of {len(favourites)}",
                "Brier score": f"{(chance - reached).pow(2).mean():.4f}",
                "With equal chances": f"{reached.var(ddof=0):.4f}",
            }
        )
    show("Stage by stage", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["points", "world-cup"])
    parser.add_argument("--method", choices=["nuts", "laplace"], default="laplace")
    args = parser.parse_args()
    warnings.simplefilter("ignore", dc.BayesDCWarning)
    {"points": points, "world-cup": world_cup}[args.what](args.method)
