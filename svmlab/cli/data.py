"""The commands on users' own data."""

import re
from collections.abc import Callable
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from svmlab.cli.options import Jobs, Out, Scheduler, Set, SolverChoice
from svmlab.cli.reading import number, numbers, option, reads_data, rereads_data, stem, typed
from svmlab.cli.terminal import progress, say, stdout
from svmlab.tables import Result

if TYPE_CHECKING:
    from svmlab.report.record import Record

KernelName = StrEnum("KernelName", ["rbf", "linear", "poly", "sigmoid"])
FormatName = StrEnum("FormatName", ["onnx", "libsvm"])
Source = dict[str, Any]

_scores, _svm, _answers = option("Scores"), option("Model"), option("Answers")
Seed = Annotated[int | None, _scores("--seed", "N", "Seeds the shuffling of rows.", "0")]
Folds = Annotated[int | None, _scores("--folds", "N", "Folds of cross-validation.", "5")]
Sizes = Annotated[list[str] | None, _scores("--sizes", "N,N,...", "Training sizes.", "doubling")]
Metric = Annotated[
    str | None, _scores("--metric", "NAME", "A scorer of scikit-learn's, such as roc_auc or f1.")
]
ClassWeight = Annotated[
    str | None,
    _scores("--class-weight", "balanced|none|LABEL=W,...", "How much each class counts in a fit."),
]
Positive = Annotated[
    str | None, _scores("--positive", "LABEL", "The class that scores and recall are about.")
]
Kernel = Annotated[KernelName | None, _svm("--kernel", None, "The kernel.", "rbf; linear for text")]
Price = Annotated[str | None, _svm("-C -c", "X", "The price of a margin violation.", "1")]
Gamma = Annotated[str | None, _svm("--gamma -g", "X", "The kernel's gamma, or 'scale'.", "scale")]
Prices = Annotated[list[str] | None, _svm("-C -c", "X,X,...", "Values of C to try.")]
Gammas = Annotated[list[str] | None, _svm("--gamma -g", "X,X,...", "Values of gamma to try.")]
Degree = Annotated[int | None, _svm("--degree", "N", "The poly kernel's degree.", "3")]
Coef0 = Annotated[float | None, _svm("--coef0", "X", "The constant in poly and sigmoid.", "0")]
Epsilon = Annotated[float | None, _svm("--epsilon", "X", "Regression's tube half-width.", "0.1")]
Nu = Annotated[
    float | None,
    _svm("--nu", "X", "The one-class ν, and the share of rows to flag.", "0.5, flagging 5%"),
]
Probability = Annotated[bool, _answers("--probability", None, "Give calibrated probabilities.")]
Interval = Annotated[
    float | None, _answers("--interval", "SHARE", "Give intervals that cover this share, as 0.9.")
]
Replace = Annotated[
    bool, typer.Option("--force", help="Replace a file that is not an earlier output.")
]
Redo = Annotated[
    bool, typer.Option("--force", help="Recompute stored cells, and let --model replace any file.")
]
Keep = Annotated[
    Path | None,
    typer.Option("--model", metavar="FILE", help="Refit the best cell on all rows, and save it."),
]
ModelFile = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A file from `svmlab fit` or `svmlab grid --model`.")
]


# fmt: off
@reads_data
def grid(
    source: Source, model: Keep = None, seed: Seed = None, folds: Folds = None,
    metric: Metric = None, class_weight: ClassWeight = None, positive: Positive = None,
    kernel: Kernel = None, C: Prices = None, gamma: Gammas = None,
    degree: Degree = None, coef0: Coef0 = None, epsilon: Epsilon = None,
    probability: Probability = False, interval: Interval = None,
    out: Out = None, solver: SolverChoice = None, overrides: Set = None,
    jobs: Jobs = 1, scheduler: Scheduler = None, force: Redo = False,
) -> None:
    """Find the best C and gamma by cross-validation, and save that model."""
    from svmlab.runner import modelling

    source |= typed(random_state=seed)
    parameters = typed(
        folds=folds, metric=metric, class_weight=class_weight, positive=positive, kernel=kernel,
        C=numbers(C), gamma=numbers(gamma), degree=degree, coef0=coef0, epsilon=epsilon,
        probability=probability or None, interval=interval,
    )
    if model and source.get("task") == "anomaly" and not (C or gamma):
        say("Anomalies have no target to tune against, so one model is fitted.")
        _report("Fitting", partial(modelling.fit, source, parameters, model, force), model)
        return
    if model:
        modelling.check_model_path(source, model, force)
    search = _study(
        "grid", "C and gamma for", source, parameters,
        out=out, solver=solver, overrides=overrides, jobs=jobs, scheduler=scheduler, force=force,
    )
    if model:
        _report("Fitting", partial(modelling.fit_best, search, model), model)


@reads_data
def compare(
    source: Source, seed: Seed = None, folds: Folds = None,
    metric: Metric = None, class_weight: ClassWeight = None, positive: Positive = None,
    C: Price = None, gamma: Gamma = None,
    out: Out = None, solver: SolverChoice = None, overrides: Set = None,
) -> None:
    """Compare kernel SVMs with linear models, k-NN and a baseline."""
    _study(
        "compare", "Models compared on", source | typed(random_state=seed),
        typed(folds=folds, metric=metric, class_weight=class_weight, positive=positive,
              C=number(C), gamma=number(gamma)),
        out=out, solver=solver, overrides=overrides,
    )


@reads_data
def curve(
    source: Source, seed: Seed = None, sizes: Sizes = None,
    metric: Metric = None, class_weight: ClassWeight = None, positive: Positive = None,
    kernel: Kernel = None, C: Price = None, gamma: Gamma = None,
    degree: Degree = None, coef0: Coef0 = None, epsilon: Epsilon = None,
    out: Out = None, solver: SolverChoice = None, overrides: Set = None,
) -> None:
    """Measure what more data would gain, and what it would cost."""
    _study(
        "curve", "Error and cost by training size for", source | typed(random_state=seed),
        typed(sizes=numbers(sizes), metric=metric, class_weight=class_weight, positive=positive,
              kernel=kernel, C=number(C), gamma=number(gamma),
              degree=degree, coef0=coef0, epsilon=epsilon),
        out=out, solver=solver, overrides=overrides,
    )


@reads_data
def fit(
    source: Source,
    model: Annotated[Path, typer.Option("--model", metavar="FILE", help="The model to write.")],
    seed: Seed = None, folds: Folds = None,
    metric: Metric = None, class_weight: ClassWeight = None, positive: Positive = None,
    kernel: Kernel = None, C: Price = None, gamma: Gamma = None,
    degree: Degree = None, coef0: Coef0 = None, epsilon: Epsilon = None, nu: Nu = None,
    probability: Probability = False, interval: Interval = None, force: Replace = False,
) -> None:
    """Fit an SVM, and save it with its preprocessing."""
    from svmlab.runner import modelling

    source |= typed(random_state=seed)
    svm = typed(
        folds=folds, metric=metric, class_weight=class_weight, positive=positive, kernel=kernel,
        C=number(C), gamma=number(gamma), degree=degree, coef0=coef0, epsilon=epsilon, nu=nu,
        probability=probability, interval=interval,
    )
    _report("Fitting", partial(modelling.fit, source, svm, model, force), model)


@rereads_data
def predict(
    model: ModelFile, source: Source,
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="The CSV file to write.")],
    threshold: Annotated[float | None, typer.Option(
        "--threshold", metavar="P", help="Predict the positive class from this probability up.",
    )] = None,
    force: Replace = False,
) -> None:
    """Predict every row of a file, and score the rows that have labels."""
    from svmlab.runner.predicting import predict

    _report("Predicting", partial(predict, model, source, out, threshold, force), out)


@rereads_data
def explain(
    model: ModelFile, source: Source, metric: Metric = None, seed: Seed = None,
    out: Out = None, overrides: Set = None,
) -> None:
    """Show which columns, and which words, a model relies on."""
    source |= typed(model=model, random_state=seed)
    _study(
        "explain", f"What {model.name} relies on in", source,
        typed(metric=metric), name=model.stem, out=out, overrides=overrides,
    )


def export(
    model: ModelFile,
    to: Annotated[FormatName, typer.Option("--to", help="The format to write.")],
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="The file to write.")],
    force: Replace = False,
) -> None:
    """Write a model for ONNX Runtime, or for LIBSVM's svm-scale and svm-predict."""
    from svmlab.runner.exporting import export

    _report("Exporting", lambda _: export(model, str(to), out, force), out)
# fmt: on


COMMANDS = (grid, compare, curve, fit, predict, explain, export)


def _study(
    study: str,
    title: str,
    source: Source,
    parameters: dict[str, Any],
    name: str = "",
    **options: Any,
) -> Record:
    from svmlab.cli.running import run_mapping

    file = Path(source["path"]).absolute().name
    name = re.sub(r"\W+", "-", name or stem(source["path"]))[:80].strip("-") or "data"
    config = {"title": f"{title} {file}", "study": study, "data": source, "parameters": parameters}
    return run_mapping(f"{name}-{study}", config, **options)


def _report(label: str, work: Callable[[Any], Result], written: Path) -> None:
    from svmlab.report.terminal import print_table

    with progress(label) as bars:
        result = work(bars.track)
    for note in result.preface:
        say(note)
    for place, table in enumerate(result.tables):
        if place or result.preface:
            say()
        print_table(table, stdout())
    for note in result.notes:
        say(note)
    say(f"Saved in {written}", style="dim")
