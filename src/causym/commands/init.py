"""Write the workflow into a folder."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Write the workflow, its configs and the manual into a folder. No file is replaced."
    parser.add_argument("folder", type=Path, metavar="DIR", help="made if it does not exist")


def run(options: argparse.Namespace) -> None:
    from causym.bench.project import write_project

    write_project(options.folder)
    print(f"The workflow is in {options.folder}. Run one of these there:")
    print("  snakemake --cores all --configfile config/smoke.yaml   # a small grid")
    print("  snakemake --cores all                                  # both papers")
