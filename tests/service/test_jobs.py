"""Jobs are streamed, cancelled and limited, and no fault loses one."""

import json
import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx
import psutil
import pytest

import satplan
from clusters import dask_cluster, wait_until
from tasks import FLASHLIGHT, LOGISTICS, ROOT, cups

LAMP = {"domain": FLASHLIGHT.read_text()}
ENDLESS = {"domain": cups(41)[0], "problem": cups(41)[1], "engine": "sat", "jobs": 1}
SLOW_PROOF = {"domain": LOGISTICS[0].read_text(), "problem": LOGISTICS[1].read_text()}
SLOW_PROOF |= {"optimize": "cost", "engine": "sat", "jobs": 1}


def running(job):
    return job["progress"]


def frozen_workers(process):
    """The next job is then sure to be under way when the fault comes."""
    workers = wait_until(psutil.Process(process.pid).children)
    for worker in workers:
        worker.suspend()
    return workers


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def cancel_after_the_first_plan(server):
    path = server.submit("solve", SLOW_PROOF)
    with server.http.stream("GET", f"{path}/events") as stream:
        lines = filter(None, stream.iter_lines())
        for kind, data in zip(lines, lines, strict=True):
            event = json.loads(data.removeprefix("data: "))
            if kind == "event: progress" and event["upper"]:
                assert server.http.delete(path).json()["state"] == "cancelled"
    assert (kind, event) == ("event: done", server.job(path))
    result = event["result"]
    assert (result["reason"], "cost" in result["optimal"]) == ("interrupted", False)
    assert satplan.validate(satplan.files(*LOGISTICS), result["plan"]).status == "valid"


def test_cancelling_keeps_the_best_plan_so_far(server):
    cancel_after_the_first_plan(server)


def test_a_client_that_hangs_up_frees_its_worker(server):
    with pytest.raises(httpx.ReadTimeout):
        server.http.post("/api/solve", json=ENDLESS, timeout=0.2)
    wait_until(lambda: server.http.get("/health").json()["running"] == 0)


def test_a_job_over_its_memory_limit_harms_no_other(server):
    hungry = server.submit("solve", {**ENDLESS, "memory_limit": 20 << 20})
    assert server.http.post("/api/solve", json=LAMP).json()["status"] == "solved"
    assert server.job(hungry)["result"]["reason"] == "the memory limit was reached"


@pytest.mark.parametrize("command", ["check", "validate", "net", "explain"])
def test_reading_is_limited_too(server, command):
    objects = " ".join(f"o{number}" for number in range(500_000))
    body = {"domain": cups(1)[0], "problem": cups(1)[1].replace("c0)", f"c0 {objects})", 1)}
    body |= {} if command == "check" else {"plan": "(turn o1 o2)"}
    answer = server.http.post(f"/api/{command}", json=body | {"memory_limit": 20 << 20})
    assert answer.json()["status"] == "out_of_memory"


def test_two_hundred_clients_at_once_each_get_their_own_plan(server):
    def client(number):
        domain = f"""recommended([done], job{number}). precondition(job{number}, []).
            addpostcondition(job{number}, [done]). initial([]). goal([done])."""
        if number % 2:
            return http.post("/api/solve", json={"domain": domain}).json()["plan"]
        path = http.post("/api/jobs/solve", json={"domain": domain}).headers["location"]
        last = http.get(f"{path}/events").text.rpartition("data: ")[2]
        return json.loads(last)["result"]["plan"]

    limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
    http = httpx.Client(base_url=server.url, limits=limits, timeout=60, trust_env=False)
    with http, ThreadPoolExecutor(200) as pool:
        assert list(pool.map(client, range(200))) == [[f"job{n}"] for n in range(200)]


def test_a_job_outlives_its_worker_and_its_server(start_server):
    server = start_server("--workers", 1)
    (worker,) = frozen_workers(server.process)
    server.job(first := server.submit("solve", LAMP), running)
    worker.kill()
    finished = server.job(first)
    assert finished["result"]["status"] == "solved"

    for stop in (signal.SIGKILL, signal.SIGTERM):
        workers = frozen_workers(server.process)
        paths = [server.submit(command, LAMP) for command in ("solve", "check", "rules")]
        server.job(paths[0], running)
        server.http.delete(paths[2])
        server.process.send_signal(stop)
        server.process.wait()
        wait_until(lambda workers=workers: all(map(has_ended, workers)))
        server = start_server("--workers", 1)
        statuses = [server.job(path)["result"]["status"] for path in paths]
        assert statuses == ["solved", "ok", "interrupted"]
        assert server.job(first) == finished


def test_the_queue_and_the_time_are_capped_and_results_expire(start_server):
    server = start_server("--workers", 1, "--max-queue", 2, "--time-limit", 1, "--keep", 1)
    frozen_workers(server.process)
    slow = server.submit("check", LAMP)
    for command in ("compare", "explain", "repair", "validate", "net", "solve"):
        plan = {"plan": ""} if command in ("repair", "validate", "net") else {}
        waiting = server.submit(command, LAMP | plan)
        full = server.http.post("/api/solve", json=LAMP)
        assert (full.status_code, full.headers["retry-after"]) == (429, "1")
        assert server.http.get(f"{waiting}/result.txt").status_code == 409
        job = server.http.delete(waiting).json()
        assert (job["state"], job["result"]["status"]) == ("cancelled", "interrupted")
    assert server.job(slow)["result"]["reason"] == "the time limit of 1 s was reached"
    metrics = server.http.get("/metrics").text
    assert 'satplan_jobs_total{command="check",status="timeout"} 1.0' in metrics
    assert 'satplan_refusals_total{code="429"} 6.0' in metrics
    wait_until(lambda: server.http.get(slow).status_code == 404)


def test_the_store_of_an_earlier_release_keeps_its_results_and_its_waiting_jobs(
    start_server, tmp_path
):
    store = ROOT / "tests" / "stored" / "jobs-1"
    shutil.copytree(store, tmp_path, dirs_exist_ok=True)
    earlier = json.loads(store.with_suffix(".json").read_text())
    server = start_server("--workers", 2, "--keep", 1e10)
    for path, then in earlier["answers"].items():
        now = server.http.get(path)
        assert (now.text if isinstance(then, str) else now.json()) == then
        if path.endswith("net.json"):
            assert "<svg" in server.http.get(path.replace(".json", ".svg")).text
    for path, then in earlier["waiting"].items():
        job = server.job(path)
        assert {"command": job["command"], "status": job["result"]["status"]} == then


def refusal(folder):
    command = [sys.executable, "-m", "satplan", "serve", "--port", "0", "--data-dir", folder]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 31
    return ended.stderr


def test_a_store_in_use_or_of_another_version_is_refused(server, tmp_path):
    assert "another server is using it" in refusal(server.folder)
    with closing(sqlite3.connect(tmp_path / "jobs.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "version 99" in refusal(tmp_path)


def test_on_a_cluster_jobs_are_cancelled_and_outlive_a_worker(start_server):
    pytest.importorskip("distributed")
    with dask_cluster(workers=1) as cluster, start_server("--scheduler", cluster.address) as server:
        cancel_after_the_first_plan(server)
        assert psutil.Process(server.process.pid).children() == []
        frozen = frozen_workers(cluster.workers[0])
        server.job(path := server.submit("solve", LAMP), running)
        cluster.kill_worker()
        # One that was frozen while it started had not yet tied its life to its parent's.
        for worker in frozen:
            with suppress(psutil.NoSuchProcess):
                worker.kill()
        stranded = server.submit("solve", LAMP)
        cluster.add_worker()
        for each in (path, stranded):
            assert server.job(each)["result"]["status"] == "solved"
        assert "replace_batteries" in server.http.get(f"{path}/net.dot").text
