"""Find the causal graph of a table."""

import argparse
from pathlib import Path

from causym.commands import options as shared
from causym.core.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Find a causal graph, and write it as an edge list that causym fit --graph reads."
    shared.add_table(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="EDGES", help="(default: standard output)")
    parser.add_argument(
        "--resamples",
        type=int,
        default=0,
        help="add each edge's stability over this many subsets of the rows",
    )
    shared.add_search(parser)


@shared.plain_messages()
def run(options: argparse.Namespace) -> None:
    import pandas as pd

    from causym.graph.knowledge import Knowledge
    from causym.scm import structure
    from causym.scm.screening import screen

    shared.check_outputs([options.output], [options.table])
    shared.check_table_name(options.output)
    if options.resamples and options.method != "equations":
        raise InputError("--resamples needs --method equations")
    table, settings = shared.read_search(options, shared.read_table(options))
    keep = settings.pop("keep")
    knowledge = Knowledge(**settings)
    data = screen(table, structure.names_in(keep, knowledge, {}, table))
    knowledge = structure.with_laws(knowledge, {}, data)
    progress = shared.progress(options)
    progress(f"finding the graph of {len(data.varying)} columns")
    graph = structure.find_graph(data, options.method, knowledge, options.seed, options.threads)
    kinds = {"arrow": graph.arrows, "undirected": graph.undirected, "bidirected": graph.bidirected}
    rows = [(*pair, kind) for kind, pairs in kinds.items() for pair in sorted(pairs)]
    edges = pd.DataFrame(rows, columns=["source", "target", "kind"])
    if options.resamples:
        from causym.discovery.equations import arrow_stability

        progress(f"finding it again on {options.resamples} subsets of the rows")
        shares = arrow_stability(
            structure.discovery_rows(data, list(data.types)),
            options.resamples,
            seed=options.seed,
            threads=options.threads,
            **structure.as_options(knowledge),
        ).set_index(["parent", "child"])
        edges["stability"] = [
            shares["share" if kind == "arrow" else "adjacent"].get((source, target), 0.0)
            for source, target, kind in rows
        ]
    shared.write_table(edges, options.output)
