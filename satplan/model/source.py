"""Source texts, places in them, and what can be wrong there."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

Severity = Literal["error", "unsupported", "warning"]


class Source(NamedTuple):
    """A text and the name under which messages cite it."""

    name: str
    text: str


class TaskText(NamedTuple):
    """A task that is yet to be read: its domain and problem or its table, and a side table."""

    sources: tuple[Source, ...]
    table: Source | None = None


class Diagnostic(NamedTuple):
    """One mistake or doubt. Lines and columns count from 1, and are None for a whole file."""

    severity: Severity
    message: str
    file: str | None = None
    line: int | None = None
    column: int | None = None
    hint: str | None = None
    excerpt: str | None = None
    """The offending line, or the part of it around `column` if it is long."""
    caret: int = 0
    """Where in `excerpt` the fault starts, counted from 0."""


class InputError(Exception):
    """The input cannot be used. Carries every diagnostic, the one to act on first in front."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    @classmethod
    def saying(
        cls, message: str, hint: str | None = None, file: str | None = None, line: int | None = None
    ) -> Self:
        return cls([Diagnostic("error", message, file, line, hint=hint)])

    def __str__(self) -> str:
        return "\n".join(map(describe, self.diagnostics))


def describe(diagnostic: Diagnostic) -> str:
    """The diagnostic as compilers print them: place, message, offending line, hint."""
    place = "".join(
        f"{part}:" for part in (diagnostic.file, diagnostic.line, diagnostic.column) if part
    )
    lines = [f"{place} {diagnostic.severity}: {diagnostic.message}".lstrip()]
    if diagnostic.excerpt:
        lines += [f"    {diagnostic.excerpt}", f"    {' ' * diagnostic.caret}^"]
    if diagnostic.hint:
        lines.append(f"    hint: {diagnostic.hint}")
    return "\n".join(lines)
