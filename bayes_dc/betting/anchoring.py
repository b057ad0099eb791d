"""The `anchored` rule: take a sharp bookmaker's price, pool it with the model, and find a better price elsewhere.

Two regressions through the origin are run on earlier days, with exponential time decay:

- `weight`, the slope of (closing - early probability) on (model - early probability), is the model's share in the pool;
- `worth`, the slope of closing-line value on the raw edge, is the factor by which an edge is shrunk.

Derived prices have a record of their own in each market, since their edges hold the errors of the grid. So do those
from a grid that had no total to go by.
"""

import numpy as np
import pandas as pd

from bayes_dc.betting import slopes
from bayes_dc.betting.derived import DERIVED_WORTH
from bayes_dc.betting.offers import BEST_OFFERS, OFFER
from bayes_dc.betting.outcomes import settle_at
from bayes_dc.betting.pooling import pool, return_at, weight_terms
from bayes_dc.betting.slopes import CAUTION, LEAST_MATCHES, latest, slopes_before
from bayes_dc.betting.staking import LEAST_EDGE, kelly_stakes
from bayes_dc.bookmakers.mistakes import looks_swapped
from bayes_dc.data.odds.problems import home_line, number_groups
from bayes_dc.maths.bands import normal_reach

KEYS = [*slopes.KEYS, "derived", "without_total"]
HALF_LIFE_DAYS = 730
RESULT_TRUST = 0.003  # with no closing price the result stands in, and has about 300 times its variance
LARGEST_KELLY = 0.08  # an edge counts by its Kelly stake up to this, so that a few huge ones do not decide
BOOKMAKER_PRIOR = 50  # matches: with this many, a bookmaker's own record counts as much as everyone's
SWAPPED_BESIDE_MODEL = 0.8  # in log-odds

COLUMNS = ["weight", "pooled_probability", "pooled_lower", "pooled_upper", "pooled_return", *OFFER, "raw_edge", "edge"]


def anchor(quotes: pd.DataFrame, past: pd.DataFrame | None, ci_prob: float) -> pd.DataFrame:
    """Turn the quotes' best offers into `COLUMNS`, with the weight and the worth that `past` quotes show.

    With no `past` the weight is 0, and only a derived edge is shrunk. The `worth` is left as a further column.
    """
    if past is not None:
        return _shrink_edges(_pool(quotes, past), past, ci_prob)
    return _take_offer(pool(quotes, 0.0)).assign(
        pooled_lower=np.nan, pooled_upper=np.nan, worth=np.where(quotes["derived"], DERIVED_WORTH, 1), edge=_edge
    )


def anchor_record(quotes: pd.DataFrame, ci_prob: float) -> pd.DataFrame:
    """Turn a backtest's settled quotes into `COLUMNS`, each with what the days before its own show."""
    pooled = _pool(quotes, quotes)
    return _shrink_edges(pooled, pooled, ci_prob).drop(columns="worth")


def estimates(quotes: pd.DataFrame) -> pd.DataFrame:
    """For each of `KEYS`: both slopes at the end of a record, with their standard errors and their shrunk values."""
    table = latest(quotes, KEYS)
    for name, terms in {"weight": _weight_terms(quotes), "worth": _worth_terms(quotes)}.items():
        found = _regress(table, terms)
        table[name] = found.pop("slope")
        table = table.join(found.add_prefix(f"{name}_"))
    return table.drop(columns="date")


def settle_offers(quotes: pd.DataFrame) -> pd.DataFrame:
    """The quotes, with the `result`, `profit`, `expected_return` and `closing_line_value` of 1 at risk on the offer."""
    is_lay = quotes["side"] == "lay"
    promised = return_at(quotes, quotes["probability"].mask(is_lay, 1 - quotes["probability"]), quotes["net_odds"])
    return settle_at(quotes, quotes["net_odds"], is_lay).assign(expected_return=promised)


def minimum_odds(quotes: pd.DataFrame) -> pd.Series:
    """The price at which the shrunk edge would be just `LEAST_EDGE`. For a lay, that is the highest price to accept."""
    is_lay, pooled = quotes["side"] == "lay", quotes["pooled_probability"]
    raw_edge = LEAST_EDGE / quotes["worth"].replace(0, np.nan)
    net_odds = (1 + raw_edge / (quotes["won"] + quotes["lost"])) / pooled.mask(is_lay, 1 - pooled)
    winnings = (net_odds - 1) / (1 - quotes["commission"].fillna(0))
    return 1 + winnings.mask(is_lay, 1 / winnings)


def _take_offer(quotes: pd.DataFrame) -> pd.DataFrame:
    """Add the `OFFER` and its `raw_edge`: the best price to back, unless laying has an edge and a larger one."""
    pooled = quotes["pooled_probability"]
    back = return_at(quotes, pooled, quotes["back_net_odds"])
    lay = return_at(quotes, 1 - pooled, quotes["lay_net_odds"])
    lays = lay > np.fmax(back, 0)
    offer = {name: quotes[f"back_{name}"].mask(lays, quotes[f"lay_{name}"]) for name in OFFER}
    return quotes.drop(columns=BEST_OFFERS).assign(**offer, raw_edge=back.mask(lays, lay).mask(quotes["doubtful"]))


def _is_valid(quotes: pd.DataFrame) -> pd.Series:
    """Which quotes are neither flagged as mistyped nor, beside the model's probabilities, the wrong way round."""
    book = number_groups(quotes, "model", "fixture", "timing", "market", home_line(quotes))
    theirs, ours = quotes["market_probability"].to_numpy(), quotes["probability"].to_numpy()
    return ~quotes["doubtful"] & ~looks_swapped(theirs, ours, book, SWAPPED_BESIDE_MODEL)


def _has_close(past: pd.DataFrame) -> pd.Series:
    """Which early quotes have a closing probability to be judged by. A derived one judges only a derived quote."""
    is_as_sure = past["derived"] | ~past["closing_derived"]
    return past["closing_probability"].notna() & (past["timing"] != "closing") & is_as_sure


def _weight_terms(past: pd.DataFrame) -> pd.DataFrame:
    """The terms of the regression for the `weight`. Where there is no closing price, the result stands in."""
    closed = _has_close(past)
    outcome = past["closing_probability"].where(closed, (past["result"] > 0).astype(float))
    exposure = (past["won"] + past["lost"]).where(closed, RESULT_TRUST * past["result"].abs())
    return weight_terms(past, outcome, exposure)[_is_valid(past)]


def _worth_terms(past: pd.DataFrame) -> pd.DataFrame:
    """The terms of the regression for the `worth`, in which an edge is weighted by its Kelly stake."""
    edges = settle_offers(past[past["raw_edge"] > 0])
    closed = _has_close(edges)
    # A derived closing price repeats the grid's errors, so it would confirm nearly any derived edge.
    value = edges["closing_line_value"] * np.where(edges["closing_derived"], DERIVED_WORTH, 1)
    value = value.where(closed, edges["profit"])
    size = kelly_stakes(edges, edges["raw_edge"]).clip(upper=LARGEST_KELLY) * np.where(closed, 1, RESULT_TRUST)
    return edges.assign(xy=size * value, xx=size * edges["raw_edge"])


def _regress(quotes: pd.DataFrame, terms: pd.DataFrame, *further_keys: str) -> pd.DataFrame:
    """`slopes_before`, with the slope that is `used`: 0 under `LEAST_MATCHES`, and otherwise shrunk to lie in [0, 1].

    That is the non-negative garrote, `slope * max(0, 1 - (CAUTION * error / slope) ** 2)`.
    """
    found = slopes_before(quotes, terms, [*KEYS, *further_keys], HALF_LIFE_DAYS)
    slope, noise = found["slope"], CAUTION * found["error"]
    is_clear = (slope > noise) & (found["matches"] >= LEAST_MATCHES)
    return found.assign(used=(slope - noise**2 / slope).where(is_clear, 0).clip(upper=1))


def _pool(quotes: pd.DataFrame, past: pd.DataFrame) -> pd.DataFrame:
    """Add the pooled probability, and the offer that has the largest `raw_edge` by it."""
    weight = _regress(quotes, _weight_terms(past))["used"]
    return _take_offer(pool(quotes, weight.where(_is_valid(quotes), 0)))


def _worth(quotes: pd.DataFrame, past: pd.DataFrame) -> pd.Series:
    """The share of each quote's raw edge that earlier days showed to be real."""
    terms = _worth_terms(past)
    everyone = _regress(quotes, terms)["used"]
    # Partial pooling by bookmaker: an edge at one who is sharp too is more often the reference's own error.
    own = _regress(quotes, terms, "offered_by")
    share = own["matches"] / (own["matches"] + BOOKMAKER_PRIOR)
    return (everyone + share * (own["slope"].fillna(0) - everyone)).clip(0, 1).where(everyone > 0, 0)


def _edge(quotes: pd.DataFrame) -> pd.Series:
    """The raw edge times its worth, which is at most 1. A negative one is not shrunk."""
    return quotes["raw_edge"].clip(upper=quotes["raw_edge"] * quotes["worth"])


def _shrink_edges(quotes: pd.DataFrame, past: pd.DataFrame, ci_prob: float) -> pd.DataFrame:
    """Add the `worth`, the `edge`, and the band in which the closing probability should fall."""
    reach, pooled = normal_reach(ci_prob) * _closing_deviation(quotes, past), quotes["pooled_probability"]
    return quotes.assign(
        pooled_lower=(pooled - reach).clip(0, 1),
        pooled_upper=(pooled + reach).clip(0, 1),
        worth=_worth(quotes, past),
        edge=_edge,
    )


def _closing_deviation(quotes: pd.DataFrame, past: pd.DataFrame) -> pd.Series:
    """The standard deviation of the closing probability about the pooled one, p, as earlier days showed it.

    The variance is `k * p * (1 - p)`, and k is the mean of the earlier squared errors in those units.
    """
    then, now = past["pooled_probability"], quotes["pooled_probability"]
    terms = past.assign(xy=(past["closing_probability"] - then) ** 2 / (then * (1 - then)), xx=1.0)
    found = _regress(quotes, terms[_has_close(past)], "selection")
    return np.sqrt(found["slope"] * now * (1 - now)).where(found["matches"] >= LEAST_MATCHES)
