"""Forty problems drawn from a seed, so that no one has tuned to them: `--seed=N`."""

import secrets
import sys
from functools import partial
from statistics import geometric_mean

import numpy as np

from benchmarks.inputs import hold_out
from benchmarks.race import Case, race

COUNT, MEAN_FLOOR, FLOOR, CACHE_RATIO = 40, 5, 2, 1.5
LONG_SECONDS = 0.5  # Shorter fits have no floor of their own.
ENOUGH = 12  # A peer is stopped at this ratio, so the mean is a lower bound.
KINDS = ["SVC", "SVC", "SVC", "NuSVC", "SVR", "SVR", "NuSVR", "OneClassSVM"]
KERNELS = ["rbf", "rbf", "rbf", "rbf", "poly", "poly", "linear", "sigmoid"]
TEST_ROWS = 1000


def _between(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def make_data(seed, rows, columns, classes):
    """Standardised clusters near a subspace, some rows repeated, and a smooth target with noise."""
    rng, count = np.random.default_rng(seed), rows + TEST_ROWS
    rank, clusters = min(columns, rng.integers(3, 30)), rng.integers(1, 12)
    centres = rng.uniform(0, 3) * rng.normal(size=(clusters, rank))
    latent = centres[rng.integers(clusters, size=count)] + rng.normal(size=(count, rank))
    X = latent @ rng.normal(size=(rank, columns)) / np.sqrt(rank)
    X += _between(rng, 0.1, 1.5) * rng.normal(size=X.shape)
    waves = np.sin(latent @ rng.normal(size=(rank, 4)) / np.sqrt(rank)) @ rng.normal(size=4)
    signal = waves + rng.uniform() * latent[:, 0]
    kept = np.where(
        rng.random(count) < rng.choice([0, 0, 0.3]),
        rng.integers(count, size=count),
        np.arange(count),
    )
    y = (signal[kept] - signal.mean()) / signal.std() + _between(rng, 0.02, 0.7) * rng.normal(
        size=count
    )
    if classes:
        y = y.argsort().argsort() * classes // count
    return hold_out((X[kept] - X.mean(axis=0)) / X.std(axis=0), y, TEST_ROWS)


def draw(seed, number):
    rng = np.random.default_rng([seed, number])
    rows, columns = int(_between(rng, 2000, 30_000)), int(_between(rng, 5, 1000))
    kind, kernel = str(rng.choice(KINDS)), str(rng.choice(KERNELS))
    classes = int(rng.choice([2, 2, 2, 3, 8])) if kind.endswith("SVC") else 0
    settings = {"kernel": kernel, "gamma": _between(rng, 0.1, 10) / columns}
    if kind in ("SVC", "SVR", "NuSVR"):
        settings["C"] = _between(rng, 0.1, 1000)
    if kind.startswith(("Nu", "One")):
        settings["nu"] = rng.uniform(0.05, 0.7)
    figures = {name: settings[name] for name in ("C", "nu") if name in settings}
    figures |= {"gamma/scale": settings["gamma"] * columns} | (
        {"classes": classes} if classes else {}
    )
    name = f"#{number:02} {kind} {kernel} {rows}x{columns} " + " ".join(
        f"{k}={v:.2g}" for k, v in figures.items()
    )
    data = partial(make_data, [seed, number, 1], rows, columns, classes)
    return Case(name, FLOOR, data, kind, settings, enough=ENOUGH)


def main() -> bool:
    given = [word.removeprefix("--seed=") for word in sys.argv if word.startswith("--seed=")]
    seed = int(given[0]) if given else secrets.randbelow(10**6)
    print(title := f"Random problems, --seed={seed}", file=sys.stderr)
    results = race(title, [draw(seed, k) for k in range(COUNT)])
    for result in results:
        if result.peer_fell_short:
            print(
                f"{result.case.name}: {result.ratio:.1f}x, but the peer's objective is far worse."
            )
    mean = geometric_mean(result.ratio for result in results)
    long = [result for result in results if result.best.seconds > LONG_SECONDS]
    worst = min((result.ratio for result in long), default=np.inf)
    times = [[outcome.seconds for outcome in result.ours] for result in long]
    cache_ratio = max((max(pair) / min(pair) for pair in times), default=1)
    print(f"Geometric mean {mean:.1f}x (floor {MEAN_FLOOR}x). Of fits that take the peer over")
    print(f"{LONG_SECONDS} s, the worst is {worst:.1f}x (floor {FLOOR}x), and the two cache sizes")
    print(f"differ by up to {cache_ratio:.1f}x (at most {CACHE_RATIO}x).")
    return mean >= MEAN_FLOOR and all(result.held for result in long) and cache_ratio <= CACHE_RATIO


if __name__ == "__main__":
    sys.exit(not main())
