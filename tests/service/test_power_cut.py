"""What is acknowledged as stored is on the disk by then, as the system calls show."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from clusters import wait_until
from tasks import FLASHLIGHT, cups

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="strace is not on the PATH")

ENDLESS = {"domain": cups(41)[0], "problem": cups(41)[1], "engine": "sat", "jobs": 1}
CALLS = "trace=/^(p?write(64)?|sendto|f(data)?sync|mkdir(at)?|rename(at2?)?)$"


def traced(log):
    return ["strace", "-D", "-f", "--seccomp-bpf", "-y", "-z", "-s", "200", "-e", CALLS, "-o", log]


def unsynced(calls, folder):
    """The files and folders below `folder` that a power cut after these calls could set back."""
    assert str(folder) in calls
    dirty = set()
    for call, arguments in re.findall(r"^\d+ +(\w+)\((.*)", calls, re.MULTILINE):
        opened = re.match(r"\d+<(.*?)>", arguments)
        if "sync" in call:
            dirty.discard(Path(opened[1]))
        elif "write" in call:
            dirty.add(Path(opened[1]))
        elif call != "sendto":
            # A draft that is renamed too early stays in the set under its old name.
            dirty.add(Path(re.findall(r'"(.*?)"', arguments)[-1]).parent)
    return {path for path in dirty if path.is_relative_to(folder)}


def calls_before(log, text):
    return wait_until(lambda: text in (calls := log.read_text()) and calls.partition(text)[0])


def test_a_job_and_its_end_are_on_the_disk_before_a_client_hears_of_them(start_server, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    log, options = tmp_path / "calls", ["--workers", 1, "--data-dir", disk / "new" / "data"]
    server = start_server(*options, under=traced(log))
    # Its result would be written while its 202 is on the way, if it were quick.
    path = server.submit("solve", ENDLESS)
    assert unsynced(calls_before(log, "HTTP/1.1 202"), disk) == set()
    assert server.http.delete(path).json()["state"] == "cancelled"
    assert unsynced(calls_before(log, "HTTP/1.1 200"), disk) == set()


@pytest.mark.parametrize("command", ["solve", "batch"])
def test_a_file_is_on_the_disk_when_its_command_ends(command, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    (tasks := tmp_path / "tasks.txt").write_text(f"{FLASHLIGHT}\n")
    arguments = {"solve": [FLASHLIGHT, "--plan-file"], "batch": [tasks, "-o"]}[command]
    words = [*traced(log := tmp_path / "calls"), sys.executable, "-m", "satplan", command]
    subprocess.run([*words, *arguments, disk / "out"], check=True, capture_output=True, timeout=60)
    assert "replace_batteries" in (disk / "out").read_text()
    assert unsynced(log.read_text(), disk) == set()
