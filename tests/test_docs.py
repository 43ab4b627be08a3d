import re
import subprocess
import sys

import pytest

from tasks import FLASHLIGHT, ROOT

PAGES = sorted(
    page
    for pattern in ("*.md", "docs/*.md", "encodings/*.md", "domains/*/*.md")
    for page in ROOT.glob(pattern)
)


def block(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.search(rf"```{language}\n(.*?)```", text, re.DOTALL)[1]


def test_the_readme_shows_what_its_first_command_prints():
    command = [sys.executable, "-m", "satplan", "solve", FLASHLIGHT]
    assert subprocess.check_output(command, text=True) == block("README.md", "text")


def test_the_api_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(block("docs/api.md", "python"), {})
    assert len(capsys.readouterr().out.splitlines()) == 11


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([\w./-]+)(?:#[^)]*)?\)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
