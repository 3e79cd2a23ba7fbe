"""The methods that no other beats on both accuracy and complexity."""

from causym.report.clinical.results import TaskResults


def pareto_front(results: TaskResults, protocol: str, complexity: str, metric: str) -> list[str]:
    """The labels that no other matches in both complexity and accuracy and beats in one, simplest first."""
    sign = -1 if metric == "ccc" else 1
    points = {
        each.label: (each.complexity[complexity], sign * value)
        for each in results.scored(protocol)
        if complexity in each.complexity
        and (value := results.value(protocol, each.label, metric)) is not None
    }
    return [
        label
        for label, (size, loss) in sorted(points.items(), key=lambda item: item[1])
        if not any(
            other != (size, loss) and other[0] <= size and other[1] <= loss for other in points.values()
        )
    ]
