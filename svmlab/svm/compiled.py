"""Numba compilation, cached on disk outside the package."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Fused multiply-adds and plain min/max, but no reordering of sums: results stay repeatable.
OPTIONS: dict[str, Any] = {"fastmath": {"contract", "nnan", "nsz"}, "error_model": "numpy"}


# Without Numba's runtime a function cannot allocate, and does not count references in its loops.
LEAN = {"_nrt": False}
UNWRAPPED = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def compiled(function: Function, **options: bool) -> Function:
    """Compile on first call; the code runs without the GIL."""
    dispatcher: Any = numba.njit(nogil=True, no_cfunc_wrapper=True, **OPTIONS, **options)(function)
    config: Any = numba.config
    users_choice = config.CACHE_DIR
    config.CACHE_DIR = users_choice or str(platformdirs.user_cache_path("svmlab") / "numba")
    with suppress(RuntimeError):  # No folder is writable, so each process compiles.
        dispatcher.enable_caching()
    config.CACHE_DIR = users_choice
    return cast(Function, dispatcher)


def compiled_lean(function: Function) -> Function:
    return compiled(function, **LEAN)


def inner(function: Function) -> Function:
    """For a function that only compiled code calls: it is cached as part of its callers."""
    return cast(Function, numba.njit(**UNWRAPPED, **OPTIONS)(function))


def inline(function: Function) -> Function:
    """A lean `inner` function, for the body of a hot loop."""
    return cast(Function, numba.njit(forceinline=True, **LEAN, **UNWRAPPED, **OPTIONS)(function))


class _CompileNotice(event.Listener):
    """Says once why the first fit waits. Loading from the cache raises no event."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("svmlab."):
            self.said = True
            print("svmlab: compiling the solver for this machine (once only)", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
