"""Odd tables and formulas in a config."""

import html
import json
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from causym.bench.clinical.splits import task_table
from causym.bench.datasets import prepare_data
from causym.bench.jobs import Jobs
from causym.bench.records import read_record
from causym.core.errors import InputError

REFUSED = {
    "all missing": "no values",
    "500 levels": "500 categories",
    "text id": "identifier",
    "row number": "identifier",
    "date": "dates",
}


@pytest.fixture
def prepared(plan_of, tmp_path):
    def prepare(table, **settings):
        table.to_csv(path := tmp_path / "table.csv", index=False)
        config = {
            "datasets": {"own": {"file": str(path), **settings}},
            "experiments": {
                "own": {"datasets": ["own"], "sizes": [5], "iterations": 1, "methods": ["miic_sr"]}
            },
        }
        prepare_data(json.loads(Jobs(plan_of(json.dumps(config))).data("own", "own", 5)), tmp_path)
        return read_record(tmp_path)["rows"][0]

    return prepare


def test_no_method_gets_a_column_that_is_no_measurement(oddity, odd_table, prepared):
    if oddity == "fewer rows than columns":
        assert "5 rows" in prepared(odd_table(oddity))["reason"]
        return
    row = prepared(odd_table(oddity))
    assert (row["status"] == "ok") == (oddity not in REFUSED)
    if oddity in REFUSED:
        assert "'odd'" in row["reason"]
        assert REFUSED[oddity] in row["reason"]
        assert prepared(odd_table(oddity), drop=["odd"])["status"] == "ok"
        is_kept = prepared(odd_table(oddity), keep=["Odd"])["status"] == "ok"
        assert is_kept == ("`keep`" in row["reason"])


def test_a_tasks_mapping_may_name_columns_in_another_letter_case(tmp_path):
    (tmp_path / "own.csv").write_text("MONTHS,Size\n6,3\n24,4\n")
    columns = {"age": {"equation": "months/12"}, "size": "size"}
    table = task_table({"task": "own", "source": {"file": str(tmp_path / "own.csv"), "columns": columns}})
    assert table.to_dict("list") == {"age": [0.5, 2], "size": [3, 4]}


def test_two_spellings_of_a_level_need_the_users_word(prepared):
    table = pd.DataFrame({"x": np.sqrt(np.arange(40)), "sex": ["F", "M", "f", None] * 10})
    assert "'sex' has both 'F' and 'f'" in prepared(table)["reason"]
    assert prepared(table, keep=["sex"])["status"] == "ok"
    assert prepared(table.assign(sex=table.sex.str.upper()))["status"] == "ok"


@pytest.mark.parametrize(
    "text",
    ["__import__('os').getcwd()", "x.real", "[x for x in x]", "lambda: 1", "(" * 400 + "x" + ")" * 400],
    ids=lambda text: text[:10],
)
def test_a_formula_holds_only_arithmetic(text, plan_of):
    task = {"cohort": "ett", "target": "y", "columns": ["x"]}
    for config in (
        {"datasets": {"own": {"columns": {"x": {"distribution": "normal"}, "y": text}}}},
        {"tasks": {"own": task | {"bases": [text]}}},
        {"tasks": {"own": task | {"strata": [text]}}},
        {"tasks": {"own": task | {"equations": {"known": text}}}},
        {"tasks": {"own": task | {"equations": {"known": {f"{text} > 1": "x"}}}}},
        {"tasks": {"own": task | {"columns": {"x": {"equation": text}}}}},
    ):
        with pytest.raises(InputError, match="own") as error:
            plan_of(json.dumps(config))
        assert "\n" not in str(error.value)
        assert len(str(error.value)) < 600


def test_odd_names_reach_the_figures_and_the_report(project, odd_names):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(150, 12)).cumsum(axis=1), columns=odd_names)
    project.write("rows.csv", rows.to_csv(index=False))
    project.write(
        "mixed.csv",
        rows.iloc[:, 9:].assign(flag=rows.E > 0, kind=["<i>", "=1", "a"] * 50).to_csv(index=False),
    )
    chain = {child: f"2*`{parent}` + 1" for parent, child in pairwise(odd_names)}
    task = {"file": "rows.csv", "target": "<b>", "columns": ["größe", "$x_1$"], "bases": ["`größe`/2 + 1"]}
    grid = {"sizes": [100], "iterations": 1}
    config = {
        "name": "odd",
        "strict": True,
        "datasets": {
            "written": {
                "label": "<b>$1",
                "noise_sd": 0.5,
                "columns": {"E": {"distribution": "normal"}, **chain},
            },
            "blind": {"file": "rows.csv"},
            "mixed": {"file": "mixed.csv", "edges": [["größe", "<b>"], ["<b>", "$x_1$"]]},
        },
        "tasks": {"own": task | {"equations": {"<b>$": "`$x_1$`"}, "held_out": {"folds": 2}}},
        "methods": {"lines": {"discovery": "true_graph", "regressor": "glm"}, "whole": {"model": "scm"}},
        "experiments": {
            "written": grid | {"datasets": ["written"], "methods": ["lines"]},
            "mixed": grid | {"datasets": ["mixed"], "methods": ["whole", "miic"]},
            "blind": grid
            | {"datasets": ["blind"], "methods": ["miic"], "figures": {"times": {"kind": "overview"}}},
            "own": {"tasks": ["own"], "protocols": ["paper"], "methods": ["dasr"]},
        },
    }
    project.write("odd.json", json.dumps(config))
    project.snakemake("--configfile", "odd.json")
    assert (project.folder / "results/odd/figures/mixed_mixed_graphs.png").exists()
    assert "cpu_seconds" in project.table("odd", "times")
    found = project.table("odd", "equations").query("method == 'lines'")
    assert set(found["node"]) == set(odd_names[1:])
    page = (project.folder / "results/odd/report.html").read_text("utf-8")
    assert html.escape("<b>$1") in page
    assert "<b>" not in page
