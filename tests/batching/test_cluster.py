import signal
import socket

import psutil
import pytest

import satplan
from clusters import dask_cluster
from satplan.batching import pools as connection

pytest.importorskip("distributed")

ENDLESS = "cups.pddl\tendless.pddl"


def test_a_batch_outlives_its_workers_and_they_outlive_a_batch(folder, monkeypatch):
    """One story, because starting a cluster is most of what a test of it costs."""
    names = folder.copies(4)
    with dask_cluster(workers=1) as cluster:
        processes = [psutil.Process(each.pid) for each in (cluster.scheduler, *cluster.workers)]
        assert {link.laddr.ip for each in processes for link in each.net_connections()} == {
            "127.0.0.1"
        }
        options = ("-o", folder.output, "--scheduler", cluster.address)

        # The only worker dies in the middle of a task.
        folder.listing(ENDLESS, *names)
        process = folder.start(*options, "--time-limit", "1.5")
        cluster.kill_worker(cluster.busy_worker())
        assert "no workers" in process.stderr.readline()
        assert folder.lines() == []
        cluster.add_worker()
        assert process.wait(60) == 0
        assert folder.statuses() == [*((n, "solved") for n in names), ("endless.pddl", "timeout")]

        # A killed batch frees the worker, which cannot see the files of the next.
        process = folder.start(*options)
        cluster.busy_worker()
        process.send_signal(signal.SIGKILL)
        monkeypatch.chdir(folder.path)
        folder.listing("domain.pddl\tproblem.pddl")
        (remote,) = satplan.batch("tasks.tsv", scheduler=cluster.address).results
        assert remote["plan"] == satplan.batch("tasks.tsv").results[0]["plan"]

        # Without its scheduler a batch ends, and does not hang.
        cluster.client.close()
        monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.5)
        with pytest.raises(connection.ClusterError, match="was lost"):
            satplan.batch(
                folder.listing(ENDLESS),
                scheduler=cluster.address,
                progress=lambda _: cluster.scheduler.kill(),
            )


def test_a_scheduler_that_is_not_there_is_named(monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(connection.ClusterError, match=f"answered at {address}"):
            connection.connect(address)


@pytest.mark.parametrize("address", ["", "tcp://", "nothing://127.0.0.1:1", "127.0.0.1:port"])
def test_what_is_no_address_is_refused(address):
    with pytest.raises(connection.ClusterError, match="not the address"):
        connection.connect(address)
