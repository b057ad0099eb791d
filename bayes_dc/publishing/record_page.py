"""The page that scores the record."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from bayes_dc.backtesting.scorecard import calibration
from bayes_dc.display import Cell, Columns, View, csv_text
from bayes_dc.maths.bands import CI_PROB, normal_reach
from bayes_dc.maths.scoring_rules import mean_and_error
from bayes_dc.publishing import scoring
from bayes_dc.publishing.pages import Files, render
from bayes_dc.publishing.record import COLUMNS, DECIMALS, Record
from bayes_dc.reports import newspaper as words
from bayes_dc.reports.charts import line_chart
from bayes_dc.reports.outlook import for_readers
from bayes_dc.reports.sections import Section

FEWEST_MATCHES = 30  # for a verdict
MANY_MATCHES = 300  # for ten bins in place of five
FEWEST_IN_BIN = 5
ALL = "All competitions"


def record_files(kept: Record, site_title: str, titles: Mapping[str, str], credits: list[str]) -> Files:
    """The page, its tables, and a copy of the record. `titles` are those of the competitions, by their slugs."""
    scored = scoring.scores(kept.read("matches"), kept.read("results"))
    scored["title"] = scored["competition"].map(lambda slug: titles.get(slug, slug))
    files = {
        f"record/{name}.csv": kept.content(name) or ",".join(columns).encode() for name, columns in COLUMNS.items()
    }
    sections = []
    for is_live, kind, heading in (
        (True, "live", "Published before kick-off"),
        (False, "replayed", "Worked out afterwards"),
    ):
        if (own := scored[scored["live"] == is_live]).empty:
            continue
        means = _means(own)
        bins = calibration(own.assign(model=""), 10 if len(own) >= MANY_MATCHES else 5, CI_PROB).drop(columns="model")
        for name, table in {"scores": means, "calibration": bins}.items():
            files[f"record/{kind}-{name}.csv"] = csv_text(table.round(DECIMALS)).encode()
        sections.append(_section(heading, kind, own, means, bins))
    return files | render(
        "record",
        "record.html",
        site_title,
        "Our record",
        sections,
        csv_folder="record/",
        credits=credits,
        has_live=scored["live"].any(),
    )


def _means(scored: pd.DataFrame) -> pd.DataFrame:
    """The mean scores of each competition and of all. The market's stand beside ours on the matches that it priced."""
    if scored["title"].nunique() > 1:
        scored = pd.concat([scored.assign(title=ALL), scored])
    scored = scored.assign(with_odds=scored["rps"].where(scored["market_rps"].notna()))
    means = scored.groupby("title", sort=False).agg(
        matches=("rps", "size"),
        rps=("rps", "mean"),
        baseline_rps=("baseline_rps", "mean"),
        matches_with_odds=("market_rps", "count"),
        rps_with_odds=("with_odds", "mean"),
        market_rps=("market_rps", "mean"),
    )
    return means.reset_index(names="competition")


def _verdict(scored: pd.DataFrame, column: str, name: str) -> str:
    difference = (scored["rps"] - scored[column]).dropna()
    if len(difference) < FEWEST_MATCHES:
        return ""
    mean, error = mean_and_error(difference)
    if abs(mean) < normal_reach(CI_PROB) * error:
        return f"So far they cannot be told apart from {name}."
    return f"They have been clearly {'better' if mean < 0 else 'worse'} than {name}."


def _section(heading: str, kind: str, scored: pd.DataFrame, means: pd.DataFrame, bins: pd.DataFrame) -> Section:
    first, last = map(words.long_date, scored["date"].agg(["min", "max"]))
    when = f"on {first}" if first == last else f"from {first} to {last}"
    sentences = [
        f"Forecasts of {words.count(len(scored), 'match')}, played {when}.",
        _verdict(scored, "baseline_rps", "the baseline") or "That is too few to judge by.",
        _verdict(scored, "market_rps", "the bookmakers"),
    ]
    notes = [" ".join(sentences)]
    if kind != "live":
        notes.append("Each used only earlier results, but was written after its kick-off, so it never counts as live.")

    def scores(name: str) -> list[Cell]:
        return [words.number(score, ".3f") for score in means[name]]

    has_odds = means["matches_with_odds"].any()
    columns: Columns = {
        "Competition": means["competition"],
        "Matches": [words.number(n, ",.0f") for n in means["matches"]],
    }
    columns |= {"Our score": scores("rps"), "Baseline": scores("baseline_rps")}
    if has_odds:
        with_odds = zip(
            scores("market_rps"), scores("rps_with_odds"), means["matches_with_odds"] < means["matches"], strict=True
        )
        columns["Bookmakers"] = [
            theirs._replace(detail=f"ours {ours.text}" if is_part and ours.text else "")
            for theirs, ours, is_part in with_odds
        ]
    caption = "Lower scores are better."
    if means["matches_with_odds"].between(0, means["matches"], inclusive="neither").any():
        caption += " Where only some matches had odds, our score on those is under the bookmakers'."

    given, happened = ([f"{share:.0%}" for share in bins[name]] for name in ("forecast", "observed"))
    figures: Columns = {
        "We said": given,
        "It happened": happened,
        "Forecasts": [words.number(n, ",.0f") for n in bins["count"]],
    }
    tables = [
        for_readers("", caption, f"{kind}-scores", columns, minor=["Matches"]),
        for_readers("What we said and what happened, in figures", "", f"{kind}-calibration", figures)._replace(
            prominent=False
        ),
    ]
    charts = []
    if len(shown := bins.assign(x=bins["forecast"], text=happened)[bins["count"] >= FEWEST_IN_BIN]) > 1:
        ideal = pd.DataFrame(
            {"x": shown["x"], "name": "What we said", "value": shown["x"], "text": np.array(given)[shown.index]}
        )
        lines = pd.concat([shown.assign(name="How often it happened", value=shown["observed"]), ideal])
        caption = (
            "Every chance that we gave a win, a draw or a loss, from low to high. The two lines should lie close, "
            "and the shading is the room for luck."
        )
        charts.append(
            line_chart("Did things happen as often as we said?", caption, lines, lambda x: f"{x:.0%}", words.percent)
        )
    return Section(heading, View("", notes, tables), charts=charts)
