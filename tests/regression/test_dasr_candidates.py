import subprocess
import sys

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from causym.core.errors import InputError
from causym.formula import parse
from causym.regression.dasr import candidates as c
from causym.regression.dasr import kexpression as k
from causym.regression.dasr.powers import spell_powers

TUBE = ["age", "height", "weight"]
DIAMETER = ["age/4 + 4", "height/30 + 2", "weight/10 + 3.5"]
COLUMNS = {"x": np.array([-1.7, -0.3, 0.4, 2.1]), "y": np.array([0.6, 1.9, 1.2, 0.8])}

trees = st.recursive(
    st.sampled_from([k.feature("x"), k.feature("y"), *map(k.constant, (0.37, 1.3, 2.2))]),
    lambda inner: st.tuples(st.sampled_from(k.OPERATORS), st.tuples(inner, inner)).map(lambda n: k.Tree(*n)),
    max_leaves=6,
)


def spelled(tree):
    return " ".join(map(str, k.encode(tree)))


def value(tree):
    with np.errstate(all="ignore"):
        return k.evaluate(tree, tree.constants, COLUMNS) + np.zeros(4)


def test_decoding_fills_the_oldest_place_first():
    symbols = [*map(k.Tree, "*+-"), *map(k.feature, "abcde")]
    assert str(k.decode(symbols)) == "(a + b) * (c - d)"
    assert str(k.decode(symbols[:4])) == "(a + C) * (C - C)"


@given(trees)
def test_decoding_undoes_encoding(tree):
    assert k.decode(k.encode(tree)) == tree


@pytest.mark.parametrize(
    ("text", "symbols", "constants"),
    [
        ("age/4 + 4", "+ / C age C", (4, 4)),
        ("height*0.1 + 4", "+ * C height C", (0.1, 4)),
        ("0.1*height + 4", "+ * C C height", (0.1, 4)),
        ("2*a*b", "* * b C a", (2,)),
        ("2*(a*b)", "* C * a b", (2,)),
        ("-0.5*a - b^-2", "- * ^ C a b C", (-0.5, -2)),
        ("-a + 1*b", "+ * * C a C b", (-1, 1)),
        ("1/sqrt(a)", "/ C ^ a C", (1, 0.5)),
    ],
)
def test_a_base_keeps_its_brackets_and_its_constants(text, symbols, constants):
    tree = k.read_base(text)
    assert (spelled(tree), tree.constants) == (symbols, constants)


@pytest.mark.parametrize(
    "text", ["y - (2 - y)/-3", "-(y + 1)*-y/y", "exp(-y/2) - -y", "2^-y^2", "y - 2*y - 1"]
)
def test_a_base_keeps_its_value(text):
    assert value(k.read_base(text)) == pytest.approx(parse(text).evaluate(COLUMNS))


def test_a_base_cannot_call_other_functions():
    with pytest.raises(InputError, match=r"add a column for log\("):
        k.read_base("log(age)")


@pytest.mark.parametrize(
    ("bases", "features", "counts"),
    [
        (DIAMETER, TUBE, (2430, 945, 873, 837, 286, 178)),
        (["age/2 + 12", "height*0.1 + 4"], TUBE, (1620, 857, 773, 746, 225, 136)),
        (["(141 * SCR^-1.209) * 0.993^age"], ["age", "SCR"], (2304, 1534, 1497, 1492, 585, 403)),
        (
            ["SCR^-0.601 * ((135 * SCYS^-0.711) * 0.995^age)"],
            ["age", "SCR", "SCYS", "height"],
            (7800, 4906, 4800, 4754, 2567, 1875),
        ),
    ],
)
def test_candidate_counts(bases, features, counts):
    bases = [k.read_base(base) for base in bases]
    found = c.neighbours(bases, features)
    assert counts == (
        c.count_strings(bases, features),
        len(found),
        len(c.distinct(found, c.sort_children)),
        len(c.paper_candidates(bases, features)),
        len(c.distinct(found, c.fold)),
        len(c.distinct(found, c.normalise)),
    )


def test_a_candidate_records_its_fewest_edits():
    found = {str(each.tree): each for each in c.neighbours([k.read_base("age/4 + 4")], TUBE)}
    assert found["(age / C) + C"].edits == ()
    assert list(map(str, found["(age ^ C) + C"].edits)) == ["symbol 2: / becomes ^"]
    assert found["(age / (C + C)) + C"].tree.constants == (None, None, 4)


def test_short_trees_are_all_those_with_three_operators_in_two_levels():
    found = [str(each.tree) for each in c.short_trees(["x"])]
    assert len(set(found)) == len(found) == 2 + 5 * (2 + 5 * 4) ** 2 == c.count_short_trees(["x"])


@pytest.mark.parametrize("form", [c.sort_children, c.fold, c.normalise])
@given(tree=trees)
def test_equivalent_forms_keep_the_value(form, tree):
    assume(np.abs(value(tree)).max() < 1e6 and None not in form(tree).constants)
    assert value(form(tree)) == pytest.approx(value(tree), abs=1e-9)


@given(trees)
def test_the_formula_of_a_tree_has_its_value(tree):
    assume(all(1e-6 < np.abs(value(part)).min() <= np.abs(value(part)).max() < 1e6 for part in tree.walk()))
    formula = spell_powers(k.to_formula(tree, tree.constants), {"x": (-2, 3), "y": (0.5, 2)})
    assert formula.evaluate(COLUMNS) == pytest.approx(value(tree))


@pytest.mark.parametrize(
    ("power", "interval", "text", "at", "expected"),
    [
        ("x^0.5", (0, 9), "x^0.5", [0, 4], [0, 2]),
        ("x^0.5", (-9, -1), "-(-x)^0.5", [-4], [-2]),
        ("x^0.5", (-9, 9), "safe_pow(x, 0.5) - safe_pow(-x, 0.5)", [-4, 0, 9], [-2, 0, 3]),
        ("x^2.5", (-9, 9), "x*abs(x)^1.5", [-4, 0, 4], [-32, 0, 32]),
    ],
)
def test_a_power_is_signed_only_where_it_must_be(power, interval, text, at, expected):
    formula = spell_powers(parse(power), {"x": interval})
    assert (str(formula), formula.evaluate({"x": at}).tolist()) == (text, expected)


def test_candidates_need_neither_numba_nor_scikit_learn():
    code = "import sys, causym.regression.dasr.candidates; print({'numba', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
