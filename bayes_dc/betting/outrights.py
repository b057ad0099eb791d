"""Finding the outright prices on a simulation's events, and placing each among its posterior draws."""

import re

import pandas as pd

from bayes_dc.betting.quotes import AMONG_DRAWS, KEPT, PRICE, Quotes, among_draws, choose_quotes
from bayes_dc.betting.settings import BettingSettings
from bayes_dc.bookmakers import books, sharpness
from bayes_dc.bookmakers.fair_prices import Field
from bayes_dc.competitions.questions.simulation import Simulation
from bayes_dc.data.odds.bets import read_event
from bayes_dc.data.odds.notation import BARE_FRACTIONS
from bayes_dc.data.odds.problems import current_prices, drop_repeats
from bayes_dc.errors import DataError, did_you_mean, listing, warn
from bayes_dc.maths.pricing import Stakes

CONTENDER = 0.005  # a list with fewer prices than there are teams above this chance is not a whole book
NEARLY_ALL = 0.95  # of an event's chances; a list that holds less may be too short to add up
POSSIBLE_TOTALS = (0.7, 1.55)  # of a whole list's `1 / odds`, for each winner


def on_outrights(
    simulation: Simulation,
    odds: pd.DataFrame,
    settings: BettingSettings,
    timing: str | None,
    event: str | None,
    ci_prob: float,
) -> Quotes:
    """The prices on a simulation's events, with our figures. `event` says what a plain list is for."""
    odds, notes = find_events(simulation, odds, event)
    if odds["date"].nunique() > 1:
        raise DataError("The outright prices are from several dates. Keep those of the day of the forecast.")
    if (dated := odds["date"].max()) < simulation.as_of:
        warn(f"These prices are from {dated:%Y-%m-%d}, but the simulation is as of {simulation.as_of:%Y-%m-%d}.")
    chances = simulation.table(ci_prob).set_index(["event", "team"])[["probability", "lower", "upper"]]
    fields = {name: field_of(name, chances["probability"][name], prices) for name, prices in odds.groupby("market")}
    quotes = choose_quotes(books.screen(odds, settings.choice(), fields), settings, timing, sharpness.no_record())

    bet = ["market", "selection"]
    table = quotes.table[KEPT].join(chances, on=bet, how="inner")
    table = table.sort_values(["market", "probability"], ascending=[True, False], ignore_index=True)
    draws = pd.concat({name: simulation.draws(name) for name in fields}).loc[table.set_index(bet).index].to_numpy()
    table[AMONG_DRAWS] = among_draws(Stakes(draws, 1 - draws), table[PRICE].to_numpy(), ci_prob)
    chance = table["probability"]
    quotes.table = table.assign(won=chance, lost=1 - chance, expected_return=chance * table["odds"] - 1)

    contenders = chances.loc[list(fields)].query("probability > 0").index.unique("team")
    missing = contenders.difference(table["selection"])
    quotes.unmatched = pd.DataFrame({"team": missing})
    if names := listing(missing):
        quotes.warn(f"No price was found for {names}.")
    quotes.notes += notes + simulation.notes()
    return quotes


def find_events(simulation: Simulation, odds: pd.DataFrame, event: str | None) -> tuple[pd.DataFrame, list[str]]:
    """The outright prices under the simulation's names for their events, and a note on any that it has no event for.

    Teams that are not in the simulation get a warning.
    """
    odds = current_prices(odds[odds["home_team"].isna()])
    if odds.empty:
        raise DataError("The odds hold no outright prices.")
    if event is not None:
        if odds["market"].nunique() > 1:
            raise DataError("event is for a plain list, and this one names its own events. Leave event out.")
        odds = odds.assign(market=str(event))
    known = _other_names(simulation)
    events = odds["market"].map(lambda name: name if name in simulation.events else known.get(read_event(name)))
    notes = []
    if others := listing(odds["market"][events.isna()].unique(), 20):
        notes.append(f"The simulation has no event for {others}. Its events are: {', '.join(simulation.events)}.")
        _warn_or_refuse(notes[0], events.isna().all())
    # Two of a list's names, such as "Top 4" and "Champions League", may be one event.
    odds = drop_repeats(odds.assign(market=events)[events.notna()])
    if odds["odds"].isna().all() or (odds["problem"] == BARE_FRACTIONS).any():
        raise DataError(f"These outright prices cannot be used: {odds['problem'].mode()[0]}.")

    priced, teams = set(odds["selection"]), set(simulation.teams)
    if hints := listing([f"{team!r}{did_you_mean(team, sorted(teams - priced))}" for team in sorted(priced - teams)]):
        note = f"These priced teams are not in {simulation.name}: {hints}. Map their names with aliases= (--alias)."
        _warn_or_refuse(note, priced.isdisjoint(teams))
    return odds, notes


def _other_names(simulation: Simulation) -> dict[str, str]:
    """A simulation's events by the names that `read_event` gives, such as "top_4" for the places 1..4."""
    known, last = {}, len(simulation.teams)
    for name, places in simulation.rules.events.items():
        if span := re.fullmatch(r"(-?\d+)(?:\.\.(-?\d+))?", " ".join(places)):
            first, final = (int(place) % (last + 1) for place in span.groups(span[1]))  # -1 is the last place
            if first == 1 or final == last:
                known[f"{'top' if first == 1 else 'bottom'}_{final - first + 1}"] = name
    return known | {read_event(name): name for name in simulation.events}


def _warn_or_refuse(note: str, is_nothing_left: bool) -> None:
    if is_nothing_left:
        raise DataError(note)
    warn(note)


def median_implied(odds: pd.DataFrame) -> pd.Series:
    """For each team with a back price, 1 over the bookmakers' median odds. The margin is still in it."""
    return 1 / odds[odds["side"] == "back"].groupby("selection")["odds"].median().dropna()


def field_of(event: str, ours: pd.Series, odds: pd.DataFrame) -> Field:
    """How many teams win an event, and how many may, going by `ours`. Prices that cannot be for it are refused."""
    field = Field(round(ours.sum()), (ours > CONTENDER).sum())
    implied = median_implied(odds)
    listed = ours.reindex(implied.index)
    total, ruled_out = implied.sum(), implied[listed < CONTENDER].sum()
    is_whole = listed.sum() > NEARLY_ALL * field.winners
    if total > POSSIBLE_TOTALS[1] * field.winners or (is_whole and total < POSSIBLE_TOTALS[0] * field.winners):
        why = f"their chances add up to {total:.1f} teams, and it has places for {field.winners}"
    elif ruled_out > max(total, 1) / 2:
        why = f"their favourites, such as {implied.idxmax()}, have next to no chance of it"
    else:
        return field
    raise DataError(
        f'These prices cannot be for {event}: {why}. Say what they are for, as in event="relegated" (--event), '
        'or say odds_format="fractional" (--odds-format) if 4 stands for 4/1.'
    )
