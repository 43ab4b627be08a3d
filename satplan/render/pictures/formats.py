"""A net written to a file, in the format that its suffix names."""

import json
import os
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from satplan.model.request import UsageError
from satplan.plans.schedule import Schedule
from satplan.render.files import is_stream, write_text
from satplan.render.nets import net_data

Chart: TypeAlias = Literal["pert", "gantt"]
Format: TypeAlias = Literal["svg", "html", "dot", "mmd", "json"]


def format_of(path: str | os.PathLike[str]) -> Format:
    """The format that a suffix names. A stream may have no suffix, and then gets JSON."""
    known: tuple[Format, ...] = get_args(Format)
    for name in known:
        if Path(path).suffix.lower() == f".{name}":
            return name
    if is_stream(path):
        return "json"
    raise UsageError(f"{os.fspath(path)!r} must end in one of .{', .'.join(known)}")


def net_as(schedule: Schedule, kind: Format, chart: Chart = "pert") -> str:
    """A net as the text of a file. `chart` chooses what an SVG shows."""
    for name, given, allowed in ("format", kind, Format), ("chart", chart, Chart):
        if given not in get_args(allowed):
            raise UsageError(f"the {name} must be one of {', '.join(get_args(allowed))}")
    if kind == "json":
        return json.dumps(net_data(schedule)) + "\n"
    from satplan.render.pictures import gantt, graphs, page, pert

    writers = {
        "svg": pert.pert_svg if chart == "pert" else gantt.gantt_svg,
        "html": page.page_html,
        "dot": graphs.dot_text,
        "mmd": graphs.mermaid_text,
    }
    return writers[kind](schedule)


def write_net(schedule: Schedule, path: str | os.PathLike[str], chart: Chart = "pert") -> None:
    write_text(path, net_as(schedule, format_of(path), chart))
