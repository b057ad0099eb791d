"""Grouping national teams with those that they mostly play, which comes close to their confederations."""

import numpy as np

from bayes_dc.maths.scores import Floats, Ints
from bayes_dc.model.history import History

SMALLEST_REGION = 5  # teams
WITHIN_REGIONS = 0.7  # the share of matches; in finals alone there are no regions to find


def find_regions(history: History) -> dict[str, list[str]]:
    """The teams of each region, or nothing if these matches show no regions."""
    meetings = history.meetings()
    region, played = _communities(meetings), meetings.sum(axis=1)
    members = {}
    for number in np.flatnonzero(np.bincount(region) >= SMALLEST_REGION):
        busiest = history.teams[np.argmax(played * (region == number))]
        members[f"Region of {busiest}"] = history.teams[region == number].tolist()
    if len(members) < 2 or np.mean(region[history.home] == region[history.away]) < WITHIN_REGIONS:
        return {}
    return members


def _communities(meetings: Floats) -> Ints:
    """Each team's group, by greedy modularity: join two groups for as long as they meet more often than by chance.

    `excess` is the modularity matrix, `meetings - played played' / total`. In each round, every two groups join that
    have their highest `excess / sqrt(product of their matches)` with each other.
    """
    played = meetings.sum(axis=1)
    excess = meetings - np.outer(played, played) / played.sum()
    group, between, size = np.arange(len(played)), excess, played
    while True:
        affinity = between / np.sqrt(np.outer(size, size))
        np.fill_diagonal(affinity, 0)
        own, closest = np.arange(len(size)), affinity.argmax(axis=1)
        mutual = (closest[closest] == own) & (affinity[own, closest] > 0)
        if not mutual.any():
            break
        kept, joined = np.unique(np.where(mutual, np.minimum(own, closest), own), return_inverse=True)
        belongs = np.eye(len(kept))[joined]
        group, between, size = joined[group], belongs.T @ between @ belongs, size @ belongs

    # An early join can strand a team, so each then moves to the group that it plays most.
    np.fill_diagonal(excess, 0)
    for _ in range(3):
        group = (excess @ np.eye(group.max() + 1)[group]).argmax(axis=1)
    return group
