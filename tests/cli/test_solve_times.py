import json

from cli.test_commands import run
from tasks import FLASHLIGHT, ROOT

CREW = ROOT / "domains" / "crew"
JOB = CREW / "domain.pddl", CREW / "problem.pddl", "--table", CREW / "crew.pl"


def test_a_timed_result_and_its_saved_net_agree(tmp_path):
    result = json.loads(run("solve", *JOB, "--net", tmp_path / "job.json", "--json").stdout)
    saved = json.loads(run("net", tmp_path / "job.json", "--json").stdout)
    assert (saved["plan"], saved["steps"]) == (result["plan"], result["steps"])
    ends = map(sum, zip(result["starts"], result["durations"], strict=True))
    assert saved["makespan"] == result["makespan"] == max(ends)


def test_the_timeline_is_shown_for_durations_or_on_request():
    assert "In time:" in run("solve", *JOB).stdout
    assert "In time:" in run("solve", FLASHLIGHT, "--timeline").stdout
    assert "makespan" not in run("solve", FLASHLIGHT, "--json").stdout


def test_an_unknown_kind_of_picture_is_refused_before_solving(tmp_path):
    done = run("solve", FLASHLIGHT, "--net", tmp_path / "net.png")
    assert (done.returncode, done.stdout) == (2, "")
