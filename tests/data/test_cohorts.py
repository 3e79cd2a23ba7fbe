import numpy as np
import pytest

from causym.core.errors import InputError
from causym.data.cohorts import ett_cohort, gfr_cohort


def test_gfr_cohort_matches_the_published_statistics():
    cohort = gfr_cohort(50_000, 0)
    assert list(cohort) == ["age", "female", "SCR", "SCYS", "height", "gfr"]
    by_sex = cohort.groupby("female")[["age", "SCR", "gfr"]]
    assert by_sex.mean().to_numpy() == pytest.approx(
        np.array([[46.4, 0.945, 93.6], [44.7, 0.803, 86.5]]), 0.03
    )
    assert by_sex.std().to_numpy() == pytest.approx(np.array([[17.0, 0.19, 18.4], [14.7, 0.144, 18.1]]), 0.1)
    found = cohort.corr()
    assert [found.age.gfr, found.SCR.gfr, found.age.SCR] == pytest.approx([-0.521, -0.183, 0.303], abs=0.03)


def test_cystatin_and_height_give_the_published_estimates():
    cohort = gfr_cohort(50_000, 0)
    ratio = cohort.SCYS / 0.8
    estimate = 133 * ratio ** np.where(ratio < 1, -0.499, -1.328) * 0.996**cohort.age * 0.932**cohort.female
    assert (estimate.mean(), estimate.corr(cohort.gfr)) == pytest.approx((93.5, 0.54), rel=0.03)
    schwartz = 0.413 * cohort.height / cohort.SCR
    assert np.sqrt(np.mean((schwartz - cohort.gfr) ** 2)) == pytest.approx(23.1, rel=0.03)


def test_ett_cohort_matches_the_published_statistics():
    cohort = ett_cohort(50_000, 0)
    assert list(cohort) == ["age", "height", "weight", "diameter", "depth"]
    assert cohort.mean().tolist() == pytest.approx([4.514, 100.139, 18.952, 4.951, 14.413], rel=0.02)
    assert cohort.std().tolist() == pytest.approx([3.855, 30.122, 13.261, 1.049, 3.035], rel=0.04)
    published = [0.962, 0.918, 0.884, 0.914, 0.916, 0.924, 0.941, 0.816, 0.865, 0.886]
    assert cohort.corr().to_numpy()[np.triu_indices(5, 1)] == pytest.approx(published, abs=0.015)


@pytest.mark.parametrize("draw", [gfr_cohort, ett_cohort])
def test_a_seed_fixes_the_rows_and_all_measures_are_positive(draw):
    cohort = draw(5000, 1)
    assert cohort.equals(draw(5000, 1))
    assert not cohort.equals(draw(5000, 2))
    assert (cohort.drop(columns="female", errors="ignore") > 0).all(axis=None)
    with pytest.raises(InputError, match="rows must be"):
        draw(0, 1)
