"""The example tasks that come with satplan."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from satplan.api.loading import PathLike
from satplan.model.source import Source, TaskText
from satplan.readers.files import read_source

_PACKAGE = Path(__file__).parents[1]
# A wheel has them inside the package, and a checkout beside it.
DOMAINS = (_PACKAGE if (_PACKAGE / "domains").is_dir() else _PACKAGE.parent) / "domains"


@dataclass(frozen=True)
class Example:
    description: str
    task: TaskText
    """Each source is named as its file in `folder`."""
    folder: Path
    """Also has the README, and any variants and plans."""

    def copy(self, into: PathLike = ".") -> Path:
        """Makes a folder of the example's name. Raises `FileExistsError` if there is one."""
        target = Path(into, self.folder.name)
        # File by file, so that copies from a read-only install can be edited.
        target.mkdir()
        try:
            for path in filter(Path.is_file, self.folder.iterdir()):
                shutil.copyfile(path, target / path.name)
        except BaseException:
            shutil.rmtree(target)
            raise
        return target


def examples() -> dict[str, Example]:
    """One for each folder of `domains` that states a task, by name."""
    return {
        readme.parent.name: Example(_description(readme), task, readme.parent)
        for readme in sorted(DOMAINS.glob("*/README.md"))
        if (task := _task(readme.parent)).sources
    }


def _task(folder: Path) -> TaskText:
    """Of several tables, the one named after the folder counts.

    Beside PDDL it is an overlay, unless it has a goal of its own.
    """
    tables = sorted(folder.glob("*.pl"), key=lambda path: (path.stem != folder.name, path))
    table = _source(tables[0]) if tables else None
    pddl = [folder / "domain.pddl", folder / "problem.pddl"]
    if all(map(Path.is_file, pddl)) and not (table and "\ngoal(" in table.text):
        return TaskText(tuple(map(_source, pddl)), table)
    return TaskText((table,) if table else ())


def _source(path: Path) -> Source:
    return read_source(path)._replace(name=path.name)


def _description(readme: Path) -> str:
    """The title and the first sentence."""
    title, _, body = read_source(readme).text.replace("`", "").partition("\n")
    sentence = re.split(r"(?<=[.?!]) ", " ".join(body.split()), maxsplit=1)[0]
    return f"{title.strip('# ').strip()}. {sentence}"
