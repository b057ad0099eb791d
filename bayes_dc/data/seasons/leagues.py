"""Which matches make up a league, from their labels and from who plays whom.

This works on arrays, since the model asks on every refit. Matches must be in date order, with `day` in days since 1970.
"""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np

from bayes_dc.data.pairings import Names, Pairings, linked
from bayes_dc.maths.scores import Bools, Floats, Ints

YEAR = 365
BREAK = 25  # days without a match. No two seasons are closer, though a winter or a pandemic may be longer
OFF_SEASON = 45  # days without a match
ONE_LEAGUE = 0.93  # the share of a year's matches, among one club and its opponents, that leaves room for no other
FEWEST_SHARED = 4  # opponents that two clubs of a league have in common within a year
SMALLEST_LEAGUE, LARGEST_LEAGUE = 6, 24  # teams. A larger one waits until its matches show it
YOUNG = 120  # days, by which a league has played enough rounds to be told from a cup
ALONGSIDE = 0.25  # the share of a competition's matches, played while a league is on, that makes it no part of it
SAME_CLUBS = 0.7  # the share of a league's clubs that stay in it from one season to the next, at least
LEVEL_MATCHES = 10  # that are added to a club's record in a league, so that its first few there say little
LEAST_STEP = 0.15  # goals a match, by which the clubs that move do better in the lower of two divisions
LARGEST_TOP_DIVISION, MOST_RELEGATED = 21, 4  # teams
MISSING_SEASON = 300  # days without a match
MOST_SEEN = 0.9  # the share of a league's clubs that must have played, before a season shows who has left


def without_season(label: str) -> str:
    """A competition's label without a season at either end: "Serie A 2024/25" is "Serie A"."""
    return re.sub(r"^\d{4}([/-]\d+)?\s+|\s+\d{4}([/-]\d+)?$", "", label)


def plain(label: str) -> str:
    """A competition's label in lower case and without its season, by which two spellings of it are compared."""
    return without_season(label).casefold()


def find_leagues(matches: Pairings, day: Ints) -> tuple[list[str], Ints, Bools]:
    """The leagues' names; each match's position among them, or -1 for a cup tie; and whether it is in a later stage.

    One label may cover several leagues, and one league may go by several labels: those of its seasons, its later
    stages or its sponsors. A stated `league` overrules all of that.
    """
    if np.ptp(matches.competition) == 0 and _is_one_league(matches, day):
        group, later_stage = np.zeros(len(day), np.intp), np.zeros(len(day), bool)
    else:
        # Labels are numbered from 1, and 0 is no label.
        _, labels = np.unique([*map(plain, matches.competitions), ""], return_inverse=True)
        label = labels[matches.competition] if np.ptp(matches.competition) else _stand_in_labels(matches, day)
        group, later_stage = _join_successors(matches, day, label, _round_robins(matches, day, label))
        if np.ptp(matches.competition):
            group = _with_young_leagues(matches, day, label, group)

    names, league = matches.leagues.tolist(), matches.league.copy()
    for number in np.unique(group[group >= 0]):
        rows = group == number
        if league[rows].max() < 0:
            league[rows] = len(names)
            names.append(_name(matches, rows & ~later_stage, taken=names))
        league[rows & (league < 0)] = league[rows].max()
    return names, league, later_stage


def _is_one_league(matches: Pairings, day: Ints) -> bool:
    """A quick test for the usual case: nearly all of the last year's matches are among one club and its opponents."""
    sides = matches.sides[day >= day[-1] - YEAR]
    home, away = sides.T
    busiest = np.bincount(home).argmax()
    has_met = np.zeros(len(matches.teams), bool)
    has_met[sides[(home == busiest) | (away == busiest)]] = True
    return bool(np.mean(has_met[home] & has_met[away]) > ONE_LEAGUE)


def _stand_in_labels(matches: Pairings, day: Ints) -> Ints:
    """Labels for matches that have none: a number from 1 for each set of teams that one season's matches link.

    Each season is taken apart, as promotion would link the divisions. Sets that are too small to be a league, such as
    the pairs of an opening round, share a number.
    """
    season = np.cumsum(np.diff(day, prepend=day[0]) > OFF_SEASON)
    home, away, size = _entries(matches, season)
    component = linked(home, away, size)
    is_large = np.bincount(component)[component[home]] >= SMALLEST_LEAGUE
    return np.unique(np.where(is_large, component[home], -1 - season), return_inverse=True)[1] + 1


def _entries(matches: Pairings, by: Ints) -> tuple[Ints, Ints, int]:
    """A number for each team within each value of `by`: the home side's, the away side's, and how many there are."""
    distinct, entry = np.unique(by[:, None] * len(matches.teams) + matches.sides, return_inverse=True)
    return entry[:, 0], entry[:, 1], len(distinct)


def _share_opponents(matches: Pairings, day: Ints, label: Ints) -> Bools:
    """Which matches look like league matches: in that competition and year, their sides face mostly the same teams.

    With `a` and `b` opponents, the two sides must share at least `FEWEST_SHARED`, and at least `sqrt(a * b) / 2`.
    """
    home, away, size = _entries(matches, (day[-1] - day) // YEAR * (label.max() + 1) + label)
    faced = np.zeros((size, len(matches.teams)), bool)
    faced[home, matches.away] = faced[away, matches.home] = True
    bits = np.packbits(faced, axis=1)
    opponents, shared = faced.sum(axis=1), np.bitwise_count(bits[home] & bits[away]).sum(axis=1)
    return (shared >= FEWEST_SHARED) & (2 * shared >= np.sqrt(opponents[home] * opponents[away]))


def _round_robins(matches: Pairings, day: Ints, label: Ints) -> Ints:
    """Within each label, a number for each set of teams that play one another as a league does, or else -1."""
    regular = _share_opponents(matches, day, label)
    mostly_regular = np.bincount(label, regular) > np.bincount(label) / 2
    regular &= mostly_regular[label]
    home, away, size = _entries(matches, label)
    component = linked(home[regular], away[regular], size)
    large = np.bincount(component) >= SMALLEST_LEAGUE
    group = np.where((component[home] == component[away]) & large[component[home]], component[home], -1)
    # A promoted club has no shared opponents in its first matches. They count if the label covers one league.
    for named in np.flatnonzero(mostly_regular[1:]) + 1:
        if len(found := np.unique(group[(group >= 0) & (label == named)])) == 1:
            group[label == named] = found[0]
    return group


def _join_successors(matches: Pairings, day: Ints, label: Ints, group: Ints) -> tuple[Ints, Bools]:
    """Join each round robin or other label to the league that it carries on, as a new name or as a later stage.

    It does so if most of its teams come from that league, and the league is not still on. A cup runs alongside.
    Also returns which matches are in a later stage, which has only some of the league's teams.
    """
    round_robins = [np.flatnonzero(group == number) for number in np.unique(group[group >= 0])]
    others = [np.flatnonzero(label == number) for number in np.setdiff1d(label[label > 0], label[group >= 0])]
    later_stage = np.zeros(len(day), bool)
    for rows in [*round_robins, *others]:
        spells = np.split(rows, np.flatnonzero(np.diff(day[rows]) > BREAK) + 1)
        # The first spell shows a change of name. The last shows a later stage, even in a file that begins with one.
        for spell in spells[0], spells[-1]:
            recent = np.arange(np.searchsorted(day, day[spell[0]] - YEAR), spell[-1])
            last_league = matches.latest(group, recent[(group[recent] >= 0) & (group[recent] != group[rows[0]])])
            came_from = last_league[np.unique(matches.sides[spell])]
            league, votes = Counter(came_from).most_common(1)[0]
            # A league's opening match or two may happen to be between promoted clubs.
            too_few = group[rows[0]] >= 0 and len(came_from) < SMALLEST_LEAGUE
            if league < 0 or votes <= len(came_from) / 2 or too_few:
                continue
            if label[rows[0]]:
                league_days = day[(group == league) & ~later_stage]
                still_on = np.searchsorted(league_days, day[rows] + BREAK) > np.searchsorted(league_days, day[rows])
                if still_on.mean() > ALONGSIDE:
                    continue
                later_stage[rows] = len(came_from) < SAME_CLUBS * np.sum(last_league == league)
            group[rows if group[rows[0]] < 0 else group == group[rows[0]]] = league
    return group, later_stage


def _with_young_leagues(matches: Pairings, day: Ints, label: Ints, group: Ints) -> Ints:
    """Add each label that is too young to show a round robin, but has a league's size and teams mostly its own."""
    for number in np.setdiff1d(label[label > 0], label[(group >= 0) | (day < day[-1] - YOUNG)]):
        teams = np.unique(matches.sides[label == number])
        own = np.setdiff1d(teams, matches.sides[label != number])
        if SMALLEST_LEAGUE <= len(teams) <= LARGEST_LEAGUE and len(own) >= SAME_CLUBS * len(teams):
            group[label == number] = group.max() + 1
    return group


def _name(matches: Pairings, rows: Bools, taken: list[str]) -> str:
    """A league's latest label, with one of its clubs where that is needed to tell it apart."""
    stated = matches.competition[rows & (matches.competition >= 0)]
    name = without_season(matches.competitions[stated[-1]]) if len(stated) else "League"
    if name in taken or not len(stated):
        return f"{name} of {matches.teams[np.bincount(matches.home[rows]).argmax()]}"
    return name


def leagues_of_labels(matches: Pairings, names: list[str], league: Ints) -> dict[str, str]:
    """The league of each label that stands for just one. A league's name, or a cup's, stands for itself."""
    used = np.zeros((len(matches.competitions) + 1, len(names) + 1), bool)  # the last row and column are for -1
    used[matches.competition, league] = True
    return {name: name for name in names} | {
        label: names[leagues.argmax()] if leagues.any() else without_season(label)
        for label, leagues in zip(matches.competitions, used[:-1, :-1], strict=True)
        if leagues.sum() < 2
    }


def place(fixtures: Pairings, of_label: Mapping[str, str], of_team: Mapping[str, str]) -> Names:
    """The league of each fixture, or "" if it has none, from the leagues of known labels and teams.

    A known label counts in any case, and with any season in it. Other fixtures are taken together if they share a
    label, or have none and are linked by their teams. If nearly all of their known teams are of one league, the rest
    have joined it. Failing that, two teams of one league meet in it. Fixtures of mostly unknown teams have no league.
    """
    known = {plain(label): league for label, league in of_label.items()}
    league = np.array([*(known.get(plain(label), "") for label in fixtures.competitions), ""], object)
    league = league[fixtures.competition]
    of_team_here = np.array([of_team.get(team, "") for team in fixtures.teams], object)
    home, away = of_team_here[fixtures.sides].T
    unlabelled = fixtures.competition < 0
    component = linked(fixtures.home[unlabelled], fixtures.away[unlabelled], len(fixtures.teams))
    batch = np.where(unlabelled, -1 - component[fixtures.home], fixtures.competition)
    for number in np.unique(batch[league == ""]):
        rows = batch == number
        teams = np.unique(fixtures.sides[rows])
        votes = Counter(filter(None, of_team_here[teams]))
        if votes.total() >= len(teams) / 2:
            usual, most = votes.most_common(1)[0]
            league[rows] = usual if most >= SAME_CLUBS * votes.total() else np.where(home == away, home, "")[rows]
    return league


def leagues_above(matches: Pairings, league: Ints, margin: Floats, next_league: Ints | None = None) -> Ints:
    """For each league, the one above it or -1, from the clubs that move between them.

    A club wins by more in the lower of two leagues. So each club's mean `margin`, the home side's goals less the
    visitors', is compared between the leagues that it has played in. In its `next_league`, where it may be yet to
    play, it counts as average: a club goes up from the top of a table. Of several above, the next shares most clubs.
    """
    played, won_by = np.zeros((2, league.max() + 2, len(matches.teams)))  # the last row is for cup ties
    np.add.at(played, (league[:, None], matches.sides), 1)
    np.add.at(won_by, (league[:, None], matches.sides), np.outer(np.nan_to_num(margin), [1, -1]))
    if next_league is not None:
        # A league that is known only from cup ties has no row of its own.
        played[np.minimum(next_league, league.max() + 1), np.arange(len(next_league))] += 1
    member, mean_margin = np.sign(played[:-1]), (won_by / (played + LEVEL_MATCHES))[:-1]
    total = mean_margin @ member.T  # over the clubs of both leagues, their mean margins in the first
    shared = member @ member.T
    shared *= total - total.T > LEAST_STEP * shared
    return np.array([clubs.argmax() if clubs.any() else -1 for clubs in shared], np.intp)


def sign_of_lower_division(sides: Ints, day: Ints) -> str:
    """What makes one league's matches look like those of a lower division, such as "has 24 clubs", or else "".

    Clubs leave a lower division both ways, so it replaces more of them each season than a top one does. Until a change
    of season shows that, its size is the only sign.
    """
    gap = np.diff(day, prepend=day[0])
    spell = np.cumsum(gap > BREAK)
    size = sides.max() + 1
    played = np.bincount((size * spell[:, None] + sides).ravel(), minlength=size * (spell[-1] + 1)).reshape(-1, size)
    # A misspelt name, or a visitor in a play-off, has far fewer matches than the mean.
    is_member = played >= played.sum(axis=1, keepdims=True) / np.count_nonzero(played, axis=1, keepdims=True) / 2
    clubs = is_member.sum(axis=1)
    usual_clubs = int(np.median(clubs[spell]))
    if usual_clubs > LARGEST_LEAGUE:  # a cup, or a league of conferences
        return ""

    # The lesser of those that came and went, so that a league that grows replaces nobody.
    before, after = is_member[:-1], is_member[1:]
    replaced = np.minimum(np.sum(after & ~before, axis=1), np.sum(before & ~after, axis=1))
    is_whole = np.minimum(clubs[:-1], clubs[1:]) >= MOST_SEEN * usual_clubs
    replaced = replaced[(replaced > 0) & is_whole & (gap[gap > BREAK] < MISSING_SEASON)]
    if replaced.size:
        return f"replaces {replaced.mean():.2g} clubs a season" if replaced.mean() > MOST_RELEGATED else ""
    return f"has {usual_clubs} clubs" if usual_clubs > LARGEST_TOP_DIVISION else ""
