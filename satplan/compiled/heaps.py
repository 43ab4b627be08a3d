"""A binary heap of (key, value) rows, least first. Row 0 holds its size."""

from satplan.compiled.kernels import Array, kernel


@kernel
def push(heap: Array, key: int, value: int) -> None:
    heap[0, 0] += 1
    place = heap[0, 0]
    while place > 1:
        above = place >> 1
        if heap[above, 0] < key or (heap[above, 0] == key and heap[above, 1] <= value):
            break
        heap[place, 0], heap[place, 1] = heap[above, 0], heap[above, 1]
        place = above
    heap[place, 0], heap[place, 1] = key, value


@kernel
def drop_least(heap: Array) -> None:
    """The least row is `heap[1]`."""
    size = heap[0, 0] - 1
    heap[0, 0] = size
    key, value = heap[size + 1, 0], heap[size + 1, 1]
    place = 1
    while 2 * place <= size:
        below = 2 * place
        if below < size and (
            heap[below + 1, 0] < heap[below, 0]
            or (heap[below + 1, 0] == heap[below, 0] and heap[below + 1, 1] < heap[below, 1])
        ):
            below += 1
        if key < heap[below, 0] or (key == heap[below, 0] and value <= heap[below, 1]):
            break
        heap[place, 0], heap[place, 1] = heap[below, 0], heap[below, 1]
        place = below
    heap[place, 0], heap[place, 1] = key, value
