import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causym.core.errors import InputError
from causym.encrypted.descent import Stage, count_trials, descend, draw_starts, parse_schedule
from causym.encrypted.pooled.polish import polish

STAGES = st.lists(st.builds(Stage, st.floats(0.01, 0.9), st.integers(1, 4), st.booleans()), max_size=3)


def valley(constants):
    return (constants[0] + 3 * constants[1] - 7) ** 2 + 0.01 * (constants[1] - 2) ** 2


def improves(constants, index, trial):
    return valley([*constants[:index], trial, *constants[index + 1 :]]) < valley(constants)


@given(STAGES, st.integers(0, 1000))
def test_candidates_in_lock_step_each_follow_the_printed_algorithm(printed_algorithm, stages, seed):
    starts = draw_starts(np.random.default_rng(seed), 2, 4)
    expected = [printed_algorithm(valley, start, stages) for start in starts.T]
    assert np.transpose(descend(starts, stages, improves)).tolist() == expected


def test_the_authors_schedule_makes_sixty_comparisons_for_each_constant():
    stages, asked = parse_schedule("0.1 x 10, 10% x 10, 1%x10"), []
    assert stages == (Stage(0.1, 10), Stage(0.1, 10, True), Stage(0.01, 10, True))
    assert descend([1.0, 2.0], stages, lambda *_: asked.append(1) or 0) == [1.0, 2.0]
    assert len(asked) == count_trials(stages, 2) == 120


@pytest.mark.parametrize(
    "text", ["0.1", "x 3", "-1 x 3", "1e-13 x 3", "100% x 1", "nan x 1", "1 x 0", "1 x 1e9", "1 x 1,", 3]
)
def test_a_bad_schedule_is_refused(text):
    with pytest.raises(InputError, match="stage"):
        parse_schedule(text)


def test_polishing_reaches_the_end_of_a_valley_and_leaves_unused_constants_alone():
    starts = draw_starts(np.random.default_rng(0), 3, 9, 1)
    lowest = valley(starts)

    def challenge(rivals, wanted):
        won = wanted & (valley(rivals) < lowest)
        lowest[won] = valley(rivals)[won]
        return won

    found = polish(starts, np.full(9, 2), 600, np.random.default_rng(1), challenge)
    assert np.median(found[:2, :, 0], axis=1) == pytest.approx([1, 2], abs=0.01)
    assert (found[2] == starts[2]).all()
