"""Find the causal graph of a table."""

import argparse
from pathlib import Path

from causym.commands import messages, outputs
from causym.commands import options as shared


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


@messages.plain_messages()
def run(options: argparse.Namespace) -> None:
    from causym.graph.knowledge import Knowledge
    from causym.scm.edge_list import discover_edges

    outputs.check_outputs([options.output], [options.table])
    outputs.check_table_name(options.output)
    table, settings = shared.read_search(options, shared.read_table(options))
    keep = settings.pop("keep")
    edges = discover_edges(
        table,
        options.method,
        Knowledge(**settings),
        keep=keep,
        resamples=options.resamples,
        seed=options.seed,
        threads=options.threads,
        progress=messages.progress(options),
    )
    outputs.write_table(edges, options.output)
