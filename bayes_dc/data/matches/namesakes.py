"""Teams that share a name, such as a club's men and women, or clubs of two countries."""

from collections.abc import Callable, Collection

import numpy as np
import pandas as pd

from bayes_dc.data.columns import TEAMS, marked
from bayes_dc.data.matches.phrases import says
from bayes_dc.data.pairings import number_names
from bayes_dc.data.tables import cells
from bayes_dc.errors import warn

IDS, COUNTRIES = ["home_id", "away_id"], ["home_country", "away_country"]
_SENIOR_MEN = r"(?i)^(m|male|men.*|man|boys|herren|männer|mas[ck]\w*\.?|seniors?|adults?|open|first team)$"
_FRIENDLY = r"(?i)(international |club )?friendl(y|ies)"  # a competition's name that says nothing of who plays in it
_NO_COUNTRY = r"(?i)^(world|international|intl|europe|africa|asia|oceania|(north|south).* america)$"


def _sex(text: str) -> str:
    return "women" if says(text, "women") else ""


def _age_group(text: str) -> str:
    found = says(text, "youth")
    return "" if not found else f"U{found[1]}" if found[1] else "youth"


_SUFFIX_OF = {"sex": _sex, "age_group": _age_group}


def part_teams(table: pd.DataFrame, known: Collection[str] = ()) -> pd.DataFrame:
    """Lengthen each name that stands for several teams, as in "Aldervik (women)" or "Aldervik (Uruguay)".

    Teams differ by sex, age group, country or id. Senior men keep the plain name. A competition's name is lengthened
    likewise. If nothing changes, the same table comes back.

    `known` has the names in another table, such as a fit's. A longer name that is among them is used here too.
    """
    suffixes = _suffixes(table, known)
    if not suffixes:
        return table
    parted, size = table.reset_index(drop=True), len(table)
    names = given = _stack(table, TEAMS)
    for kind, suffix in suffixes.items():
        if kind in table and "competition" in table:
            parted["competition"] = _lengthen(parted["competition"], suffix[:size], ())
        if kind in _SUFFIX_OF:  # a name such as "Aldervik Women" speaks for itself
            suffix = suffix.mask(_each(names, _SUFFIX_OF[kind]) > "", "")
        elif "id" in suffixes:  # one id has one country, wherever it plays. But its men and women may share it.
            suffix = suffix.groupby([given, suffixes["id"]]).transform("first").fillna(suffix)
        names = _lengthen(names, suffix, known)
    for side, longer in zip(TEAMS, [names.array[:size], names.array[size:]], strict=True):
        if "winner" in table:
            parted["winner"] = parted["winner"].mask(parted["winner"] == parted[side], longer)
        parted[side] = longer
    parted.index = table.index
    return table if parted.equals(table) else parted


def warn_of_renamed_teams(table: pd.DataFrame) -> None:
    """Point out each id that passes from one name to another. It may as well have passed to another club."""
    if not {*IDS} <= {*table}:
        return
    dates = pd.concat([table["date"]] * 2, ignore_index=True)
    spans = dates.groupby([_stack(table, IDS), _stack(table, TEAMS)]).agg(["min", "max"])
    spans = spans.reset_index(names=["id", "team"]).sort_values("min")
    by_id = spans.groupby("id")
    is_renamed = by_id["min"].shift(-1) > spans["max"]
    if is_renamed.any() and spans["team"].is_unique:
        aliases = dict(zip(spans["team"][is_renamed], by_id["team"].transform("last")[is_renamed], strict=True))
        warn(f"Some ids change their name. If each is one team, read them with aliases={aliases} (--alias).")


def share_of_teams(table: pd.DataFrame, name: str) -> float:
    """The share of the countries in a column that are also teams. It is high where those are the hosts of matches."""
    countries = set(number_names(table, [name])[0])
    return len(countries.intersection(number_names(table, TEAMS)[0])) / max(len(countries), 1)


def _suffixes(table: pd.DataFrame, known: Collection[str]) -> dict[str, pd.Series]:
    """What could be added to each name, by kind, for the home sides and then for the away sides.

    A suffix is "" for senior men, and missing where the table does not tell.
    """
    suffixes = {}
    labels, _ = number_names(table, ["competition"])
    for kind, suffix_of in _SUFFIX_OF.items():
        if kind in table or any(map(suffix_of, labels)):
            stated, named = _stack(table, [kind] * 2), _stack(table, ["competition"] * 2).fillna("")
            # A column of its own overrules the competition's name. Even its codes tell teams apart.
            stated = _each(stated, suffix_of).replace("", None).fillna(stated.replace(_SENIOR_MEN, "", regex=True))
            suffixes[kind] = stated.fillna(_each(named, suffix_of).mask(named.str.fullmatch(_FRIENDLY)))
    if {*COUNTRIES} <= {*table}:
        suffixes["team_country"] = _stack(table, COUNTRIES)
    elif "country" in table and (known or table["country"].nunique() > 1) and share_of_teams(table, "country") < 0.5:
        suffixes["country"] = pd.concat([_league_countries(table)] * 2, ignore_index=True).astype("str")
    if {*IDS} <= {*table}:
        ids = _each(_stack(table, IDS), cells.label)
        # Some sources number the teams afresh each season. An id that has had several names parts nobody.
        suffixes["id"] = "id " + ids.mask(_stack(table, TEAMS).groupby(ids).transform("nunique") > 1)
    return suffixes


def _league_countries(table: pd.DataFrame) -> pd.Series:
    """The column `country`, where it is not that of the ground. Then most visitors would never be at home in it."""
    home, away = (pd.MultiIndex.from_frame(table[[side, "country"]]) for side in TEAMS)
    abroad = table["away_team"].isin(table["home_team"]) & ~away.isin(home)
    of_ground = abroad.groupby(table.get("competition", np.zeros(len(table))), dropna=False).transform("mean") > 0.5
    return table["country"].mask(of_ground | marked(table, "neutral")).replace(_NO_COUNTRY, None, regex=True)


def _lengthen(names: pd.Series, suffixes: pd.Series, known: Collection[str]) -> pd.Series:
    """Add its suffix, in brackets, to each name that has several or is `known` with it."""
    longer = (names + " (" + suffixes + ")").str.replace(") (", ", ")
    clashes = suffixes.groupby(names).transform("nunique") > 1
    return names.mask((clashes | longer.isin(list(known))) & (suffixes > ""), longer)


def _each(texts: pd.Series, read: Callable[[str], str | None]) -> pd.Series:
    """A function of each distinct text. What is missing stays so."""
    return texts.astype("category").map(read, na_action="ignore").astype("str")


def _stack(table: pd.DataFrame, columns: list[str]) -> pd.Series:
    """Some columns end to end, as text. One that the table lacks has missing values."""
    return pd.concat([column for _, column in table.reindex(columns=columns).items()], ignore_index=True).astype("str")
