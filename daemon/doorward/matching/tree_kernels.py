"""The tree's arrays, and the compiled code that reads them.

Faces spread over a hundred directions or more, so a dozen splits can rule out only part of a list
without losing hard probes. A search therefore narrows in three steps: the nodes' models choose the
leaves, sketches screen the subjects in them, and the few that remain are scored exactly.

A sketch holds the signs of a template in 512 fixed, scrambled directions. The share of bits in
which two sketches differ estimates the angle between their templates, from one cache line each.
"""

import heapq
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic
from numba.typed import List
from numpy.typing import NDArray

from doorward.arrays import Floats, Integers
from doorward.matching.linear import row_dot

Sketches = NDArray[np.uint64]

ROOT = 0
NO_NODE = -1
SKETCH_BITS = 512
_WORDS = SKETCH_BITS // 64
_FLIPS = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), 8 * SKETCH_BITS)
_PLACES = np.random.default_rng(1).permutation(SKETCH_BITS).astype(np.uint16)


class Leaf(NamedTuple):
    keys: Integers  # (n,)
    templates: Floats  # (n, d)
    sketches: Sketches  # (n, 8)


# Numba's own list, which a kernel takes without converting each item. Only kernels may touch
# it: its Python methods would be compiled anew at each start.
LeafList = list[Leaf]


@njit(cache=True)
def repeat_leaf(leaf: Leaf, count: int) -> LeafList:
    leaves: LeafList = List()
    for _ in range(count):
        leaves.append(leaf)
    return leaves


@njit(cache=True)
def copy_leaves(source: LeafList, target: LeafList) -> None:
    for node in range(len(source)):
        target[node] = source[node]


@njit(cache=True)
def put_leaf(leaves: LeafList, node: int, leaf: Leaf) -> None:
    leaves[node] = leaf


@njit(cache=True, nogil=True)
def sketch(templates: Floats) -> Sketches:
    """Scatter over 512 places with random signs, mix by a Hadamard transform, keep the signs."""
    sketches = np.zeros((len(templates), _WORDS), np.uint64)
    values, mixed = np.empty(SKETCH_BITS, np.float32), np.empty(SKETCH_BITS, np.float32)
    half = SKETCH_BITS // 2
    for row in range(len(templates)):
        values[:] = 0
        for index in range(templates.shape[1]):
            flipped = templates[row, index] * _FLIPS[index % len(_FLIPS)]
            values[_PLACES[index % SKETCH_BITS]] += flipped
        for _ in range(int(np.log2(SKETCH_BITS))):
            for index in range(half):
                mixed[index] = values[2 * index] + values[2 * index + 1]
                mixed[half + index] = values[2 * index] - values[2 * index + 1]
            values, mixed = mixed, values
        for word in range(_WORDS):
            bits = np.uint64(0)
            for bit in range(64):
                bits |= np.uint64(values[64 * word + bit] > 0) << np.uint64(bit)
            sketches[row, word] = bits
    return sketches


@intrinsic
def _differing_bits(_typing: Any, sketches: Any, row: Any, wanted: Any) -> Any:
    """The Hamming distance of sketches[row] from `wanted`, both contiguous.

    Written as one vector operation, since LLVM leaves a loop over eight words scalar.
    """
    words = ir.VectorType(ir.IntType(64), _WORDS)

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        def load(kind: Any, array: Any, index: Any) -> Any:
            data = context.make_array(kind)(context, builder, array).data
            address = builder.gep(data, [builder.mul(index, words.element(_WORDS))])
            return builder.load(builder.bitcast(address, words.as_pointer()), align=8)

        def call(name: str, result: Any, vector: Any) -> Any:
            kind = ir.FunctionType(result, [words])
            function = get_or_insert_function(builder.module, kind, f"llvm.{name}.v{_WORDS}i64")
            return builder.call(function, [vector])

        differing = builder.xor(
            load(sketches, values[0], values[1]), load(wanted, values[2], words.element(0))
        )
        return call("vector.reduce.add", words.element, call("ctpop", words, differing))

    return types.int64(sketches, types.int64, wanted), generate


@njit(cache=True, nogil=True)
def _likeliest_leaves(
    children: Integers,
    counts: Integers,
    weights: Floats,
    offsets: Floats,
    probe: Floats,
    reach: int,
) -> tuple[list[int], int, int]:
    """Leaves that hold `reach` subjects, how many they do hold, and the models evaluated.

    A path's cost is minus the sum of its log-sigmoid responses, so the queue yields the leaves
    in the order of the chance that the probe's subject is in them.
    """
    queue = [(0.0, ROOT)]
    found = []
    reached = evaluated = 0
    while queue and reached < reach:
        cost, node = queue[0]
        if children[node, 0] == NO_NODE:
            found.append(heapq.heappop(queue)[1])
            reached += counts[node]
            continue
        odds = float(row_dot(weights, node, probe) + offsets[node])  # Of the right side, as a log.
        evaluated += 1
        cost += np.log1p(np.exp(-abs(odds)))
        side = int(odds > 0)
        heapq.heapreplace(queue, (cost, children[node, side]))
        heapq.heappush(queue, (cost + abs(odds), children[node, 1 - side]))
    return found, reached, evaluated


@njit(cache=True, nogil=True)
def _screen(
    leaves: LeafList, nodes: list[int], reached: int, probe: Floats, keep: int
) -> tuple[Integers, Integers]:
    """The nodes and rows of the `keep` subjects whose sketches are nearest to the probe's."""
    wanted = sketch(probe.reshape(1, -1))[0]
    passed = np.empty((reached, 3), np.int32)  # Distance, node and row.
    tally = np.zeros(SKETCH_BITS + 2, np.int64)
    # The cutoff falls as nearer sketches turn up, until hardly any passes. `below` are under it.
    cutoff, below, count = SKETCH_BITS + 1, 0, 0
    for node in nodes:
        sketches = leaves[node].sketches
        for row in range(len(sketches)):
            distance: int = _differing_bits(sketches, row, wanted)  # type: ignore[call-arg]
            if distance < cutoff:
                passed[count, 0], passed[count, 1], passed[count, 2] = distance, node, row
                tally[distance] += 1
                count, below = count + 1, below + 1
                while below >= keep:
                    cutoff -= 1
                    below -= tally[cutoff]

    kept_nodes, kept_rows = np.empty(keep, np.int64), np.empty(keep, np.int64)
    kept, ties = 0, keep - below
    for place in range(count):
        if passed[place, 0] < cutoff or (passed[place, 0] == cutoff and ties > 0):
            ties -= passed[place, 0] == cutoff
            kept_nodes[kept], kept_rows[kept] = passed[place, 1], passed[place, 2]
            kept += 1
    return kept_nodes, kept_rows


@njit(cache=True, nogil=True)
def search(
    children: Integers,
    counts: Integers,
    weights: Floats,
    offsets: Floats,
    leaves: LeafList,
    probe: Floats,
    reach: int,
    rescored: int,
    limit: int,
) -> tuple[Integers, Floats, Floats, int]:
    """The best subjects' keys, similarities and templates, and the cost in dot products."""
    found, reached, evaluated = _likeliest_leaves(children, counts, weights, offsets, probe, reach)
    if rescored < reached:
        nodes, rows = _screen(leaves, found, reached, probe, rescored)
        # A sketch is charged as the share of a dot product that its size is of a template's.
        evaluated += reached * SKETCH_BITS // (32 * len(probe))
    else:
        nodes = np.array([node for node in found for _ in range(counts[node])])
        rows = np.array([row for node in found for row in range(counts[node])])
    similarities = np.empty(len(nodes), np.float32)
    for place in range(len(nodes)):
        similarities[place] = row_dot(leaves[nodes[place]].templates, rows[place], probe)

    best = np.argsort(-similarities)[:limit]
    keys, templates = np.empty(len(best), np.int64), np.empty((len(best), len(probe)), np.float32)
    for place, chosen in enumerate(best):
        leaf = leaves[nodes[chosen]]
        keys[place] = leaf.keys[rows[chosen]]
        for index in range(len(probe)):
            templates[place, index] = leaf.templates[rows[chosen], index]
    return keys, similarities[best], templates, evaluated + len(nodes)
