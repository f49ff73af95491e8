import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from tb_plugin_msinsight.backend.analysis import tensors
from tb_plugin_msinsight.backend.analysis.slicing import default_slice, parse_slice
from tb_plugin_msinsight.backend.analysis.tensors import Mark
from tb_plugin_msinsight.model import InsightError

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

quick = settings(derandomize=True, deadline=None, max_examples=150)
dtypes = st.sampled_from(["?", "i1", "u8", "i8", "f2", "f4", "f8"])


def spell(part):
    if isinstance(part, slice):
        return ":".join("" if n is None else str(n) for n in (part.start, part.stop, part.step))
    return "..." if part is ... else str(part)


@quick
@given(st.data(), npst.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=5))
def test_slices_mean_what_they_mean_to_numpy(data, shape):
    array = np.arange(np.prod(shape, dtype=int)).reshape(shape)
    index = data.draw(npst.basic_indices(shape))
    text = ", ".join(map(spell, index if isinstance(index, tuple) else (index,)))
    part = tensors.take(array, parse_slice(text, shape))
    np.testing.assert_array_equal(part, array[index], strict=True)
    rows, columns = tensors.table_shape(part)
    shown = [int(cell) for row in tensors.window(part, 0, 0, rows, columns) for cell in row]
    assert shown == part.ravel().tolist()


@quick
@given(st.text("0123456789-+:,. []x", max_size=12))
def test_any_text_is_a_slice_or_a_clear_error(text):
    try:
        assert len(parse_slice(text, (3, 4))) == 2
    except InsightError as error:
        assert "; " in str(error)  # noqa: PT017


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0, 0, 0", r"names 3 axes.*\[3, 4\] has 2; remove 1"),
        (":, 4", "Index 4 lies outside axis 1, whose size is 4; use -4 to 3"),
        ("::0", "step of 0"),
        ("..., ...", "only one"),
        ("1+1", "Axis 0 of the slice reads '1\\+1'"),
        (",1", "Axis 0 of the slice reads ''"),
        ("1:2:3:4", "a range such as"),
        ("9" * 5000, "a whole number"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_slice_says_what_to_write(text, message):
    with pytest.raises(InsightError, match=message):
        parse_slice(text, (3, 4))


def test_brackets_and_a_trailing_comma_are_accepted():
    assert parse_slice(" [ -1, ] ", (3, 4)) == (2, range(4))


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ((), ""),
        ((3, 4), ":, :"),
        ((32, 3, 8, 8), "0, 0, :, :"),
        ((64, 16, 1, 1), ":, :, 0, 0"),
        ((0, 3, 4), ":, :, :"),
    ],
)
def test_the_default_slice_is_the_first_matrix(shape, expected):
    assert default_slice(shape) == expected


@quick
@given(
    npst.arrays(dtypes, npst.array_shapes(min_dims=2, max_dims=2, max_side=9)),
    st.integers(1, 9),
    st.integers(1, 9),
)
def test_each_cell_of_a_heat_map_holds_its_blocks_extremes(array, rows, columns):
    found = tensors.heat_map(array, rows, columns)
    assert found.rows <= rows
    assert found.columns <= columns
    high = found.low if found.high is None else found.high
    covered = 0
    for cell, (row, column) in enumerate(np.ndindex(found.rows, found.columns)):
        below = array[row * found.block_rows :, column * found.block_columns :]
        block = below[: found.block_rows, : found.block_columns]
        covered += block.size
        finite = block[np.isfinite(block)]
        extremes = (finite.min(), finite.max()) if finite.size else (0, 0)
        assert (found.low[cell], high[cell]) == extremes
        marks = Mark(0 if found.marks is None else int(found.marks[cell]))
        assert [mark in marks for mark in Mark.__members__.values()] == [
            np.isnan(block).any(),
            (block == np.inf).any(),
            (block == -np.inf).any(),
            not finite.size,
        ]
    assert covered == array.size


@quick
@given(npst.arrays(dtypes | st.just("c16"), npst.array_shapes(min_dims=0, min_side=0)))
def test_statistics_account_for_every_value(array):
    found = tensors.statistics(array)
    finite = found.finite.counts.sum() if found.finite else 0
    assert finite + found.nan + found.pos_inf + found.neg_inf == found.count == array.size
    assert not found.finite or np.isfinite([found.finite.mean, found.finite.std]).all()


def test_statistics_agree_with_numpy_across_chunks():
    values = np.random.default_rng(1).normal(1e6, 3, 600_000)
    found = tensors.statistics(np.concatenate([values, [np.nan, -np.inf, -np.inf]]))
    assert (found.nan, found.pos_inf, found.neg_inf, found.first_nonfinite) == (1, 0, 2, 600_000)
    assert (found.finite.mean, found.finite.std) == pytest.approx((values.mean(), values.std()))
    assert found.finite.counts.tolist() == np.histogram(values, 40)[0].tolist()


def test_large_integers_stay_exact():
    array = np.array([0, 2**63 - 1, -(2**53) - 1])
    found = tensors.statistics(array)
    assert (found.zeros, found.finite.min_text) == (1, "-9007199254740993")
    assert tensors.window(array, 1, 0, 1, 5) == [["9223372036854775807"]]


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (np.array([0.1, np.nan, -np.inf], np.float32), ["0.1", "NaN", "-Inf"]),
        (np.array([True, False]), ["True", "False"]),
        (np.array([1 - 2j], np.complex64), ["1-2j"]),
        (
            np.array(["损失".encode(), b"\xff", "x" * 1001], object),
            ["损失", "\\xff", "x" * 1000 + "…"],
        ),
    ],
)
def test_cells_are_spelled_in_their_own_type(array, expected):
    assert tensors.window(array[None], 0, 0, 1, 9) == [expected]


@pytest.mark.parametrize(("item", "kind"), [("损失", "U"), (b"ab", "U"), (b"\xff", "S")])
def test_strings_become_a_type_that_needs_no_pickle(item, kind):
    plain = tensors.without_objects(np.array([[item]], object))
    assert (plain.dtype.kind, plain.shape) == (kind, (1, 1))
