"""Code that comes inside Markdown fences, with prose around it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from satplan.model.source import Source
from satplan.readers.report import LINE_END

_FENCE = re.compile(r"[\s\ufeff]*+(?:`{3,}+|~{3,}+)\s*+([\w+#.-]*+)[^`()]*+")
_CODE_THEN_FENCE = re.compile(r"([^;%`]*[).\]])`{3,}+\s*+")


class Block(NamedTuple):
    """The lines between two fences: a code block, or the prose before or after one."""

    first: int
    """How many lines precede it."""
    lines: list[str]
    language: str | None
    """What its opening fence names, which may be empty. None for prose."""


def blocks(text: str) -> Iterator[Block]:
    """A text without fences is one block of prose."""
    block = Block(0, [], None)
    for number, line in enumerate(LINE_END.split(text), 1):
        if fence := _FENCE.fullmatch(line):
            yield block
            block = Block(number, [], fence[1].lower() if block.language is None else None)
        elif block.language is not None and (glued := _CODE_THEN_FENCE.fullmatch(line)):
            yield block._replace(lines=[*block.lines, glued[1]])
            block = Block(number, [], None)
        else:
            block.lines.append(line)
    yield block


def unfenced(source: Source, code: re.Pattern[str], *tags: str) -> Source:
    """Only the blocks that have one of the `tags` or a line that `code` matches, left in place."""
    if "```" not in source.text and "~~~" not in source.text:
        return source
    found = list(blocks(source.text))
    kept = [each for each in found if each.language in tags or any(map(code.match, each.lines))]
    lines: list[str] = []
    for block in kept or found:
        lines += [*[""] * (block.first - len(lines)), *block.lines]
    return source._replace(text="\n".join(lines))
