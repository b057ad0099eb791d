"""A competition's folder in the site: its page, its teams' pages, its tables as CSV, and the analyst's report."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bayes_dc.data.columns import MATCH
from bayes_dc.display import as_chance, csv_text, event_name
from bayes_dc.publishing import record, scoring
from bayes_dc.publishing.forecasting import Forecaster
from bayes_dc.publishing.pages import Files, Leader, Published, render
from bayes_dc.publishing.record import FORECASTS, Record
from bayes_dc.publishing.team_pages import TeamPages
from bayes_dc.reports import newspaper as words
from bayes_dc.reports.outlook import RESULTS, Outlook
from bayes_dc.reports.page import analysts_page
from bayes_dc.settings.reading import slugs
from bayes_dc.settings.schema import Adjustment

LEADERS = 3  # on the index, for each main event
WORKED_OUT = "{}/worked-out/{}.csv"  # by competition and file


def publish(forecaster: Forecaster, kept: Record, old: Files, site_title: str, sources: str) -> tuple[Files, Published]:
    """The competition's files, and what the site is to remember of it. `old` are its files from the last update."""
    fit, simulation, slug = forecaster.fit, forecaster.simulation, forecaster.settings.slug
    worked_out = forecaster.worked_out(kept, {name: old.get(WORKED_OUT.format(slug, name), b"") for name in FORECASTS})
    history = forecaster.history(kept, worked_out)
    pages = {team: f"{name}.html" for team, name in slugs(simulation.teams).items()}
    outlook = Outlook(
        simulation, forecaster.coming, history["seasons"], {team: f"teams/{page}" for team, page in pages.items()}
    )
    published = _summary(forecaster, outlook, sources)

    given = scoring.last_forecasts(history["matches"], forecaster.results)[[*MATCH, *RESULTS, "live"]]
    either_way = pd.concat([given, scoring.turned(given)])  # a simulation lists a host first, where its source may not
    results = outlook.results.merge(either_way.drop_duplicates(MATCH), how="left")
    ratings = history["ratings"].drop_duplicates(["as_of", "team"], keep="last")[
        ["as_of", "team", "rating", "lower", "upper"]
    ]
    tables = {
        "chances": outlook.chances,
        "table": outlook.table,
        "coming": forecaster.coming.drop(columns=["is_next", "kick_off"]),
        "matches-that-matter": outlook.swings.drop(
            columns=["opponent", "Wins", "Draws", "Loses", "kind"], errors="ignore"
        ),
        "chances-over-time": outlook.history,
        "results": results.drop(columns="supposed"),
        "ratings": ratings[ratings["team"].isin(simulation.teams)],
        "positions": simulation.positions() if simulation.has_table else None,
    }
    files = {
        f"{slug}/{name}.csv": csv_text(table.round(dict.fromkeys(table.select_dtypes(float), record.DECIMALS))).encode()
        for name, table in tables.items()
        if table is not None
    }
    files |= {WORKED_OUT.format(slug, name): record.as_text(name, table).encode() for name, table in worked_out.items()}
    files[f"{slug}/report.html"] = analysts_page(
        fit, simulation, f"{published.title}: the analyst's report", simulation.notes(), over_time=False
    )

    shared = {"published": published, "caveats": _caveats(forecaster), "credits": published.credits}
    sections = list(outlook.sections())
    files |= render(
        "competition",
        f"{slug}/index.html",
        site_title,
        published.title,
        sections,
        csv_folder="",
        subtitles=[published.progress],
        **shared,
    )
    teams = TeamPages(replace(outlook, links=pages), results, tables["ratings"], tables["positions"])
    for team, page in pages.items():
        files |= render(
            "competition",
            f"{slug}/teams/{page}",
            site_title,
            team,
            list(teams.sections(team)),
            csv_folder="../",
            subtitles=teams.standing(team),
            **shared,
        )
    return files, published


def _summary(forecaster: Forecaster, outlook: Outlook, sources: str) -> Published:
    simulation, keys, slug = forecaster.simulation, forecaster.settings.keys, forecaster.settings.slug
    leaders = {}
    for event in outlook.main_events:
        rows = outlook.chances[(outlook.chances["event"] == event) & (outlook.chances["status"] != "out")]
        leaders[event_name(event)] = [
            Leader(
                team=row.team,
                link=f"{slug}/{outlook.links[row.team]}",
                chance=as_chance(row.probability, row.status, decimals=0),
                probability=row.probability,
            )
            for row in rows.nlargest(LEADERS, "probability").itertuples()
        ]
    played = outlook.results["date"]
    if outlook.coming.empty and len(played) and not (outlook.chances["status"] == "open").any():
        progress = "The final standings."
    elif len(played):
        progress = f"After {words.count(len(played), 'match')}."
    else:
        progress = "No match has been played yet." + (
            f" It starts on {words.long_date(simulation.start)}." if simulation.start else ""
        )
    return Published(
        title=keys.title or simulation.name,
        sources=sources,
        inputs=forecaster.today["seasons"]["inputs"].iloc[0],
        as_of=f"{simulation.as_of:%Y-%m-%d}",
        valid_until=f"{forecaster.valid_until():%Y-%m-%d}",
        last_result=f"{max(played.dropna(), default=forecaster.fit.matches['date'].max()):%Y-%m-%d}",
        overdue=(outlook.coming["date"] < simulation.as_of).sum(),
        progress=progress,
        leaders=leaders,
        alarms=[check.title for check in forecaster.fit.diagnose().alarms],
        credits=forecaster.settings.credits(forecaster.matches),
    )


def _caveats(forecaster: Forecaster) -> list[str]:
    """What a reader should know that the figures do not show."""
    simulation = forecaster.simulation
    caveats = list(map(_adjustment, forecaster.adjustments))
    if simulation.rules.unconfirmed:
        caveats.append(f"We have not been able to confirm {simulation.rules.unconfirmed}.")
    if new := sorted(set(simulation.teams) - set(forecaster.fit.teams)):
        names = " and ".join(filter(None, [", ".join(new[:-1]), new[-1]]))
        caveats.append(f"We have no earlier results for {names}, so we rate them as we would any newcomer.")
    if any("drawn at random" in note for note in simulation.notes()):
        caveats.append("Some fixtures are not yet known, so we draw those opponents at random.")
    if any("are halved" in note for note in simulation.notes()):
        caveats.append("Points are halved when the league splits, and final points are those after halving.")
    return caveats


def _adjustment(shift: Adjustment) -> str:
    changes = [
        f"to {verb} {abs(np.expm1(log_factor)):.0%} {'more' if log_factor > 0 else 'fewer'} goals"
        for verb, log_factor in {"score": shift.attack, "concede": -shift.defence}.items()
        if log_factor
    ]
    until = f", until {words.long_date(shift.until)}" if shift.until else ""
    reason = f" ({shift.reason.removesuffix('.')})" if shift.reason else ""
    expected = f"we expect {shift.team} {' and '.join(changes)} than their results suggest"
    return f"By our own judgement, {expected}{until}{reason}."
