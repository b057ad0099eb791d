"""Football.TXT, in which openfootball keeps its cups: a title, then headings, dates, and a line for each match.

    = Vale Cup 2024/25
    » Final
      Sat May/31
        21.00  Aldervik (VAL)  v Corvane (HIL)  4-3 pen. 1-1 a.e.t. (1-1, 0-1)

The score may also stand between the teams, and the ground follow them after "@".
"""

import re
from datetime import date
from typing import Any

from bayes_dc.data.tables.dates import MONTHS, readings
from bayes_dc.data.tables.grids import Grid, records_grid
from bayes_dc.errors import DataError

_WEEKDAYS = "mon|tue|wed|thu|fri|sat|sun"
_TITLE = re.compile(r"(?:[ \t]*(?:#.*)?\n){0,50}[ \t]*=+ +\w")
_MONTH = "|".join(sorted(MONTHS, key=len, reverse=True))
# Any of a match's number, its date and its time, and then the rest of the line.
_LINE = re.compile(
    rf"(?:\(\d+\) *)?(?P<date>\[?(?:(?P<weekday>{_WEEKDAYS})[a-z]*,? +)?"
    rf"(?P<day>(?:{_MONTH})[/ ]\d\d?|\d\d? (?:{_MONTH}))"
    r"(?:[ /](?P<year>\d{4})(?=$|\]|  | \d\d?[.:h]\d\d))?(?:\]|\b))? *"
    r"(?:(?P<time>\d\d?[.:h]\d\d(?: ?\(?(?:UTC|GMT|CES?T)(?:[-+]\d+)?\)?)?) +)?(?P<rest>.*)",
    re.I,
)
_SCORE = r"(?P<score>\d+-\d+(?:[ ,()]+(?:\d+-\d+|pen\.?|a\.?e\.?t\.?))*\)?)"
_HOME = r"(?P<home_team>.+?)(?: \((?P<home_country>[A-Z]{3})\))?"
_AWAY = _HOME.replace("home", "away")
_VERSUS = r" (?:v|vs\.?|-) "
_MATCHES = [
    rf"{_HOME}{_VERSUS}{_AWAY} {_SCORE}",
    rf"(?!.* vs?\.? ){_HOME} {_SCORE} {_AWAY}",
    rf"(?!\[|[^\d]+: |.*(,|\d'|\d-\d)){_HOME}{_VERSUS}{_AWAY}",  # a line-up has dashes too, and commas
]
_ROUND = re.compile(
    r"[»▪:]|(\d+\w*\.? )?(group|matchday|round|week|leg|quarter|semi|finals?|play-?offs?|qualif|preliminary|"
    r"match for|third|spieltag|runde|jornada|giornata|journée)[a-z]*\b(?!.* (v|vs) )",
    re.I,
)
_DETAIL = re.compile(r"$|\[|[^\d]+: |.*\d'")  # scorers and line-ups


def split_title(title: str) -> tuple[str, str]:
    """The competition and the season in a title such as "Vale League 2023/24"."""
    competition, season, *_ = re.split(r" ?(\d{4}(?:[/-]\d{2,4})?$|$)", title)
    return competition, season


def read_football_txt(name: str, text: str) -> Grid | None:
    """A row for each match, or None if the text is not in this format. Lines that are not understood become remarks."""
    if not _TITLE.match(text):
        return None
    rows: dict[int, dict[str, Any]] = {}
    competition, season, heading, day = "", "", "", None
    for number, written in enumerate(text.split("\n"), 1):
        line, place = re.sub(r"#.*|//.*", "", written).strip(), f"{name}, line {number}"
        if line.startswith("= "):
            (competition, season), day = split_title(" ".join(line.strip("= ").split())), None
        elif line.startswith("=") or "|" in line:  # a bar marks a list of a group's teams, or of a round's days
            continue
        elif _ROUND.match(line):
            heading = line.strip("»▪: ")
        elif parts := _LINE.match(line):
            if parts["date"]:
                day = _read_date(parts, season, day, place)
            if match := _read_match(parts["rest"]):
                occasion = {"kick_off": parts["time"], "round": heading, "competition": competition, "season": season}
                rows[number] = {title: cell for title, cell in ({"date": day} | match | occasion).items() if cell}
            elif not _DETAIL.match(parts["rest"]):
                if re.search(r"\d-\d", line):
                    raise DataError(f"{place}: {line[:80]!r} is not a match such as 'Home v Away  2-1 (1-0)'.")
                rows[number] = {"date": f"# {line}"}
    grid = records_grid(name, rows.values(), "line", [0, *rows])
    return grid if "home_team" in grid.texts else None


def _read_match(line: str) -> dict[str, str]:
    notes = re.findall(r" \[(.*?)\]", line)
    line, _, ground = " ".join(re.sub(r" \[.*?\]", "", line).replace("–", "-").split()).partition(" @ ")
    for pattern in _MATCHES:
        if found := re.fullmatch(pattern, line):
            return found.groupdict() | {"note": "; ".join(notes), "ground": ground}
    return {}


def _read_date(found: re.Match[str], season: str, last: date | None, place: str) -> date:
    """A date that may lack its year, which is then the one that fits its weekday, nearest the last date."""
    if last is None and season:
        last = date(int(season[:4]), 12 if len(season) > 4 else 7, 1)  # the middle of the season
    years = [season[:4], last.year, last.year + 1] if last and not found["year"] else [found["year"]]
    days = [day for year in years for day in readings(f"{found['day']} {year}").values()]
    if not days:
        raise DataError(f"{place}: {found['date']!r} is no date, or has no year here or in the title.")
    on_weekday = [day for day in days if day.ctime()[:3].lower() == str(found["weekday"]).lower()]
    return min(on_weekday or days, key=lambda day: abs(day - (last or day)))
