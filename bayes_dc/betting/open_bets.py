"""Finding each bet's match among the results, which tells whether the bet is settled, open or void."""

import numpy as np
import pandas as pd

from bayes_dc.betting.staking import Bank, check_bankroll
from bayes_dc.bookmakers import books
from bayes_dc.data.columns import TEAMS, marked, other_side
from bayes_dc.data.matches import Source
from bayes_dc.data.odds.taken import COLUMNS, OWN_RESULT, read_bets
from bayes_dc.data.seasons.teams import teams_in
from bayes_dc.display import match_headings, match_names
from bayes_dc.errors import BayesDCError, count, did_you_mean, listing

MOVED_DAYS = (8, 270)  # a match this much later was put off. For a nearer one, the date is likelier that of the bet
VOID = "void|cancel|refund|postpon|not placed|reject|declin|lapsed"
# What a bet's own status or result may say, and leave the score to settle it.
STANDS = (
    "w|won|win|l|lost|lose|loss|p|push|half|open|pending|placed|accepted|matched|settled|unsettled|closed|"
    "y|yes|n|no|true|false|h|home|d|draw|a|away"
)


def own_results(bets: pd.DataFrame) -> pd.Series:
    """What the user's own columns say became of each bet, in lower case."""
    said = pd.Series("", bets.index, "str")
    for name in filter(OWN_RESULT.fullmatch, bets):
        said += " " + bets[name].astype("str").fillna("").str.lower()
    return said.str.strip()


def find_matches(bets: pd.DataFrame, matches: pd.DataFrame) -> pd.DataFrame:
    """The bets with their `fixture` among the matches, and for one that has no score its `status` and `problem`.

    A bet is written the way round that its match is. It is open until one of its teams has a later result. From then
    on a match with no score was called off, and one that is listed for a much later day was put off. Either is void.
    """
    said, bets = own_results(bets), bets[COLUMNS]
    found = books.join(matches, bets.reset_index(names="row"), one_listing=False).odds.set_index("row")
    bets = found.reindex(bets.index).fillna(bets)
    is_listed, its_match = bets["fixture"].notna(), matches.reindex(bets["fixture"])
    last_result = matches.dropna(subset="home_goals").melt("date", TEAMS).groupby("value")["date"].max()
    played_since = np.any([last_result.reindex(bets[side]).to_numpy() > bets["date"] for side in TEAMS], axis=0)

    # The nearest listed match between each bet's teams.
    meetings = bets.join(matches.set_index(TEAMS)["date"].rename("listed_on"), on=TEAMS)
    days_later = (meetings["listed_on"] - meetings["date"]).dt.days.sort_values(key=abs).groupby(level=0).first()
    listed_on = (bets["date"] + pd.to_timedelta(days_later, "D")).dt.strftime("%Y-%m-%d")
    teams = teams_in(matches)
    stranger = bets["home_team"].where(~bets["home_team"].isin(teams), bets["away_team"])
    lacked = stranger.map(lambda team: "" if team in teams else f"{team!r}{did_you_mean(team, teams)}").astype("str")

    has_score = its_match["home_goals"].notna().to_numpy()
    is_unclear = said.str.replace(rf"\b({STANDS})\b", "", regex=True).map(lambda rest: any(map(str.isalpha, rest)))
    unclear = "its own row says '" + said + "'; write won, lost or void, or head that column notes"

    cases = [  # the first that holds decides
        (said.str.contains(VOID), "void", "its own row says so"),
        (said.str.contains("cash"), "unsettled", "it was cashed out"),
        (marked(its_match, "awarded"), "void", "the result was awarded"),
        (has_score & is_unclear.to_numpy(bool), "unsettled", unclear),
        (has_score, None, None),
        (is_listed & (marked(its_match, "cancelled") | played_since), "void", "the match was called off"),
        (is_listed, "open", None),
        (lacked != "", "unmatched", "the results have no team " + lacked),
        (days_later.between(*MOVED_DAYS), "void", "the match was put off to " + listed_on),
        (days_later.abs() < MOVED_DAYS[0], "unmatched", "the results have this match on " + listed_on),
        (played_since, "unmatched", "the results have no such match, so check the date, or list it as postponed"),
    ]
    holds, statuses, problems = zip(*cases, strict=True)
    return bets.assign(status=np.select(holds, statuses, "open"), problem=np.select(holds, problems, np.array(None)))


def name_problems(bets: pd.DataFrame) -> list[str]:
    """A sentence for each status that has a `problem`, which names those bets."""
    bets = bets.dropna(subset="problem")
    named = (match_headings(bets) + " (" + bets["problem"].astype("str") + ")").groupby(bets["status"])
    return [f"{count(len(group), f'{status} bet')}: {listing(group.unique())}." for status, group in named]


def bank_for(
    coming: pd.DataFrame, day: pd.Timestamp, bankroll: float | None, bets: Source | None, results: pd.DataFrame
) -> tuple[Bank, list[str]]:
    """The `Bank` for the `coming` fixtures, given the bets that were open at the start of `day`; and notes on those."""
    if bankroll is not None:
        check_bankroll(bankroll)
    if bets is None:
        return Bank(bankroll), []
    taken = read_bets(bets)
    if bankroll is None and (taken["stake"] >= 1).any():
        raise BayesDCError("These bets' stakes are money, so give the bankroll that they come from (--bankroll).")
    taken = find_matches(taken, results[results["date"] < day].reset_index(drop=True))
    # A bet that fits no result is taken to be open if it is recent, since its date may be that on which it was placed.
    is_recent = (day - taken["date"]).dt.days < MOVED_DAYS[0]
    still_open = taken[(taken["status"] == "open") | ((taken["status"] == "unmatched") & is_recent)]
    either_way = {*match_names(still_open), *match_names(still_open.rename(columns=other_side))}
    on_card = coming.index[match_names(coming).isin(either_way)]
    bank = Bank(bankroll, still_open["stake"].sum(), on_card)
    note = (
        f"{bank.at_risk:{bank.style}} is at risk on {count(len(still_open), 'open bet')}, and counts towards the cap. "
        f"That rules out a further stake on {count(len(on_card), 'match')} here."
    )
    return bank, [note, *name_problems(taken[taken["status"] == "unmatched"])]
