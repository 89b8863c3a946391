"""The default search on large data: its time and memory, and what narrowing it costs in error."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from rich.console import Console
from rich.table import Table
from sklearn.datasets import make_classification

from benchmarks.processes import printing_peak, time_python

MOST_SECONDS, MOST_GB, MOST_POINTS = 600, 2.0, 0.3
MEASURED = printing_peak("from svmlab.cli import main; main()")


def _search(folder: Path, n_rows: int, *options: str) -> tuple[float, float, pd.DataFrame]:
    """Seconds, GB, and the table of cells."""
    X, y = make_classification(
        n_rows, 40, n_informative=15, n_clusters_per_class=4, flip_y=0.05, random_state=0
    )
    frame = pd.DataFrame(X.round(4)).add_prefix("x").assign(label=y)
    frame.to_csv(folder / "data.csv", index=False)
    seconds, output = time_python("-c", MEASURED, "grid", "data.csv", *options, folder=folder)
    cells = pd.read_csv(folder / "results/data-grid/grid.csv")
    return seconds, float(output.split()[-1]) * 2**20 / 1e9, cells


def main() -> bool:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        seconds, gigabytes, _ = _search(folder, 100_000, "--model", "model")
        narrowed_seconds, _, cells = _search(folder, 20_000)
        narrowed = cells["error"][cells["n"] == cells["n"].max()].min()
        C, gamma = (",".join(map(str, cells[axis].unique())) for axis in ("C", "gamma"))
        full_seconds, _, cells = _search(folder, 20_000, "-C", C, "--gamma", gamma)
    points = 100 * (narrowed - cells["error"].min())
    lost = f"20,000 x 40: points lost ({narrowed_seconds:.0f} s, not {full_seconds:.0f} s)"
    results = [
        ("100,000 x 40, with the refit: seconds", seconds, MOST_SECONDS),
        ("100,000 x 40, with the refit: GB", gigabytes, MOST_GB),
        (lost, points, MOST_POINTS),
    ]
    table = Table("measure", "value", "limit", "held", title="svmlab grid on large data")
    for name, value, limit in results:
        table.add_row(name, f"{value:.3g}", f"{limit:g}", "yes" if value <= limit else "NO")
    Console().print(table)
    return all(value <= limit for _, value, limit in results)


if __name__ == "__main__":
    sys.exit(not main())
