import os
from pathlib import Path

import pytest

import bayes_dc as dc


@pytest.fixture(scope="session")
def cases():
    """The folder of invented, awkward inputs."""
    return Path(__file__).parent / "cases"


@pytest.fixture(scope="session")
def real():
    """The folder that holds real `data/` and `competitions/`. Without it the test is skipped."""
    if not os.environ.get("BAYES_DC_REAL_DATA"):
        pytest.skip("set BAYES_DC_REAL_DATA to test on real data")
    return Path(os.environ["BAYES_DC_REAL_DATA"])


@pytest.fixture(scope="session")
def league():
    return dc.example_league()


@pytest.fixture(scope="session")
def league_fit(league):
    """A Laplace fit of the invented league, half way through its last season."""
    return dc.fit(league.matches, as_of="2026-01-01", method="laplace")


@pytest.fixture(scope="session")
def nuts_fit(league):
    """The same by NUTS."""
    return dc.fit(league.matches, as_of="2026-01-01")
