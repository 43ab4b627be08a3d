"""Runs tables without variables through the textbook's Prolog program, which is not shipped."""

import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

_QUERY = """
    get_time(T0), consult('table.pl'), initial(State), goal(Goal), get_time(T1),
    ( call_with_inference_limit(means_ends(State, Goal, Found, _), {limit}, Outcome)
      -> ( Outcome == inference_limit_exceeded -> Plan = endless ; Plan = Found )
      ;  Plan = none ),
    get_time(T2), Reading is T1 - T0, Solving is T2 - T1,
    format('~w ~w ~w~n', [Reading, Solving, Plan])
"""


class Answer(NamedTuple):
    reading: float
    solving: float
    finished: bool
    plan: tuple[str, ...] | None


def ask(program: Path, table: str, inferences: int, swipl: str = "swipl") -> Answer:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "table.pl").write_text(table, encoding="utf-8")
        query = _QUERY.format(limit=inferences)
        command = [swipl, "-q", "-g", query, "-t", "halt", str(program.resolve())]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    reading, solving, plan = done.stdout.split()
    actions = tuple(filter(None, plan[1:-1].split(","))) if plan[0] == "[" else None
    return Answer(float(reading), float(solving), plan != "endless", actions)


def table_text(
    rows: list[tuple[list[str], str]],
    operators: dict[str, tuple[list[str], list[str], list[str]]],
    initial: list[str],
    goal: list[str],
) -> str:
    """An operator is its preconditions, deletes and adds."""
    lines = [f"recommended([{','.join(facts)}],{operator})." for facts, operator in rows]
    for place, kind in enumerate(("precondition", "deletepostcondition", "addpostcondition")):
        lines += [f"{kind}({name},[{','.join(each[place])}])." for name, each in operators.items()]
    return "\n".join([*lines, f"initial([{','.join(initial)}]).", f"goal([{','.join(goal)}]).\n"])
