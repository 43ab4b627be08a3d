import os
import shutil
import subprocess
import sys

import pytest

from tasks import ROOT

PROGRAM = """
import resource
from satplan.compiled.kernels import kernel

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


def test_a_kernel_is_compiled_anew_once_another_file_of_kernels_has_changed(script, tmp_path):
    shutil.copytree(ROOT / "satplan", tmp_path / "satplan", ignore=shutil.ignore_patterns("*.nb?"))
    script[-1].write_text(script[-1].read_text() + "print(len(twice.stats.cache_hits))")

    def cache_hits():
        return int(subprocess.check_output(script).split()[-1])

    assert [cache_hits(), cache_hits()] == [0, 1]
    with (tmp_path / "satplan/compiled/heaps.py").open("a") as file:
        file.write("CHANGED = True\n")
    assert cache_hits() == 0
