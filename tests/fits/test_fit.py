import numpy as np
import pandas as pd
import pytest

import bayes_dc as dc
from tests.golden.figures import fitted


@pytest.fixture(scope="module")
def small(cases):
    return dc.fit(cases / "league_small.csv", dc.Model(np.inf))


def test_ratings_rank_by_results_and_sum_to_zero(small):
    for name in ("attack", "defence"):
        ranked = small.ratings().sort_values(name, ascending=False).team
        assert list(ranked) == ["Dunmarrow", "Corvane", "Brackwater", "Aldervik"]
        assert small.idata.posterior[name].sum("team").to_numpy() == pytest.approx(0, abs=1e-12)


def test_fixtures_do_not_renumber_the_teams(small, cases):
    forecast = small.predict(cases / "fixtures_subset.csv")
    first, second = forecast.grid().to_numpy()
    assert first == pytest.approx(second.T, abs=1e-12)
    assert forecast.prices().probability[0] > 0.5


def test_unknown_teams_are_refused_with_suggestions(small, cases):
    with pytest.raises(dc.BayesDCError, match=r"'Dunmarow' \(did you mean 'Dunmarrow'\?\), 'Eskholt'\."):
        small.predict(cases / "fixtures_unknown_team.csv")


@pytest.mark.parametrize("name", ["small", "league_fit"])
def test_a_new_team_is_marked_and_has_a_wider_band(name, request):
    fit = request.getfixturevalue(name)
    ratings = fit.posterior.ratings([*fit.teams, "Newcomers"])
    spread = sum(ratings).std(axis=1)
    assert spread[-1] > spread[:-1].mean()
    fixtures = pd.DataFrame({"home_team": "Brackwater", "away_team": ["Corvane", "Newcomers"]})
    prices = fit.predict(fixtures, new_teams=["Newcomers"]).prices()
    assert list(prices.new_team) == [False] * 3 + [True] * 3
    alone = fit.predict("Brackwater", "Newcomers", new_teams=["Newcomers"]).prices()
    assert list(alone.upper) == pytest.approx(list(prices.upper[3:]))


def test_unlinked_groups_are_reported(cases):
    with pytest.warns(dc.BayesDCWarning, match=r"\(Aldervik, Brackwater, Corvane\), \(Eskholt, Fenwyke, Garrowby\)"):
        fit = dc.fit(cases / "teams_disconnected.csv", method="laplace")
    with pytest.warns(dc.BayesDCWarning, match="No result links the teams in Corvane v Eskholt"):
        fit.predict("Corvane", "Eskholt")


def test_later_results_change_nothing_and_are_not_kept(league, league_fit):
    later = league.matches.date >= "2026-01-01"
    earlier = dc.fit(league.matches[~later], as_of="2026-01-01", method="laplace")
    assert np.array_equal(earlier._recipe.free, league_fit._recipe.free)
    assert len(league_fit.fixtures) == later.sum()
    assert set(league_fit.fixtures) == {"date", "home_team", "away_team", "neutral", "competition"}


def test_pricing_a_fitted_match_warns_of_hindsight(league_fit):
    with pytest.warns(dc.BayesDCWarning, match="hindsight"):
        league_fit.predict(league_fit.matches.tail(1))


def test_expected_goals_match_the_grid(league):
    forecast = dc.fit(league.matches, dc.Model(game_state=False), method="laplace").predict("Corvane", "Eskholt")
    goals, grid = forecast.expected_goals().iloc[0], forecast.grid()
    assert (grid * grid.home_goals).sum().item() == pytest.approx(goals.home_rate)
    assert goals.home_rate_lower < goals.home_rate < goals.home_rate_upper


def test_names_stay_text_in_jupyter(cases):
    page = dc.fit(cases / "names_awkward.csv", method="laplace")._repr_html_()
    assert "Hythe &amp; Holm &lt;B&gt;" in page
    assert "<B>" not in page


def test_no_unplayed_row_is_lost_in_silence(cases):
    dates = pd.to_datetime(["2024-02-01", None, "2024-05-01"])
    unplayed = pd.DataFrame({"date": dates, "home_team": "Corvane", "away_team": "Aldervik"})
    with pytest.warns(dc.BayesDCWarning, match="1 match before 2024-03-24 has no score"):
        fit = dc.fit(dc.read_matches(cases / "league_small.csv", unplayed), method="laplace")
    assert len(fit.fixtures) == 2


def test_a_fitted_result_under_the_next_days_date_is_hindsight(league):
    fit = dc.fit(league.matches, method="laplace")
    late = league.matches.tail(1).assign(date=fit.as_of)
    with pytest.warns(dc.BayesDCWarning, match="hindsight"), pytest.raises(dc.BayesDCError, match="may have seen"):
        dc.compare(fit.predict(late), league.odds())


def test_a_mistyped_year_is_refused(league):
    matches = league.matches.assign(date=league.matches["date"] - pd.DateOffset(years=20))
    matches.loc[700, "date"] = pd.Timestamp("2025-04-12")
    with pytest.raises(dc.BayesDCError, match="2025-04-12, years after"):
        dc.fit(matches, method="laplace")


def test_odds_and_covariates_that_miss_a_team_are_pointed_out(league):
    odds = league.odds().replace({"Corvane": "Corvane Town"})
    with pytest.warns(dc.BayesDCWarning, match="No odds .* for Corvane"):
        dc.fit(league.matches, dc.Model(evidence="goals,odds"), odds=odds, method="laplace")
    covariates = pd.DataFrame({"team": league.ratings.team + " FC", "value": range(20)})
    with pytest.raises(dc.BayesDCError, match="none of the teams"):
        dc.fit(league.matches, dc.Model(team_covariates="value"), covariates=covariates)


def test_pairs_of_names_are_fixtures(league_fit):
    pairs = league_fit.predict([("Corvane", "Eskholt")]).prices()
    pd.testing.assert_frame_equal(pairs, league_fit.predict("Corvane", "Eskholt").prices())


@pytest.mark.parametrize("label", ["upper", "UPPER", "The Top Flight", None])
def test_a_fixture_keeps_its_leagues_level_under_any_label(label):
    fit = fitted("two divisions")
    fixtures = fit.fixtures[fit.fixtures["competition"] == "Upper"]
    expected = fit.predict(fixtures).prices()["probability"]
    pd.testing.assert_series_equal(fit.predict(fixtures.assign(competition=label)).prices()["probability"], expected)


def test_results_that_stop_early_are_not_passed_off_as_new(league, tmp_path):
    matches = league.matches.copy()
    matches.loc[matches["date"] > "2025-12-01", ["home_goals", "away_goals"]] = pd.NA
    missing = (matches["date"].between("2025-12-01", pd.Timestamp.today().normalize(), "left")).sum()
    with pytest.warns(dc.BayesDCWarning, match=f"{missing} fixtures have no score since 2025-11-29"):
        fit = dc.fit(matches, method="laplace", draws=10)
    fit = dc.load(fit.save(tmp_path / "fit.nc"))
    for shown in (fit, fit.predict(), dc.simulate(fit, "league", n=100)):
        assert "fixtures have no score since 2025-11-29" in " ".join(repr(shown).split())
    assert any(note.startswith("The last result is from 2025-11-29, ") for note in fit.predict().notes())


def test_a_fit_as_of_a_past_day_gives_its_age_and_no_warning(league_fit):
    (note,) = league_fit.predict("Corvane", "Eskholt").notes()
    assert note.startswith("The last result is from 2025-12-27, ")


def test_a_missed_mode_is_shown_with_every_forecast_and_after_saving(league, monkeypatch, tmp_path):
    monkeypatch.setattr("bayes_dc.inference.laplace.maximise", lambda function, start, *_: start)
    with pytest.warns(dc.BayesDCWarning, match="mode did not converge"):
        fit = dc.fit(league.matches, method="laplace", draws=100)
    fit = dc.load(fit.save(tmp_path / "fit.nc"))
    assert "did not reach the posterior mode" in repr(fit.predict(*fit.teams[:2]))
    assert fit.diagnose()["mode"].verdict == "alarm"


def test_a_fit_of_an_earlier_day_says_how_late_its_last_result_was_then(league):
    fit = dc.fit(league.matches, as_of="2026-01-01", method="laplace", draws=10)
    late = (fit.as_of - fit.matches["date"].max()).days
    assert f"days ago, and {late} before the day of this fit." in fit.predict(*fit.teams[:2]).notes()[0]


def test_a_home_match_after_neutral_results_alone_gets_a_warning(league):
    fit = dc.fit(league.matches.assign(neutral=True), method="laplace", draws=10)
    with pytest.warns(dc.BayesDCWarning, match="home advantage comes from the prior alone"):
        fit.predict(*fit.teams[:2])
