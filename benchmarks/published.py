"""Our forecasts of matches and seasons beside those that FiveThirtyEight published.

    uv run python -m benchmarks.published [matches] [seasons]

Our defaults were tuned on all of these years but 2022/23. Theirs were made at the time.
"""

import sys
import warnings

import pandas as pd

import bayes_dc as dc
from bayes_dc.data.columns import GOALS, MATCH
from bayes_dc.maths import scoring_rules
from benchmarks.accuracy import CLUBS_LATER, MODELS, club_data
from benchmarks.common import FIVE_LEAGUES, data_folder, show
from benchmarks.shapes import OUTCOMES, closing_prices

RULES = dict(zip(FIVE_LEAGUES, ("premier-league", "la-liga", "bundesliga", "serie-a", "ligue-1"), strict=True))
THEM = "FiveThirtyEight"
OURS = ("goals", "goals, shots, xg", "goals, shots, odds")
CHANCES = ["p_home", "p_draw", "p_away"]
EVENTS = ("title", "champions_league", "relegated")
WITH_A_PLAY_OFF = ("D1", "F1")  # against relegation, which their chances count in more than one way


def published(name):
    return pd.read_csv(data_folder() / "published_forecasts" / f"fivethirtyeight_{name}.csv.gz")


def paired(ours, theirs):
    return "{:+.4f} ± {:.4f}".format(*scoring_rules.mean_and_error(ours - theirs))


def matches():
    """The RPS of each forecaster on the matches that all of them priced."""
    theirs = published("matches").astype({"date": "datetime64[us]"}).drop(columns="competition")
    results, odds = club_data(FIVE_LEAGUES)
    forecasts = {THEM: theirs.set_index(MATCH)[CHANCES]}
    days = theirs["date"].groupby(theirs["date"] >= CLUBS_LATER).agg(["min", "max"]).to_numpy()
    for name in OURS:
        prices = odds if "odds" in name else None
        parts = [
            dc.backtest(results, MODELS[name], odds=prices, start=start, end=end, by="competition", progress=False)
            for start, end in days
        ]
        forecasts[name] = pd.concat(part.predictions for part in parts).set_index(MATCH)[CHANCES]
    forecasts["Pinnacle, closing"] = closing_prices(FIVE_LEAGUES).set_index(MATCH)[OUTCOMES]

    table = pd.concat(forecasts, axis=1, join="inner")
    outcome = scoring_rules.outcome_1x2(*results.set_index(MATCH).loc[table.index, GOALS].to_numpy(int).T)
    scores = pd.DataFrame({name: scoring_rules.rps(outcome, table[name].to_numpy()) for name in forecasts})
    is_later = table.index.get_level_values("date") >= CLUBS_LATER
    rows = [
        {"Period": f"{period} ({len(part):,})", "Forecaster": name, "RPS": f"{part[name].mean():.4f}"}
        | {f"Less {THEM}": paired(part[name], part[THEM])}
        for period, part in {"whole": scores, "later": scores[is_later]}.items()
        for name in forecasts
    ]
    show("Matches", rows)


def season_forecasts(league, evidence, theirs):
    """On each of their days, each club's chances and expected points by our simulation."""
    results, odds = club_data([league])
    for day, rows in theirs.groupby("as_of"):
        known = results[results["date"] < f"{rows['season'].iloc[0] + 1}-07-01"]
        prices = odds[odds["date"] < day] if "odds" in evidence else None
        fit = dc.fit(known, MODELS[evidence], odds=prices, as_of=day, method="laplace", draws=400, chains=1)
        places = {"title": "1", "champions_league": f"1..{rows['champions_league'].sum():.0f}", "relegated": "-3..-1"}
        simulation = dc.simulate(fit, RULES[league], n=10_000, events=places, progress=False)
        chances = simulation.table().pivot(index="team", columns="event", values="probability").add_prefix("p_")
        ours = chances.join(simulation.standings().set_index("team")["expected_points"])
        yield ours.loc[rows["team"]].set_axis(rows.index)


def seasons():
    """Brier scores of three events, and the error in final points. A club's season is one observation."""
    theirs = published("seasons")
    forecasts = {THEM: theirs}
    for name in OURS:
        parts = [
            part for league, rows in theirs.groupby("competition") for part in season_forecasts(league, name, rows)
        ]
        forecasts[name] = pd.concat(parts).sort_index()

    club_season = [theirs[column] for column in ("competition", "season", "team")]
    briers, rows = {}, []
    for name, forecast in forecasts.items():
        errors = pd.DataFrame({event: (forecast[f"p_{event}"] - theirs[event]) ** 2 for event in EVENTS})
        errors.loc[theirs["competition"].isin(WITH_A_PLAY_OFF), "relegated"] = None
        briers[name] = errors.mean(axis=1).groupby(club_season).mean()
        row = {"Forecaster": name, **errors.mean().map("{:.4f}".format), "All": f"{briers[name].mean():.4f}"}
        row[f"Less {THEM}"] = paired(briers[name], briers[THEM])
        row["RMS error in points"] = f"{((forecast['expected_points'] - theirs['points']) ** 2).mean() ** 0.5:.2f}"
        rows.append(row)
    show(f"Seasons: {len(theirs):,} forecasts of {len(briers[THEM])} club seasons", rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", dc.BayesDCWarning)
    parts = {part.__name__: part for part in (matches, seasons)}
    for part in sys.argv[1:] or parts:
        parts[part]()
