import json
from itertools import product

import pytest
import yaml

from causym import InputError
from causym.bench.code_version import CodeVersions
from causym.bench.jobs import Jobs


def test_a_config_runs_only_the_experiments_that_it_lists(plan_of, root):
    text = (root / "config/smoke.yaml").read_text()
    listed = yaml.safe_load(text)["experiments"]
    clinical, plan = listed.pop("clinical"), plan_of(text)
    assert {(cell.task, cell.method) for cell in plan.task_cells} == set(
        product(clinical["tasks"], clinical["methods"])
    )
    assert set(plan.cells) == {
        (name, dataset, size, method)
        for name, grid in listed.items()
        for dataset in grid["datasets"]
        for size in grid["sizes"]
        for method in grid["methods"]
    }


def test_the_default_config_has_the_papers_figures(plan_of):
    figures = plan_of().figures
    assert {f"figure_{name}" for name in ("1", "2", "3", "s2", "s3", "s4", "s5", "s6")} | {"table_s1"} <= set(
        figures
    )
    assert (len(figures["figure_s2"].methods), len(figures["figure_s2"].sizes)) == (7 + 1, 6)  # and ours
    assert figures["figure_3"].sizes == (100, 200, 500, 1000, 5000)
    for figure in figures.values():
        assert len({method.colour for method in figure.methods}) == len(figure.methods), figure.id


def test_changing_one_column_keeps_the_order_of_all(plan_of):
    changed = plan_of("datasets: {symprod: {columns: {Z2: {scale: 2e-1}}}}").datasets["symprod"].settings
    assert list(changed["columns"]) == list(plan_of().datasets["symprod"].settings["columns"])
    assert changed["columns"]["Z2"] == {"distribution": "laplace", "scale": 0.2}


def test_null_removes_an_experiment(plan_of):
    assert set(plan_of().experiments) - set(plan_of("experiments: {steel: null}").experiments) == {"steel"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ("stricct: true", "unknown key 'stricct'; did you mean 'strict'"),
        ("experiments: {new: {datasets: [steel], size: [9], methods: [pc]}}", "experiments.new: .*'sizes'"),
        ("experiments: {steel: {methods: [mic_sr]}}", "did you mean 'miic_sr'"),
        ("experiments: {steel: {sizes: [-5]}}", r"experiments\.steel\.sizes\.0"),
        ("experiments: {pv_faults: {sizes: [600]}}", "too few to train on 600"),
        ("experiments: {pv_faults: {methods: [sr_true_graph]}}", "needs a true graph"),
        ("experiments: {steel: {figures: {f: {kind: distance}}}}", "did you mean 'distances'"),
        ("methods: {mine: {discovery: MIIC}}", "methods.mine: .*did you mean 'miic'"),
        ("methods: {mine: {discovery: pc, discovery_options: {alfa: 0.1}}}", "did you mean 'alpha'"),
        ("methods: {mine: {discovery: pc, synthesiser: cart}}", "a synthesiser alone"),
        ("methods: {mine: {discovery: pc, conda: envs/r.yaml}}", "conda applies to no step"),
        ("methods: {mine: {discovery: pc, experiments: [steal]}}", "did you mean 'steel'"),
        (
            "methods: {mine: {discovery: absent.py:find, experiments: [steel]}}",
            "absent.py, and there is no such",
        ),
        ("methods: {mine: {discovery: 'm:f', discovery_options: {layers: [64, 64]}}}", r"\[\[1, 1\]\]"),
        ("methods: {pc: {colour: red}}", "not a quoted colour"),
        ("name: ../elsewhere", "is not an id"),
        ("datasets: {symprod: {columns: {X1: '2*X00'}}}", "column 'X1': .*did you mean 'X0'"),
        ("datasets: {symprod: {columns: {X1: 'X2'}}}", "cycle"),
        ("datasets: {symprod: {columns: {X1: \"__import__('os')\"}}}", "column 'X1'"),
        ("datasets: {symprod: {columns: {X0: {distribution: gauss}}}}", "unknown distribution"),
        ("datasets: {symprod: {columns: {no: {distribution: normal}}}}", "only in quotes"),
        ("datasets: {symprod: {file: mine.csv}}", "exactly one of"),
        ("name: &loop [*loop]", "levels deep"),
    ],
)
def test_a_mistake_is_named_in_one_line(plan_of, changes, message):
    with pytest.raises(InputError, match=message) as caught:
        plan_of(changes)
    assert "\n" not in str(caught.value)


def test_lists_make_a_grid(plan_of):
    plan = plan_of("""
        methods:
          mine:
            discovery: pc
            discovery_options: {alpha: [1e-3, 0.1]}
            regressor: [glm, symbolic]
            experiments: [steel]
    """)
    added = plan.experiments["steel"].methods[-4:]
    assert [(each.steps["discovery"].options["alpha"], each.steps["regressor"].name) for each in added] == [
        (alpha, regressor) for alpha in (0.001, 0.1) for regressor in ("glm", "symbolic")
    ]
    assert (added[0].id, added[0].label) == ("mine-alpha_0.001-glm", "mine (alpha=0.001, glm)")
    assert set(map(repr, added)) <= set(map(repr, plan.figures["figure_s5"].methods))
    assert len({each.colour for each in added}) == 4


def test_the_word_no_survives_yaml(plan_of):
    plan = plan_of("methods: {miic: {discovery_options: {latent: no, propagation: no}}}")
    assert plan.methods["miic"].steps["discovery"].options == {"latent": "no", "propagation": False}


def test_one_switch_brings_in_the_papers_engines(plan_of, root, monkeypatch):
    monkeypatch.chdir(root)
    methods = plan_of("paper_engines: true").methods
    assert methods["miic_sr"].engine.endswith("+ PySR")
    assert methods["golem"].engine == "gCastle GOLEM"


def test_only_a_jobs_own_settings_change_it(plan_of, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def settings(changes):
        jobs = Jobs(plan_of(changes))
        return {cell: json.loads(jobs.cell(*cell)) for cell in jobs.plan.cells}

    before = settings("{}")
    after = settings(
        "methods: {miic: {label: Other, colour: '#123456'}, pc: {discovery_options: {alpha: 0.01}}}"
    )
    assert {cell.method for cell in before if before[cell] != after[cell]} == {"pc"}


def test_the_code_version_follows_imports_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pack").mkdir()
    files = {"pack/first.py": "def f():\n from . import second", "pack/second.py": "", "pack/other.py": ""}
    for name, text in (files | {"mine.py": "import helper", "helper.py": ""}).items():
        (tmp_path / name).write_text(text)

    def changes(source, edited):
        before = CodeVersions().of([source])
        (tmp_path / edited).write_text((tmp_path / edited).read_text() + "\n# edited")
        return CodeVersions().of([source]) != before

    assert changes("pack.first", "pack/second.py")
    assert not changes("pack.first", "pack/other.py")
    assert changes("mine.py", "helper.py")
    assert not changes("mine.py", "pack/first.py")


@pytest.mark.parametrize(
    ("role", "name", "option", "value"),
    [
        ("regressor", "symbolic", "operators", ["+", "*", "sin"]),
        ("regressor", "dasr", "bases", ["X0 + 1", "2*X0"]),
        ("discovery", "equations", "required", [["X0", "X1"], ["X1", "X2"]]),
        ("model", "scm", "tiers", [["X0"], ["X1", "X2"]]),
    ],
    ids=str,
)
def test_an_option_that_takes_a_list_makes_a_grid_only_when_nested(plan_of, role, name, option, value):
    def options(given):
        plan = plan_of(json.dumps({"methods": {"own": {role: name, f"{role}_options": {option: given}}}}))
        return [
            each.steps[role].options[option] for key, each in plan.methods.items() if key.startswith("own")
        ]

    assert options(value) == [value]
    assert options([value, value[:1]]) == [value, value[:1]]


@pytest.mark.parametrize(
    ("method", "module"),
    [
        ("{regressor: dasr_he}", "causym.encrypted.server"),
        ("{regressor: dasr_he}", "causym.encrypted.estimator"),
        ("{model: scm, model_options: {discovery: miic}}", "causym.discovery.miic.skeleton"),
        ("{model: scm, model_options: {rough_laws: {X1: X0}}}", "causym.regression.dasr.search"),
    ],
)
def test_the_code_version_covers_what_is_loaded_by_name(plan_of, method, module):
    sources, code = plan_of(f"methods: {{own: {method}}}").methods["own"].sources, CodeVersions()
    assert code.of(sources) != code.of(sources, unused=[module])


@pytest.mark.parametrize("name", ["equations", "data"])
def test_a_figure_may_not_take_the_id_of_a_table_or_rule(plan_of, name):
    with pytest.raises(InputError, match="has this id"):
        plan_of(f"experiments: {{symprod: {{figures: {{{name}: {{kind: graphs}}}}}}}}")
