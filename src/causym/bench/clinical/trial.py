"""One fit of one predictor on a clinical task. It gets the test rows' inputs only, and only once fitted."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from causym.bench.records import Job, Row, table_path
from causym.core.engines import Engine
from causym.core.errors import CausymError
from causym.core.seeds import derive_seed
from causym.data.tables import read_table, write_table
from causym.regression.fitted import BlackBox, Fitted, fit_with
from causym.scores.complexity import equation_complexity


class TaskTrial:
    def __init__(self, job: Job, engines: Mapping[str, Engine], given: Row, data: Path) -> None:
        self.job, self.engine, self.iteration, self.data = job, engines["regressor"], given["iteration"], data
        self.seed = derive_seed(job["task"], job["protocol"], self.iteration)
        self.train = read_table(table_path(data, "train", self.iteration))
        self.fitted: Fitted | None = None
        self.engine.runner.restart(self.seed)

    def run(self, row: Row) -> None:
        row["seed"] = self.seed
        target = self.train.pop(self.job["target"])
        self.fitted = fit_with(self.engine, self.train, target, self.seed, self.job["offered"])

    def score(self, row: Row, folder: Path) -> None:
        if self.fitted is None:
            return
        equation, details = self.fitted
        black_box = isinstance(equation, BlackBox)
        complexity = {} if isinstance(equation, BlackBox) else equation_complexity(equation)
        row |= {"equation": str(equation), "black_box": black_box, "details": details | complexity}
        predictions = equation.evaluate(read_table(table_path(self.data, "test", self.iteration)))
        if bad := int(np.count_nonzero(~np.isfinite(predictions))):
            raise CausymError(f"the equation is undefined in {bad} of {len(predictions)} test rows")
        write_table(
            pd.DataFrame({"prediction": predictions}), table_path(folder, "predictions", self.iteration)
        )
