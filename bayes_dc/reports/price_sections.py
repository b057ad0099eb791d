"""The sections on a forecast of matches, on odds and on a backtest."""

from bayes_dc import plots
from bayes_dc.backtesting.results import Backtest
from bayes_dc.betting.comparison import Comparison
from bayes_dc.display import PAGE_ROWS
from bayes_dc.forecasting.forecast import Forecast
from bayes_dc.plots.matches import plottable_markets
from bayes_dc.reports.pictures import WIDTH, picture
from bayes_dc.reports.sections import Section

# The betting rules whose profit is drawn, if they placed a bet.
PROFIT_CAPTIONS = {
    "disagreement": "If the model's edges were real, the solid line would stay in the band around the dashed one.",
    "anchored": "The best offers against the reference. Trust their value at the close more than their profit.",
}


def matches(forecast: Forecast, ci_prob: float) -> Section:
    """Match probabilities and the first fixture's scores."""
    pictures = [
        picture(
            plots.prices(forecast, ci_prob=ci_prob, width=WIDTH),
            "The point is the probability to use. The band is how far it could be out because the teams' "
            "ratings are uncertain. The home team is named first.",
        ),
        picture(
            plots.score_grid(forecast, width=WIDTH),
            "The first fixture in detail. Draws are outlined, with home wins below them and away wins above. "
            "Every market is a sum of these cells.",
        ),
    ]
    return Section("Forecast", forecast._view(ci_prob), pictures)


def market(comparison: Comparison, *notes: str) -> Section:
    """Our bands against prices, for matches or outrights, with any further notes."""
    table, view = comparison.table(), comparison._view().head(PAGE_ROWS)
    caption = (
        "Each diamond is the bookmaker's probability. A filled one lies outside our band: that is a disagreement, "
        "and more often our mistake than theirs."
    )
    pictures = [
        picture(plots.comparison(comparison, name, width=WIDTH), caption) for name in plottable_markets(table)[:2]
    ]
    heading = "Against the market" if "home_team" in table else "Outright odds"
    return Section(heading, view._replace(notes=[*view.notes, *notes]), pictures)


def record(backtest: Backtest) -> Section:
    """How the model did on matches that it had not seen."""
    caption = (
        "On the dashed line, things happened as often as the model said. Below it they happened less often. "
        "A wide band means few forecasts."
    )
    pictures = [picture(plots.calibration(backtest, width=WIDTH), caption)]
    for rule, caption in PROFIT_CAPTIONS.items():
        if len(backtest.quotes) and (backtest.bets(rule)["model"] == backtest.models[0]).any():
            pictures.append(picture(plots.profit(backtest, rule, width=WIDTH), caption))
    return Section("Backtest", backtest._view(["market", "bookmaker", "league", "season"]), pictures)
