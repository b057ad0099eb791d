"""Files of other shapes: divisions below, short histories, and ratings against the league as it is now."""

import numpy as np
import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.data.seasons import label

pytestmark = pytest.mark.filterwarnings("ignore::bayes_dc.BayesDCWarning")

SIZE, DIVISIONS, YEARS = 12, ("Zenith", "Apex", "Middle"), range(2020, 2025)  # the names give no order away
TEAMS = ["home_team", "away_team"]
BEFORE_THE_SEASON, AFTER_A_ROUND = "2024-08-01", "2024-09-02"


def rounds(clubs):
    """A double round robin, by the circle method."""
    for turn in range(2 * (len(clubs) - 1)):
        order = [clubs[0], *np.roll(clubs[1:], turn)]
        yield [(one, other)[:: (-1) ** turn] for one, other in zip(order[: len(clubs) // 2], order[::-1], strict=False)]


@pytest.fixture(scope="module")
def pyramid():
    """Five seasons of three divisions, with three clubs up and three down by goal difference."""
    rng = np.random.default_rng(3)
    clubs = np.array([f"Club {number:02}" for number in range(3 * SIZE)])
    strength, seasons = dict(zip(clubs, np.linspace(0.5, -0.5, len(clubs)), strict=True)), []
    for year in YEARS:
        rows = [
            (pd.Timestamp(year, 9, 1) + pd.Timedelta(days=11 * turn), name, year, *pair)
            for name, members in zip(DIVISIONS, clubs.reshape(3, -1), strict=True)
            for turn, pairs in enumerate(rounds(members))
            for pair in pairs
        ]
        season = pd.DataFrame(rows, columns=["date", "competition", "year", *TEAMS])
        lead = season["home_team"].map(strength) - season["away_team"].map(strength)
        season["home_goals"], season["away_goals"] = rng.poisson(np.exp([0.4 + lead, 0.15 - lead]))
        margin = season["home_goals"] - season["away_goals"]
        record = margin.groupby(season["home_team"]).sum() - margin.groupby(season["away_team"]).sum()
        clubs = np.concatenate([record[members].sort_values().index[::-1] for members in clubs.reshape(3, -1)])
        for edge in (SIZE, 2 * SIZE):
            clubs[edge - 3 : edge + 3] = clubs[edge - 3 : edge + 3][::-1].copy()
        seasons.append(season)
    return pd.concat(seasons, ignore_index=True)


def top(pyramid, since=2023):
    return pyramid.query("competition == 'Zenith' and year >= @since")


def with_last_below(pyramid):
    return pd.concat([top(pyramid), pyramid.query("competition == 'Apex' and year == 2023")])


def clubs_of(pyramid, year):
    return set(top(pyramid).query("year == @year")["home_team"])


def promoted(pyramid):
    return sorted(clubs_of(pyramid, 2024) - clubs_of(pyramid, 2023))


def fitted(matches, as_of=None, model=None):
    return dc.fit(matches.drop(columns="year"), model, as_of=as_of, method="laplace", draws=50)


def strengths(fit):
    return fit.ratings().set_index("team")["strength"]


@pytest.mark.parametrize("as_of", [BEFORE_THE_SEASON, AFTER_A_ROUND])
@pytest.mark.parametrize("labelled", [True, False])
def test_the_champions_of_the_division_below_are_not_taken_for_contenders(pyramid, as_of, labelled):
    matches = with_last_below(pyramid)
    fit = fitted(matches if labelled else matches.drop(columns="competition"), as_of)
    assert (strengths(fit)[promoted(pyramid)] < 0).all()
    assert -np.diff(fit.leagues()["strength"]) == pytest.approx([0.36], abs=0.15)
    assert set(fit.ranks()["team"]) == clubs_of(pyramid, 2024)


def test_one_match_in_its_new_division_moves_a_club_little(pyramid):
    before, after = (strengths(fitted(with_last_below(pyramid), day)) for day in (BEFORE_THE_SEASON, AFTER_A_ROUND))
    assert abs((after - before)[promoted(pyramid)].mean()) < 0.05


def test_next_seasons_teams_or_fixtures_tell_the_order_that_the_results_cannot(pyramid):
    matches = with_last_below(pyramid)
    told, untold = fitted(matches, BEFORE_THE_SEASON), fitted(matches.query("year == 2023"), BEFORE_THE_SEASON)
    assert "Apex below Zenith" in " ".join(told.describe())
    assert "below" not in " ".join(untold.describe())

    opening = told.fixtures[TEAMS][: SIZE // 2]
    with pytest.warns(dc.BayesDCWarning, match="Apex below Zenith"):
        prices = untold.predict(opening).prices(["1x2"])["probability"]
    np.testing.assert_allclose(prices, told.predict(opening).prices(["1x2"])["probability"], atol=0.01)
    table = dc.simulate(untold, "league", teams=clubs_of(pyramid, 2024), division="Zenith", n=1000).table()
    assert table.query("event == 'champion'").set_index("team")["probability"][promoted(pyramid)].sum() < 0.1


def test_on_the_day_after_a_season_named_teams_are_those_of_the_next(pyramid):
    fit = fitted(top(pyramid).query("year == 2023"))
    simulation = dc.simulate(fit, "league", teams=clubs_of(pyramid, 2024), new_teams=promoted(pyramid), n=100)
    assert "0 of 132 matches" in simulation.notes()[0]


def test_three_divisions_are_steps_down_even_after_saving(pyramid, tmp_path):
    fit = fitted(pyramid.query("year >= 2023"), BEFORE_THE_SEASON)
    loaded = dc.load(fit.save(tmp_path / "fit.nc"))
    assert list(loaded.leagues()["league"]) == list(DIVISIONS)
    assert loaded.leagues()["strength"].tolist() == pytest.approx([0, -0.33, -0.67], abs=0.12)
    pd.testing.assert_frame_equal(loaded.ratings(), fit.ratings())
    pd.testing.assert_frame_equal(loaded.refit(fit.as_of).at_mode().ratings(), fit.at_mode().ratings(), atol=1e-4)


def test_next_seasons_promotions_change_no_forecast_in_this_one(pyramid):
    matches = with_last_below(pyramid)
    whole, cut = (fitted(each, "2024-04-01").at_mode() for each in (matches, matches.query("year == 2023")))
    np.testing.assert_allclose(whole.rates(cut.fixtures).home, cut.rates(cut.fixtures).home)


def test_the_choices_of_a_fit_give_it_again_and_a_scale_that_is_set_is_every_teams(pyramid):
    matches = with_last_below(pyramid)
    fit = fitted(matches, AFTER_A_ROUND)
    pd.testing.assert_frame_equal(fitted(matches, AFTER_A_ROUND, fit.model).ratings(), fit.ratings())
    own = fitted(matches, AFTER_A_ROUND, dc.Model(priors=dc.Priors(0.3, 0.3, correlation=1)))
    np.testing.assert_allclose(own._recipe.design(own._data).prior["strength_sd"], 0.3)


def test_a_quarter_of_a_season_gives_favourites_their_true_chance():
    rng, given, true = np.random.default_rng(0), [], []
    rows = [(turn, *pair) for turn, pairs in enumerate(rounds(np.arange(20))) for pair in pairs]
    pairs = pd.DataFrame(rows, columns=["round", *TEAMS])
    dates = pd.Timestamp("2024-08-10") + pd.to_timedelta(7 * pairs.pop("round"), "D")
    for _ in range(20):
        strength = rng.normal(0, 0.22, 20)
        lead = strength[pairs["home_team"]] - strength[pairs["away_team"]]
        rates = np.exp([0.4 + lead, 0.15 - lead])
        season = ("Club " + pairs.astype(str)).assign(date=dates, year=2024)
        season["home_goals"], season["away_goals"] = rng.poisson(rates)
        home, away, _ = fitted(season[:100]).rates(season)
        is_favourite = np.log(home / away).mean(axis=1) > 0.7
        given += list(np.log(home / away).mean(axis=1)[is_favourite])
        true += list(np.log(rates[0] / rates[1])[is_favourite])
    assert np.mean(given) == pytest.approx(np.mean(true), rel=0.1)


def test_a_promoted_club_is_no_better_known_than_the_rest(pyramid):
    ratings = fitted(top(pyramid), AFTER_A_ROUND).ratings().query("current").set_index("team")
    width = ratings["strength_upper"] - ratings["strength_lower"]
    assert width[promoted(pyramid)].mean() > 0.9 * width.drop(promoted(pyramid)).mean()


def test_only_a_short_history_is_said_to_be_short(pyramid):
    said = ["Five seasons" in " ".join(fitted(top(pyramid, since)).describe()) for since in (2024, 2020)]
    assert said == [True, False]


@pytest.mark.parametrize(("since", "below"), [(2020, False), (2024, False), (2023, True)])
def test_zero_is_the_average_of_todays_top_division(pyramid, since, below):
    fit = fitted(pyramid.query("year >= @since") if below else top(pyramid, since), "2025-02-01")
    now = sorted(clubs_of(pyramid, 2024))
    np.testing.assert_allclose(fit.rating_draws(now).attack.mean(axis=0), 0, atol=1e-9)
    assert fit.ratings()["current"].is_monotonic_decreasing
    assert len(fit.ranks()) == fit.ratings()["current"].sum() == (3 * SIZE if below else SIZE)


@pytest.mark.parametrize(("top_matches", "lower_matches"), [(0, SIZE // 2), (1, SIZE // 2), (3, 2), (SIZE // 2, 1)])
def test_each_division_has_its_size_in_a_seasons_opening_days(pyramid, top_matches, lower_matches):
    new = pyramid.query("year == 2024")
    upper, lower = new.query("competition == 'Zenith'")[:top_matches], new.query("competition == 'Apex'")
    lower = lower[:lower_matches].assign(date=pd.Timestamp("2024-08-25"))
    fit = fitted(pd.concat([pyramid.query("year in (2022, 2023) and competition in ('Zenith', 'Apex')"), lower, upper]))
    league = fit.ratings().query("current").set_index("team")["league"]
    assert (league == "Zenith").sum() == (league == "Apex").sum() == SIZE
    assert (league[lower[TEAMS].to_numpy().ravel()] == "Apex").all()
    if lower_matches == SIZE // 2:  # which shows who came down, and so who went up
        assert set(league.index[league == "Zenith"]) == clubs_of(pyramid, 2024)


def test_a_division_that_plays_on_after_the_one_above_is_still_current(pyramid):
    matches = pyramid.query("year >= 2023 and competition in ('Zenith', 'Apex')")
    last = matches.query("year == 2023 and competition == 'Apex'").index[-SIZE // 2 :]
    matches.loc[last, "date"] = pd.Timestamp("2024-05-15")
    assert len(fitted(matches, "2024-05-14").ranks()) == 2 * SIZE


def test_a_new_seasons_fixtures_need_no_dates(pyramid):
    results, fixtures = top(pyramid, 2021).query("year < 2024"), top(pyramid, 2024)[["competition", "year", *TEAMS]]
    with_list, without = (fitted(each, BEFORE_THE_SEASON) for each in (pd.concat([results, fixtures]), results))
    new = clubs_of(pyramid, 2024) - set(without.teams)
    assert set(with_list.ranks()["team"]) == clubs_of(pyramid, 2024) - new
    assert list(label(pd.concat([results, fixtures]))["season"].unique()[-2:]) == ["2023/24", "2024/25"]
    for fit, given in (with_list, None), (without, fixtures):
        table = dc.simulate(fit, "league", fixtures=given, new_teams=new, n=10).standings()
        assert set(table["team"]) == clubs_of(pyramid, 2024)
        assert not table["played"].any()


def test_an_opening_match_is_no_league_of_two(pyramid):
    with pytest.raises(dc.BayesDCError, match="only 2 have a match in this one"):
        dc.simulate(fitted(top(pyramid)[: SIZE * (SIZE - 1) + 1]), "league", n=10)


def test_a_visitor_in_a_play_off_has_no_rank(pyramid):
    season = top(pyramid, 2024)
    play_off = season.tail(1).assign(date=season["date"].max() + pd.Timedelta(days=5), away_team="Wexcombe")
    assert set(fitted(pd.concat([season, play_off])).ranks()["team"]) == clubs_of(pyramid, 2024)


def test_the_history_ends_at_the_ratings_and_an_adjustment_moves_one_team(pyramid):
    fit = fitted(top(pyramid, 2021))
    last = dc.diagnostics.rating_history(fit, points=2).groupby("team")["strength"].last()
    np.testing.assert_allclose(last[strengths(fit).index], strengths(fit), atol=0.01)
    moved = strengths(fit.adjust(attack={"Club 00": 0.2})) - strengths(fit)
    assert moved["Club 00"] == pytest.approx(0.1)
    np.testing.assert_allclose(moved.drop("Club 00"), 0, atol=1e-9)


def test_after_an_opening_match_a_club_leaves_only_to_make_room(pyramid):
    ranked = set(fitted(top(pyramid)[: SIZE * (SIZE - 1) + 1]).ranks()["team"])
    assert len(ranked) == SIZE
    assert clubs_of(pyramid, 2023) - ranked <= clubs_of(pyramid, 2023) - clubs_of(pyramid, 2024)


def test_a_nation_that_has_stopped_playing_is_not_ranked():
    matches = dc.example_league(teams=10, seasons=4).matches
    matches["date"] = pd.Timestamp("2010-01-01") + pd.to_timedelta(40 * matches["date"].rank(method="dense"), "D")
    gone = matches["home_team"].iloc[0]
    matches = matches[(matches["date"] < "2012") | ~matches[TEAMS].eq(gone).any(axis=1)]
    fit = dc.fit(matches, method="laplace", draws=50)
    assert set(fit.teams) - set(fit.ranks()["team"]) == {gone}


def is_taken_for_lower(fit):
    return "for a lower division" in " ".join(fit.describe())


def test_a_division_is_known_for_a_lower_one_by_the_clubs_that_leave_it_both_ways(pyramid, tmp_path):
    alone = {name: fitted(rows, AFTER_A_ROUND) for name, rows in pyramid.query("year >= 2023").groupby("competition")}
    assert {name for name, fit in alone.items() if is_taken_for_lower(fit)} == {"Apex"}
    assert alone["Apex"].model.priors.newcomer.mean == 0 > alone["Zenith"].model.priors.newcomer.mean
    assert is_taken_for_lower(dc.load(alone["Apex"].save(tmp_path / "fit.nc")))


def test_with_the_division_below_a_lower_one_its_unknown_clubs_have_come_down(pyramid):
    fit = fitted(pyramid.query("year >= 2023 and competition != 'Zenith'"), AFTER_A_ROUND)
    relegated = sorted(clubs_of(pyramid, 2023) - clubs_of(pyramid, 2024))
    assert strengths(fit)[relegated].mean() > 0.05


@pytest.mark.parametrize(("teams", "neutral", "lower"), [(20, False, False), (24, False, True), (24, True, False)])
def test_a_few_rounds_show_a_lower_division_by_its_size_and_no_finals_pass_for_one(teams, neutral, lower):
    matches = dc.example_league(teams=teams, seasons=1).matches[: 2 * teams].assign(neutral=neutral, year=0)
    assert is_taken_for_lower(fitted(matches)) == lower


def test_a_league_that_grows_is_no_lower_division():
    matches = dc.example_league(teams=16, seasons=2).matches.assign(year=0)
    founders = sorted(set(matches["home_team"]))[:10]
    assert not is_taken_for_lower(fitted(matches[(matches.index >= 240) | matches[TEAMS].isin(founders).all(axis=1)]))


def test_a_lower_division_forgets_more_in_the_summer_unless_one_off_season_is_set(pyramid):
    def lower_over_upper(**settings):
        fit = fitted(pyramid.query("year >= 2023"), AFTER_A_ROUND, dc.Model(long_memory=0, **settings))
        weight = pd.Series(fit.weights).groupby(fit.matches["competition"].to_numpy()).first()
        return weight["Apex"] / weight["Zenith"], fit.model

    ratio, model = lower_over_upper()
    assert ratio == pytest.approx(0.5 ** (model.off_season_days / model.half_life_days), rel=0.01)
    assert lower_over_upper(off_season_days=200)[0] == lower_over_upper(half_life_days=300)[0] == 1
    assert lower_over_upper(half_life_days=300, lower_off_season_days=300)[0] == pytest.approx(0.5)


def test_real_divisions_alone_are_told_apart(real):
    clubs = dc.read_matches(real / "data/clubs_1993_2025.csv.gz").query("date >= '2019-07-20'").assign(year=0)
    lower = {name for name, rows in clubs.groupby("competition") if is_taken_for_lower(fitted(rows))}
    assert lower == {"E1", "E2", "E3", "SP2", "D2", "I2", "F2"}


@pytest.mark.parametrize("fault", ["a misspelt name", "a missing season", "22 clubs"])
def test_a_top_division_stays_one(real, fault):
    england = dc.read_matches(real / "data/clubs_1993_2025.csv.gz").query("competition == 'E0'")
    years = {"a misspelt name": [2023], "a missing season": [2021, 2023], "22 clubs": [1993, 1994]}[fault]
    matches = england[england["season"].astype(int).isin(years)].assign(year=0).reset_index(drop=True)
    if fault == "a misspelt name":
        matches.loc[[40, 90], "home_team"] = ["Hatters", "Gunners"]
    assert not is_taken_for_lower(fitted(matches))


def newcomer_means(fit):
    """By league, the prior mean of its newcomers' strength against its other clubs'."""
    prior, leagues = fit._recipe.design(fit._data).prior, fit.posterior.leagues
    means = pd.Series(prior["team_columns"][:, 0] * prior["team_effect_mean"][0], map(leagues.of_team.get, fit.teams))
    return means[fit._recipe.newcomer].groupby(level=0).mean()


def test_each_league_has_its_own_newcomers_unless_their_prior_is_set(pyramid):
    recent = pyramid.query("year >= 2023")
    abroad = recent.query("competition == 'Apex'").assign(competition="Abroad")
    abroad[TEAMS] += " Abroad"
    matches = pd.concat([recent.query("competition != 'Middle'"), abroad])
    means = newcomer_means(fitted(matches, "2024-12-01"))
    assert means["Abroad"] == 0 > means["Apex"] > -0.08
    stated = dc.Model(priors=dc.Priors(newcomer=dc.Normal(-0.4, 0.1)))
    assert newcomer_means(fitted(matches, "2024-12-01", stated)).tolist() == pytest.approx([-0.4, -0.4])
    lower = recent.query("competition != 'Zenith'")
    lower.loc[lower["year"] == 2024, TEAMS] = lower[TEAMS].replace("Club 35", "Amateurs")
    means = newcomer_means(fitted(lower, "2024-12-01"))
    assert means["Apex"] > 0 > means["Middle"]


def test_without_the_usual_gap_a_lower_division_keeps_its_spread(pyramid):
    fits = [fitted(pyramid, model=dc.Model(priors=dc.Priors(league_sd=sd))) for sd in (0.4, 0.41)]
    spreads = [fit._recipe.design(fit._data).prior["strength_sd"] for fit in fits]
    np.testing.assert_allclose(*spreads, rtol=0.02)


def test_tuning_the_off_season_reaches_a_lower_division(pyramid):
    matches = pyramid.query("competition == 'Apex' and year >= 2022").drop(columns="year")
    settings = {"start": "2024-09-01", "split": "2025-02-01", "every": "QS", "progress": False}
    tuning = dc.tune(matches, grid={"off_season_days": [0, 2000]}, **settings)
    assert np.ptp(tuning.candidates["rps"]) > 1e-3


def test_a_division_stays_a_lower_one_through_its_opening_round(pyramid):
    apex = pyramid.query("competition == 'Apex' and year >= 2022")
    assert all(is_taken_for_lower(fitted(apex[: 2 * SIZE * (SIZE - 1) + played])) for played in range(7))


def test_after_a_files_first_match_a_club_that_has_yet_to_play_is_no_weaker(pyramid):
    fit = fitted(top(pyramid, 2024)[:1].assign(home_goals=1, away_goals=1))
    rates = fit.rates(pd.DataFrame({"home_team": fit.teams, "away_team": "Not yet", "neutral": True}))
    assert np.log(rates.home / rates.away).mean() == pytest.approx(0, abs=0.05)


def test_the_shots_of_a_lone_goalless_match_do_not_count_it_again(league):
    opener = league.matches[:1].assign(home_goals=0, away_goals=0, home_goals_ht=0, away_goals_ht=0, year=0)
    fits = [fitted(opener, model=dc.Model(evidence=evidence)) for evidence in ("goals", "goals,shots")]
    np.testing.assert_allclose(*(fit.rates(opener).home for fit in fits))


@pytest.mark.parametrize("as_of", ["2021-08-01", "2021-10-01", "2022-03-01"])
def test_a_promotion_in_a_later_year_changes_no_forecast(pyramid, as_of):
    matches = pd.concat([top(pyramid, 2020), pyramid.query("competition == 'Apex' and year == 2020")])
    whole, cut = (fitted(each, as_of).at_mode() for each in (matches, matches.query("year <= 2021")))
    np.testing.assert_allclose(whole.rates(cut.fixtures).home, cut.rates(cut.fixtures).home)
