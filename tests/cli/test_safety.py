"""Users' files are not replaced, and no terminal or pipe makes a command crash."""

import io
import json
import os
import subprocess
import sys

import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.cli import main
from bayes_dc.files import check_replaceable

NAME = "Łęgowo Śląskie"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    matches = dc.example_league(teams=6, seasons=2).matches.replace("Corvane", NAME)
    fit = dc.fit(matches, as_of="2025-09-20", method="laplace", draws=50)
    return fit.save(tmp_path_factory.mktemp("safety") / "league.nc")


@pytest.mark.parametrize("name", ["mine.csv", "mine.json", "mine.nc", "mine.toml", "mine.html"])
@pytest.mark.parametrize(
    "line",
    ["fit a", "ratings a", "price a", "simulate a league", "compare a b", "backtest a", "tune a", "report a", "demo"],
)
def test_no_command_replaces_a_users_file(tmp_path, capsys, line, name):
    mine, text = tmp_path / name, "date,home_team,away_team,home_goals,away_goals\n2025-01-01,A,B,1,0\n"
    mine.write_text(text)
    assert main([*line.split(), "-o", str(mine)]) == 1
    assert "--force" in capsys.readouterr().err
    assert mine.read_text() == text


def test_a_fit_replaces_only_a_fit_even_a_damaged_one(saved, tmp_path):
    (cut := tmp_path / "cut.nc").write_bytes(saved.read_bytes()[:-200])
    check_replaceable(cut, "fit")
    with pytest.raises(dc.BayesDCError, match="is not a backtest"):
        check_replaceable(saved, "backtest")
    with pytest.raises(dc.BayesDCError, match="is not a report"):
        dc.report(dc.load(saved), saved)


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_a_narrow_encoding_gets_aligned_escapes_and_data_stays_whole(saved, monkeypatch, encoding):
    def printed(*options):
        monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), encoding))
        assert main(["ratings", str(saved), *options]) == 0
        return stream.buffer.getvalue()

    table = printed().decode(encoding).splitlines()[1:8]
    assert any(line.startswith(r"\u0141\u0119gowo") for line in table)
    assert len(set(map(len, table))) == 1
    assert NAME in printed("--format", "csv").decode()
    assert NAME in [row["team"] for row in json.loads(printed("--format", "json").decode("ascii"))]


@pytest.mark.parametrize(
    ("closed", "line", "status"),
    [(["stdout"], "--help", 0), (["stderr"], "fit", 2), (["stdout", "stderr"], "fit a -o nowhere/b", 1)],
)
def test_a_closed_pipe_changes_no_status(closed, line, status):
    reader, writer = os.pipe()
    os.close(reader)
    streams = {name: writer if name in closed else subprocess.PIPE for name in ("stdout", "stderr")}
    done = subprocess.run([sys.executable, "-m", "bayes_dc", *line.split()], **streams)
    os.close(writer)
    assert done.returncode == status
    assert b"Broken" not in (done.stderr or b"")


def test_a_file_is_written_though_nobody_reads_the_remarks(saved, tmp_path, monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as gone, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", gone)
        patch.setattr(sys, "stderr", gone)
        assert main(["ratings", str(saved)]) == main(["ratings", str(saved), "-o", str(tmp_path / "out.csv")]) == 0
    assert len(pd.read_csv(tmp_path / "out.csv")) == 6
