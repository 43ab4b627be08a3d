import pytest

from satplan.model.source import InputError
from satplan.readers import files, read_source


def refusal(path):
    with pytest.raises(InputError) as raised:
        read_source(path)
    return str(raised.value)


def test_a_missing_file_points_to_its_neighbour(tmp_path):
    (tmp_path / "domain.pddl").touch()
    assert "domain.pddl`?" in refusal(tmp_path / "domian.pddl")


def test_a_folder_is_refused(tmp_path):
    assert "folder" in refusal(tmp_path)


def test_utf_16_is_refused_with_the_cure(tmp_path):
    (tmp_path / "task.pl").write_text("goal([]).", encoding="utf-16")
    assert "save it as UTF-8" in refusal(tmp_path / "task.pl")


def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 4)
    (tmp_path / "task.pl").write_text("goal([]).")
    assert "limit" in refusal(tmp_path / "task.pl")
