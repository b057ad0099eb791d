"""How simulated competitions compare with what happened.

    uv run python -m benchmarks.seasons points      # how often 90% intervals hold a club's final points, by drift
    uv run python -m benchmarks.seasons game-state  # what it costs that runs draw plain Dixon-Coles scores
    uv run python -m benchmarks.seasons world-cup   # the 2026 World Cup, forecast on its first day

All read BAYES_DC_REAL_DATA.
"""

import argparse
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pandas as pd

import bayes_dc as dc
from bayes_dc.competitions.play.drift import choose_drift
from bayes_dc.competitions.play.standings import Scores, Standings
from bayes_dc.data.columns import TEAMS
from bayes_dc.forecasting.distribution import ScoreDistribution
from benchmarks.accuracy import club_data
from benchmarks.common import FIVE_LEAGUES, club_files, data_folder, show

RULES = dict(zip(FIVE_LEAGUES, ("premier-league", "la-liga", "bundesliga", "serie-a", "ligue-1"), strict=True))
FIRST_YEAR, YEARS = 2012, range(2016, 2025)
ABANDONED = ("F1", 2019)
LAST_TUNED = 2021
TIMES = {"Before the season": 0, "A quarter through": 0.25, "Half-way": 0.5}
EVIDENCE = ["goals", "goals, shots", "goals, xg", "goals, odds", "goals, shots, odds"]
DRIFTS = [0, 0.05, 0.1, 0.15, 0.2]
DRAWS, RUNS = 160, 4000
ROUNDS = {"round_of_32": "R32", "round_of_16": "R16", "quarter_final": "QF", "semi_final": "SF", "final": "final"}


def real_points(season):
    """Each club's points from results alone, as the forecasts know of no deduction."""
    margin = (season["home_goals"] - season["away_goals"]).astype(int)
    margins = pd.concat([margin.set_axis(season["home_team"]), -margin.set_axis(season["away_team"])])
    return (3 * (margins > 0) + (margins == 0)).groupby(level=0).sum()


def with_drift(simulation, drift):
    """The same simulation under another drift, without finding its season and rates again."""
    rates = replace(simulation._rates, drift=simulation._rates.drift._replace(yearly=drift))
    return replace(simulation, _simulator=simulation._simulator._replace(rates=rates))


def forecast_seasons(league, evidence, years=YEARS):
    """A row for each club, season, time of forecast and drift."""
    matches, odds = club_data([league])
    model = dc.Model(evidence=tuple(evidence.split(", ")))
    seasons = {year: dc.read_matches(*club_files([league], year, year)) for year in range(FIRST_YEAR, YEARS.stop)}
    first_days = [season["date"].min() for season in seasons.values()]
    matches["season"] = (FIRST_YEAR - 1 + pd.Index(first_days).searchsorted(matches["date"], "right")).astype(str)
    for year in years:
        if (league, year) == ABANDONED:
            continue
        days, real = seasons[year]["date"].sort_values(), real_points(seasons[year])
        known = matches[matches["date"] <= days.iloc[-1]]
        # Odds fade within weeks, so older ones would only take time.
        prices = odds[odds["date"].between(days.iloc[0] - pd.Timedelta(days=365), days.iloc[-1])]
        prices = prices if "odds" in evidence else None
        for when, share in TIMES.items():
            as_of = days.iloc[int(share * len(days))]
            fit = dc.fit(
                known, model, odds=prices, as_of=as_of, method="laplace", draws=DRAWS, chains=1, progress=False
            )
            simulation = dc.simulate(fit, RULES[league], n=RUNS, drift=max(DRIFTS), progress=False)
            default = choose_drift(fit, None)
            for drift in sorted({*DRIFTS, default}):
                table = with_drift(simulation, drift).standings()
                labels = {"league": league, "evidence": evidence, "year": year, "when": when, "drift": drift}
                yield table.assign(real=table["team"].map(real), default=drift == default, **labels)


def forecast_league(league, evidence):
    warnings.simplefilter("ignore", dc.BayesDCWarning)
    return pd.concat(forecast_seasons(league, evidence))


def show_points(clubs):
    clubs = clubs.assign(held=clubs["real"].between(clubs["points_lower"], clubs["points_upper"]))
    # The interval score: the width, and 20 times the distance to a total that falls outside.
    missed = (clubs["real"] - clubs["real"].clip(clubs["points_lower"], clubs["points_upper"])).abs()
    clubs["score"] = clubs["points_upper"] - clubs["points_lower"] + 20 * missed
    early = clubs[clubs["year"] <= LAST_TUNED]
    scores = early.pivot_table("score", ["evidence", early["when"] == next(iter(TIMES))], "drift", sort=False)
    rows = [
        {"Evidence": evidence, "Forecast": "Before the season" if before else "During it"}
        | {f"{drift:g}": f"{row[drift]:.2f}" for drift in DRIFTS}
        for (evidence, before), row in scores.iterrows()
    ]
    show("The interval score to 2021/22, by drift", rows)

    rows = []
    for (evidence, when), every_drift in clubs.groupby(["evidence", "when"], sort=False):
        some = every_drift[every_drift["default"]]
        early, by_league = some["year"] <= LAST_TUNED, some.groupby("league")["held"].mean()
        rows.append(
            {
                "Evidence": evidence,
                "Forecast": when,
                "Drift": f"{some['drift'].mean():.2g}",
                "No drift": f"{every_drift.query('drift == 0')['held'].mean():.1%}",
                "Held": f"{some['held'].mean():.1%}",
                "To 2021/22": f"{some['held'][early].mean():.1%}",
                "From 2022/23": f"{some['held'][~early].mean():.1%}",
                "By league": f"{by_league.min():.1%} to {by_league.max():.1%}",
                "Mean width": f"{(some['points_upper'] - some['points_lower']).mean():.1f}",
                "RMS error": f"{(some['real'] - some['expected_points']).pow(2).mean() ** 0.5:.1f}",
            }
        )
    show(f"90% intervals for final points, over {len(some)} club seasons", rows)


def points():
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        work = [pool.submit(forecast_league, league, evidence) for evidence in EVIDENCE for league in FIVE_LEAGUES]
        show_points(pd.concat(each.result() for each in work))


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
