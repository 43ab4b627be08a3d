import json
import signal

import psutil
import pytest

import satplan
from clusters import wait_until
from satplan.batching.lists import read_list
from tasks import ROOT

PAIR = "domain.pddl\tproblem.pddl"
ENDLESS = "cups.pddl\tendless.pddl"


def test_each_task_gets_what_solve_gives_it(folder):
    crew = [ROOT / "domains/crew" / name for name in ("domain.pddl", "problem.pddl", "crew.pl")]
    tasks = folder.listing(PAIR, "flashlight.pl", "\t".join(map(str, crew)))
    done = satplan.batch(tasks, folder.output)
    assert done.counts == {"solved": 3}
    for result in done.results:
        paths = [folder.path / name for name in result["task"]]
        task = satplan.files(*paths[:2], table=paths[2] if paths[2:] else None)
        assert tuple(result["plan"]) == satplan.solve(task, jobs=1).plan.actions
        assert result in folder.lines()
    assert ["makespan" in result for result in done.results] == [False, False, True]


def test_a_bad_task_or_a_limit_harms_no_other(folder):
    (folder.path / "bad.pl").write_text("goal([a]).\ninitial([")
    folder.listing(ENDLESS, "flashlihgt.pl", "bad.pl", "flashlight.pl")
    code, out, err = folder.run("--time-limit", "1.5")
    statuses = {line["task"][-1]: line["status"] for line in map(json.loads, out.splitlines())}
    assert statuses == {
        "endless.pddl": "timeout",
        "flashlihgt.pl": "error",
        "bad.pl": "error",
        "flashlight.pl": "solved",
    }
    assert code == 31
    assert "tasks.tsv:2:" in err and "did you mean" in err and "bad.pl:2:" in err


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_batch_leaves_no_process_and_goes_on_where_it_was(folder, blow):
    first, last = folder.copies(2)
    folder.listing(first, ENDLESS, last)
    process = folder.start("-o", folder.output, "--jobs", "1")
    before = wait_until(folder.lines)
    solvers = wait_until(psutil.Process(process.pid).children)
    process.send_signal(blow)
    assert process.wait(60) == (130 if blow == signal.SIGINT else -blow)
    wait_until(lambda: all(not s.is_running() or s.status() == "zombie" for s in solvers))
    assert folder.lines() == before

    done = satplan.batch(folder.listing(first, last), folder.output)
    assert (done.reused, done.counts, folder.lines()[:1]) == (1, {"solved": 2}, before)


def test_a_second_batch_for_one_file_is_refused_until_the_first_is_gone(folder):
    folder.listing("flashlight.pl", ENDLESS)
    first = folder.start("-o", folder.output, "--jobs", "1")
    before = wait_until(folder.lines)
    (link := folder.path / "link").symlink_to(folder.output)
    for output in (folder.output, link):
        with pytest.raises(satplan.InputError, match="another batch"):
            satplan.batch(folder.list, output, horizon=3)
    assert folder.lines() == before
    first.kill()
    first.wait()
    assert satplan.batch(folder.listing("flashlight.pl"), folder.output).reused == 1


def test_results_for_a_missing_folder_are_refused(folder):
    with pytest.raises(satplan.InputError, match="cannot be written"):
        satplan.batch(folder.listing("flashlight.pl"), folder.path / "missing" / "results")
    assert not (folder.path / "missing").exists()


def test_a_last_line_torn_anywhere_is_solved_again(folder):
    tasks = folder.listing(*folder.copies(2))
    satplan.batch(tasks, folder.output)
    first, last = folder.output.read_bytes().splitlines(keepends=True)
    for torn in (last[:1], last[:20], last[:200], last[:-2], last[:50] + bytes(9), bytes(9)):
        folder.output.write_bytes(first + torn)
        assert satplan.batch(tasks, folder.output).reused == 1
        assert folder.statuses() == [("copy 0.pl", "solved"), ("copy 1.pl", "solved")]
    folder.output.write_bytes(first + last[:-1])
    assert satplan.batch(tasks, folder.output).reused == 2


def test_changed_options_or_files_are_solved_again_and_no_result_is_lost(folder):
    names = folder.copies(2)
    tasks, old = folder.listing(*names), folder.path / "results.jsonl.old"
    original = satplan.batch(tasks, folder.output)
    assert satplan.batch(tasks, folder.output, jobs=1, seed=True).reused == 2

    code, out, _ = folder.run("-o", folder.output, "--horizon", "3", "--json")
    summary = {"status": "finished", "tasks": 2, "reused": 0, "set_aside": 2}
    assert (code, json.loads(out)) == (0, summary | {"counts": {"no_plan_within_horizon": 2}})
    assert [line["options"] for line in folder.lines()] == [{"horizon": 3}] * 2

    folder.output.write_text(folder.output.read_text() + old.read_text())
    assert satplan.batch(tasks, folder.output).results == original.results

    (folder.path / names[1]).write_text("initial([a]). goal([b]).")
    assert satplan.batch(tasks, folder.output).reused == 1
    assert folder.statuses() == [(names[0], "solved"), (names[1], "unsolvable")]


def test_faults_are_tried_again_and_other_lists_results_stay(folder):
    names = folder.copies(3)
    results = satplan.batch(folder.listing(*names), folder.output).results
    folder.output.write_text(
        "".join(
            json.dumps(result | {"status": status}) + "\n"
            for result, status in zip(results, ("internal_error", "timeout", "error"), strict=True)
        )
    )
    satplan.batch(folder.listing(*names[:2]), folder.output)
    assert [status for _, status in folder.statuses()] == ["solved", "timeout", "error"]


@pytest.mark.parametrize(
    "text",
    [
        "notes without a line end",
        '{"status": "solved"}\n',
        '{"format": "satplan-batch", "version": 2}\n',
        '{"format": "satplan-batch", "version": 1}\n',
        '{"format": "satplan-batch", "ver\n\n',
    ],
)
def test_a_file_of_something_else_is_left_alone(folder, text):
    folder.output.write_text(text)
    with pytest.raises(satplan.InputError, match=r"results\.jsonl:1:"):
        satplan.batch(folder.listing("flashlight.pl"), folder.output)
    assert folder.output.read_text() == text


def test_a_list_reads_alike_however_it_was_typed(folder):
    (spaced,) = folder.copies(1)
    lines = ["\ufeff# tasks", "", "a.pddl   b.pddl ", '"c d.pddl"\t e.pddl\t\t', spaced, "\t"]
    folder.list.write_bytes("\r\n".join([*lines, "a.pddl\tb.pddl"]).encode())
    entries = [(entry.line, *entry.files) for entry in read_list(folder.list)]
    assert entries == [(3, "a.pddl", "b.pddl"), (4, "c d.pddl", "e.pddl"), (5, spaced)]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [("# none", "no tasks"), ("a\n1\t2\t3\t4", ":2: .*4 files"), ("(define", "not a list")],
)
def test_a_list_that_is_none_is_refused(folder, text, complaint):
    with pytest.raises(satplan.InputError, match=complaint):
        satplan.batch(folder.listing(text), folder.output)
    assert not folder.output.exists()


@pytest.mark.parametrize("options", [{"jobs": 0}, {"task_jobs": 0}, {"trace": True}])
def test_senseless_options_are_refused_before_any_work(folder, options):
    with pytest.raises(satplan.UsageError):
        satplan.batch(folder.listing("flashlight.pl"), folder.output, **options)
    assert not folder.output.exists()
