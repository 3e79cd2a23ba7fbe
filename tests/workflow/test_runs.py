import re

import psutil

NOTHING = "Nothing to be done"
SMALL = """
name: small
experiments:
  small:
    {datasets: [symprod], sizes: [150], iterations: 2, methods: [miic_sr], figures: {far: {kind: distances}}}
"""
HOSTILE = """
import os, signal, subprocess, time
from pathlib import Path

def behave(table, how):
    first = not Path(how).exists()
    Path(how).touch()
    if first and how == "raises":
        raise RuntimeError("=1+1 <script>")
    if first and how == "hangs":
        Path("child").write_text(str(subprocess.Popen(["sleep", "600"]).pid))
        time.sleep(600)
    if first and how == "dies":
        os.kill(os.getpid(), signal.SIGSEGV)
    if first and how == "exits":
        raise SystemExit(0)
    if first and how == "strays":
        return [("X0", "elsewhere")]
    assert os.environ["OPENBLAS_NUM_THREADS"] == os.environ["NUMBA_NUM_THREADS"] == "1"
    return [("X0", "X1"), ("X1", "X2"), ("X2", "X0")]
"""


def rules_run(output):
    return sorted(re.findall(r"^(?:local)?rule (\w+):", output, re.M))


def test_a_run_repeats_exactly_and_redoes_only_what_changed(project):
    project.write("small.yaml", SMALL)
    project.snakemake("--configfile", "small.yaml")
    assert NOTHING in project.snakemake("--configfile", "small.yaml")

    project.write(
        "more.yaml", "methods: {more: {synthesiser: uniform, label: '$<b>{x}', experiments: [small]}}"
    )
    both = ("--configfile", "small.yaml", "more.yaml")
    assert rules_run(project.snakemake(*both)) == ["all", "cell", "far", "page", "tables"]
    page = (project.folder / "results/small/report.html").read_text()
    assert "$&lt;b&gt;{x}" in page
    assert not re.search(r"""(src|href)="(?!data:|#)""", page)

    project.snakemake("tables", *both, "--config", "name=serial", cores=1)
    for name in ("claims", "scores", "summary", "equations", "edges", "runs"):
        first, second = (
            project.table(run, name).drop(columns="cpu_seconds", errors="ignore")
            for run in ("small", "serial")
        )
        assert len(first)
        assert first.equals(second), name

    project.snakemake(*both, "--report", "bundle.html")
    assert "far.png" in (project.folder / "bundle.html").read_text()


def test_a_misbehaving_method_costs_only_its_own_rows(project):
    project.write("hostile.py", HOSTILE)
    project.write(
        "hostile.yaml",
        """
        name: hostile
        methods:
          bad:
            discovery: hostile.py:behave
            discovery_options: {how: [raises, hangs, dies, exits, strays]}
            time_limit: 2
        experiments:
          trial: {datasets: [symprod], sizes: [50], iterations: 2, methods: [bad], figures: {}}
        """,
    )
    output = project.snakemake("--configfile", "hostile.yaml", "--config", "strict=true", succeeds=False)
    assert "bad-how_hangs on symprod: 1 iteration with status timeout" in output
    runs = project.table("hostile", "runs")
    first, second = (runs[runs["iteration"] == iteration] for iteration in (1, 2))
    assert list(first["status"]) == ["failed", "timeout", "failed", "failed", "failed"]
    causes = ["=1+1 <script>", "limit of 2 s", "Segmentation", "exited with code 0", "'elsewhere'"]
    assert all(cause in reason for cause, reason in zip(causes, first["reason"], strict=True))
    assert "Traceback" in (project.folder / "results/hostile" / first["log"].iloc[0]).read_text()
    assert set(second["status"]) == {"ok"}
    child = int((project.folder / "child").read_text())
    assert not psutil.pid_exists(child) or psutil.Process(child).status() == psutil.STATUS_ZOMBIE

    assert NOTHING in project.snakemake("--configfile", "hostile.yaml")
    project.snakemake("--configfile", "hostile.yaml", "--config", "strict=true", "retry=true")
    assert set(project.table("hostile", "runs")["status"]) == {"ok"}
    assert NOTHING in project.snakemake("--configfile", "hostile.yaml")


def test_what_is_missing_is_named_and_picked_up_later(project):
    project.write("late.py", "import arrives_later\ndef find(table): return []")
    project.write(
        "missing.yaml",
        """
        name: missing
        methods: {late: {discovery: late.py:find}}
        experiments:
          pv_faults: {iterations: 1, methods: [uniform]}
          trial: {datasets: [symprod], sizes: [50], iterations: 1, methods: [late], figures: {}}
        """,
    )
    output = project.snakemake("--configfile", "missing.yaml")
    page = (project.folder / "results/missing/report.html").read_text()
    for lack in ("own/pv_faults/train.csv", "arrives_later"):
        assert lack in "".join(output.splitlines()[-5:])
        assert lack in page[: page.index("<h2>")]
    assert set(project.table("missing", "runs")["status"]) == {"unavailable"}
    assert set(project.table("missing", "claims")["holds"]) == {"not run"}
    assert NOTHING in project.snakemake("--configfile", "missing.yaml", "--dry-run")

    (project.folder / "own/pv_faults").mkdir(parents=True)
    project.write("own/pv_faults/train.csv", "not the published file")
    project.write("arrives_later.py", "")
    assert "checksum differs" in project.snakemake("tables", "--configfile", "missing.yaml")
    assert list(project.table("missing", "runs")["status"]) == ["unavailable", "ok"]


def test_a_config_mistake_stops_the_run_before_any_job(project):
    project.write("typo.yaml", "experiments: {steel: {methods: [mic_sr]}}")
    output = project.snakemake("--configfile", "typo.yaml", succeeds=False)
    assert "did you mean 'miic_sr'" in output
    assert "Traceback" not in output
    assert not (project.folder / "results/paper").exists()
