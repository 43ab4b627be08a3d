import os
import subprocess
import sys

import pytest

PROGRAM = """
import resource
from satplan.compiled.layout import kernel

@kernel
def twice(number):
    return 2 * number

resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
print(twice(21))
"""


@pytest.mark.skipif(os.name == "nt", reason="needs a limit on file size")
def test_a_kernel_runs_although_its_cache_cannot_be_written(tmp_path):
    (script := tmp_path / "full_disk.py").write_text(PROGRAM)
    assert subprocess.check_output([sys.executable, "-B", script], text=True) == "42\n"
    assert not list(tmp_path.rglob("*.nbc"))


@pytest.fixture
def script(tmp_path):
    (path := tmp_path / "kernels.py").write_text(PROGRAM.replace("resource.setrlimit", ""))
    return [sys.executable, "-B", path]


def test_a_kernel_runs_with_no_folder_for_its_cache(script, tmp_path):
    # Even root cannot make a folder where a file is.
    (blocked := tmp_path / "__pycache__").touch()
    homeless = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert subprocess.check_output(script, env=os.environ | homeless, text=True) == "42\n"


def test_a_kernel_runs_although_its_cache_is_damaged(script, tmp_path):
    subprocess.check_output(script)
    (index,) = tmp_path.rglob("*.nbi")
    index.write_bytes(b"")
    assert subprocess.check_output(script, text=True) == "42\n"
