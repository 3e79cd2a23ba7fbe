"""Every synthesiser that needs no optional back end, on every odd table."""

import numpy as np
import pandas as pd
import pytest

from causym import InputError
from causym.core.engines import Engine
from causym.core.registry import METHODS

NATIVE = [name for name, entry in METHODS["synthesiser"].items() if not entry.install]
MODELS = {"miic_sdg", "cart"}
REFUSALS = {
    "infinite": ({*MODELS, "uniform"}, "'odd' holds an infinity"),
    "500 levels": (MODELS, "'odd' has 500 categories"),
    "text id": (MODELS, "'odd' has 200 categories.*identifier"),
}
ROWS = 400

every_method = pytest.mark.parametrize("method", NATIVE)


def synthesise(table, method):
    options = {"trees": 16} if method == "miic_sdg" else {}
    return Engine("synthesiser", method, options).run("synthesise", table, ROWS, seed=0)


@every_method
@pytest.mark.filterwarnings("error")
def test_the_sample_is_like_the_table_or_the_column_is_named(method, oddity, odd_table):
    table = odd_table(oddity)
    refusers, cause = REFUSALS.get(oddity, ((), ""))
    if method in refusers:
        with pytest.raises(InputError, match=cause) as error:
            synthesise(table, method)
        assert "\n" not in str(error.value)
        return

    sample = synthesise(table, method)
    assert len(sample) == ROWS
    pd.testing.assert_series_equal(sample.dtypes, table.dtypes)
    for name, column in table.items():
        drawn = sample[name]
        assert drawn.isna().mean() == column.isna().mean()
        assert drawn.nunique() >= min(column.nunique(), ROWS) / 3
        if column.dtype.kind in "ifM" and column.nunique() > 1 and (oddity, name) != ("infinite", "odd"):
            margin = (column.max() - column.min()) / 5
            assert drawn.between(column.min() - margin, column.max() + margin).all()
        else:
            assert drawn.isin(column).all()
    if "x" in table and len(table) > 5:
        found, true = (each[["x", "y", "z"]].corr() for each in (sample, table))
        np.testing.assert_allclose(found, true if method in MODELS else np.eye(3), atol=0.15)


@pytest.mark.parametrize("method", sorted(MODELS))
@pytest.mark.parametrize("name", ["collinear", "nearly collinear", "duplicate"])
def test_a_copy_follows_its_original(method, name, odd_table):
    sample = synthesise(odd_table(name), method)
    assert sample.odd.corr(sample.x) > (1 - 1e-9 if method == "cart" else 0.95)


@every_method
def test_names_are_only_labels(method, odd_names, clean):
    expected = synthesise(clean(), method)
    names = [*odd_names, 2020, "x", "y"]
    for start in range(0, len(names), 3):
        labels = dict(zip("xyz", names[start : start + 3], strict=True))
        sample = synthesise(clean().rename(columns=labels), method)
        pd.testing.assert_frame_equal(sample, expected.rename(columns=labels))
