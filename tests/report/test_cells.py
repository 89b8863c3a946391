import math

import pytest

from svmlab.report.cells import display


@pytest.mark.parametrize(
    ("cell", "spec", "shown"),
    [
        (0.123456, None, "0.1235"),
        (64000.4, None, "64000"),
        (1.1e-15, None, "1.1e-15"),
        (123456789012, None, "123456789012"),
        (0.0143, ".2%", "1.43%"),
        (-1e-17, ".3f", "0.000"),
        (-0.002, ".3f", "-0.002"),
        (1234.5, ",d", "1,234.5"),
        (math.nan, ".2%", "NaN"),
        (False, ".2f", "no"),
        (None, ".2f", ""),
        ("a\x1b[31m\n\u202e", ".2f", "a\\x1b[31m\\n\\u202e"),
    ],
)
def test_display(cell, spec, shown):
    assert display(cell, spec) == shown
