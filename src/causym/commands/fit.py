"""Fit a causal model to a table."""

import argparse
from collections.abc import Collection
from pathlib import Path

from causym.commands import messages, outputs
from causym.commands import options as shared


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Fit a causal model, and print it. A saved model can reveal training values."
    shared.add_table(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="MODEL", help="save the model as JSON")
    parser.add_argument("--graph", type=Path, metavar="EDGES", help="use this edge list, and find no graph")
    parser.add_argument("--graph-encoding", default="utf-8", metavar="ENCODING", help="(default: utf-8)")
    parser.add_argument("--report", type=Path, metavar="PAGE", help="check the model, and write an HTML page")
    parser.add_argument("--regressor", default="symbolic", help="that finds formulas (default: symbolic)")
    for flag, meaning in (
        ("--law", "fix a column's equation"),
        ("--rough-law", "refine an equation by DASR"),
    ):
        parser.add_argument(flag, action="append", default=[], metavar="COLUMN=FORMULA", help=meaning)
    shared.add_search(parser)


@messages.plain_messages()
def run(options: argparse.Namespace) -> None:
    from causym.data.reading import read_edges
    from causym.scm.fitting import fit
    from causym.scm.storage import PRIVACY
    from causym.scm.structure import on_nodes

    outputs.check_outputs([options.output, options.report], [options.table, options.graph])
    whole = shared.read_table(options)
    table, settings = shared.read_search(options, whole)
    graph = None
    if options.graph:
        edges = read_edges(options.graph, whole.columns, encoding=options.graph_encoding)
        graph = on_nodes(edges, list(table.columns))
        graph.causal_order()  # a cycle that the user wrote is a mistake, not ours to break
    settings |= {
        "regressor": options.regressor,
        "laws": _laws("--law", options.law, table.columns),
        "rough_laws": _laws("--rough-law", options.rough_law, table.columns),
        "threads": options.threads,
    }
    progress = messages.progress(options)
    model = fit(table, graph, options.seed, discovery=options.method, progress=progress, **settings)
    if options.output:
        model.save(options.output)
        messages.say(f"wrote {options.output}. {PRIVACY}")
    print(model, flush=True)
    if model.undetermined:
        arrows = ", ".join(map(" -> ".join, sorted(model.undetermined)))
        messages.say(f"warning: the direction of these arrows is undetermined: {arrows}")
    if options.report:
        from causym.report.model import write_report

        progress("checking the model on held-out rows")
        write_report(model, table, options.report, title=options.table.name, seed=options.seed, **settings)
        progress(f"wrote {options.report}")


def _laws(flag: str, texts: list[str], columns: Collection[str]) -> dict[str, str]:
    from causym.data.reading import match_formula

    laws = shared.assignments(flag, texts, columns)
    return {column: match_formula(law, columns) for column, law in laws.items()}
