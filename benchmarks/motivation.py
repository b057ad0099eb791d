"""What motivation gains in the last five rounds of a season, and what it does to the goals.

    uv run python -m benchmarks.motivation [gain] [idle] [variants] [speed]

Forecasts are from goals, from 2016/17 on. The covariate and its prior were chosen on the five leagues and the
Championship up to 2021/22; "later" is the rest. Brazil is a check.
"""

import sys
import time
import warnings
from functools import cache

import pandas as pd

import bayes_dc as dc
from bayes_dc.data.columns import GOALS, MATCH, TEAMS
from bayes_dc.data.seasons import label
from bayes_dc.maths import scoring_rules
from benchmarks.accuracy import CLUBS_LATER
from benchmarks.common import FIVE_LEAGUES, club_files, data_folder, show
from benchmarks.shapes import OUTCOMES, closing_prices, distance

RULES = {
    "E0": "premier-league",
    "SP1": "la-liga",
    "D1": "bundesliga",
    "I1": "serie-a",
    "F1": "ligue-1",
    "E1": "championship",
    "BRA": "league",
}
MOTIVATION = ["home_motivation", "away_motivation"]
START, LAST_ROUNDS, IDLE = "2016-07-01", 5, -0.5


@cache
def results(league):
    """A league's results, with the close, and whether each is among the last five of both of its teams."""
    files = [data_folder() / "football-data" / "new" / "BRA.csv"] if league == "BRA" else club_files([league])
    matches = dc.read_matches(*files).dropna(subset=GOALS).sort_values("date", ignore_index=True)
    sides = matches[TEAMS].stack().droplevel(1).rename("team").to_frame().assign(season=label(matches)["season"])
    length = 2 * (sides.groupby("season")["team"].transform("nunique") - 1)
    left = (length - sides.groupby(["season", "team"]).cumcount()).groupby(level=0).max()
    return matches, matches[MATCH].assign(is_last=left <= LAST_ROUNDS).merge(closing_prices([league], files))


@cache
def forecasts(league, rules=None, every=None):
    """A backtest's predictions with their scores: with the motivation of these rules, or with none."""
    matches, close = results(league)
    matches = dc.with_motivation(matches, rules) if rules else matches
    model = dc.Model(match_covariates=("motivation",) if rules else ())
    table = dc.backtest(matches, model, start=START, every=every, progress=False).predictions.merge(close)
    chances = table[[f"p_{name}" for name in OUTCOMES]].to_numpy()
    outcome = scoring_rules.outcome_1x2(*table[GOALS].to_numpy(int).T)
    table = table.assign(rps=scoring_rules.rps(outcome, chances), distance=distance(chances, table[OUTCOMES]))
    return table.merge(matches.filter([*MATCH, *MOTIVATION]))


def both(leagues, rules=None, every=None):
    """The forecasts without motivation and with it, row for row. By default each league has its own rules."""
    without = [forecasts(league, None, every) for league in leagues]
    with_it = [forecasts(league, rules or RULES[league], every) for league in leagues]
    return pd.concat(without, ignore_index=True), pd.concat(with_it, ignore_index=True)


def changes(name, without, with_it, last=True):
    row = {"Matches": name}
    later = without["date"] >= CLUBS_LATER
    for period, rows in {"to 2021/22": ~later, "later": later}.items():
        old, new = (table[rows & (without["is_last"] == last)] for table in (without, with_it))
        before, after = old["distance"].mean(), new["distance"].mean()
        row[f"Distance {period}"] = f"{before:.1f} to {after:.1f} ({after / before - 1:+.0%}, {len(old):,} matches)"
        row[f"Fall in RPS {period}"] = "{:.4f} ± {:.4f}".format(*scoring_rules.mean_and_error(old["rps"] - new["rps"]))
    return row


def gain():
    rows = [changes("Five leagues", *both(FIVE_LEAGUES))]
    rows += [changes(league, *both([league])) for league in RULES]
    rows.append(changes("Five leagues, all other rounds", *both(FIVE_LEAGUES), last=False))
    show("The last five rounds", rows)


def variants():
    rows = [changes("With 'league' for rules", *both(FIVE_LEAGUES, "league"))]
    # Of all weekly refits, one in the middle of a round sees the least of what the next round's motivation is made of.
    rows.append(changes("Refitted on Sundays", *both(FIVE_LEAGUES, every="W-SUN")))
    show("The last five rounds of the five leagues", rows)


def idle():
    """The matches in which just one side has little to play for."""
    without, with_it = both(FIVE_LEAGUES)
    is_idle = with_it[MOTIVATION] <= IDLE
    at_home, later = is_idle["away_motivation"], with_it["date"] >= CLUBS_LATER  # the other side is
    margin = (with_it["home_goals"] - with_it["away_goals"]).where(at_home, lambda lead: -lead)
    wins = {
        "Happened": margin > 0,
        "Without": without["p_home"].where(at_home, without["p_away"]),
        "With": with_it["p_home"].where(at_home, with_it["p_away"]),
        "The close": with_it["home"].where(at_home, with_it["away"]),
    }
    goals = {
        "Happened": with_it[GOALS].sum(axis=1),
        "Without": without["home_rate"] + without["away_rate"],
        "With": with_it["home_rate"] + with_it["away_rate"],
    }
    table = []
    for period, rows in {"to 2021/22": ~later, "later": later}.items():
        rows = rows & (is_idle.sum(axis=1) == 1)
        for what, figures, form in ("The other side wins", wins, ".1%"), ("Goals", goals, ".2f"):
            row = {name: format(values[rows].mean(), form) for name, values in figures.items()}
            row["Happened"] += f" ± {figures['Happened'][rows].astype(float).sem():{form}}"
            table.append({"": f"{what}, {period} ({rows.sum():,})"} | row)
    show("One side idle", table)


def speed():
    matches = dc.read_matches(*club_files(["E0"], 2015, 2024))
    dc.with_motivation(matches[:380], "premier-league")  # which loads the compiled code
    start = time.process_time()
    dc.with_motivation(matches, "premier-league")
    print(f"\nTen seasons: {time.process_time() - start:.1f} s of CPU")


if __name__ == "__main__":
    warnings.simplefilter("ignore", dc.BayesDCWarning)
    named = {part.__name__: part for part in (gain, idle, variants, speed)}
    for part in sys.argv[1:] or named:
        named[part]()
