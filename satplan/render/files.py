"""Files that are written whole or not at all, and then outlive a power cut."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A draft with the same suffix, which takes the file's place if the block succeeds."""
    target = Path(path)
    if target.exists() and not target.is_file():
        # A device or a pipe cannot be replaced.
        yield target
        return
    target = target.resolve()
    draft = target.with_name(f".{os.urandom(6).hex()}{target.suffix}")
    try:
        yield draft
        # Otherwise the new name could reach the disk before the content does.
        _sync(draft, os.O_WRONLY)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
        sync_folder(target.parent)
    except OSError as error:
        error.filename, error.filename2 = os.fspath(path), None
        raise
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def appending(path: Path) -> Iterator[TextIO]:
    """If the block fails, the file is cut back to what it was."""
    size = path.stat().st_size if path.is_file() else 0
    try:
        with path.open("a", encoding="utf-8") as file:
            yield file
        if path.is_file():
            _sync(path, os.O_WRONLY)
            if not size:
                sync_folder(path.resolve().parent)
    except BaseException as failure:
        if path.is_file() and path.stat().st_size > size:
            os.truncate(path, size)
        if isinstance(failure, OSError):
            failure.filename = os.fspath(path)
        raise


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def sync_folder(folder: Path) -> None:
    """Waits until the names in it are on the disk."""
    # Windows and some file systems cannot, and a folder may allow writing but not reading.
    with suppress(OSError):
        _sync(folder, os.O_RDONLY)


def _sync(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
