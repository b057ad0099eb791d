"""Line-ups from a file to a price, and both kinds of team news on the command line."""

import io

import numpy as np
import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.cli import main

LINEUP, TEAMS = ["home_lineup", "away_lineup"], ["home_team", "away_team"]
MODEL = dc.Model(match_covariates=("lineup",))
LEAGUE = dc.example_league(teams=8, seasons=3)
MATCHES = LEAGUE.matches[["date", *TEAMS, "home_goals", "away_goals", "neutral", "competition"]]
TODAY = MATCHES["date"].max()
FIXTURE = MATCHES[["date", *TEAMS]].tail(1)
HOME, AWAY = FIXTURE[TEAMS].iloc[0]
RESULTS = MATCHES[MATCHES["date"] < TODAY]


def eleven(team, date, numbers):
    return pd.DataFrame({"date": date, "team": team, "player": [f"José {team} {number}" for number in numbers]})


def invent_starters(seed):
    """Each team has 22 players, of whom the first eleven start most often."""
    rng, chances = np.random.default_rng(seed), np.repeat([0.93, 0.07], 11) / 11
    sides = MATCHES.melt("date", TEAMS)
    rows = [
        (date, team, f"José {team} {number}")
        for date, team in zip(sides["date"], sides["value"], strict=True)
        for number in rng.choice(22, 11, replace=False, p=chances)
    ]
    return pd.DataFrame(rows, columns=["date", "team", "player"])


STARTERS = invent_starters(1)
EARLIER = STARTERS[STARTERS["date"] < TODAY]
RESERVES = pd.concat([eleven(HOME, TODAY, range(8, 19)), eleven(AWAY, TODAY, range(11))])
IS_LAST = (STARTERS["date"] == TODAY) & (STARTERS["team"] == HOME)

pytestmark = pytest.mark.filterwarnings("error::bayes_dc.BayesDCWarning")


def values(starters, matches=MATCHES, **reading):
    return dc.with_lineups(matches, starters, **reading)[LINEUP].to_numpy()


@pytest.fixture(scope="module")
def clean():
    return values(STARTERS)


@pytest.fixture(scope="module")
def fit():
    return dc.fit(dc.with_lineups(RESULTS, EARLIER), MODEL, method="laplace", draws=200)


def test_the_value_is_the_formula_in_the_manual():
    dates = pd.date_range("2025-08-02", periods=8, freq="7D")
    matches = pd.DataFrame({"date": dates, "home_team": "Corvane", "away_team": "Eskholt"})
    usual = [eleven("Corvane", date, range(11)) for date in dates[:-1]]
    found = values([*usual, eleven("Corvane", dates[-1], range(4, 15))], matches)
    assert np.isnan(found[:4]).all()
    assert np.isnan(found[:, 1]).all()
    assert found[4:, 0] == pytest.approx([0, 0, 0, 0.3 * 4.5 ** (7 / 38) * np.log((0.3 + 7 / 11) / 1.3)])


@pytest.mark.parametrize("seed", range(2))
def test_nothing_after_kick_off_changes_a_value(clean, seed):
    day = MATCHES["date"].sample(random_state=seed).iloc[0]
    other = invent_starters(seed + 2)
    starters = pd.concat([STARTERS[STARTERS["date"] <= day], other[other["date"] > day]])
    matches = MATCHES.assign(home_goals=MATCHES["home_goals"].mask(MATCHES["date"] >= day, 7))
    so_far = MATCHES["date"] <= day
    np.testing.assert_allclose(values(starters, matches)[so_far], clean[so_far], atol=1e-12)
    np.testing.assert_allclose(values(STARTERS[STARTERS["date"] <= day])[so_far], clean[so_far], atol=1e-12)


def test_a_fixture_has_the_same_value_without_the_results(clean):
    assert values(STARTERS, FIXTURE) == pytest.approx(clean[-1:])


def test_a_file_as_people_write_it_gives_the_same_values(clean, tmp_path):
    rows = pd.concat([STARTERS, STARTERS[:30]]).sample(frac=1, random_state=1).reset_index(drop=True)
    rows.loc[::3, "player"] = rows["player"].str.upper().str.replace("É", "E") + " "
    rows.loc[1::6, "player"] = rows["player"].str.replace(r"(\w+) (.*)", r"\2, \1", regex=True)
    rows.loc[2::6, "player"] += " (c)"
    rows.loc[4::12, "player"] += " [GK, C]"
    rows = rows.assign(date=rows["date"].dt.strftime("%d.%m.%Y"), team=rows["team"].replace(HOME, "The Reds"))
    rows.set_axis(["Datum", "Verein", "Spieler"], axis=1).to_csv(tmp_path / "s.csv", sep=";", encoding="cp1252")
    np.testing.assert_allclose(values(tmp_path / "s.csv", aliases={"The Reds": HOME}), clean, atol=1e-12)


@pytest.mark.parametrize(
    ("column", "starter", "substitute"),
    [("Starter", True, False), ("is_sub", 0, 1), ("Position", "DC", "Sub"), ("type", "starting_lineup", "substitutes")],
)
def test_marked_substitutes_are_left_out(clean, column, starter, substitute):
    bench = eleven(HOME, TODAY, range(30, 35)).assign(**{column: substitute})
    np.testing.assert_allclose(values(pd.concat([STARTERS.assign(**{column: starter}), bench])), clean)


def test_unmarked_substitutes_make_an_eleven_unknown():
    with pytest.warns(dc.BayesDCWarning, match=f"14 for {HOME} on {TODAY:%Y-%m-%d}.*substitutes"):
        assert np.isnan(values([STARTERS, eleven(HOME, TODAY, range(30, 33))])[-1, 0])
    with pytest.raises(dc.DataError, match="substitutes"):
        values([STARTERS, STARTERS.assign(player=STARTERS["player"] + " Jr")])


def test_an_eleven_of_ten_is_not_taken_for_a_weak_one():
    ten, whole = (values([EARLIER, eleven(HOME, TODAY, range(size))])[-1, 0] for size in (10, 11))
    assert ten == pytest.approx(whole, abs=0.01)


@pytest.mark.parametrize("days", [-1, 1])
def test_dates_of_another_time_zone_find_their_matches(clean, days):
    np.testing.assert_allclose(values(STARTERS.assign(date=STARTERS["date"] + pd.Timedelta(days=days))), clean)


def test_a_line_up_that_fits_no_match_is_named():
    with pytest.warns(dc.BayesDCWarning, match=f"no match: {HOME} on"):
        values(STARTERS.assign(date=STARTERS["date"].mask(IS_LAST, TODAY + pd.Timedelta(days=3))))
    with pytest.warns(dc.BayesDCWarning, match=f"no match: .*{HOME} on"):  # an eleven that was expected the day before
        values([STARTERS, RESERVES.assign(date=TODAY - pd.Timedelta(days=1))], FIXTURE)
    with pytest.warns(dc.BayesDCWarning, match=f"{HOME}.*The Reds.*aliases="):
        values(STARTERS.assign(team=STARTERS["team"].mask(IS_LAST, "The Reds")))
    with pytest.warns(dc.BayesDCWarning, match=f"{AWAY}.*{AWAY} FC.*aliases="):
        values([EARLIER, RESERVES.assign(team=RESERVES["team"] + " FC")], FIXTURE)
    with pytest.warns(dc.BayesDCWarning, match=f"over 200 days .*{HOME} on {TODAY.year + 1}"):
        values([EARLIER, RESERVES[:11].assign(date=TODAY + pd.DateOffset(years=1))], pd.concat([RESULTS, FIXTURE]))
    with pytest.raises(dc.DataError, match=r"none of the matches' teams.*did you mean"):
        values(STARTERS.assign(team=STARTERS["team"] + " FC"))
    with pytest.raises(dc.DataError, match="give the matches a column `date`"):
        values(STARTERS, FIXTURE[TEAMS])
    with pytest.raises(dc.DataError, match="no column for player"):
        values(STARTERS.drop(columns="player"))


def test_other_leagues_and_seasons_are_no_fault(clean):
    abroad = STARTERS.assign(team=STARTERS["team"] + " Abroad")
    np.testing.assert_allclose(values([STARTERS, abroad], MATCHES[40:80]), clean[40:80])


def test_a_second_leagues_starters_leave_the_firsts_values(clean):
    both = pd.concat([MATCHES, MATCHES.assign(**MATCHES[TEAMS] + " Abroad", competition="Abroad")], ignore_index=True)
    found = dc.with_lineups(dc.with_lineups(both, STARTERS), STARTERS.assign(team=STARTERS["team"] + " Abroad"))
    np.testing.assert_allclose(found[LINEUP], np.vstack([clean, clean]))


@pytest.mark.parametrize("since", ["2025-07-01", TODAY])
def test_a_second_call_with_later_starters_alone_changes_no_value(clean, since):
    with pytest.warns(dc.BayesDCWarning, match="values stay"):
        again = values(STARTERS[STARTERS["date"] >= since], dc.with_lineups(MATCHES, STARTERS))
    np.testing.assert_array_equal(again, clean)


def test_a_corrected_eleven_replaces_its_value(clean):
    first = dc.with_lineups(MATCHES, [EARLIER, RESERVES])
    np.testing.assert_allclose(values(STARTERS, first), clean)
    assert first[LINEUP].iloc[-1, 0] < clean[-1, 0]


@pytest.mark.parametrize("blank", [[], ["player_id"], ["player"]])
def test_names_and_ids_are_joined(clean, blank):
    both = STARTERS.assign(player_id=pd.factorize(STARTERS["player"])[0] + 100)
    is_today = both["date"] == TODAY
    np.testing.assert_allclose(values([both[~is_today], both[is_today].drop(columns=blank)]), clean, atol=1e-12)
    some = both.assign(**both[blank].mask(is_today & (both.index % 5 == 0), axis=0))
    np.testing.assert_allclose(values(some), clean, atol=1e-12)


def test_ids_that_tell_nothing_give_way_to_names(clean):
    ids = pd.Series(pd.factorize(STARTERS["player"])[0] + 1)
    for unknown in (0, -1):
        np.testing.assert_allclose(
            values(STARTERS.assign(player_id=ids.mask(ids % 3 == 0, unknown))), clean, atol=1e-12
        )
    numbered = STARTERS.rename(columns={"player": "who"}).assign(player_id=range(len(STARTERS)))
    np.testing.assert_allclose(values(numbered, columns={"who": "player"}), clean, atol=1e-12)


def test_a_users_own_values_are_not_mixed_with_ours():
    with pytest.raises(dc.DataError, match="of your own"):
        values(STARTERS, MATCHES.assign(home_lineup=80.0, away_lineup=70.0))


def test_letters_with_a_stroke_do_not_make_another_player(clean):
    player = (
        STARTERS["player"].str.replace("José", "Łøđı").mask(IS_LAST, STARTERS["player"].str.replace("José", "Lodi"))
    )
    np.testing.assert_allclose(values(STARTERS.assign(player=player)), clean, atol=1e-12)


def test_the_elevens_of_a_rounds_other_matches_are_no_fault(clean):
    assert values(STARTERS, pd.concat([RESULTS, FIXTURE]))[-1] == pytest.approx(clean[-1])


def test_a_missing_season_begins_the_record_again():
    last = STARTERS[STARTERS["date"] > "2025-07"]
    rows = MATCHES["date"] > "2025-07"
    np.testing.assert_allclose(values([STARTERS[STARTERS["date"] < "2024-07"], last])[rows], values(last)[rows])


def test_an_eleven_with_nothing_to_compare_says_so():
    with pytest.warns(dc.BayesDCWarning, match="give the earlier line-ups too"):
        assert np.isnan(values(RESERVES, FIXTURE)).all()
    renamed = STARTERS.assign(player=STARTERS["player"].mask(IS_LAST, STARTERS["player"].str.replace("José", "J.")))
    with pytest.warns(dc.BayesDCWarning, match=f"Hardly a player of {HOME}"):
        assert np.isnan(values(renamed)[-1, 0])


def test_a_shortened_name_in_todays_eleven_is_pointed_out():
    with pytest.warns(dc.BayesDCWarning, match=f"'j {HOME.lower()} 8' may be 'jose {HOME.lower()} 8'"):
        values([EARLIER, RESERVES.replace(f"José {HOME} 8", f"J. {HOME} 8")])


def test_a_mistyped_name_is_pointed_out_and_a_similar_id_is_not():
    names = [
        f"{first} {last}" for first in ("Ansel", "Tomas") for last in ["Brook", "Veld", "Marsh", "Quill", "Dunn", "Ash"]
    ]
    dates = pd.date_range("2025-08-02", periods=6, freq="7D")
    matches = pd.DataFrame({"date": dates, "home_team": "Corvane", "away_team": "Eskholt"})

    def with_last(usual, last):
        players = [*usual * 5, last, *usual[1:]]
        return values(pd.DataFrame({"date": dates.repeat(11), "team": "Corvane", "player": players}), matches)

    for typed in ("Ansel Brok", "Brook Ansel", "9 Ansel Brook", "Brook A", "Ans Brook"):
        with pytest.warns(dc.BayesDCWarning, match=f"'{typed.lower()}' may be 'ansel brook'"):
            with_last(names[:11], typed)
    assert with_last(names[:11], names[11])[-1, 0] < 0
    assert with_last(list(range(12345600, 12345611)), 12345620)[-1, 0] < 0


def test_a_fixture_keeps_the_news_that_the_fit_has_of_it():
    matches = dc.with_motivation(
        pd.concat([RESULTS, FIXTURE.assign(competition=RESULTS["competition"].iloc[0])]), "league"
    )
    model = dc.Model(match_covariates=("lineup", "motivation"))
    fit = dc.fit(dc.with_lineups(matches, [EARLIER, RESERVES]), model, as_of=TODAY, method="laplace", draws=50)
    whole = fit.predict()
    assert whole.fixtures.filter(like="_change_").notna().all(axis=None)
    for forecast in fit.predict(HOME, AWAY), fit.predict(dc.with_lineups(FIXTURE, [EARLIER, RESERVES])):
        np.testing.assert_allclose(forecast.home_rate, whole.home_rate)
    assert fit.predict(HOME, AWAY, home_lineup=0).home_rate.mean() > whole.home_rate.mean()
    for other in (
        lambda: fit.predict(AWAY, HOME),
        lambda: fit.predict(HOME, AWAY, neutral=True),
        lambda: fit.predict(HOME, AWAY, competition="Cup"),
        lambda: fit.predict(FIXTURE.assign(date=TODAY + pd.Timedelta(days=90))),
    ):
        with pytest.warns(dc.BayesDCWarning, match="no column for lineup, motivation"):
            assert other().fixtures.filter(like="_change_").isna().all(axis=None)


def test_a_forecast_says_what_its_elevens_changed(fit, tmp_path):
    fit = dc.load(fit.save(tmp_path / "fit.nc"))
    usual, known = (fit.predict(dc.with_lineups(FIXTURE, starters)) for starters in (EARLIER, [EARLIER, RESERVES]))
    home, _, away = known.prices()["probability"] - usual.prices()["probability"]
    assert home < -0.02 < 0.02 < away
    assert known.fixtures["lineup_change_home"][0] == pytest.approx(home)
    sentence = f"{HOME} v {AWAY}. Line-ups: home win {100 * home:+.1f} points, away win {100 * away:+.1f}"
    assert sentence in repr(known)
    assert sentence in known._repr_html_()
    assert "Line-ups" not in repr(usual)
    assert (usual.home_rate == fit.predict(FIXTURE.assign(home_lineup=0.0, away_lineup=0.0)).home_rate).all()


@pytest.mark.parametrize(
    ("name", "own"),
    [
        ("lineup", lambda u: 0.4 * u),
        ("lineup", lambda u: 70 + 10 * u),
        ("lineup", lambda u: 4 * u - 2),
        ("motivation", lambda u: u.round()),
        ("motivation", lambda u: -u.round()),
    ],
)
def test_a_users_own_column_of_the_same_name_is_fitted_as_any_other(name, own):
    home, away = own(np.random.default_rng(1).random((2, len(MATCHES))))
    named, other = (
        dc.fit(
            MATCHES.assign(**{f"home_{each}": home, f"away_{each}": away}),
            dc.Model(match_covariates=(each,)),
            method="laplace",
            draws=10,
        )
        for each in (name, "mine")
    )
    assert list(named.effects()["mean"]) == pytest.approx(list(other.effects()["mean"]))


def test_a_value_on_another_scale_is_not_priced_by_the_measured_prior(fit):
    assert "measured prior" in " ".join(fit.describe())
    with pytest.warns(dc.BayesDCWarning, match="80 counts as missing"):
        forecast = fit.predict(FIXTURE.assign(home_lineup=80.0, away_lineup=np.nan))
    assert forecast.fixtures["lineup_change_home"][0] == 0


def test_real_line_ups_bring_a_first_season_nearer_the_close(real):
    file = real / "data" / "football-data" / "2324" / "E0.csv"
    matches = dc.with_lineups(file, real / "data" / "starters.csv.gz")
    fits = [dc.fit(matches, model, as_of="2024-03-01", method="laplace", draws=50) for model in (None, MODEL)]
    close = dc.Forecast.from_odds(dc.read_odds(file), "Pinnacle").prices()
    misses = []
    for each in fits:
        both = each.predict().prices().merge(close, on=["date", *TEAMS, "selection"])
        misses.append(np.square(both["probability_x"] - both["probability_y"]).mean())
    assert misses[1] < misses[0]


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fixtures = MATCHES.loc[MATCHES["date"] == TODAY, ["date", *TEAMS]]
    results, odds = (table[table["date"] > "2025-07"] for table in (RESULTS, LEAGUE.odds()))
    files = {"results": results, "starters": EARLIER, "today": RESERVES, "fixtures": fixtures, "odds": odds}
    for name, table in files.items():
        table.to_csv(f"{name}.csv", index=False)

    def run(line, status=0):
        assert main(line.split()) == status, capsys.readouterr().err
        return capsys.readouterr()

    return run


PAST_NEWS = "--starters starters.csv --motivation league --meetings 2"
NEWS = f"{PAST_NEWS} --starters today.csv"


def test_the_command_line_prices_team_news_as_python_does(run):
    run(f"fit results.csv {PAST_NEWS} --method laplace --draws 50 -o news.nc")
    unplayed = MATCHES.assign(**MATCHES[["home_goals", "away_goals"]].where(MATCHES["date"] < TODAY)).tail(56)
    table = dc.with_motivation(dc.with_lineups(unplayed, [EARLIER, RESERVES]), "league", meetings=2)
    assert table.iloc[-1].filter(regex="_(lineup|motivation)").notna().all()
    expected = list(dc.load("news.nc").predict(table.tail(1)).prices()["probability"])
    for fixtures in ("fixtures.csv", f"{HOME} {AWAY}"):
        printed = run(f"price news.nc {fixtures} {NEWS} --format csv")
        assert list(pd.read_csv(io.StringIO(printed.out))["probability"][-3:]) == pytest.approx(expected)
        assert f"{HOME} v {AWAY}. Line-ups: home win -" in printed.err
        assert f"{HOME} v {AWAY}. Motivation: " in printed.err
    assert "Line-ups: home win -" in run(f"compare news.nc odds.csv {NEWS}").out


def test_a_fit_without_team_news_cannot_price_it(run):
    run("fit results.csv --method laplace --draws 10 -o plain.nc")
    assert "made without --starters" in run(f"price plain.nc fixtures.csv {NEWS}", status=1).err


def test_backtests_tuning_and_the_card_take_team_news(run):
    run(f"backtest results.csv --odds odds.csv {PAST_NEWS} --start 2025-11-01 -o record.nc")
    assert list(dc.load_backtest("record.nc").settings.models["model"]["match_covariates"]) == ["lineup", "motivation"]
    run(f"tune results.csv {PAST_NEWS} --start 2025-10-20 --try half_life_days=100,400 -o tuned.toml")
    assert "lineup" in run("fit results.csv --model tuned.toml", status=1).err
    printed = run(f"card results.csv --fixtures fixtures.csv --odds odds.csv --backtest record.nc {NEWS}").out
    assert "Line-ups: home win -" in printed
    assert "Motivation: " in printed
