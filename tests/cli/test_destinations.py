"""Every option that writes a file, given a stream, a device, a link or `-`."""

import json
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import satplan
from satplan.render.text import plan_file
from tasks import FLASHLIGHT

WRITERS = {
    "solve": (["solve", FLASHLIGHT, "--plan-file"], b"(unit cost)\n"),
    "solve-net": (["solve", FLASHLIGHT, "--net"], b"}\n"),
    "repair": (["repair", FLASHLIGHT, "plan", "--plan-file"], b"(unit cost)\n"),
    "validate": (["validate", FLASHLIGHT, "plan", "--fix", "-o"], b"3: assemble_case\n"),
    "net": (["net", FLASHLIGHT, "plan", "-o"], b"}\n"),
    "table": (["table", FLASHLIGHT, "-o"], b").\n"),
    "rules": (["rules", FLASHLIGHT, "-o"], b"}\n"),
    "dimacs": (["encode", FLASHLIGHT, "--horizon", "3", "-o"], b" 0\n"),
    "cpsat": (["encode", FLASHLIGHT, "--horizon", "3", "--engine", "cpsat", "-o"], b""),
    "batch": (["batch", "list", "-o"], b"}\n"),
}
SOLVE = WRITERS["solve"][0]
EARLIER = b"an earlier line\n"


@pytest.fixture(scope="module")
def plan():
    return plan_file(satplan.solve(satplan.load(FLASHLIGHT)).plan)


@pytest.fixture
def run(tmp_path, plan):
    (tmp_path / "plan").write_text(plan)
    (tmp_path / "list").write_text(str(FLASHLIGHT))

    def ended(*words, code=0, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        command = [sys.executable, "-m", "satplan", *words]
        process = subprocess.run(command, cwd=tmp_path, timeout=60, **options)
        assert process.returncode == code, process.stderr
        return process

    return ended


@pytest.fixture
def log(tmp_path):
    with (tmp_path / "log").open("ab+", buffering=0) as file:
        file.write(EARLIER)
        yield file


def added_to(log):
    with open(log.name, "rb") as file:
        assert file.readline() == EARLIER
        return file.read()


@pytest.mark.parametrize("writer", WRITERS)
def test_a_dash_is_standard_output_with_nothing_else(writer, run, log, tmp_path):
    words, ending = WRITERS[writer]
    told = run(*words, "-", stdout=log).stderr
    written = added_to(log)
    assert written and written.endswith(ending)
    assert told and told.splitlines()[0] not in written
    assert not (tmp_path / "-").exists()


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "link", "log"])
def test_redirected_output_is_added_to(name, run, log, tmp_path):
    (tmp_path / "link").symlink_to("/dev/stdout")
    run(*SOLVE, name, stdout=log)
    assert b"(unit cost)\nSolved" in added_to(log)


def test_the_report_does_not_overwrite_the_plan(run, tmp_path, plan):
    with (tmp_path / "out").open("w") as file:
        run(*SOLVE, "/dev/stdout", stdout=file)
    assert (tmp_path / "out").read_text().startswith(f"{plan}Solved")


@pytest.mark.parametrize("writer", ["solve", "batch"])
@pytest.mark.parametrize("folder", ["/dev/fd", "/proc/{pid}/fd"])
def test_a_descriptor_is_added_to(writer, folder, run, log):
    words, ending = WRITERS[writer]
    run(*words, f"{folder.format(pid=os.getpid())}/{log.fileno()}", pass_fds=[log.fileno()])
    assert added_to(log).endswith(ending)


def test_a_named_pipe_gets_every_result_of_a_batch(run, tmp_path):
    (tmp_path / "list").write_text(f"{FLASHLIGHT}\nmissing.pl\n")
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        read = pool.submit(pipe.read_text)
        run("batch", "list", "-o", "pipe", code=31)
    statuses = {json.loads(line)["status"] for line in read.result().splitlines()}
    assert statuses == {"solved", "error"}


def test_a_link_and_a_mode_survive_and_a_net_can_be_thrown_away(run, tmp_path, plan):
    (target := tmp_path / "target").touch(0o600)
    (tmp_path / "link").symlink_to("target")
    run(*SOLVE, "link", "--net", os.devnull)
    assert (target.read_text(), stat.S_IMODE(target.stat().st_mode)) == (plan, 0o600)


def test_a_file_can_be_named_like_the_dash(run, tmp_path, plan):
    run(*SOLVE, "./-")
    assert (tmp_path / "-").read_text() == plan


@pytest.mark.parametrize("words", [["-", "--net", "-"], ["/dev/fd/4"], ["/dev/fd/99"]])
def test_a_stream_that_is_taken_or_closed_is_wrong_usage(words, run):
    assert not run(*SOLVE, *words, code=2).stdout


def test_a_plan_for_a_closed_pipe_ends_quietly(run):
    reader, writer = os.pipe()
    os.close(reader)
    assert not run(*SOLVE, "-", stdout=writer, code=141).stderr
    os.close(writer)
