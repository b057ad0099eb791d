"""Eight weekly updates of an invented autumn, with a failed download in the fourth week and a kill in the sixth."""

import subprocess
import sys
import threading
import warnings
from functools import partial
from http.server import ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import bayes_dc as dc
from bayes_dc.cli import main
from bayes_dc.publishing import competition_pages, forecasting, history
from bayes_dc.reports.page import analysts_page
from tests.data.test_fetch import Handler
from tests.publishing.season import FRIDAYS, write_week

# It is killed while it writes the new site, by when the record has the week's rows.
KILLED = """
import os, signal, sys, pandas, pathlib, pytest, bayes_dc
from bayes_dc.publishing import forecasting
from tests.publishing.conftest import hurry

def write_bytes(path, content, write=pathlib.Path.write_bytes):
    write(path, content[:100] if "docked-league" in str(path) else content)
    if "docked-league" in str(path):
        os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

pathlib.Path.write_bytes, forecasting.now = write_bytes, lambda: pandas.Timestamp(sys.argv[2])
hurry(pytest.MonkeyPatch())
bayes_dc.update(*sys.argv[1:])
"""


quick_fit = partial(dc.fit, method="laplace", draws=50)


def hurry(patch):
    """Give a site quick fits, with no checks and no analyst's reports."""
    patch.setattr(forecasting, "fit_model", quick_fit)
    patch.setattr(dc.Fit, "diagnose", lambda _: SimpleNamespace(alarms=[]))
    patch.setattr(competition_pages, "analysts_page", lambda *_, **__: b"")


def docked_report(fit, simulation, title, **options):
    """The analyst's report on the league of awkward names, and none on the others."""
    return analysts_page(fit, simulation, title, **options) if title.startswith("Docked") else b""


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="session")
def replay(tmp_path_factory):
    """The folder at the end, and each week's exit code, site and record."""
    folder, weeks = tmp_path_factory.mktemp("autumn"), []
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server,
        pytest.MonkeyPatch.context() as patch,
        warnings.catch_warnings(action="ignore"),
    ):
        server.files, server.faults, server.asked = {}, {}, []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        patch.setenv("BAYES_DC_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        patch.setenv("BAYES_DC_CACHE", str(folder / "cache"))
        patch.setenv("no_proxy", "127.0.0.1")
        patch.setattr(competition_pages, "analysts_page", docked_report)
        earlier, refitted = history.simulate_earlier, []
        patch.setattr(history, "simulate_earlier", lambda *given: refitted.extend(given[2]) or earlier(*given))

        def update(day):
            refitted.clear()
            with pytest.MonkeyPatch.context() as weekly:
                if day != FRIDAYS[-1]:  # only the last week is held against the API, and has a report read
                    hurry(weekly)
                if day in (FRIDAYS[1], FRIDAYS[5], FRIDAYS[6]):  # no test reads these weeks' pages
                    weekly.setattr(competition_pages, "page", lambda *_, **__: {})
                code = main(["update", str(folder / "forecasts.toml"), "--as-of", f"{day:%Y-%m-%d}"])
            return SimpleNamespace(
                code=code, site=contents(folder / "site"), record=contents(folder / "record"), refitted=list(refitted)
            )

        for number, day in enumerate(FRIDAYS):
            write_week(folder, server.files, day)
            patch.setattr(forecasting, "now", lambda day=day: day + pd.Timedelta(hours=5))
            server.faults = {"/2025-26/xx.1.json": "cut"} if number == 3 else {}
            if number == 1:
                (folder / "site" / "CNAME").write_text("mine")
            if number == 5:
                run = subprocess.run(
                    [sys.executable, "-c", KILLED, folder / "forecasts.toml", str(day)],
                    capture_output=True,
                    cwd=Path(__file__).parents[2],
                )
                killed = SimpleNamespace(
                    code=run.returncode, site=contents(folder / "site"), record=contents(folder / "record")
                )
            weeks.append(update(day))
        rerun = update(FRIDAYS[-1])
        server.shutdown()
    return SimpleNamespace(folder=folder, site=folder / "site", weeks=weeks, killed=killed, rerun=rerun)
