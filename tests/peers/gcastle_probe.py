"""What gCastle computes at given weights. `test_gcastle.py` runs this in gCastle's own environment.

python gcastle_probe.py ADAPTER.py INPUT.npz OUTPUT.npz

Layers come and go as [node, unit, input], with the bias as the last input.
"""

import runpy
import sys

import numpy as np
import pandas as pd
import torch
from castle.algorithms import GOLEM, GraNDAG
from castle.algorithms.gradient.gran_dag.torch.base import (
    NonlinearGaussANM,
    compute_constraint,
    compute_jacobian_avg,
)
from castle.algorithms.gradient.gran_dag.torch.gran_dag import NormalizationData
from castle.algorithms.gradient.notears.torch.golem_utils import GolemModel
from castle.algorithms.gradient.notears.torch.models import MLPModel, squared_loss


def joined(weights, biases):
    return torch.cat([weights, biases[..., None]], dim=2)


def golem(given):
    rows = given["values"]
    for equal in (True, False):
        model = GolemModel(*rows.shape, 0.02, 5.0, equal, given["golem"].numpy())
        model(rows)
        model.score.backward()
        yield f"golem_{equal}_score", model.score
        yield f"golem_{equal}_gradient", model._B.grad
    learner = GOLEM(num_iter=300)
    learner.learn(rows.numpy())
    yield "golem_trained", torch.tensor(learner.weight_causal_matrix.tolist())


def notears(given):
    rows, (multiplier, penalty) = given["values"], given["constraint"]
    nodes = rows.shape[1]
    model = MLPModel([nodes, 10, 1])
    parts, top = (model.fc1_neg, model.fc1_pos), model.fc2[0]
    for index, part in enumerate(parts):
        layer = given[f"notears_{index}"].flatten(0, 1)
        part.weight.data, part.bias.data = layer[:, :-1].clone(), layer[:, -1].clone()
    top.weight.data, top.bias.data = given["notears_2"][..., :-1].mT.clone(), given["notears_2"][..., -1]
    h = model.h_func()
    loss = squared_loss(model(rows), rows) + 0.01 * model.fc1_l1_reg() + 0.005 * model.l2_reg()
    loss = loss + multiplier * h + penalty * h * h / 2
    loss.backward()
    yield "notears_lagrangian", loss
    yield "notears_edges", torch.tensor(model.fc1_to_adj())
    for index, part in enumerate(parts):
        yield f"notears_{index}", joined(part.weight.grad.view(nodes, 10, -1), part.bias.grad.view(nodes, 10))
    yield "notears_2", joined(top.weight.grad.mT, top.bias.grad)


def grandag_model(given, nonlinear):
    model = NonlinearGaussANM(given["values"].shape[1], 2, 10, 1, nonlinear)
    for depth in range(3):
        layer = given[f"grandag_{depth}"]
        model.weights[depth].data, model.biases[depth].data = layer[..., :-1].clone(), layer[..., -1].clone()
    for node, log_sd in enumerate(model.extra_params):
        log_sd.data[:] = given["log_sds"][node]
    return model


def grandag(given):
    (multiplier, penalty), training = given["constraint"], NormalizationData(given["values"].numpy())
    for kind in ("leaky-relu", "sigmoid"):
        model = grandag_model(given, kind)
        loss = -model.compute_log_likelihood(training.data_set, *model.get_parameters()).mean()
        h = compute_constraint(model, model.get_w_adj())
        (loss + multiplier * h + penalty * h * h / 2).backward()
        yield f"{kind}_objective", torch.stack([loss, h])
        yield f"{kind}_log_sds", torch.cat([log_sd.grad for log_sd in model.extra_params])
        for depth in range(3):
            yield f"{kind}_{depth}", joined(model.weights[depth].grad, model.biases[depth].grad)
        yield f"{kind}_jacobian", compute_jacobian_avg(model, training, training.n_samples).T


def grandag_training(given):
    """gCastle's own loop, from the given weights and on the given batches."""
    values, batches = given["values"].numpy(), iter(given["batches"])
    learner = GraNDAG(
        input_dim=values.shape[1],
        iterations=len(given["batches"]),
        stop_crit_win=10,
        omega_lambda=0.1,
        edge_clamp_range=0.01,
    )
    learner.model, learner.device = grandag_model(given, "leaky-relu"), torch.device("cpu")
    training = NormalizationData(values)
    training.sample = lambda size: (training.data_set[next(batches)], None)
    learner._train(training, NormalizationData(values, train=False))
    yield "trained_allowed", learner.model.adjacency.clone()
    yield "trained_top", joined(learner.model.weights[2], learner.model.biases[2])
    yield "trained_dag", learner._to_dag(NormalizationData(values)).adjacency


def adapter(given):
    methods = runpy.run_path(sys.argv[1])
    table = pd.DataFrame(given["values"][:, :2].numpy(), columns=["0", "1"])
    budgets = {
        "golem": {"num_iter": 2000},
        "notears_nonlinear": {"hidden_layers": [3, 1], "h_tol": 1e-4},
        "grandag": {"iterations": 50},
    }
    for name, options in budgets.items():
        for run in ("first", "second"):
            yield f"{name}_{run}", torch.tensor(np.array(methods[name](table, seed=1, **options), dtype=int))


if __name__ == "__main__":
    torch.set_num_threads(1)
    inputs = {name: torch.tensor(array) for name, array in np.load(sys.argv[2]).items()}
    probes = golem, notears, grandag, grandag_training, adapter
    np.savez(sys.argv[3], **{key: value.detach().numpy() for probe in probes for key, value in probe(inputs)})
