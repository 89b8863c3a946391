"""What a sweep costs on top of its fits, and what a second process gains."""

import os
import subprocess
import sys
import tempfile
import time

from rich.console import Console
from rich.table import Table

PRICES = [step / 20 for step in range(1, 201)]
MAX_MILLISECONDS_A_POINT = 20
SEEDS = 48
MIN_SPEEDUP = 1.6

BARE_FITS = f"""
from sklearn.datasets import make_blobs
from sklearn.svm import SVC
X, y = make_blobs(120, centers=[[-1, -1], [1, 1]], cluster_std=1.1, random_state=5)
for C in {PRICES}:
    SVC(kernel="linear", C=C).fit(X, y)
"""


def seconds(*arguments: str) -> float:
    """The time of a whole Python process, in an empty folder with an empty store."""
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"SVMLAB_STORE": folder}
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, *arguments], cwd=folder, env=env, check=True, capture_output=True
        )
        return time.perf_counter() - start


def main() -> bool:
    run = ("-m", "svmlab", "run")
    values = ",".join(map(str, PRICES))
    bare = min(seconds("-c", BARE_FITS) for _ in range(3))
    sweep = min(seconds(*run, "softc", "--sweep", f"C={values}") for _ in range(3))
    overhead = 1000 * (sweep - bare) / len(PRICES)

    # cscale's SGD loop and its LIBLINEAR fits each use one thread.
    serial, parallel = (seconds(*run, "cscale", f"--seeds={SEEDS}", f"--jobs={n}") for n in (1, 2))
    speedup = serial / parallel

    met = [overhead < MAX_MILLISECONDS_A_POINT, speedup >= MIN_SPEEDUP]
    table = Table("work", "time", "against", "result", "floor", "met", title="Sweeps")
    table.add_row(
        f"softc, {len(PRICES)} points",
        f"{sweep:.2f} s",
        f"{bare:.2f} s, bare fits",
        f"{overhead:.1f} ms a point",
        f"< {MAX_MILLISECONDS_A_POINT} ms",
        "yes" if met[0] else "NO",
    )
    table.add_row(
        f"cscale, {SEEDS} seeds, --jobs 2",
        f"{parallel:.1f} s",
        f"{serial:.1f} s, serial",
        f"{speedup:.2f}x",
        f"{MIN_SPEEDUP}x",
        "yes" if met[1] else "NO",
    )
    Console().print(table)
    return all(met)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
