"""Every use of a private part of Numba, PyTensor or nutpie.

They buy speed, and nothing depends on them. Each function here imports what it needs as it runs, and raises
`PrivateAPIError` if that has gone or changed. The caller then takes a slower route through public interfaces.
"""

import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any

import numpy as np

# nutpie calls our two C functions blindly, so with other arguments it would crash and not raise. It is used
# only in the series that we tested, and only while it gives its own two functions these arguments.
NUTPIE_SERIES = "0.16."
NUTPIE_CALLBACKS = ("(dim, x_, out_, logp_, user_data_)", "(dim, expanded, x_, out_, user_data_)")
NUTPIE_DIVERGENCE = 4  # a positive return code marks a divergence, and sampling goes on
# Each statistic of NUTS under PyMC's name, which ArviZ looks for, and under nutpie's.
NUTS_STATISTICS = {
    "diverging": "diverging",
    "energy": "energy",
    "lp": "logp",
    "n_steps": "n_steps",
    "step_size": "step_size",
    "tree_depth": "depth",
    "acceptance_rate": "mean_tree_accept",
}
REPORT_EVERY = 100  # milliseconds

_libraries: list[Any] = []  # of loaded C functions, whose addresses are good for as long as these live


class PrivateAPIError(Exception):
    """A library's private part is not as expected. The message says which library, and what failed."""


@contextmanager
def _relying_on(library: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # a change in private code can show as any kind of error
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise PrivateAPIError(f"this version of {library} ({cause})") from error


# Numba


@_relying_on("Numba")
def processor() -> str:
    """The processor and instruction set that Numba compiles for."""
    return str(_target().codegen().magic_tuple())


def _target() -> Any:
    from numba.core.registry import cpu_target

    return cpu_target.target_context


@_relying_on("Numba")
def use_cache(dispatcher: Any, read: Callable[[Any], bytes | None], write: Callable[[Any, bytes], None]) -> None:
    """Have a `numba.njit` function try `read(signature)` before it compiles, and call `write(signature, code)` after.

    If either fails, the function is compiled and not kept.
    """
    from numba.core.caching import NullCache
    from numba.core.compiler import CompileResult
    from numba.core.serialize import dumps

    class Cache(NullCache):
        def load_overload(self, signature: Any, *_: Any, **__: Any) -> Any:
            with suppress(Exception):
                _target().refresh()
                saved = read(signature)
                return CompileResult._rebuild(_target(), *pickle.loads(saved)) if saved else None

        def save_overload(self, signature: Any, result: Any, *_: Any, **__: Any) -> None:
            with suppress(Exception):
                write(signature, dumps(result._reduce()))

    dispatcher._cache = Cache()


@_relying_on("Numba")
def compile_c_function(function: Callable[..., Any], signature: Any) -> bytes:
    """The machine code of `numba.cfunc(signature)(function)`, which needs none of the modules that lent to it."""
    import numba

    c_function = numba.cfunc(signature, error_model="numpy")(function)
    return pickle.dumps((c_function.native_name, c_function._library.serialize_using_object_code()))


@_relying_on("Numba")
def load_c_function(machine_code: bytes) -> int:
    """Load what `compile_c_function` gave, and return its address. Damaged code would crash the process.

    It gets a linker of its own. Numba's would bind its inner calls to any copies that this process has compiled,
    which are optimised differently, so the process that compiled it would get other last digits than later ones.
    """
    from numba.core.codegen import JITCPUCodegen
    from numba.core.compiler_lock import global_compiler_lock
    from numba.core.runtime import rtsys

    name, object_code = pickle.loads(machine_code)
    with global_compiler_lock:
        rtsys.initialize(_target())  # Numba's memory manager
        library = JITCPUCodegen(name).unserialize_library(object_code)
        _libraries.append(library)
        if not (address := library.get_pointer_to_function(name)):
            raise LookupError(name)
        return int(address)


# PyTensor


@_relying_on("PyTensor")
def graph_to_numba(inputs: list[Any], outputs: list[Any]) -> Any:
    """A PyTensor graph as a Numba function, which other Numba functions can call."""
    from unittest.mock import patch

    import pytensor
    from pytensor.link.numba.dispatch import basic

    functions: dict[object, Any] = {}

    def one_function_per_key(op: Any, node: Any = None, **options: Any) -> tuple[Any, str | None]:
        """PyTensor makes a function for each node. Sharing them among like nodes saves nearly half of the compile."""
        function, key = basic.numba_funcify_and_cache_key(op, node=node, **options)
        if node is None or key is None:  # the whole graph, or an operation that PyTensor cannot identify
            return function, None
        types = tuple(each.type for each in node.inputs + node.outputs)  # which PyTensor's key leaves out
        return functions.setdefault((key, types), function), key

    # Tau is near 1, where log is twice as quick as log1p. The shapes agree, so they need no checking.
    mode = pytensor.compile.get_mode("NUMBA").excluding("local_log1p").including("local_remove_all_assert")
    with (
        pytensor.config.change_flags(numba__cache=False),  # PyTensor's own cache has no checksums
        patch.object(basic, "numba_funcify_ensure_cache", one_function_per_key),
    ):
        return pytensor.function(inputs, outputs, mode=mode).vm.jit_fn


# nutpie


def _nutpie_core() -> Any:
    """nutpie's compiled sampler, without its Python package, whose import of ArviZ takes longer than most fits."""
    package: Any = find_spec("nutpie")
    if "nutpie._lib" not in sys.modules:
        spec: Any = PathFinder.find_spec("nutpie._lib", package.submodule_search_locations)
        sys.modules[spec.name] = module_from_spec(spec)  # where a later `import nutpie` will find it
        spec.loader.exec_module(sys.modules[spec.name])
    core = sys.modules["nutpie._lib"]
    source = Path(package.origin).with_name("compile_pymc.py").read_text("utf-8")
    if not (core.__version__.startswith(NUTPIE_SERIES) and all(each in source for each in NUTPIE_CALLBACKS)):
        raise NotImplementedError(f"{core.__version__} is untested")
    return core


@_relying_on("nutpie")
def run_nutpie(
    size: int,
    callbacks: tuple[int, int],
    data: Any,
    settings: dict[str, Any],
    seed: int,
    cores: int,
    report: Callable[[float], None],
) -> tuple[Any, dict[str, Any]]:
    """Run NUTS on a C function, and return the draws and `NUTS_STATISTICS`, tuning steps included.

    `callbacks` has the addresses of `log_density(size, z, gradient, value, data)` and of
    `keep_draw(size, kept_size, z, kept, data)`. The draws are `(n_chains, n_steps, size)`, and each statistic is
    `(n_chains, n_steps)`.
    """
    import pyarrow as pa

    core, lengths = _nutpie_core(), {"variable": size}
    model = core.PyMcModel(
        core.LogpFunc(callbacks[0], data.ctypes.data, data),  # the last is kept alive
        core.ExpandFunc(size, size, callbacks[1], 0, None),
        core.PyVariable.new_variables(["z"], ["float64"], [(size,)], lengths, {"z": ["variable"]}),
        size,
        lengths,
        {},  # no labels
        # nutpie takes its first scales from the gradient here, so start one sd out on every axis.
        lambda chain_seed: np.random.default_rng(chain_seed).choice([-1.0, 1.0], size),
        None,  # no normalising flow
    )
    nuts = core.PyNutsSettings.Diag(seed)
    nuts.update(settings)
    sampler = core.PySampler.from_pymc(
        nuts,
        cores,
        model,
        core.ProgressType.none(),
        lambda chains: report(sum(chain.finished_draws for chain in chains)),
        REPORT_EVERY,
        core.PyStorage.arrow(),
    )
    try:
        sampler.wait(None)
    except BaseException:  # such as Ctrl-C, after which the chains would run on
        sampler.abort()
        raise
    draws, statistics = sampler.take_results().get_arrow_trace()
    z = np.stack([pa.array(chain.column("z")).flatten().to_numpy().reshape(-1, size) for chain in draws])
    return z, {
        name: np.stack([pa.array(chain.column(column)).to_numpy(False) for chain in statistics])
        for name, column in NUTS_STATISTICS.items()
    }
