"""What MIIC found, under the columns' names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from causym.discovery.miic.estimator import Estimator
from causym.discovery.miic.orientation import head_probability
from causym.discovery.miic.search import Pass
from causym.discovery.miic.skeleton import Edge
from causym.graph import Graph


@dataclass(frozen=True)
class PairDetails:
    """Two columns that are dependent when nothing is given. Information is in nats times rows."""

    connected: bool
    contributors: tuple[str, ...]  # in the order collected; the separating set if not connected
    information: float
    conditional_information: float  # given the contributors
    complexity: float  # of the conditional information
    rows: int  # complete for the pair and its contributors
    head_log_odds: tuple[float, float] | None  # at each column; None if the last pass had no such edge

    @property
    def head_probabilities(self) -> tuple[float, ...] | None:
        return self.head_log_odds and tuple(map(head_probability, self.head_log_odds))


@dataclass(frozen=True)
class MiicResult:
    graph: Graph
    discrete: tuple[str, ...]
    pairs: Mapping[tuple[str, str], PairDetails]  # each pair in column order
    triples: Mapping[tuple[str, str, str], float]  # unshielded; a negative value speaks for a collider
    passes: int
    cycle_length: int | None  # None if consistency is off, or if the passes ran out with no repeat


def summarise(estimator: Estimator, passes: Sequence[Pass], cycle_length: int | None) -> MiicResult:
    names = [column.name for column in estimator.columns]
    cycle, last = passes[-(cycle_length or 1) :], passes[-1]
    return MiicResult(
        graph=_merged_graph(names, cycle),
        discrete=tuple(column.name for column in estimator.columns if not column.continuous),
        pairs={
            (names[x], names[y]): _details(estimator, cycle, (x, y)) for x, y in last.skeleton.contributors
        },
        triples={(names[a], names[middle], names[b]): evidence for a, middle, b, evidence in last.triples},
        passes=len(passes),
        cycle_length=cycle_length,
    )


def _merged_graph(names: Sequence[str], cycle: Sequence[Pass]) -> Graph:
    """The edges of any pass of the cycle, with the arrowheads that all of them share."""
    edges = frozenset.union(*(one.edges for one in cycle))
    heads = frozenset.intersection(*(one.heads for one in cycle))
    arrows = {
        (names[x], names[y]): float(cycle[-1].log_odds[x, y]) for x, y in sorted(heads) if (y, x) not in heads
    }
    undirected = [(names[x], names[y]) for x, y in edges if heads.isdisjoint({(x, y), (y, x)})]
    bidirected = [(names[x], names[y]) for x, y in heads if (y, x) in heads]
    return Graph(names, arrows, undirected, bidirected, certainty=arrows)


def _details(estimator: Estimator, cycle: Sequence[Pass], pair: Edge) -> PairDetails:
    last = cycle[-1]
    settled = all(one.marks(pair) == last.marks(pair) for one in cycle)
    given = last.skeleton.contributors[pair] if settled else ()
    conditional = estimator.estimate(*pair, given)
    log_odds = last.log_odds.get(pair[::-1], 0.0), last.log_odds.get(pair, 0.0)
    return PairDetails(
        connected=any(pair in one.edges for one in cycle),
        contributors=tuple(estimator.columns[variable].name for variable in given),
        information=estimator.estimate(*pair).information,
        conditional_information=conditional.information,
        complexity=conditional.information - conditional.shifted,
        rows=estimator.rows((*pair, *given)).sample.order.shape[1],
        head_log_odds=log_odds if pair in last.edges else None,
    )
