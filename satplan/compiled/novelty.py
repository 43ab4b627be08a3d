"""How new a state is among those that have come as far (Lipovetzky and Geffner).

Facts and pairs are remembered in a hashed bit table. A collision only makes a state look older.
"""

from satplan.compiled.layout import WORK, Array, Ground, Scratch, index, kernel
from satplan.compiled.states import SCRAMBLE

TABLE_WORDS = 1 << 20
FAMILIAR = 2
MAX_PAIRS = 4_000
"""Pairs looked at for one state, which keeps novelty cheaper than the estimates."""


@kernel
def first_sight(table: Array, group: int, first: int, second: int) -> bool:
    code = ((group * SCRAMBLE + first) * SCRAMBLE >> 20) + second
    word, bit = (code >> 6) & (len(table) - 1), 1 << (code & 63)
    unseen = table[word] & bit == 0
    table[word] |= bit
    return bool(unseen)


@kernel
def width(ground: Ground, scratch: Scratch, table: Array, group: int, parent: Array) -> int:
    """0 if the state has a fact that is new in its group, 1 for such a pair, else FAMILIAR."""
    facts, count, result = scratch.stack, 0, FAMILIAR
    for fact in range(ground.state_size):
        if scratch.truth[2 * fact]:
            facts[count] = fact
            count += 1
            if first_sight(table, group, ground.state_size, fact):
                result = 0
    pairs = 0
    for place in range(count):
        fact = index(facts[place])
        if pairs < MAX_PAIRS and not parent[fact >> 6] >> (fact & 63) & 1:
            pairs += count
            for other in facts[:count]:
                if first_sight(table, group, fact, index(other)):
                    result = min(result, 1)
    scratch.counters[WORK] += pairs // 2
    return result
