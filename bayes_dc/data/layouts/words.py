"""The titles that mean each field, as `words.toml` lists them, and what the cells under them look like."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path

from bayes_dc.data.tables.headers import vocabulary

_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def for_each_side(fields: Mapping[str, str]) -> dict[str, list[str]]:
    """The vocabulary in a table of TOML. In it, * stands for home or away, # for 1 or 2, and ~ for any side's word."""
    written = {}
    for name, titles in fields.items():
        for number, (side, words) in enumerate(_TABLES["sides"].items(), 1):
            patterns = titles.replace("*", side).replace("#", str(number))
            written[name.replace("*", side)] = " ".join(patterns.replace("~", word) for word in words.split())
    return vocabulary(**written)


def _words(*tables: str) -> dict[str, list[str]]:
    return for_each_side({name: titles for table in tables for name, titles in _TABLES[table].items()})


MATCH_WORDS = _words(
    "when", "teams", "occasion", "results", "kick_off", "team_ids", "kind_of_competition", "circumstances"
)
LOG_WORDS = _words("when", "occasion", "kick_off", "kind_of_competition", "team_log")
PRICE_WORDS = _words("when", "teams", "team", "prices", "kick_off", "team_ids")
_SCORES = ("home_goals", "away_goals", "home_goals_ht", "away_goals_ht")
BET_WORDS = _words("when", "teams", "prices", "bets") | {name: MATCH_WORDS[name] for name in _SCORES}
BET_WORDS["date"] = [*BET_WORDS["date"], *MATCH_WORDS["date"]]
BET_WORDS["odds"] = [*BET_WORDS["odds"], *BET_WORDS["odds_taken"]]
del BET_WORDS["lay_odds"]
COVARIATE_WORDS = _words("team", "covariates")
STARTER_WORDS = {"date": MATCH_WORDS["date"], "team": LOG_WORDS["team"]} | _words("starters")

TWICE_IN_A_HEADER = dict.fromkeys(["score", "goals", "g", "tore", "goles", "gols", "buts"], "goals") | {"xg": "xg"}

# The look of a field's cells in lower case, where that can choose between two columns.
CELLS = {
    name: re.compile(pattern)
    for names, pattern in {
        "home_team away_team team opponent": r"(?!(true|false|yes|no|[tfyn]|home|away)$).*[^\W\d].*",
        "match": r".+ (vs?\.?|[-–]) .+",
        "home_goals away_goals goals_against": r"(\(\d+\) ?)?\d+([.,]0+)?( ?\(\d+\))?",
        "goals_for": r"([wdl]\W*)?\(?\d.*",
        "score score_ht score_90 score_et score_pens": r"(?!.*').*\d\)? ?[-–—:x,] ?\(?\d.*",
        "venue": r"\w{1,10}|@",
        "kick_off": r".*\d[:h.]\d\d.*|\d{9,}|\d+ ?[ap]m",
        "odds lay_odds home_xg away_xg": r"[-+]?\d.*|ev(en)?s?",
    }.items()
    for name in names.split()
}
