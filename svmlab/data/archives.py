"""Finding the four MNIST archives: in SVMLAB_DATA, in the cache, or on a mirror."""

import hashlib
import os
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs

from svmlab.atomic import replacing
from svmlab.errors import DataUnavailableError

SHA256 = {
    "train-images-idx3-ubyte.gz": (
        "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609"
    ),
    "train-labels-idx1-ubyte.gz": (
        "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c"
    ),
    "t10k-images-idx3-ubyte.gz": (
        "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6"
    ),
    "t10k-labels-idx1-ubyte.gz": (
        "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6"
    ),
}
MIRRORS = (
    "https://ossci-datasets.s3.amazonaws.com/mnist/",
    "https://storage.googleapis.com/cvdf-datasets/mnist/",
)
ANSWER_SECONDS = 5.0


def verified_folder() -> Path:
    """The folder of the four archives, each of which has just passed its checksum."""
    supplied = os.environ.get("SVMLAB_DATA")
    root = Path(supplied).expanduser() if supplied else platformdirs.user_cache_path("svmlab")
    folder = root.absolute() / "mnist"

    # A wrong file is named and left alone: it may be another data set that shares MNIST's names.
    if corrupt := [str(folder / name) for name in SHA256 if _is_corrupt(folder / name)]:
        raise DataUnavailableError(
            f"MNIST cannot be used. Corrupt or partial (wrong SHA-256): {', '.join(corrupt)}. "
            f"Delete or replace each. {_how_to_supply()}"
        )
    if missing := tuple(name for name in SHA256 if not (folder / name).exists()):
        if mirror := os.environ.get("SVMLAB_MIRROR"):
            _download(folder, missing, (mirror.strip().rstrip("/") + "/",))
        elif not supplied:
            _download(folder, missing, MIRRORS)
        else:
            raise DataUnavailableError(
                f"MNIST is not available: SVMLAB_DATA is set, and {folder} lacks "
                f"{', '.join(missing)}. Fetch them from {MIRRORS[0]} into that folder, "
                "or unset SVMLAB_DATA to let svmlab download them."
            )
    return folder


def _is_corrupt(path: Path) -> bool:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest() != SHA256[path.name]
    except FileNotFoundError, NotADirectoryError:
        return False
    except OSError as error:
        raise DataUnavailableError(f"MNIST cannot be read: {path}: {error.strerror}.") from None


def _how_to_supply() -> str:
    return (
        f"To supply the data yourself, put {', '.join(SHA256)} (from {MIRRORS[0]}) in a folder "
        "DIR/mnist and set SVMLAB_DATA=DIR, or set SVMLAB_MIRROR to an address that serves them."
    )


def _download(folder: Path, names: tuple[str, ...], mirrors: tuple[str, ...]) -> None:
    problems = []
    for mirror in mirrors:
        if mirror not in _answering(mirrors):
            problems.append(f"{mirror} does not answer")
        elif problem := _fetch(folder, names, mirror):
            problems.append(problem)
        else:
            return
    raise DataUnavailableError(
        f"MNIST could not be downloaded: {'; '.join(problems)}. {_how_to_supply()}"
    )


@cache
def _answering(mirrors: tuple[str, ...]) -> frozenset[str]:
    """The mirrors that reply, or refuse, in time. All are asked together, and only once.

    A socket's timeout would not do: it leaves out name lookup, and starts again at each address.
    """
    import requests

    answered = set()

    def ask(mirror: str) -> None:
        with suppress(OSError, ValueError):  # the download will name the cause
            requests.head(mirror + next(iter(SHA256)), timeout=2 * ANSWER_SECONDS)
        answered.add(mirror)

    threads = [threading.Thread(target=ask, args=[mirror], daemon=True) for mirror in mirrors]
    deadline = time.monotonic() + ANSWER_SECONDS
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(deadline - time.monotonic())
    return frozenset(answered)


_failed_fetches: dict[tuple[Path, str], str] = {}


def _fetch(folder: Path, names: tuple[str, ...], mirror: str) -> str | None:
    """Download from one mirror, or say what went wrong. Later experiments do not try it again."""
    from svmlab.data.download import DownloadError, download

    if (folder, mirror) in _failed_fetches:
        return _failed_fetches[folder, mirror]
    for name in names:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with replacing(folder / name) as draft:
                draft.write_bytes(download(mirror + name, SHA256[name]))
        except (DownloadError, OSError) as error:
            return _failed_fetches.setdefault((folder, mirror), f"{mirror}{name}: {error}")
    return None
