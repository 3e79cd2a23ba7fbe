"""The roles as separate processes: through the estimator, and as the manual starts them."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from causym.cli import main
from causym.core.errors import CausymError, InputError
from causym.encrypted import DASRHERegressor, local
from causym.formula import parse

LIMITS = {"age": [0.001, 18], "diameter": [0, 12]}
SMALL = {"candidates": ["age^C + C"], "limits": LIMITS, "schedule": "50% x 4, 0.3 x 3", "polish": 30}


@pytest.fixture
def processes(monkeypatch, tmp_path):
    """The processes that a fit starts, by role. Afterwards they must be gone, and their folder too."""
    started, popen = {}, subprocess.Popen

    def start(command, **options):
        started[command[-1]] = popen(command, **options)
        return started[command[-1]]

    monkeypatch.setattr(local.subprocess, "Popen", start)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    yield started
    assert all(process.poll() is not None for process in started.values())
    assert not list(tmp_path.iterdir())


def test_the_estimator_fits_strata_in_separate_processes(tubes, processes):
    inputs, target = tubes[["age", "group"]], tubes.diameter + tubes.group
    model = clone(DASRHERegressor(strata=["group"], max_rows=450, **SMALL)).fit(
        inputs, target.rename("diameter")
    )
    assert set(processes) == {"server", "key holder"}
    assert len(model.formula_.pieces) == 3
    assert model.score(inputs, target) > 0.7  # the same formula for all three groups scores below 0.6
    assert (model.predict(inputs.to_numpy()) == model.predict(inputs)).all()
    details = json.loads(json.dumps(model.details_))
    assert (details["mode"], details["rows"], details["candidates"]) == ("pooled", 450, 1)
    assert 0 < details["rounds"] <= details["queries"] < details["comparisons"]


@pytest.mark.parametrize(
    ("role", "reason"), [("server", "no connection"), ("key holder", "key holder was stopped")]
)
def test_a_party_that_dies_gives_an_error(tubes, processes, monkeypatch, role, reason):
    upload = local._upload

    def upload_then_die(*arguments):
        sent = upload(*arguments)
        processes[role].kill()
        return sent

    monkeypatch.setattr(local, "_upload", upload_then_die)
    with pytest.raises(CausymError, match=reason):
        DASRHERegressor(**SMALL).fit(tubes[["age"]], tubes.diameter)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"limits": None}, "needs limits"),
        ({"limits": {"diameter": [0, 12]}}, r"\[low, high\] for age"),
        ({"limits": {"age": [0.001, 18]}}, "of the target 'diameter'"),
        ({"mode": "row"}, "did you mean 'rows'"),
        ({"mode": "rows"}, "polish is for pooled mode"),
        ({"candidates": []}, "needs a base equation"),
        ({"candidates": ["weight + C"]}, "unknown variable 'weight'"),
        ({"candidates": ["age"]}, "no constant"),
        ({"max_rows": 0}, "max_rows"),
    ],
)
def test_a_mistake_is_refused_before_any_process_starts(tubes, processes, options, reason):
    with pytest.raises(InputError, match=reason):
        DASRHERegressor(**SMALL | options).fit(tubes[["age"]], tubes.diameter)
    assert not processes


def test_the_local_command_names_the_table_at_fault(tubes, tmp_path):
    (tmp_path / "study.yaml").write_text(
        "version: 1\ntarget: diameter\nlimits: {age: [1, 18], diameter: [0, 12]}"
    )
    tubes.to_csv(tmp_path / "north.csv", index=False)
    with pytest.raises(SystemExit, match=r"north\.csv: 'age' is outside its limits"):
        main(
            [
                "he",
                "local",
                str(tmp_path / "north.csv"),
                "--study",
                str(tmp_path / "study.yaml"),
                "--base",
                "age+4",
            ]
        )


def test_the_manuals_two_hospitals_get_an_equation_that_beats_their_base(root, tmp_path):
    steps = re.findall(r"```sh\n(.*?)```", (root / "docs/encrypted-search.md").read_text(), re.DOTALL)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = "\n".join([*steps, "wait $!"])
    shell = subprocess.Popen(
        ["bash", "-ec", script], cwd=tmp_path, env=os.environ | {"PATH": path}, start_new_session=True
    )
    try:
        assert shell.wait(timeout=600) == 0
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
    result = json.loads((tmp_path / "equation.json").read_text())
    table = pd.concat(pd.read_csv(tmp_path / f"{name}.csv") for name in ("north", "south"))
    found, base = (
        np.mean((parse(text).evaluate(table) - table.diameter) ** 2)
        for text in (result["equation"], "age/4 + 4")
    )
    assert found < 0.8 * base
    assert result["rows"] == len(table)
    assert (tmp_path / "queries.log").read_text().count('"kind": "query"') == result["queries"]
