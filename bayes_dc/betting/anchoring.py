"""The `anchored` rule: take a sharp bookmaker's price, pool it with the model, and find a better price elsewhere.

Two regressions through the origin are run on earlier days, with exponential time decay:

- `weight`, the slope of (closing - early probability) on (model - early probability), is the model's share in the pool;
- `worth`, the slope of closing-line value on the raw edge, is the factor by which an edge is shrunk.

Derived prices have a record of their own in each market, since their edges hold the errors of the grid. So do those
from a grid that had no total to go by.
"""

import numpy as np
import pandas as pd

from bayes_dc.betting import pooling, slopes
from bayes_dc.betting.derived import DERIVED_WORTH
from bayes_dc.betting.offers import BEST_OFFERS, OFFER, commission_on
from bayes_dc.betting.outcomes import settle_at
from bayes_dc.betting.pooling import return_at
from bayes_dc.betting.slopes import CAUTION, LEAST_MATCHES, latest, slopes_before
from bayes_dc.betting.staking import LEAST_EDGE, kelly_stakes
from bayes_dc.bookmakers.earlier import sums_before
from bayes_dc.bookmakers.mistakes import looks_swapped
from bayes_dc.data.odds.problems import home_line, number_groups
from bayes_dc.maths.bands import normal_reach

KEYS = [*slopes.KEYS, "derived", "without_total"]
HALF_LIFE_DAYS = 730
RESULT_TRUST = 0.003  # with no closing price the result stands in, and has about 300 times its variance
LARGEST_KELLY = 0.08  # an edge counts by its Kelly stake up to this, so that a few huge ones do not decide
BOOKMAKER_PRIOR = 50  # matches: with this many, a bookmaker's own record counts as much as everyone's
SWAPPED_BESIDE_MODEL = 0.8  # in log-odds

POOLED = ["weight", "pooled_probability", "pooled_lower", "pooled_upper", "pooled_return"]
COLUMNS = [*POOLED, *OFFER, "raw_edge", "edge"]


def anchor(quotes: pd.DataFrame, past: pd.DataFrame | None, ci_prob: float) -> pd.DataFrame:
    """Turn the quotes' best offers into `COLUMNS`, learning from `past` quotes. With none, the reference is alone.

    Each also gets its `minimum_odds`.
    """
    if past is None:
        table = _take_offer(pooling.pool(quotes, 0.0)).assign(pooled_lower=np.nan, pooled_upper=np.nan)
        worth = pd.Series(np.where(table["derived"], DERIVED_WORTH, 1), table.index)
    else:
        table = _add_band(_pool_and_choose(quotes, past), past, ci_prob)
        worth = _worth(table, past)
    return _shrink_edges(table, worth).assign(minimum_odds=_minimum_odds(table, worth))


def anchor_record(quotes: pd.DataFrame, ci_prob: float) -> pd.DataFrame:
    """The same for a backtest's settled quotes, each by the days before its own."""
    pooled = _pool_and_choose(quotes, quotes)
    return _shrink_edges(_add_band(pooled, pooled, ci_prob), _worth(pooled[pooled["raw_edge"] > 0], pooled))


def estimates(quotes: pd.DataFrame) -> pd.DataFrame:
    """For each of `KEYS`, the weight and the worth by the end of a record, with their errors and what is used."""
    table = latest(quotes, KEYS)
    for name, terms in {"weight": _weight_terms(quotes), "worth": _worth_terms(quotes)}.items():
        found = slopes_before(table, terms, KEYS, HALF_LIFE_DAYS)
        table[name] = found["slope"]
        table = table.join(found[["matches", "error"]].assign(used=_garrote(found)).add_prefix(f"{name}_"))
    return table.drop(columns="date")


def settle_offers(quotes: pd.DataFrame) -> pd.DataFrame:
    """The quotes, with the `result`, `profit`, `expected_return` and `closing_line_value` of 1 at risk on the offer."""
    is_lay = quotes["side"] == "lay"
    promised = return_at(quotes, quotes["probability"].mask(is_lay, 1 - quotes["probability"]), quotes["net_odds"])
    return settle_at(quotes, quotes["net_odds"], is_lay).assign(expected_return=promised)


def _minimum_odds(quotes: pd.DataFrame, worth: pd.Series) -> pd.Series:
    """The price at which the shrunk edge would be just `LEAST_EDGE`. For a lay, that is the highest price to accept."""
    is_lay, pooled = quotes["side"] == "lay", quotes["pooled_probability"]
    raw_edge = LEAST_EDGE / worth.where(worth > 0)
    net_odds = (1 + raw_edge / (quotes["won"] + quotes["lost"])) / pooled.mask(is_lay, 1 - pooled)
    gain = (net_odds - 1) / (1 - commission_on(quotes).fillna(0))
    return 1 + gain.mask(is_lay, 1 / gain)


def _take_offer(quotes: pd.DataFrame) -> pd.DataFrame:
    """The best price to back, unless laying has an edge and a larger one."""
    pooled = quotes["pooled_probability"]
    back = return_at(quotes, pooled, quotes["back_net_odds"])
    lay = return_at(quotes, 1 - pooled, quotes["lay_net_odds"])
    lays = lay > back.clip(lower=0).fillna(0)
    offer = {name: quotes[f"back_{name}"].mask(lays, quotes[f"lay_{name}"]) for name in OFFER}
    return quotes.drop(columns=BEST_OFFERS).assign(**offer, raw_edge=back.mask(lays, lay))


def _is_valid(quotes: pd.DataFrame) -> pd.Series:
    """A book with no other beside it can still be seen to be the wrong way round, beside the model."""
    book = number_groups(quotes, "model", "fixture", "timing", "market", home_line(quotes))
    theirs, ours = quotes["market_probability"].to_numpy(), quotes["probability"].to_numpy()
    return ~quotes["doubtful"] & ~looks_swapped(theirs, ours, book, SWAPPED_BESIDE_MODEL)


def _has_close(past: pd.DataFrame) -> pd.Series:
    """A quoted price is never judged by a derived one, which is the less sure of the two."""
    is_as_sure = past["derived"] | ~past["closing_derived"]
    return past["closing_probability"].notna() & (past["timing"] != "closing") & is_as_sure


def _weight_terms(past: pd.DataFrame) -> pd.DataFrame:
    """The terms of the regression for the `weight`."""
    closed = _has_close(past)
    outcome = past["closing_probability"].where(closed, (past["result"] > 0).astype(float))
    exposure = (past["won"] + past["lost"]).where(closed, RESULT_TRUST * past["result"].abs())
    return pooling.weight_terms(past, outcome, exposure)[_is_valid(past)]


def _worth_terms(past: pd.DataFrame) -> pd.DataFrame:
    """The terms of the regression for the `worth`, in which an edge is weighted by its Kelly stake."""
    edges = settle_offers(past[past["raw_edge"] > 0])
    closed = _has_close(edges)
    # A derived closing price repeats the grid's errors, so it would confirm nearly any derived edge.
    value = edges["closing_line_value"] * np.where(edges["closing_derived"], DERIVED_WORTH, 1)
    value = value.where(closed, edges["profit"])
    size = kelly_stakes(edges, edges["raw_edge"]).clip(upper=LARGEST_KELLY) * np.where(closed, 1, RESULT_TRUST)
    return edges.assign(xy=size * value, xx=size * edges["raw_edge"])


def _garrote(found: pd.DataFrame) -> pd.Series:
    """Non-negative garrote shrinkage of a slope b: `b * max(0, 1 - (CAUTION * error / b) ** 2)`, from 0 to 1."""
    clear = (found["slope"] > CAUTION * found["error"]) & (found["matches"] >= LEAST_MATCHES)
    shrunk = found["slope"] * (1 - (CAUTION * found["error"] / found["slope"]) ** 2)
    return shrunk.where(clear, 0).clip(upper=1)


def _pool_and_choose(quotes: pd.DataFrame, past: pd.DataFrame) -> pd.DataFrame:
    """Add the pooled probability, and the offer that has the largest `raw_edge` by it."""
    weight = _garrote(slopes_before(quotes, _weight_terms(past), KEYS, HALF_LIFE_DAYS))
    taken = _take_offer(pooling.pool(quotes, weight.where(_is_valid(quotes), 0)))
    return taken.assign(raw_edge=taken["raw_edge"].mask(taken["doubtful"]))


def _worth(quotes: pd.DataFrame, past: pd.DataFrame) -> pd.Series:
    """The share of each quote's raw edge that earlier days showed to be real."""
    terms = _worth_terms(past)
    everyone = _garrote(slopes_before(quotes, terms, KEYS, HALF_LIFE_DAYS))
    # Partial pooling by bookmaker: an edge at one who is sharp too is more often the reference's own error.
    own = slopes_before(quotes, terms, [*KEYS, "offered_by"], HALF_LIFE_DAYS)
    share = own["matches"] / (own["matches"] + BOOKMAKER_PRIOR)
    return (everyone + share * (own["slope"].fillna(0) - everyone)).clip(0, 1).where(everyone > 0, 0)


def _shrink_edges(quotes: pd.DataFrame, worth: pd.Series) -> pd.DataFrame:
    raw = quotes["raw_edge"]
    return quotes.assign(edge=raw.mask(raw > 0, raw * worth))


def _add_band(quotes: pd.DataFrame, past: pd.DataFrame, ci_prob: float) -> pd.DataFrame:
    """Add the band in which the closing probability should fall."""
    reach, pooled = normal_reach(ci_prob) * _closing_deviation(quotes, past), quotes["pooled_probability"]
    return quotes.assign(pooled_lower=(pooled - reach).clip(lower=0), pooled_upper=(pooled + reach).clip(upper=1))


def _closing_deviation(quotes: pd.DataFrame, past: pd.DataFrame) -> pd.Series:
    """The standard deviation of the closing probability about the pooled one, as earlier days showed it."""
    past = past[_has_close(past)]
    pooled = past["pooled_probability"]
    squares = (past["closing_probability"] - pooled) ** 2 / (pooled * (1 - pooled))
    misses = past.assign(squares=squares, weight=1.0, count=1.0)
    half_lives = {"squares": HALF_LIFE_DAYS, "weight": HALF_LIFE_DAYS, "count": np.inf}
    total = sums_before(quotes, misses, [*KEYS, "selection"], half_lives)
    variance = total["squares"] / total["weight"] * quotes["pooled_probability"] * (1 - quotes["pooled_probability"])
    return np.sqrt(variance).where(total["count"] >= LEAST_MATCHES)
