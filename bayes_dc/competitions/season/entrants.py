"""Inferring who is in a league's season, when its first rounds may not have shown everyone."""

import pandas as pd

from bayes_dc.competitions.rules.schema import Rules
from bayes_dc.competitions.season.formats import Format
from bayes_dc.competitions.season.results import describe
from bayes_dc.data.seasons.teams import appearances, either_among, regulars, teams_in
from bayes_dc.errors import BayesDCError, DataError, did_you_mean, listing

SETTLED = 4  # once the usual team has this many matches, a team with none is not in the season
BEHIND = 3  # matches fewer than the usual team, for a team that may have withdrawn
SAY_WHO = "Name its teams with teams=[...] (--team), give its fixtures, or set its first day with start= (--start)."


def find_entrants(
    rules: Rules, matches: pd.DataFrame, earlier: list[pd.DataFrame], named: list[str]
) -> tuple[list[str], pd.DataFrame, list[str]]:
    """The teams of the table, the matches that count in it, and notes on what was inferred."""
    assert rules.table
    size, listed = rules.table.size, appearances(matches).sort_index()
    counts = appearances(matches[~matches["cancelled"]]).reindex(listed.index, fill_value=0)
    usual = counts.median()
    behind = counts <= usual - BEHIND
    called_off = behind & (listed - counts >= BEHIND)
    if named:  # a team with only a match or two is a guest or a second spelling
        gone = (called_off | (behind & (counts >= usual / 4))) & ~counts.index.isin(named)
    else:
        gone = called_off & (counts == 0)
    withdrawn = counts.index[gone].tolist()
    matches = matches[~matches["cancelled"] & ~either_among(matches, withdrawn)]

    teams = named
    notes: list[str] = []
    if not named:
        teams, notes = _infer_teams(size, matches, earlier, withdrawn)
        if (strays := (called_off | (behind & (counts <= usual / 2))) & counts.index.isin(teams)).any():
            raise _stray_teams(matches, counts, counts[strays])
    if len(teams) < 2 or size not in (None, len(teams)):
        fewest_first = counts.reindex(teams, fill_value=0).sort_values().index.tolist()
        raise BayesDCError(
            f"{rules.name} takes {size or 'at least 2'} teams, but the season in hand has {len(teams)}: "
            f"{listing(fewest_first) or 'none'}. {SAY_WHO} For another size, use 'league' or rules of your own."
        )
    if withdrawn:
        notes.append(f"Withdrawn, and left out with all results: {listing(withdrawn)}.")
    return teams, matches, notes


def _infer_teams(
    size: int | None, matches: pd.DataFrame, earlier: list[pd.DataFrame], withdrawn: list[str]
) -> tuple[list[str], list[str]]:
    """The teams, and a note on any that were inferred. Refused if the data leaves a doubt.

    `size` is the number of teams, if the rules state it.
    """
    teams = regulars(matches)
    # Guests from another division come in only for the last few matches, when the others have all met.
    all_met = len(teams) > 1 and Format.of(matches, teams).meetings
    teams = sorted({*teams, *teams_in(matches[: -2 * len(teams)] if all_met else matches)})
    last = [team for team in regulars(earlier[-1]) if team not in withdrawn] if earlier else []
    if len(teams) == (size or len(last)):
        return teams, []
    counts = appearances(matches)[teams]
    early = counts.median() < min(SETTLED, max(len(teams) - 1, 2))  # an opening match is no round robin of two
    absent, new = sorted(set(last) - set(teams)), sorted(set(teams) - set(last))
    # An absent team may have been replaced by one that has not played either, unless nobody ever leaves.
    closed = len(earlier) < 2 or set(regulars(earlier[-2])) <= set(last)
    fits = size in (None, len(last)) and len(absent) <= len(last) / 4
    if early and absent and not new and closed and fits and counts.max() > 1:
        return last, [f"Yet to play, and taken to be in the season as nobody has replaced them: {listing(absent)}."]
    if size or len(teams) < 2:
        return teams, []  # to be refused for their number
    if early and len(teams) < len(last):
        raise BayesDCError(
            f"The season before had {len(last)} teams, and only {len(teams)} have a match in this one, so some may be "
            f"missing. Absent: {listing(absent)}. New: {listing(new) or 'none'}. {SAY_WHO}"
        )
    if counts.median() < 2 and counts.sum() < len(teams) * (len(teams) - 1):
        raise BayesDCError(f"Most teams have no second match in the season in hand, so some may be missing. {SAY_WHO}")
    if not last:
        return teams, []
    left = f" Taken to have left: {listing(absent)}." if absent else ""
    return teams, [f"The season before had {len(last)} teams, and this one has {len(teams)}.{left}"]


def _stray_teams(matches: pd.DataFrame, counts: pd.Series, strays: pd.Series) -> DataError:
    """The error for teams with far fewer matches than the rest: second spellings, cup opponents or withdrawals."""
    others = counts.index.difference(strays.index)
    names = [f"{team!r} has {count}{did_you_mean(team, others)}" for team, count in strays.items()]
    theirs = matches[either_among(matches, strays.index)].itertuples()
    return DataError(
        f"Most teams have {counts.median():.0f} matches in the season in hand, but {listing(names)}. "
        f"No fixture fits {describe(theirs)}. Map a second spelling with aliases= (--alias) when you read the "
        "file, or remove matches of other competitions. If a club has withdrawn and its results are expunged, "
        "name the other teams with teams=[...] (--team)."
    )
