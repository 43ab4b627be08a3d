import re

from tasks import ROOT


def test_the_examples_print_what_their_comments_say(capsys):
    page = (ROOT / "docs" / "search.md").read_text(encoding="utf-8")
    code = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"  # (.*)", code) != []
