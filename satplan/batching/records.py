"""The results of a batch as JSON Lines, in a file that a later run takes up again."""

import json
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import fields
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, TextIO, TypeAlias, cast

from filelock import FileLock, Timeout

from satplan.model.request import Request
from satplan.model.source import InputError, TaskText
from satplan.render.files import appending, is_stream, replacing, writing
from satplan.runtime import cpu_time

Record: TypeAlias = dict[str, Any]
"""What `solve --json` prints, after the fields of a `heading`."""
Files: TypeAlias = tuple[str, ...]
Append: TypeAlias = Callable[[Iterable[Record]], None]

FORMAT, VERSION = "satplan-batch", 1
_OPENING = json.dumps({"format": FORMAT}).encode()[:-1]
_FIELDS = {"task": list, "options": dict, "status": str}


def heading(files: Iterable[str], task: TaskText | None, request: Request) -> Record:
    """All that a result depends on. The task is None if its files cannot be read."""
    settings = ((field, getattr(request, field.name)) for field in fields(request))
    texts = task and [source and source.text for source in (*task.sources, task.table)]
    return {
        "format": FORMAT,
        "version": VERSION,
        "task": list(files),
        "digest": texts and sha256(json.dumps(texts).encode()).hexdigest()[:32],
        "options": {field.name: value for field, value in settings if value != field.default},
    }


def settled(record: Record) -> bool:
    """Faults, and the machine's running short of memory or CPU time, may not happen again."""
    if record.get("reason") == cpu_time.REASON:
        return False
    if record["status"] == "out_of_memory":
        return "memory_limit" in record["options"]
    return record["status"] != "internal_error" and record.get("digest") is not None


def set_aside_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.old")


def append(path: Path, records: Iterable[Record]) -> None:
    with appending(path) as file:
        _write(file, records)


def _write(file: TextIO, records: Iterable[Record]) -> None:
    file.writelines(f"{json.dumps(record)}\n" for record in records)
    file.flush()


@contextmanager
def claimed(path: Path) -> Iterator[Append]:
    """Makes the file if need be, and keeps other batches from it. Raises `InputError`."""
    with ExitStack() as held:
        try:
            if is_stream(path):
                # It stays open, or the reader of a named pipe would leave after one result.
                add: Append = partial(_write, held.enter_context(writing(path)))
            else:
                add = partial(append, path)
                add(())
                # `resume` replaces the file, which would shed a lock of its own.
                target = path.resolve()
                held.enter_context(FileLock(target.with_name(f".{target.name}.lock"), timeout=0))
        except Timeout:
            hint = "wait until it ends, or name another file"
            raise InputError.saying("another batch is writing here", hint, str(path)) from None
        except OSError as error:
            message = f"the results cannot be written: {error.strerror}"
            raise InputError.saying(message, "name another file", str(path)) from None
        yield add


def resume(path: Path, outdated: Callable[[Record], bool]) -> tuple[dict[Files, Record], int]:
    """Leaves whole lines, at most one for each task. Gives them, and the number set aside."""
    if is_stream(path) or not path.is_file():
        return {}, 0
    records = list(_read(path))
    kept = {tuple(record["task"]): record for record in records if not outdated(record)}
    others = [record for record in records if kept.get(tuple(record["task"])) is not record]
    # A mistyped option must not cost the results of a long run.
    if others := list(filter(settled, others)):
        append(set_aside_path(path), others)
    with replacing(path) as draft:
        append(draft, kept.values())
    return kept, len(others)


def _read(path: Path) -> Iterator[Record]:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                if _torn(line) or not line.removeprefix(BOM_UTF8).strip():
                    continue
                record = None
            yield _checked(record, path, number)


def _torn(line: bytes) -> bool:
    """A kill can cut the last line anywhere, and a power cut can leave zeros after it."""
    start = line.rstrip(b"\0")[: len(_OPENING)]
    return not line.endswith(b"\n") and _OPENING.startswith(start)


def _checked(record: Any, path: Path, line: int) -> Record:
    ours = isinstance(record, dict) and record.get("format") == FORMAT
    whole = ours and all(isinstance(record.get(name), kind) for name, kind in _FIELDS.items())
    if ours and record.get("version") != VERSION:
        message = f"this result has format version {record.get('version')}, not {VERSION}"
        hint = "use the satplan that wrote it, or name another file"
    elif whole and all(isinstance(name, str) for name in record["task"]):
        return cast(Record, record)
    else:
        message = "this line is not a result of `satplan batch`, so the file is left as it is"
        hint = "name another file for the results, or delete the line"
    raise InputError.saying(message, hint, str(path), line)
