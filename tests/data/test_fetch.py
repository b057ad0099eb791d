"""Downloads, from a server on loopback."""

import json
import os
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc import limits
from bayes_dc.cli import main
from bayes_dc.errors import DataError, LimitError

pytestmark = pytest.mark.filterwarnings("ignore:The same teams")
# Each match: its score, and each goal as the side and the minute.
MATCHES = [
    ("2,1", "A10 B90 A117"),  # extra time
    ("2,1", "A10 B20 A90+4"),  # stoppage time
    ("2,0", "A10 A93"),  # stoppage time, written as a late minute
    ("1,1", "B33 A103"),  # extra time in a second leg
    ("2,1", "A10 A117"),  # a goal is not listed
    ("2,1", "ANA B20 A117"),  # a goal has no minute
    ("1,1", "A10 B20"),  # a shoot-out
    ("NA,NA", ""),
]
KEYS = [f"2024-03-0{day},A,B" for day in range(1, len(MATCHES) + 1)]
FILES = {
    "/results.csv": "date,home_team,away_team,home_score,away_score,tournament,city,country,neutral\n"
    + "".join(f"{key},{score},Cup,Vale,Vale,TRUE\n" for key, (score, _) in zip(KEYS, MATCHES, strict=True)),
    "/goalscorers.csv": "date,home_team,away_team,team,minute\n"
    + "".join(
        f"{key},{goal[0]},{goal[1:]}\n" for key, (_, goals) in zip(KEYS, MATCHES, strict=True) for goal in goals.split()
    ),
    "/shootouts.csv": f"date,home_team,away_team,winner\n{KEYS[6]},B\n",
    "/2023-24/xx.1.json": json.dumps(
        {"matches": [{"date": "2024-03-02", "team1": "A", "team2": "B", "score": [0, 0]}]}
    ),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        fault = self.server.faults.get(self.path)
        if self.path not in self.server.files:
            return self.send_error(404)
        body = b"<html>Please sign in</html>" if fault == "page" else self.server.files[self.path].encode()
        self.send_response(200)
        if fault != "no length":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if fault == "stall":
            self.server.done.wait()
        with suppress(OSError):
            self.wfile.write(body[:-5] if fault == "cut" else body)
        return None

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.faults, server.asked, server.done = dict(FILES), {}, [], threading.Event()
        monkeypatch.setenv("BAYES_DC_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.done.set()
        server.shutdown()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_internationals_are_reduced_to_90_minutes_where_the_minutes_allow():
    table = dc.read_matches(dc.fetch("internationals"))
    assert table.home_goals.tolist() == [1, 2, 2, 0, 2, 2, 1, pd.NA]
    assert table.home_goals_aet.dropna().to_dict() == {0: 2, 3: 1}
    assert table.winner.dropna().to_dict() == {0: "A", 3: "A", 6: "B"}
    pd.testing.assert_frame_equal(dc.read_matches("internationals"), table)


def test_the_cache_is_used_until_a_refresh(server):
    path = dc.fetch("internationals")
    server.files["/results.csv"] += "2024-04-01,B,A,3,0,Cup,Vale,B,FALSE\n"
    assert (dc.fetch("internationals"), len(server.asked)) == (path, 3)
    assert len(dc.read_matches(dc.fetch("internationals", refresh=True))) == len(MATCHES) + 1


def age(folder, days):
    for path in folder.rglob("*"):
        os.utime(path, (time.time() - days * 86_400,) * 2)


@pytest.mark.parametrize("name", ["internationals", "openfootball/2023-24/xx.1"])
def test_an_old_copy_is_renewed_or_serves_with_its_age(server, cache, name):
    data_set, season, league = [*name.split("/"), None, None][:3]
    path = dc.fetch(data_set, league, season)
    before, asked = len(dc.read_matches(name)), len(server.asked)
    age(cache, 0.9)
    dc.fetch(data_set, league, season)
    age(cache, 3)
    assert "(3 days ago)" in dc.account(dc.read_matches(name))
    assert len(server.asked) == asked

    files, server.files = server.files, {}
    with pytest.warns(dc.BayesDCWarning, match=r"404.*\(3 days ago\) is used instead"):
        assert dc.fetch(data_set, league, season) == path
    assert "(3 days ago)" in dc.account(dc.read_matches(path))

    server.files = files
    files["/results.csv"] += "2024-04-01,B,A,3,0,Cup,Vale,B,FALSE\n"
    files["/2023-24/xx.1.json"] = files["/2023-24/xx.1.json"].replace("}]}", '}, {"team1": "B", "team2": "A"}]}')
    table = dc.read_matches(dc.fetch(data_set, league, season))
    assert (len(table), "(0 days ago)" in dc.account(table)) == (before + 1, True)


def test_major_league_soccer(server):
    server.files["/2025/mls.json"] = FILES["/2023-24/xx.1.json"]
    assert main(["fetch", "openfootball", "--league", "MLS", "--season", "2025"]) == 0
    assert len(dc.read_matches("openfootball/2025/mls")) == 1


@pytest.mark.parametrize(
    ("fault", "words"), [("cut", "cut off"), ("page", "web page"), ("stall", "timed out"), ("no length", "length")]
)
def test_a_failed_download_leaves_the_old_copy_whole(server, cache, fault, words):
    dc.fetch("internationals")
    before = contents(cache)
    server.files["/results.csv"] += "2024-04-01,B,A,3,0,Cup,Vale,B,FALSE\n"
    server.faults["/shootouts.csv"] = fault
    with pytest.raises(DataError, match=words):
        dc.fetch("internationals", refresh=True, timeout=0.3 if fault == "stall" else 60)
    assert contents(cache) == before


def test_offline_the_files_can_be_put_in_place_by_hand(cache):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(DataError) as caught:
            dc.fetch("internationals", base_url=url)
        (cache / "internationals").mkdir(parents=True)
        for name in ("results.csv", "goalscorers.csv", "shootouts.csv"):
            assert f"{url}/{name}\n    as {cache / 'internationals' / name}" in str(caught.value)
            (cache / "internationals" / name).write_text(FILES[f"/{name}"])
        assert len(dc.read_matches(dc.fetch("internationals", base_url=url))) == len(MATCHES)


def test_a_download_past_the_limit_is_refused(cache, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 50)
    with pytest.raises(LimitError):
        dc.fetch("internationals")
    assert not cache.exists()


def test_openfootball(server):
    path = dc.fetch("openfootball", league="xx.1", season="2023/2024")
    assert dc.read_matches(path).equals(dc.read_matches("openfootball/2023-24/xx.1"))
    with pytest.raises(DataError, match="404"):
        dc.fetch("openfootball", league="xx.2", season="2023-24")
    server.faults["/2023-24/xx.1.json"] = "page"
    with pytest.raises(DataError, match="web page"):
        dc.fetch("openfootball", league="xx.1", season="2023-24", refresh=True)
    assert path.read_text() == FILES["/2023-24/xx.1.json"]


def test_a_cup_is_fetched_as_text(server):
    server.files["/2023-24/cl.txt"] = "= Vale Cup 2023/24\n  Sat Mar/2\n    21.00  A (VAL) v B (HIL)  2-1 (1-0)\n"
    path = dc.fetch("openfootball", league="cl", season="2023-24")
    assert dc.read_matches("openfootball/2023-24/cl").home_goals.tolist() == [2]
    server.faults["/2023-24/cl.txt"] = "page"
    with pytest.raises(DataError, match="web page"):
        dc.fetch("openfootball", league="cl", season="2023-24", refresh=True)
    assert path.read_text() == server.files["/2023-24/cl.txt"]


@pytest.mark.filterwarnings("error")
def test_the_raw_internationals_use_the_files_beside_them(tmp_path):
    results = tmp_path / "results.csv"
    header, *rows = FILES["/results.csv"].splitlines()
    rows += [rows[1], rows[1].replace(",2,1,", ",0,4,")]  # the real file has repeats, and two matches on a day
    results.write_text("\n".join([header, *rows]))
    alone = dc.read_matches(results)
    assert alone.home_goals[0] == 2
    assert "include any extra time" in dc.account(alone)
    assert "both are kept" in dc.account(alone)
    for name in ("goalscorers.csv", "shootouts.csv"):
        (tmp_path / name).write_text(FILES[f"/{name}"])
    table = dc.read_matches(results)
    assert table.home_goals.tolist() == [1, 2, 2, 0, 2, 2, 1, pd.NA, 0]
    assert table.winner.dropna().to_dict() == {0: "A", 3: "A", 6: "B"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"data_set": "football-data"}, "Choose from"),
        ({"data_set": "openfootball", "season": "2023-24"}, "Give the league"),
        ({"data_set": "openfootball", "league": "../xx.1", "season": "2023-24"}, "Give the league"),
        ({"data_set": "openfootball", "league": "xx.1", "season": "23"}, "Give the season"),
        ({"data_set": "internationals", "season": 2024}, "one set"),
        ({"data_set": "internationals", "timeout": 0}, "timeout"),
    ],
)
def test_mistakes_are_caught_before_any_request(server, arguments, words):
    with pytest.raises(dc.BayesDCError, match=words):
        dc.fetch(**arguments)
    assert not server.asked


def test_the_command_prints_the_path_and_gives_credit(cache, capsys):
    assert main(["fetch", "internationals"]) == 0
    out, err = capsys.readouterr()
    assert out.strip() == str(cache / "internationals" / "results.csv")
    assert "Mart Jürisoo" in err


@pytest.mark.filterwarnings("ignore::bayes_dc.BayesDCWarning")
def test_real_extra_time_matches_an_independent_record(server, real):
    server.files = {f"/{path.name}": path.read_text("utf-8") for path in (real / "data/internationals").iterdir()}
    table = dc.read_matches(dc.fetch("internationals"))
    finals = table[(table.competition == "FIFA World Cup") & table.date.dt.year.isin([2014, 2018, 2022])]
    workbook = dc.read_matches(real / "data/international-odds/WorldCup2026.xlsx")
    workbook = workbook[workbook.competition.isin([f"World Cup {year}" for year in (2014, 2018, 2022)])]
    ours, theirs = (
        sorted(map(sorted, t[["home_goals", "away_goals"]].to_numpy(int).tolist())) for t in (finals, workbook)
    )
    assert len(ours) == 192
    assert ours == theirs
