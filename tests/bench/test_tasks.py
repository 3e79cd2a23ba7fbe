import json

import numpy as np
import pandas as pd
import pytest

from causym import InputError
from causym.bench.clinical.splits import prepare_task
from causym.bench.jobs import Jobs
from causym.bench.records import data_folder, read_record
from causym.scores.clinical import metrics, patient_terms

OWN = """
tasks:
  own:
    file: own.csv
    target: y
    columns: {x: dose, female: {column: sex, equals: F}}
    held_out: {folds: 4, repeats: 2}
experiments:
  own: {tasks: [own], methods: [linear]}
"""


@pytest.fixture
def prepared(plan_of, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def prepare(changes, experiment, task, protocol):
        plan = plan_of(changes)
        folder = data_folder(plan.folder, (experiment, task, protocol))
        prepare_task(json.loads(Jobs(plan).data(experiment, task, protocol)), folder)
        return plan, folder

    return prepare


def save_own(sexes):
    table = pd.DataFrame({"Dose": np.arange(24.0), "Sex": np.resize(sexes, 24), "y": np.arange(24) ** 2})
    table.loc[3, "Dose"] = None
    table.to_csv("own.csv", index=False)


def test_folds_cover_every_row_and_hide_the_test_targets(prepared):
    save_own(["F", "m", " f"])
    _, folder = prepared(OWN, "own", "own", "held_out")
    rows = read_record(folder)["rows"]
    assert [(row["rows"], row["incomplete_rows"]) for row in rows] == [(23, 1)] * 8
    tested = []
    for iteration in range(1, 9):
        train, test = (pd.read_csv(folder / f"{role}_{iteration}.csv") for role in ("train", "test"))
        assert list(test.columns) == ["x", "female"]
        assert sorted([*train["x"], *test["x"]]) == [x for x in range(24) if x != 3]
        assert list(train["female"]) == [x % 3 != 1 for x in train["x"]]
        tested += list(test["x"])
    assert set(pd.Series(tested).value_counts()) == {2}


@pytest.mark.parametrize(
    ("sexes", "cause"), [(["F", "M", "Female"], "two values"), (["Female", "Male"], "did you mean")]
)
def test_a_doubtful_coding_is_named(prepared, sexes, cause):
    save_own(sexes)
    [row] = read_record(prepared(OWN, "own", "own", "paper")[1])["rows"]
    assert row["status"] == "failed"
    assert cause in row["reason"]


@pytest.mark.parametrize(("task", "count"), [("gfr", 5), ("ett_diameter", 3), ("ett_depth", 2)])
def test_existing_equations_score_as_published(prepared, shared, monkeypatch, task, count):
    monkeypatch.setenv("CAUSYM_DATA", str(shared / "data"))
    plan, folder = prepared("{}", "clinical", task, "paper")
    table, chosen = pd.read_csv(folder / "table.csv"), plan.tasks[task]
    published = pd.read_csv(shared / "reference/dasr/published_tables.csv").query("task == @task")
    labels = [label for label in chosen.equations if not chosen.lacks(label)]
    assert len(labels) == count
    for label in labels:
        predicted = chosen.equations[label].evaluate(table)
        terms = patient_terms(table.index, table[chosen.target].to_numpy(), predicted, stages=chosen.stages)
        theirs = published[published["method"] == label].set_index("metric")["value"].to_dict()
        assert {name: metrics(terms.mean(axis=0))[name] for name in theirs} == pytest.approx(
            theirs, abs=0.003
        )


def test_the_cystatin_equations_are_the_published_ones(plan_of):
    """In the compact form of their articles, which the config multiplies out."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"age": rng.uniform(20, 80, 200), "female": rng.integers(2, size=200)})
    rows["SCR"], rows["SCYS"] = rng.uniform(0.4, 1.4, (2, 200))

    def bent(x, below, above):
        return np.minimum(x, 1) ** below * np.maximum(x, 1) ** above

    def by_sex(women, men):
        return np.where(rows["female"], women, men)

    r, u, age = rows["SCR"] / by_sex(0.7, 0.9), rows["SCYS"] / 0.8, rows["age"]
    both = by_sex(130, 135) * bent(r, by_sex(-0.248, -0.207), -0.601) * bent(u, -0.375, -0.711) * 0.995**age
    expected = {
        "Cystatin C (2012)": 133 * bent(u, -0.499, -1.328) * 0.996**age * by_sex(0.932, 1),
        "Creatinine-Cystatin C NEF (2012)": both,
        "Creatinine-Cystatin C WEF (2012)": 1.08 * both,
        "Creatinine-Cystatin C (2021)": by_sex(0.963, 1)
        * 135
        * bent(r, by_sex(-0.219, -0.144), -0.544)
        * bent(u, -0.323, -0.778)
        * 0.9961**age,
    }
    for label, values in expected.items():
        assert plan_of().tasks["gfr"].equations[f"CKD-EPI {label}"].evaluate(rows) == pytest.approx(
            values, rel=1e-5
        )


def test_a_simulated_task_always_says_so(plan_of):
    assert (
        plan_of("tasks: {ett_simulated: {label: Tubes}}").tasks["ett_simulated"].label == "Tubes (simulated)"
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ("tasks: {gfr: {bases: [2*Age]}}", "tasks.gfr: bases.0: .*did you mean 'age'"),
        ("tasks: {gfr: {strata: [gfr <= 60]}}", "unknown column 'gfr'"),
        ("tasks: {gfr: {equations: {Cheat: gfr}}}", "uses the target"),
        ("tasks: {gfr: {file: mine.csv}}", "exactly one of"),
        ("tasks: {gfr: {equations: {LR: age}}}", "have the label 'LR'"),
        ("experiments: {clinical: {methods: [miic_sr]}}", "a regressor alone"),
    ],
)
def test_a_mistake_in_a_task_is_named(plan_of, changes, message):
    with pytest.raises(InputError, match=message):
        plan_of(changes)
