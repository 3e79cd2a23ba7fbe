import numpy as np
import pandas as pd
import pytest

from causym.core.errors import CausymError, InputError
from causym.encrypted.ckks import dump
from causym.encrypted.descent import draw_starts, parse_schedule
from causym.encrypted.forms import read_form
from causym.encrypted.messages import ProtocolError
from causym.encrypted.precision import precision_table
from causym.encrypted.rows.arithmetic import Arithmetic, Encrypted
from causym.encrypted.rows.search import ABSOLUTE_MARGIN, RELATIVE_MARGIN, RowsSearch
from causym.formula import parse


def test_arithmetic_stays_exact_across_levels_and_refreshes(keys_of):
    keys, refreshed = keys_of("rows"), []
    ckks = keys.public.ckks

    def refresh(ciphertext):
        refreshed.append(ciphertext)
        return ckks.load_fresh(keys.secret.encrypt(keys.secret.decrypt(dump(ciphertext)).real))

    def horner(x):
        total = x
        for _ in range(8):
            total = total * x - x + 0.5
        return total

    values = np.linspace(-1, 1, ckks.slots)
    result = horner(
        Encrypted(Arithmetic(ckks, keys.public.relinearisation, refresh), keys.public.encrypt(values))
    )
    assert np.abs(keys.secret.decrypt(dump(result.ciphertext)) - horner(values)).max() < 1e-5
    assert len(refreshed) == 1


def test_a_fit_over_two_ciphertexts_is_the_printed_algorithm(tubes, roles_of, printed_algorithm):
    roles, schedule = roles_of(mode="rows"), "0.4 x 1, 30% x 1"
    table = pd.concat([tubes] * 14).sort_values("age")  # the second batch is mostly padding, and the oldest
    roles.share(table)
    result = roles.search(candidates=["age^C + C"], schedule=schedule, seed=3)
    start = draw_starts(np.random.default_rng(3), 1, 2)[0]
    a, b = printed_algorithm(
        lambda c: np.mean((table.age ** c[0] + c[1] - table.diameter) ** 2), start, parse_schedule(schedule)
    )
    assert [a, b] != start.tolist()
    assert parse(result["equation"]).evaluate(tubes) == pytest.approx(tubes.age**a + b, rel=1e-10)
    assert (result["comparisons"], result["rows"]) == (8, 8400)


def test_an_encrypted_loss_errs_by_far_less_than_the_margin_of_a_comparison(tubes, roles_of):
    roles = roles_of(mode="rows")
    roles.share(tubes)
    tree = read_form("C*height + age^C/C", roles.study)
    search = RowsSearch(roles.link, roles.keys.secret, roles.study, [tree], "", seed=0)
    for a, b, c in ([0.03, 0.4, 1.1], [2.0, 3.0, 0.1]):
        expected = np.mean((a * tubes.height + tubes.age**b / c - tubes.diameter) ** 2)
        margin = RELATIVE_MARGIN * expected + ABSOLUTE_MARGIN
        assert search._fit(tree, 0, [a, b, c], "").loss == pytest.approx(expected, abs=margin / 20)


def test_noise_breaks_no_tie_where_the_loss_is_nil(tubes, roles_of):
    roles = roles_of(mode="rows")
    roles.share(tubes.assign(diameter=tubes.age / 4 + 4))
    tree = read_form("age*C + C", roles.study)
    search = RowsSearch(roles.link, roles.keys.secret, roles.study, [tree], "", seed=0)
    fitted = search._fit(tree, 0, [0.25, 4.0], "1e-9 x 2")
    assert fitted.constants == [0.25, 4.0]
    assert abs(fitted.loss) < ABSOLUTE_MARGIN / 20


def test_the_best_candidate_wins_over_the_strata_and_an_overflow_is_counted(tubes, roles_of):
    roles = roles_of(mode="rows", strata=["age <= 0"])  # the first stratum is empty
    roles.share(tubes)
    result = roles.search(
        candidates=["(height + C)^height", "height + C", "height/(height + C)"], schedule=""
    )
    assert (result["form"], result["unresolved_candidates"]) == ("height / (height + C)", 1)
    assert result["equation"].startswith("age > 0: ")


def test_the_forecast_comes_first_and_refuses_a_search_beyond_the_cap(tubes, roles_of):
    roles = roles_of(mode="rows", max_queries=50)
    roles.share(tubes)
    result = roles.search(bases=["age + 4"], schedule="1 x 5", forecast_only=True)
    assert result["forecast_seconds"] > 0
    assert "equation" not in result
    with pytest.raises(InputError, match="the server allows 48 more"):
        roles.search(bases=["age + 4"])


def test_the_server_drops_a_fit_whose_key_holder_is_gone(tubes, roles_of, monkeypatch):
    monkeypatch.setattr("causym.encrypted.rows.work.TIMEOUT_SECONDS", 0.0)
    roles = roles_of(mode="rows")
    roles.share(tubes)
    with pytest.raises(CausymError, match="went silent"):
        roles.search(candidates=["age^C"])
    with pytest.raises(ProtocolError, match="no fit is waiting"):
        roles.link.ask("result", parts=[b""])


def test_precision_falls_with_depth(keys_of, monkeypatch):
    keys = keys_of("rows")
    monkeypatch.setattr(
        "causym.encrypted.precision.generate_keys", lambda _: (keys.secret_message, keys.public_message)
    )
    monkeypatch.setattr("causym.encrypted.precision._DEPTHS", (1, 3))
    monkeypatch.setattr("causym.encrypted.precision._DEGREES", (2, 12))
    table = precision_table()
    assert table.depth.tolist() == [1, 3, 1, 4]
    assert table.precision_bits.between(20, 40).all()
    assert (table.groupby("form").precision_bits.diff().dropna() < 0).all()
