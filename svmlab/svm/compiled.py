"""Numba compilation, cached on disk outside the package."""

import pickle
import sys
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event, runtime
from numba.core.caching import FunctionCache
from numba.core.compiler import CompileResult

from svmlab.svm import clock

config: Any = numba.config
njit: Any = numba.njit

_KNOWN_INTERNALS = hasattr(FunctionCache, "_load_overload") and hasattr(runtime, "rtsys")
_CALLED_FROM_ELSEWHERE = ("compiled", "lanes", "tiles", "lazy", "kkt", "burst")

Function = TypeVar("Function", bound=Callable[..., Any])

# Fused multiply-adds and plain min/max, but no reordering of sums: results stay repeatable.
OPTIONS: dict[str, Any] = {
    "fastmath": {"contract", "nnan", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_rewrites": True,  # They fuse array expressions, of which there are none, and take time.
}


# Without Numba's runtime a function cannot allocate, and does not count references in its loops.
LEAN = {"_nrt": False}
UNWRAPPED = {"no_cpython_wrapper": True}


@cache
def _cache_folder() -> Path:
    """Named after these sources, since Numba notices an edit only in a function's own file."""
    sources = (
        Path(__file__).with_name(f"{name}.py").read_bytes() for name in _CALLED_FROM_ELSEWHERE
    )
    root = config.CACHE_DIR or platformdirs.user_cache_path("svmlab") / "numba"
    return Path(root, f"{zlib.crc32(b''.join(sources)):08x}")


class _LightResult(CompileResult):
    """Loading code imports the module of each Numba routine that it calls, for the sake of that
    routine's Python constants. Most have none."""

    def _find_referenced_environments(self) -> list[Any]:
        return [used for used in super()._find_referenced_environments() if used.consts]


class _QuickCache(FunctionCache):
    """Numba readies its whole compiler before it loads cached code, which takes 0.3 s. Ours needs
    only the allocator, and lean code not even that. On a miss, the compiler readies itself."""

    def __init__(self, function: Callable[..., Any], allocates: bool) -> None:
        super().__init__(function)
        self._allocates = allocates

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if self._allocates:
            runtime.rtsys.initialize(target_context)
        try:
            return self._load_overload(sig, target_context)
        except (OSError, EOFError, pickle.UnpicklingError):  # As a power cut may leave a file.
            with suppress(OSError):
                self.flush()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # On a full disk, the next process compiles again.
            super().save_overload(sig, _LightResult(*data))


def compiled(function: Function, **options: bool) -> Function:
    """Compile on first call; the code runs without the GIL."""
    dispatcher = njit(**OPTIONS, **{"nogil": True} | options)(function)
    users_choice = config.CACHE_DIR
    config.CACHE_DIR = str(_cache_folder())
    with suppress(RuntimeError):  # No folder is writable, so each process compiles.
        if hasattr(dispatcher, "_cache") and _KNOWN_INTERNALS:
            dispatcher._cache = _QuickCache(function, allocates=options.get("_nrt", True))
        else:  # Numba has changed those internals, so take its public, slower way.
            dispatcher.enable_caching()
    config.CACHE_DIR = users_choice
    return cast(Function, dispatcher)


def brief(function: Function) -> Function:
    """For a call so short that handing over the GIL would cost more than it gains."""
    return compiled(function, nogil=False)


def compiled_lean(function: Function) -> Function:
    return compiled(function, **LEAN)


def inner(function: Function, **options: Any) -> Function:
    """For a function that only compiled code calls: it is cached as part of its callers."""
    return cast(Function, njit(**UNWRAPPED, **OPTIONS | options)(function))


def inner_lean(function: Function) -> Function:
    return inner(function, **LEAN)


def inline(function: Function, **options: Any) -> Function:
    """A lean `inner` function, for the body of a hot loop."""
    return inner(function, forceinline=True, **LEAN, **options)


def reordering(function: Function) -> Function:
    """An `inline` function whose sum may be split among vector lanes, the same way each time."""
    return inline(function, fastmath=OPTIONS["fastmath"] | {"reassoc"})


class _CompileNotice(event.Listener):
    """Says once why the first fit waits. Loading from the cache raises no event."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("svmlab."):
            self.said = True
            print(
                "svmlab: compiling the solver for this kind of work (kept for later)",
                file=sys.stderr,
            )

    def on_end(self, ended: Any) -> None:
        pass


class _CompileTimer(event.Listener):
    """Stops the clock from the first wait for Numba's compiler until the last has ended."""

    def __init__(self) -> None:
        self._lock, self._waiting, self._since = threading.Lock(), 0, 0.0

    def on_start(self, started: Any) -> None:
        with self._lock:
            self._since = self._since if self._waiting else time.perf_counter()
            self._waiting += 1

    def on_end(self, ended: Any) -> None:
        with self._lock:
            self._waiting -= 1
            if not self._waiting:
                clock.discount(time.perf_counter() - self._since)


event.register("numba:compile", _CompileNotice())
event.register("numba:compiler_lock", _CompileTimer())
