"""The figures of the page that scores the record."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from bayes_dc.backtesting.scorecard import calibration
from bayes_dc.maths.bands import CI_PROB
from bayes_dc.publishing import scoring
from bayes_dc.publishing.pages import Files, csv_files, page
from bayes_dc.publishing.record import COLUMNS, Record
from bayes_dc.reports import charts

MANY_MATCHES = 300  # for ten bins in place of five
FEWEST_IN_BIN = 5


def record_files(kept: Record, titles: Mapping[str, str], **shared: Any) -> Files:
    """The page, its tables, and a copy of the record. `titles` are those of the competitions, by their slugs."""
    scored = scoring.scores(kept.read("matches"), kept.read("results"))
    scored["competition"] = scored["competition"].replace(titles)
    files = {f"record/{name}.csv": kept.content(name) for name in COLUMNS}
    kinds = {}
    for is_live, own in scored.groupby("live"):
        kind, means = "live" if is_live else "replayed", _means(own)
        bins = calibration(own.assign(model=""), 10 if len(own) >= MANY_MATCHES else 5, CI_PROB).drop(columns="model")
        files |= csv_files(f"record/{kind}-", {"scores": means, "calibration": bins})
        drawn = bins[bins["count"] >= FEWEST_IN_BIN]
        kinds[kind] = {
            "days": own["date"],
            "means": means,
            "bins": bins,
            "chart": charts.calibration(drawn.itertuples()) if len(drawn) > 1 else None,
        }
    return files | page("record", "record.html", title="Our record", csv_folder="record/", kinds=kinds, **shared)


def _means(scored: pd.DataFrame) -> pd.DataFrame:
    """The mean scores of each competition and of all. The market's stand beside ours on the matches that it priced."""
    if scored["competition"].nunique() > 1:
        scored = pd.concat([scored.assign(competition="All competitions"), scored])
    scored = scored.assign(with_odds=scored["rps"].where(scored["market_rps"].notna()))
    return scored.groupby("competition", sort=False, as_index=False).agg(
        matches=("rps", "size"),
        rps=("rps", "mean"),
        baseline_rps=("baseline_rps", "mean"),
        matches_with_odds=("market_rps", "count"),
        rps_with_odds=("with_odds", "mean"),
        market_rps=("market_rps", "mean"),
    )
