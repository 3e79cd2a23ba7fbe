"""Directed F1 and CPU time of discovery by equations, beside other methods on the same draws.

python benchmarks/equation_discovery.py [FAMILY ...] [--first-seed 1000] [--draws 10] [--methods equations pc]

The families are listed by --help. `wide`, `light_tunnel` and `sachs` run only when named.
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from inputs import dataset_settings, real_system
from scipy.special import expit
from threadpoolctl import threadpool_limits
from timing import timed

import causym
from causym.graph import Graph
from causym.scm.random_models import random_model
from causym.scm.written import observed_graph, written_model
from causym.scores.graph import graph_scores

Draw = tuple[pd.DataFrame, Graph]
Mechanism = Callable[[np.random.Generator, np.ndarray], np.ndarray]


def written(settings: dict[str, Any], rows: int, seed: int) -> Draw:
    model = written_model(settings)
    truth = observed_graph(model, settings.get("hidden", ()))
    return model.sample(rows, seed)[list(truth.nodes)], truth


def random_draw(seed: int, columns: int = 10, rows: int = 1000, **options: Any) -> Draw:
    return written(random_model(seed, columns, **options), rows, seed)


def configured(config: str, names: list[str], rows: int, seed: int) -> Draw:
    return written(dataset_settings(names[seed % len(names)], config), rows, seed)


def simulated(mechanism: Mechanism, seed: int, columns: int = 10, rows: int = 1000) -> Draw:
    """A random DAG in which `mechanism` makes each column from its standardised parents."""
    rng = np.random.default_rng(seed)
    names = [f"V{index}" for index in rng.permutation(columns)]
    values, arrows = np.empty((columns, rows)), []
    for child in range(columns):
        parents = rng.permutation(child)[: rng.integers(4)]
        inputs = values[parents]
        values[child] = mechanism(
            rng, (inputs - inputs.mean(1, keepdims=True)) / inputs.std(1, keepdims=True)
        )
        arrows += [(names[parent], names[child]) for parent in parents]
    return pd.DataFrame(values.T, columns=names)[sorted(names)], Graph(sorted(names), arrows)


def weighted(rng: np.random.Generator, inputs: np.ndarray) -> np.ndarray:
    return (rng.uniform(0.5, 1.2, len(inputs)) * rng.choice([-1, 1], len(inputs))) @ inputs


def noise(rng: np.random.Generator, inputs: np.ndarray) -> np.ndarray:
    draw = (rng.normal, rng.laplace, rng.uniform, rng.exponential, rng.gumbel, partial(rng.standard_t, 3))
    values = draw[rng.integers(len(draw))](size=inputs.shape[1])
    return (values - values.mean()) / values.std() * rng.uniform(0.4, 0.9)


def varying_spread(rng: np.random.Generator, inputs: np.ndarray) -> np.ndarray:
    mean = weighted(rng, inputs)
    return mean + noise(rng, inputs) * (0.3 + 1.4 * expit(1.5 * mean))


def network(rng: np.random.Generator, inputs: np.ndarray) -> np.ndarray:
    hidden = np.tanh(rng.normal(size=(8, len(inputs))) @ inputs + rng.normal(size=(8, 1)))
    mean = rng.normal(size=8) @ hidden
    return mean / max(mean.std(), 1e-3) * bool(len(inputs)) + noise(rng, inputs)


def skewed(rng: np.random.Generator, inputs: np.ndarray) -> np.ndarray:
    """Power laws with multiplicative noise."""
    logs = np.log(inputs - inputs.min(axis=1, keepdims=True) + 0.2)
    return np.exp(0.7 * weighted(rng, logs) + 0.7 * noise(rng, inputs).clip(-3, 3))


def mixed(rng: np.random.Generator, inputs: np.ndarray) -> np.ndarray:
    """Booleans, counts, ratings, values cut off at zero, and plain numbers."""
    mean = weighted(rng, np.tanh(inputs) * 1.5)
    latent = mean + noise(rng, inputs)
    kinds = (
        rng.random(len(mean)) < expit(2 * mean),
        rng.poisson(np.exp(1 + mean / 2)),
        np.round(1.5 * latent).clip(-3, 3),
        np.maximum(latent, np.quantile(latent, 0.3)),
        latent,
        latent,
    )
    return kinds[rng.integers(len(kinds))]


CSUITE = ["linexp", "nonlingauss", "nonlin_simpson", "symprod_simpson", "large_backdoor", "weak_arrows"]
FAMILIES: dict[str, Callable[[int], Draw]] = {
    "random10": random_draw,
    "random20": partial(random_draw, columns=20),
    "few_rows": partial(random_draw, rows=200),
    "non_additive": partial(random_draw, additive=False),
    "confounded": partial(random_draw, confounders=3),
    "linear": partial(random_draw, shapes=["linear"], products=0, noises=["laplace", "uniform"]),
    "low_noise": partial(random_draw, noise_sd=(0.05, 0.2)),
    "varying_spread": partial(simulated, varying_spread),
    "networks": partial(simulated, network),
    "skewed": partial(simulated, skewed),
    "mixed": partial(simulated, mixed),
    "csuite": partial(configured, "beyond.yaml", CSUITE, 2000),
    "symprod": partial(configured, "config.yaml", ["symprod"], 100),
    "colliders": partial(configured, "config.yaml", ["colliders"], 1000),
    "steel": partial(configured, "config.yaml", ["steel"], 500),
}


def measure(method: str, table: pd.DataFrame, truth: Graph) -> dict[str, float]:
    found, seconds = timed(causym.discover, table, method)
    scores = graph_scores(found, truth)
    shown = {"F1": scores["directed_f1"], "skeleton F1": scores["skeleton_f1"]}
    return {**shown, "exact": float(scores["shd"] == 0), "CPU s": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Families: {', '.join(FAMILIES)}")
    parser.add_argument("families", nargs="*", default=list(FAMILIES))
    parser.add_argument("--methods", nargs="+", default=["equations", "miic", "pc", "direct_lingam"])
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--draws", type=int, default=10)
    arguments = parser.parse_args()
    families = {**FAMILIES, "wide": partial(random_draw, columns=100, rows=10_000)}
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.draws)
    for method in arguments.methods:
        causym.discover(FAMILIES["symprod"](0)[0], method)
    for name in arguments.families:
        draws = list(map(families[name], seeds)) if name in families else [real_system(name)]
        for method in arguments.methods:
            with threadpool_limits(1):
                means = pd.DataFrame([measure(method, *draw) for draw in draws]).mean()
            figures = "  ".join(f"{label} {value:.2f}" for label, value in means.items())
            print(f"{name:15} {method:14} {figures}", flush=True)


if __name__ == "__main__":
    main()
