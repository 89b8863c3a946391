"""The commands on users' own data: grid, compare, curve, fit and predict."""

import re
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from svmlab.cli.options import Force, Jobs, Out, Scheduler, Set, SolverChoice
from svmlab.cli.terminal import progress, say, stdout
from svmlab.tables import Result

TaskName = StrEnum("TaskName", ["classify", "regress"])
ScaleName = StrEnum("ScaleName", ["auto", "standard", "minmax", "none"])
KernelName = StrEnum("KernelName", ["rbf", "linear", "poly", "sigmoid"])


def _option(panel: str) -> Callable[..., Any]:
    """Options are None unless typed, so that each default is written once, in its schema."""

    def option(name: str, metavar: str | None, text: str, default: str | bool = False) -> Any:
        return typer.Option(
            name, metavar=metavar, help=text, show_default=default, rich_help_panel=panel
        )

    return option


_data, _svm = _option("Data"), _option("Model")
Data = Annotated[
    Path,
    typer.Argument(
        metavar="DATA", help="CSV, TSV, xlsx, Parquet, LIBSVM text, npz, or an IDX folder."
    ),
]
Target = Annotated[str | None, _data("--target", "COL", "The column to predict.", "inferred")]
Test = Annotated[Path | None, _data("--test", "FILE", "Rows to score on, and never to learn from.")]
Task = Annotated[TaskName | None, _data("--task", None, "The kind of target.", "inferred")]
Scale = Annotated[ScaleName | None, _data("--scale", None, "How numbers are scaled.", "auto")]
Drop = Annotated[list[str] | None, _data("--drop", "COL", "Leave a column out. Repeatable.")]
Keep = Annotated[list[str] | None, _data("--keep", "COL", "Use a column that looks like an id.")]
Categorical = Annotated[
    list[str] | None, _data("--categorical", "COL", "Treat a column's values as categories.")
]
Exact = Annotated[
    list[str] | None, _data("--exact", "COL", "Tell apart all spellings, as in Aa, aa and NA.")
]
Seed = Annotated[int | None, _data("--seed", "N", "Seeds the shuffling of rows.", "0")]
Folds = Annotated[int | None, _data("--folds", "N", "Folds of cross-validation.", "5")]
Sizes = Annotated[list[str] | None, _data("--sizes", "N,N,...", "Training sizes.", "doubling")]
Kernel = Annotated[KernelName | None, _svm("--kernel", None, "The kernel.", "rbf")]
Price = Annotated[float | None, _svm("-C", "X", "The price of a margin violation.", "1")]
Gamma = Annotated[str | None, _svm("--gamma", "X", "The kernel's gamma, or 'scale'.", "scale")]
Prices = Annotated[list[str] | None, _svm("-C", "X,X,...", "Values of C to try.")]
Gammas = Annotated[list[str] | None, _svm("--gamma", "X,X,...", "Values of gamma to try.")]
Degree = Annotated[int | None, _svm("--degree", "N", "The poly kernel's degree.", "3")]
Coef0 = Annotated[float | None, _svm("--coef0", "X", "The constant in poly and sigmoid.", "0")]
Replace = Annotated[
    bool, typer.Option("--force", help="Replace a file that is not an earlier output.")
]
Epsilon = Annotated[float | None, _svm("--epsilon", "X", "Regression's tube half-width.", "0.1")]


# fmt: off
def grid(
    data: Data, target: Target = None, test: Test = None, task: Task = None, scale: Scale = None,
    drop: Drop = None, keep: Keep = None, categorical: Categorical = None, exact: Exact = None,
    seed: Seed = None, folds: Folds = None,
    kernel: Kernel = None, C: Prices = None, gamma: Gammas = None,
    degree: Degree = None, coef0: Coef0 = None, epsilon: Epsilon = None,
    out: Out = None, solver: SolverChoice = None, overrides: Set = None,
    jobs: Jobs = 1, scheduler: Scheduler = None, force: Force = False,
) -> None:
    """Find the best C and gamma by cross-validation."""
    _study(
        "grid", "C and gamma for",
        _source(data, target, test, task, scale, drop, keep, categorical, exact, seed),
        _typed(folds=folds, kernel=kernel, C=_numbers(C), gamma=_numbers(gamma),
               degree=degree, coef0=coef0, epsilon=epsilon),
        out=out, solver=solver, overrides=overrides, jobs=jobs, scheduler=scheduler, force=force,
    )


def compare(
    data: Data, target: Target = None, test: Test = None, task: Task = None, scale: Scale = None,
    drop: Drop = None, keep: Keep = None, categorical: Categorical = None, exact: Exact = None,
    seed: Seed = None, folds: Folds = None, C: Price = None, gamma: Gamma = None,
    out: Out = None, solver: SolverChoice = None, overrides: Set = None,
) -> None:
    """Compare kernel SVMs with linear models, k-NN and a baseline."""
    _study(
        "compare", "Models compared on",
        _source(data, target, test, task, scale, drop, keep, categorical, exact, seed),
        _typed(folds=folds, C=C, gamma=_number(gamma)),
        out=out, solver=solver, overrides=overrides,
    )


def curve(
    data: Data, target: Target = None, test: Test = None, task: Task = None, scale: Scale = None,
    drop: Drop = None, keep: Keep = None, categorical: Categorical = None, exact: Exact = None,
    seed: Seed = None, sizes: Sizes = None,
    kernel: Kernel = None, C: Price = None, gamma: Gamma = None,
    degree: Degree = None, coef0: Coef0 = None, epsilon: Epsilon = None,
    out: Out = None, solver: SolverChoice = None, overrides: Set = None,
) -> None:
    """Measure what more data would gain, and what it would cost."""
    _study(
        "curve", "Error and cost by training size for",
        _source(data, target, test, task, scale, drop, keep, categorical, exact, seed),
        _typed(sizes=_numbers(sizes), kernel=kernel, C=C, gamma=_number(gamma),
               degree=degree, coef0=coef0, epsilon=epsilon),
        out=out, solver=solver, overrides=overrides,
    )


def fit(
    data: Data,
    model: Annotated[Path, typer.Option("--model", metavar="FILE", help="The model to write.")],
    target: Target = None, test: Test = None, task: Task = None, scale: Scale = None,
    drop: Drop = None, keep: Keep = None, categorical: Categorical = None, exact: Exact = None,
    kernel: Kernel = None, C: Price = None, gamma: Gamma = None,
    degree: Degree = None, coef0: Coef0 = None, epsilon: Epsilon = None, force: Replace = False,
) -> None:
    """Fit an SVM, and save it with its preprocessing."""
    from svmlab.runner import modelling

    source = _source(data, target, test, task, scale, drop, keep, categorical, exact, None)
    svm = _typed(
        kernel=kernel, C=C, gamma=_number(gamma), degree=degree, coef0=coef0, epsilon=epsilon
    )
    _report("Fitting", lambda track: modelling.fit(source, svm, model, force, track), model)
# fmt: on


def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from `svmlab fit`.")],
    data: Data,
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="The CSV file to write.")],
    force: Replace = False,
) -> None:
    """Predict every row of a file, and score the rows that have labels."""
    from svmlab.runner import modelling

    _report("Reading", lambda track: modelling.predict(model, data, out, force, track), out)


def _study(
    study: str, title: str, source: dict[str, Any], parameters: dict[str, Any], **options: Any
) -> None:
    from svmlab.cli.running import run_mapping

    file = Path(source["path"]).absolute().name
    stem = re.sub(r"(\.(csv|tsv|txt|xlsx|parquet|npz))?(\.gz)?$", "", file, flags=re.IGNORECASE)
    name = re.sub(r"\W+", "-", stem)[:80].strip("-") or "data"
    config = {"title": f"{title} {file}", "study": study, "data": source, "parameters": parameters}
    run_mapping(f"{name}-{study}", config, **options)


def _report(label: str, work: Callable[[Any], Result], written: Path) -> None:
    from svmlab.report.cells import printable
    from svmlab.report.terminal import print_table

    with progress(label) as bars:
        result = work(bars.track)
    for note in result.notes:
        say(printable(note))
    for table in result.tables:
        say()
        print_table(table, stdout())
    say(f"Saved in {written}", style="dim")


def _source(data: Path, *options: Any) -> dict[str, Any]:
    names = (
        "target",
        "test",
        "task",
        "scale",
        "drop",
        "keep",
        "categorical",
        "exact",
        "random_state",
    )
    return _typed(path=data, **dict(zip(names, options, strict=True)))


def _typed(**options: Any) -> dict[str, Any]:
    """The options that the user typed, as a config would hold them."""
    return {
        name: str(value) if isinstance(value, Path | StrEnum) else value
        for name, value in options.items()
        if value not in (None, [])
    }


def _numbers(texts: list[str] | None) -> list[float | str | None]:
    return [_number(part.strip()) for text in texts or [] for part in text.split(",")]


def _number(text: str | None) -> float | str | None:
    """Other text is left for the schema to accept ("scale") or to explain."""
    try:
        return text and float(text)
    except ValueError:
        return text
