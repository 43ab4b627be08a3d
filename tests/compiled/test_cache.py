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
