import pytest

from tests.competitions.invented import entrants, made_fit, uneven_fit


@pytest.fixture
def rules(tmp_path):
    """Write some TOML to a file."""

    def write(text):
        path = tmp_path / "cup.toml"
        path.write_text(text, "utf-8")
        return path

    return write


@pytest.fixture(scope="session")
def world_fit():
    """Invented ratings for the teams of the 2026 World Cup."""
    return uneven_fit(entrants("world-cup-2026"), draws=20)


@pytest.fixture(scope="session")
def copa_fit():
    """The same for a smaller tournament, with enough draws for bands."""
    return uneven_fit(entrants("copa-america-2024"), draws=2000)


@pytest.fixture(scope="session")
def equals():
    """Eight teams, A to H, that are known to be equal."""
    return made_fit("ABCDEFGH")
