import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.mathtext import MathTextParser

from causym.core.errors import InputError
from causym.formula import parse
from causym.formula.piecewise import parse_equation, piecewise
from causym.formula.strata import Strata

PEOPLE = pd.DataFrame(
    {"female": [1, 1, 0, 0, 1], "SCR": [0.7, 0.8, 0.9, 1.2, 0.5], "age": [30, 40, 50, 60, 70]}
)
EQUATION = piecewise(
    {
        "female == 1 and SCR <= 0.7": "128.06*SCR^-0.329*0.993^age",
        "female == 1 and SCR > 0.7": "93.56*SCR^-1.209*0.993^age",
        "female == 0": "age/2",
    }
)
EXPECTED = [
    128.06 * 0.7**-0.329 * 0.993**30,
    93.56 * 0.8**-1.209 * 0.993**40,
    25,
    30,
    128.06 * 0.5**-0.329 * 0.993**70,
]


def test_each_row_takes_its_own_piece():
    assert EQUATION.evaluate(PEOPLE) == pytest.approx(EXPECTED)
    assert EQUATION.evaluate({"female": 0, "SCR": 1, "age": [10, 20]}).tolist() == [5, 10]
    assert (EQUATION.variables, EQUATION.size) == (("female", "SCR", "age"), 9 + 9 + 3)


def test_the_first_piece_that_holds_wins():
    assert piecewise({"age < 45": "1", "age < 65": "2", "all": "3"}).evaluate(PEOPLE).tolist() == [
        1,
        1,
        2,
        2,
        3,
    ]


def test_sympy_gives_the_same_values():
    function = sympy.lambdify(sympy.symbols("female SCR age"), EQUATION.to_sympy(), "math")
    assert [function(*row) for row in PEOPLE.to_numpy()] == pytest.approx(EXPECTED)


def test_latex():
    condition = EQUATION.pieces[0].condition.to_latex()
    assert condition == r"\mathrm{female} = 1,\ \mathrm{SCR} \leq 0.7"
    assert MathTextParser("path").parse(f"${condition}$").width > 0
    assert piecewise({"x > 0": "x", "x <= 0": "0"}).to_latex() == (
        r"\begin{cases} x & x > 0 \\ 0 & x \leq 0 \end{cases}"
    )


@given(name=st.text(max_size=8) | st.sampled_from(["and", "all", "a and b", "a: b; c <= 1"]), word=st.text())
def test_text_comes_back_whatever_the_names(name, word):
    table = pd.DataFrame({name: [1.0, 3.0], "the group": [word, word + "x"]})
    column = "`" + name.replace("`", "``") + "`"
    strata = Strata(["`the group`", f"{column} <= 2", f"1 < {column} + {column}"]).divide(table)
    equation = piecewise({str(s.condition): f"{index} + {column}" for index, s in enumerate(strata)})
    assert [condition for condition, _ in equation.pieces] == [stratum.condition for stratum in strata]
    assert parse_equation(str(equation)) == equation


def test_a_plain_formula_stays_one():
    assert parse_equation("`a:b`/4 + 4") == parse("`a:b`/4 + 4")


@pytest.mark.parametrize("female", [2, np.nan])
def test_a_row_that_no_piece_covers_is_named(female):
    with pytest.raises(InputError, match=f"no piece covers 1 of the 2 rows; the first has female = {female}"):
        EQUATION.evaluate(pd.DataFrame({"female": [0, female], "SCR": 1.0, "age": 40}))


def test_a_missing_value_is_not_unequal():
    with pytest.raises(InputError, match="no stratum covers 1"):
        Strata(["x == 1"]).divide({"x": [1, 2, np.nan]})


def test_strata_fill_in_thresholds_and_keep_empty_groups():
    strata = Strata(["female", "SCR <= 0.9 - 0.2*female"]).divide(PEOPLE.drop(index=3))
    assert {str(stratum.condition): stratum.rows.tolist() for stratum in strata} == {
        "female == 0 and SCR <= 0.9": [2],
        "female == 0 and SCR > 0.9": [],
        "female == 1 and SCR <= 0.7": [0, 3],
        "female == 1 and SCR > 0.7": [1],
    }


def test_thresholds_on_one_column_make_bands():
    strata = Strata(["age <= 40", "age < 60"]).divide(PEOPLE)
    assert [str(stratum.condition) for stratum in strata] == [
        "age <= 40",
        "age > 40 and age < 60",
        "age >= 60",
    ]


@given(
    st.lists(
        st.sampled_from(["a", "b"])
        | st.builds(
            "{} {} {}".format,
            st.sampled_from(["a", "b", "a + b"]),
            st.sampled_from(["<", "<=", "==", "!=", ">", ">="]),
            st.sampled_from(["0", "1", "1.5", "b", "2 - a"]),
        ),
        max_size=4,
    )
)
def test_strata_group_rows_as_pandas_does(splits):
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (40, 2)), columns=["a", "b"])
    keys = [table.eval(split).to_numpy() for split in splits] or [np.zeros(40)]
    expected = sorted(rows.tolist() for rows in table.groupby(keys).indices.values())
    assert sorted(s.rows.tolist() for s in Strata(splits).divide(table) if len(s.rows)) == expected


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ("age = 3", "exactly one of"),
        ("1 < age < 3", "exactly one of"),
        ("age + 1", "a column or a comparison"),
        ("age < 'old'", "only be compared"),
        ("print('x') < 1", "unknown function"),
        ("agee < 1", "did you mean 'age'"),
        (3, "must be text"),
    ],
)
def test_bad_splits(split, message):
    with pytest.raises(InputError, match=message):
        Strata([split], PEOPLE.columns)


def test_a_continuous_column_is_no_category():
    with pytest.raises(InputError, match="split a continuous column by a comparison"):
        Strata("x").divide({"x": np.arange(1000)})


@pytest.mark.parametrize("text", ["x < 1: 2; 3", "x: 2", "x < 1: 2: 3", "x < 1:"])
def test_bad_pieces(text):
    with pytest.raises(InputError):
        parse_equation(text)
