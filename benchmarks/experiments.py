"""The article's fifteen experiments as configured, against the same with `--solver sklearn`.

The second takes about twenty minutes, so it is stopped at seven times the first, unless --patient
is given.
"""

import sys

import yaml
from rich.console import Console
from rich.table import Table

from benchmarks.processes import time_python
from svmlab.runner import catalog

FLOOR = 6.0


def main() -> bool:
    configs = {name: catalog.find(name).read_text(encoding="utf-8") for name in catalog.names()}
    names = [name for name, text in configs.items() if yaml.safe_load(text)["group"] == "article"]
    run = ("-m", "svmlab", "run", *names, "--force")
    ours, _ = time_python(*run)
    limit = None if "--patient" in sys.argv else (FLOOR + 1) * ours
    theirs, output = time_python(*run, "--solver", "sklearn", limit=limit)
    over = "" if output else ">"
    held = theirs / ours >= FLOOR
    table = Table("as configured", "--solver sklearn", "ratio", "floor", "held")
    table.title = f"The article's {len(names)} experiments"
    table.add_row(
        f"{ours:.0f} s",
        f"{over}{theirs:.0f} s",
        f"{over}{theirs / ours:.1f}x",
        f"{FLOOR:g}x",
        "yes" if held else "NO",
    )
    Console().print(table)
    return held


if __name__ == "__main__":
    sys.exit(not main())
