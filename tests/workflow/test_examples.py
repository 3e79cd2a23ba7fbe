"""The examples of docs/extending.md, as they stand there."""

import json

import numpy as np
import pandas as pd
import pytest

from causym.data.cohorts import gfr_cohort

SMALL = "experiments: {symprod: {sizes: [100], iterations: 1, methods: [floor]}}"


@pytest.fixture
def examples(project, root):
    project.save_examples(root / "docs/extending.md")
    project.write("small.yaml", SMALL)
    return project


def test_methods(examples):
    files = ["discovery.yaml", "regressor.yaml", "synthesiser.yaml", "grid.yaml", "small.yaml"]
    examples.snakemake("tables", "table_s1", "--configfile", *files)
    runs, scores = examples.table("paper", "runs"), examples.table("paper", "scores")
    assert list(runs["status"]) == ["ok"] * 8
    metrics = scores.groupby("method")["metric"].agg(set)
    assert "shd" in metrics["correlated"]
    assert {"mse", "sinkhorn_test"} <= metrics["miic_trees"] & metrics["pc_levels-alpha_0.01-glm"]
    assert "sinkhorn_train" in metrics["bootstrap"]

    command = "cell symprod symprod 100 correlated --iteration 1 --configfile discovery.yaml"
    alone = json.loads(examples.run("causym", *command.split()))
    in_workflow = scores[scores["method"] == "correlated"]["value"]
    assert [each["value"] for each in alone["scores"]] == list(in_workflow)


def test_data_sets(examples):
    light, water, noise = np.random.default_rng(0).uniform(1, 2, (3, 150))
    plant = pd.DataFrame({"Light": light, "Water": water, "Growth": light * water + noise / 20})
    examples.write("plant.csv", plant.to_csv(index=False, sep=";", decimal=","))
    examples.snakemake(
        "tables", "mine_plant_graphs", "mine_random6_distances", "--configfile", "datasets.yaml"
    )
    assert list(examples.table("mine", "runs")["status"]) == ["ok"] * 12
    summary = examples.table("mine", "summary").query("method == 'miic_sr' and metric == 'skeleton_f1'")
    assert list(summary["dataset"]) == ["plant", "spring", "random6"]
    assert summary["median"].iloc[0] >= 0.8


@pytest.mark.peer
def test_r_and_conda(examples):
    examples.snakemake("tables", "--config", "build_envs=true", "--configfile", "peers.yaml", "small.yaml")
    assert list(examples.table("paper", "runs")["status"]) == ["ok"] * 4
    assert set(examples.table("paper", "edges")["method"]) == {"hill_climbing", "tabu", "elsewhere"}


def test_clinical_tasks(project, root):
    project.save_examples(root / "docs/clinical.md")
    rng = np.random.default_rng(0)
    weight, sex = rng.uniform(10, 90, 100), rng.choice(["F", "M"], 100)
    patients = pd.DataFrame(
        {"Weight": weight, "Sex": sex, "Clearance": weight**0.75 + rng.normal(0, 0.2, 100)}
    )
    project.write("patients.csv", patients.to_csv(index=False))
    project.snakemake("--configfile", "task.yaml", "--config", "strict=true")
    rmse = (
        project.table("dosing", "clinical")
        .query("metric == 'rmse'")
        .set_index(["protocol", "method"])["value"]
    )
    assert rmse["paper", "Per kilogram"] == pytest.approx(
        np.sqrt(np.mean((weight / 2 - patients["Clearance"]) ** 2))
    )
    assert rmse["held_out", "DASR"] < 0.25 < rmse["paper", "LR"] < rmse["held_out", "LR"]

    headers = {"gfr": "mGFR", "age": "Age", "SCR": "Creatinine", "SCYS": "Cystatin", "height": "Height"}
    gfr_cohort(100, 0).rename(columns=headers).assign(Sex=sex).to_excel(
        project.folder / "iohexol.xlsx", index=False
    )
    project.write(
        "small.yaml", "experiments: {clinical: {tasks: [gfr], protocols: [paper], methods: [linear]}}"
    )
    project.snakemake("tables", "--configfile", "spreadsheet.yaml", "small.yaml")
    assert list(project.table("paper", "runs")["status"]) == ["ok"] * 11
