import json
import shutil
import subprocess
import sys

import pytest

from tasks import FLASHLIGHT, LOGISTICS, cups


class Folder:
    """Tasks, a list of them, and the command that solves it."""

    def __init__(self, path):
        self.path, self.list, self.output = path, path / "tasks.tsv", path / "results.jsonl"
        self.started = []
        for source in (FLASHLIGHT, *LOGISTICS):
            shutil.copy(source, path)
        # Nothing proves in any time that these cups have no plan.
        for name, text in zip(("cups.pddl", "endless.pddl"), cups(41), strict=True):
            (path / name).write_text(text)

    def listing(self, *lines):
        self.list.write_text("".join(f"{line}\n" for line in lines))
        return self.list

    def copies(self, count):
        names = [f"copy {number}.pl" for number in range(count)]
        for name in names:
            shutil.copy(FLASHLIGHT, self.path / name)
        return names

    def start(self, *options):
        command = [sys.executable, "-m", "satplan", "batch", self.list, *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.started.append(subprocess.Popen(command, text=True, **pipes))
        return self.started[-1]

    def run(self, *options):
        process = self.start(*options)
        out, err = process.communicate(timeout=60)
        assert "Traceback" not in err
        return process.returncode, out, err

    def lines(self):
        text = self.output.read_text() if self.output.exists() else ""
        return [json.loads(line) for line in text.split("\n")[:-1]]

    def statuses(self):
        return sorted((line["task"][-1], line["status"]) for line in self.lines())


@pytest.fixture
def folder(tmp_path):
    yield (made := Folder(tmp_path))
    for process in made.started:
        process.kill()
        process.communicate()
