"""Draws from pots, in which some teams may have to be kept apart."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.random import Generator

from bayes_dc.competitions.play.kernels import Counts, pick
from bayes_dc.competitions.play.runs import Runs
from bayes_dc.competitions.rules.schema import StageRules
from bayes_dc.competitions.rules.slots import Slots
from bayes_dc.errors import listing
from bayes_dc.maths.compiled import compiled
from bayes_dc.maths.scores import Ints

STEPS_PER_SEAT = 4  # of the Markov chain, between one run and the next
WARM_UP = 50  # draws that are discarded before the first of a batch
MOST_TRIES = 20_000  # for each draw that meets the constraints


class Pot(NamedTuple):
    """Slots whose teams are dealt into other slots: at random, or if seeded in the order of the table."""

    sources: Ints
    slots: Ints
    seeded: bool

    def deal(self, runs: Runs) -> None:
        """Fill the pot's slots, with no constraint."""
        teams = runs.slots[self.sources]
        order = runs.rng.random(teams.shape)
        if self.seeded:
            order += pick(runs.place, teams)
        runs.fill(self.slots, pick(teams, order.argsort(axis=0).astype(np.int32)))


class ConstrainedDraw:
    """A draw that spreads the sets in `rules.apart` over some groups or ties, with each valid outcome equally likely.

    A *ball* is a source of any pot, and a *seat* is a slot that it may be dealt to.
    """

    def __init__(self, rules: StageRules, slots: Slots, where: str, pots: list[Pot], groups: Sequence[Ints]) -> None:
        self._failure = slots.mistake(where, "no draw was found that keeps apart all that it must")
        self._balls = np.concatenate([pot.sources for pot in pots])
        self._seats = np.concatenate([pot.slots for pot in pots])
        self._exchanges = np.array([pair for pot in pots for pair in product(pot.slots, repeat=2)])

        n_slots = len(slots.names)
        self._member = np.zeros((n_slots, len(rules.apart)), int)  # 1 where a slot is in a set
        for column, (name, places) in enumerate(rules.apart.items()):
            members = slots.find(places, where)
            if absent := [slots.names[slot] for slot in np.setdiff1d(members, np.hstack([self._balls, *groups]))]:
                raise slots.mistake(where, f"apart.{name} has {listing(absent)}, which the draw does not")
            self._member[members, column] = 1

        # Each slot's group, and how many more of each set that may take with the balls dealt in order.
        # The last group has the slots that are in none, and no limit.
        self._group = np.full(n_slots, len(groups))
        self._room = np.full((len(groups) + 1, len(rules.apart)), n_slots)
        for number, group in enumerate(groups):
            self._group[group] = number
            self._room[number] = [rules.at_most.get(name, 1) for name in rules.apart] - self._member[group].sum(axis=0)
        np.subtract.at(self._room, self._group[self._seats], self._member[self._balls])

    def deal(self, runs: Runs) -> None:
        """Fill the slots of all the pots."""
        ball_in = np.zeros_like(self._group)
        ball_in[self._seats] = self._balls
        found = np.empty((WARM_UP + runs.size, len(self._seats)), np.int32)
        chain = ball_in, self._room.copy(), self._group, self._member
        if not _sample(found, self._seats, self._exchanges, chain, runs.rng):
            raise self._failure
        # Neighbouring runs share a posterior draw, so they should not have neighbouring steps of the chain.
        runs.fill(self._seats, pick(runs.slots, runs.rng.permutation(found[WARM_UP:]).T.copy()))


@compiled
def _sample(found: Counts, seats: Ints, exchanges: Ints, chain: tuple, rng: Generator) -> bool:
    """Fill each row of `found` with the balls of a valid draw, by Metropolis sampling. False if none can be found.

    Each step proposes to exchange two balls of one pot. The target is `len(seats) ** -excess`, where `excess` counts
    the teams over their limits, so it is uniform over valid draws. Tight constraints can forbid every single exchange,
    which is why the chain may pass through invalid ones.
    """
    ball_in, room, _, _ = chain
    excess = -np.minimum(room, 0).sum()
    for row in found:
        for _ in range(MOST_TRIES):
            for _ in range(STEPS_PER_SEAT * len(seats)):
                exchange = int(rng.random() * len(exchanges))
                pair = exchanges[exchange, 0], exchanges[exchange, 1]
                change = _exchange(*pair, *chain)
                if change > 0 and rng.random() > (1 / len(seats)) ** change:
                    change += _exchange(*pair, *chain)
                excess += change
            if not excess:
                break
        if excess:
            return False
        for column, seat in enumerate(seats):
            row[column] = ball_in[seat]
    return True


@register_jitable(forceinline=True)
def _exchange(seat: int, other: int, ball_in: Ints, room: Ints, group: Ints, member: Ints) -> int:
    """Exchange the balls in two seats, and return the change in the number of teams over their limits."""
    ball_in[seat], ball_in[other] = ball_in[other], ball_in[seat]
    here = group[seat]
    there = group[other]
    change = 0
    for each in range(room.shape[1]):
        gained = member[ball_in[seat], each] - member[ball_in[other], each]
        change += min(room[here, each], 0) + min(room[there, each], 0)
        room[here, each] -= gained
        room[there, each] += gained
        change -= min(room[here, each], 0) + min(room[there, each], 0)
    return change
