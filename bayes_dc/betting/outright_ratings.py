"""Moving a fit's ratings towards those that the bookmakers' outright prices imply."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayes_dc import limits
from bayes_dc.betting.outrights import field_of, find_events, median_implied
from bayes_dc.betting.staking import check_share
from bayes_dc.bookmakers.mistakes import log_odds
from bayes_dc.competitions.questions.simulation import Simulation
from bayes_dc.competitions.rules.schema import Rules
from bayes_dc.competitions.simulating import simulate
from bayes_dc.data.matches import Source, read_aliases
from bayes_dc.data.odds import as_odds
from bayes_dc.errors import DataError, listing, warn, without_warnings
from bayes_dc.files import PathLike
from bayes_dc.fits.fit import Fit
from bayes_dc.maths.margins import remove_margin

SHARE = 0.7  # `python -m benchmarks.outrights` measures it
RUNS, ROUNDS = 30_000, 3
FIRST_STEP = 0.12  # in strength, for a gap of 1 in log-odds. A tenth of strength is worth 0.5 to 2 of those
LEAST_CHANCE = 0.0005  # neither the runs nor the prices tell smaller ones apart
LONG_SHOT = 0.01  # bookmakers offer up to this on teams that have no hope
TREND_PENALTY = 5.0  # of the ridge regression: a list of a few teams shows no trend, and one of twenty does
DOUBT_KEPT = 0.5  # the least share of a fall in the favourite's strength that is not put down to that trend
LARGEST_SHIFT = 0.5  # in strength, which is about the gap from a league's champion to its middle


def adjust_to_outrights(
    fit: Fit,
    outright_odds: Source,
    competition: PathLike | Rules,
    *,
    event: str | None = None,
    share: float = SHARE,
    n: int = RUNS,
    **options: Any,
) -> Fit:
    """This fit with each team's strength moved towards what the outright prices on a competition imply.

    It finds the shifts under which the simulated chances meet the bookmakers' median, without its margin, and makes
    `share` of each. The result is an adjusted fit, as from `Fit.adjust`: every output says so, and it gets no stake.

    Parameters
    ----------
    outright_odds
        Prices on the title, relegation or other events, for all teams or some. Of dated prices, the last up to the
        fit's day are used. A team that has no price, or no hope, is not moved.
    event
        What a plain list is for, as in `compare`. By default the title.
    n
        The runs in each of a few simulations. It takes at least 30,000.
    options
        Any other keywords of `simulate`. Its `aliases` apply to the prices too.
    """
    check_share("share", share)
    limits.check_count("n", n, limits.SIMULATIONS)
    options |= {"n": max(n, RUNS), "progress": False}
    odds = as_odds(outright_odds)
    odds = odds.assign(selection=odds["selection"].replace(read_aliases(options.get("aliases"))))
    simulation = simulate(fit, competition, **options)
    odds, _ = find_events(simulation, _known_then(odds, simulation), event)
    market = _market_chances(odds, simulation)
    if market.empty:
        warn("None of these prices is on a place at the top or bottom that is still in doubt, so no rating is moved.")
        return fit
    source = f"towards the outright odds ({simulation.name})"

    def shifted(strength: pd.Series) -> Fit:
        strength = strength.clip(-LARGEST_SHIFT, LARGEST_SHIFT)
        shifts = fit._shifts.plus("attack", strength, source=source).plus("defence", strength, source=source)
        return replace(fit, _shifts=shifts)

    # Robbins and Monro's method: steps that shrink as 1 / k settle whether the chances move much or little.
    target, start = _standing(market, market["probability"]), _standing(market, _chances(simulation))
    strength = FIRST_STEP * (target - start)
    with without_warnings():  # the first simulation gave them
        for k in range(2, ROUNDS + 1):
            reached = _standing(market, _chances(simulate(shifted(strength), competition, **options)))
            strength += FIRST_STEP / k * (target - reached)
    return shifted(share * _without_long_shot_bias(strength, start))


def _known_then(odds: pd.DataFrame, simulation: Simulation) -> pd.DataFrame:
    """Each bookmaker's last outright prices up to the fit's day, unless results have come in since."""
    odds = odds[odds["home_team"].isna()]
    day = odds.get("taken_at", odds["date"]).fillna(odds["date"]).dt.normalize()
    last_played = simulation.matches().dropna(subset="home_goals")["date"].max()
    is_later = day > simulation.as_of
    is_unusable = is_later | (day < last_played)
    if len(odds) and is_unusable.all():
        why = "they may know results that it does not" if is_later.all() else "matches have been played since"
        raise DataError(
            f"These prices are from {day.max():%Y-%m-%d} and the fit is as of {simulation.as_of:%Y-%m-%d}, so {why}. "
            "Give the prices of the fit's day, or fit as of theirs (as_of=, --as-of)."
        )
    odds = odds.assign(day=day.fillna(simulation.as_of))[~is_unusable]
    return odds[odds["day"] == odds.groupby(["bookmaker", "market"])["day"].transform("max")]


def _chances(simulation: Simulation) -> pd.Series:
    """The simulated probabilities by event and team, with the teams in their expected order of finishing."""
    return simulation.table().set_index(["event", "team"])["probability"]


def _market_chances(odds: pd.DataFrame, simulation: Simulation) -> pd.DataFrame:
    """By event and team: the market's `probability`, and the `direction` in which strength moves it, 1 or -1.

    Only the prices that say something of a team's strength are there.
    """
    chances, status, parts = _chances(simulation), simulation.status().set_index(["event", "team"])["status"], {}
    for event, prices in odds.groupby("market"):
        ours = chances[event]
        winners = field_of(event, ours, prices).winners
        implied = median_implied(prices).reindex(ours.index)
        if out := listing(ours.index[(status[event] == "out") & (implied > LONG_SHOT)]):
            warn(f"The list for {event} may be old, as it has teams that are out: {out}. Those are set aside.")
        implied = implied.where(status[event] == "open")
        # Our own chances complete a list of only some teams, so that its margin can be removed.
        book = implied.fillna(ours).clip(1e-9, 1 - 1e-9)
        fair = pd.Series(remove_margin(1 / book, winners=winners), ours.index)
        in_doubt = ours.between(LEAST_CHANCE, 1 - LEAST_CHANCE) | fair.between(LONG_SHOT, 1 - LONG_SHOT)
        # An event for the middle of the table, such as fifth place, is as easily missed from above as from below.
        best, worst = ours.iloc[[0, -1]]
        is_telling = implied.notna() & in_doubt & (max(best, worst) > ours.max() / 2)
        parts[event] = pd.DataFrame({"probability": fair[is_telling], "direction": 1 if best > worst else -1})
    return pd.concat(parts, names=["event", "team"])


def _standing(market: pd.DataFrame, chances: pd.Series) -> pd.Series:
    """Each team's mean log-odds over the events that it is priced for, signed so that higher is stronger."""
    chances = chances[market.index].clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
    return (market["direction"] * log_odds(chances)).groupby("team").mean()


def _without_long_shot_bias(strength: pd.Series, standing: pd.Series) -> pd.Series:
    """The shifts without their mean, or any trend by which they lift the outsiders and lower the favourites.

    Long shots' prices are too short even once the margin is removed, while our ratings have the right spread.
    """
    centred = standing - standing.mean()
    slope = centred @ strength / (centred @ centred + TREND_PENALTY)
    corrected = strength - np.minimum(slope, 0) * centred - strength.sum() / (len(strength) + TREND_PENALTY)
    # Doubt about the favourite looks just like that trend, and taking all of it out would make the favourite stronger.
    is_doubted = (standing == standing.max()) & (strength < 0)
    return corrected.mask(is_doubted, corrected.clip(upper=DOUBT_KEPT * strength))
