"""The compiled density, and the cache that it shares with the simulation's kernels."""

import ctypes
import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytensor
import pytensor.tensor as pt
import pytest

import bayes_dc as dc
from bayes_dc.inference import compiling, packing
from bayes_dc.inference.density import Density
from bayes_dc.inference.summed import build_summed, sum_matches
from bayes_dc.maths.compiled import c_function, compiled, sources
from bayes_dc.maths.random_scores import draw_scores
from bayes_dc.private_apis import compile_c_function
from tests.model.designs import design_of

PACKAGE = Path(dc.__file__).parent
# It prints the chance of 0-0.
SIMULATE = """
import numpy as np
from bayes_dc.maths.random_scores import draw_scores
goals = draw_scores(np.full(100_000, 1.2), 1.0, -0.3, np.random.default_rng(1))
print((goals.sum(axis=0) == 0).mean())
"""
DAMAGE = {
    "emptied": lambda saved: b"",
    "cut short": lambda saved: saved[: len(saved) // 2],
    "partly zeroed": lambda saved: saved[:500] + bytes(1000) + saved[1500:],
}


def add_one(number):
    return number + 1


def run_both():
    """Load or compile a kernel and a C function, as the density is one, and call them."""
    address = c_function("double", lambda: compile_c_function(lambda x: 2 * x, numba.int64(numba.int64)))
    return compiled(add_one)(1), ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(address)(21)


def written(cache):
    return {path: path.stat().st_mtime_ns for path in cache.rglob("*.nbc")}


@pytest.fixture(scope="module")
def design(league):
    return design_of(league.matches)


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_cache_is_rebuilt_and_then_used(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    run_both()
    for path in written(tmp_path):
        path.write_bytes(damage(path.read_bytes()))
    damaged = {path: path.read_bytes() for path in written(tmp_path)}
    assert len(damaged) == 2
    assert run_both() == (2, 42)
    assert all(path.read_bytes() != content for path, content in damaged.items())
    rebuilt = written(tmp_path)
    assert run_both() == (2, 42)
    assert written(tmp_path) == rebuilt


def test_a_cache_that_cannot_be_made_is_done_without(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "file" / "cache"))
    assert run_both() == (2, 42)


def test_a_full_disk_is_done_without(tmp_path, monkeypatch):
    def no_space(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(Path, "write_bytes", no_space)
    assert run_both() == (2, 42)


def test_a_kernel_follows_a_change_in_tau(tmp_path):
    """Both copies of the package share one cache, which holds the kernel with tau when the other asks for it."""
    with_tau = (draw_scores(np.full(100_000, 1.2), 1.0, -0.3, np.random.default_rng(1)).sum(axis=0) == 0).mean()
    scores = shutil.copytree(PACKAGE, tmp_path / "bayes_dc") / "maths" / "scores.py"
    no_tau = "\n\ndef tau(home_goals, away_goals, home_rate, away_rate, rho):\n    return 1\n"
    scores.write_text(scores.read_text("utf-8") + no_tau, "utf-8")
    without = float(subprocess.check_output([sys.executable, "-c", SIMULATE], cwd=tmp_path))
    assert (with_tau, without) == pytest.approx((np.exp(-2.2) * (1 + 1.2 * 0.3), np.exp(-2.2)), abs=0.004)


def test_a_compile_says_why_it_waits(monkeypatch, caplog):
    def stop(*graph):
        raise KeyboardInterrupt

    monkeypatch.setattr(compiling, "graph", stop)
    with pytest.raises(KeyboardInterrupt):
        compiling._compile(())
    assert "Compiling the model" in caplog.text


def test_own_home_advantages_and_a_covariate_add_few_numbers_to_each_match(league):
    matches = league.matches.assign(rain=np.random.default_rng(1).random(len(league.matches)))
    design = design_of(matches, dc.Model(team_home_advantage=True, match_covariates=("rain",)))
    assert len(sum_matches(design)["entry_value"]) <= 6 * len(matches)


def test_a_change_in_the_formulas_outdates_the_density():
    """Every module of the package that the summed graph runs must be among the sources in its key."""
    priors = dc.Priors(rho=dc.Prior("Uniform", lower=-0.2, upper=0.1))
    custom = design_of(dc.example_league(teams=4).matches, dc.Model(priors=priors))
    making_tensors = set()

    def note(frame, event, returned):
        if event == "return" and isinstance(returned, pt.TensorVariable):
            making_tensors.add(frame.f_globals["__name__"])

    sys.setprofile(note)
    try:
        build_summed(custom)
    finally:
        sys.setprofile(None)
    ours = {name for name in making_tensors if name.startswith("bayes_dc")}
    assert {"bayes_dc.inference.summed", "bayes_dc.maths.scores"} <= ours <= set(sources(compiling.__name__))


def test_arrays_come_out_of_a_block_as_they_went_in(design):
    arrays = design.prior | sum_matches(design) | {"none": np.empty(0, np.uint64)}
    block = packing.pack(arrays, design.size)
    found = packing.unpack(block.view(np.int64), block, block.view(np.uint64), packing.types_of(arrays))
    assert all(np.array_equal(found[name], array) for name, array in arrays.items())


def test_the_graph_is_in_double_precision_under_float32(design):
    density, point = Density(design), np.linspace(-1, 1, design.size)
    with pytensor.config.change_flags(floatX="float32"):
        graph = compiling.graph(packing.types_of(design.prior | sum_matches(design)))
    views = density.block.view(np.int64), density.block, density.block.view(np.uint64)
    value, gradient = pytensor.function(*graph, mode="FAST_COMPILE")(point, *views)
    assert value == pytest.approx(density(point)[0], rel=1e-13)
    assert gradient == pytest.approx(density(point)[1], rel=1e-9)


def test_a_later_process_fits_without_pymc_or_arviz_and_can_still_import_nutpie(nuts_fit):
    script = """
import sys
import bayes_dc as dc
fit = dc.fit(dc.example_league().matches, as_of="2026-01-01")
print(fit._recipe.free.sum(), *[name for name in ("pymc", "pytensor", "arviz", "nutpie") if name in sys.modules])
import nutpie
assert nutpie._lib is sys.modules["nutpie._lib"]
"""
    environment = os.environ | {"PYTENSOR_FLAGS": "floatX=float32"}
    total, *imported = subprocess.check_output([sys.executable, "-c", script], text=True, env=environment).split()
    assert imported == [], "the cached density no longer stands alone: see private_apis.py"
    assert float(total) == nuts_fit._recipe.free.sum()
