"""The library inside other people's programs. Each starts cold, in an interpreter of its own."""

import os
import subprocess
import sys
from textwrap import dedent

import psutil
import pytest

from clusters import wait_until
from tasks import FLASHLIGHT

OPENING = f"""
import satplan

def least(horizon):
    result = satplan.solve(satplan.files({str(FLASHLIGHT)!r}), horizon=horizon, jobs=1)
    return len(result.plan.actions) if result.plan else result.status
"""
ANSWERS = "['no_plan_within_horizon', 4]"


@pytest.fixture
def script(tmp_path):
    def run(body):
        (path := tmp_path / "my scrïpt.py").write_text(OPENING + dedent(body), encoding="utf-8")
        # An encoding that is left to the system's choice differs on Windows.
        strict = ["-X", "warn_default_encoding", "-W", "error::EncodingWarning"]
        command = [sys.executable, *strict, path]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, cwd=tmp_path)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.splitlines()

    return run


def test_a_script_needs_no_main_guard_and_its_folder_hides_no_module(script, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere" / "numpy.py").write_text("raise SystemExit")
    body = """
    import os
    os.chdir("elsewhere")
    print([least(3), least(4)])
    """
    assert script(body) == [ANSWERS]


def test_threads_may_make_their_first_calls_at_once(script):
    body = f"""
    import gc
    from concurrent.futures import ThreadPoolExecutor
    from threading import Barrier

    path, plan = {str(FLASHLIGHT)!r}, {str(FLASHLIGHT.with_name("batteries.plan"))!r}
    calls = [
        lambda: least(3),
        lambda: least(4),
        lambda: satplan.validate(satplan.load(path), plan).status,
        lambda: satplan.net(satplan.load(path), plan).save("nét.html"),
        lambda: satplan.repair(satplan.files(path), plan, done=1).still_works,
    ]
    together = Barrier(len(calls))
    with ThreadPoolExecutor(len(calls)) as threads:
        print(list(threads.map(lambda call: (together.wait(), call())[1], calls)))
    print([least(3), least(4)], gc.isenabled())
    """
    assert script(body) == ["['no_plan_within_horizon', 4, 'valid', None, True]", f"{ANSWERS} True"]


def test_a_running_event_loop_can_call_it_directly_or_in_a_thread(script):
    body = """
    import asyncio

    async def main():
        print([least(3), await asyncio.to_thread(least, 4)])

    asyncio.run(main())
    """
    assert script(body) == [ANSWERS]


@pytest.mark.parametrize("method", ["spawn", *["fork"] * hasattr(os, "fork")])
def test_a_child_process_has_workers_of_its_own_and_leaves_none(script, method):
    body = f"""
    import multiprocessing, psutil, warnings

    def in_child(horizon):
        return least(horizon), [worker.pid for worker in psutil.Process().children()]

    if __name__ == "__main__":
        warnings.filterwarnings("ignore", ".* is multi-threaded", DeprecationWarning)
        least(4)
        with multiprocessing.get_context({method!r}).Pool(1) as pool:
            answers, workers = zip(*pool.map(in_child, [3, 4]))
        print(list(answers), [least(3), least(4)], *workers[-1], sep="\\n")
    """
    in_child, in_parent, worker = script(body)
    assert in_child == in_parent == ANSWERS
    wait_until(lambda: has_ended(int(worker)))


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
