"""The command line. Each command imports what it needs, so that `--help` answers at once."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from causym.core.errors import CausymError


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="causym", description="Learn readable equations from data.")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    _add_cell(commands.add_parser("cell", help="run one cell of the workflow here, for debugging"))
    options = parser.parse_args(arguments)
    try:
        options.run(options)
    except CausymError as error:
        sys.exit(f"causym: {error}")


def _add_cell(parser: argparse.ArgumentParser) -> None:
    parser.description = "Run one cell in this process, with no time limit, and print its rows as JSON lines."
    parser.add_argument("experiment")
    parser.add_argument("dataset")
    parser.add_argument("size", type=int)
    parser.add_argument("method")
    parser.add_argument("--iteration", type=int, help="only this one, counted from 1")
    parser.add_argument("--configfile", type=Path, help="merged into config/config.yaml")
    parser.set_defaults(run=_cell)


def _cell(options: argparse.Namespace) -> None:
    from causym.bench.debugging import run_alone
    from causym.bench.plan import Cell, load_plan
    from causym.bench.schema import read_yaml

    sys.path.append(str(Path.cwd()))  # as in a job, a method's module may lie here
    plan = load_plan(read_yaml(options.configfile) if options.configfile else {}, Path())
    cell = Cell(options.experiment, options.dataset, options.size, options.method)
    for row in run_alone(plan, cell, options.iteration):
        print(json.dumps(row), flush=True)
