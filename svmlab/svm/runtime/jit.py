"""Numba compilation, cached on disk outside the package."""

import pickle
import shutil
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

import llvmlite
import numba
import platformdirs
from numba.core import event

from svmlab.svm.runtime import clock

config: Any = numba.config
njit: Any = numba.njit

if config.DISABLE_JIT:
    raise RuntimeError("svmlab's solver needs Numba's compiler. Unset NUMBA_DISABLE_JIT.")

# Fused multiply-adds and plain min/max, but no reordering of sums: results stay repeatable.
OPTIONS: dict[str, Any] = {
    "fastmath": {"contract", "nnan", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_rewrites": True,  # They fuse array expressions, of which there are none, and take time.
}
# Without Numba's runtime a function cannot allocate, and does not count references in its loops.
LEAN = {"_nrt": False}


@cache
def _cache_folder() -> Path:
    """Named after all our sources and the compiler's version. Numba notices an edit only in a
    function's own file, and after an upgrade a failed write leaves old code under a new index."""
    sources = sorted(Path(__file__).parents[1].glob("**/*.py"))
    checksum = zlib.crc32(b"".join(source.read_bytes() for source in sources))
    root = config.CACHE_DIR or platformdirs.user_cache_path("svmlab") / "numba"
    return Path(root, f"{numba.__version__}-{llvmlite.__version__}-{checksum:08x}")


def jit[Function: Callable[..., Any]](function: Function, **options: bool) -> Function:
    """Compile on first call; the code runs without the GIL."""
    compiler = partial(njit, **OPTIONS, **{"nogil": True} | options)
    folder, users_choice = _cache_folder(), config.CACHE_DIR
    config.CACHE_DIR, dispatcher = str(folder), None
    with suppress(RuntimeError):  # No folder at all is writable.
        dispatcher = compiler(function, cache=True)
    config.CACHE_DIR = users_choice
    # Where it cannot write to `folder`, Numba turns to the package itself.
    if not (dispatcher and Path(dispatcher.stats.cache_path).is_relative_to(folder)):
        return cast(Function, compiler(function))
    dispatcher.compile = partial(_compile, dispatcher.compile, dispatcher.stats.cache_path)
    return cast(Function, dispatcher)


def _compile(load_or_compile: Callable[[Any], Any], folder: str, signature: Any) -> Any:
    """A damaged cache fails the first try and a full disk the second, which still compiles."""
    for _ in range(2):
        try:
            return load_or_compile(signature)
        except OSError, EOFError, pickle.UnpicklingError:
            shutil.rmtree(folder, ignore_errors=True)
    return load_or_compile(signature)


def jit_brief[Function: Callable[..., Any]](function: Function) -> Function:
    """For a call so short that handing over the GIL would cost more than it gains."""
    return jit(function, nogil=False)


def jit_lean[Function: Callable[..., Any]](function: Function) -> Function:
    return jit(function, **LEAN)


def jit_inner[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """For a function that only compiled code calls: it is cached as part of its callers."""
    return cast(Function, njit(no_cpython_wrapper=True, **OPTIONS | options)(function))


def jit_inner_lean[Function: Callable[..., Any]](function: Function) -> Function:
    return jit_inner(function, **LEAN)


def jit_inline[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """For the body of a hot loop."""
    return jit_inner(function, forceinline=True, **LEAN, **options)


def jit_reordering[Function: Callable[..., Any]](function: Function) -> Function:
    """An inlined function whose sum may be split among SIMD lanes, the same way each time."""
    return jit_inline(function, fastmath=OPTIONS["fastmath"] | {"reassoc"})


class _CompileNotice(event.Listener):
    """Says once why the first fit waits. Loading from the cache raises no event."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("svmlab."):
            self.said = True
            notice = "svmlab: compiling the solver for this kind of work (kept for later)"
            print(notice, file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


class _CompileTimer(event.Listener):
    def on_start(self, started: Any) -> None:
        clock.pause()

    def on_end(self, ended: Any) -> None:
        clock.resume()


event.register("numba:compile", _CompileNotice())
event.register("numba:compiler_lock", _CompileTimer())
