"""Timing a call or a command, each in a process of its own so that peak memory is its own too."""

import os
import resource
import subprocess
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, NamedTuple


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    result: Any = None

    def __str__(self):
        seconds = f"{self.seconds * 1000:.3g} ms" if self.seconds < 0.9995 else f"{self.seconds:.3g} s"
        return f"{seconds}, {self.megabytes:,.0f} MB"


def fresh(function, *args):
    """Call a function in a new process."""
    with ProcessPoolExecutor(1, get_context("spawn"), warnings.simplefilter, ("ignore",)) as pool:
        return pool.submit(function, *args).result()


def timed(work, repeats=3):
    """The best of some calls, the peak memory of this process so far, and the last result."""
    times = []
    for _ in range(repeats):
        result, start = None, time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return Timing(min(times), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, result)


def command(*words, repeats=3):
    """The best of some runs of a whole process."""
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        with subprocess.Popen(list(map(str, words)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"This failed: {' '.join(map(str, words))}")
        runs.append(Timing(time.perf_counter() - start, usage.ru_maxrss / 1024))
    return min(runs)
