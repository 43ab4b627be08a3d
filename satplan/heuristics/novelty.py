"""Novelty (Lipovetzky and Geffner): whether a state is the first of its group with a fact or pair.

It leads a search off plateaus without looking at the goal. Facts and pairs are remembered in a
hashed bit table, where a collision only makes a state look older. The value of a numeric variable
counts as a fact.
"""

import numpy as np

from satplan.compiled.kernels import Array, index, kernel
from satplan.compiled.layout import WORK, Buffers, FlatTask
from satplan.compiled.states import SCRAMBLE

TABLE_WORDS = 1 << 20
FAMILIAR = 2
MAX_PAIRS = 4_000
"""Pairs looked at for one state, which keeps novelty cheaper than the estimates."""
DE_BRUIJN = 0x03F79D71B4CB0A89
PLACES = np.argsort([DE_BRUIJN << place >> 58 & 63 for place in range(64)])
"""A lone bit times that number has top bits that tell its place."""


@kernel
def first_sight(table: Array, group: int, first: int, second: int) -> bool:
    code = ((group * SCRAMBLE + first) * SCRAMBLE >> 20) + second
    word, bit = (code >> 6) & (len(table) - 1), 1 << (code & 63)
    unseen = table[word] & bit == 0
    table[word] |= bit
    return bool(unseen)


@kernel
def novelty(
    task: FlatTask, buffers: Buffers, table: Array, group: int, row: Array, parent: Array
) -> int:
    """0 if the state has a fact that is new in its group, 1 for such a pair, else FAMILIAR."""
    facts, count, result = buffers.stack, 0, FAMILIAR
    for word in range(task.fact_words):
        bits = row[word]
        while bits:
            fact = 64 * word + PLACES[(bits & -bits) * DE_BRUIJN >> 58 & 63]
            bits &= bits - 1
            facts[count] = fact
            count += 1
            if first_sight(table, group, task.state_size, fact):
                result = 0
    pairs = 0
    for place in range(count):
        fact = index(facts[place])
        if pairs < MAX_PAIRS and not parent[fact >> 6] >> (fact & 63) & 1:
            pairs += count
            for other in facts[:count]:
                if first_sight(table, group, fact, index(other)):
                    result = min(result, 1)
    for word in range(task.fact_words, task.words):
        if row[word] != parent[word]:
            value = (row[word] >> 32 ^ row[word]) * SCRAMBLE + word
            if first_sight(table, group, value, task.state_size):
                result = 0
            for other in facts[: count if pairs < MAX_PAIRS else 0]:
                if first_sight(table, group, value, index(other)):
                    result = min(result, 1)
            pairs += count
    buffers.counters[WORK] += count + pairs // 2
    return result
