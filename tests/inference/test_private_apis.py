"""The private parts of Numba, PyTensor and nutpie: that they are in one module, that they work, and life without."""

import ast
import re
import warnings
from functools import cache
from pathlib import Path

import numba
import pymc as pm
import pytensor
import pytest
from nutpie import _lib

import bayes_dc as dc
from bayes_dc import private_apis
from bayes_dc.inference import compiling, nuts
from bayes_dc.inference.density import Density
from bayes_dc.inference.sampler import Sampler
from bayes_dc.maths.compiled import c_function, compiled
from tests.model.designs import design_of

PACKAGE = Path(dc.__file__).parent
# The modules of the three libraries that their manuals offer to users, and nutpie's entry for a Python density.
PUBLIC = re.compile(
    r"numba(\.types|\.extending)?|pytensor(\.compile|\.graph|\.tensor(\.random\.utils)?)?|nutpie(\.compiled_pyfunc)?"
)
PRIVATE_NAMES = {"vm", "jit_fn", "intrinsic", "pipeline_class", "overloads", "_cache", "_library", "_lib", "get_mode"}

TO_LOAD = [
    "numba.core.registry.cpu_target",
    "numba.core.codegen.JITCPUCodegen",
    "numba.core.codegen.CPUCodegen.magic_tuple",
    "numba.core.codegen.Codegen.unserialize_library",
    "numba.core.codegen.JITCodeLibrary.get_pointer_to_function",
    "numba.core.compiler_lock.global_compiler_lock",
    "numba.core.runtime.rtsys",
]
TO_SAMPLE = [
    "PyMcModel",
    "LogpFunc",
    "ExpandFunc",
    "PyVariable",
    "PyNutsSettings",
    "PySampler",
    "ProgressType",
    "PyStorage",
]
TO_KEEP_KERNELS = [
    "numba.core.caching.NullCache",
    "numba.core.compiler.CompileResult._reduce",
    "numba.core.compiler.CompileResult._rebuild",
]


def uses(path):
    """The modules that a file imports, and the other names that it uses."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from [getattr(node, "module", ""), *(alias.name for alias in node.names)]
        elif isinstance(node, ast.Attribute):
            yield node.attr
            if ast.unparse(node.value) in ("numba", "pytensor") and node.attr in ("core", "link", "compile"):
                yield ast.unparse(node)
        elif isinstance(node, ast.keyword):
            yield node.arg or ""


def is_private(name):
    return name in PRIVATE_NAMES or (
        re.match(r"(numba|llvmlite|pytensor|nutpie)\b", name) and not PUBLIC.fullmatch(name)
    )


def test_one_module_alone_uses_private_parts():
    assert {path.name for path in PACKAGE.rglob("*.py") if any(map(is_private, uses(path)))} == {"private_apis.py"}


@pytest.fixture(scope="module")
def matches():
    return dc.example_league(teams=4, seasons=3).matches


def test_the_installed_libraries_take_the_quick_route(matches):
    sample = Sampler(draws=50).run(design_of(matches))
    assert sample.fallback == "", "mend private_apis.py"
    # nutpie calls our C functions blindly, so see that it got from them what they were meant to give.
    assert sample.stats["lp"].ravel() == pytest.approx(Density(sample.design).evaluate(sample.free.T)[0], abs=1e-3)


@pytest.mark.parametrize("rewrite", ["local_log1p", "local_remove_all_assert"])
def test_pytensor_knows_the_rewrites_that_are_switched(rewrite):
    stages = (pytensor.compile.optdb[stage] for stage in ("stabilize", "specialize"))
    assert any(rewrite in stage for stage in stages), f"PyTensor has no {rewrite}: mend private_apis.py"


def test_nutpie_takes_the_settings_of_a_trajectory():
    settings = _lib.PyNutsSettings.Diag(1)
    settings.update(nuts.trajectory(nuts.LARGE, 0.8))
    taken = settings.as_dict()["settings"]
    assert (taken["trajectory_kind"], taken["target_integration_time"]) == ("ExactNormal", 2.4)


@pytest.fixture
def interpreted(matches):
    """PyTensor's plain functions run in Python, which for a few steps is quicker than compiling them."""
    dc.fit(matches, method="laplace")
    with pytensor.config.change_flags(mode="FAST_COMPILE"):
        yield


@pytest.fixture
def forget(monkeypatch):
    """Have a cached function start afresh, for this test alone."""
    return lambda module, name: monkeypatch.setattr(module, name, cache(getattr(module, name).__wrapped__))


@pytest.fixture
def pm_sample(monkeypatch):
    """The calls of `pm.sample`."""
    calls, sample = [], pm.sample
    monkeypatch.setattr(pm, "sample", lambda *args, **kwargs: calls.append(kwargs) or sample(*args, **kwargs))
    return calls


def said_of_route(call):
    """What a call returns, and its warnings that it took the slower route."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = call()
    return result, [str(each.message) for each in caught if "quick sampler" in str(each.message)]


def assert_falls_back(matches, pm_sample, library):
    fit, (message,) = said_of_route(lambda: dc.fit(matches, draws=4, tune=2, chains=1))
    assert re.search(f"version of {library}.*through pm.sample", message)
    assert (len(pm_sample), fit.draws) == (1, 4)


def compile_double():
    return private_apis.compile_c_function(lambda x: 2 * x, numba.int64(numba.int64))


@pytest.mark.parametrize("name", TO_LOAD)
def test_a_missing_name_that_loads_a_c_function_is_noticed(name, monkeypatch):
    assert c_function("double", compile_double)
    monkeypatch.delattr(name)
    with pytest.raises(private_apis.PrivateAPIError, match="Numba"):
        c_function("double", compile_double)


def test_a_missing_name_that_saves_a_c_function_is_noticed(monkeypatch):
    monkeypatch.delattr("numba.core.codegen.CPUCodeLibrary.serialize_using_object_code")
    with pytest.raises(private_apis.PrivateAPIError, match="Numba"):
        compile_double()


def test_without_pytensor_s_numba_function(matches, interpreted, forget, pm_sample, monkeypatch, tmp_path):
    forget(compiling, "_density_code")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    # A mode whose functions have no `vm.jit_fn`.
    monkeypatch.setitem(pytensor.compile.mode.predefined_modes, "NUMBA", pytensor.compile.get_mode("FAST_COMPILE"))
    assert_falls_back(matches, pm_sample, "PyTensor")


@pytest.fixture(scope="module")
def ready_to_sample(matches):
    design = design_of(matches)
    return Density(design), Sampler("laplace", draws=2).run(design).approximation


@pytest.mark.parametrize(
    ("module", "name", "value"),
    [
        *((_lib, name, None) for name in TO_SAMPLE),
        (_lib, "PyMcModel", lambda only_argument: None),
        (_lib, "__version__", "0.17.0"),
        (private_apis, "NUTPIE_CALLBACKS", ["(dim, x_, logp_, out_, user_data_)"]),
    ],
    ids=[*TO_SAMPLE, "another signature", "an untested version", "other callbacks"],
)
def test_a_changed_nutpie_is_noticed(module, name, value, ready_to_sample, monkeypatch):
    monkeypatch.setattr(module, name, value)
    with pytest.raises(private_apis.PrivateAPIError, match="nutpie"):
        nuts._with_nutpie(*ready_to_sample, nuts.NutsRun(4, 2, 1, 1, lambda steps: None), 0.8)


def test_without_nutpie_pm_sample_draws_from_the_same_density(matches, interpreted, monkeypatch):
    design = design_of(matches)
    quick = Sampler(draws=20).run(design)
    monkeypatch.delattr(_lib, "PySampler")
    slow, (message,) = said_of_route(lambda: Sampler(draws=20, tune=10, chains=2).run(design))
    assert re.search("version of nutpie.*through pm.sample", message)
    assert slow.stats["lp"].ravel() == pytest.approx(Density(design).evaluate(slow.free.T)[0], abs=1e-6)
    assert slow.stats["n_steps"].mean() < 16  # which needs the approximation as its mass matrix
    assert set(slow.stats) == set(quick.stats)
    assert said_of_route(lambda: dc.fit(matches, method="laplace"))[1] == []  # which needs no nutpie


def test_ctrl_c_in_pm_sample_returns_no_fit(matches, interpreted, monkeypatch):
    def interrupt(steps):
        if steps == 15:
            raise KeyboardInterrupt

    monkeypatch.delattr(_lib, "PySampler")
    design = design_of(matches)
    start = Sampler("laplace", draws=2).run(design).approximation
    with pytest.raises(KeyboardInterrupt):
        nuts.sample(Density(design), start, nuts.NutsRun(10, 2, 2, 1, interrupt), 0.8, 1)


def test_laplace_backtests_and_checks_share_one_plain_density(matches, interpreted, forget, monkeypatch):
    def work():
        fit = dc.fit(matches, method="laplace", draws=50)
        backtest = dc.backtest(matches, start="2025-09-10")
        return fit.ratings()["attack"], backtest.predictions["p_home"], fit.diagnose()

    quick, made, graph = work(), [], compiling.graph
    forget(compiling, "_density_code")
    monkeypatch.delattr("numba.core.codegen.JITCPUCodegen")
    monkeypatch.setattr(compiling, "graph", lambda types: made.append(types) or graph(types))
    plain, messages = said_of_route(work)
    assert len(made) == 1
    assert len(messages) == 2  # for the fit, and for all days of the backtest
    for ours, theirs in zip(quick[:2], plain[:2], strict=True):
        assert theirs.to_numpy() == pytest.approx(ours.to_numpy(), abs=1e-5)
    assert [check.verdict for check in plain[2].checks] == [check.verdict for check in quick[2].checks]


def add_one(number):
    return number + 1


@pytest.mark.parametrize("name", TO_KEEP_KERNELS)
def test_a_kernel_runs_without_a_name_that_keeps_it(name, monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    assert compiled(add_one)(1) == 2
    monkeypatch.delattr(name)
    assert (compiled(add_one)(1), compiled(add_one)(0.5)) == (2, 1.5)  # one that is on disk, and one that is not
