"""What, besides its config and data, a result depends on."""

import hashlib
import os
import platform
from functools import cache
from importlib.metadata import version

import svmlab
from svmlab.runner.catalog import PACKAGE

NUMERIC_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "pandas")


@cache
def software() -> dict[str, str]:
    """Whatever computes a result. Stored units and a cluster's workers must match all of it."""
    return {
        "svmlab": svmlab.__version__,
        "svmlab source": _source_checksum(),
        **{name: version(name) for name in NUMERIC_LIBRARIES},
    }


def versions() -> dict[str, str]:
    return {"python": platform.python_version(), **software()}


def hardware() -> dict[str, str | int]:
    return {
        "system": f"{platform.system()} {platform.release()}",
        "machine": platform.machine(),
        "cores": os.cpu_count() or 1,
    }


def _source_checksum() -> str:
    checksum = hashlib.sha256()
    for name in sorted(path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*.py")):
        # Read as text, so that a checkout with Windows line ends counts as the same source.
        checksum.update(f"{name}\0{(PACKAGE / name).read_text(encoding='utf-8')}\0".encode())
    return checksum.hexdigest()
