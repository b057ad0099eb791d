"""The constants of game state: how the clock, the score and red cards change a side's scoring rate."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from bayes_dc.errors import BayesDCError, check_choice

TIME_BINS = ("1-15", "16-30", "31-45", "45+", "46-60", "61-75", "76-90", "90+")
BIN_MINUTES = 15  # other than in added time
PERIODS = ("first half", "minutes 46 to 75", "from minute 76")
PERIOD_OF_BIN = (0, 0, 0, 0, 1, 1, 2, 2)
LEADS = (-2, -1, 0, 1, 2)  # the ends stand for any larger lead too
SCORE_FACTORS, CARD_FACTORS = (0.5, 2.0), (0.2, 5.0)
# Each constant's shape, its range, and what a message calls it.
ALLOWED = {
    "clock": ((8,), (1e-6, 1), "8 shares"),
    "lead": ((3, 5), SCORE_FACTORS, "3 rows of 5 factors"),
    "goalless": ((), SCORE_FACTORS, "a factor"),
    "restart_minutes": ((), (0, 3.5), "a time"),
    "man_down": ((), CARD_FACTORS, "a factor"),
    "man_up": ((), CARD_FACTORS, "a factor"),
}


@dataclass(frozen=True)
class GameState:
    """How the clock, the score and red cards change a side's scoring rate.

    The defaults are what `estimate_game_state` gives for 18,131 matches of the top divisions of England, Spain,
    Germany, Italy and France, 2012/13 to 2021/22. Added time has since grown, so each share of the clock is scaled to
    the goals of 2022/23 and 2023/24. The goal minutes are from David Schoch's schochastics/football-data (ODC-By),
    and the odds from football-data.co.uk.

    Parameters
    ----------
    clock
        The share of goals in each time bin, apart from the effects of the score and of restarts: minutes 1-15,
        16-30, 31-45, the first half's added time, 46-60, 61-75, 76-90, and the second half's added time.
        Only their proportions count.
    lead
        The factor on a side's rate when it leads by -2 or less, -1, 0, 1, and 2 or more. There is a row for
        the first half, one for minutes 46 to 75, and one for the rest.
    goalless
        The factor on both rates while it is 0-0.
    restart_minutes
        The playing time that a goal costs, on average, before either side can score again.
    man_down, man_up
        The factor on a side's rate for each player fewer, or more, than its opponent has.
    """

    clock: tuple[float, ...] = (0.1360, 0.1450, 0.1471, 0.0307, 0.1606, 0.1610, 0.1551, 0.0645)
    lead: tuple[tuple[float, ...], ...] = (
        (1.159, 1.056, 1.0, 0.929, 0.925),
        (1.151, 1.049, 1.0, 0.934, 0.965),
        (1.121, 1.121, 1.0, 0.960, 0.937),
    )
    goalless: float = 0.941
    restart_minutes: float = 1.43
    man_down: float = 0.571
    man_up: float = 1.669

    def __post_init__(self) -> None:
        for name, (shape, (least, most), what) in ALLOWED.items():
            given = getattr(self, name)
            try:
                values = np.asarray(given, dtype=float)
            except (TypeError, ValueError):
                values = np.array(np.nan)
            if values.shape != shape or not ((least <= values) & (values <= most)).all():
                raise BayesDCError(f"A game state's {name} must be {what} from {least:g} to {most:g}; got {given!r}.")
            object.__setattr__(self, name, _as_tuples(values.tolist()))  # which can be saved and hashed


def _as_tuples(values: Any) -> Any:
    return tuple(map(_as_tuples, values)) if isinstance(values, list) else values


USUAL = GameState()
LONGER_ADDED_TIME = pd.Timestamp("2022-07-01")  # from this season on, referees have made up more of the time lost
EARLIER = GameState(clock=(0.1299, 0.1483, 0.1535, 0.0175, 0.1630, 0.1684, 0.1693, 0.0501))
# Plain Dixon-Coles scores still need a clock and red cards, for halves and in play. With no other effect,
# the clock is the share of goals that each time bin had up to 2021/22.
PLAIN = GameState(
    clock=(0.1259, 0.1451, 0.1519, 0.0176, 0.1635, 0.1702, 0.1739, 0.0518),
    lead=((1, 1, 1, 1, 1),) * 3,
    goalless=1,
    restart_minutes=0,
)

type Setting = GameState | bool


def read_setting(setting: object, date: pd.Timestamp = LONGER_ADDED_TIME) -> GameState | Literal[False]:
    """A `game_state` setting as its constants, or False. True means the usual ones, with the clock of this date."""
    if isinstance(setting, GameState):
        return setting
    if isinstance(setting, bool | np.bool_):
        usual = EARLIER if date < LONGER_ADDED_TIME else USUAL
        return usual if setting else False
    if isinstance(setting, dict):
        for name in setting:
            check_choice("game state setting", name, ALLOWED)
        return GameState(**setting)
    raise BayesDCError(f"game_state must be True, False or a GameState; got {setting!r}.")
