"""What game state does for the shape of the scores, for handicaps and in play.

    uv run python -m benchmarks.game_state            # about two minutes
    uv run python -m benchmarks.game_state estimate   # the constants that ship with the package
    uv run python -m benchmarks.game_state in-play    # how well likely winners are priced, by season and clock
    uv run python -m benchmarks.game_state draws      # the draws that tau misses, which set the prior on rho
    uv run python -m benchmarks.game_state speed

The constants come from the five leagues up to 2021/22, and today's clock from the two seasons after.
"""

import sys
import time
import warnings
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import optimize, stats

import bayes_dc as dc
from bayes_dc.bookmakers.books import Choice, choose_books
from bayes_dc.bookmakers.market_rates import add_market_rates
from bayes_dc.data.columns import GOALS, MATCH, has_90_minute_score
from bayes_dc.forecasting.distribution import ScoreDistribution
from bayes_dc.forecasting.rates import Rates
from bayes_dc.game_state.goal_times import goals_by_state
from bayes_dc.maths.game_state import EARLIER, USUAL
from bayes_dc.maths.markets import parse_markets, settle
from bayes_dc.maths.scores import log_probability
from bayes_dc.maths.scoring_rules import log_loss, mean_and_error, outcome_1x2
from benchmarks.accuracy import MODELS, club_data
from benchmarks.common import FIVE_LEAGUES, club_files, data_folder, show

LATER_SEASONS, LAST_SEASON = "2022-07-01", "2024-07-01"
PERIODS = {
    "To 2021/22": f"date < '{LATER_SEASONS}'",
    "2022/23 and 2023/24": f"'{LATER_SEASONS}' <= date < '{LAST_SEASON}'",
    "2024/25": f"date >= '{LAST_SEASON}'",
}
GRIDS = {"Plain": False, "Game state": True}
MINUTES = (15, 30, 60, 75, 85)
EVENTS = {
    "A margin of one": lambda x, y: abs(x - y) == 1,
    "A margin of three or more": lambda x, y: abs(x - y) >= 3,
    "0-0": lambda x, y: x + y == 0,
    "Both score": lambda x, y: x * y > 0,
}


def goal_minutes():
    return dc.read_matches(data_folder() / "goal_minutes.csv.gz")


def share_of_goals(matches):
    goals = goals_by_state(matches, np.ones((2, len(matches)))).groupby("spell")["goals"].sum()
    return (goals / goals.sum()).to_numpy()


def estimate():
    earlier, later, _ = (goal_minutes().query(period) for period in PERIODS.values())
    found = dc.estimate_game_state(earlier, dc.read_odds(*club_files(FIVE_LEAGUES)))
    today = found.game_state.clock * share_of_goals(later) / share_of_goals(earlier)
    print(found, found.game_state, sep="\n")
    print(f"The plain clock: {share_of_goals(earlier).round(4)}\nToday's clock: {today.round(4)}")


def rho_two_ways(poisson):
    """From plain Poisson forecasts: the rho that tau's likelihood prefers, and the one that gives all the draws."""
    x, y, home, away = poisson[[*GOALS, "home_rate", "away_rate"]].to_numpy(float).T
    by_tau = optimize.minimize_scalar(lambda rho: -log_probability(x, y, home, away, rho).sum(), bounds=(-0.5, 0.5)).x
    one_all = home * away * np.exp(-home - away)  # rho adds -2 * rho times this to the chance of a draw
    return pd.Series({"By tau": by_tau, "By draws": (poisson["p_draw"] - (x == y)).sum() / (2 * one_all.sum())})


def draws():
    rho_by_league()
    draws_by_evidence()


def rho_by_league():
    leagues = dc.read_matches(*(data_folder() / f"{name}.csv.gz" for name in ("clubs_1993_2025", "smaller_leagues")))
    leagues = leagues.query("date >= '1998-07-01'").query(PERIODS["To 2021/22"]).drop(columns="season")
    poisson = dc.Model(priors=dc.Priors(rho=0), game_state=False)
    record = dc.backtest(leagues, poisson, every="QS", by="competition", progress=False).predictions
    rhos = record.groupby("competition").apply(rho_two_ways)
    show("Rho to 2021/22", pd.concat([rhos, rhos.agg(["mean", "std"])]).map("{:.3f}".format).reset_index())


def draws_by_evidence():
    matches, odds = club_data(FIVE_LEAGUES)
    matches = add_market_rates(matches, odds)  # as columns, the odds are evidence and are not priced
    names = ("goals", "goals, shots, xg", "goals, shots, odds")
    models = {name: replace(MODELS[name], game_state=False) for name in names}
    settings = {"start": "2016-07-01", "every": "MS", "by": "competition", "progress": False}
    record = dc.backtest(matches, models, **settings).predictions
    period = np.where(record["date"] < LATER_SEASONS, "To 2021/22", "Later")
    table = record.assign(period=period).pivot_table("p_draw", "model", "period", sort=False)
    table.loc["Happened"] = (record["home_goals"] == record["away_goals"]).groupby(period).mean()
    show("Draws in the five leagues, refitted monthly", table.map("{:.1%}".format).reset_index())


def speed():
    league = dc.example_league().matches
    fits = {name: dc.fit(league, dc.Model(game_state=on), method="laplace") for name, on in GRIDS.items()}
    season = league.tail(380)[["home_team", "away_team"]]
    match = fits["Game state"].predict(season[:1])
    jobs = {
        "All markets, 380 fixtures, plain": lambda _: fits["Plain"].predict(season).prices("all"),
        "The same, with game state": lambda _: fits["Game state"].predict(season).prices("all"),
        "Half-time/full-time, 380 fixtures": lambda _: fits["Game state"].predict(season).prices("htft"),
        "One 1X2 in play, at a new minute": lambda run: match.in_play(20 + run, 1, 0, 0, 1).prices(),
        "All markets in play, at a new minute": lambda run: match.in_play(30 + run, 1, 0, 0, 1).prices("all"),
    }
    rows = []
    for name, job in jobs.items():
        times = []
        for run in range(3):
            start = np.array([time.perf_counter(), time.process_time()])
            job(run)
            times.append([time.perf_counter(), time.process_time()] - start)
        wall, cpu = 1000 * np.min(times, axis=0)
        rows.append({"Job, with 4,000 draws": name, "Time": f"{wall:,.0f} ms", "Processor time": f"{cpu:,.0f} ms"})
    show("Pricing", rows)


def with_error(values):
    return "{:.4f} ± {:.4f}".format(*mean_and_error(values))


def against(chances, happened):
    """A mean chance, and how many standard errors what happened lies above it."""
    gap = (happened - chances).sum() / np.sqrt((chances * (1 - chances)).sum())
    return f"{chances.mean():.1%} ({gap:+.2f})"


def shape(title, grids, matches, more=()):
    """`grids` are by name, and then by match, home goals and away goals."""
    x, y = matches[GOALS].to_numpy(int).T
    rows = []
    for name, event in EVENTS.items():
        chances = {key: grid[:, event(*np.indices(grid.shape[1:]))].sum(axis=1) for key, grid in grids.items()}
        figures = {key: against(each, event(x, y)) for key, each in chances.items()}
        rows.append({"Event": name, "Happened": f"{event(x, y).mean():.1%}", **figures})
    plain, shaped = (np.log(grid[np.arange(len(x)), x, y]) for grid in grids.values())
    show(f"{title}, {len(x):,} matches. Exact-score log loss falls by {with_error(shaped - plain)}", [*rows, *more])


def first_half_goal(forecasts, matches):
    happened = (matches["home_goals_ht"] + matches["away_goals_ht"]).to_numpy(float) > 0
    chances = {name: each.prices("first_half:total:0.5:over")["probability"] for name, each in forecasts.items()}
    figures = {name: against(each, happened) for name, each in chances.items()}
    return {"Event": "A first-half goal", "Happened": f"{happened.mean():.1%}", **figures}


def half_time_full_time(forecasts, matches):
    goals = matches[[*GOALS, "home_goals_ht", "away_goals_ht"]].to_numpy(float).T
    won = np.array([settle(*bet, *goals) for bet in parse_markets("htft")]).T.ravel() == 1
    plain, shaped = (np.log(each.prices("htft")["probability"][won].to_numpy()) for each in forecasts.values())
    print(f"\nHalf-time/full-time log loss falls by {with_error(shaped - plain)}")


def handicaps(forecasts, odds):
    books = choose_books(odds[odds["market"] == "asian_handicap"], Choice("Pinnacle", "closing"))
    # The side that gives the start, so that errors at home and away do not cancel.
    quoted = books[books["line"] <= -1].dropna(subset="market_probability")
    markets = [f"ah:{sign * line}" for line in quoted["line"].unique() for sign in (1, -1)]
    rows = []
    for name, forecast in forecasts.items():
        both = quoted.merge(forecast.prices(markets), on=[*MATCH, "market", "selection", "line"])
        gap = 100 * (both["probability"] - both["market_probability"])
        rows.append({"Grid": name, "Mean gap": f"{gap.mean():+.2f}", "Mean absolute gap": f"{gap.abs().mean():.2f}"})
    show(f"Points above Pinnacle's closing price, for {len(both):,} favourites that give a goal or more", rows)


def events_by(lists, minute):
    times = lists.str.split(";").explode().str.replace("+", ".").astype(float)  # 45+2 lies between 45 and 46
    return (times <= minute).groupby(level=0).sum().to_numpy()


def state_at(matches, minute):
    """Home and away goals, and then home and away red cards."""
    kinds = [f"{side}_{kind}_minutes" for kind in ("goal", "red_card") for side in ("home", "away")]
    return [events_by(matches[name], minute) for name in kinds]


def likely_winners():
    """What happened less what was forecast, in points. A match's prices are not independent, so errors go by match."""
    odds, rows = dc.read_odds(*club_files(FIVE_LEAGUES)), []
    for period, query in PERIODS.items():
        for clock, constants in {"Earlier": EARLIER, "Today's": USUAL}.items():
            forecast = dc.Forecast.from_odds(odds.query(query), "Pinnacle", "closing", game_state=constants)
            matches = forecast.fixtures[MATCH].reset_index().merge(goal_minutes())
            forecast, outcome = forecast.take(matches["index"]), outcome_1x2(*matches[GOALS].to_numpy(int).T)
            states = {minute: state_at(matches, minute) for minute in (*MINUTES, 90)}
            prices = [forecast.in_play(minute, *state).prices()["probability"] for minute, state in states.items()]
            chances = np.reshape(prices, (len(states), -1, 3))
            by_one = np.array([np.outer(home - away, [1, 0, -1]) == 1 for home, away, *_ in states.values()])
            minute = np.array(list(states))[:, None, None]
            cases = {
                "Given 70% or more": chances >= 0.7,
                "Given 80% to 90%": (chances >= 0.8) & (chances < 0.9),
                "A goal up at 15 or 30": by_one & (minute <= 30),
                "A goal up at 85 or 90": by_one & (minute >= 85),
            }
            row = {"Seasons": period, "Clock": clock}
            for name, chosen in cases.items():
                misses = 100 * ((np.eye(3)[outcome] - chances) * chosen).sum(axis=(0, 2)) / chosen.sum()
                row[name] = f"{misses.sum():+.1f} ± {np.linalg.norm(misses):.1f}"
            rows.append(row | {"Log loss": f"{np.mean([log_loss(outcome, each) for each in chances]):.4f}"})
    show("In play: what happened less the forecast, in points", rows)


def in_play(forecast):
    matches = forecast.fixtures[MATCH].reset_index().merge(goal_minutes())
    forecast, outcome = forecast.take(matches["index"]), outcome_1x2(*matches[GOALS].to_numpy(int).T)
    rows, gains, chances = [], [], []
    for minute in MINUTES:
        state = state_at(matches, minute)
        ours = forecast.in_play(minute, *state).prices()["probability"].to_numpy().reshape(-1, 3)
        rest = stats.skellam(*((1 - minute / 90) * rate[:, 0] for rate in (forecast.home_rate, forecast.away_rate)))
        behind = state[1] - state[0]
        even = np.column_stack([rest.sf(behind), rest.pmf(behind), rest.cdf(behind - 1)])
        losses = {"Poisson on an even clock": log_loss(outcome, even), "In play": log_loss(outcome, ours)}
        gains.append(np.subtract(*losses.values()))
        chances.append(ours)
        means = {name: f"{loss.mean():.4f}" for name, loss in losses.items()}
        rows.append({"Minute": minute, **means, "Gain": with_error(gains[-1])})
    rows.append({"Minute": "All five", "Gain": with_error(np.mean(gains, axis=0))})
    show(f"1X2 log loss in play, {len(matches):,} matches", rows)

    table = pd.DataFrame({"chance": np.ravel(chances), "won": np.tile(np.eye(3)[outcome].ravel(), len(MINUTES))})
    bins = table.groupby(pd.cut(table["chance"], [0, 0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.98, 1]))
    show(
        "Calibration in play",
        [
            {
                "Chance": f"{span.left:.0%} to {span.right:.0%}",
                "Prices": f"{len(part):,}",
                "Forecast": f"{part['chance'].mean():.1%}",
                "Happened": f"{part['won'].mean():.1%}",
            }
            for span, part in bins
        ],
    )


def from_the_market():
    files = club_files(FIVE_LEAGUES, first=2022)
    odds = dc.read_odds(*files)
    forecasts = {name: dc.Forecast.from_odds(odds, "Pinnacle", "closing", game_state=on) for name, on in GRIDS.items()}
    matches = forecasts["Plain"].fixtures[MATCH].reset_index().merge(dc.read_matches(*files))
    matches = matches.dropna(subset="home_goals_ht").reset_index(drop=True)
    forecasts = {name: each.take(matches["index"]) for name, each in forecasts.items()}
    grids = {name: each.grid().to_numpy() for name, each in forecasts.items()}
    shape("Grids matched to Pinnacle's close", grids, matches, [first_half_goal(forecasts, matches)])
    half_time_full_time(forecasts, matches)
    handicaps(forecasts, odds)
    in_play(forecasts["Game state"])


def from_fits(title, tables, start, end, every):
    """Refit at the start of each period, and price its matches from 100 draws with each grid."""
    grids, priced = {name: [] for name in GRIDS}, []
    for table in tables:
        days = pd.date_range(start, end, freq=every)
        for day, next_day in pairwise(days):
            due = table[table["date"].between(day, next_day, "left") & has_90_minute_score(table)]
            if due.empty:
                continue
            fit = dc.fit(table, as_of=day, method="laplace")
            due = due[due["home_team"].isin(fit.teams) & due["away_team"].isin(fit.teams)]
            if due.empty:
                continue
            rates = Rates(*(each[..., :100] for each in fit.rates(due)))
            priced.append(due)
            for name, on in GRIDS.items():
                grid = ScoreDistribution.of(rates, on).grids()
                grids[name].append(np.pad(grid, [(0, 0), (0, 32), (0, 32)])[:, :32, :32])
    shape(title, {name: np.concatenate(parts) for name, parts in grids.items()}, pd.concat(priced))


def accuracy():
    from_the_market()
    leagues = [dc.read_matches(*club_files([league], first=2016)) for league in FIVE_LEAGUES]
    from_fits("The default model, refitted monthly", leagues, LATER_SEASONS, "2025-07-01", "MS")
    nations = [dc.read_matches(data_folder() / "internationals" / "results.csv")]
    from_fits("National teams, 2014 to 2022, refitted twice a year", nations, "2014-01-01", "2023-01-01", "6MS")
    from_fits("National teams, from 2023", nations, "2023-01-01", "2027-01-01", "6MS")


if __name__ == "__main__":
    warnings.simplefilter("ignore", dc.BayesDCWarning)
    parts = {"estimate": estimate, "in-play": likely_winners, "draws": draws, "speed": speed, "": accuracy}
    parts["".join(sys.argv[1:])]()
