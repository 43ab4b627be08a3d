"""What the scripts that go through a list of tasks share: its reading, and their options."""

import argparse
import re
from pathlib import Path
from typing import NamedTuple


class Listed(NamedTuple):
    names: tuple[str, ...]
    """As the list writes them."""
    paths: tuple[Path, ...]

    @property
    def title(self) -> str:
        return f"{self.paths[1].parent.name} {self.paths[1].stem}"


def suite_parser(manual: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=manual, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suite", type=Path, help="lines of a domain file, a tab, a problem file")
    parser.add_argument("--only", default="", help="a regular expression that selects tasks")
    return parser


def read_suite(suite: Path, only: str = "") -> list[Listed]:
    lines = filter(str.strip, suite.read_text(encoding="utf-8").splitlines())
    rows = (tuple(line.split("\t")) for line in lines if re.search(only, line))
    return [Listed(row, tuple((suite.parent / name).resolve() for name in row)) for row in rows]
