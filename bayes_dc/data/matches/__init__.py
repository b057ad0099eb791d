"""Results, fixtures and teams, as validated tables."""

from bayes_dc.data.matches.accounts import account
from bayes_dc.data.matches.covariates import read_covariates
from bayes_dc.data.matches.names import Aliases, clean_name, read_aliases
from bayes_dc.data.matches.namesakes import part_teams
from bayes_dc.data.matches.reader import as_fixtures, as_matches, read_matches
from bayes_dc.data.tables.opening import Source

__all__ = [
    "Aliases",
    "Source",
    "account",
    "as_fixtures",
    "as_matches",
    "clean_name",
    "part_teams",
    "read_aliases",
    "read_covariates",
    "read_matches",
]
