"""Fail unless two results folders hold the same tables, but for what they measure of time and memory."""

import sys
from pathlib import Path

import pandas as pd


def comparable(path):
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    return table.loc[:, ~table.columns.str.contains("seconds|CPU|megabytes", case=False)]


first, second = (sorted(Path(folder, "tables").glob("*.csv")) for folder in sys.argv[1:])
assert first, "there are no tables"
assert [path.name for path in first] == [path.name for path in second]
for one, other in zip(first, second, strict=True):
    pd.testing.assert_frame_equal(comparable(one), comparable(other), obj=one.name)
print(f"{len(first)} tables are the same.")
