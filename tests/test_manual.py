"""The manual's examples that no other test runs. Each must run as it stands."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from causym.bench.jobs import Jobs
from causym.cli import main
from causym.data.cohorts import ett_cohort, gfr_cohort

ROOT = Path(__file__).parent.parent
# Their examples need files or one another, and have tests of their own.
ELSEWHERE = {"extending.md", "tables.md", "your-data.md"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


PAGES = [
    page for page in sorted(ROOT.glob("docs/*.md")) if page.name not in ELSEWHERE and blocks(page, "python")
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_python_examples_run_and_print_what_they_say(page, capsys):
    for code in blocks(page, "python"):
        exec(code, {})
        assert set(re.findall(r"^print\(.*\)  # (.*)", code, re.M)) <= set(
            capsys.readouterr().out.splitlines()
        )


def run_commands(page):
    lines = "".join(blocks(ROOT / page, "sh")).replace("\\\n", "").splitlines()
    for words in (shlex.split(line, comments=True) for line in lines):
        if words and Path(words[0]).name == "causym":
            main(words[1:])


def test_the_readmes_commands(capsys):
    children = ett_cohort(200, 0)[["age", "diameter"]]
    children.assign(dose=children.age / 4 + ett_cohort(200, 1).age / 9).to_csv("data.csv", index=False)
    run_commands("README.md")
    assert (pd.read_csv("synthetic.csv").dose == 2).all()
    assert Path("report.html").exists()
    assert "Base: age/4 + 4" in capsys.readouterr().out


def test_the_cluster_config_sets_what_jobs_ask_for(plan_of):
    plan = plan_of(*blocks(ROOT / "docs/clusters.md", "yaml"))
    assert (plan.methods["miic_sr"].threads, plan.methods["miic_sr"].memory_mb) == (2, 2000)
    assert Jobs(plan).cell_minutes(**plan.all_cells[0]._asdict()) == 10 + 10 * (5 + 1)


def test_dasrs_commands(capsys):
    ett_cohort(200, 0)[["age", "height", "diameter"]].to_csv("children.csv", index=False)
    gfr_cohort(200, 0).to_csv("adults.csv", index=False)
    run_commands("docs/dasr.md")
    assert re.search("^diameter = .*^gfr = .* for female == ", capsys.readouterr().out, re.S | re.M)
