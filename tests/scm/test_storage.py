import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import causym
from causym.scm import storage
from causym.scm.written import written_model

JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(
        ["age", "1/0", "normal", "", "int8", "bool", "exp(exp(age))", "age.real", "\ud800", 1e300]
    ),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def saved(mixed_model, tmp_path_factory):
    mixed_model.save(path := tmp_path_factory.mktemp("model") / "model.json")
    return path


def test_a_loaded_model_is_the_same_model(mixed, mixed_model, saved, tmp_path):
    loaded, do = causym.load(saved), {"site": "south"}
    assert loaded.sample(2000, 7, do).equals(mixed_model.sample(2000, 7, do))
    assert loaded.counterfactual(mixed[0], do).equals(mixed_model.counterfactual(mixed[0], do))
    loaded.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == saved.read_bytes()


def test_the_order_of_keys_does_not_matter(mixed_model, saved, tmp_path):
    document = json.loads(saved.read_text(), object_pairs_hook=lambda pairs: dict(reversed(pairs)))
    (tmp_path / "reversed.json").write_text(json.dumps(document))
    loaded = causym.load(tmp_path / "reversed.json")
    assert str(loaded) == str(mixed_model)
    assert loaded.sample(200).equals(mixed_model.sample(200))


def test_a_true_model_with_a_copula_is_saved_too(plan_of, tmp_path):
    truth = written_model(plan_of().datasets["steel"].settings)
    truth.save(tmp_path / "steel.json")
    assert causym.load(tmp_path / "steel.json").sample(100).equals(truth.sample(100))


def test_a_black_box_is_not_saved(tmp_path):
    x = np.linspace(0, 1, 40)
    model = causym.fit(pd.DataFrame({"x": x, "y": x**2}), [("x", "y")], regressor="sklearn.svm:SVR")
    with pytest.raises(causym.InputError, match="no formula"):
        model.save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:500], "not JSON"),
        (lambda text: "[" * 100_000, "nested too deeply"),
        (lambda text: "[]", "not a causym model"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "version 2"),
        (lambda text: text.replace('"equation": "', '"equation": "open(1) + '), "unknown function 'open'"),
        (lambda text: text.replace('"equation": "', '"equation": "' + "(" * 999), "nested more than"),
        (lambda text: text.replace('"equation": "', '"equation": "cost + '), "cycle|itself"),
        (lambda text: text.replace('"values": [', '"values": [NaN, '), "finite"),
        (lambda text: text.replace('"spread"', '"spred"'), "did you mean 'spread'"),
        (lambda text: text.replace('"equation": "', '"equation": "age.__class__ + '), "column 'level'"),
        (lambda text: text.replace('"equation": "', '"equation": "' + "-" * 9999), "nested more than"),
        (lambda text: text.replace('"equation": "', '"equation": "' + "age^" * 9999), "nested more than"),
        (lambda text: text.replace('"equation": "', '"equation": "9^9^9^9*age + '), "overflows"),
        (lambda text: text.replace('"categorical"', '"categorial"'), "did you mean 'categorical'"),
        (lambda text: text.replace('"low": "0"', '"low": "age"'), "first outcome must be 0"),
        (lambda text: text.replace("west", r"\ud800"), "not JSON"),
    ],
)
def test_a_damaged_file_is_refused(saved, tmp_path, change, message):
    (path := tmp_path / "bad.json").write_text(change(saved.read_text()))
    with pytest.raises(causym.InputError, match=message):
        causym.load(path)


def test_a_huge_file_is_refused(saved, monkeypatch):
    monkeypatch.setattr(storage, "MAX_BYTES", 1000)
    with pytest.raises(causym.InputError, match="larger than"):
        causym.load(saved)


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])


@settings(max_examples=300)
@given(st.data(), JSON, st.booleans())
def test_any_change_gives_a_working_model_or_one_line(saved, data, value, delete):
    document = json.loads(saved.read_text())
    for column in document["columns"]:
        del column.get("noise", {}).get("values", [])[2:]
    places = list(_places(document))
    holder, key = places[data.draw(st.integers(0, len(places) - 1))]
    holder[key] = value
    if delete:
        del holder[key]
    (path := saved.with_name("fuzzed.json")).write_text(json.dumps(document))
    try:
        model = causym.load(path)
    except causym.InputError as error:
        lines = str(error).splitlines()
    else:
        assert model.sample(5).notna().all(axis=None)
        model.save(path)
        assert str(causym.load(path)) == str(model)
        return
    assert len(lines) == 1


def test_a_model_records_what_made_it(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), columns=["a", "b"])
    causym.fit(table, seed=7, regressor="linear", tiers=[["b"], ["a"]]).save(tmp_path / "model.json")
    made_with = causym.load(tmp_path / "model.json").made_with
    assert (made_with["seed"], made_with["regressor"], made_with["tiers"]) == (
        "7",
        "linear",
        "[['b'], ['a']]",
    )
    assert made_with["numpy"] == np.__version__
