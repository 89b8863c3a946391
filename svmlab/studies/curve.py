"""What would more data buy, and cost? Error, support vectors and time by training size."""

from svmlab.data.dataset import Dataset, Part
from svmlab.errors import InputError
from svmlab.figures import Lines, draw
from svmlab.studies.common.models import growth_exponent
from svmlab.studies.common.parameters import Several
from svmlab.studies.common.protocol import Context, StudySettings
from svmlab.studies.common.scoring import FORMATS, LOSS, OneSvm, loss, try_model, warning
from svmlab.studies.common.splits import Fold, LabelledData, Size, make_splits, subset
from svmlab.tables import Figure, Result, Row, Table

TIMED = True
DEFAULT_SIZES = 5
SMALLEST_DEFAULT_SIZE = 10
# Small fits are mostly overhead, so trends come from this many of the largest.
TREND_SIZES = 3
FORECAST = 10

Curves = dict[str, list[float]]


class Parameters(OneSvm):
    """By default, `sizes` double up to all the training rows."""

    sizes: Several[Size] | None = None


class Settings(StudySettings):
    data: LabelledData
    parameters: Parameters = Parameters()


def run(settings: Settings, context: Context) -> Result:
    parameters, seed = settings.parameters, settings.data.random_state
    dataset = context.load(settings.data)
    task, name = dataset.task, LOSS[dataset.task]
    pool, held_out = _divide(dataset, seed)
    sizes = _sizes(parameters.sizes, len(pool))

    trials = []
    for n in context.track(sizes, "Training sizes"):
        fold = Fold.of(dataset, subset(dataset, pool, n, seed), held_out)
        model = parameters.make_svm(context.solver, task, C=parameters.C, gamma=parameters.gamma)
        try:
            trials.append(try_model(model, fold))
        except ValueError as error:
            raise InputError(f"The SVM cannot be fitted on {n:,} rows: {error}") from error
    curves: Curves = {
        "n": list(sizes),
        "n_support": [trial.n_support or 0 for trial in trials],
        name: [loss(task, trial.actual, trial.predicted) for trial in trials],
        "fit_seconds": [trial.fit_seconds for trial in trials],
        "predict_seconds": [trial.predict_seconds for trial in trials],
    }
    rows: list[Row] = [
        {column: values[i] for column, values in curves.items()} | warning(trial.converged)
        for i, trial in enumerate(trials)
    ]
    where = "test rows" if dataset.test is not None else "rows held out of the training file"
    title = f"By training size, scored on {len(held_out):,} {where}"
    tables = [Table("growth", title, ("n",), rows, FORMATS)]
    notes = [*dataset.notes]
    if len(sizes) > 1:
        tables += _trends(curves, name)
        notes.append(
            f"Exponents are the p of nᵖ over the {min(TREND_SIZES, len(sizes))} largest sizes. "
            f"The estimate extends them, so it is hopeful on both counts: the {name} levels off "
            "at the noise in the labels, and fits slow down once they outgrow the kernel cache."
        )
    return Result(tables, [_figure(curves, name)], notes)


def _divide(dataset: Dataset, seed: int) -> tuple[Part, Part]:
    """The rows to draw from, and those to score on: the test rows, or else a fifth held out."""
    if dataset.test is not None:
        return dataset.train, dataset.test
    pool, held_out = make_splits(dataset, 5, seed)[0]
    return dataset.train.take(pool), dataset.train.take(held_out)


def _sizes(asked: list[int] | None, available: int) -> list[int]:
    if asked is None:
        halves = (available >> halvings for halvings in range(1, DEFAULT_SIZES))
        asked = [available, *(n for n in halves if n >= SMALLEST_DEFAULT_SIZE)]
    if max(asked) > available:
        raise InputError(
            f"sizes: {max(asked):,} is more than the {available:,} rows there are to train on. "
            "Give smaller sizes."
        )
    return sorted(asked)


def _trends(curves: Curves, name: str) -> list[Table]:
    sizes = curves["n"][-TREND_SIZES:]
    ratios = {column: v[-1] / v[0] if v[0] else None for column, v in curves.items()}
    exponents = {column: growth_exponent(sizes, v[-TREND_SIZES:]) for column, v in curves.items()}
    trends: list[Row] = [
        {"quantity": "last_over_first", **ratios},
        {"quantity": "exponent", **exponents},
    ]

    title = f"Estimate for {FORECAST} times the data: extrapolated, not measured"
    return [
        Table("trend", "Growth", ("quantity",), trends, dict.fromkeys(curves, ".2f")),
        Table("estimate", title, ("n",), [_estimate(curves, exponents, name)], FORMATS),
    ]


def _estimate(curves: Curves, exponents: dict[str, float | None], name: str) -> Row:
    """The last row, extended along each trend. A trend that cannot last is held to its bound:
    more rows do not raise the loss, give more support vectors than rows, or fit in less than
    linear time. Prediction time follows the support vectors, which are the steadier measure."""
    support = min(max(exponents["n_support"] or 0, 0), 1)
    powers = {
        "n": 1,
        "n_support": support,
        name: min(exponents[name] or 0, 0),
        "fit_seconds": max(exponents["fit_seconds"] or 1, 1),
        "predict_seconds": support,
    }
    row = {column: curves[column][-1] * FORECAST**power for column, power in powers.items()}
    return {**row, "n": round(row["n"]), "n_support": round(row["n_support"])}


def _figure(curves: Curves, name: str) -> Figure:
    n, across = curves["n"], "training rows"
    times = {step: (n, curves[f"{step}_seconds"]) for step in ("fit", "predict")}
    panels = [
        Lines({name: (n, curves[name])}, across, name, log="x", yformat=FORMATS.get(name, "g")),
        Lines(
            {"support vectors": (n, curves["n_support"])},
            across,
            "support vectors",
            log="xy",
            guides={"every row": (n, n)},
        ),
        Lines(times, across, "seconds", log="xy"),
    ]
    caption = f"The {name}, the support vectors and the times, by training size."
    return Figure("growth", caption, lambda: draw(*panels))
