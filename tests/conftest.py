import gc
import os
from pathlib import Path

import pytest

import bayes_dc as dc

# The manual's first example compiles the model, while another worker reads files, which needs no model. The slowest
# files come next, so that no worker is left running alone at the end.
FIRST = ("test_docs.py", "tests/data/", "tests/maths/", "test_notebooks.py", "test_replay.py", "tests/structures/")
# These files of those folders do need the model, so they go last, by when it is compiled.
FITS_TOO = ("test_files.py", "test_misread_results.py", "test_game_state.py", "test_order_of_goals.py")


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config):
    """Run the whole suite in parallel, a file to a worker so that its tests share their fits."""
    whole_suite = config.args_source is pytest.Config.ArgsSource.TESTPATHS and not config.option.keyword
    is_worker = hasattr(config, "workerinput")
    if whole_suite and not is_worker and getattr(config.option, "numprocesses", 0) is None and not config.option.usepdb:
        config.option.numprocesses, config.option.maxprocesses = "logical", 4
        config.option.dist, config.option.loadscopereorder = "loadfile", False
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the workers fill the cores already


def pytest_configure():
    # PyTensor notes where each variable was made, for its error messages, and that is slow.
    os.environ["PYTENSOR_FLAGS"] = f"traceback__limit=0,{os.environ.get('PYTENSOR_FLAGS', '')}"
    gc.set_threshold(50_000, 20, 20)  # a full collection goes through every object of PyMC, pandas and Matplotlib


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [item.path.name in FITS_TOO, *(part not in item.nodeid for part in FIRST)])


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
