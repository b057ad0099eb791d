"""The file of settings, the record's files and the site's folder."""

import json
import shutil
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock

import bayes_dc as dc
from bayes_dc.cli import main
from bayes_dc.publishing import forecasting, history, scoring
from bayes_dc.publishing.folder import SiteFolder
from bayes_dc.publishing.record import Record
from bayes_dc.settings import open_data
from bayes_dc.settings.reading import read_settings, slugs
from tests.data.test_fetch import server  # noqa: F401
from tests.publishing.conftest import contents, hurry

pytestmark = pytest.mark.filterwarnings("ignore::bayes_dc.BayesDCWarning")
DIAGNOSE = dc.Fit.diagnose
PLAIN = 'runs = 200\n[[competition]]\nname = "league"\ntitle = "Vale"\nresults = ["results.csv"]\n'


@pytest.fixture
def settings(tmp_path, monkeypatch):
    """Writes a file of settings, with further lines, beside a small league."""
    monkeypatch.setenv("BAYES_DC_CACHE", str(tmp_path / "cache"))
    hurry(monkeypatch)
    dc.example_league(teams=4, seasons=3).matches.to_csv(tmp_path / "results.csv", index=False)

    def write(further="", text=PLAIN):
        (tmp_path / "forecasts.toml").write_text(text + further, "utf-8")
        return tmp_path / "forecasts.toml"

    return write


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("deduction = []", "competition[1]: unknown key 'deduction' (did you mean 'deductions'"),
        ('deductions = [{team = "A", point = 3, date = 2025-01-01}]', "did you mean 'points'"),
        ('deductions = [{team = "A", points = 3}]', "date: Field required"),
        ('adjustments = [{team = "A"}]', "give a shift"),
        ('adjustments = [{team = "A", attack = 0.1, date = 2025-02-01, until = 2025-01-01}]', "until is before date"),
        ("model = {half_life = 100}", "did you mean 'half_life_days'"),
        ('time_zone = "Europe/Madird"', "did you mean 'Europe/Madrid'"),
        ('[[competition]]\nname = "league"\ntitle = "Vale"', "the same name"),
        ("title = ", "not valid TOML"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(settings, line, words):
    path = settings(line)
    with pytest.raises(dc.BayesDCError) as refusal:
        dc.update(path)
    assert words in str(refusal.value)
    assert {each.name for each in path.parent.iterdir()} == {"forecasts.toml", "results.csv"}


def test_init_writes_five_seasons_and_the_division_below_and_spares_an_edited_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["init", "premier-league", "world-cup-2026"]) == main(["init", "premier-league", "world-cup-2026"]) == 0
    league, cup = (each.keys for each in read_settings("forecasts.toml").competitions)
    assert (league.results, league.seasons, cup.results) == (
        ["openfootball/*/en.1", "openfootball/*/en.2"],
        5,
        ["internationals"],
    )
    assert main(["init", "la-liga"]) == main(["init", "premier-leage", "-o", "other.toml"]) == 1
    assert "did you mean 'premier-league'" in capsys.readouterr().err
    assert len(tomllib.loads(Path("forecasts.toml").read_text())["competition"]) == 2


def test_the_seasons_move_on_and_only_the_one_in_play_is_needed(server, settings):  # noqa: F811
    one = json.dumps({"matches": [{"date": "2024-03-02", "team1": "A", "team2": "B", "score": [0, 0]}]})
    server.files = dict.fromkeys(["/2023-24/xx.1.json", "/2024-25/xx.1.json", "/2024-25/xx.2.json"], one)
    names = ["openfootball/*/xx.1", "openfootball/*/xx.2"]

    def seasons(day):
        server.asked.clear()
        paths = open_data.Downloads(pd.Timestamp(day), must_be_current=True).files(names, 3)
        return [f"{path.parent.name}/{path.stem}" for path in paths]

    assert seasons("2025-03-01") == seasons("2025-07-20") == ["2023-24/xx.1", "2024-25/xx.1", "2024-25/xx.2"]
    assert "/2024-25/xx.1.json" not in server.asked  # a season that is over is not asked for again
    with pytest.raises(dc.DataError, match=r"2025-26/xx\.1\.json.*404"):
        seasons("2025-09-02")


def test_a_copy_that_fetch_brought_serves_without_a_network(server, settings):  # noqa: F811
    path = dc.fetch("openfootball", "xx.1", "2023-24")
    server.faults["/2023-24/xx.1.json"] = "cut"
    assert open_data.Downloads(pd.Timestamp("2024-03-09"), must_be_current=True).files(["openfootball/*/xx.1"], 1) == [
        path
    ]


def test_the_users_own_aliases_overrule_those_for_open_data():
    aliases = open_data.with_open_names({"Watford FC": "Watford", "SV Werder Bremen": "Bremen"})
    assert (aliases["Watford FC"], aliases["Werder Bremen"], aliases["Millwall"]) == (
        "Watford",
        "Bremen",
        "Millwall FC",
    )
    assert "Watford" not in aliases


def test_file_names_are_safe_and_distinct():
    names = ["Man City", "Grünhafen", "../..", "北京国安", "上海申花", "Con", "A/B", "a b", "x" * 300]
    found = slugs(names)
    assert (found["Man City"], found["Grünhafen"]) == ("man-city", "grunhafen")
    assert len(set(found.values())) == len(names) and "con" not in found.values()
    assert all(slug.replace("-", "").isalnum() and slug.isascii() and len(slug) < 80 for slug in found.values())


def test_a_replay_through_a_lost_site_corrections_and_a_competition_that_has_gone(settings, monkeypatch, subtests):
    """One story, as each update takes a fit."""
    path = settings()
    site, record, results = (path.with_name(name) for name in ("site", "record", "results.csv"))
    right = results.read_text()
    results.write_text(right.replace("2025-08-16", "2025-08-15").replace("2025-08-23", "2025-08-22"))

    def scores():
        return pd.read_csv(site / "record" / "replayed-scores.csv").set_index("competition")

    dc.update(path, "2025-08-15")
    dc.update(path, "2025-08-24")
    before = scores()
    with subtests.test("a replay is marked late, and never scored as live"):
        assert pd.read_csv(record / "matches.csv").late.all()
        page = (site / "record.html").read_text("utf-8")
        assert "Worked out afterwards" in page and "Published before kick-off" not in page
        assert "†" in (site / "vale" / "teams" / "aldervik.html").read_text("utf-8")

    with subtests.test("with nothing new only the date moves, and a lost site is made again"):
        recorded, pages = contents(record), contents(site)
        with monkeypatch.context() as patch:
            patch.setattr(forecasting.Forecaster, "of", None)
            assert "nothing is new" in repr(dc.update(path, "2025-08-28"))
        assert "from 22 August 2025, 6 days earlier" in " ".join((site / "vale/index.html").read_text("utf-8").split())
        shutil.rmtree(site)
        dc.update(path, "2025-08-24")
        assert contents(record) == recorded and contents(site).keys() == pages.keys()

    with subtests.test("a new alias and corrected dates, the opening day's too, leave each match scored once"):
        results.write_text(right)
        dc.update(settings('aliases = {Corvane = "Corvane Town"}'), "2025-08-24")
        assert (before.matches["Vale"], scores().matches["Vale"]) == (4, 4)
        withdrawn = pd.read_csv(record / "results.csv").query("home_goals.isna()")
        assert sorted(withdrawn.date) == ["2025-08-15"] * 2 + ["2025-08-22"] * 2

    with subtests.test("a site is written with nothing to forecast, and its record keeps the old competition"):
        with pytest.raises(dc.BayesDCError, match="La Liga could not be updated") as failure:
            dc.update(settings(text=PLAIN.replace('"league"\ntitle = "Vale"', '"la-liga"')), "2025-08-29")
        assert "(--" not in str(failure.value)
        assert "There is no forecast yet" in (site / "index.html").read_text("utf-8")
        assert list(scores().index) == ["vale"]


def test_a_forecast_with_no_date_is_live_only_if_it_came_before_the_real_kick_off():
    match = {"home_team": "A", "away_team": "B", "neutral": False, "late": False, "p_draw": 0.2, "p_away": 0.2}
    written = pd.to_datetime(["2025-03-01 04:00", "2025-03-08 04:00", "2025-03-08 16:00"])
    forecasts = pd.DataFrame({"written_at": written, "as_of": written.normalize(), "p_home": [0.1, 0.2, 0.3], **match})
    for kick_off, used in {"2025-03-08 15:00": 0.2, None: 0.1}.items():
        result = pd.DataFrame(
            {
                "date": pd.to_datetime(["2025-03-08"]),
                "kick_off": pd.Timestamp(kick_off),
                "home_team": "A",
                "away_team": "B",
            }
        )
        (row,) = scoring.last_forecasts(forecasts, result).itertuples()
        assert (row.p_home, row.live) == (used, True)
    assert not scoring.last_forecasts(forecasts[2:], result).live.any()


def test_a_local_kick_off_is_recorded_in_utc_and_a_failed_check_shows_on_the_readers_pages(settings, monkeypatch):
    path = settings('time_zone = "Asia/Tokyo"\nmodel = {priors = {home_advantage = [-1.5, 0.1]}}')
    matches = pd.read_csv(path.parent / "results.csv").assign(time="14:00")
    matches.to_csv(path.parent / "results.csv", index=False)
    monkeypatch.setattr(dc.Fit, "diagnose", DIAGNOSE)
    monkeypatch.setattr(forecasting, "fit_model", dc.fit)
    monkeypatch.setattr(forecasting, "now", lambda: pd.Timestamp("2025-08-16 06:00"))
    site = dc.update(path, "2025-08-16").site
    for name in ("index.html", "vale/index.html", "vale/teams/corvane.html"):
        assert "with caution" in (site / name).read_text("utf-8")
    recorded = pd.read_csv(path.parent / "record" / "matches.csv")
    assert recorded.groupby("kick_off").late.all().to_dict() == {
        "2025-08-16T05:00:00Z": True,
        "2025-08-23T05:00:00Z": False,
    }


def test_a_deduction_with_last_year_s_date_is_pointed_out(settings):
    with pytest.warns(dc.BayesDCWarning, match="deduction for Corvane on 2024-08-20 is of an earlier season"):
        dc.update(settings('deductions = [{team = "Corvane", points = 3, date = 2024-08-20}]'), "2025-08-17")


def test_starters_put_line_ups_in_the_model(settings):
    path = settings('starters = "starters.csv"')
    sides = pd.read_csv(path.parent / "results.csv").melt("date", ["home_team", "away_team"], value_name="team")
    starters = sides[["date", "team"]].merge(pd.DataFrame({"player": range(1, 12)}), how="cross")
    starters.to_csv(path.parent / "starters.csv", index=False)
    tables = read_settings(path).tables()
    assert tables.model.match_covariates == ("lineup",)
    assert tables.matches["home_lineup"].notna().any()


def test_a_season_that_is_over_shows_its_final_standings(settings, monkeypatch):
    monkeypatch.setattr(history, "earlier_rounds", lambda _: [])
    site = dc.update(settings(), "2025-10-20").site
    page = (site / "vale" / "index.html").read_text("utf-8")
    assert "The final standings." in page and "&gt;99%" not in page


def test_a_real_cup_takes_its_draw_only_from_data_of_the_day(settings, real):
    path = settings(text=PLAIN.replace('"league"', '"champions-league"'))
    matches = dc.read_matches(*(real / "data" / "openfootball" / "cups").glob("cl-*.txt"))
    folder, scores = path.with_name("site") / "champions-league", matches.filter(regex="goals|pens").columns

    matches.to_csv(path.with_name("results.csv"), index=False)
    dc.update(path, "2026-03-20")
    assert pd.read_csv(folder / "coming.csv").empty
    through = pd.read_csv(folder / "chances.csv").query("event == 'quarter_final' and status == 'certain'")
    quarter_finals = matches.query("'2026-04-01' < date < '2026-04-20'")
    assert set(through.team) == set(quarter_finals.home_team)
    assert "after extra time" in (folder / "index.html").read_text("utf-8")

    current = pd.concat([matches.query("date < '2026-03-20'"), quarter_finals.drop(columns=scores)])
    current.to_csv(path.with_name("results.csv"), index=False)
    dc.update(path, "2026-03-20")
    assert sorted(pd.read_csv(folder / "coming.csv").home_team) == sorted(quarter_finals.home_team)


def test_a_record_of_format_1_is_added_to_and_any_other_file_is_left_alone(settings):
    path = settings()
    folder = shutil.copytree(Path(__file__).with_name("format_1"), path.parent / "record")
    before = contents(folder)
    site = dc.update(path, "2025-09-05").site
    assert all(
        content != contents(folder)[name] and contents(folder)[name].startswith(content)
        for name, content in before.items()
    )
    assert "Forecasts of 4 matches" in (site / "record.html").read_text("utf-8")
    for content, words in {
        before["matches.csv"].replace(b"\n1,", b"\n2,"): "later release",
        b"my,own\n1,2\n": "columns of a record",
    }.items():
        (folder / "matches.csv").write_bytes(content)
        with pytest.raises(dc.BayesDCError, match=words):
            dc.update(path, "2025-09-12")
        assert (folder / "matches.csv").read_bytes() == content


def test_names_that_look_like_formulas_or_missing_values_come_back_from_the_record(tmp_path):
    day, teams = pd.Timestamp("2025-01-01"), ["=1+1", "NA", "0907", 'Vale, "East"']
    stamp = {"written_at": day, "competition": "x", "as_of": day, "late": False, "model": "m", "inputs": "0001"}
    Record(tmp_path).append(
        "ratings", pd.DataFrame({"team": teams, "rating": 0.5, "lower": 0.0, "upper": 1.0, **stamp})
    )
    assert list(Record(tmp_path).read("ratings").team) == teams
    assert ",'=1+1," in (tmp_path / "ratings.csv").read_text()


def test_the_folder_keeps_the_users_files_and_recovers_from_a_kill_between_its_two_renames(tmp_path):
    site = tmp_path / "site"
    SiteFolder(site).replace({"index.html": b"old", "gone/index.html": b"old"})
    (site / "notes.txt").write_text("mine")
    site.rename(tmp_path / ".site.old")
    SiteFolder(site).replace({"index.html": b"new"})
    assert contents(site).keys() == {"index.html", "notes.txt", "files.json"}
    with pytest.raises(dc.BayesDCError, match=r"holds notes\.txt"):
        SiteFolder(site).replace({"notes.txt": b"ours"})
    assert contents(site)["notes.txt"] == b"mine"


def test_a_second_update_at_once_and_a_site_around_the_settings_are_refused(settings):
    path = settings()
    with FileLock(path.with_name(".site.lock")), pytest.raises(dc.BayesDCError, match="is running"):
        dc.update(path)
    with pytest.raises(dc.BayesDCError, match="replaced whole"):
        dc.update(settings(text='site = "."\n' + PLAIN))


def test_card_and_backtest_take_the_same_file(settings, monkeypatch):
    league = dc.example_league(teams=6, seasons=3)
    path = settings('odds = "odds.csv"\naliases = {Corvane = "Corvane Town"}\nmodel = {half_life_days = 200}')
    monkeypatch.chdir(path.parent)
    played, odds = league.matches.query("date < '2025-10-04'"), league.odds(home_bias=0.1)
    played.to_csv("results.csv", index=False)
    odds.query("date < '2025-10-04'").to_csv("odds.csv", index=False)
    odds.query("'2025-10-03' < date < '2025-10-05' and timing == 'early'").to_csv("fixtures.csv", index=False)
    assert main(["backtest", "forecasts.toml", "--every", "YS", "-o", "record.nc"]) == 0
    saved, own = dc.load_backtest("record.nc"), dc.backtest(path, every="YS")
    pd.testing.assert_frame_equal(saved.scores(), own.scores())
    assert saved.settings.models["model"]["half_life_days"] == 200 and len(saved.quotes)

    assert (
        main(["card", "forecasts.toml", "--fixtures", "fixtures.csv", "--backtest", "record.nc", "-o", "card.csv"]) == 0
    )
    table = dc.card(path, "fixtures.csv", backtest=saved).table()
    assert list(pd.read_csv("card.csv").probability) == pytest.approx(list(table.probability))
    assert "Corvane Town" in {*table.home_team, *table.away_team}
