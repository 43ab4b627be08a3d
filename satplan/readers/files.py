"""From a path to a text."""

import os

from satplan.model.source import InputError, Source
from satplan.readers.report import Speller

MAX_FILE_BYTES = 64 << 20
"""Several times the largest competition file. Reading takes some 30 times a file's size."""


def read_source(path: str | os.PathLike[str]) -> Source:
    """Bytes that are not UTF-8 are replaced: comments may hold them, and names are refused."""
    name = os.fspath(path)
    if os.path.isdir(name):
        raise InputError.saying("this is a folder", "name a file inside it", name)
    try:
        with open(name, "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        raise InputError.saying("there is no such file", _neighbour_hint(name), name) from None
    except OSError as error:
        message = f"the file cannot be read: {error.strerror}"
        raise InputError.saying(message, "check its path and its permissions", name) from None
    if len(data) > MAX_FILE_BYTES:
        message = f"the file is larger than the limit of {MAX_FILE_BYTES >> 20} MB"
        raise InputError.saying(message, "state the task with variables, or split it", name)
    if b"\0" in data:
        hint = "unpack it if it is packed, or save it as UTF-8, not UTF-16"
        raise InputError.saying("the file is not UTF-8 text: it holds zero bytes", hint, name)
    return Source(name, data.decode("utf-8-sig", errors="replace"))


def _neighbour_hint(name: str) -> str:
    folder, base = os.path.split(name)
    try:
        nearest = Speller().nearest(base, os.listdir(folder or "."))
    except OSError:
        return f"check the folder `{folder}`"
    return f"did you mean `{os.path.join(folder, nearest)}`?" if nearest else "check the path"
