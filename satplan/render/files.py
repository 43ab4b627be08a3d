"""Output files.

An ordinary one is written whole or not at all, and then outlives a power cut. A stream is written
in place.
"""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO, cast

MAX_LINKS = 40
"""As many as Linux follows."""
STANDARD_OUTPUT = Path("/dev/stdout")
_STANDARD = {STANDARD_OUTPUT: 1, Path("/dev/stderr"): 2}
_DESCRIPTOR = r"(?:/dev|/proc/(\d+)(?:/task/\d+)?)/fd/(\d{1,9})"

_DRAFTS: set[Path] = set()


def descriptor_of(path: str | os.PathLike[str]) -> int | None:
    """The descriptor of this process that the path names, or whose file it is."""
    if Path(path) in _STANDARD:
        return _STANDARD[Path(path)]
    if (link := _descriptor_link(path)) and link[1] in (None, str(os.getpid())):
        return int(link[2])
    for descriptor in _STANDARD.values():
        with suppress(OSError):
            if os.path.isfile(path) and os.path.samestat(os.stat(path), os.fstat(descriptor)):
                return descriptor
    return None


def is_stream(path: str | os.PathLike[str]) -> bool:
    """Whether it is a pipe, a device, or a file that is named as some process's descriptor."""
    if descriptor_of(path) is not None or _descriptor_link(path):
        return True
    return os.path.exists(path) and not os.path.isfile(path)


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[TextIO]:
    if is_stream(path):
        with _in_place(path) as stream:
            yield stream
    else:
        with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            yield file


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with writing(path) as file:
        file.write(text)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A draft with the same suffix. If the block succeeds, it takes the file's place.

    A stream gets a copy of it instead.
    """
    name = f".{os.urandom(6).hex()}{Path(path).suffix}"
    if is_stream(path):
        from shutil import copyfileobj
        from tempfile import TemporaryDirectory

        with TemporaryDirectory() as folder:
            yield (draft := Path(folder, name))
            with draft.open("rb") as written, _in_place(path) as stream:
                copyfileobj(written, stream.buffer)
        return
    target = Path(os.path.realpath(path))
    _DRAFTS.add(draft := target.with_name(name))
    with _naming(path):
        try:
            yield draft
            # Otherwise the new name could reach the disk before the content does.
            _sync(draft, os.O_WRONLY)
            with suppress(FileNotFoundError):
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            draft.replace(target)
            sync_folder(target.parent)
        finally:
            draft.unlink(missing_ok=True)
            _DRAFTS.remove(draft)


def remove_drafts() -> None:
    """Deletes half-written files, as a signal may come just before the `with` that would."""
    for draft in _DRAFTS:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def appending(path: Path) -> Iterator[TextIO]:
    """For an ordinary file. If the block fails, it is cut back to what it was."""
    size, written = path.stat().st_size if path.is_file() else 0, False
    try:
        with _naming(path):
            with path.open("a", encoding="utf-8") as file:
                yield file
            written = True
            _sync(path, os.O_WRONLY)
        if not size:
            sync_folder(path.resolve().parent)
    except BaseException as error:
        # Ctrl-C while the disk catches up is no reason to lose what is whole.
        kept = written and not isinstance(error, OSError)
        if not kept and path.is_file() and path.stat().st_size > size:
            os.truncate(path, size)
        raise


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


@contextmanager
def _in_place(path: str | os.PathLike[str]) -> Iterator[TextIO]:
    """A descriptor is used itself: to open its file anew would lose its position."""
    descriptor = descriptor_of(path)
    target, mode = (path, "a") if descriptor is None else (descriptor, "w")
    with (
        _naming(path),
        open(target, mode, encoding="utf-8", newline="", closefd=descriptor is None) as stream,
    ):
        yield cast(TextIO, stream)


def _descriptor_link(path: str | os.PathLike[str]) -> re.Match[str] | None:
    """Follows links only as far as a descriptor, where `realpath` would go on to its file."""
    folder, name = os.path.split(path)
    with suppress(OSError):
        for _ in range(MAX_LINKS):
            folder = os.path.realpath(folder)
            if link := re.fullmatch(_DESCRIPTOR, step := os.path.join(folder, name)):
                return link
            folder, name = os.path.split(os.path.join(folder, os.readlink(step)))
    return None


@contextmanager
def _naming(path: str | os.PathLike[str]) -> Iterator[None]:
    """An error names the file that was asked for, not a draft or a descriptor."""
    try:
        yield
    except OSError as error:
        error.filename, error.filename2 = os.fspath(path), None
        raise
