"""Plots show the right numbers, keep names literal and labels apart, and leave Matplotlib as it was."""

from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_agg import RendererAgg as Renderer
from matplotlib.transforms import Bbox

import bayes_dc as dc

# What each plot takes, and whether it names every team.
PLOTS = {
    "ratings": ("fit", True),
    "attack_defence": ("fit", True),
    "ratings_over_time": ("fit", True),
    "prior_posterior": ("fit", False),
    "traces": ("fit", False),
    "predictive": ("fit", False),
    "score_grid": ("forecast", False),
    "prices": ("forecast", True),
    "in_play": ("forecast", False),
    "comparison": ("comparison", True),
    "chances": ("simulation", True),
    "positions": ("simulation", True),
    "importance": ("simulation", False),
    "chances_over_time": ("timeline", False),
    "bracket": ("cup", False),
    "calibration": ("backtest", False),
    "profit": ("backtest", False),
    "bankroll": ("settlement", False),
}


def draw(name, results, **options):
    if name == "ratings_over_time":
        options["points"] = 4
    return getattr(dc.plots, name)(getattr(results, PLOTS[name][0]), **options)


def printed(figure):
    """Each line of text that is really drawn, with its box. None may be set as a formula."""
    lines = []

    class Recorder(Renderer):
        def draw_text(self, gc, x, y, text, font, angle, ismath=False, mtext=None):
            assert not ismath, text
            width, height, descent = self.get_text_width_height_descent(text, font, False)
            box = (
                (x - height + descent, y - width, height, width) if angle else (x, y - height + descent, width, height)
            )
            lines.append((text, Bbox.from_bounds(*box)))

    FigureCanvasAgg(figure)
    figure.draw(Recorder(*figure.bbox.size, figure.dpi))
    return [(text, box) for text, box in lines if text]


def assert_legible(figure):
    lines, page = printed(figure), figure.bbox.padded(1)
    assert [text for text, box in lines if not (page.contains(*box.min) and page.contains(*box.max))] == []
    assert [(a, b) for (a, box), (b, other) in combinations(lines, 2) if box.overlaps(other)] == []
    return "\n".join(text for text, _ in lines)


def test_every_plot_is_listed():
    assert {*PLOTS, "canvas"} == set(dc.plots.__all__)


@pytest.mark.parametrize("name", PLOTS)
def test_narrow_plots_are_legible_and_leave_matplotlib_alone(usual, name):
    settings, figures = dict(plt.rcParams), plt.get_fignums()
    assert_legible(draw(name, usual, width=4.5))
    assert (dict(plt.rcParams), plt.get_fignums()) == (settings, figures)


@pytest.mark.parametrize("name", [name for name, (_, names_teams) in PLOTS.items() if names_teams])
def test_names_are_drawn_literally(awkward, awkward_names, name):
    text = assert_legible(draw(name, awkward)).replace("\n", " ")
    assert [team for team in awkward_names if team not in text] == []


def test_the_score_grid_names_both_teams_literally(awkward, awkward_names):
    text = assert_legible(dc.plots.score_grid(awkward.fit.predict(*awkward_names[-2:])))
    assert all(f"{team} goals" in text for team in awkward_names[-2:])


def test_three_hundred_teams_stay_legible():
    league = dc.example_league(teams=300, seasons=1, rounds=12)
    fit = dc.fit(league.matches, method="laplace", draws=25)
    assert "30 of 300 teams" in assert_legible(dc.plots.ratings(fit))
    named = set(assert_legible(dc.plots.attack_defence(fit)).splitlines()) & set(fit.teams)
    assert len(named) >= 15
    assert fit.ratings()["team"][0] in named


def test_ratings_are_drawn_at_their_bands(usual):
    table = usual.fit.ratings(0.5)[:5]
    (ax,) = dc.plots.ratings(usual.fit, table["team"][::-1], ci_prob=0.5).axes
    assert [label.get_text() for label in ax.get_yticklabels()] == table["team"].tolist()
    ends = np.array(ax.collections[0].get_segments())[..., 0]
    np.testing.assert_allclose(ends, table[["strength_lower", "strength_upper"]])


def test_the_score_grid_has_home_goals_down_the_side_and_loses_nothing():
    (ax,) = dc.plots.score_grid(dc.Forecast.from_rates(1.6, 1.1, -0.06)).axes
    cells = ax.collections[0].get_array()
    assert (cells[1, 0], cells[0, 1], cells.sum()) == pytest.approx((0.10043192, 0.06682916, 1))
    assert ax.get_ylabel() == "Home goals"


def test_no_cell_of_the_positions_is_written_as_zero(usual):
    simulation = dc.simulate(usual.fit, "league", n=200)  # so that a single run is exactly half a percent
    assert "0" not in [text.get_text() for text in dc.plots.positions(simulation).axes[0].texts]


def test_only_disagreements_are_filled(usual):
    table = usual.comparison.table().query("market == '1x2'")
    marks = {line.get_label(): line.get_xdata() for line in dc.plots.comparison(usual.comparison).axes[0].lines}
    for label, verdict in (("Market, inside", "within band"), ("Market, outside", "disagreement")):
        np.testing.assert_allclose(marks[label], table.loc[table["verdict"] == verdict, "market_probability"])


def test_the_bracket_shows_each_tie_once_with_the_likeliest_teams(usual):
    figure, table = dc.plots.bracket(usual.cup), usual.cup.bracket()
    text = assert_legible(figure).splitlines()
    assert len(figure.axes[0].patches) == 2 * (4 + 2 + 1)
    assert "Third place" not in text
    finalist = table.query("tie == 'f' and side == 0").iloc[0]
    assert [each.get_text() for each in figure.axes[0].texts[-4:-2]] == [
        finalist["team"],
        f"{finalist['probability']:.0%}",
    ]
    assert "Quarter-final" not in assert_legible(dc.plots.bracket(usual.cup, "semi_final"))
    with pytest.raises(dc.BayesDCError, match="no knockout round"):
        dc.plots.bracket(usual.simulation)


def test_the_plots_of_questions_draw_names_literally(awkward, awkward_names):
    for figure in (
        dc.plots.chances_over_time(awkward.timeline, teams=awkward_names),
        dc.plots.importance(awkward.simulation),
        dc.plots.bracket(awkward.cup, width=9),
    ):
        text = assert_legible(figure)
        assert [team for team in awkward_names if team not in text] == []


def test_lines_and_marks_are_at_the_chances_of_their_tables(usual):
    team = usual.timeline._leaders("last", 1)[0]
    (line,) = dc.plots.chances_over_time(usual.timeline, "last", team).axes[0].lines
    expected = usual.timeline.table().query("team == @team and event == 'last'")["probability"]
    np.testing.assert_allclose(line.get_ydata(), expected)

    away = usual.simulation.importance("champion").query("team == away_team").iloc[0]
    (ax,) = dc.plots.importance(usual.simulation, "champion", away["team"]).axes
    marks = {line.get_label(): line.get_xdata()[0] for line in ax.lines}
    assert (marks["Wins"], marks["Loses"]) == (away["if_away_win"], away["if_home_win"])


def test_priors_and_posteriors_are_drawn_as_densities(usual):
    (_, ax, *_), draws = dc.plots.prior_posterior(usual.fit).axes, usual.fit.posterior.effects()["home_advantage"]
    x, height = ax.lines[1].get_data()
    mean = np.average(x, weights=height)
    assert mean == pytest.approx(draws.mean(), abs=0.1 * draws.std())
    assert np.average((x - mean) ** 2, weights=height) ** 0.5 == pytest.approx(draws.std(), rel=0.1)


def test_the_profit_lines_end_at_the_backtest_totals(usual):
    record = usual.backtest.betting().iloc[0]
    _, promised, realised = dc.plots.profit(usual.backtest).axes[0].lines
    assert realised.get_ydata()[-1] == pytest.approx(record["profit"])
    assert promised.get_ydata()[-1] == pytest.approx(record["promised"] * record["staked"])


def test_a_figure_shows_itself_in_jupyter(usual):
    assert dc.plots.calibration(usual.backtest)._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("ratings", {"teams": ["Corvain"]}, "did you mean 'Corvane'"),
        ("ratings", {"top": 0}, "top must be"),
        ("ratings", {"width": 1}, "width must be"),
        ("score_grid", {"fixture": 10}, "from 0 to 9"),
        ("prices", {"market": "correct_score"}, "up to three selections"),
        ("comparison", {"market": "btts"}, "Choose from: 1x2, total"),
        ("chances", {"events": "final"}, "Choose from: champion"),
        ("positions", {"teams": ["Corvain"]}, "did you mean 'Corvane'"),
        ("profit", {"rule": "pooled"}, "placed no bets"),
    ],
)
def test_bad_options_are_explained(usual, name, options, message):
    with pytest.raises(dc.BayesDCError, match=message):
        draw(name, usual, **options)


@pytest.mark.parametrize("name", sorted(set(dc.plots.__all__) - {"canvas"}))
def test_a_plot_of_the_wrong_thing_says_what_it_takes(name):
    with pytest.raises(dc.BayesDCError, match=r"This plot takes a \w+; got str"):
        getattr(dc.plots, name)("fit.nc")
