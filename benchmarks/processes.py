"""Timing whole Python processes."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

LONG_SECONDS = 12


def peak_megabytes() -> float:
    """Of this process."""
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset / 2**20
    resource = import_module("resource")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def printing_peak(script: str) -> str:
    """`script`, made to print its `peak_megabytes` when it ends."""
    peak = f"runpy.run_path({__file__!r})['peak_megabytes']"
    return f"import atexit, runpy\npeak = {peak}\natexit.register(lambda: print(peak()))\n{script}"


def stop_tree(pid: int) -> None:
    """End a process of ours, and the workers that it started."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for member in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.terminate()


def time_python(
    *arguments: str, folder: Path | None = None, limit: float | None = None
) -> tuple[float, str | None]:
    """A process's seconds and its output, which is None if it was stopped at `limit`.

    It runs with an empty store of finished units, and by default in an empty folder.
    """
    command = [sys.executable, *arguments]
    with TemporaryDirectory() as scratch:
        environment = os.environ | {"SVMLAB_STORE": str(Path(scratch, "store"))}
        if "SVMLAB_DATA" in environment:
            environment["SVMLAB_DATA"] = str(Path(environment["SVMLAB_DATA"]).resolve())
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=folder or scratch, env=environment, **pipes) as process:
            try:
                output, errors = process.communicate(timeout=limit)
            except subprocess.TimeoutExpired:
                stop_tree(process.pid)
                return time.perf_counter() - start, None
        seconds = time.perf_counter() - start
    if process.returncode:
        raise RuntimeError(f"{command} failed:\n{errors}")
    return seconds, output


def best_of(
    runs: int, *arguments: str, folder: Path | None = None, limit: float | None = None
) -> float:
    """A run of over `LONG_SECONDS` is steady enough alone."""
    times: list[float] = []
    while len(times) < runs and min(times, default=0) < LONG_SECONDS:
        times.append(time_python(*arguments, folder=folder, limit=limit)[0])
    return min(times)
