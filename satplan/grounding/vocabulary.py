"""Numbers for objects, and one integer key for every conceivable ground atom."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from satplan.grounding.bindings import Bindings
from satplan.grounding.rows import MANY_VALUES, Ints, integer_type
from satplan.model.formulas import ANY_OBJECT, Atom, Signature
from satplan.model.lifted import Model


class Vocabulary:
    """A key is its predicate's offset plus its arguments, read as digits in base `radix`.

    So a key is linear in the arguments, and one matrix product grounds many atoms at once.
    """

    def __init__(self, model: Model, signatures: Iterable[Signature]) -> None:
        self.objects = model.types[ANY_OBJECT]
        self.numbers = {name: number for number, name in enumerate(self.objects)}
        self.radix = max(len(self.objects), 2)
        self._signatures = list(signatures)
        self._starts = [0]
        for _, arity in self._signatures:
            self._starts.append(self._starts[-1] + self.radix**arity)
        self._offsets = dict(zip(self._signatures, self._starts, strict=False))
        self._type = integer_type(self._starts[-1])

    def __contains__(self, signature: Signature) -> bool:
        return signature in self._offsets

    def keys(self, atoms: Sequence[Atom], bindings: Bindings) -> Ints:
        """A row of keys for each atom, with a column for each binding."""
        numbers, radix, offsets = self.numbers, self.radix, self._offsets
        constants = []
        weights: dict[str, list[int]] = {}
        for row, (name, terms) in enumerate(atoms):
            constant, weight = offsets[name, len(terms)], 1
            for term in reversed(terms):
                if term in numbers:
                    constant += weight * numbers[term]
                elif term in weights:
                    weights[term][row] += weight
                else:
                    weights[term] = [0] * len(atoms)
                    weights[term][row] = weight
                weight *= radix
            constants.append(constant)
        keys: Ints = np.array(constants, self._type)[:, None].repeat(bindings.size, axis=1)
        for variable, column in weights.items():
            values = bindings.columns[variable]
            if bindings.size < MANY_VALUES:
                keys += np.array(column, self._type)[:, None] * values
                continue
            for row, weight in enumerate(column):
                if weight:
                    keys[row] += values.astype(self._type, copy=False) * weight
        return keys

    def cases(self, bindings: Bindings, names: Sequence[str]) -> tuple[list[dict[str, str]], Ints]:
        """The distinct values that these variables take, and which of them each row has."""
        keys = bindings.keys(names, self.radix)
        _, samples, case_of_row = np.unique(keys, return_index=True, return_inverse=True)
        columns = [[self.objects[n] for n in bindings.columns[v][samples].tolist()] for v in names]
        rows = zip(*columns, strict=True) if names else [()] * len(samples)
        return [dict(zip(names, row, strict=True)) for row in rows], case_of_row

    def split(self, ordered_keys: Ints) -> Iterator[tuple[Signature, list[Ints], int]]:
        """For each predicate among the keys: its argument columns, and how many keys it has."""
        cuts = ordered_keys.searchsorted(np.array(self._starts, self._type))
        for index in np.diff(cuts).nonzero()[0].tolist():
            digits = ordered_keys[cuts[index] : cuts[index + 1]] - self._starts[index]
            signature = self._signatures[index]
            columns = [
                (digits // self.radix**power % self.radix).astype(np.int64)
                for power in reversed(range(signature[1]))
            ]
            yield signature, columns, len(digits)

    def atom(self, key: int) -> Atom:
        index = bisect_right(self._starts, key) - 1
        name, arity = self._signatures[index]
        digits = key - self._starts[index]
        places = (digits // self.radix**power % self.radix for power in reversed(range(arity)))
        return Atom(name, tuple(self.objects[place] for place in places))
