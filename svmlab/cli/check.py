"""The command that recomputes experiments and judges them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from svmlab.cli.experiments import routine_experiments
from svmlab.cli.options import Names, Studies
from svmlab.cli.terminal import progress, say

if TYPE_CHECKING:
    from svmlab.runner.plan import Plan

Golden = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The golden files.", show_default="results/golden"),
]
Update = Annotated[bool, typer.Option("--update", help="Accept the new tables as golden.")]


def check(
    names: Names = None, golden: Golden = None, update: Update = False, studies: Studies = None
) -> None:
    """Recompute, then compare with published values, lessons and golden files."""
    from svmlab.runner import config, study_modules
    from svmlab.runner.batch import with_data
    from svmlab.runner.plan import Plan
    from svmlab.runner.result_folders import golden_folder

    study_modules.use_files(studies or [])
    plans = [Plan(config.load(name)) for name in dict.fromkeys(names or routine_experiments())]
    for plan in plans:
        golden_folder(plan, golden, update)
    ready, unavailable = with_data(plans, progress)
    failed = [
        plan.experiment.name
        for plan in ready
        if not _passes(plan, golden_folder(plan, golden, update), update)
    ]
    for reason, missing in unavailable.items():
        say(f"FAIL  {', '.join(missing)}", style="red")
        say(f"      {reason}")
        failed += missing
    if failed:
        say(f"{len(failed)} of {len(plans)} failed: {', '.join(failed)}.", style="bold red")
        raise typer.Exit(1)
    say(f"{len(plans)} of {len(plans)} passed.", style="bold green")


def _passes(plan: Plan, folder: Path, update: bool) -> bool:
    from svmlab.report.golden import compare_golden
    from svmlab.runner.batch import attempt
    from svmlab.runner.result_folders import save_golden
    from svmlab.runner.run import to_record
    from svmlab.runner.units import Failure, Pool

    name = plan.experiment.name
    computed = attempt(plan, Pool(store=None), progress, draw=False)
    if isinstance(computed, Failure):
        problems = [computed.message]
    else:
        record = to_record(plan, computed)
        problems = [f"published: {claim.failure}" for claim in record.claims if not claim.holds]
        lessons = record.lesson_failures
        problems += [f"lesson: {says} {why}" for says, why in lessons.items() if why]
        if not update:
            differences = compare_golden(record.tables, folder, plan.experiment.config.tolerances)
            problems += [f"golden: {difference}" for difference in differences]
        elif problems:
            problems.append("The golden files were left as they were.")
        else:
            save_golden(plan, record, folder)
        if not problems:
            held = f"published values: {len(record.claims)}, lessons: {len(lessons)}"
            say(f"ok    {name:<13} {held}, golden: {'written' if update else 'same'}", "green")
            return True
    say(f"FAIL  {name}", style="red")
    for problem in problems:
        say(f"      {problem}")
    return False
