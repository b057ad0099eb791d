"""A first file of settings, which works from open data."""

import tomli_w

from bayes_dc.competitions.rules.schema import built_in, read_rules
from bayes_dc.errors import BayesDCError, did_you_mean

HEAD = """\
# `bayes-dc update` on this file writes site/ and record/ beside it.
title = "Football forecasts"

# Other spellings of a team, for every competition.
# aliases = { "Man Utd" = "Manchester United FC" }
"""
SEASONS = """\
# In results, * is each of the last seasons. The division below shows how good the promoted clubs are.
seasons = 5
"""
TAIL = """\
# deductions = [{ team = "A club", points = 3, date = 2027-01-31, reason = "for a breach of financial rules" }]
# adjustments = [{ team = "A club", attack = -0.1, until = 2027-03-01, reason = "its top scorer is injured" }]
# events = { champions_league = "1..5" }
"""


def starter_text(names: list[str]) -> str:
    """The TOML for some built-in competitions."""
    with_data = {name: data for name in built_in() if (data := read_rules(name).open_data)}
    parts = [HEAD]
    for name in dict.fromkeys(names):
        if name not in with_data:
            raise BayesDCError(
                f"There is no open data for {name!r}{did_you_mean(name, with_data)}. Start from one of "
                f"{', '.join(with_data)}, and then put your own name and results in the file."
            )
        table = "[[competition]]\n" + tomli_w.dumps({"name": name, "results": with_data[name]})
        if "*" in with_data[name][0]:
            table += SEASONS
        parts.append(table + TAIL if name == names[0] else table)
    return "\n".join(parts)
