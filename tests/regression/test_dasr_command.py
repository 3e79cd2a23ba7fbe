import argparse

import numpy as np
import pytest

from causym.commands import dasr
from causym.core.errors import InputError
from causym.data.cohorts import ett_cohort


@pytest.fixture
def run(tmp_path, capsys):
    table = ett_cohort(60, 0)[["age", "height"]]
    table["sex"] = ["F", "M"] * 30
    table["tube"] = table.age**0.45 + 3.1
    table["depth"] = table.age / 2 + np.where(table.sex == "F", 11, 12)
    table.loc[0, "height"] = np.nan
    table.to_csv(tmp_path / "children.csv", index=False)

    def command(*arguments):
        parser = argparse.ArgumentParser()
        dasr.add_arguments(parser)
        dasr.run(parser.parse_args([str(tmp_path / "children.csv"), "--base", "age/4 + 4", *arguments]))
        return "".join(capsys.readouterr())

    return command


def test_it_prints_the_equation_the_change_and_the_front(run):
    output = run("--target", "Tube", "--features", "age")
    assert "\ntube = age^0.45 + 3.1\n" in output
    assert "Changed: symbol 2: / becomes ^" in output
    assert [line.split()[1] for line in output.splitlines() if line.startswith("*")] == ["5"]


def test_strata_by_a_column_of_text(run):
    output = run("--target", "depth", "--features", "age", "--stratum", "sex", "--selection", "training")
    assert 'depth = 0.5*age + 11    for sex == "F"\ndepth = 0.5*age + 12    for sex == "M"' in output


def test_names_may_be_typed_in_another_letter_case(run):
    def typed(age, sex):
        formulas = ["--base", f"sqrt({age}) + 9", "--stratum", sex, "--stratum", f"{age} <= 2"]
        return run("--target", "depth", "--features", age, "--edits", "0", *formulas)

    assert typed("AGE", "Sex") == typed("age", "sex")


def test_no_row_or_column_is_left_out_silently(run):
    with pytest.raises(InputError, match=r"1 of the 60 rows are incomplete \(height lacks 1\)"):
        run("--target", "tube")
    output = run("--target", "tube", "--drop-incomplete")
    assert "are left out\nFitted to 59 rows" in output
    assert "'sex' is set aside: it is not a number" in output


@pytest.mark.parametrize(("target", "message"), [("age", "cannot also be"), ("tub", "did you mean 'tube'")])
def test_a_bad_target(run, target, message):
    with pytest.raises(InputError, match=message):
        run("--target", target)
