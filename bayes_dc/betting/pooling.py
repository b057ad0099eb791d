"""Pooling the model with the market: `market + weight * (model - market)`, and the stake that follows.

The weight is the slope of what happened on the model's disagreements. A weight of 0 says that they
carried no information, and 1 that the model was right and the market wrong.
"""

import numpy as np
import pandas as pd

from bayes_dc.maths.scores import Floats, Tensor

KEYS = ["model", "bookmaker", "timing", "market"]
KELLY_FRACTION = 0.25
CAUTION = 2.5  # standard errors; several markets are tried, and again on each day, so luck gets many chances
LEAST_MATCHES = 100


def _moments(quotes: pd.DataFrame) -> pd.DataFrame:
    """Each match's part in the regression's sums. Its selections are not independent, so they go together."""
    fair = quotes["market_probability"]
    disagreement = quotes["probability"] - fair
    # A push returns the stake, so only the part that was won or lost says anything.
    surprise = quotes["result"].clip(lower=0) - quotes["result"].abs() * fair
    pull = disagreement / fair
    parts = quotes[[*KEYS, "date", "fixture"]].assign(
        xy=pull * surprise, xx=pull * disagreement * quotes["result"].abs()
    )
    sums = parts.groupby([*KEYS, "date", "fixture"]).sum()
    return sums.assign(xy_xy=sums["xy"] ** 2, xy_xx=sums["xy"] * sums["xx"], xx_xx=sums["xx"] ** 2, matches=1)


def _estimate(sums: pd.DataFrame) -> pd.DataFrame:
    weight = sums["xy"] / sums["xx"]
    error = np.sqrt((sums["xy_xy"] - 2 * weight * sums["xy_xx"] + weight**2 * sums["xx_xx"]).clip(lower=0)) / sums["xx"]
    supported = (weight - CAUTION * error).clip(0, 1).where(sums["matches"] >= LEAST_MATCHES).fillna(0)
    return pd.DataFrame({"matches": sums["matches"], "weight": weight, "error": error, "supported": supported})


def weights(quotes: pd.DataFrame) -> pd.DataFrame:
    """The best weight for each of `KEYS`, its standard error, and what is left after `CAUTION`."""
    return _estimate(_moments(quotes).groupby(KEYS).sum()).reset_index()


def weights_so_far(quotes: pd.DataFrame) -> Floats:
    """For each quote, the weight that earlier days alone supported."""
    daily = _moments(quotes).groupby([*KEYS, "date"]).sum()
    earlier = daily.groupby(KEYS).cumsum().groupby(KEYS).shift(fill_value=0)
    return np.asarray(quotes[[*KEYS, "date"]].join(_estimate(earlier), on=[*KEYS, "date"])["supported"].to_numpy())


def pool(quotes: pd.DataFrame, weight: Tensor, kelly_fraction: float, event: list[str]) -> pd.DataFrame:
    """Add the pooled probability and return, and the share of a bankroll to stake.

    Bets on one `event` rise and fall together, so only the one with the largest stake gets any.
    """
    fair, odds = quotes["market_probability"], quotes["odds"]
    pooled = fair + weight * (quotes["probability"] - fair)
    kelly = ((pooled * odds - 1) / (odds - 1)).where(weight > 0, 0).clip(lower=0).fillna(0)
    largest = kelly.groupby([quotes[name] for name in event], dropna=False).rank(method="first", ascending=False) == 1
    return quotes.assign(
        weight=weight,
        pooled_probability=pooled,
        pooled_return=(pooled * odds - 1) * (quotes["won"] + quotes["lost"]),
        stake=kelly_fraction * kelly * largest,
    )
