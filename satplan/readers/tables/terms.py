"""Prolog terms and their unification."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from satplan.model.formulas import EQUALITY, Atom, Signature
from satplan.model.numeric import OPERATORS
from satplan.readers.numbers import number

LIST, BRACKETS = "[]", "()"
CHAIN = " "
"""Operands and arithmetic operators, in written order."""
DISEQUALITY = "\\="
COMPARISONS = ("<", "=<", ">", ">=", "=:=", "=\\=")
RELATIONS = frozenset({EQUALITY, DISEQUALITY, *COMPARISONS})
MAX_DEPTH = 50
MAX_LENGTH = 10_000
"""Unification can double a term's text at each of its levels."""


class TermTooLarge(Exception):
    """Its arguments are a message and a hint."""


class Term(NamedTuple):
    """A variable's name starts with `?`. Two terms are the same if their `text` is."""

    name: str
    args: tuple["Term", ...]
    text: str
    ground: bool
    depth: int
    token: int
    """Which token of its file it starts at."""

    @property
    def signature(self) -> Signature:
        return self.name, len(self.args)

    @property
    def is_variable(self) -> bool:
        return self.name[0] == "?"

    @property
    def is_list(self) -> bool:
        return self.name == LIST

    @property
    def is_pattern(self) -> bool:
        """Whether it is a compound term with a variable inside."""
        return bool(self.args) and not self.ground

    def __str__(self) -> str:
        """As its author would write it."""
        if self.ground:
            return self.text
        if self.is_variable:
            return self.name[1:].partition(" ")[0]
        return _spell(self.name, map(str, self.args))


Binding: TypeAlias = dict[str, Term]
"""No value holds a variable that is bound, so one substitution is enough."""


def leaf(name: str, token: int = 0) -> Term:
    return Term(name, (), name, name[0] != "?", 0, token)


def compound(name: str, args: tuple[Term, ...], token: int = 0) -> Term:
    if not args:
        return leaf(name, token)
    _, _, texts, grounds, depths, _ = zip(*args, strict=True)
    return Term(name, args, _spell(name, texts), all(grounds), max(depths) + 1, token)


def term_of(atom: Atom) -> Term:
    return compound(atom.name, tuple(map(leaf, atom.args)))


def atom_of(term: Term) -> Atom:
    """For a term without patterns among its arguments."""
    return Atom(term.name, tuple([arg.text for arg in term.args]))


def subterms(term: Term) -> Iterator[Term]:
    yield term
    for arg in term.args:
        yield from subterms(arg)


def operands(term: Term) -> Iterator[Term]:
    """The numbers, variables and function terms in a comparison, an effect or an expression."""
    for arg in term.args:
        if arg.name in (CHAIN, BRACKETS):
            yield from operands(arg)
        elif arg.name not in OPERATORS:
            yield arg


def function_terms(term: Term) -> list[Term]:
    return [each for each in operands(term) if not each.is_variable and number(each.text) is None]


def variables(terms: Iterable[Term]) -> dict[str, None]:
    """In order of appearance."""
    parts = (part for term in terms if not term.ground for part in subterms(term))
    return {part.name: None for part in parts if part.is_variable}


def substitute(term: Term, binding: Binding) -> Term:
    if term.ground or not binding:
        return term
    if not term.args:
        return binding.get(term.name, term)
    result = compound(term.name, tuple([substitute(arg, binding) for arg in term.args]), term.token)
    if result.depth > 2 * MAX_DEPTH or len(result.text) > MAX_LENGTH:
        message = f"a term grows past {MAX_LENGTH:,} characters or {2 * MAX_DEPTH} levels"
        raise TermTooLarge(message, "give large terms a name")
    return result


def apart(term: Term) -> Term:
    """With variables that no query has."""
    return substitute(term, {name: leaf(f"{name} apart") for name in variables([term])})


def unify(first: Term, second: Term, binding: Binding) -> Binding | None:
    """Extends a copy of `binding`. Where both sides are variables, that of `first` stays."""
    if first.text == second.text:
        return binding
    pending = [(first, second)]
    while pending:
        left, right = pending.pop()
        left, right = binding.get(left.name, left), binding.get(right.name, right)
        if left.text == right.text:
            continue
        if left.is_variable or right.is_variable:
            variable, value = (right, left) if right.is_variable else (left, right)
            step = {variable.name: substitute(value, binding)}
            if variable.name in variables(step.values()):
                return None
            binding = {name: substitute(old, step) for name, old in binding.items()} | step
        elif (left.ground and right.ground) or left.signature != right.signature:
            return None
        else:
            pending += zip(left.args, right.args, strict=True)
    return binding


def _spell(name: str, args: Iterable[str]) -> str:
    if name in (LIST, BRACKETS):
        return f"{name[0]}{','.join(args)}{name[1]}"
    if name == CHAIN or name in RELATIONS:
        return (name if name == CHAIN else f" {name} ").join(args)
    return f"{name}({','.join(args)})"


Value = TypeVar("Value")


class TermIndex(Generic[Value]):
    """Values filed under terms, which share no variables with the queries."""

    def __init__(self, items: Iterable[tuple[Term, Value]] = ()) -> None:
        self._items: list[tuple[Term, Value]] = []
        self._by_signature: dict[Signature | None, list[int]] = defaultdict(list)
        self._by_part: dict[tuple[str, int, str | None], list[int]] = defaultdict(list)
        for term, value in items:
            self.add(term, value)

    def add(self, term: Term, value: Value) -> None:
        place = len(self._items)
        self._items.append((term, value))
        # A variable matches every query, and is filed under no signature.
        self._by_signature[None if term.is_variable else term.signature].append(place)
        for position, part in enumerate((term, *term.args)):
            self._by_part[term.name, position, part.text if part.ground else None].append(place)

    def matches(self, query: Term, binding: Binding) -> Iterator[tuple[Value, Binding]]:
        """In the order in which they were added."""
        query = substitute(query, binding)
        for place in self._candidates(query):
            term, value = self._items[place]
            if (extended := unify(query, term, binding)) is not None:
                yield value, extended

    def solutions(self, queries: Sequence[Term], binding: Binding) -> Iterator[Binding]:
        """The bindings under which every query matches, in Prolog's order."""
        path = [iter([binding])]
        while path:
            found = next(path[-1], None)
            if found is None:
                path.pop()
            elif len(path) > len(queries):
                yield found
            else:
                path.append(each for _, each in self.matches(queries[len(path) - 1], found))

    def _candidates(self, query: Term) -> list[int]:
        fewest = self._by_signature.get(query.signature, [])
        for position, part in enumerate((query, *query.args)):
            if part.ground and len(fewest) > 1:
                same = self._by_part.get((query.name, position, part.text), [])
                unknown = self._by_part.get((query.name, position, None), [])
                if len(same) + len(unknown) < len(fewest):
                    fewest = same + unknown
        return sorted(fewest + self._by_signature[None])
