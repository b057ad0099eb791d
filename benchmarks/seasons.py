"""How simulated competitions compare with what happened.

    uv run python -m benchmarks.seasons points      # how often 90% intervals hold a club's final points
    uv run python -m benchmarks.seasons game-state  # what it costs that runs draw plain Dixon-Coles scores
    uv run python -m benchmarks.seasons world-cup   # the 2026 World Cup, forecast on its first day

All read BAYES_DC_REAL_DATA.
"""

import argparse
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from multiprocessing import get_context

import numpy as np
import pandas as pd

import bayes_dc as dc
from bayes_dc.competitions.play.standings import Scores, Standings
from bayes_dc.data.columns import TEAMS
from bayes_dc.forecasting.distribution import ScoreDistribution
from benchmarks.accuracy import club_data
from benchmarks.common import FIVE_LEAGUES, club_files, data_folder, show

SUMMER_LEAGUES = ("NOR", "SWE")
OTHER_LEAGUES = ("E1", "E2", "E3", "SP2", "D2", "I2", "F2", *SUMMER_LEAGUES)
YEARS, LAST_TUNED = range(2016, 2025), 2021
TIMES = {"Before the season": 0, "A quarter through": 0.25, "Half-way": 0.5, "Three quarters": 0.75}
# The leagues, the evidence, and the most seasons that the file holds.
FILES = {
    "Goals": (FIVE_LEAGUES, "goals", 10),
    "Goals, shots and xG": (FIVE_LEAGUES, "goals, shots, xg", 10),
    "Goals, shots and odds": (FIVE_LEAGUES, "goals, shots, odds", 10),
    "Goals, two seasons": (FIVE_LEAGUES, "goals", 2),
    "Goals, one season": (FIVE_LEAGUES, "goals", 1),
    "Goals, other leagues": (OTHER_LEAGUES, "goals", 10),
}
DRIFTS = {"Default": {}, "A walk of 0.1 alone": {"yearly": 0.1, "at_start": 0}}
DRAWS, RUNS = 160, 4000
ROUNDS = {"round_of_32": "R32", "round_of_16": "R16", "quarter_final": "QF", "semi_final": "SF", "final": "final"}


def real_table(season):
    """Each club's points and place from results alone, as the forecasts know of no deduction."""
    margin = (season["home_goals"] - season["away_goals"]).astype(int)
    margins = pd.concat([margin.set_axis(season["home_team"]), -margin.set_axis(season["away_team"])])
    table = pd.DataFrame({"real": 3 * (margins > 0) + (margins == 0), "margin": margins}).groupby(level=0).sum()
    table = table.sort_values(["real", "margin"], ascending=False)
    return table.assign(won=table.index == table.index[0], went_down=table.index.isin(table.index[-3:]))


def with_drift(simulation, **amounts):
    """The same simulation under another drift, without finding its season and rates again."""
    rates = replace(simulation._rates, drift=simulation._rates.drift._replace(**amounts))
    return replace(simulation, _simulator=simulation._simulator._replace(rates=rates))


@cache
def league_data(league):
    """A league's matches, each with the year in which its season began, and its odds if it has any."""
    if league in FIVE_LEAGUES:
        matches, odds = club_data([league])
    else:
        files = (data_folder() / f"{name}.csv.gz" for name in ("clubs_1993_2025", "smaller_leagues"))
        matches, odds = dc.read_matches(*files).query("competition == @league"), None
    # The season of 2019/20 ran into August.
    year = (matches["date"] - pd.Timedelta(days=0 if league in SUMMER_LEAGUES else 185)).dt.year
    if league not in SUMMER_LEAGUES:
        year = year.mask(matches["date"].between("2020-07-01", "2020-08-15"), 2019)
    # A play-off is a second meeting at the same ground, or brings in a club from another division.
    matches = matches.assign(season=year.astype(str), year=year).drop_duplicates(["year", *TEAMS])
    regular = np.all([matches.groupby(["year", side])["date"].transform("size") > 5 for side in TEAMS], axis=0)
    return matches[regular], odds


def forecast_seasons(league, evidence, seasons_held):
    """A row for each club, season, time of forecast and drift."""
    matches, odds = league_data(league)
    model = dc.Model(evidence=tuple(evidence.split(", ")))
    for year, season in matches[matches["year"].isin(YEARS)].groupby("year"):
        days, real = season["date"].sort_values(), real_table(season)
        if len(season) != len(real) * (len(real) - 1):
            continue  # it was abandoned
        known = matches[matches["year"].between(year - seasons_held + 1, year)]
        # Odds fade within weeks, so older ones would only take time.
        first = days.iloc[0] - pd.Timedelta(days=365)
        prices = odds[odds["date"].between(first, days.iloc[-1])] if "odds" in evidence else None
        for when, share in TIMES.items():
            if not share and seasons_held == 1:
                continue
            as_of = days.iloc[int(share * len(days))]
            fit = dc.fit(
                known, model, odds=prices, as_of=as_of, method="laplace", draws=DRAWS, chains=1, progress=False
            )
            simulation = dc.simulate(fit, "league", n=RUNS, progress=False)
            for drift, amounts in DRIFTS.items():
                run = with_drift(simulation, **amounts) if amounts else simulation
                places = run.positions().pivot(index="team", columns="position", values="probability").to_numpy()
                table = run.standings().sort_values("team").join(real, on="team")
                table["brier"] = (places[:, 0] - table["won"]) ** 2 + (places[:, -3:].sum(1) - table["went_down"]) ** 2
                yield table.assign(year=year, when=when, drift=drift)


def forecast_league(league, evidence, seasons_held):
    warnings.simplefilter("ignore", dc.BayesDCWarning)
    return pd.concat(forecast_seasons(league, evidence, seasons_held))


def show_points(clubs):
    clubs = clubs.assign(held=clubs["real"].between(clubs["points_lower"], clubs["points_upper"]))
    # The interval score: the width, and 20 times the distance to a total that falls outside.
    missed = (clubs["real"] - clubs["real"].clip(clubs["points_lower"], clubs["points_upper"])).abs()
    clubs["score"] = clubs["points_upper"] - clubs["points_lower"] + 20 * missed

    def by_period(table, figure, columns, style):
        early, later = (
            part.pivot_table(figure, "file", columns, sort=False).map(style.format, na_action="ignore")
            for _, part in table.groupby(table["year"] > LAST_TUNED)
        )
        return (early + " (" + later + ")").reindex(columns=table[columns].unique()).reset_index()

    for drift, some in clubs.groupby("drift", sort=False):
        show(
            f"{drift}: how often the 90% interval held final points (later)", by_period(some, "held", "when", "{:.1%}")
        )
    show("The interval score (later)", by_period(clubs, "score", "drift", "{:.2f}"))
    show(
        "The Brier score of the title plus that of the last three (later)", by_period(clubs, "brier", "drift", "{:.4f}")
    )


def points():
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        work = [
            (name, pool.submit(forecast_league, league, *file))
            for name, (leagues, *file) in FILES.items()
            for league in leagues
        ]
        show_points(pd.concat(job.result().assign(file=name) for name, job in work))


def game_state():
    """Runs draw plain Dixon-Coles scores. How far would chances move if they drew from the grid that prices use?"""
    rng, rows = np.random.default_rng(1), []
    fit = dc.fit(club_files(["E0"], 2021, 2024), as_of="2024-08-16", method="laplace", progress=False).at_mode()
    rates, n, size = fit.rates(fit.fixtures), 200_000, 12
    grids = [np.moveaxis(ScoreDistribution.of(rates, state).grids()[:, :size, :size], 0, 2) for state in (False, True)]
    teams, sides = np.unique(fit.fixtures[TEAMS].to_numpy().T, return_inverse=True)
    # Ordering the scores by outcome, and sharing the random numbers, gives both grids the same points in each run.
    scores = np.indices((size, size)).reshape(2, -1)
    order = np.argsort(scores[0] - scores[1], kind="stable")
    places = np.zeros((2, len(teams), len(teams)))
    for _ in range(n // 10_000):
        uniform = rng.random((len(rates.home), 10_000))
        for counts, grid in zip(places, grids, strict=True):
            totals = grid.reshape(size**2, -1)[order].cumsum(axis=0).T
            drawn = [
                order[np.searchsorted(total, each * total[-1])] for total, each in zip(totals, uniform, strict=True)
            ]
            played = Scores(np.ascontiguousarray(scores[:, drawn], np.int16), sides)
            standings = Standings([played], 3, np.zeros((len(teams), 10_000), np.int32))
            rank = standings.rank(["goal_difference", "goals"], False, np.array([0, len(teams)]))
            np.add.at(counts, (np.arange(len(teams))[:, None], rank), 1)
    gap = np.abs(np.diff(places.cumsum(axis=2), axis=0))[0] / n
    rows.append(
        {"Chance": "Finishing in or above any place", "Mean gap": f"{gap.mean():.3%}", "Largest": f"{gap.max():.3%}"}
    )

    through = []
    for state in (False, True):
        forecast = fit.predict(new_teams=["Ipswich"])
        forecast = replace(forecast, _scores=replace(forecast._scores, game_state=state))
        through.append(forecast.to_qualify(legs=2)["probability"])
    gap = (through[0] - through[1]).abs()
    rows.append({"Chance": "Winning a tie of two legs", "Mean gap": f"{gap.mean():.3%}", "Largest": f"{gap.max():.3%}"})
    show("Plain scores against game state, in the Premier League of 2024/25", rows)


def with_band(chance):
    return f"{chance.probability:.1%} ({chance.lower:.0%} to {chance.upper:.0%})"


def world_cup():
    matches = dc.read_matches(data_folder() / "internationals" / "results.csv")
    fit = dc.fit(matches, as_of="2026-06-11", method="laplace", progress=False)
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
    show("The 2026 World Cup, as of 2026-06-11", rows)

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
    benchmarks = {"points": points, "game-state": game_state, "world-cup": world_cup}
    parser.add_argument("what", choices=benchmarks)
    warnings.simplefilter("ignore", dc.BayesDCWarning)
    benchmarks[parser.parse_args().what]()
