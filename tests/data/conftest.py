import pytest


@pytest.fixture
def write(tmp_path):
    """Save lines of text, or bytes, and return the path."""

    def save(*lines, name="table.csv", encoding="utf-8", end="\n"):
        path = tmp_path / name
        path.write_bytes(lines[0] if isinstance(lines[0], bytes) else (end.join(lines) + end).encode(encoding))
        return path

    return save


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Keep every test away from the user's own downloads."""
    monkeypatch.setenv("BAYES_DC_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"
