import numpy as np
import pandas as pd
import pytest

import causym
from causym.data.reading import match_formula
from causym.data.spellings import two_spellings


@pytest.mark.parametrize("dtype", ["str", "object", "category"])
@pytest.mark.parametrize("other", ["new york", "New  York", "New York.", "New\N{NO-BREAK SPACE}York"])
def test_two_spellings_are_named(other, dtype):
    sentence = two_spellings("city", pd.Series(["New York", None, "York", other], dtype=dtype))
    assert all(repr(word) in sentence for word in ("city", "New York", other))


@pytest.mark.parametrize("values", [["a", "b", "a", None], ["1.5", "15"], [1.0, 2.0], [True, False, None]])
def test_different_levels_draw_no_remark(values):
    assert not two_spellings("x", pd.Series(values))


@pytest.mark.parametrize(
    "fit",
    [
        lambda table: causym.fit(table, []),
        lambda table: causym.DASRRegressor("x + 2", "sex", edits=0).fit(table, table.x),
        lambda table: causym.DASRRegressor("x + 2", 'sex == "F"', edits=0).fit(table, table.x),
    ],
    ids=["model", "strata by value", "strata by comparison"],
)
def test_a_fit_warns_of_them(fit, caplog):
    fit(pd.DataFrame({"x": np.sqrt(np.arange(1, 31)), "sex": ["F", "M", "f"] * 10}))
    assert "'sex' has both 'F' and 'f', which count as two levels" in caplog.text


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("age/4+4", "AGE/4+4"),
        ("`Range  1` * 1e5 + 2E5*e5", "`range 1` * 1e5 + 2E5*E5"),
        ("log (log) + pi", "log (LOG) + pi"),
        ("`pi` + weight", "PI + weight"),
        ('sex == "age"', 'Sex == "age"'),
        ("sex != 'age'", "Sex != 'age'"),
        ("aa + AA", "aa + AA"),
    ],
)
def test_a_formula_takes_the_tables_spelling(typed, expected):
    assert match_formula(typed, ["AGE", "range 1", "E5", "LOG", "PI", "Sex", "aa", "AA"]) == expected


def test_a_variable_that_fits_two_columns_is_refused():
    with pytest.raises(causym.InputError, match="could be 'aa' or 'AA'"):
        match_formula("Aa + 1", ["aa", "AA"])
