"""A million rows, against svmlab 1.0.0, since the peers would take hours. Needs a git clone."""

import io
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import inputs
from benchmarks.processes import printing_peak, time_python

RELEASE, FLOOR, MAX_MEGABYTES = "be1fe15", 1.5, 1500
FIT = printing_peak("""
import sys, time, numpy as np
from svmlab.svm import SVC
X, y, X_test, y_test = np.load(sys.argv[1]).values()
SVC().fit(X[:20_000], y[:20_000])
start = time.perf_counter()
model = SVC().fit(X, y)
print(time.perf_counter() - start, model.score(X_test, y_test))
""")


def main() -> bool:
    root = Path(__file__).parents[1]
    archive = subprocess.check_output(["git", "archive", RELEASE, "svmlab"], cwd=root)
    with TemporaryDirectory() as scratch, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(scratch, filter="data")
        np.savez(data := Path(scratch, "data.npz"), *inputs.waves(10**6))
        ours, released = (
            [float(word) for word in time_python("-c", FIT, str(data), folder=folder)[1].split()]
            for folder in (root, Path(scratch))
        )
    for name, (seconds, score, megabytes) in (("svmlab", ours), ("1.0.0", released)):
        print(f"1,000,000 x 10, {name}: {seconds:.0f} s, {megabytes:.0f} MB, accuracy {score:.4f}")
    print(f"{released[0] / ours[0]:.1f}x (floor {FLOOR}x, in {MAX_MEGABYTES} MB)")
    return released[0] >= FLOOR * ours[0] and ours[2] <= MAX_MEGABYTES


if __name__ == "__main__":
    sys.exit(not main())
