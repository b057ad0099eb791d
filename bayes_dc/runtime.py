"""Seeds, cores, threads and progress bars, for the work that takes long enough to need them."""

import os
import secrets
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any

from bayes_dc.limits import check_count

REUSED_BYTES = 2**24
PYTENSOR_LOCK = threading.RLock()  # PyTensor can neither compile nor run a function on two threads at once


def choose_seed(seed: int | None) -> int:
    """The seed that was given, or for None a fresh one, which the result keeps so that it can be repeated."""
    if seed is None:
        return secrets.randbits(32)
    check_count("seed", seed, least=0)
    return int(seed) % 2**63  # the most that every generator takes


def cores() -> int:
    """The number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def reuse_freed_memory() -> None:
    """Have glibc keep a few megabytes of freed memory, which takes up to a fifth off the time of a small fit.

    It keeps twice the largest block that it has seen freed (see mallopt(3)). This block is never touched.
    """
    import numpy as np

    np.empty(REUSED_BYTES // 2, np.uint8)


@cache
def _thread_pools(scipy_is_loaded: bool) -> Any:
    """Finding the libraries is slow, so it is done again only once SciPy has brought its own BLAS."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def single_threaded_blas() -> Any:
    """A context that keeps BLAS to one thread. On small matrices, or beside our own threads, more only contend.

    The setting is for the whole process, so whoever starts threads should hold it until they finish.
    """
    return _thread_pools("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas")


def map_threads[T, R](function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Apply a function that releases the GIL to every item, on all cores."""
    if len(items) < 2:
        return list(map(function, items))
    with single_threaded_blas(), ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(function, items))


@contextmanager
def progress_bar(label: str, total: float, show: bool = True) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the amount done. Its percentage shows in a terminal or Jupyter, then clears."""
    if not (show and sys.stderr and (sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel"))):
        yield lambda done: None
        return

    # A carriage return is the one means of redrawing that terminals and Jupyter share. rich would need ipywidgets.
    @lru_cache(maxsize=1)  # so that a line is not written twice in a row
    def write(line: str) -> None:
        print(line.ljust(len(label) + 5), end="\r", file=sys.stderr, flush=True)

    try:
        yield lambda done: write(f"{label} {min(done / max(total, 1), 1):.0%}")
    finally:
        write("")
