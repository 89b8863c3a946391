"""The commands that list, run and show experiments."""

from dataclasses import replace
from enum import StrEnum
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from svmlab.cli.options import Force, Jobs, Name, Names, Out, Scheduler, Set, SolverChoice, Studies
from svmlab.cli.terminal import say, stdout
from svmlab.errors import InputError, suggest
from svmlab.runner import catalog

if TYPE_CHECKING:
    from svmlab.report.record import Record


class TextFormat(StrEnum):
    markdown = "markdown"
    latex = "latex"
    csv = "csv"


Format = Annotated[
    TextFormat | None, typer.Option("--format", help="Print only the tables, to paste elsewhere.")
]
OneTable = Annotated[
    str | None, typer.Option("--table", metavar="TABLE", help="Print only this table.")
]
Sweep = Annotated[
    list[str] | None,
    typer.Option(
        "--sweep", metavar="KEY=V1,V2", help="Run at each value. Repeat it for their product."
    ),
]
Seeds = Annotated[
    int | None,
    typer.Option("--seeds", metavar="N", min=1, help="Repeat over N data seeds, and summarise."),
]
Figures = Annotated[
    str,
    typer.Option("--figures", metavar="png,svg,pdf", help="Figure formats. PNG is always written."),
]
OverlapTimed = Annotated[
    bool,
    typer.Option("--overlap-timed", help="Run even experiments that report times in parallel."),
]


def stock_configs() -> dict[str, dict[str, Any]]:
    """The stock configs in a learner's order, read but not validated, which would be slow."""
    from svmlab.runner import document

    configs = {name: document.read(catalog.find(name)).content for name in catalog.names()}
    configs = {name: text if isinstance(text, dict) else {} for name, text in configs.items()}
    order = {name: f"{config.get('order', 0)!s:>9}" for name, config in configs.items()}
    return {name: configs[name] for name in sorted(configs, key=order.__getitem__)}


def routine_experiments() -> list[str]:
    """The stock experiments but the slow ones, which are named as left out."""
    configs = stock_configs()
    if slow := [name for name, config in configs.items() if config.get("slow")]:
        say(f"Left out as slow, unless named: {', '.join(slow)}.", style="dim")
    return [name for name in configs if name not in slow]


def list_experiments() -> None:
    """List the experiments in a learner's order, with a line on each."""
    from rich.text import Text

    configs, lines = stock_configs(), []
    width = max(map(len, configs), default=0)
    for topic, names in groupby(configs, lambda name: str(configs[name].get("topic", ""))):
        lines.append(Text(topic, "bold"))
        for name in names:
            group, summary = (configs[name].get(key, "") for key in ("group", "summary"))
            words = (f"{name:<{width}}  ", "cyan"), (f"{group:<8}  ", "dim"), str(summary)
            lines.append(Text.assemble("  ", *words))
    stdout().print(Text("\n").join(lines), soft_wrap=True)


def run(
    names: Names = None,
    everything: Annotated[bool, typer.Option("--all", help="Run all but the slow.")] = False,
    overrides: Set = None,
    solver: SolverChoice = None,
    out: Out = None,
    sweeps: Sweep = None,
    seeds: Seeds = None,
    figures: Figures = "png",
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    force: Force = False,
    overlap_timed: OverlapTimed = False,
    studies: Studies = None,
) -> None:
    """Run experiments, print their tables and save the results."""
    if everything == bool(names):
        raise InputError("Name experiments from `svmlab list`, or give --all, but not both.")
    references = list(dict.fromkeys(names or routine_experiments()))
    for reference in references:  # a mistyped name need not wait for the imports below
        catalog.find(reference)
    vectors = _vector_formats(figures)

    from svmlab.cli.running import run_plans
    from svmlab.runner import config, study_modules
    from svmlab.runner.plan import Plan

    study_modules.use_files(studies or [])
    experiments = [config.override(config.load(r), overrides or [], solver) for r in references]
    experiments = [replace(experiment, vector_formats=vectors) for experiment in experiments]
    if everything and seeds:
        say(
            f"Skipped, for want of a seed: {', '.join(e.name for e in experiments if not e.seeds)}."
        )
        experiments = [experiment for experiment in experiments if experiment.seeds]
    run_plans(
        [Plan.of(experiment, sweeps or [], seeds) for experiment in experiments],
        out,
        jobs=jobs,
        scheduler=scheduler,
        force=force,
        overlap_timed=overlap_timed,
        skip_unavailable=everything,
    )


def _vector_formats(text: str) -> tuple[str, ...]:
    asked = {word.strip().lower() for word in text.split(",")} - {"png"}
    if unknown := asked - {"svg", "pdf"}:
        raise InputError(f"--figures takes png, svg and pdf, with commas; not '{min(unknown)}'.")
    return tuple(sorted(asked))


def show(name: Name, out: Out = None, text_format: Format = None, table: OneTable = None) -> None:
    """Print a stored result, by its name or its folder, without running anything."""
    from svmlab.report import csvfile, latex, markdown

    record = _stored(name, out or catalog.RESULTS)
    if table is not None:
        if table not in (names := [one.name for one in record.tables]):
            raise InputError(f"{name} has no table '{table}'. {suggest(table, names)}")
        record = record.only(table)
    if text_format is None:
        from svmlab.cli.running import show_record

        show_record(record)
        return
    writers = {"markdown": markdown.tables, "latex": latex.tables, "csv": csvfile.tables}
    # As bytes, so that a file made with > is UTF-8 whatever the terminal's encoding.
    typer.echo(writers[text_format](record).encode(errors="backslashreplace"), nl=False)


def _stored(name: str, root: Path) -> Record:
    from svmlab.report.record import is_record, read_record
    from svmlab.runner.atomic_folder import recover

    for folder in (root / name, Path(name)):
        recover(folder)
        if is_record(folder):
            return read_record(folder)
    stored = [folder.name for folder in root.glob("*") if is_record(folder)]
    mend = suggest(name, sorted({*stored, *catalog.names()}))
    if name in catalog.names():
        mend = f"`svmlab run {name}` makes it."
    raise InputError(f"{root} holds no result '{name}'. {mend}")


def config(name: Name) -> None:
    """Print an experiment's YAML, to copy and edit."""
    typer.echo(catalog.find(name).read_bytes(), nl=False)


def report(
    directory: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="The folder of results.")
    ] = catalog.RESULTS,
) -> None:
    """Write DIR/report.html: every stored result, in one page that opens offline."""
    from svmlab.report.html import write_report
    from svmlab.runner.atomic_folder import recover

    recover(directory, *directory.glob("*"))
    say(f"Report written to {write_report(directory)}")
