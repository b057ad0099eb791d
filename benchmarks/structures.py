"""The shipped structures against the default model, and what a structure costs.

    uv run python -m benchmarks.structures [accuracy] [speed]

The random walk's step was chosen on seasons up to 2021/22; "later" is the rest.
"""

import sys
import time
import warnings

import numpy as np
import pandas as pd
import pymc as pm

import bayes_dc as dc
from bayes_dc.data.columns import GOALS, MATCH
from bayes_dc.maths import scoring_rules
from bayes_dc.model.spec import SHIPPED
from benchmarks.accuracy import CLUBS_LATER
from benchmarks.common import FIVE_LEAGUES, club_files, show
from benchmarks.shapes import OUTCOMES, closing_prices, distance


def scores(league, models, start="2021-07-01", end=None):
    """For each model and match: the RPS, the log loss of the exact score, and the distance to the close."""
    matches = dc.read_matches(*club_files([league], first=2015))
    table = dc.backtest(matches, models, start=start, end=end, every="28D").predictions
    table = table.merge(closing_prices([league]), on=MATCH)
    forecast = table[[f"p_{outcome}" for outcome in OUTCOMES]].to_numpy()
    rps = scoring_rules.rps(scoring_rules.outcome_1x2(*table[GOALS].to_numpy(int).T), forecast)
    table = table.assign(rps=rps, distance=distance(forecast, table[OUTCOMES]))
    return table.pivot(index=MATCH, columns="model", values=["rps", "exact_score_log_loss", "distance"])


def accuracy():
    """The default here has no game state, so that the likelihoods alone differ. The last row puts it back."""
    models = {
        "default": dc.Model(game_state=False),
        **{name: dc.Model(structure=name, game_state=False) for name in SHIPPED},
    }
    table = pd.concat([scores(league, models | {"default with game state": dc.Model()}) for league in FIVE_LEAGUES])
    is_later, rows = table.index.get_level_values("date") >= CLUBS_LATER, []
    for period, part in {"earlier": table[~is_later], "later": table[is_later]}.items():
        for name in [*SHIPPED, "default with game state"]:
            row = {"Period": f"{period} ({len(part):,})", "Model": name}
            for score in ("rps", "exact_score_log_loss"):
                row[score] = "{:+.4f} ± {:.4f}".format(
                    *scoring_rules.mean_and_error(part[score, name] - part[score, "default"])
                )
            rows.append(
                row | {"distance": f"{part['distance', name].mean() / part['distance', 'default'].mean() - 1:+.1%}"}
            )
    show("Each score less the default's; lower is better", rows)


def ours(m):
    return dc.DixonColes.dist(*dc.standard_rates(m))


def overdispersed(m):
    skill = pm.ZeroSumNormal("skill", 0.3, dims="team")
    lead = skill[m.home] - skill[m.away]
    means = pm.math.exp(pm.math.stack([0.4 + 0.25 * m.at_home + lead, 0.4 - lead], axis=-1))
    return pm.NegativeBinomial.dist(mu=means, alpha=pm.Gamma("alpha", 2, 0.1))


def learnt_scale(m):
    home_rate, away_rate, rho = dc.standard_rates(m)
    own = pm.HalfNormal("spread", 0.1) * pm.Normal("own", dims="team")
    return dc.DixonColes.dist(home_rate * pm.math.exp(own[m.home] * m.at_home), away_rate, rho)


def timed(function, *arguments, **keywords):
    start = time.perf_counter()
    return function(*arguments, **keywords), time.perf_counter() - start


def speed():
    """On two and a half seasons of one league. The first fit includes any compiling."""
    matches, day, rows = dc.read_matches(*club_files(["E0"], first=2022)), "2025-01-01", []
    default = dc.fit(matches, as_of=day).predict().prices()["probability"]
    for structure in (None, ours, overdispersed, learnt_scale, *SHIPPED):
        model = dc.Model(structure=structure)
        _, first = timed(dc.fit, matches, model, as_of=day, method="laplace")
        fit, nuts = timed(dc.fit, matches, model, as_of=day)
        prices, pricing = timed(lambda fit=fit: fit.predict().prices())
        _, simulating = timed(dc.simulate, fit, "premier-league", n=10_000)
        record, backtest = timed(dc.backtest, matches, model, start="2024-08-01", every="7D")
        refit = backtest / record.predictions["as_of"].nunique()
        seconds = {"First fit": first, "NUTS": nuts, "Prices": pricing, "10,000 seasons": simulating, "A refit": refit}
        row = {"Structure": getattr(structure, "__name__", structure or "default")}
        row |= {name: f"{value:.2f} s" for name, value in seconds.items()}
        rows.append(row | {"Furthest 1X2 from the default": f"{np.abs(prices['probability'] - default).max():.4f}"})
    show("A league, half way through", rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", dc.BayesDCWarning)
    for part in sys.argv[1:] or ("accuracy", "speed"):
        {"accuracy": accuracy, "speed": speed}[part]()
