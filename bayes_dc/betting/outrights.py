"""Finding the outright prices on a simulation's events, and placing each among its posterior draws."""

import re

import pandas as pd

from bayes_dc.betting.quotes import AMONG_DRAWS, KEPT, PRICE, Quotes, among_draws, choose_quotes, name_unmatched
from bayes_dc.betting.settings import BettingSettings
from bayes_dc.bookmakers import books, sharpness
from bayes_dc.bookmakers.fair_prices import Field
from bayes_dc.competitions.questions.simulation import Simulation
from bayes_dc.data.odds.bets import read_event
from bayes_dc.data.odds.notation import BARE_FRACTIONS
from bayes_dc.data.odds.problems import current_prices, drop_repeats
from bayes_dc.errors import DataError, listing, nearest, warn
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
    """The prices on a simulation's events. `event` says what a plain list is for."""
    odds, notes = find_events(simulation, odds, event)
    if odds["date"].nunique() > 1:
        raise DataError("The outright prices are from several dates. Keep those of the day of the forecast.")
    if (dated := odds["date"].max()) < simulation.as_of:
        warn(f"These prices are from {dated:%Y-%m-%d}, but the simulation is as of {simulation.as_of:%Y-%m-%d}.")
    chances = simulation.table(ci_prob).rename(columns={"team": "selection", "event": "market"})
    chances = chances.loc[
        chances["market"].isin(odds["market"]), ["market", "selection", "probability", "lower", "upper"]
    ]
    by_event = chances.set_index("selection").groupby("market")["probability"]
    fields = {name: field_of(name, ours, odds[odds["market"] == name]) for name, ours in by_event}
    quotes = choose_quotes(books.screen(odds, settings.choice(), fields), settings, timing, sharpness.no_record())

    priced = set(quotes.table["selection"])
    if strangers := sorted(priced.difference(simulation.teams)):
        warn(f"These priced teams are not in the simulation: {listing(strangers)}.")
    missing = sorted(set(chances.loc[chances["probability"] > 0, "selection"]) - priced)
    likely = ["".join(nearest(team, strangers, most=1)) for team in missing]
    unmatched = pd.DataFrame({"team": missing, "likely": likely}, dtype="str")
    table = quotes.table[KEPT].merge(chances).sort_values(["market", "probability"], ascending=[True, False])
    notes += name_unmatched(unmatched["team"], unmatched["likely"], table.empty)

    draws = pd.concat({name: simulation.draws(name) for name in fields})
    draws = draws.loc[pd.MultiIndex.from_frame(table[["market", "selection"]])].to_numpy()
    table[AMONG_DRAWS] = among_draws(Stakes(draws, 1 - draws), table[PRICE].to_numpy(), ci_prob)
    chance = table["probability"]
    table = table.assign(won=chance, lost=1 - chance, expected_return=chance * table["odds"] - 1)
    return quotes._replace(table=table.reset_index(drop=True), unmatched=unmatched, notes=quotes.notes + notes)


def find_events(simulation: Simulation, odds: pd.DataFrame, event: str | None) -> tuple[pd.DataFrame, list[str]]:
    """The outright prices under the simulation's names for their events, and a note on any that it has no event for."""
    odds = current_prices(odds[odds["home_team"].isna()])
    if event is not None:
        if odds["market"].nunique() > 1:
            raise DataError("event is for a plain list, and this one names its own events. Leave event out.")
        odds = odds.assign(market=str(event))
    known, last = {}, len(simulation.teams)
    for name, places in simulation.rules.events.items():
        if span := re.fullmatch(r"(-?\d+)(?:\.\.(-?\d+))?", " ".join(places)):
            first, final = (int(place) % (last + 1) for place in span.groups(span[1]))  # -1 is the last place
            if first == 1 or final == last:
                known[f"{'top' if first == 1 else 'bottom'}_{final - first + 1}"] = name
    known |= {read_event(name): name for name in simulation.events}
    events = odds["market"].map(lambda name: name if name in simulation.events else known.get(read_event(name)))
    others = sorted(set(odds.loc[events.isna(), "market"]))
    note = f"The simulation has no event for {listing(others, 20)}. Its events are: {', '.join(simulation.events)}."
    if events.isna().all():
        raise DataError(note if others else "The odds hold no outright prices.")
    if others:
        warn(note)
    # Two of a list's names, such as "Top 4" and "Champions League", may be one event.
    odds = drop_repeats(odds.assign(market=events)[events.notna()])
    if odds["odds"].isna().all() or (odds["problem"] == BARE_FRACTIONS).any():
        raise DataError(f"These outright prices cannot be used: {odds['problem'].mode()[0]}.")
    return odds, [note] if others else []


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
