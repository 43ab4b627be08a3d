import sys

import pytest

import run


def test_a_half_made_environment_is_made_again_and_a_wrong_program_named(tmp_path, monkeypatch):
    made = []
    (programs := tmp_path / "bin").mkdir()
    monkeypatch.setattr(run, "ENVIRONMENT", tmp_path)
    monkeypatch.setattr(run, "PROGRAMS", programs)
    monkeypatch.setattr(run.venv, "create", lambda folder, **_: made.append(folder))
    monkeypatch.setattr(run.subprocess, "call", lambda *_, **__: 0)
    monkeypatch.setattr(sys, "argv", ["run.py", "satplna"])
    monkeypatch.setenv("PATH", "")
    with pytest.raises(SystemExit, match="no program 'satplna'"):
        run.main()
    assert made == [tmp_path]
