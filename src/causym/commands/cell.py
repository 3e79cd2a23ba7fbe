"""Run one cell of the workflow here, for debugging."""

import argparse
import json
import sys
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Run one cell in this process, with no time limit, and print its rows as JSON lines."
    parser.add_argument("experiment")
    parser.add_argument("dataset", help="or the clinical task")
    parser.add_argument("size", help="or the clinical protocol")
    parser.add_argument("method")
    parser.add_argument("--iteration", type=int, help="only this one, counted from 1")
    parser.add_argument("--configfile", type=Path, help="merged into config/config.yaml")


def run(options: argparse.Namespace) -> None:
    from causym.bench.debugging import run_alone
    from causym.bench.plan import load_plan
    from causym.bench.schema import read_yaml

    sys.path.append(str(Path.cwd()))  # as in a job, a method's module may lie here
    plan = load_plan(read_yaml(options.configfile) if options.configfile else {}, Path())
    names = (options.experiment, options.dataset, options.size, options.method)
    for row in run_alone(plan, names, options.iteration):
        print(json.dumps(row), flush=True)
