"""Running plans and printing their results, for `run` and the commands on users' data."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import typer

from svmlab.cli.terminal import complain, progress, say, stdout, warn
from svmlab.errors import DataUnavailableError, InputError
from svmlab.report.record import Record
from svmlab.report.terminal import print_record
from svmlab.runner import config, saving
from svmlab.runner.gather import SUMMARY_SUFFIX
from svmlab.runner.plan import Plan
from svmlab.runner.run import Computed, compute, compute_as_units, single_units, to_record
from svmlab.runner.store import Store
from svmlab.runner.units import Failure, Pool, Processes


def run_mapping(
    name: str,
    content: dict[str, Any],
    *,
    out: Path | None = None,
    solver: str | None = None,
    overrides: Sequence[str] | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    force: bool = False,
) -> Record:
    """Run a config that has no file, print the result, and save it with such a file."""
    plan = Plan(config.override(config.from_mapping(name, content), overrides or [], solver))
    [record] = run_plans([plan], out, jobs=jobs, scheduler=scheduler, force=force)
    return record


def run_plans(
    plans: Sequence[Plan],
    out: Path | None,
    *,
    jobs: int,
    scheduler: str | None,
    force: bool,
    overlap_timed: bool = False,
    skip_unavailable: bool = False,
) -> list[Record]:
    """Run, save and print each plan. One that fails does not stop the others."""
    folders = [plan.folder(out) for plan in plans]
    spelled = [str(folder).casefold() for folder in folders]  # as macOS and Windows compare them
    for plan, folder in zip(plans, folders, strict=True):
        if spelled.count(str(folder).casefold()) > 1:
            raise InputError(f"Two experiments would both be written to {folder}. Rename one.")
        saving.check_result_folder(plan, folder)
    ready, unavailable = with_data(plans)
    records, failed = [], {}
    with _pool(jobs, scheduler, force, overlap_timed) as pool:
        for plan, computed in _results(ready, pool):
            outcome = computed if isinstance(computed, Failure) else _finish(plan, computed, out)
            if isinstance(outcome, Failure):
                failed[plan.experiment.name] = outcome
                complain(f"{plan.experiment.name}: {outcome.message}")
            else:
                records.append(outcome)
    for reason, names in unavailable.items():
        if skip_unavailable:
            say(f"Skipped {', '.join(names)}. {reason}", style="yellow")
        else:
            complain(f"{', '.join(names)}: {reason}")
            failed |= dict.fromkeys(names, Failure(reason))
    if failed:
        if len(plans) > 1:
            warn(f"{len(failed)} of {len(plans)} experiments failed: {', '.join(failed)}.", "red")
        only_bad_input = not records and all(failure.bad_input for failure in failed.values())
        raise typer.Exit(2 if only_bad_input else 1)
    return records


def with_data(plans: Sequence[Plan]) -> tuple[list[Plan], dict[str, list[str]]]:
    """The plans whose data can be had, and the names of the others by the reason it cannot."""
    ready, unavailable = [], dict[str, list[str]]()
    for plan in plans:
        try:
            with progress(f"{plan.experiment.name}: finding its data"):
                plan.data_checksums()
        except DataUnavailableError as error:
            unavailable.setdefault(str(error), []).append(plan.experiment.name)
        else:
            ready.append(plan)
    return ready, unavailable


def attempt(plan: Plan, pool: Pool, draw: bool = True) -> Computed | Failure:
    try:
        with progress(plan.experiment.name) as bars:
            return compute(plan, pool, bars, draw)
    except Exception as error:
        return Failure.of(error)


def show_record(record: Record) -> None:
    """Print a record, but leave each seed's own rows to the CSV files."""
    names = {table.name for table in record.tables}
    tables = [table for table in record.tables if table.name + SUMMARY_SUFFIX not in names]
    brief = record.model_copy(update={"tables": tables}) if len(tables) < len(names) else record
    print_record(brief, stdout())


@contextmanager
def _pool(jobs: int, scheduler: str | None, force: bool, overlap_timed: bool) -> Iterator[Pool]:
    if scheduler is None:
        yield Pool(Processes(jobs), Store(), force, overlap_timed)
        return
    if jobs > 1:
        raise InputError("Choose --jobs for this machine or --scheduler for a cluster, not both.")
    from svmlab.runner.cluster import connect

    with connect(scheduler) as cluster:
        yield Pool(cluster, Store(), force, overlap_timed)


def _results(plans: Sequence[Plan], pool: Pool) -> Iterator[tuple[Plan, Computed | Failure]]:
    sent = single_units(plans, pool)
    arriving = compute_as_units(sent, pool)
    for done in itertools.count():
        # The bar is taken down before each result is printed.
        with progress(f"{done} of {len(sent)} experiments finished" if done < len(sent) else None):
            result = next(arriving, None)
        if result is None:
            break
        yield result
    for plan in plans:
        if plan not in sent:
            yield plan, attempt(plan, pool)


def _finish(plan: Plan, computed: Computed, out: Path | None) -> Record | Failure:
    folder = plan.folder(out)
    record = to_record(plan, computed)
    try:
        saving.save_result(plan, record, folder)
    except (InputError, OSError) as error:
        return Failure.of(error)
    finally:  # after saving, which a closed pipe must not prevent; and even if that failed
        show_record(record)
    say(f"Saved in {folder}\n", style="dim")
    return Failure("\n".join(computed.failures)) if computed.failures else record
