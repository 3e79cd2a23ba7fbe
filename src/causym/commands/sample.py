"""Draw rows from a saved model."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from causym.commands import messages, outputs
from causym.commands import options as shared
from causym.core.errors import InputError

if TYPE_CHECKING:
    from causym.scm.columns import Column


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Draw rows from a saved model. They can reveal training values."
    parser.add_argument("model", type=Path, help="from causym fit")
    parser.add_argument("-n", "--rows", type=int, default=1000, help="(default: 1000)")
    parser.add_argument(
        "--do", action="append", default=[], metavar="COLUMN=VALUE", help="set a column; may be repeated"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("-o", "--output", type=Path, help=".csv, .tsv or .parquet (default: standard output)")


@messages.plain_messages()
def run(options: argparse.Namespace) -> None:
    from causym.scm.storage import load

    outputs.check_outputs([options.output], [options.model])
    outputs.check_table_name(options.output)
    model = load(options.model)
    texts = shared.assignments("--do", options.do, [*model.columns, *model.set_aside])
    do = {
        name: _value(model.types[name], text) if name in model.types else text for name, text in texts.items()
    }
    outputs.write_table(model.sample(options.rows, options.seed, do), options.output)


def _value(column: "Column", text: str) -> str | float:
    if column.levels:
        return text
    if column.outcomes and text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        return float(text)
    except ValueError:
        wanted = "true or false" if column.dtype.startswith("bool") else "a number"
        raise InputError(f"{column.name!r} takes {wanted}, not {text!r}") from None
