"""The limits of a container, read from mock folders."""

import os

import pytest

import satplan
from satplan.api.solving import available_cores
from satplan.runtime import cgroups, memory
from tasks import cups

MB = 2**20
V1 = "5:memory:/pod/box\n4:cpu,cpuacct:/pod/box\n3:cpuset:/other\n0::/\n"
V2 = "0::/pod/box\n"


@pytest.fixture
def container(tmp_path, monkeypatch):
    def make(membership, files):
        for name, text in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(str(text))

    monkeypatch.setattr(cgroups, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(cgroups, "MOUNTS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    return make


def v1_quota(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": 100_000}


def v1_memory(folder, limit, used, cache=0):
    return {
        f"{folder}/memory.limit_in_bytes": limit,
        f"{folder}/memory.usage_in_bytes": used,
        f"{folder}/memory.stat": f"inactive_file 0\ntotal_inactive_file {cache}",
    }


def v2_memory(folder, limit, used, cache=0):
    return {
        f"{folder}/memory.max": limit,
        f"{folder}/memory.current": used,
        f"{folder}/memory.stat": f"anon {used - cache}\nactive_file {cache}",
    }


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        (V2, {"pod/box/cpu.max": "150000 100000"}, 2),
        (V2, {"pod/box/cpu.max": "max 100000", "pod/cpu.max": "300000 100000"}, 3),
        (V2, {"pod/box/cpu.max": "max 100000", "other/cpu.max": "1000 100000"}, 16),
        (V2, {"pod/box/cpu.max": "6400000 100000"}, 16),
        ("0::/\n", {"cpu.max": "10000 100000"}, 1),
        (V1, v1_quota("cpu/pod/box", 400_000) | v1_quota("cpu", -1), 4),
        (V1, v1_quota("cpu", 200_000), 2),
        (V1, v1_quota("cpu/pod/box", -1) | v1_quota("cpu/other", 1000), 16),
        ("", {}, 16),
    ],
)
def test_cores_are_counted_within_the_tightest_quota(container, membership, files, cores):
    container(membership, files)
    assert available_cores() == cores


@pytest.mark.parametrize(
    ("membership", "files", "full"),
    [
        (V2, v2_memory("pod/box", 500 * MB, 490 * MB), True),
        (V2, v2_memory("pod/box", 500 * MB, 400 * MB), False),
        (V2, v2_memory("pod/box", 500 * MB, 499 * MB, cache=300 * MB), False),
        (V2, v2_memory("pod/box", "max", MB) | v2_memory("pod", 500 * MB, 490 * MB), True),
        (V1, v1_memory("memory/pod/box", 500 * MB, 490 * MB), True),
        (V1, v1_memory("memory", 500 * MB, 490 * MB), True),
        (V1, v1_memory("memory", 500 * MB, 499 * MB, cache=300 * MB), False),
        (V1, v1_memory("memory", 2**63 - 4096, 490 * MB), False),
    ],
)
def test_memory_is_full_near_any_limit(container, membership, files, full):
    container(membership, files)
    assert memory.machine_is_full() == full


def test_a_full_container_ends_a_run(container):
    container(V2, v2_memory("pod", 500 * MB, 490 * MB))
    assert satplan.solve(satplan.texts(*cups(41)), jobs=1, time_limit=20).status == "out_of_memory"
