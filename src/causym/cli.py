"""The command line. Each command imports what it needs as it runs, so that `--help` answers at once."""

import argparse
import sys
from collections.abc import Sequence
from typing import NoReturn

from causym.commands import cell, dasr, discover, fit, he, init, sample
from causym.core.errors import CausymError

_COMMANDS = {
    "fit": (fit, "fit a causal model to a table"),
    "sample": (sample, "draw rows from a saved model, with or without interventions"),
    "discover": (discover, "find the causal graph of a table"),
    "dasr": (dasr, "improve a known equation by small edits"),
    "he": (he, "the same search on encrypted data"),
    "init": (init, "write the workflow into a folder"),
    "cell": (cell, "run one cell of the workflow here, for debugging"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = _Parser(prog="causym", description="Learn readable equations from data.")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND", dest="command")
    for name, (module, summary) in _COMMANDS.items():
        module.add_arguments(commands.add_parser(name, help=summary))
    options = parser.parse_args(arguments)
    try:
        _COMMANDS[options.command][0].run(options)
    except CausymError as error:
        sys.exit(f"causym: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
