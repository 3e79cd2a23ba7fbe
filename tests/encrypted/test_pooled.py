import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causym.core.errors import CausymError
from causym.encrypted.descent import descend, draw_starts, parse_schedule
from causym.encrypted.forms import list_candidates, read_form
from causym.encrypted.key_holder import equation
from causym.encrypted.owner import split_rows
from causym.encrypted.pooled.comparisons import Comparer
from causym.encrypted.pooled.field import TOLERANCE, Field
from causym.encrypted.pooled.plaintext import in_the_clear
from causym.encrypted.pooled.queries import EncryptedSigns, tie_margin
from causym.encrypted.pooled.search import pooled_search
from causym.encrypted.pooled.summaries import Layout
from causym.encrypted.study import Study
from causym.regression.dasr.kexpression import evaluate

GROUPS = {"strata": ["group"], "values": {"group": [0, 1, 2]}}
FORMS = ["age^C + C", "age*C + C", "height^C * C", "(age + height)^C", "C + C/height + age*C"]
MARGIN = 2 * TOLERANCE * 6**2  # as the manual states it, for a target from 0 to 12


def plain_search(table, study, bases=(), forms=(), **options):
    return pooled_search(
        list_candidates(study, bases, forms), *in_the_clear(split_rows(table, study), study), **options
    )


def field_of(comparer, study, forms, constants):
    trees = [read_form(form, study) for form in forms]
    entrants = [(tree, comparer.layout.basis_of(tree.features)) for tree in trees]
    return trees, Field(comparer, entrants, comparer.occupied_strata(), constants)


def losses(trees, constants, groups):
    """Straight from the rows, with the shape (candidate, stratum)."""
    return np.array(
        [
            [
                np.mean((evaluate(tree, constants[:, c, s], rows) - rows["diameter"]) ** 2)
                for s, rows in enumerate(groups)
            ]
            for c, tree in enumerate(trees)
        ]
    )


@given(st.floats(-1, 1), st.floats(-1, 1), st.floats(-3, 3), st.sampled_from([0.001, 0, -5]))
def test_a_summary_gives_the_squared_error_of_the_rows_within_the_bound(tubes, study_of, a, b, c, low):
    study = study_of(limits={"age": [low, 18], "height": [25, 210], "diameter": [0, 12]})
    basis, (rows,) = Layout(study, 4096).basis_of(["age", "height"]), split_rows(tubes, study)

    def formula(columns):
        return a * columns["age"] + c * columns["height"] ** b

    expansion = basis.expand(formula(basis.nodes)[None])
    summed = 36 * (expansion.coefficients[0] @ basis.summarise(rows)).real + np.sum(
        (rows["diameter"] - 6) ** 2
    )
    expected = np.mean((formula(rows) - rows["diameter"]) ** 2)
    assert summed / len(tubes) == pytest.approx(expected, abs=36 * expansion.error[0] + 1e-8)


def test_algorithm_2_on_summaries_is_algorithm_2_on_rows(tubes, study_of, printed_algorithm):
    study, stages = study_of(**GROUPS), parse_schedule("0.1 x 4, 10% x 6, 1% x 4")
    starts = draw_starts(np.random.default_rng(0), 2, 2, 3) / 3
    trees, field = field_of(
        Comparer(*in_the_clear(split_rows(tubes, study), study)), study, FORMS[:2], starts
    )
    found = np.array(descend(starts, stages, field.improves))
    for stratum, rows in enumerate(split_rows(tubes, study)):
        for index, tree in enumerate(trees):

            def loss(constants, tree=tree, rows=rows):
                return np.mean((evaluate(tree, constants, rows) - rows["diameter"]) ** 2)

            expected = printed_algorithm(loss, starts[:, index, stratum], stages)
            assert found[:, index, stratum] == pytest.approx(expected)


def test_encrypted_comparisons_agree_with_the_rows_beyond_the_margin(tubes, roles_of):
    roles, random = roles_of(**GROUPS), np.random.default_rng(0)
    roles.share(tubes)
    comparer = Comparer(Layout(roles.study, 4096), EncryptedSigns(roles.link, roles.keys.secret, len(tubes)))
    present = random.uniform(0.1, 0.6, (3, 200, 3))
    rivals = present * (1 + random.normal(size=present.shape) * 10 ** random.uniform(-4, -1, (200, 3)))
    trees, field = field_of(comparer, roles.study, FORMS * 40, present)
    groups = split_rows(tubes, roles.study)
    before, after = losses(trees, present, groups), losses(trees, rivals, groups)
    assert field.resolved.all()
    assert field.best(7).tolist() == sorted(np.argsort(before.sum(axis=1))[:7])
    won, clear = field.challenge(rivals, np.ones((200, 3), bool)), np.abs(after - before) > MARGIN
    assert clear.sum() > 300
    assert (won == (after < before))[clear].all()


@pytest.mark.parametrize("copies", [1, 100])
def test_noise_decides_nothing_a_tenth_of_the_tie_margin_away_from_it(tubes, roles_of, copies):
    roles, table = roles_of(degrees=[31]), pd.concat([tubes] * copies)
    roles.share(table)
    summary = Layout(roles.study, 4096).summarise(split_rows(table, roles.study))[0]
    block = np.random.default_rng(0).uniform(-0.3, 0.3, (32, 1, 128)).astype(complex)
    totals = np.resize([0, -0.9, -1.1, 5], 128) * tie_margin(len(table))
    block[0] += (totals - np.einsum("tsl,ts->l", block, summary).real) / len(table)
    signs = EncryptedSigns(roles.link, roles.keys.secret, len(table))({0: block}, False)
    assert signs.tolist() == [[False, False, True, False] * 32]


def test_three_owners_give_the_equation_of_their_joined_table_and_of_plaintext(tubes, roles_of):
    apart, joined = roles_of(owners=3, **GROUPS), roles_of(**GROUPS)
    by_age = tubes.sort_values("age")
    parts = (by_age[:50], by_age[50:400], by_age[400:])
    assert [apart.share(part, str(name)) for name, part in enumerate(parts)] == [2, 1, 0]
    joined.share(tubes)
    plan = {"schedule": "50% x 4, 0.3 x 2", "seed": 5}
    results = [roles.search(candidates=FORMS[:3], polish=15, **plan) for roles in (apart, joined)]
    expected = equation(plain_search(tubes, joined.study, forms=FORMS[:3], trials=15, **plan), joined.study)
    assert [result["equation"] for result in results] == [str(expected)] * 2
    assert results[0]["rows"] == len(tubes)


def test_the_search_finds_a_planted_equation(tubes, study_of):
    planted, study = tubes.assign(diameter=2.5 + 0.3 * tubes.height**0.5), study_of()
    found = equation(plain_search(planted, study, ["height^2 * 3 + 2"]), study)
    assert found.evaluate(planted) == pytest.approx(planted.diameter, abs=0.01)


def test_poles_and_surplus_features_are_counted_as_unresolved(tubes, study_of):
    study, pole = study_of(degrees=[31]), "(age + C)/(age - age)"
    found = plain_search(tubes, study, forms=[pole, "age*height*C", "age^C + C"], trials=0)
    assert (str(found.tree), found.unresolved) == ("(age ^ C) + C", 2)
    with pytest.raises(CausymError, match="no candidate is smooth enough"):
        plain_search(tubes, study, forms=["C/(age - C)"], schedule="")


def test_an_empty_stratum_gets_no_piece_and_words_can_split(tubes, study_of):
    study = study_of(strata=["site"], values={"site": ["a", "b", "c"]})
    table = tubes.assign(site=np.where(tubes.group, "a", "c"), diameter=np.where(tubes.group, 4.0, 7.0))
    found = equation(plain_search(table, study, forms=["C"]), study)
    assert len(found.pieces) == 2
    assert found.evaluate(table) == pytest.approx(table.diameter, abs=0.01)


@pytest.mark.parametrize(
    ("target", "bases", "published"),
    [
        ("airway_tube_size", ["age_cal/4 + 4", "height/30 + 2", "weight/10 + 3.5"], 0.381),
        ("fixed", ["age_cal/2 + 12", "height*0.1 + 4"], 1.034),
    ],
)
def test_the_search_is_within_one_percent_of_the_published_tube_errors(shared, target, bases, published):
    table = pd.read_csv(shared / "data/ett_snuh/data.csv").dropna()
    study = Study(
        target, {"age_cal": [0.001, 18], "height": [25, 210], "weight": [0.3, 200], target: [0, 35]}
    )
    errors = equation(plain_search(table, study, bases), study).evaluate(table) - table[target]
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(published, rel=0.01)
