import os
import subprocess
import sys

import pytest

from causym.core.errors import unknown_name
from causym.core.files import atomic_path, read_json, write_json
from causym.core.seeds import derive_seed


def test_a_failed_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "record.json"
    write_json(path, {"größe": 1})

    def interrupted():
        with atomic_path(path) as scratch:
            scratch.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert read_json(path) == {"größe": 1}
    assert list(tmp_path.iterdir()) == [path]


def test_seeds_depend_on_where_the_names_divide():
    assert (
        len({derive_seed("ab", "c"), derive_seed("a", "bc"), derive_seed("a", 1), derive_seed("a", "1")}) == 4
    )


def test_the_nearest_name_is_offered_in_any_letter_case():
    assert "did you mean 'miic'" in str(unknown_name("method", "MIC", ["pc", "miic"]))


def test_importing_the_package_loads_no_heavy_library():
    code = "import causym.cli, sys; print(sorted({'numpy', 'pandas', 'numba'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_with_nowhere_to_cache_a_kernel_runs_after_one_warning(tmp_path):
    (tmp_path / "kernels.py").write_text(
        "from causym.core.compiled import cached\n"
        "print(cached()(lambda x: x + 1)(1), cached()(lambda x: x * 3)(1))"
    )
    # numba may then use only the folder that is named, and none is.
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    done = subprocess.run(
        [sys.executable, tmp_path / "kernels.py"], env=os.environ | nowhere, text=True, capture_output=True
    )
    assert done.stdout == "2 3\n"
    assert done.stderr.count("set NUMBA_CACHE_DIR") == 1
