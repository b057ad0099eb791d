"""The weekend's offers in several leagues, best first and staked from one bankroll."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayes_dc import limits
from bayes_dc.betting import support, views
from bayes_dc.betting.comparison import Comparison, best_first
from bayes_dc.betting.open_bets import bank_for
from bayes_dc.betting.quotes import add_forecast, on_matches
from bayes_dc.betting.settings import BettingSettings, Commission
from bayes_dc.betting.staking import KELLY_FRACTION, MAX_STAKE, MAX_TOTAL
from bayes_dc.betting.support import BettingHistory, last_days
from bayes_dc.bookmakers.books import Names, with_kick_offs
from bayes_dc.data.columns import DAYS_APART, MATCH, TEAMS, marked
from bayes_dc.data.matches import Source, as_fixtures, as_matches, part_teams
from bayes_dc.data.odds import as_odds, read_odds
from bayes_dc.data.odds.taken import read_bets
from bayes_dc.data.seasons import label, league_of_fixtures
from bayes_dc.data.seasons.teams import both_among, teams_in
from bayes_dc.days import DateLike, read_date
from bayes_dc.display import PAGE_ROWS, View
from bayes_dc.errors import BayesDCError, DataError, did_you_mean, listing
from bayes_dc.fits.estimation import fit
from bayes_dc.forecasting.views import changes
from bayes_dc.maths.bands import CI_PROB, tails
from bayes_dc.maths.margins import DEFAULT_METHOD
from bayes_dc.model.spec import Model
from bayes_dc.settings.reading import is_settings, read_settings

DAYS = 7
RECENT_DAYS = 60  # the teams that played in this time before the last result make up a league
BETWEEN_ROUNDS = pd.Timedelta(days=9)  # the longest wait that needs no break to explain it
BREAKS_VARY = 4 / 3  # how much longer than last year's a break may be
A_YEAR = pd.Timedelta(weeks=52)


@dataclass(frozen=True, repr=False, eq=False)
class Card(Comparison):
    """What `card` returns: a `Comparison` of several leagues. Its table has `competition`, and the best first.

    `odds_taken` is for the user to fill in. `reference` and `reference_odds` repeat `bookmaker` and `odds`, so that
    `settle` can tell when those have been typed over instead.
    """

    def table(self) -> pd.DataFrame:
        """The rows of `Comparison.table`, with the largest edge first."""
        table = best_first(self._table)
        return table.assign(reference=table["bookmaker"], reference_odds=table["odds"], odds_taken=np.nan)

    def _view(self, top: int = PAGE_ROWS) -> View:
        return View("The card", self.describe(), [views.offers(self.offers(), top, self._bank)])


def card(
    matches: Source,
    fixtures: Source,
    odds: Source | None = None,
    model: Model | None = None,
    *,
    as_of: DateLike | None = None,
    days: int = DAYS,
    reference: Names = None,
    offered: Names = None,
    commission: Commission = None,
    bookmaker: Names = None,
    margin_method: str = DEFAULT_METHOD,
    backtest: BettingHistory | None = None,
    bankroll: float | None = None,
    bets: Source | None = None,
    covariates: Source | None = None,
    kelly_fraction: float = KELLY_FRACTION,
    max_stake: float = MAX_STAKE,
    max_total: float = MAX_TOTAL,
    ci_prob: float = CI_PROB,
    seed: int | None = 1,
) -> Card:
    """Fit each league, hold its coming matches against their prices, and rank the offers of all leagues together.

    Parameters
    ----------
    matches
        Results, or a file of settings. Each league is fitted on its own, by the Laplace approximation.
    fixtures
        The coming matches. Those of other leagues are left out.
    odds
        Their prices, which are by default read from `fixtures`. Prices of earlier matches choose the reference, and
        are evidence for a model that asks for that.
    model
        By default the backtest's, or else `Model()`.
    as_of, days
        The card covers `days` days from `as_of`, which is by default the day of the first fixture.
    backtest
        A backtest of these leagues, with odds. A league that it does not support, or whose results are a round
        behind, is ranked with no stake.
    bankroll
        With it, stakes are money. Without it they are shares.
    bets
        The bets taken so far, as for `settle`. Those that are open count towards `max_total`, and their matches get no
        second.

    The rest is as for `compare`.
    """
    tails(ci_prob)
    limits.check_count("days", days, 366)
    if is_settings(matches):
        stated = read_settings(matches).tables()  # type: ignore[arg-type]
        if odds is None:
            odds = with_listed_prices(stated.odds, read_odds(fixtures, aliases=stated.aliases))
        matches, fixtures, model = stated.matches, as_fixtures(fixtures, aliases=stated.aliases), model or stated.model
        covariates = stated.covariates if covariates is None else covariates
        bets = None if bets is None else read_bets(bets, aliases=stated.aliases)
    results = as_matches(matches)
    listed = part_teams(as_fixtures(fixtures), known=set(results["home_team"])).drop_duplicates(MATCH)
    prices = with_kick_offs(as_odds(fixtures if odds is None else odds), results)
    settings = BettingSettings.of(
        prices, bookmaker, reference, offered, commission, margin_method, kelly_fraction, max_stake, max_total
    )
    settings = support.following(settings, backtest)
    if model is None and backtest:
        if backtest._model is None:
            raise BayesDCError(
                "The backtest is of a model of your own, which a card cannot fit. Use compare on its forecast."
            )
        model = Model.from_dict(backtest._model)
    coming, day, notes = _coming(listed, results, as_of, days)
    bank, on_open_bets = bank_for(coming, day, bankroll, bets, results)
    quotes = on_matches(coming, prices.dropna(subset="date"), settings, None, day, backtest)
    earlier_prices = prices[prices["date"] < day]
    due = pd.concat([listed[~marked(listed, "cancelled")], earlier_prices[MATCH].drop_duplicates()])

    quotes.notes += notes + on_open_bets
    quotes.table.insert(0, "competition", quotes.table["fixture"].map(coming["competition"]))
    parts, league_of_result = [], label(results)["league"]
    for league, rows in quotes.table.groupby("competition"):
        own, played = coming[coming["competition"] == league], results[league_of_result == league]
        evidence = None
        if model and "odds" in model.evidence:
            evidence = earlier_prices[earlier_prices["home_team"].isin(played["home_team"].unique())]
        fitted = fit(played, model, as_of=day, odds=evidence, covariates=covariates, method="laplace", seed=seed)
        new_teams = [team for team in teams_in(own) if team not in fitted.teams]
        forecast = fitted.predict(own, new_teams=new_teams)
        about, supported = list(fitted._notes), None
        if hints := [team + did_you_mean(team, fitted.teams) for team in new_teams]:
            about.append(f"These teams have no results in it, and are priced as new: {listing(hints, 20)}.")
        if behind := _how_far_behind(played, due, day):
            about.append(f"It gets no stake, as its results are behind: {behind}. Update them, or use compare.")
        elif backtest and (objection := backtest._objection(forecast)):
            about.append(f"The backtest supports no stake in {league}. {objection}")
        elif backtest:
            supported = backtest.models[0]
        # The forecast numbers its own fixtures from 0.
        part = add_forecast(rows.assign(fixture=own.index.get_indexer(rows["fixture"])), forecast, ci_prob, about)
        parts.append(part.assign(fixture=own.index[part["fixture"]], model=supported))
        quotes.notes += [f"{league}: {' '.join(about)}", *changes(forecast.fixtures)]

    quotes.table = pd.concat(parts, ignore_index=True).astype({"model": "str"})
    return Card._of(quotes, settings, ci_prob, backtest, day, bank)


def with_listed_prices(others: pd.DataFrame | None, listed: pd.DataFrame) -> pd.DataFrame:
    """The prices in a list of fixtures, and the other prices for any other match."""
    if others is None:
        return listed
    return pd.concat([others.merge(listed[MATCH].drop_duplicates(), how="left_anti"), listed], ignore_index=True)


def _coming(
    fixtures: pd.DataFrame, results: pd.DataFrame, as_of: DateLike | None, days: int
) -> tuple[pd.DataFrame, pd.Timestamp, list[str]]:
    """The card's fixtures with the league of each as its `competition`, its first day, and notes on the others."""
    if fixtures["date"].isna().any():
        raise DataError("A card needs the date of every fixture.")
    league, notes = league_of_fixtures(fixtures, results), []
    ours, others = fixtures.assign(competition=league)[league.notna()], fixtures[league.isna()]
    if ours.empty:
        raise DataError("No fixture is of a league or of teams in the results. Check the files and the team names.")
    if len(others):
        where = listing(others.get("competition", others["home_team"]).dropna().unique(), 12)
        notes.append(f"{len(others)} fixtures are left out, as the results do not cover them: {where}.")

    day = ours["date"].min() if as_of is None else read_date(as_of)
    coming = ours[(ours["date"] - day).dt.days.between(0, days - 1)].reset_index(drop=True)
    span = f"the {days} days from {day.date()}"
    if coming.empty:
        raise DataError(f"No fixture lies in {span}.")
    if outside := len(ours) - len(coming):
        notes.append(f"{outside} fixtures lie outside {span}, and are left out.")
    return coming, day, notes


def _how_far_behind(league: pd.DataFrame, listed: pd.DataFrame, day: pd.Timestamp) -> str | None:
    """A clause on the sign that a league's results lack most of a round before `day`, or None if there is none.

    One sign is unscored matches since its last result, in its own table or among those `listed` in the fixtures and
    odds. The other is a longer wait since then than any that the league had in the same weeks of the year before.
    """
    scored = league[league["home_goals"].notna() & (league["date"] < day)]
    last = scored["date"].max()
    teams = teams_in(last_days(scored, RECENT_DAYS))
    known = pd.concat([league[~marked(league, "cancelled")], listed[both_among(listed, teams)]])
    # Another source may date the last results a day later.
    missed = known[known["date"].between(last + pd.Timedelta(days=DAYS_APART), day, inclusive="neither")]
    if (count := len(missed.drop_duplicates(TEAMS))) > len(teams) / 4:
        return f"{count} matches since {last:%Y-%m-%d} have no score"
    a_year_on = scored["date"].sort_values() + A_YEAR
    usual = a_year_on.diff()[(a_year_on > last) & (a_year_on.shift() < day)].max()
    if day - last > max(BREAKS_VARY * usual, BETWEEN_ROUNDS):  # false if there is no earlier year
        return f"they end on {last:%Y-%m-%d}, and a year earlier it had no such break"
    return None
