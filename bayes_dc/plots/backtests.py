"""Plots of a backtest, and of the bets that were taken."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from bayes_dc.backtesting.results import Backtest
from bayes_dc.backtesting.views import RULE_NAMES
from bayes_dc.betting.record import BANKROLL_RULES, FIGURES, summarise
from bayes_dc.betting.settlement import Settlement
from bayes_dc.days import DAY
from bayes_dc.errors import BayesDCError
from bayes_dc.maths.bands import normal_reach
from bayes_dc.plots.style import GREY, RED, WIDTH, add_key, as_dates, as_percent, canvas, draw_curve
from bayes_dc.plots.subjects import check_subject

FEWEST_IN_BIN = 10
MOSTLY = 0.95  # of the bets must have a closing price for its line to be drawn


def _one_model(backtest: Backtest, model: str | None) -> tuple[Backtest, str]:
    """The backtest of one model, by default the first, and a prefix that names it if there are several."""
    check_subject(backtest, Backtest)
    model = model or backtest.models[0]
    return backtest.select(model=model), f"{model}: " if len(backtest.models) > 1 else ""


def calibration(backtest: Backtest, model: str | None = None, *, bins: int = 10, width: float = 5.2) -> Figure:
    """How often home wins, draws and away wins happened, against the probability that they were given.

    A bin of under ten forecasts is left out.
    """
    backtest, name = _one_model(backtest, model)
    table = backtest.calibration(bins)
    table = table[table["count"] >= min(FEWEST_IN_BIN, table["count"].max())]
    subtitle = f"{name}1X2 forecasts of {len(backtest.predictions):,} matches, with {backtest.ci_prob:.0%} intervals"
    with canvas("Calibration", subtitle, width, min(0.85 * width, 5)) as (figure, (ax,)):
        ax.plot([0, 1], [0, 1], "--", color=GREY, linewidth=0.9)
        draw_curve(ax, table.set_index("forecast"), "observed", marker="o", markersize=4.5)
        ax.set(xlim=(0, 1), ylim=(0, 1), xlabel="Probability given", ylabel="How often it happened")
        as_percent(ax.xaxis)
        as_percent(ax.yaxis)
        ax.locator_params("y", prune="lower")  # one 0% in the corner is enough
    return figure


def profit(backtest: Backtest, rule: str = "disagreement", model: str | None = None, *, width: float = WIDTH) -> Figure:
    """The running profit that a rule of `Backtest.bets` promised, and what it paid.

    The band is the normal interval for the realised profit, if the promised one is its true mean. The value of the
    same bets at the closing price varies far less.
    """
    backtest, name = _one_model(backtest, model)
    bets = backtest.bets(rule)
    if bets.empty:
        raise BayesDCError(f"The rule {rule!r} placed no bets, so there is no profit to plot.")
    subtitle = f"{name}{len(bets):,} bets on {RULE_NAMES[rule]}"
    unit = "Profit, in bankrolls" if rule in BANKROLL_RULES else "Profit, in stakes"
    return _running_profit(
        bets if rule == "anchored" else bets.assign(closing_line_value=np.nan), backtest.ci_prob, subtitle, unit, width
    )


def bankroll(settlement: Settlement, start: float | None = None, *, width: float = WIDTH) -> Figure:
    """The bankroll from this `start`, or else the running profit, of the bets that were taken, as `profit` draws it.

    A bet that states no promise counts as promising its value at the close, or else nothing.
    """
    check_subject(settlement, Settlement)
    bets = settlement._settled().dropna(subset="date")
    if bets.empty:
        raise BayesDCError("No bet with a date is settled yet, so there is nothing to plot.")
    bets = bets.assign(promised=bets["promised"].fillna(bets["closing_line_value"]).fillna(0))
    subtitle = f"{len(bets):,} settled bets"
    return _running_profit(bets, settlement.ci_prob, subtitle, "Bankroll" if start else "Profit", width, start or 0)


def _running_profit(
    bets: pd.DataFrame, ci_prob: float, subtitle: str, unit: str, width: float, start: float = 0
) -> Figure:
    """The sums of the bets' promised and realised profit, and of their value at the close, from `start` on."""
    total = dict(zip(FIGURES, summarise(bets, ci_prob), strict=True))
    returns = bets[["promised", "profit", "closing_line_value"]]
    sums = returns.mul(bets["stake"], axis=0).groupby([bets["date"], bets["fixture"]]).sum()
    # Bets on one match share their luck, so its variance is taken over matches.
    days = sums.assign(variance=(sums["profit"] - sums["promised"]) ** 2).groupby("date").sum().cumsum()
    days = days.reindex(days.index.insert(0, days.index[0] - DAY), fill_value=0)
    luck = normal_reach(ci_prob) * np.sqrt(days.pop("variance"))
    days = start + days.assign(lower=days["promised"] - luck, upper=days["promised"] + luck)

    subtitle += f". The {ci_prob:.0%} band is the room for luck"
    with canvas("Promised against realised profit", subtitle, width, 3.7) as (figure, (ax,)):
        ax.axhline(start, color=GREY, linewidth=0.8)
        draw_curve(ax, days, "promised", linestyle="--", label=f"Promised: {total['promised']:+.1%} a bet")
        ax.plot(days["profit"], color=RED, linewidth=1.8, label=f"Realised: {total['realised']:+.1%} a bet")
        if bets["closing_line_value"].notna().mean() >= MOSTLY:
            label = f"At the close: {total['closing_line_value']:+.1%} a bet"
            ax.plot(days["closing_line_value"], color=GREY, label=label)
        ax.set_ylabel(unit)
        as_dates(ax, days.index, width)
        add_key(figure)
    return figure
