"""One timed fit by gCastle, printed as JSON. `gradient.py` runs this in an environment without causym.

python benchmarks/gradient_peer.py METHOD TABLE.csv SEED STEPS
"""

import json
import runpy
import sys
import time
from pathlib import Path

import pandas as pd
import torch
from castle.algorithms import GOLEM, GraNDAG, NotearsNonlinear
from castle.algorithms.gradient.gran_dag.torch.base import compute_constraint
from castle.algorithms.gradient.notears.torch.golem_utils import GolemModel
from castle.algorithms.gradient.notears.torch.models import squared_loss

ADAPTER = Path(__file__).parent.parent / "src" / "causym" / "discovery" / "gcastle.py"


class Golem(GOLEM):
    def outcome(self, rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        weights = self.weight_causal_matrix.tolist()
        model = GolemModel(*rows.shape, self.lambda_1, self.lambda_2, self.equal_variances, weights)
        model(rows)
        return model.score, model.h


class Notears(NotearsNonlinear):
    def get_model(self, input_dim: int) -> torch.nn.Module:
        self.model = super().get_model(input_dim)
        return self.model

    def outcome(self, rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        penalties = self.lambda1 * self.model.fc1_l1_reg() + self.lambda2 / 2 * self.model.l2_reg()
        return squared_loss(self.model(rows), rows) + penalties, self.model.h_func()


class Grandag(GraNDAG):
    def _to_dag(self, train_data: object) -> torch.nn.Module:
        self.before_pruning = self.model.adjacency.clone()
        return super()._to_dag(train_data)

    def outcome(self, rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        model = self.model
        model.adjacency = self.before_pruning
        likelihood = model.compute_log_likelihood(rows[: int(0.8 * len(rows))], *model.get_parameters())
        return -likelihood.mean(), compute_constraint(model, model.get_w_adj())


def main(method: str, path: str, seed: int, steps: int) -> None:
    torch.set_num_threads(1)
    table = pd.read_csv(path, float_precision="round_trip")
    learner = {
        "golem": lambda: Golem(seed=seed, num_iter=steps),
        "notears_nonlinear": lambda: Notears(max_iter=steps),
        "grandag": lambda: Grandag(input_dim=table.shape[1], random_seed=seed, iterations=steps),
    }[method]()
    learn = runpy.run_path(str(ADAPTER))["learn"]
    start = time.process_time()
    pairs = learn(learner, table, seed)
    seconds = time.process_time() - start
    objective, cyclicity = (value.item() for value in learner.outcome(torch.tensor(table.to_numpy())))
    print(json.dumps({"seconds": seconds, "pairs": pairs, "objective": objective, "cyclicity": cyclicity}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))
