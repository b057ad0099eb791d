"""What a backtest found: scores, calibration, the bands against the market, and the betting record."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from bayes_dc.backtesting import format_1, views
from bayes_dc.backtesting.scorecard import calibration, match_scores, paired_differences
from bayes_dc.betting import anchoring, pooling, record
from bayes_dc.betting.settings import BettingSettings
from bayes_dc.betting.support import RECENT_DAYS, BettingHistory
from bayes_dc.data.seasons import label
from bayes_dc.display import Summarised, View
from bayes_dc.errors import BayesDCError, as_list, check_choice, listing
from bayes_dc.files import PathLike
from bayes_dc.fits import storage
from bayes_dc.limits import check_count
from bayes_dc.maths.scoring_rules import RULES

_KEYS = ["model", "fixture"]
GROUPINGS = ("market", "selection", "bookmaker", "competition", "league", "season", "derived")
GONE_DAYS = 30  # with no price, at the end of a backtest


@dataclass(frozen=True, repr=False, eq=False)
class Backtest(BettingHistory, Summarised):
    """What `backtest` returns. Intervals, like bands, hold `ci_prob`.

    Attributes
    ----------
    predictions
        A row for each model and match: `p_home`, `p_draw`, `p_away` and `p_over` (2.5 goals) with their
        bands, the result, and the `as_of` date of the fit.
    quotes
        A row for each model and price of the reference: our probability and band, how the bet would have settled,
        and the best offer with its edge as `compare` would have shown them on the day.
    settings
        The models, bookmakers and stakes that it was run with.
    bookmakers
        Each bookmaker's track record by day, by which a reference is chosen.
    left_out
        For each fitting function, the number of matches that it could not rate. A selection has no such count.
    """

    left_out: dict[str, int] = field(default_factory=dict)

    def select(self, query: str | None = None, model: str | None = None, market: str | None = None) -> "Backtest":
        """A part of the backtest, such as `select("date >= '2022-07-01' and competition == 'E0'")`.

        The query may name columns of `predictions` or of `quotes`, so `select("market == 'total'")` is the same as
        `select(market="total")`. An edge keeps what it had learnt from all the days before it.
        """
        predictions, quotes = self.predictions, self.quotes
        if model is not None:
            check_choice("model", model, self.models)
            predictions = predictions[predictions["model"] == model]
        if market is not None:
            check_choice("market", market, self._priced()["market"].unique())
            quotes = quotes[quotes["market"] == market]
        by_price = market is not None
        if query is not None:
            try:
                try:
                    predictions = predictions.query(query, level=1)
                except NameError:
                    both = quotes.merge(predictions, on=_KEYS, suffixes=("", "_of_match"))
                    quotes, by_price = both.query(query, level=1)[quotes.columns], True
            except (NameError, SyntaxError, TypeError, ValueError, KeyError) as error:
                raise BayesDCError(f"The query failed: {error}. Write it like \"date >= '2022-07-01'\".") from None
        quotes = quotes.merge(predictions[_KEYS])
        if by_price:
            predictions = predictions.merge(quotes[_KEYS].drop_duplicates())
        if predictions.empty:
            raise BayesDCError(f"No match of the backtest has {query or market}.")
        return replace(self, predictions=predictions, quotes=quotes, left_out={})

    @cached_property
    def _match_scores(self) -> pd.DataFrame:
        """RPS, log loss and Brier score for each forecaster, market and match. The market is a forecaster."""
        return match_scores(self.predictions, self.quotes[~self.quotes["derived"]])

    def scores(self) -> pd.DataFrame:
        """Each forecaster's mean scores; lower is better. Use `differences` to compare like with like."""
        groups = self._match_scores.groupby(["market", "forecaster"], sort=False)
        return groups[list(RULES)].mean().assign(matches=groups.size()).reset_index()

    def differences(self, against: str | None = None) -> pd.DataFrame:
        """Each model's score minus another forecaster's, on the matches that both priced. Negative is better.

        `against` is a model's name, "market (closing)" or "market (early)". By default it is the latest
        market there is, or without odds the first model.
        """
        forecasters = list(self._match_scores["forecaster"].unique())
        if against is None or against == "market":
            against = min(set(forecasters) - set(self.models), default=self.models[0])  # "closing" is before "early"
        check_choice("forecaster", against, forecasters)
        return paired_differences(self._match_scores, self.models, against, self.ci_prob)

    def calibration(self, bins: int = 10) -> pd.DataFrame:
        """How often 1X2 outcomes happened, in equal bins of the probability that they were given."""
        check_count("bins", bins)
        return calibration(self.predictions, bins, self.ci_prob)

    def coverage(self) -> pd.DataFrame:
        """How often the band held the market's fair probability."""
        quotes = self._priced().query("not derived")
        lower, upper = quotes["lower"], quotes["upper"]
        quotes = quotes.assign(held=quotes["market_probability"].between(lower, upper), width=upper - lower)
        groups = quotes.groupby(["model", "timing", "market", "selection"])
        return groups[["held", "width"]].mean().assign(matches=groups.size()).reset_index()

    def weights(self) -> pd.DataFrame:
        """The model's best weight beside each reference, going by results, and the weight that this `supported`."""
        return pooling.weights(self.settings.bettable(self._priced().query("not derived")))

    def anchoring(self) -> pd.DataFrame:
        """What the `anchored` rule had learnt from closing prices by the end, for each reference, timing and market.

        `weight` is the model's, and `worth` the share of an edge that was still there at the close. Each has its
        `_matches`, its standard `_error`, and the value that is `_used`.
        """
        return anchoring.estimates(self._priced())

    def disagreements(self) -> pd.DataFrame:
        """What bets paid, by the size of the return that the model promised."""
        return record.disagreements(self.settings.bettable(self._priced()), self.ci_prob)

    def bets(self, rule: str = "disagreement", least_return: float = 0.0, timing: str | None = None) -> pd.DataFrame:
        """The bets that a rule would have placed, in date order, each with its `stake`.

        "disagreement" stakes 1 on every price of the reference whose expected return is above `least_return`, and
        "outside_band" on those that also beat the whole band. "pooled" bets at the reference too, with the weight
        that earlier results supported. "anchored" takes the best offers and stakes as `compare` would: its
        `bookmaker` and `odds` are the offer's, and `promised` is the shrunk edge. Prices are the early ones if there
        are any.
        """
        return record.place_bets(self._priced(), rule, least_return, timing, self.settings)

    def betting(
        self,
        least_return: float = 0.0,
        timing: str | None = None,
        *,
        by: str | Sequence[str] = (),
        rule: str | None = None,
    ) -> pd.DataFrame:
        """For each rule of `bets`: the promised and realised yield, closing-line value and worst drawdown.

        `by` splits the record by one or several of "market", "selection", "bookmaker", "league", "season" and
        "derived". `rule` keeps one rule alone.
        """
        keys = as_list(by)
        for key in keys:
            check_choice("grouping", key, GROUPINGS)
        rows = []
        for each in record.BETTING_RULES if rule is None else [rule]:
            bets = self.bets(each, least_return, timing)
            if keys:
                bets = bets.join(self._labels, on="fixture")
            for model in self.models:
                groups = record.summarise_by(bets[bets["model"] == model], keys, self.ci_prob)
                rows += [[model, each, *figures] for figures in groups]
        return pd.DataFrame(rows, columns=["model", "rule", *keys, *record.FIGURES])

    @cached_property
    def _labels(self) -> pd.DataFrame:
        """Each fixture's competition, league and season."""
        matches = self.predictions.drop_duplicates("fixture").set_index("fixture")
        return label(matches).assign(competition=matches.get("competition")).fillna("")

    def save(self, path: PathLike, *, force: bool = False) -> Path:
        """Write one netCDF file, which `load_backtest` opens. Only `force` replaces a file that is not a backtest."""
        tables = {"predictions": self.predictions, "quotes": self.quotes, "bookmakers": self.bookmakers}
        settings = {"ci_prob": self.ci_prob, "run": self.settings.to_dict(), "left_out": self.left_out}
        return storage.write(path, "backtest", settings, tables, {}, force=force)

    def _priced(self) -> pd.DataFrame:
        if self.quotes.empty:
            raise BayesDCError("This backtest has no prices. Run it with odds=read_odds(...).")
        return self.quotes

    def describe(self) -> list[str]:
        """The main findings, in a few sentences."""
        dates, count = self.predictions["date"], self.predictions["fixture"].nunique()
        lines = [f"{count:,} matches, {dates.min():%Y-%m-%d} to {dates.max():%Y-%m-%d}."]
        for row in self.differences().query("market == '1x2' and score == 'rps'").itertuples():
            verdict = (
                "worse than" if row.lower > 0 else "better than" if row.upper < 0 else "not clearly different from"
            )
            lines.append(
                f"On 1X2, {row.model} is {verdict} {row.against}: RPS {row.difference:+.4f} "
                f"({self.ci_prob:.0%} interval {row.lower:+.4f} to {row.upper:+.4f})."
            )
        lines += [
            f"{count:,} matches are left out, as {name!r} could not rate them." for name, count in self.left_out.items()
        ]
        if self.quotes.empty:
            return lines
        used = self.quotes["bookmaker"].value_counts(normalize=True)
        market = listing([f"{name} ({share:.0%})" for name, share in used.items()], 4)
        return [
            *self._describe_anchored(used),
            *lines,
            f"The market is {market}.",
            *self.settings.caveats,
            record.UNSEEN,
        ]

    @cached_property
    def _anchored(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The anchored rule's bets, and for each model their totals: in all, and then in the last year."""
        bets = self.bets("anchored")
        is_recent = (self.predictions["date"].max() - bets["date"]).dt.days < RECENT_DAYS
        rows = [
            [model, f"anchored{period}", *record.summarise(part[part["model"] == model], self.ci_prob)]
            for model in self.models
            for period, part in {"": bets, views.LAST_YEAR: bets[is_recent]}.items()
        ]
        return bets, pd.DataFrame(rows, columns=["model", "rule", *record.FIGURES])

    def _describe_anchored(self, references: pd.Series) -> list[str]:
        """The first model's anchored record, and which of its bookmakers and `references` have left the data."""
        bets, totals = self._anchored
        bets, end = bets[bets["model"] == self.models[0]], self.predictions["date"].max()
        overall, last_year, *_ = totals.itertuples()
        lines = [f"The anchored rule placed {views.in_words(overall)}."]
        if overall.bets > last_year.bets:
            lines.append(f"In the last year it placed {views.in_words(last_year)}.")
        offers = self.quotes[["date"]].assign(bookmaker=self.quotes["offered_by"])
        last_seen = pd.concat([self.bookmakers, self.quotes[offers.columns], offers]).groupby("bookmaker")["date"].max()
        present = last_seen.index[(end - last_seen).dt.days <= GONE_DAYS]
        lines += record.absent_bookmakers(bets, present, f"in its last {GONE_DAYS} days")
        for name, share in references.items():
            if name not in present and share > record.FEW_ABSENT:
                lines.append(
                    f"{name}, the reference for {share:.0%} of it, has no price after {last_seen[name]:%Y-%m-%d}."
                )
        return lines + record.derived_closes(bets)

    def _view(self, splits: Sequence[str] = ()) -> View:
        tables = views.scores(self.scores(), self.differences(self.models[0]))
        if self.quotes.empty:
            return View("Backtest", self.describe(), tables)
        others = [self.betting(rule=rule) for rule in record.BETTING_RULES if rule != "anchored"]
        records = [views.record(pd.concat([self._anchored[1], *others], ignore_index=True))]
        records += [views.record(self.betting(by=split, rule="anchored"), split) for split in splits]
        return View("Backtest", self.describe(), [*records, *tables, views.coverage(self.coverage())])


def load_backtest(path: PathLike) -> Backtest:
    """Open a backtest that `Backtest.save` wrote."""
    saved, tables, _ = storage.read(path, "backtest")
    ci_prob, quotes = saved["ci_prob"], tables["quotes"]
    if "derived" not in quotes:  # saved before 0.5.0, when the model gave the share that a push returns
        tables["quotes"] = quotes.assign(
            derived=False, without_total=False, closing_derived=False, closing_exposure=quotes["won"] + quotes["lost"]
        )
    if run := saved.get("run"):
        settings = BettingSettings.from_dict(run)
    else:
        tables, settings = format_1.migrate(tables, ci_prob)
    return Backtest(**tables, ci_prob=ci_prob, settings=settings, left_out=saved.get("left_out", {}))
