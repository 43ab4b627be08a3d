import shlex
import subprocess
import sys
import tomllib
from typing import get_args

import pytest
from packaging.requirements import Requirement

from satplan.api.extras import Extra, MissingExtra, require
from tasks import ROOT

DECLARED = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
MODULES = {"service": "uvicorn", "dask": "distributed", "unified-planning": "unified_planning"}


def without(module, code):
    command = [sys.executable, "-c", f"import sys; sys.modules[{module!r}] = None; {code}"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("extra", get_args(Extra))
def test_the_command_installs_the_extras_own_packages_and_never_satplan(extra, monkeypatch):
    pytest.importorskip(MODULES[extra])
    require(extra)
    monkeypatch.setitem(sys.modules, MODULES[extra], None)
    with pytest.raises(MissingExtra, match=MODULES[extra]) as raised:
        require(extra)
    command = shlex.split(str(raised.value).partition("hint:")[2])
    assert command[:4] == [sys.executable, "-m", "pip", "install"]
    assert set(map(Requirement, command[4:])) == set(map(Requirement, DECLARED[extra]))


def test_only_a_batch_on_a_cluster_needs_dask(tmp_path):
    (tasks := tmp_path / "tasks").write_text(str(ROOT / "domains/office/office.pl"))
    command = "from satplan.cli import main; sys.argv[1:] = {}; main()".format
    assert '"solved"' in without("distributed", command(["batch", str(tasks)])).stdout
    refused = without("distributed", command(["batch", str(tasks), "--scheduler", ""]))
    assert refused.returncode == 31
    assert "pip install" in refused.stderr and "Traceback" not in refused.stderr
