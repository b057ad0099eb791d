"""What eight weeks of updates leave: in the record, on the pages, and in a real browser."""

import html
import io
import os
import posixpath
import re
import shutil
from html.parser import HTMLParser
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import scoringrules

import bayes_dc as dc
from bayes_dc.display import as_chance, event_name
from tests.publishing.conftest import quick_fit
from tests.publishing.season import AWKWARD, DOCKED, FRIDAYS, POSTPONED, PROMOTED, REPLAYED

pytestmark = pytest.mark.filterwarnings("ignore::bayes_dc.BayesDCWarning")
LAST = FRIDAYS[-1]
RESULTS = ["p_home", "p_draw", "p_away"]


class Tables(HTMLParser):
    """Each section's tables, as frames of the text in their cells without its small print."""

    def __init__(self, content):
        super().__init__()
        self.sections, self._cell, self._skipped = {}, None, False
        self.feed(content.decode())

    def __getitem__(self, section):
        header, *rows = self.sections[section][0]
        return pd.DataFrame(rows, columns=header).set_index(header[0])

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag == "section":
            self._section = self.sections.setdefault(attributes.get("id"), [])
        elif tag == "table":
            self._section.append([])
        elif tag == "tr":
            self._section[-1].append([])
        elif tag in ("th", "td"):
            self._cell = ""
        self._skipped = tag == "small" or attributes.get("class") == "rank"

    def handle_endtag(self, tag):
        self._skipped = False
        if tag in ("th", "td"):
            self._section[-1][-1].append(self._cell.strip())
            self._cell = None

    def handle_data(self, text):
        if self._cell is not None and not self._skipped:
            self._cell += text


def words(content):
    body = re.sub(r"(?s)<(style|script)>.*?</\1>", "", content.decode())
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", body)).split())


def rows(week, name, competition):
    table = pd.read_csv(io.BytesIO(week.record[f"{name}.csv"]))
    return table[table.competition == competition]


def team_page(site, competition, team):
    (page,) = [
        content
        for name, content in site.items()
        if name.startswith(f"{competition}/teams/") and f"<h1>{html.escape(team)}</h1>".encode() in content
    ]
    return page


def test_no_earlier_line_of_the_record_changes(replay):
    steps = [*replay.weeks[:5], replay.killed, *replay.weeks[5:]]
    for before, after in pairwise(steps):
        assert all(after.record[name].startswith(content) for name, content in before.record.items())
    assert all(len(a.record["seasons.csv"]) < len(b.record["seasons.csv"]) for a, b in pairwise(replay.weeks))
    assert (replay.rerun.record, replay.rerun.site) == (replay.weeks[-1].record, replay.weeks[-1].site)
    assert all(replay.rerun.site[f"record/{name}"] == content for name, content in replay.rerun.record.items())


def test_a_failed_download_leaves_its_last_pages_marked_and_the_others_go_on(replay):
    assert [week.code for week in replay.weeks] == [0, 0, 0, 1, 0, 0, 0, 0]
    before, failed, after = replay.weeks[2:5]
    for name in ("index.html", "open-league/index.html", "open-league/teams/aldervik-a.html"):
        assert "out of date. The update on 5 September 2025 failed" in words(failed.site[name])
        assert "out of date" not in words(after.site[name])
    pd.testing.assert_frame_equal(
        *(Tables(week.site["open-league/index.html"])["chances"] for week in (before, failed))
    )
    assert "out of date" not in words(failed.site["docked-league/index.html"])
    assert rows(failed, "seasons", "docked-league").as_of.max() == "2025-09-05"
    assert rows(failed, "seasons", "open-league").as_of.max() == "2025-08-29"


def test_only_a_round_that_the_record_lacks_is_worked_out_and_only_once(replay):
    """They are each competition's first day, the round of the failed download, and the one before a midweek match."""
    days = [f"{day:%m-%d}" for week in replay.weeks for day in week.refitted]
    assert days == ["08-16", "08-16", "08-16", "08-27", "08-31", "09-14"]


def test_a_kill_leaves_the_old_site_whole_and_the_next_run_adds_nothing_twice(replay):
    assert replay.killed.code != 0
    assert replay.killed.site == replay.weeks[4].site
    assert replay.killed.record == replay.weeks[5].record != replay.weeks[4].record
    assert replay.weeks[-1].site["CNAME"] == b"mine"
    assert not list(replay.folder.glob(".site.[no]*"))


@pytest.fixture(scope="module")
def from_the_api(replay):
    """Each competition's fit and simulation in the last week, made as the manual would."""
    cache = replay.folder / "cache" / "openfootball"
    fits = {
        "open-league": dc.fit(sorted(cache.glob("*/xx.1.json")), as_of=LAST),
        "docked-league": dc.fit(replay.folder / "docked.csv", as_of=LAST),
        "wet-league": dc.fit(replay.folder / "wet.csv", as_of=LAST).adjust({"Aldervik C": -0.2}, until="2025-10-10"),
    }
    docked = {"deductions": {DOCKED: 9}, "events": {"relegated": "-2..-1"}}
    return {
        name: (fit, dc.simulate(fit, "league", n=1000, **docked if "docked" in name else {}))
        for name, fit in fits.items()
    }


@pytest.mark.parametrize("name", ["open-league", "docked-league", "wet-league"])
def test_each_page_of_a_league_agrees_with_the_api(replay, from_the_api, name):
    (fit, simulation), site = from_the_api[name], replay.weeks[-1].site
    page, chances = Tables(site[f"{name}/index.html"]), simulation.table().merge(simulation.status())
    table, positions = simulation.league_table().set_index("team"), simulation.positions()
    assert list(page["table"].index) == list(table.index)
    assert list(page["table"]["Points"].str.replace("−", "-").astype(int)) == list(table.points)
    assert list(page["table"]["Form"]) == list(table.form)
    recorded = rows(replay.weeks[-1], "seasons", name).query("as_of == '2025-10-03'")
    assert recorded.probability.to_numpy() == pytest.approx(chances.probability, abs=1e-5)
    assert pd.read_csv(io.BytesIO(site[f"{name}/chances.csv"])).upper.to_numpy() == pytest.approx(
        chances.upper, abs=1e-5
    )

    home_wins = fit.predict(simulation.fixtures()).prices("1x2:home").query("date <= '2025-10-04'")
    for row in home_wins.itertuples():
        assert page["coming-matches"].loc[f"{row.home_team} v {row.away_team}", "Home win"] == f"{row.probability:.0%}"
    for team, own in chances.groupby("team"):
        expected = {
            event_name(row.event): as_chance(row.probability, row.status, row.event, 0) for row in own.itertuples()
        }
        team_tables = Tables(team_page(site, name, team))
        assert (
            page["chances"].loc[team, list(expected)].to_dict()
            == team_tables["chances"]["Chance"].to_dict()
            == expected
        )
        if "final-position" in team_tables.sections:
            shares = positions[positions.team == team].probability
            assert list(team_tables["final-position"]["Chance"]) == [
                as_chance(share, decimals=0) if share else "\N{EN DASH}" for share in shares
            ]
    best = chances.query("event == 'champion'").nlargest(1, "probability").iloc[0]
    assert f"{best.team} {as_chance(best.probability, best.status, decimals=0)}" in words(site["index.html"])


def test_the_cup_agrees_with_the_api_and_says_what_is_unconfirmed(replay):
    recorded = rows(replay.weeks[-1], "seasons", "cup")
    assert list(recorded.as_of.unique()) == ["2025-08-15", "2025-08-29", "2025-09-12"]  # no other week has any news
    fit = quick_fit([replay.folder / "last_season.csv", replay.folder / "ties.csv"], as_of="2025-09-12")
    titles = dc.simulate(fit, replay.folder / "cup.toml", n=1000).table().query("event == 'champion'")
    content = replay.weeks[-1].site["cup/index.html"]
    shown = Tables(content)["chances"]["Champion"]
    assert shown.to_dict() == {
        row.team: f"{row.probability:.0%}" if row.probability else "out" for row in titles.itertuples()
    }
    assert "We have not been able to confirm the day of the final." in words(content)


def test_the_change_since_last_week_is_from_what_was_published_then(replay):
    recorded = rows(replay.weeks[-1], "seasons", "docked-league").pivot(
        index=["team", "event"], columns="as_of", values="probability"
    )
    shown = pd.read_csv(io.BytesIO(replay.weeks[-1].site["docked-league/chances.csv"])).set_index(["team", "event"])
    assert shown.change.to_dict() == pytest.approx(
        (recorded["2025-10-03"] - recorded["2025-09-26"]).to_dict(), abs=2e-5
    )
    assert f"▼{-100 * shown.change.min():.0f}" in words(replay.weeks[-1].site["docked-league/index.html"])


def test_a_deduction_counts_from_its_date_and_last_seasons_does_not(replay):
    before, after = (replay.weeks[at].site for at in (2, 3))
    assert "deducted" not in words(before["docked-league/index.html"])
    sentence = f"{DOCKED} had 9 points deducted on 5 September 2025 (for an ineligible player)."
    assert sentence in words(after["docked-league/index.html"]) and sentence in words(
        team_page(after, "docked-league", DOCKED)
    )
    row = Tables(after["docked-league/index.html"])["table"].loc[DOCKED]
    assert int(row.Points.replace("−", "-")) == 3 * int(row.Won) + int(row.Drawn) - 9


def test_a_promoted_club_and_an_adjustment_are_explained(replay):
    first, last = replay.weeks[0].site, replay.weeks[-1].site
    assert f"no earlier results for {PROMOTED}" in words(first["open-league/index.html"])
    assert "No match has been played yet. It starts on 16 August 2025." in words(first["open-league/index.html"])
    assert "We rate them" in words(team_page(last, "open-league", PROMOTED))
    assert "Aldervik C to score 18% fewer goals than their results suggest" in words(last["wet-league/index.html"])
    assert (
        rows(replay.weeks[-1], "seasons", "wet-league").groupby("as_of").model.first().str.contains("adjusted").sum()
        == 2
    )


def test_a_postponed_match_is_shown_as_such_and_scored_when_it_is_played(replay):
    text = words(replay.weeks[3].site["wet-league/index.html"])
    assert "1 match that was due has no result yet" in text and "Postponed, or the result is not yet in" in text
    (result,) = rows(replay.weeks[-1], "results", "wet-league").query(f"date == '{REPLAYED:%Y-%m-%d}'").itertuples()
    forecasts = rows(replay.weeks[-1], "matches", "wet-league").query(
        "home_team == @result.home_team and away_team == @result.away_team"
    )
    assert list(forecasts.query(f"date == '{POSTPONED:%Y-%m-%d}' and as_of > date").late) == [True]
    played = Tables(team_page(replay.weeks[-1].site, "wet-league", result.home_team))["matches-played"]
    assert f"{forecasts.p_home.iloc[-1]:.0%}" in list(played.loc[[result.away_team], "Win"])
    assert not played.Result.str.contains("†").any()


def test_the_records_page_scores_each_match_on_its_last_forecast(replay):
    last = replay.weeks[-1]
    forecasts = rows(last, "matches", "docked-league").drop_duplicates(["home_team", "away_team"], keep="last")
    scored = forecasts.merge(pd.read_csv(replay.folder / "docked.csv").dropna(), on=["date", "home_team", "away_team"])
    happened = 2 - np.sign(scored.home_goals - scored.away_goals).astype(int)
    market = dc.remove_margin(scored[["odds_home", "odds_draw", "odds_away"]])
    ours, theirs = (scoringrules.rps_score(happened, np.asarray(each)).mean() / 2 for each in (scored[RESULTS], market))
    page = Tables(last.site["record.html"])
    assert page["published-before-kick-off"].loc["Docked League", ["Matches", "Our score", "Bookmakers"]].tolist() == [
        "21",
        f"{ours:.3f}",
        f"{theirs:.3f}",
    ]
    assert "worked-out-afterwards" not in page.sections


def test_the_pages_are_small_and_in_a_newspapers_words(replay):
    for week in (replay.weeks[0], replay.weeks[-1]):
        for name, content in week.site.items():
            assert len(content) < 500_000
            if name.endswith(".html") and not name.endswith("report.html"):
                assert not re.search(
                    r"\d\.\d%|\bnan\b|None|NaT|\d{4}-\d\d-\d\d| -\d|0 from 0|\b1 (points|matches)|_",
                    words(content).replace("bayes_dc", ""),
                ), name
                assert not re.search(rb"https?:|@import|url\(", content), name


def test_every_link_leads_to_a_file_of_the_site_and_every_page_is_linked(replay):
    site, reached = replay.weeks[-1].site, set()
    pages = {name: content.decode() for name, content in site.items() if name.endswith(".html")}
    for name, text in pages.items():
        for link, anchor in re.findall(r'<a [^>]*href="([^"#]*)#?([^"]*)"', text):
            target = posixpath.normpath(posixpath.join(posixpath.dirname(name), link)) if link else name
            assert target in site and (not anchor or f'id="{anchor}"' in pages[target]), (name, link, anchor)
            reached.add(target)
        assert name.endswith("report.html") or text.count("<table") == text.count('<a class="csv"'), name
    assert reached >= set(pages)


# In a real browser


@pytest.fixture(scope="module")
def browser():
    if not (program := os.environ.get("BAYES_DC_BROWSER") or shutil.which("chromium")):
        pytest.skip("install chromium, or name a browser in BAYES_DC_BROWSER")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module", params=[1280, 360])
def tab(request, browser):
    with browser.new_context(
        viewport={"width": request.param, "height": 800}, has_touch=request.param == 360
    ) as context:
        yield context.new_page()


def test_no_kind_of_page_has_a_console_error_or_a_sideways_scroll(replay, browser):
    names = ["index", "record", "about", "cup/index", "cup/teams/aldervik-c", "wet-league/index"]
    names += ["docked-league/index", "docked-league/report", "docked-league/teams/corvane-b"]
    pages, complaints, asked = [(replay.site / f"{name}.html").as_uri() for name in names], [], set()
    with browser.new_page() as tab:
        tab.on("console", lambda message: complaints.append(message.text))
        tab.on("pageerror", complaints.append)
        tab.on("request", lambda request: asked.add(request.url))
        for page in pages:
            tab.goto(page)
            tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
            # On a reader's page, no main table is itself scrolled.
            boxes = tab.locator("html" if page.endswith("report.html") else "html, .card .scrolls")
            for width in (1280, 360):
                tab.set_viewport_size({"width": width, "height": 800})
                assert boxes.evaluate_all("all => all.every(box => box.scrollWidth <= box.clientWidth)"), (page, width)
    assert complaints == []
    assert asked == set(pages)


def test_tables_sort_by_pointer_and_by_keyboard(replay, tab):
    tab.goto((replay.site / "docked-league" / "index.html").as_uri())

    def column(section, heading):
        table = tab.locator(f"#{section} table").first
        position = table.locator("thead th").all_text_contents().index(heading)
        cells = table.locator(f"tbody tr > :nth-child({position + 1})")
        return cells.evaluate_all("cells => cells.map(cell => Number(cell.dataset.value))")

    points, button = column("table", "Goal diff."), tab.locator("#table").get_by_role("button", name="Goal diff.")
    assert min(points) < 0
    button.click()
    assert column("table", "Goal diff.") == sorted(points, reverse=True)
    button.press("Enter")
    assert column("table", "Goal diff.") == sorted(points)
    assert tab.locator("#table th[aria-sort=ascending]").inner_text().startswith("Goal")
    tab.locator("#chances").get_by_role("button", name="Relegated").click()
    assert column("chances", "Relegated") == sorted(column("chances", "Relegated"), reverse=True)
    assert tab.locator("#chances").get_by_role("button", name="Champion").is_visible()
    tab.locator("#table").get_by_role("button", name="Team").click()
    assert tab.locator("#table tbody a").all_inner_texts()[:3] == [AWKWARD, "Aldervik B", "Brackwater B"]


def test_a_chart_answers_to_a_pointer_a_tap_and_the_arrow_keys(replay, tab):
    tab.goto((replay.site / "docked-league" / "index.html").as_uri())
    plot = tab.locator(".plot").first
    shown = plot.locator(".tip:visible strong")
    assert shown.count() == 0
    plot.press("ArrowLeft")
    assert shown.inner_text() == "3 Oct"
    tab.keyboard.press("ArrowLeft")
    assert shown.inner_text() == "26 Sep"
    third = plot.locator(".slice").nth(2)
    third.tap() if tab.viewport_size["width"] == 360 else third.hover()
    assert shown.inner_text() == third.locator("strong").text_content() != "26 Sep"
    assert tab.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")


def test_an_awkward_name_stays_text_and_its_page_stays_in_the_site(replay, tab):
    tab.goto((replay.site / "docked-league" / "index.html").as_uri())
    assert tab.locator(".masthead .name").inner_text() == "The <i>Vale</i> forecasts"
    tab.locator("#table").get_by_role("link", name=AWKWARD).click()
    assert tab.locator("h1").inner_text() == AWKWARD
    assert tab.url == (replay.site / "docked-league" / "teams" / "b-x.html").as_uri()
    assert tab.locator("b").count() == 0
    assert all(path.is_relative_to(replay.site) for path in replay.folder.rglob("*.html"))


def test_a_page_reads_without_its_script(replay, browser):
    with browser.new_context(java_script_enabled=False) as context:
        tab = context.new_page()
        tab.goto((replay.site / "docked-league" / "index.html").as_uri())
        assert tab.locator("#chances tbody tr:visible").count() == 6 and tab.get_by_role("button").count() == 0
        tab.locator(".slice").first.hover()
        assert tab.locator(".tip:visible").count() == 1
