"""A competition's folder in the site: its page, its teams' pages, its tables as CSV, and the analyst's report."""

import pandas as pd

from bayes_dc.data.columns import MATCH
from bayes_dc.publishing import record, scoring
from bayes_dc.publishing.forecasting import Forecaster
from bayes_dc.publishing.history import season_history, work_out
from bayes_dc.publishing.pages import Files, Published, csv_files, page
from bayes_dc.publishing.record import Record
from bayes_dc.reports import charts
from bayes_dc.reports import newspaper as words
from bayes_dc.reports.outlook import RESULTS, Outlook
from bayes_dc.reports.page import analysts_page
from bayes_dc.settings.reading import slugs

LEADERS = 3  # on the index, for each main event


def publish(forecaster: Forecaster, kept: Record, old: Files, site_title: str, sources: str) -> tuple[Files, Published]:
    """The competition's files, and what the site is to remember of it. `old` are its files from the last update."""
    fit, simulation, slug = forecaster.fit, forecaster.simulation, forecaster.settings.slug
    saved_at = {name: f"{slug}/worked-out/{name}.csv" for name in record.FORECASTS}
    worked_out = work_out(forecaster, kept, {name: old.get(path, b"") for name, path in saved_at.items()})
    files = {path: record.as_text(name, worked_out[name]).encode() for name, path in saved_at.items()}

    history = season_history(forecaster, kept, worked_out)
    outlook = Outlook(simulation, forecaster.coming, history["seasons"])
    given = scoring.last_forecasts(history["matches"], forecaster.results)[[*MATCH, *RESULTS, "live"]]
    either_way = pd.concat([given, scoring.turned(given)])  # a simulation lists a host first, where its source may not
    results = outlook.results.merge(either_way.drop_duplicates(MATCH), how="left")
    ratings = history["ratings"][["as_of", "team", "rating", "lower", "upper"]]
    ratings = ratings[ratings["team"].isin(simulation.teams)].drop_duplicates(["as_of", "team"], keep="last")
    positions = simulation.positions() if simulation.has_table else None
    tables = {
        "chances": outlook.chances,
        "table": outlook.table,
        "coming": outlook.coming.drop(columns=["is_next", "kick_off"]),
        "matches-that-matter": outlook.swings,
        "chances-over-time": outlook.history,
        "results": results.drop(columns="supposed"),
        "ratings": ratings,
        "positions": positions,
    }
    files |= csv_files(f"{slug}/", tables)

    links = {team: f"{slug}/teams/{name}.html" for team, name in slugs(simulation.teams).items()}
    published, notes = _summary(forecaster, outlook, links, sources), " ".join(simulation.notes())
    files[f"{slug}/report.html"] = analysts_page(fit, simulation, f"{published.title}: the analyst's report")
    shared = {
        "site_title": site_title,
        "credits": published.credits,
        "published": published,
        "outlook": outlook,
        "links": links,
        "adjustments": forecaster.adjustments,
        "newcomers": sorted(set(simulation.teams) - set(fit.teams)),
        "draws_opponents": "drawn at random" in notes,
        "halves_points": "are halved" in notes,
    }
    files |= page("competition", f"{slug}/index.html", title=published.title, csv_folder="", **shared)
    by_team = {
        "positions": positions,
        "ratings": ratings,
        "coming": _from_both_sides(outlook.coming),
        "played": _from_both_sides(results),
    }
    rows = {name: [] if table is None else list(table.itertuples()) for name, table in by_team.items()}
    for team, path in links.items():
        own = {name: [row for row in table if row.team == team] for name, table in rows.items()}
        files |= page("team", path, title=team, team=team, rows=own, charts=charts, csv_folder="../", **shared)
    return files, published


def _from_both_sides(matches: pd.DataFrame) -> pd.DataFrame:
    """Each match twice, in the same order, with either `team` in the home side's columns, and its `venue`."""
    sides = pd.concat([matches.assign(venue="at home"), scoring.turned(matches).assign(venue="away")])
    return sides.assign(team=sides["home_team"]).sort_index(kind="stable")


def _summary(forecaster: Forecaster, outlook: Outlook, links: dict[str, str], sources: str) -> Published:
    fit, settings = forecaster.fit, forecaster.settings
    ranked = outlook.chances.query("status != 'out'").sort_values("probability", ascending=False, kind="stable")
    texts = list(map(words.chance, ranked["probability"], ranked["status"]))
    ranked = ranked.assign(link=ranked["team"].map(links), chance=texts)
    return Published(
        title=settings.keys.title or forecaster.simulation.name,
        sources=sources,
        inputs=forecaster.inputs,
        as_of=fit.as_of,
        valid_until=forecaster.valid_until(),
        last_result=max(outlook.results["date"].dropna(), default=fit.matches["date"].max()),
        overdue=(outlook.coming["date"] < fit.as_of).sum(),
        leaders={
            words.event_name(event): ranked[ranked["event"] == event][:LEADERS].to_dict("records")
            for event in outlook.main_events
        },
        alarms=[check.title for check in fit.diagnose().alarms],
        credits=settings.credits(forecaster.matches),
    )
