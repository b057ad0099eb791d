"""The `pooled` rule: the linear opinion pool `market + weight * (model - market)`, bet at the market's prices.

The weight is the slope of what happened on the model's disagreements. A weight of 0 says that they
carried no information, and 1 that the model was right and the market wrong.
"""

import pandas as pd

from bayes_dc.betting.slopes import CAUTION, KEYS, LEAST_MATCHES, latest, slopes_before


def weight_terms(quotes: pd.DataFrame, outcome: pd.Series, exposure: pd.Series) -> pd.DataFrame:
    """Each quote's terms in the regression of `outcome - market` on `model - market`, with weights `1 / market`.

    A push returns the stake and says nothing, so `exposure` is the share that is won or lost.
    """
    fair = quotes["market_probability"]
    disagreement = quotes["probability"] - fair
    weighted = exposure * disagreement / fair
    return quotes.assign(xy=weighted * (outcome - fair), xx=weighted * disagreement)


def _estimate(targets: pd.DataFrame, quotes: pd.DataFrame) -> pd.DataFrame:
    terms = weight_terms(quotes, (quotes["result"] > 0).astype(float), quotes["result"].abs())
    found = slopes_before(targets, terms, KEYS).rename(columns={"slope": "weight"})
    supported = (found["weight"] - CAUTION * found["error"]).clip(0, 1)
    return found.assign(supported=supported.where(found["matches"] >= LEAST_MATCHES).fillna(0))


def weights(quotes: pd.DataFrame) -> pd.DataFrame:
    """The best weight for each of `KEYS`, its standard error, and what is left after `CAUTION`."""
    targets = latest(quotes, KEYS)
    return targets[KEYS].join(_estimate(targets, quotes))


def return_at(quotes: pd.DataFrame, probability: pd.Series, odds: pd.Series) -> pd.Series:
    """The expected profit on a stake of 1: `probability * odds - 1`, on the share of it that a push does not return."""
    return (probability * odds - 1) * (quotes["won"] + quotes["lost"])


def pool(quotes: pd.DataFrame, weight: pd.Series | float) -> pd.DataFrame:
    """Add the `weight`, the pooled probability, and the return that it promises at the market's own price."""
    pooled = quotes["market_probability"] + weight * (quotes["probability"] - quotes["market_probability"])
    return quotes.assign(
        weight=weight, pooled_probability=pooled, pooled_return=return_at(quotes, pooled, quotes["odds"])
    )


def pool_on_results(quotes: pd.DataFrame) -> pd.DataFrame:
    """Pool each quote with the weight that the results of earlier days supported."""
    return pool(quotes, _estimate(quotes, quotes)["supported"])
