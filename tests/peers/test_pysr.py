"""PySR itself, in one process of the environment of envs/pysr.yaml."""

import numpy as np
import pandas as pd
import pytest

from causym.core.registry import PACKAGE
from causym.core.remote import RemoteRunner
from causym.formula import parse

# Stands in as a synthesiser, to bring back more than the bridge asks of a regressor.
PROBE = """
import runpy
from types import SimpleNamespace

adapter = SimpleNamespace(**runpy.run_path({adapter!r}))
warm_up, versions = adapter.warm_up, adapter.versions


def probe(inputs, target, seed, equations=(), **options):
    if equations:
        from julia import Main
        from pysr.export_numpy import sympy2numpy
        from pysr.export_sympy import create_sympy_symbols, pysr2sympy

        mappings = adapter.PySR().settings["extra_sympy_mappings"]
        symbols, rows = create_sympy_symbols(["x0", "x1"]), inputs.to_numpy()
        return [
            (
                adapter.formula_text(equation, list(inputs)),
                Main.map(Main.eval("(x0, x1) -> " + equation), *rows.T),
                sympy2numpy(pysr2sympy(equation, extra_sympy_mappings=mappings), symbols)(rows),
            )
            for equation in equations
        ]
    search = adapter.PySR(seed=seed, **options).fit(inputs, target.iloc[:, 0])
    front = search.model_.equations_
    return dict(
        formula=search.formula_,
        predicted=search.predict(inputs),
        front=[(adapter.formula_text(row.equation, list(inputs)), row.loss) for row in front.itertuples()],
    )
"""
INPUTS = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["lambda", "größe 1"])
ROUGH = np.sqrt(INPUTS["lambda"].clip(lower=0)) * np.log(INPUTS["größe 1"].clip(lower=1e-10))
SHORT = {"niterations": 2, "populations": 4, "ncycles_per_iteration": 100}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """The working and the temporary folder of PySR's process."""
    return tmp_path_factory.mktemp("workspace")


@pytest.fixture(scope="module")
def runner(tmp_path_factory, workspace, environment):
    probe = tmp_path_factory.mktemp("pysr") / "probe.py"
    probe.write_text(PROBE.format(adapter=str(PACKAGE / "regression" / "pysr_adapter.py")))
    with pytest.MonkeyPatch.context() as patch:
        python = environment("pysr").python
        patch.chdir(workspace)
        patch.setenv("TMPDIR", str(workspace))
        runner = RemoteRunner(python, f"{probe}:probe", {})
    assert runner.prepare(1).startswith("PySR 0.16.8, Julia 1.")
    return runner


def ask(runner, target, seed=0, **options):
    call = {"options": options, "offered": {"seed": seed}}
    return runner.synthesise(INPUTS, target.to_frame("S"), call)


def test_it_finds_a_product_and_leaves_no_files(runner, workspace):
    target = INPUTS["lambda"] * INPUTS["größe 1"]
    found = parse(ask(runner, target, **SHORT)["formula"], INPUTS.columns)
    assert found.evaluate(INPUTS) == pytest.approx(target, abs=1e-4)
    assert not list(workspace.iterdir())


def test_the_text_has_the_value_that_pysr_predicts_and_the_loss_that_julia_found(runner):
    result = ask(runner, ROUGH, **SHORT)
    assert parse(result["formula"]).evaluate(INPUTS) == pytest.approx(result["predicted"], rel=1e-9)
    assert len(result["front"]) > 3
    for text, loss in result["front"]:
        assert np.mean((parse(text).evaluate(INPUTS) - ROUGH) ** 2) == pytest.approx(loss, rel=1e-3, abs=1e-8)


def test_the_seed_fixes_the_search(runner):
    first, other, again = (ask(runner, ROUGH, seed, **SHORT)["front"] for seed in (2**32 - 1, 1, 2**32 - 1))
    assert first == again
    assert first != other


def test_operators_agree_with_julia_and_pysr_outside_their_domains(runner):
    equations = [
        "SafeSqrt(x0)",
        "SafeLog(x0)",
        "SafePow(x0, x1)",
        "SafePow(x0, round(x1))",
        "inv(ceil(x0) - 0.5)",
    ]
    for text, in_julia, in_pysr in ask(runner, ROUGH, equations=equations):
        assert parse(text).evaluate(INPUTS) == pytest.approx(in_julia, rel=1e-12)
        assert in_pysr == pytest.approx(in_julia, rel=1e-12)
