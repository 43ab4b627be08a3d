"""What crosses the border of a process, and which process a worker is."""

import os
import pickle
import sys
from functools import partial
from queue import SimpleQueue

import psutil
import pytest

import satplan
from satplan.engines.ledger import Answer
from satplan.runtime.orders import Call
from satplan.runtime.pool import Worker

RESULT = satplan.Result("interrupted", reason="interrupted")


@pytest.mark.parametrize(
    "stop",
    [
        satplan.Interrupted(RESULT, "the best so far"),
        satplan.ComparisonInterrupted(satplan.Comparison("cost", ())),
        satplan.BatchInterrupted("the finished tasks"),
    ],
    ids=lambda stop: type(stop).__name__,
)
def test_an_interruption_can_leave_a_process_pool(stop):
    copy = pickle.loads(pickle.dumps(stop))
    assert (type(copy), vars(copy)) == (type(stop), vars(stop))


def test_a_worker_does_not_wait_for_orders_on_its_standard_input():
    worker = Worker(inbox := SimpleQueue())
    worker.send(Call(partial(os.fstat, 0)))
    while not isinstance(event := inbox.get(timeout=60)[1], Answer | None):
        pass
    worker.kill()
    assert os.path.samestat(event.value, os.stat(os.devnull))


@pytest.mark.skipif(sys.prefix == sys.base_prefix, reason="needs a virtual environment")
def test_on_windows_a_worker_is_the_interpreter_itself_and_still_in_the_venv(monkeypatch):
    inbox = SimpleQueue()
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        worker = Worker(inbox)
        worker.send(Call(partial(eval, "__import__('sys').prefix")))
        while not isinstance(event := inbox.get(timeout=60)[1], Answer | None):
            pass
    try:
        assert event.value == sys.prefix
        assert psutil.Process(worker.pid).cmdline()[0] == sys._base_executable
    finally:
        worker.kill()
