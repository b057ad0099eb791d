"""What the betting rules promised and paid, on real prices and against invented bookmakers.

    uv run python -m benchmarks.betting [record] [derived] [defaults] [invented] [margins] [card]

The staking settings were chosen on seasons up to 2021/22; "later" is the rest. Each league is refitted on Fridays,
when the weekend's early prices are collected, so that no forecast knows more than the price beside it.
"""

import sys
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

import bayes_dc as dc
from bayes_dc.backtesting.prices import quotes_on
from bayes_dc.betting.anchoring import anchor_record
from bayes_dc.betting.record import settle_quotes
from bayes_dc.betting.settings import BettingSettings
from bayes_dc.bookmakers.books import join
from bayes_dc.maths import margins, scoring_rules
from bayes_dc.maths.pricing import STAKE_COLUMNS
from benchmarks.common import FIVE_LEAGUES, club_files, data_folder, show
from benchmarks.timing import command

DIVISIONS = (*FIVE_LEAGUES, "E1")
BEST = "shots and odds"
MODELS = {"goals": dc.Model(), BEST: dc.Model(evidence=("goals", "shots", "odds"))}
WALK = {"start": "2013-07-01", "every": "W-FRI", "by": "competition"}
BEST_PRICES = {"reference": "Pinnacle", "offered": "Market maximum"}
COMMISSION = {"Betfair Exchange": 0.02}
LATER = "2022-07-01"
PERIODS = {"To 2021/22": f"date < '{LATER}'", "Later": f"date >= '{LATER}'"}


def figures(row):
    interval = "" if np.isnan(row.lower) else f" ({row.lower:+.1%} to {row.upper:+.1%})"
    shares = {"Promised": f"{row.promised:+.2%}", "At the close": f"{row.closing_line_value:+.2%}"}
    return {"Bets": f"{row.bets:,}"} | (shares | {"Realised": f"{row.realised:+.1%}{interval}"} if row.bets else {})


def anchored(backtest, **settings):
    return backtest.betting(rule="anchored", **settings).itertuples()


def replay(backtest, odds, with_model=True, **settings):
    """The record under other prices or settings, from the forecasts that the backtest has already made."""
    bet, fixtures = ["fixture", "market", "selection", "line"], backtest.predictions
    ours = backtest.quotes.drop_duplicates(bet)[[*bet, "model", *STAKE_COLUMNS]]
    quotes = settle_quotes(quotes_on(fixtures, odds, BettingSettings.of(odds, **settings))[0].merge(ours, on=bet))
    if not with_model:
        quotes["probability"] = quotes["market_probability"]
    return replace(backtest, quotes=anchor_record(quotes, backtest.ci_prob))


def mistype(odds, kind, share=0.01):
    """Slip the decimal point of a share of the early offers, or swap the sides of that share of their books."""
    offers = odds[(odds["bookmaker"] == BEST_PRICES["offered"]) & (odds["timing"] == "early")]
    rng, prices = np.random.default_rng(1), odds["odds"].copy()
    if kind == "slipped point":
        prices[offers.index[rng.random(len(offers)) < share]] *= 10
    else:
        sides = offers[offers["selection"] != "draw"].groupby(["date", "home_team", "market"])
        pairs = np.array([rows for rows in sides.groups.values() if len(rows) == 2])
        pairs = pairs[rng.random(len(pairs)) < share]
        prices[pairs.ravel()] = prices[pairs[:, ::-1].ravel()].to_numpy()
    return odds.assign(odds=prices)


def record(pool):
    files = club_files(DIVISIONS)
    matches, odds = dc.read_matches(*files), dc.read_odds(*files)
    both = dc.backtest(matches, MODELS, odds=odds, executor=pool, **WALK, **BEST_PRICES)
    backtest = both.select(model=BEST)

    rows = []
    for period, query in PERIODS.items():
        part = backtest.select(query)
        for market in ("1x2", "total", "asian_handicap"):
            one = part.select("not derived", market=market)
            seasons = len(one.betting(rule="disagreement", by=["league", "season"]))
            for least, name in {0: "all", 0.02: "over 2%"}.items():
                (row,) = anchored(one, least_return=least)
                label = {"Seasons": period, "Market": market, "Edges": name}
                rows.append(label | {"A division's season": f"{row.bets / seasons:.0f}"} | figures(row))
    show("The market maximum against Pinnacle's early price, each market on its own", rows)
    for by in ("league", "season"):
        parts = anchored(backtest.select(market="1x2"), by=by)
        show(f"1X2 by {by}", ({by.capitalize(): getattr(row, by)} | figures(row) for row in parts))
    early = backtest.quotes.query("timing == 'early' and not derived").dropna(
        subset=["pooled_lower", "closing_probability"]
    )
    held = early["closing_probability"].between(early["pooled_lower"], early["pooled_upper"])
    held = held.groupby([early["market"], early["date"] >= LATER]).mean().unstack().set_axis(PERIODS, axis=1)
    show("How often the pooled band held the closing probability", held.map("{:.1%}".format).reset_index())

    records = {"None": replay(backtest, odds, with_model=False, **BEST_PRICES)}
    records |= {name: both.select(model=name) for name in MODELS}
    rows = []
    for period, query in PERIODS.items():
        for name, whole in records.items():
            (row,) = anchored(whole.select(query, market="1x2"))
            rows.append({"Seasons": period, "Model": name} | figures(row) | {"Staked": f"{row.staked:.1f}"})
    show("What the model adds, in 1X2", rows)
    show("What was learnt by the end", both.anchoring().query("timing == 'early'").round(3))

    rows = []
    for kind in ("slipped point", "swapped sides"):
        records = backtest, replay(backtest, mistype(odds, kind), **BEST_PRICES)
        clean, planted = (next(anchored(each)).closing_line_value for each in records)
        rows.append({"In 1% of offers": kind, "Clean": f"{clean:+.2%}", "Planted": f"{planted:+.2%}"})
    show("Closing-line value with typing errors", rows)

    alone = both.betting().query("rule != 'anchored'").itertuples()
    labelled = ({"Model": row.model, "Rule": row.rule} | figures(row) for row in alone)
    show("The model alone, at Pinnacle's early prices", labelled)
    show("Its weight beside Pinnacle, by results", both.weights().query("timing == 'early'").round(3))


def derived(pool):
    """Pinnacle's early handicaps are hidden, so that each is valued from its grid. Its closing ones are the judge."""
    files = club_files(DIVISIONS, first=2016)
    matches, odds = dc.read_matches(*files), dc.read_odds(*files)
    hidden = odds.query("bookmaker != 'Pinnacle' or timing != 'early' or market != 'asian_handicap'")
    rows = []
    for name, model in MODELS.items():
        backtest = dc.backtest(
            matches, model, odds=hidden, executor=pool, **WALK | {"start": "2019-07-01"}, **BEST_PRICES
        )
        for period, query in PERIODS.items():
            (row,) = anchored(backtest.select(f"derived and {query}", market="asian_handicap"))
            interval = f"{row.closing_lower:+.2%} to {row.closing_upper:+.2%}"
            rows.append({"Model": name, "Seasons": period} | figures(row) | {"Its interval": interval})
        show(f"What was learnt, with {name}", backtest.anchoring().query("timing == 'early' and derived").round(3))
    show("Derived handicaps", rows)

    bets = backtest.bets("anchored")
    settled = dc.settle(bets, matches, hidden).table()
    gaps = (
        settled["profit"] - bets["stake"] * bets["profit"],
        settled["closing_line_value"] - bets["closing_line_value"],
    )
    print(
        f"\nSettling its {len(bets):,} bets differs by at most {gaps[0].abs().max():.0e} and {gaps[1].abs().max():.0e}."
    )


def defaults(pool):
    """No name is given: the reference goes by its record, and every real bookmaker is on offer."""
    files = club_files(DIVISIONS)
    matches, odds = dc.read_matches(*files), dc.read_odds(*files)
    backtest = dc.backtest(matches, MODELS[BEST], odds=odds, commission=COMMISSION, executor=pool, **WALK)
    rows = []
    for name, whole in {"All": backtest, "Bet365": replay(backtest, odds, offered="Bet365")}.items():
        for period, query in PERIODS.items():
            (row,) = anchored(whole.select(query))
            rows.append({"On offer": name, "Seasons": period} | figures(row))
    show("With the default reference", rows)
    parts = anchored(backtest, by="bookmaker")
    show("By bookmaker", ({"Bookmaker": row.bookmaker} | figures(row) for row in parts if row.bets >= 100))
    early = backtest.quotes.query("timing == 'early' and market == '1x2'")
    seasons = early.groupby((early["date"] - pd.DateOffset(months=7)).dt.year.rename("Season from"))["bookmaker"]
    shares = seasons.value_counts(normalize=True)
    show("Who was the reference", shares[shares > 0.05].map("{:.0%}".format).reset_index())


def true_prices(league, seed):
    closing = league.odds().query("timing == 'closing'")
    return pd.concat([closing.assign(timing="early"), closing])


def invented(pool):
    bookmakers = {
        "True prices with a margin": true_prices,
        "The same, with a little noise before the close": lambda league, seed: league.odds(seed=seed),
        "Overrates home sides, by 0.2 in each log rate": lambda league, seed: league.odds(home_bias=0.2, seed=seed),
    }
    rows = []
    for name, prices in bookmakers.items():
        totals = []
        for seed in range(1, 6):
            league = dc.example_league(seasons=5, seed=seed)
            odds = prices(league, seed)
            bets = dc.backtest(league.matches, odds=odds, every="14D", executor=pool).bets("anchored")
            days = (bets["stake"] * bets["profit"]).groupby(bets["date"]).sum()
            totals.append((len(bets), (1 + days).prod()))
        bets, bankrolls = zip(*totals, strict=True)
        ranges = {"Bets": f"{min(bets)} to {max(bets)}", "Bankroll": f"{min(bankrolls):.1f} to {max(bankrolls):.1f}"}
        rows.append({"Bookmaker": name} | ranges)
    show("Five invented leagues, from a bankroll of 1", rows)


def margin_methods(pool):
    files = club_files(FIVE_LEAGUES)
    matches, odds = dc.read_matches(*files), dc.read_odds(*files).query("market == '1x2' and timing == 'closing'")
    rows = []
    for bookmaker in ("Pinnacle", "Bet365", "Market average"):
        prices = join(matches, odds[odds["bookmaker"] == bookmaker]).odds
        prices = prices.pivot(index="fixture", columns="selection", values="odds")[["home", "draw", "away"]]
        results = matches.loc[prices.index]
        outcome = scoring_rules.outcome_1x2(*results[["home_goals", "away_goals"]].to_numpy(int).T)
        losses = {name: scoring_rules.log_loss(outcome, dc.remove_margin(prices, name)) for name in margins.METHODS}
        losses = pd.DataFrame(losses, results["date"] >= LATER).dropna()
        for later, part in losses.groupby(level=0):
            label = {"Bookmaker": bookmaker, "Period": f"{'later' if later else 'earlier'} ({len(part):,})"}
            rows.append(label | part.mean().map("{:.5f}".format).to_dict())
    show("Log loss of closing 1X2 prices", rows)


def card(pool):
    """The whole command for six leagues, on a list of fixtures cut from the last season's own files."""
    friday, files = pd.Timestamp("2025-04-04"), club_files(DIVISIONS, first=2021)
    matches, odds = dc.read_matches(*files), dc.read_odds(*files)
    earlier = matches[matches["date"] < friday]
    walk = WALK | {"start": "2022-07-01"}
    backtest = dc.backtest(earlier, MODELS[BEST], odds=odds, commission=COMMISSION, executor=pool, **walk)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        last = [file for file in files if file.parent == data_folder() / "football-data" / "2425"]
        listed = pd.concat(pd.read_csv(file, encoding="utf-8-sig") for file in last)
        weekend = pd.to_datetime(listed["Date"], format="%d/%m/%Y").between(friday, friday + pd.Timedelta(days=3))
        listed[weekend].assign(FTHG=None, FTAG=None).to_csv(folder / "fixtures.csv", index=False)
        plain = [sys.executable, "-m", "bayes_dc", "card", *files, "--fixtures", folder / "fixtures.csv"]
        saved = backtest.save(folder / "record.nc")
        whole = [*plain, "--backtest", saved, "-o", folder / "card.csv", "--report", folder / "card.html"]
        lines = {"Ranked, with no record": plain, "With a record and earlier odds, as a CSV and a page": whole}
        title = f"The card: {weekend.sum()} matches, from four seasons of six leagues"
        show(title, ({"Command": name, "Time": str(command(*words))} for name, words in lines.items()))


if __name__ == "__main__":
    warnings.simplefilter("ignore", dc.BayesDCWarning)
    parts = {
        "record": record,
        "derived": derived,
        "defaults": defaults,
        "invented": invented,
        "margins": margin_methods,
        "card": card,
    }
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as workers:
        for part in sys.argv[1:] or parts:
            parts[part](workers)
