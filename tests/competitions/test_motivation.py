from functools import cache

import numpy as np
import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.data.columns import GOALS, MATCH

BOTH = ["home_motivation", "away_motivation"]
MODEL = dc.Model(match_covariates=("motivation",))
QUICK = {"method": "laplace", "draws": 50, "chains": 1}


@cache
def season(teams=20, seasons=1, seed=1):
    """Weekly rounds, each spread from Friday to Monday."""
    matches = dc.example_league(teams, seasons, seed=seed).matches[[*MATCH, *GOALS, "neutral"]]
    return matches.assign(date=matches["date"] + pd.to_timedelta(np.arange(len(matches)) % 4 - 1, "D"))


def unplayed_from(matches, day):
    return matches.assign(**{name: matches[name].where(matches["date"] < day) for name in GOALS})


def changed_from(matches, day):
    goals = np.random.default_rng(2).poisson(1.4, (2, len(matches)))
    return matches.assign(
        **{name: matches[name].where(matches["date"] < day, new) for name, new in zip(GOALS, goals, strict=True)}
    )


def by_team(matches):
    return dict(zip(matches[["home_team", "away_team"]].to_numpy().flat, matches[BOTH].to_numpy().flat, strict=True))


def points(matches):
    margin = np.sign(matches["home_goals"] - matches["away_goals"]).to_numpy(int)
    won = pd.Series(np.take([1, 3, 0], [margin, -margin]).ravel())
    return won.groupby(np.r_[matches["home_team"], matches["away_team"]]).sum().sort_values(ascending=False)


@pytest.fixture(scope="module")
def matches():
    return dc.with_motivation(season(), "premier-league")


def test_on_the_last_day_only_a_side_within_reach_of_a_line_is_motivated(matches):
    table, values = points(matches[:-10]), by_team(matches[-10:])
    for place, (team, total) in enumerate(table.items()):
        gaps = {line: abs(total - table.iloc[line if place < line else line - 1]) for line in (1, 2, 3, 4, 5, 6, 17)}
        if min(gaps.values()) > 3:
            assert values[team] == -1
        if min(gaps[1], gaps[4], gaps[17]) < 2:
            assert values[team] > -0.1
    assert min(values.values()) == -1 < -0.1 < max(values.values())
    assert (matches[BOTH][:280] == 0).all(axis=None)
    assert matches[BOTH].stack().between(-1, 0).all()
    pd.testing.assert_frame_equal(matches.drop(columns=BOTH), season())


def test_no_result_or_row_from_its_day_on_changes_a_value(matches):
    plain, day = season(), matches["date"][331]
    for other in changed_from(plain, day), unplayed_from(plain, day), unplayed_from(plain, day).query("date <= @day"):
        found = dc.with_motivation(other, "premier-league").query("date <= @day")[BOTH]
        assert found.to_numpy().tobytes() == matches.query("date <= @day")[BOTH].to_numpy().tobytes()


def test_the_next_round_has_values_and_later_ones_have_none(matches):
    live = dc.with_motivation(unplayed_from(matches, matches["date"][350:].min()), "premier-league")
    pd.testing.assert_frame_equal(live[BOTH][:360], matches[BOTH][:360])
    assert live[BOTH][360:].isna().all(axis=None)


def test_an_idle_side_is_likelier_to_lose_and_its_match_has_more_goals(matches, tmp_path):
    fit = dc.fit(matches, MODEL, as_of=matches["date"][370:].min(), **QUICK)
    match = fit.fixtures.take([0, 0])
    forecast = fit.predict(match.assign(home_motivation=[0.0, -1.0], away_motivation=0.0))
    usual, idle = forecast.expected_goals().to_dict("records")
    assert idle["home_rate"] < usual["home_rate"]
    assert idle["away_rate"] > 1.2 * usual["away_rate"]
    assert idle["total_rate"] > usual["total_rate"]
    pd.testing.assert_frame_equal(dc.load(fit.save(tmp_path / "fit.nc")).predict().prices(), fit.predict().prices())


@pytest.mark.filterwarnings("ignore:Premier League was over")
def test_no_forecast_from_an_earlier_day_sees_later_results(matches):
    day = matches["date"][330:].min() + pd.Timedelta(days=2)  # a Sunday
    other = dc.with_motivation(changed_from(matches, day), "premier-league")
    assert not other[BOTH][340:350].equals(matches[BOTH][340:350])

    def forecasts(table):
        fit, latest = dc.fit(table, MODEL, as_of=day, **QUICK), dc.fit(table, MODEL, **QUICK)
        rest = table[table["date"] >= day]
        yield fit.predict().prices("1x2")
        yield latest.refit(day, 50).fixtures
        yield dc.simulate(fit, "premier-league", n=500, fixtures=rest).table()
        yield dc.chances_over_time(latest, "premier-league", dates=[day], n=500).simulations[0].table()
        yield dc.backtest(table, MODEL, start=day, every="60D").predictions[["p_home", "p_over"]]

    for ours, theirs in zip(forecasts(matches), forecasts(other), strict=True):
        pd.testing.assert_frame_equal(ours, theirs)


def test_a_side_keeps_its_motivation_for_a_week_after_a_fit(matches):
    day = matches["date"][350:].min() + pd.Timedelta(days=2)
    fixtures = dc.fit(matches, MODEL, as_of=day, **QUICK).fixtures
    soon = fixtures["date"] < day + pd.Timedelta(days=7)
    assert by_team(fixtures[soon]).items() <= by_team(matches[350:360]).items()
    assert fixtures[BOTH][soon].min(axis=None) < -0.5
    assert fixtures[BOTH][~soon].isna().all(axis=None)


def test_a_covariate_of_the_users_own_is_left_alone(matches):
    own = matches.assign(home_motivation=np.arange(380) % 5, away_motivation=3)
    fit = dc.fit(own, MODEL, as_of=own["date"][330:].min(), **QUICK)
    assert fit.fixtures[BOTH].to_numpy().tolist() == own[BOTH][330:].to_numpy().tolist()


def test_a_deduction_counts_from_its_date(matches):
    table, day = points(matches[:-10]), matches["date"][365]
    team = next(team for team, value in by_team(matches[-10:]).items() if value == -1 and table[team] > table.iloc[10])
    taken = pd.DataFrame({"team": [team], "date": day, "points": table[team] - table.iloc[17]})
    found = dc.with_motivation(matches, "premier-league", deductions=taken)
    assert by_team(found[-10:])[team] > -0.1
    pd.testing.assert_frame_equal(found[:-10], matches[:-10])
    for wrong, cause in (taken.assign(points=-3), "whole number"), (taken.assign(team="Nobody"), "Nobody"):
        with pytest.raises(dc.BayesDCError, match=cause):
            dc.with_motivation(matches, "premier-league", deductions=wrong)


def test_each_league_of_a_file_is_played_alone_in_any_order_of_rows(matches):
    small = season(8, seed=3)
    small = small.assign(home_team=small["home_team"] + " Town", away_team=small["away_team"] + " Town")
    both = pd.concat([season().assign(competition="E0"), small.assign(competition="Other")], ignore_index=True)
    both = both.sample(frac=1, random_state=1)
    with pytest.raises(dc.BayesDCError, match="none is known as La Liga"):
        dc.with_motivation(both, "la-liga")
    found = dc.with_motivation(dc.with_motivation(both, "league"), "premier-league").sort_index()
    np.testing.assert_array_equal(found[BOTH][:380], matches[BOTH])
    np.testing.assert_array_equal(found[BOTH][380:], dc.with_motivation(small, "league")[BOTH])
    assert found[BOTH][380:].min(axis=None) < -0.5


def test_a_season_that_the_rules_do_not_fit_is_named_and_the_rest_are_kept(matches):
    old = season(18, seasons=2)[:306]
    with pytest.warns(dc.BayesDCWarning, match="2024/25: Premier League takes 20 teams"):
        found = dc.with_motivation(pd.concat([old, season()], ignore_index=True), "premier-league")
    assert found[BOTH][:306].isna().all(axis=None)
    np.testing.assert_array_equal(found[BOTH][306:], matches[BOTH])
    with pytest.raises(dc.BayesDCError, match="takes 20 teams"):
        dc.with_motivation(old, "premier-league")


@pytest.mark.parametrize(
    ("rows", "competition"), [(7, "premier-league"), (7, "league"), (30, "league"), (200, "league")]
)
def test_a_season_that_has_just_begun_or_stops_early_has_usual_matches(rows, competition):
    assert (dc.with_motivation(season()[:rows], competition)[BOTH] == 0).all(axis=None)


def test_fixtures_alone_are_refused_if_they_may_be_the_last():
    fixtures = season()[["date", "home_team", "away_team"]]
    with pytest.raises(dc.BayesDCError, match="no results"):
        dc.with_motivation(fixtures[-10:], "premier-league")
    assert (dc.with_motivation(fixtures, "premier-league")[BOTH][:10] == 0).all(axis=None)


def test_a_small_league_that_is_still_on_is_asked_how_long_it_is():
    so_far = season(8)[:44]
    with pytest.raises(dc.BayesDCError, match="meetings=2") as refusal:
        dc.with_motivation(so_far, "league")
    assert "fixtures=" not in str(refusal.value)  # which only a simulation takes
    assert dc.with_motivation(so_far, "league", meetings=2)[BOTH].min(axis=None) < 0
    assert (dc.with_motivation(so_far, "league", meetings=4)[BOTH] == 0).all(axis=None)


def test_a_split_league_counts_the_matches_after_its_split(real):
    matches = dc.read_matches(real / "data" / "smaller_leagues.csv.gz")
    matches = matches.query("competition == 'SUI' and '2023-07-01' < date < '2024-05-26'").sort_values("date")
    found = dc.with_motivation(matches, "swiss-super-league")[BOTH]
    assert (found[:156] == 0).all(axis=None)
    assert -0.6 <= found[192:198].min(axis=None) < 0  # the last round before the split, with five more to come
    assert found[222:228].min(axis=None) == -1

    # These results give other groups, which the later matches do not fit. That spoils nothing earlier.
    with pytest.warns(dc.BayesDCWarning, match="No fixture of Swiss Super League fits"):
        other = dc.with_motivation(changed_from(matches, matches["date"].iloc[60]), "swiss-super-league")[BOTH]
    assert other[:198].notna().all(axis=None)
    assert other[222:].isna().all(axis=None)
