"""The scores of an experiment with `causal_scores`: those that the MIIC-SR paper lacks."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from causym.bench.methods import TRUE_GRAPH
from causym.bench.records import seed_for, table_path
from causym.data.tables import read_table
from causym.formula import Formula
from causym.graph import extend
from causym.graph.extension import find_cycle
from causym.scores import effects, structure

if TYPE_CHECKING:
    from causym.bench.trial import Trial


def causal_scores(trial: "Trial") -> Iterator[tuple[str, str, float]]:
    truth, graph, model = trial.true_model, trial.true_graph, trial.model
    if graph and trial.graph and not trial.uses(TRUE_GRAPH) and _is_complete_dag(trial):
        found = extend(trial.graph, trial.job["fallback"], trial.seed).dag
        yield "sid", "", structure.intervention_distance(found, graph)
    if model is None:
        return
    seed = seed_for(trial.job, trial.iteration, "effects")
    for node, true in trial.true_equations.items():
        if isinstance(equation := trial.equations.get(node), Formula | None):
            yield "tree_distance", node, structure.tree_distance(equation, true)
    if truth:
        yield "effect_error", "", effects.effect_error(model, truth, trial.train, seed)
        yield "counterfactual_error", "", effects.counterfactual_error(model, truth, trial.train, seed)
    if graph and "targets" in trial.given:
        targets = enumerate(trial.given["targets"])
        experiments = [
            (name, read_table(table_path(trial.data, "experiment", index))) for index, name in targets
        ]
        yield "intervention_error", "", effects.intervention_error(model, graph, experiments, seed)


def _is_complete_dag(trial: "Trial") -> bool:
    """SID needs a true DAG with no hidden common cause."""
    graph = trial.true_graph
    if graph is None or graph.undirected or graph.bidirected or find_cycle(graph.nodes, graph.arrows):
        return False
    arrows = trial.true_model.graph.arrows if trial.true_model else ()
    hidden = [parent for parent, _ in arrows if parent not in graph.nodes]
    return len(hidden) == len(set(hidden))
