import numpy as np
import pytest
from sklearn.datasets import make_friedman1, make_moons

from svmlab.errors import InputError
from svmlab.figures import to_png
from svmlab.studies import curve
from svmlab.studies.common.protocol import Context


@pytest.fixture
def run(tmp_path):
    def run(X, y, **parameters):
        np.savez(tmp_path / "data.npz", X=X, y=y)
        settings = curve.Settings(data={"path": tmp_path / "data.npz"}, parameters=parameters)
        result = curve.run(settings, Context())
        return {table.name: table for table in result.tables}, result.figures[0]

    return run


def test_sizes_double_up_to_the_rows_not_held_out(run):
    tables, _ = run(*make_friedman1(1000, 5, random_state=0))
    growth = tables["growth"].rows
    assert [row["n"] for row in growth] == [50, 100, 200, 400, 800]
    assert growth[-1]["rmse"] < growth[0]["rmse"] / 2
    assert "200 rows held out" in tables["growth"].title


def test_the_estimate_is_labelled_and_follows_the_exponent(run):
    tables, _ = run(*make_moons(1000, noise=0.3, random_state=0), sizes=[800, 200])
    small, large = (row["n_support"] for row in tables["growth"].rows)
    power = np.log(large / small) / np.log(4)
    assert tables["trend"].rows[1]["n_support"] == pytest.approx(power)
    [estimate] = tables["estimate"].rows
    assert (estimate["n"], estimate["n_support"]) == (8000, round(large * 10**power))
    assert "not measured" in tables["estimate"].title


def test_sorted_rows_a_rare_class_and_no_errors(run):
    y = np.repeat([0, 1], [395, 5])
    X = np.random.default_rng(0).normal(size=(400, 2)) + 100 * y[:, None]
    tables, figure = run(X, y, C=100, gamma=0.01)
    assert [row["error"] for row in tables["growth"].rows] == [0] * 5
    assert tables["trend"].rows[1]["error"] is None
    assert to_png(figure.draw())


def test_one_size_has_no_trend(run):
    tables, _ = run(*make_moons(100, random_state=0), sizes=[50])
    assert list(tables) == ["growth"]


def test_a_size_past_the_data_is_refused(run):
    with pytest.raises(InputError, match="500 is more than the 80 rows"):
        run(*make_moons(100, random_state=0), sizes=[50, 500])
