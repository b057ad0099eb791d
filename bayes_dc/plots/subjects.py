"""What a plot is of: the teams that it shows, and the words that say so."""

from collections.abc import Iterable

from bayes_dc import limits
from bayes_dc.competitions.questions.simulation import Simulation
from bayes_dc.errors import UnknownTeamError, as_list, check_type, did_you_mean
from bayes_dc.fits.fit import Fit

type Named = str | Iterable[str] | None


def check_subject(subject: object, kind: type) -> None:
    """Refuse what is not the kind of result that a plot draws."""
    check_type(subject, kind, f"This plot takes a {kind.__name__}")


def first[T](items: Iterable[T], top: int | None) -> list[T]:
    """The `top` first distinct items, or for None all of them."""
    if top is not None:
        limits.check_count("top", top)
    return list(dict.fromkeys(items))[:top]


def chosen_teams(ranked: Iterable[str], teams: Named, top: int | None = None) -> list[str]:
    """The teams that are named, or else the first few, in the order of `ranked`."""
    if teams is None:
        return first(ranked, top)
    ranked, named = first(ranked, None), as_list(teams)
    for team in named or [""]:
        if team not in ranked:
            raise UnknownTeamError(f"{team!r} is not among the teams{did_you_mean(team, ranked)}.")
    return [team for team in ranked if team in named]


def scope(result: Fit | Simulation, shown: int = 0) -> str:
    """The day of a result, how many of its teams are shown, and whether the user adjusted any."""
    text = f"As of {result.as_of:%Y-%m-%d}"
    if 0 < shown < len(result.teams):
        text += f", {shown} of {len(result.teams)} teams"
    if result.adjustments:
        text += ", ratings adjusted"
    return text
