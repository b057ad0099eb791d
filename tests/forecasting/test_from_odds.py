import numpy as np
import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.bookmakers.books import Choice, choose_books
from bayes_dc.data.columns import MATCH


def book(home, chances, line=None, over=None, timing="closing", bookmaker="Fair"):
    """Odds with no margin."""
    rows = [("1x2", name, None, 1 / chance) for name, chance in zip(("home", "draw", "away"), chances, strict=False)]
    if line:
        rows += [("total", "over", line, 1 / over), ("total", "under", line, 1 / (1 - over))]
    table = pd.DataFrame(rows, columns=["market", "selection", "line", "odds"])
    return table.assign(
        date="2026-03-01", home_team=home, away_team=f"{home} guests", bookmaker=bookmaker, timing=timing
    )


@pytest.mark.parametrize("game_state", [True, False])
def test_each_grid_gives_back_its_prices(game_state):
    books = {
        "Aldervik": ((0.5, 0.25, 0.25), 2.5, 0.53),
        "Brackwater": ((0.2, 0.3, 0.5), 1.75, 0.62),
        "Corvane": ((0.9, 0.07, 0.03), 4.0, 0.45),
        "Dunmarrow": ((0.004, 0.016, 0.98), None, None),
    }
    forecast = dc.Forecast.from_odds(
        pd.concat(book(name, *each) for name, each in books.items()), game_state=game_state
    )
    assert (forecast.fixtures.home_team.tolist(), forecast.notes()) == (list(books), [])
    for row, (chances, line, over) in enumerate(books.values()):
        grid = forecast.grid()[row].to_numpy()
        assert [np.tril(grid, -1).sum(), np.trace(grid), np.triu(grid, 1).sum()] == pytest.approx(chances, abs=1e-6)
        if line:
            assert forecast.prices(f"total:{line}:over").probability[row] == pytest.approx(over, abs=1e-6)


def test_a_plain_grid_is_recovered_and_priced_alike_in_a_batch():
    truth = dc.Forecast.from_rates(1.7, 0.9, -0.11)
    *chances, over, _ = truth.prices(["1x2", "total:2.5"]).probability
    found, names = dc.Forecast.from_odds(book("Aldervik", chances, 2.5, over), game_state=False), ["all", "htft"]
    by_draws = dc.Forecast.from_rates([1.7, 1.7], 0.9, -0.11).prices(names)
    figures = ["probability", "lower", "upper", "p_push", "p_half_win"]
    np.testing.assert_allclose(found.prices(names)[figures], by_draws[figures], atol=1e-7)


def test_a_draw_beyond_any_rho_is_matched_too():
    forecast = dc.Forecast.from_odds(book("Aldervik", (0.2, 0.65, 0.15), 2.5, 0.3))
    grid = forecast.grid()[0].to_numpy()
    assert (grid.min() >= 0, grid.sum(), np.trace(grid)) == (True, pytest.approx(1), pytest.approx(0.65))


def test_what_cannot_be_used_is_named():
    odds = pd.concat([book("Aldervik", (0.9, 0.07, 0.03), 2.5, 0.1), book("Brackwater", (0.5, 0.25))])
    forecast = dc.Forecast.from_odds(odds)
    assert forecast.prices().probability.tolist() == pytest.approx([0.9, 0.07, 0.03])
    total, left_out = forecast.notes()
    assert "Aldervik" in total
    assert "Brackwater" in left_out
    with pytest.raises(dc.BayesDCError, match="1X2"):
        dc.Forecast.from_odds(book("Brackwater", (0.5, 0.25)))


def test_timings_are_not_mixed():
    odds = pd.concat([book("Aldervik", (0.5, 0.25, 0.25), 2.5, 0.5, "early"), book("Aldervik", (0.45, 0.27, 0.28))])
    latest, early = dc.Forecast.from_odds(odds), dc.Forecast.from_odds(odds, "fair", "early")
    assert [each.prices().probability[0] for each in (latest, early)] == pytest.approx([0.45, 0.5])
    assert [each.fixtures.total_line.notna().item() for each in (latest, early)] == [False, True]


def test_game_state_fits_later_seasons_and_their_handicaps(real):
    folder = real / "data" / "football-data"
    files = [
        folder / season / f"{name}.csv"
        for season in ("2223", "2324", "2425")
        for name in ("E0", "SP1", "D1", "I1", "F1")
    ]
    odds = dc.read_odds(*files).query("bookmaker == 'Pinnacle' and timing == 'closing'")
    shaped, plain = (dc.Forecast.from_odds(odds, game_state=each) for each in (True, False))
    x, y = (
        shaped.fixtures[MATCH].merge(dc.read_matches(*files), how="left")[["home_goals", "away_goals"]].to_numpy(int).T
    )
    happened = [each.grid().to_numpy()[np.arange(len(x)), x, y] for each in (shaped, plain)]
    assert np.log(np.divide(*happened)).mean() > 0.0025

    quoted = choose_books(odds[odds.market == "asian_handicap"], Choice("Pinnacle")).query("line <= -1")
    ours = shaped.prices([f"ah:{sign * line}" for line in quoted.line.unique() for sign in (1, -1)])
    both = quoted.merge(ours, on=[*MATCH, "market", "selection", "line"])
    assert len(both) > 1000
    assert abs((both.probability - both.market_probability).mean()) < 0.008


def test_each_match_has_the_clock_of_its_own_day_unless_one_is_given():
    books = [book("Aldervik", (0.5, 0.25, 0.25), 3.25, 0.4).assign(date=day) for day in ("2015-03-01", "2025-03-01")]

    def late_goal(odds, **options):
        forecast = dc.Forecast.from_odds(odds, **options)
        assert forecast.prices("total:3.25:over").probability.tolist() == pytest.approx([0.4] * len(forecast), abs=1e-6)
        return forecast.take(range(len(forecast))).in_play(90).prices("total:0.5:over").probability.tolist()

    then, now = late_goal(pd.concat(books))
    assert now > 1.2 * then
    assert [then, now] == pytest.approx([*late_goal(books[0]), *late_goal(books[1])])
    assert late_goal(pd.concat(books), game_state=dc.GameState()) == pytest.approx([now, now])
