"""Default figures on invented leagues, through public names alone.

`expected.json` holds what the defaults give. To write it from the installed package:
`python -m tests.golden.figures > tests/golden/expected.json`. Do that only when a figure is meant to move.
"""

import json
from functools import cache

import numpy as np
import pandas as pd

import bayes_dc as dc

AS_OF = "2026-01-01"
TEAMS = ["home_team", "away_team"]
MARKETS = ["1x2", "total:2.5", "ah:-0.25", "btts", "first_half:1x2"]
EVIDENCE = {"goals": "goals", **{kind: f"goals,{kind}" for kind in ("shots", "corners", "xg", "odds")}}


@cache
def league():
    return dc.example_league(seasons=3, seed=4)


@cache
def two_divisions():
    """Twelve clubs in each. Two change places in the last summer."""
    upper, lower = (dc.example_league(teams=12, seasons=3, seed=seed).matches for seed in (5, 6))
    lower[TEAMS] = lower[TEAMS] + " Town"
    matches = pd.concat([upper.assign(competition="Upper"), lower.assign(competition="Lower")], ignore_index=True)
    last_season = matches["date"] > "2025-07-01"
    swap = {"Corvane": "Eskholt Town", "Eskholt Town": "Corvane"}
    matches.loc[last_season, TEAMS] = matches.loc[last_season, TEAMS].replace(swap)
    return matches


@cache
def national_teams():
    """Teams that play once in five weeks, a third of the time on neutral ground."""
    matches = dc.example_league(teams=16, seasons=2, seed=7).matches
    rounds = matches["date"].rank(method="dense").astype(int)
    return matches.assign(date=pd.Timestamp("2020-10-01") + pd.to_timedelta(35 * rounds, "D"), neutral=rounds % 3 == 0)


@cache
def market():
    """Sharp knows the true rates all week. Soft overrates home sides until the close, and Plain is only noisy."""
    closing = league().odds().query("timing == 'closing'")
    sharp = closing.assign(odds=(closing["odds"] ** 1.025).round(2), bookmaker="Sharp")
    early = league().odds(seed=5).query("timing == 'early'")
    sharp_early = early.assign(odds=(early["odds"] ** 1.025).round(2), bookmaker="Sharp")
    soft = league().odds(home_bias=0.07, seed=2).assign(bookmaker="Soft")
    return pd.concat([sharp_early, sharp, soft, league().odds(seed=3).assign(bookmaker="Plain")], ignore_index=True)


@cache
def fitted(name):
    matches, model, odds = league().matches, dc.Model(evidence=EVIDENCE.get(name, "goals")), None
    if name == "odds":
        odds = league().odds()
    elif name == "one season":
        matches = matches[matches["date"] > "2025-07-01"]
    elif name == "two divisions":
        matches = two_divisions()
    elif name == "national teams":
        matches = national_teams()
    elif name == "covariate":
        matches = matches.assign(rain=np.arange(len(matches)) % 4 == 0)
        model = dc.Model(match_covariates="rain", team_home_advantage=True)
    return dc.fit(matches, model, as_of=AS_OF, odds=odds, method="laplace")


@cache
def record(evidence):
    model = dc.Model(evidence=EVIDENCE[evidence])
    return dc.backtest(league().matches, model, odds=market(), reference="Sharp", every="MS")


def prices_at_the_mode(name):
    fit = fitted(name)
    return fit.at_mode().predict(fit.fixtures.iloc[[0, 3, -1]]).prices(MARKETS)["probability"]


def prices_and_bands(name):
    fit = fitted(name)
    return fit.predict(fit.fixtures.iloc[[0, 3, -1]]).prices(MARKETS[:2])[["probability", "lower", "upper"]]


def season_chances(name):
    division = "Upper" if name == "two divisions" else None
    table = dc.simulate(fitted(name), "league", n=100_000, division=division, events={"top": "1..4"}).table()
    return table[table["event"].isin(["champion", "top"])].sort_values(["event", "team"])["probability"]


def backtest_scores(name):
    backtest = dc.backtest(two_divisions(), every="MS") if name == "two divisions" else record(name)
    return backtest.scores().sort_values(["market", "forecaster"])[["rps", "log_loss", "brier"]]


def backtest_stakes(name):
    bets = record(name).bets("anchored")
    by_bookmaker = bets.assign(promised=bets["stake"] * bets["promised"]).groupby("bookmaker")
    return by_bookmaker[["stake", "promised"]].sum()


def card_stakes(name):
    matches = league().matches
    weekend = matches.loc[matches["date"] == "2026-04-04", ["date", *TEAMS]]
    table = dc.card(matches, weekend, market(), backtest=record(name)).table()
    return table.sort_values([*TEAMS, "market", "selection"])[["edge", "stake"]]


EVERY_FIT = [*EVIDENCE, "one season", "two divisions", "national teams", "covariate"]
# Each figure's cases, and how far it may lie from the saved one. Only the mode has no Monte Carlo error.
FIGURES = {
    prices_at_the_mode: (EVERY_FIT, 2e-5),
    prices_and_bands: (EVERY_FIT, 2e-3),
    season_chances: (["goals", "odds", "two divisions"], 8e-3),
    backtest_scores: ([*EVIDENCE, "two divisions"], 5e-5),
    backtest_stakes: (["goals", "odds"], 2e-3),
    card_stakes: (["goals", "odds"], 1e-4),
}


def measure(figure, name):
    return figure(name).to_numpy(float).ravel()


if __name__ == "__main__":
    lines = [
        f'"{figure.__name__}: {name}": {json.dumps(measure(figure, name).round(7).tolist())}'
        for figure, (names, _) in FIGURES.items()
        for name in names
    ]
    print("{\n" + ",\n".join(lines) + "\n}")
