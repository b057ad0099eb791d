"""The report, from Python and from the command line, and the demo."""

import re
from functools import partial
from html.parser import HTMLParser

import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.cli import demo, main
from bayes_dc.publishing import forecasting
from bayes_dc.reports import sections

pytestmark = pytest.mark.filterwarnings("ignore::bayes_dc.BayesDCWarning")
ALWAYS = ["Ratings", "Checks", "Data and settings"]
COMPETITION = ["Chances", "Table", "Coming matches", "Matches that matter", "Chances over time", "Results", "Outlook"]
IN_FULL = [*COMPETITION, "Ratings", "Forecast", "Against the market", "Backtest", "Checks", "Data and settings"]
WITHOUT_TIMELINE = [name for name in IN_FULL if name != "Chances over time"]


class Page(HTMLParser):
    """The text under each kind of tag, and every attribute."""

    def __init__(self, path):
        super().__init__()
        self.source, self.texts, self.attributes, self._tag = path.read_text("utf-8"), {}, [], None
        self.feed(self.source)
        verdicts = "No check failed", "This fit cannot be trusted"
        self.sections = [heading for heading in self.texts["h2"] if not heading.startswith(verdicts)]
        self.verdict = next((heading for heading in self.texts["h2"] if heading not in self.sections), None)

    def handle_starttag(self, tag, attributes):
        self._tag = tag
        self.texts.setdefault(tag, [])
        self.attributes += attributes

    def handle_data(self, text):
        if text.strip():
            self.texts[self._tag].append(text.strip())


@pytest.fixture
def without_plots(monkeypatch):
    """Plots take most of a report's time, so a test that does not read them leaves them out."""
    monkeypatch.setattr(sections, "picture", lambda *_, **__: sections.Picture("", "", False))


@pytest.fixture(scope="module")
def full(awkward, tmp_path_factory):
    parts = {name: getattr(awkward, name) for name in ("forecast", "odds", "simulation", "timeline", "backtest")}
    path = tmp_path_factory.mktemp("report") / "full.html"
    return Page(dc.report(awkward.fit, path, **parts, title="<script>alert(1)</script>"))


def test_what_is_given_adds_its_section(full):
    assert full.sections == IN_FULL
    assert full.source.count("<figure") == full.source.count("<svg") >= 13
    assert len(full.source) < 3_000_000


def test_a_tournament_leads_its_page_and_its_ratings_are_its_own(usual, tmp_path):
    first, second, *others = usual.cup.rules.teams
    fit = usual.fit.adjust(attack={second: -2}, defence={second: -2})
    played = pd.DataFrame({"home_team": [first], "away_team": second, "home_goals": 0, "away_goals": 1})
    cup = dc.simulate(fit, usual.cup.rules, played, n=500)
    question = cup.chance(f"{others[0]} champion", given=f"{others[0]} wins")
    page = Page(dc.report(fit, tmp_path / "cup.html", simulation=cup, questions=question))
    assert page.texts["h1"] == ["Cup"]
    assert page.texts["h2"][:6] == [
        "Chances",
        "Coming matches",
        "Matches that matter",
        "Results",
        "Outlook",
        page.verdict,
    ]
    assert cup.adjustments[0] in page.texts["p"][:3]
    assert page.texts["p"][3].startswith("What-if: 1 result")
    assert f"conditional, given {others[0]} wins" in page.texts["small"]
    assert not (set(fit.teams) - set(cup.teams)) & {*page.texts["th"], *page.texts["text"]}

    def title_chance(team):
        return re.search(rf"{team}\s*</th>\s*<td[^>]*>([^<]*)", page.source)[1].strip()

    assert (title_chance(first), title_chance(second)) == ("out", "&lt;1%")


def test_a_model_of_your_own_and_a_finished_season_have_a_page(usual, league, tmp_path):
    draws = usual.fit.idata.posterior.to_dataset()[["attack", "defence", "intercept", "home_advantage", "rho"]]
    fit = dc.Fit.from_idata(draws, league.matches)
    page = Page(dc.report(fit, tmp_path / "own.html", simulation=dc.simulate(fit, "league", n=50)))
    assert page.sections == ["Chances", "Table", "Results", "Outlook", *ALWAYS]
    assert page.texts["td"].count("out") == page.texts["td"].count("safe") == 19


def test_the_page_needs_nothing_outside_itself(full):
    assert not {"script", "img", "iframe", "object", "b"} & set(full.texts)
    assert not re.search(r"https?:|@import|url\((?!#)", full.source)
    targets = {f"#{value}" for name, value in full.attributes if name == "id"}
    links = {value for name, value in full.attributes if name.endswith(("href", "src"))}
    assert links - targets == {"data:,"}


def test_names_stay_literal_in_tables_and_plots(full, awkward_names):
    assert set(awkward_names) <= set(full.texts["th"]) & set(full.texts["text"])
    assert full.texts["h1"] == ["<script>alert(1)</script>"]


def test_names_stay_literal_in_the_terminal_and_in_jupyter(awkward, awkward_names, tmp_path, capsys):
    assert main(["ratings", str(awkward.fit.save(tmp_path / "fit.nc"))]) == 0
    printed = capsys.readouterr().out
    assert all(name in printed for name in awkward_names)
    for result in (awkward.fit, awkward.forecast, awkward.simulation, awkward.comparison):
        (tmp_path / "cell.html").write_text(f"<h2>Cell</h2>{result._repr_html_()}", "utf-8")
        page = Page(tmp_path / "cell.html")
        assert all(name in " ".join(page.texts["th"]) for name in awkward_names)
        assert "b" not in page.texts


@pytest.mark.usefixtures("without_plots")
def test_a_sound_fit_gets_a_quiet_report(nuts_fit, tmp_path, capsys):
    path = tmp_path / "report.html"
    assert main(["report", str(nuts_fit.save(tmp_path / "fit.nc")), "-o", str(path)]) == 0
    page = Page(path)
    assert page.verdict.startswith("No check failed")
    assert page.verdict in capsys.readouterr().out
    assert page.sections == ALWAYS
    assert not {"alarm", "note"} & set(page.texts["span"])


@pytest.mark.parametrize(
    ("fault", "words"),
    [("draws", "more draws"), ("prior", "fight the prior on"), ("links", "2 groups of teams")],
)
def test_a_broken_fit_opens_with_the_alarm(fault, words, cases, tmp_path):
    matches = dc.example_league(seasons=1, rounds=19).matches
    stubborn = dc.Model(priors=dc.Priors(home_advantage=dc.Normal(-0.5, 0.03)))
    fit = {
        "draws": lambda: dc.fit(matches, draws=5, tune=10),
        "prior": lambda: dc.fit(matches, stubborn, method="laplace", draws=250),
        "links": lambda: dc.fit(cases / "teams_disconnected.csv", method="laplace"),
    }[fault]()
    page = Page(dc.report(fit, tmp_path / "report.html"))
    assert page.verdict.startswith("This fit cannot be trusted")
    assert words in page.source.partition("<nav>")[0]


@pytest.mark.usefixtures("without_plots")
def test_the_command_adds_outright_odds_to_a_simulation(awkward, awkward_names, tmp_path):
    pd.DataFrame({"team": awkward_names, "odds": 5.5}).to_csv(tmp_path / "odds.csv", index=False)
    further = ["--competition", "league", "-n", 500, "--odds", tmp_path / "odds.csv", "--fixtures"]
    further += ["--backtest", awkward.backtest.save(tmp_path / "record.nc"), "-o", tmp_path / "report.html"]
    assert main(["report", *map(str, [awkward.fit.save(tmp_path / "fit.nc"), *further])]) == 0
    assert Page(tmp_path / "report.html").sections == [
        "Outright odds" if name == "Against the market" else name for name in WITHOUT_TIMELINE
    ]


def test_bad_input_is_explained_and_nothing_is_written(usual, tmp_path):
    path = tmp_path / "report.html"
    with pytest.raises(dc.BayesDCError, match="needs a simulation"):
        dc.report(usual.fit, path, odds=pd.DataFrame({"team": usual.fit.teams, "odds": 18.0}))
    with pytest.raises(dc.BayesDCError, match="forecast must be a Forecast; got DataFrame"):
        dc.report(usual.fit, path, forecast=usual.fit.fixtures)
    with pytest.raises(dc.BayesDCError, match="takes a fit first"):
        dc.report(usual.simulation, path)
    for not_an_answer in ("Corvane champion", ["Corvane champion"], usual.fit.ratings()):
        with pytest.raises(dc.BayesDCError, match="answers from simulation"):
            dc.report(usual.fit, path, simulation=usual.simulation, questions=not_an_answer)
    assert not path.exists()


def test_the_command_will_not_write_over_its_fit(usual, tmp_path, capsys):
    saved = str(usual.fit.save(tmp_path / "fit.nc"))
    assert main(["report", saved, "-o", saved]) == 1
    assert "will not be overwritten" in capsys.readouterr().err


@pytest.mark.usefixtures("without_plots")
def test_the_demo_shows_everything_and_spares_an_existing_file(tmp_path, monkeypatch, capsys):
    # The same steps, with fewer runs and refits. `.ci/run` runs the demo whole.
    monkeypatch.setattr(demo, "BACKTEST_FROM", "2025-11-01")
    monkeypatch.setattr(demo, "RUNS", 500)
    monkeypatch.setattr(forecasting, "fit_model", partial(dc.fit, method="laplace", draws=50))
    monkeypatch.setattr(demo, "SITE_DAY", "2025-08-17")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "demo-report.html").write_text("mine")
    assert main(["demo"]) == 0
    printed, warned = capsys.readouterr()
    assert "invented" in printed.splitlines()[0]
    assert all(f"({call})" in printed for call in ("dc.fit", "fit.predict", "dc.simulate", "dc.backtest", "dc.compare"))
    assert warned == ""
    assert (tmp_path / "demo-report.html").read_text() == "mine"
    page = Page(tmp_path / "demo-report-2.html")
    assert page.sections == WITHOUT_TIMELINE
    assert page.verdict.startswith("No check failed")
    assert Page(tmp_path / "demo-forecasts" / "site" / "premier-league" / "index.html").sections == COMPETITION[:-1]
