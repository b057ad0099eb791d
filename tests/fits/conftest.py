import pytest

import bayes_dc as dc


@pytest.fixture(scope="session")
def eight():
    """A league of eight teams, for the tests that need no more."""
    return dc.example_league(teams=8, seasons=2)


@pytest.fixture(scope="session")
def quick_fit(eight):
    """A fit of that league with few draws, a month into its last season."""
    return dc.fit(eight.matches, as_of="2025-09-15", method="laplace", draws=200)
