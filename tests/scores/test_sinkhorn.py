import pickle

import numpy as np
import ot
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_info, threadpool_limits

from causym import sinkhorn
from causym.core.errors import ConvergenceError, InputError
from causym.scores import transport_kernel
from causym.scores.sinkhorn import SinkhornReference, warm_up

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

TOLERANCE = 0.005


def heavy_tailed(rows, seed, columns=5):
    draws = np.random.default_rng(seed).standard_t(3, (rows, columns))
    draws[:, -1] += 2 * np.tanh(2 * draws[:, 0])
    return draws


def standardised(sample, reference):
    """Both tables on the scale of the reference, and ε, straight from the definition."""
    deviation = np.where(np.ptp(reference, axis=0) > 0, reference.std(axis=0), 1)
    x, y = ((table - reference.mean(axis=0)) / deviation for table in (sample, reference))
    return x, y, 0.02 * cdist(y, y, "sqeuclidean").mean()


def pot_divergence(sample, reference):
    x, y, epsilon = standardised(sample, reference)

    def objective(left, right):
        cost = cdist(left, right, "sqeuclidean")
        # POT exponentiates its potentials for its log, which the value does not use.
        with np.errstate(over="ignore"):
            result = ot.solve(cost, reg=epsilon, reg_type="KL", max_iter=2000, tol=1e-5)
        assert np.abs(result.plan.sum(axis=0) - 1 / len(right)).sum() < 1e-3, "the oracle did not converge"
        return result.value

    return objective(x, y) - objective(x, x) / 2 - objective(y, y) / 2


def assert_within_exact_bounds(sample, reference):
    """Each regularised objective exceeds the exact one by between 0 and ε log(rows)."""
    x, y, epsilon = standardised(sample, reference)
    cost = cdist(x, y, "sqeuclidean")
    scale = cost.max() or 1
    exact = ot.emd2([], [], cost / scale) * scale
    slack = epsilon * np.log(max(cost.shape))
    assert (exact - slack) * (1 - TOLERANCE) <= sinkhorn(sample, reference) <= (exact + slack) * (1 + 1e-6)


def with_first_rows(table, rows):
    return np.vstack([rows, table[len(rows) :]])


def clustered(table, far_rows):
    return with_first_rows(table, table[:far_rows] + 30)


REFERENCE, OTHER = heavy_tailed(60, seed=1), heavy_tailed(75, seed=2)
NOISE = np.random.default_rng(3).random(OTHER.shape)
PAIRS = {
    "same law": (OTHER, REFERENCE),
    "one column": (OTHER[:, :1], REFERENCE[:, :1]),
    "thirty columns": (heavy_tailed(70, 4, columns=30), heavy_tailed(20, 5, columns=30)),
    "uniform": (REFERENCE.min(axis=0) + NOISE * np.ptp(REFERENCE, axis=0), REFERENCE),
    "bootstrap": (REFERENCE[(NOISE[:, 0] * len(REFERENCE)).astype(int)], REFERENCE),
    "point": (np.ones((9, 5)), REFERENCE),
    "line": (np.outer(OTHER[:, 0], np.arange(5)), REFERENCE),
    "unequal clusters": (clustered(OTHER, 20), clustered(REFERENCE, 30)),
    "outliers in the sample": (with_first_rows(OTHER, OTHER[:2] * 20), REFERENCE),
    "outliers in the reference": (OTHER, with_first_rows(REFERENCE, REFERENCE[:2] * 1000)),
    "constant column": (OTHER, REFERENCE * [1, 0, 1, 1, 1] + 0.1),
    "ties": (np.sign(OTHER), np.sign(REFERENCE)),
}


@pytest.mark.parametrize("name", PAIRS)
def test_agrees_with_pot(name):
    assert sinkhorn(*PAIRS[name]) == pytest.approx(pot_divergence(*PAIRS[name]), rel=TOLERANCE)


def test_agrees_with_pot_when_the_divergence_is_far_below_epsilon():
    sample, reference = np.random.default_rng(0).uniform(size=(2, 250, 1))
    expected = pot_divergence(sample, reference)
    assert expected < SinkhornReference(reference).epsilon / 2
    assert sinkhorn(sample, reference) == pytest.approx(expected, rel=TOLERANCE)


def test_a_tighter_tolerance_is_met():
    sample = OTHER * 200
    x, y, _ = standardised(sample, REFERENCE)
    exact = ot.emd2([], [], cdist(x, y, "sqeuclidean"))
    assert sinkhorn(sample, REFERENCE, tolerance=1e-4) == pytest.approx(exact, rel=1e-4)


@pytest.mark.parametrize("size", [30, 1e3, 1e9, 1e100])
@pytest.mark.parametrize("part", [np.s_[:], np.s_[:2], np.s_[:, 3], np.s_[7, 1]], ids=str)
def test_wild_samples_agree_with_exact_transport(size, part):
    sample = OTHER.copy()
    sample[part] *= size
    assert_within_exact_bounds(sample, REFERENCE)


def test_a_small_mass_crosses_between_distant_clusters_in_few_iterations():
    reference = np.r_[np.zeros(700), np.ones(3)]
    sample = np.r_[np.zeros(701), np.ones(2)]
    # Nothing else moves, and the entropy terms are small beside so long a move.
    moved = 1 / 703 / reference.var()
    assert sinkhorn(sample, reference, max_iterations=100) == pytest.approx(moved, rel=2 * TOLERANCE)


def test_equal_means_do_not_hide_unlike_samples():
    sample, reference = np.array([[1.0, 1], [-1, -1]]), np.array([[1.0, -1], [-1, 1]])
    assert sinkhorn(sample, reference) == pytest.approx(4 - 0.08 * np.log(2), rel=TOLERANCE)


def test_a_reference_of_one_point_gives_the_mean_squared_distance():
    assert sinkhorn([[1, 2], [3, 6]], [[1, 2]] * 3) == pytest.approx(10)


@st.composite
def tables(draw, columns):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    shape = draw(st.integers(2, 50)), columns
    table = draw(st.sampled_from([rng.normal, rng.standard_cauchy, rng.lognormal, rng.poisson]))(size=shape)
    table[0] = table[1] + 1
    return table.astype(float)


table_pairs = st.integers(1, 8).flatmap(lambda columns: st.tuples(tables(columns), tables(columns)))


@given(table_pairs, st.integers(-12, 100))
def test_any_sample_lies_within_the_bounds_of_exact_transport(pair, exponent):
    assert_within_exact_bounds(pair[0] * 10.0**exponent, pair[1])


@given(table_pairs, st.integers(-250, 250))
def test_units_do_not_matter(pair, exponent):
    rescaled = ((table + 3) * 10.0**exponent for table in pair)
    assert sinkhorn(*rescaled) == pytest.approx(sinkhorn(*pair), rel=TOLERANCE, abs=1e-4)


@given(table_pairs)
def test_order_and_repetition_of_the_sample_do_not_matter(pair):
    sample, reference = pair
    assert sinkhorn(np.vstack([sample[::-1], sample]), reference) == sinkhorn(sample, reference)
    assert sinkhorn(reference[::-1], reference) == 0


@given(tables(3), st.floats(0.1, 1e6))
def test_a_shift_costs_its_squared_length(table, shift):
    assert sinkhorn(table + shift * table.std(axis=0), table) == pytest.approx(3 * shift**2, rel=TOLERANCE)


def test_frames_are_matched_by_name_and_arrays_by_position():
    sample, reference = (pd.DataFrame(table, columns=list("abcde")) for table in (OTHER, REFERENCE))
    expected = sinkhorn(OTHER, REFERENCE)
    assert type(expected) is float
    assert sinkhorn(sample[list("edcba")], reference) == expected
    assert sinkhorn(OTHER.tolist(), reference) == expected
    assert sinkhorn(sample, np.asfortranarray(REFERENCE)) == expected


def test_integers_booleans_and_nullable_columns_count_as_numbers():
    frame = pd.DataFrame({"a": [1, 2, 4], "b": [True, False, True], "c": pd.array([3, 1, 1], dtype="Int64")})
    assert sinkhorn(frame, OTHER[:, :3]) == sinkhorn([[1.0, 1, 3], [2, 0, 1], [4, 1, 1]], OTHER[:, :3])


def test_a_prepared_reference_gives_the_same_values_in_any_order_and_after_pickling():
    samples = [OTHER, OTHER * 1e9, OTHER[:7], OTHER]
    expected = [sinkhorn(sample, REFERENCE) for sample in samples]
    table = REFERENCE.copy()
    prepared = SinkhornReference(table)
    table[:] = 0
    for reference in prepared, pickle.loads(pickle.dumps(prepared)):
        assert [reference.divergence(sample) for sample in samples] == expected


@pytest.mark.parametrize("entries", [0, 100_000])
def test_a_kernel_too_large_to_keep_gives_the_same_value(monkeypatch, entries):
    sample, reference = heavy_tailed(601, seed=6), heavy_tailed(503, seed=7)
    expected = sinkhorn(sample, reference)
    monkeypatch.setattr(transport_kernel, "CACHE_ENTRIES", entries)
    assert sinkhorn(sample, reference) == pytest.approx(expected, rel=1e-4)


def test_blas_threads_neither_matter_nor_change():
    # OpenBLAS splits dot products only beyond 10,000 terms.
    sample, reference = heavy_tailed(10_500, seed=8), heavy_tailed(300, seed=9)
    values = set()
    for threads in 1, 2:
        with threadpool_limits(threads, user_api="blas"):
            before = threadpool_info()
            values.add(sinkhorn(sample, reference))
            assert threadpool_info() == before
    assert len(values) == 1


def test_warm_up_leaves_nothing_to_compile():
    warm_up()
    kernels = transport_kernel._exponentiate, transport_kernel._sweep
    compiled = [len(kernel.signatures) for kernel in kernels]
    for scale in 1, 300, 1e9:
        sinkhorn(OTHER * scale, REFERENCE)
    assert [len(kernel.signatures) for kernel in kernels] == compiled == [2, 1]


def test_too_few_iterations_raise():
    with pytest.raises(ConvergenceError, match="in 2 iterations"):
        sinkhorn(OTHER, REFERENCE, max_iterations=2)


GOOD = pd.DataFrame({"a": [0.0, 1, 2], "b": [1.0, 0, 5]})


@pytest.mark.parametrize(
    "column",
    [[1, np.nan, 2], [1, -np.inf, 2], ["1", "2", "3"], [1, None, "x"], [1j, 0, 0], pd.array([1, None, 2])],
    ids=["nan", "infinity", "text", "mixed", "complex", "nullable"],
)
def test_an_unusable_column_is_named_with_its_table(column):
    with pytest.raises(InputError, match=r"sample.*'b'"):
        sinkhorn(GOOD.assign(b=column), GOOD)
    with pytest.raises(InputError, match=r"reference.*'b'"):
        sinkhorn(GOOD, GOOD.assign(b=column))


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        (GOOD.rename(columns={"b": "c"}), "the sample lacks 'b'; the reference lacks 'c'"),
        (GOOD[["a", "b", "b"]], "two columns are named 'b'"),
        (GOOD[:0], "empty"),
        (GOOD.assign(b=1.7e308), "column 'b' of the sample .* too far"),
        (np.zeros((3, 3)), "the sample has 3 columns and the reference has 2"),
        (np.zeros((2, 2, 2)), "3-dimensional"),
        (np.zeros((50_001, 2)), "pass a subsample"),
        (np.ma.masked_equal([[1.0, 2], [3, 4]], 4), "'1' lacks 1"),
        ([[1, 2], [3]], "differ in length"),
    ],
)
def test_an_unusable_table_is_explained(sample, message):
    with pytest.raises(InputError, match=message):
        sinkhorn(sample, GOOD)


@pytest.mark.parametrize(
    ("option", "value"), [("tolerance", 0), ("tolerance", 1), ("tolerance", np.nan), ("max_iterations", 0)]
)
def test_an_unusable_option_is_named(option, value):
    with pytest.raises(InputError, match=option):
        sinkhorn(GOOD, GOOD, **{option: value})
