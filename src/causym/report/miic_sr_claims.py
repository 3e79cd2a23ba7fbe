"""The checkable claims of the MIIC-SR paper, by the ids of config/config.yaml.

The paper prints its equations and graphs, but its scores only as curves. For those, `published` gives its
wording, and `criterion` says how we read it.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from causym.bench.records import Row
from causym.formula import parse
from causym.graph import Graph
from causym.report.claims import Claim, Evidence, Verdict
from causym.report.results import found_formula, score

Test = Callable[[Evidence], Verdict]

_SIZES = (100, 200, 500, 1000, 5000, 10000)
_MOST = "in more than half of the iterations"
_SIMILAR = 1.5
_SLOPE_TOLERANCE = 0.03
_ZERO = 1e-10  # the paper's own threshold for an exact fit (Table S3)


def _usually(method: str, size: int, happened: Callable[[Row], bool]) -> Test:
    def test(evidence: Evidence) -> Verdict:
        rows = evidence.rows(method, size)
        count = sum(row["status"] == "ok" and happened(row) for row in rows)
        return f"{count} of {len(rows)} iterations at {size:,} rows", 2 * count > len(rows)

    return test


def _recovers(*nodes: str) -> Callable[[Row], bool]:
    return lambda row: all(score(row, "recovered", node) == 1 for node in nodes)


def _graph(row: Row) -> Graph:
    return Graph(**row["graph"]) if "graph" in row else Graph(())


def _collider_parents(row: Row) -> bool:
    return set(_graph(row).parents("B")) == {"Z", "K"} and set(_graph(row).parents("A")) == {"X", "B"}


def _inputs(row: Row, node: str) -> set[str]:
    return set((found_formula(row, node) or parse("0")).variables)


def _effect_as_cause(row: Row) -> bool:
    effects = {"X": {"A"}, "Z": {"A", "B"}, "K": {"A", "B"}, "B": {"A"}}
    return any(_inputs(row, node) & effects[node] for node in effects)


def _slope(method: str, node: str, cause: str, published: float) -> Test:
    def slope(row: Row) -> float:
        formula = found_formula(row, node) or parse("0")
        ends = formula.evaluate({name: np.zeros(2) for name in formula.variables} | {cause: np.array([0, 1])})
        return float(ends[1] - ends[0])

    def test(evidence: Evidence) -> Verdict:
        median = float(np.median([slope(row) for row in evidence.rows(method, 10000)]))
        return f"{median:.3f} at 10,000 rows", abs(median / published - 1) <= _SLOPE_TOLERANCE

    return test


def _ranks(method: str, behind: Sequence[str]) -> Test:
    """`method` is ahead of every discovery method of the paper but those that it may be `behind`."""

    def test(evidence: Evidence) -> Verdict:
        sizes = evidence.sizes(_SIZES, "miic", "pc", "direct_lingam")
        paper = ("miic", "pc", "direct_lingam", "ica_lingam", "golem", "grandag", "notears_nonlinear")
        ran = [name for name in paper if all(evidence.has(name, size) for size in sizes)]
        f1 = {
            name: np.mean([evidence.median(name, size, "skeleton_f1", missing=0) for size in sizes])
            for name in ran
        }
        listing = ", ".join(f"{evidence.label(name)} {f1[name]:.2f}" for name in ran)
        ahead = {name for name in ran if name != method and f1[name] >= f1[method]}
        return f"{listing} ({len(ran)} of the paper's {len(paper)} methods)", ahead == set(behind)

    return test


def _errors(methods: Sequence[str], size: int, nodes: Sequence[str], holds: Callable[[float], bool]) -> Test:
    def test(evidence: Evidence) -> Verdict:
        errors = {
            (name, node): evidence.median(name, size, "mse", node) for name in methods for node in nodes
        }
        listing = ", ".join(
            f"{evidence.label(name)} {node} {errors[name, node]:.2g}" for name, node in errors
        )
        return listing, all(map(holds, errors.values()))

    return test


def _glm_plateau(evidence: Evidence) -> Verdict:
    errors = {
        (name, node): [evidence.median(name, size, "mse", node) for size in (1000, 10000)]
        for name in ("miic_glm", "pc_glm")
        for node in ("X1", "X3")
    }
    listing = ", ".join(
        f"{evidence.label(name)} {node} {a:.2g} to {b:.2g}" for (name, node), (a, b) in errors.items()
    )
    return listing, all(large > max(small / 2, _ZERO) for small, large in errors.values())


def _miic_sr_errors(evidence: Evidence) -> Verdict:
    sizes = evidence.sizes(_SIZES, "miic_sr", "pc_sr")
    counts = {
        node: sum(
            evidence.median("miic_sr", size, "mse", node)
            <= max(_ZERO, evidence.median("pc_sr", size, "mse", node))
            for size in sizes
        )
        for node in ("X1", "X3")
    }
    listing = ", ".join(f"{node} at {count} of {len(sizes)} sizes" for node, count in counts.items())
    return listing, all(2 * count > len(sizes) for count in counts.values())


def _ratio(method: str, others: Sequence[str], sizes: Sequence[int], low: float, high: float) -> Test:
    """The median distance of `method` from the test table, over that of each other, is within bounds."""

    def test(evidence: Evidence) -> Verdict:
        ran = evidence.sizes(sizes, method, *others)
        distance = partial(evidence.median, metric="sinkhorn_test")
        ratios = {other: [distance(method, size) / distance(other, size) for size in ran] for other in others}
        listing = "; ".join(
            f"{evidence.label(method)} / {evidence.label(other)}: "
            + ", ".join(f"{ratio:.3g} at {size:,}" for size, ratio in zip(ran, ratios[other], strict=True))
            for other in others
        )
        return listing, all(
            2 * sum(low < ratio < high for ratio in each) > len(ran) for each in ratios.values()
        )

    return test


def _cart_overfits(evidence: Evidence) -> Verdict:
    sizes = evidence.sizes(_SIZES[:-1], "cart")
    count = sum(
        evidence.median("cart", size, "sinkhorn_train") < evidence.median("cart", size, "sinkhorn_test")
        for size in sizes
    )
    return f"at {count} of {len(sizes)} sizes", count == len(sizes)


def _colliders(dataset: str, source: str) -> list[Claim]:
    def claim(
        name: str, statement: str, published: str, method: str, happened: Callable[[Row], bool]
    ) -> Claim:
        test = _usually(method, 1000, happened)
        return Claim(f"{dataset}_{name}", source, "colliders", dataset, statement, published, _MOST, test)

    parents, equations = "B from Z and K; A from X and B", "B = 2.5 Z + 2.2 K; A = 2.21 X + 3.11 B"
    return [
        claim("miic_parents", "MIIC finds the parents of A and B", parents, "miic_sr", _collider_parents),
        claim("pc_parents", "PC finds the parents of A and B", parents, "pc_sr", _collider_parents),
        claim("miic_sr", "MIIC-SR returns both equations", equations, "miic_sr", _recovers("A", "B")),
        claim("pc_sr", "PC-SR returns both equations", equations, "pc_sr", _recovers("A", "B")),
        claim(
            "no_graph_b",
            "With no graph, SR writes B in terms of X and A",
            "B = 0.322 A - 0.713 X",
            "sr_no_graph",
            lambda row: {"X", "A"} <= _inputs(row, "B"),
        ),
        claim(
            "no_graph_direction",
            "With no graph, SR takes an effect for a cause in some equation",
            "A is taken for a cause of B",
            "sr_no_graph",
            _effect_as_cause,
        ),
    ]


def _symprod(name: str, source: str, statement: str, published: str, criterion: str, test: Test) -> Claim:
    return Claim(f"symprod_{name}", source, "symprod", "symprod", statement, published, criterion, test)


def _figure_2() -> list[Claim]:
    def pc(name: str, statement: str, published: str, happened: Callable[[Graph], bool]) -> Claim:
        test = _usually("pc", 10000, lambda row: happened(_graph(row)))
        return _symprod(f"pc_{name}", "Figure 2", statement, published, _MOST, test)

    missed = {frozenset(("X0", "X2")), frozenset(("X1", "X2"))}
    exact = _usually("miic", 10000, lambda row: score(row, "shd") == 0)
    return [
        _symprod("miic_graph", "Figure 2", "MIIC finds the true graph", "all 7 arrows", _MOST, exact),
        pc(
            "misses",
            "PC misses X0 → X2 and X1 → X2",
            "both missing",
            lambda graph: not missed & graph.skeleton,
        ),
        pc("x3", "PC takes X3 for a parent of X1", "X3 → X1", lambda graph: ("X3", "X1") in graph.arrows),
        pc("z2", "PC leaves Z2 and X2 undirected", "Z2 — X2", lambda graph: ("X2", "Z2") in graph.undirected),
    ]


def _table_s1() -> list[Claim]:
    def usually(
        name: str, statement: str, published: str, method: str, happened: Callable[[Row], bool]
    ) -> Claim:
        return _symprod(name, "Table S1", statement, published, _MOST, _usually(method, 10000, happened))

    def slope(method: str, label: str, node: str, cause: str, published: float) -> Claim:
        return _symprod(
            f"{method}_{node.lower()}_slope",
            "Table S1",
            f"{label} gives {node} this slope in {cause}",
            str(published),
            f"the median is within {_SLOPE_TOLERANCE:.0%}",
            _slope(method, node, cause, published),
        )

    true, all_three = "the true equations", _recovers("X1", "X2", "X3")
    literal = "MIIC-SR returns X1, X2 and X3 within the size limit that Table S3 prints"
    return [
        usually("miic_sr", "MIIC-SR returns X1, X2 and X3", true, "miic_sr", all_three),
        usually("table_s3", literal, true, "miic_sr_table_s3", all_three),
        usually("pc_sr", "PC-SR returns X1 and X3", true, "pc_sr", _recovers("X1", "X3")),
        usually(
            "pc_sr_x2",
            "PC-SR writes X2 in terms of Z2 alone",
            "X2 = Z2 + 0.726",
            "pc_sr",
            lambda row: _inputs(row, "X2") == {"Z2"},
        ),
        usually("miic_glm_x2", "MIIC-GLM returns X2", "the true equation", "miic_glm", _recovers("X2")),
        slope("miic_glm", "MIIC-GLM", "X1", "X0", 1.458),
        slope("miic_glm", "MIIC-GLM", "X3", "X0", 0.689),
        slope("pc_glm", "PC-GLM", "X1", "X0", 1.146),
        slope("pc_glm", "PC-GLM", "X2", "Z2", 0.709),
    ]


def _symprod_curves() -> list[Claim]:
    by_f1 = "by median skeleton F1, averaged over the sizes"
    return [
        _symprod(
            "miic_first", "Figure S2", "MIIC finds the best graphs", "first of 7", by_f1, _ranks("miic", [])
        ),
        _symprod("pc_second", "Figure S2", "PC comes second", "second of 7", by_f1, _ranks("pc", ["miic"])),
        _symprod(
            "sr_mse",
            "Figure S3",
            "SR reaches an MSE of 0 on X1 and X3 at 5,000 rows",
            "0",
            f"every median is below {_ZERO:g}",
            _errors(("miic_sr", "pc_sr"), 5000, ("X1", "X3"), lambda error: error < _ZERO),
        ),
        _symprod(
            "glm_plateau",
            "Figure S3",
            "The GLMs' MSE on X1 and X3 stops falling",
            "a plateau",
            "no median halves from 1,000 to 10,000 rows",
            _glm_plateau,
        ),
        _symprod(
            "miic_sr_mse",
            "Figure S3",
            "MIIC-SR's MSE on X1 and X3 is no higher than PC-SR's",
            "at most sizes",
            f"by median at more than half of the sizes, with {_ZERO:g} counted as 0",
            _miic_sr_errors,
        ),
        _symprod(
            "pc_sr_x2_mse",
            "Figure S3",
            "PC-SR's MSE on X2 stays high at 10,000 rows",
            "not low",
            "the median is above 0.01",
            _errors(("pc_sr",), 10000, ("X2",), lambda error: error > 0.01),
        ),
        _symprod(
            "cart_overfits",
            "Figure S4",
            "Synthpop's rows are closer to the training table than to the test table",
            "closer",
            "by median at every size",
            _cart_overfits,
        ),
    ]


def _distances() -> list[Claim]:
    def claim(
        dataset: str, name: str, statement: str, *methods: str, bounds: tuple[float, float], published: str
    ) -> Claim:
        source, sizes = figures[dataset]
        low, high = bounds
        limits = f"below {high:g}" if not low else f"between 1/{high:g} and {high:g}"
        criterion = (
            f"the ratio of median distances from the test table is {limits} at more than half of the sizes"
        )
        test = _ratio(methods[0], methods[1:], sizes, low, high)
        return Claim(f"{dataset}_{name}", source, dataset, dataset, statement, published, criterion, test)

    figures = {
        "symprod": ("Figure 3", _SIZES[:-1]),
        "steel": ("Figure S5", (500, 1000, 5000)),
        "pv_faults": ("Figure S6", (500,)),
    }
    similar = partial(claim, bounds=(1 / _SIMILAR, _SIMILAR), published="similar")
    closer = partial(claim, bounds=(0, 1), published="closer")
    far_closer = partial(claim, bounds=(0, 0.1), published="too far to plot")
    like_pc = ("like_pc_sr", "MIIC-SR's and PC-SR's rows are similarly close", "miic_sr", "pc_sr")
    like_peers = (
        *("like_synthesisers", "MIIC-SR's rows are about as close as Synthpop's and MIIC-SDG's"),
        *("miic_sr", "cart", "miic_sdg"),
    )
    return [
        closer("symprod", "beats_pc_sr", "MIIC-SR's rows are closer than PC-SR's", "miic_sr", "pc_sr"),
        similar("symprod", *like_peers),
        similar("steel", *like_pc),
        similar("steel", *like_peers),
        similar("pv_faults", *like_pc),
        far_closer("pv_faults", "miic_glm", "MIIC-GLM's rows are very far off", "miic_sr", "miic_glm"),
        far_closer("pv_faults", "pc_glm", "PC-GLM's rows are very far off", "pc_sr", "pc_glm"),
    ]


CLAIMS = (
    *_colliders("colliders", "Figure 1"),
    *_colliders("colliders_noisy", "Figure 1, with noise that we added"),
    *_figure_2(),
    *_table_s1(),
    *_symprod_curves(),
    *_distances(),
)
