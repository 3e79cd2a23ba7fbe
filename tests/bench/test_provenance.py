import importlib.metadata
import json
from dataclasses import replace

import pytest
import yaml

from causym.bench.datasets import prepare_data
from causym.bench.jobs import Jobs
from causym.bench.records import read_record
from causym.data.tables import read_table

REMOVALS = """
datasets: {colliders: {columns: {A: null, größe: 2*B}}, steel: null}
methods: {dasr_he: {tasks: null}}
experiments: {colliders: {figures: null}, steel: null}
"""


@pytest.mark.parametrize("name", ["config", "smoke", "beyond", "reference", "removals"])
def test_the_recorded_config_gives_the_same_plan(plan_of, root, monkeypatch, name):
    monkeypatch.chdir(root)
    plan = plan_of(REMOVALS if name == "removals" else (root / f"config/{name}.yaml").read_text("utf-8"))
    again = plan_of(plan.config_text)
    assert repr(replace(again, strict=plan.strict, config={})) == repr(replace(plan, config={}))
    assert yaml.safe_load(again.config_text) == yaml.safe_load(plan.config_text)


def test_a_record_has_the_versions_and_the_seed_that_made_its_table(plan_of, symprod, tmp_path):
    prepare_data(json.loads(Jobs(plan_of()).data("symprod", "symprod", 100)), tmp_path)
    record = read_record(tmp_path)
    for package in ("causym", "numpy", "scikit-learn", "causal-learn"):
        assert record["versions"][package] == importlib.metadata.version(package)
    train = read_table(tmp_path / "train_2.csv")
    assert train.equals(symprod.sample(100, record["rows"][1]["seeds"]["train"])[train.columns])


def test_a_cell_asks_for_enough_time_to_reach_its_own_limits(plan_of):
    plan = plan_of("{time_limit: 600, methods: {miic: {time_limit: 7200, memory_mb: 9000}}}")
    jobs = Jobs(plan)
    assert 10 * 120 < jobs.cell_minutes("symprod", "symprod", 100, "miic") < 11 * 120
    assert jobs.cell_minutes("clinical", "gfr", "held_out", "dasr") > 5 * 10
    assert 10 < jobs.cell_minutes("clinical", "gfr", "paper", "dasr") < 30
    assert (plan.methods["miic"].memory_mb, plan.methods["dasr"].memory_mb) == (9000, 4000)
