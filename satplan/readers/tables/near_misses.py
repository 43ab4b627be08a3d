"""Names that a table writes just once, and that are one slip away from another of its names."""

from collections import Counter
from collections.abc import Iterator

from satplan.readers.report import counted
from satplan.readers.tables.entries import Entry, Table
from satplan.readers.tables.terms import Term, subterms

_SHORTEST = 3
_SHORTEST_WITH_A_WRONG_LETTER = 5
"""Below this, unrelated words often differ in one letter: `cat` and `hat`, `lamp` and `ramp`."""
_LONGEST = 60


def check_near_misses(table: Table) -> None:
    written = list(_written_terms(table))
    counts = Counter(term.name for term, _ in written)
    signatures = Counter(term.signature for term, _ in written if term.args)
    usual_arity = {name: arity for (name, arity), _ in reversed(signatures.most_common())}
    in_goal = {id(entry) for entry in table.entries["goal"]}
    suspects = [(term, entry) for term, entry in written if counts[term.name] == 1]
    neighbours: dict[str, list[str]] = {}
    for name in counts if suspects else ():
        for key in _keys(name):
            neighbours.setdefault(key, []).append(name)
    for term, entry in suspects:
        fewest = 1 if id(entry) in in_goal else 2
        others = (other for key in _keys(term.name) for other in neighbours[key][:50])
        meant = next((o for o in others if counts[o] >= fewest and _is_slip(term.name, o)), None)
        if meant:
            entry.script.warn(
                term, f"`{term.name}` is written only here", f"did you mean `{meant}`?"
            )
    for term, entry in written:
        arity = usual_arity.get(term.name)
        if signatures[term.signature] == 1 and signatures[term.name, arity or 0] > 1:
            message = f"only here does `{term.name}` have {counted(len(term.args), 'argument')}"
            entry.script.warn(term, message, f"elsewhere it has {arity}")


def _written_terms(table: Table) -> Iterator[tuple[Term, Entry]]:
    """An operator may share its name with a fact, so the operators' own names are left out."""
    for entry in table:
        inner = [
            arg for term in (*entry.subjects, *(g for g, _ in entry.body)) for arg in term.args
        ]
        for term in (*(fact for fact, _ in entry.literals), *inner):
            yield from ((part, entry) for part in subterms(term) if not part.is_variable)
    for entry in table.plain_facts:
        yield from ((part, entry) for arg in entry.term.args for part in subterms(arg))


def _keys(name: str) -> list[str]:
    """Names one slip apart share a key. Numbered names resemble each other on purpose."""
    if not _SHORTEST <= len(name) <= _LONGEST or name[-1].isdigit():
        return []
    return [name, *(name[:index] + name[index + 1 :] for index in range(len(name)))]


def _is_slip(word: str, other: str) -> bool:
    """For names that share a key: a letter more or less, two letters swapped, or a wrong one."""
    if len(word) != len(other):
        return True
    wrong = [index for index, letter in enumerate(word) if letter != other[index]]
    if len(wrong) == 1:
        is_label = word[wrong[0]].isdigit() or wrong[0] == len(word) - 1
        return len(word) >= _SHORTEST_WITH_A_WRONG_LETTER and not is_label
    return len(wrong) == 2 and sorted(word) == sorted(other)
