"""The indexing references that are more than one NumPy call, against other formulations."""

from itertools import pairwise, product
from typing import Any

import numpy as np
import pytest
from harness import catalog

from opgate.dtypes import Array
from opgate.oracle.accuracy import ByProperties


def run(name: str, *inputs: Any, **attrs: Any) -> Any:
    return catalog.operator(name).reference(*map(np.asarray, inputs), **attrs)


def lists(arrays: tuple[Array, ...]) -> list[Any]:
    return [one.tolist() for one in arrays]


def test_unique_values_keep_the_order_of_first_appearance() -> None:
    found = run("unique_with_counts", [2, 3, 3, 1, 5, 3])
    assert lists(found) == [[2, 3, 1, 5], [0, 1, 1, 2, 3, 1], [1, 3, 1, 1]]


def test_split_takes_whole_sequences() -> None:
    found = run("split_lod_tensor", range(10), [[False], [True], [False]], [0, 3, 9, 10])
    assert lists(found) == [[3, 4, 5, 6, 7, 8], [0, 1, 2, 9], [0, 6], [0, 3, 4]]


@pytest.mark.parametrize("chosen", list(product([False, True], repeat=4)))
def test_merge_undoes_split(chosen: tuple[bool, ...]) -> None:
    x, offsets, mask = [[1, 2], [3, 4], [5, 6]], [0, 2, 2, 3, 3], np.array(chosen)[:, None]
    if_true, if_false, *bounds = run("split_lod_tensor", x, mask, offsets)
    assert lists(run("merge_lod_tensor", if_true, if_false, mask, *bounds)) == [x, offsets]


def test_crf_decoding_finds_the_best_of_all_paths() -> None:
    rng = np.random.default_rng(0)
    emission, transition, offsets = rng.normal(size=(9, 3)), rng.normal(size=(5, 3)), [0, 1, 5, 9]

    def best(rows: Array) -> tuple[int, ...]:
        def score(path: tuple[int, ...]) -> Any:
            steps = sum(transition[a + 2, b] for a, b in pairwise(path))
            ends = transition[0, path[0]] + transition[1, path[-1]]
            return steps + ends + rows[range(len(rows)), path].sum()

        return max(product(range(3), repeat=len(rows)), key=score)

    want = [tag for start, end in pairwise(offsets) for tag in best(emission[start:end])]
    assert run("crf_decoding", emission, transition, offsets).tolist() == want


def test_crf_decoding_gives_zero_at_padding_even_where_the_label_is_zero() -> None:
    found = run("crf_decoding", np.zeros((1, 3, 2)), np.zeros((4, 2)), [2], [[0, 1, 0]])
    assert found.tolist() == [[1, 0, 0]]


def test_alignment_axis_places_the_operand_of_lower_rank() -> None:
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 3, 4, 5)), rng.normal(size=(3, 4))
    assert np.array_equal(run("less_aligned", x, y, axis=1), x < y[None, :, :, None])
    assert np.array_equal(run("less_aligned", y, x, axis=1), y[None, :, :, None] < x)


def test_index_conversions_agree_with_numpy() -> None:
    flat, by_axis = [22, 41, 37], np.unravel_index([22, 41, 37], (7, 6))
    for shape in [(7, 6), (-1, 6)]:
        assert np.array_equal(run("unravel_index", flat, shape=shape), by_axis)
        assert run("ravel_multi_index", by_axis, shape=shape).tolist() == flat


@pytest.mark.parametrize(
    ("name", "answer", "right"),
    [
        ("top_k_indices", [[1, 2, 0]], True),
        ("top_k_indices", [[2, 1, 0]], True),
        ("top_k_indices", [[1, 1, 0]], False),
        ("top_k_indices", [[0, 1, 2]], False),
        ("top_k_indices", [[1, 2, -4]], False),
        ("top_k", [[7, 7, 5], [2, 1, 0]], True),
        ("top_k", [[7, 7, 4], [2, 1, 0]], False),
        ("top_k_mask", [[1, 1, 1, 0]], True),
        ("top_k_mask", [[0, 1, 1, 1]], False),
        ("top_k_mask", [[1, 1, 1, 1]], False),
        ("top_k_mask", [[2, 1, 1, 0]], False),
    ],
)
def test_top_k_accepts_any_order_of_ties_and_nothing_else(
    name: str, answer: list[list[int]], right: bool
) -> None:
    op = catalog.operator(name)
    problem = op.problem(["int32"], [np.array([5, 7, 7, 1], np.int32)], {"k": 3})
    assert isinstance(op.accuracy, ByProperties)
    found = op.accuracy.properties(problem, list(map(np.array, answer)))
    assert all(np.all(one.found == one.want) for one in found) == right
