import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tensorboard.compat.proto.event_pb2 import Event

from tb_plugin_msinsight.collector import pictures, values
from tb_plugin_msinsight.formats.scalarwire import ScalarEncoder, summary_event

near_powers = st.builds(lambda bits, off: 2**bits + off, st.integers(0, 62), st.integers(-1, 1))


@given(st.text(max_size=200), near_powers | st.integers(-(2**63), 2**63 - 1), st.floats())
def test_protobuf_reads_the_scalars_that_are_encoded_by_hand(tag, step, value):
    encoder = ScalarEncoder(2)
    payload = encoder.event(tag, step, 1.5, value)
    assert payload == encoder.event(tag, step, 1.5, value)
    assert payload == summary_event(step, 1.5, [encoder.value(tag, value)])
    event = Event.FromString(payload)
    assert (event.step, event.wall_time, event.summary.value[0].tag) == (step, 1.5, tag)
    with np.errstate(over="ignore"):
        np.testing.assert_equal(event.summary.value[0].simple_value, np.float32(value))


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (True, 1),
        (np.bool_(True), 1),
        (np.float16(0.5), 0.5),
        (np.array([[2]]), 2),
        ([3.0], 3),
        (Fraction(1, 4), 0.25),
        (-(10**400), -math.inf),
    ],
)
def test_anything_that_is_one_number_is_taken(value, expected):
    assert values.as_float(value, "loss") == expected


@pytest.mark.parametrize(
    ("value", "error"),
    [
        ("0.5", TypeError),
        (None, TypeError),
        (1j, TypeError),
        ([1, 2], ValueError),
        ([], ValueError),
    ],
)
def test_what_is_not_one_number_is_refused_by_name(value, error):
    with pytest.raises(error, match="loss must"):
        values.as_float(value, "loss")


@pytest.mark.parametrize("step", [1.5, math.nan, 2**63])
def test_steps_are_whole_and_fit(step):
    assert values.as_step(np.float32(3)) == 3
    with pytest.raises(ValueError, match="The step must"):
        values.as_step(step)


def test_a_file_in_the_way_of_the_directory_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(NotADirectoryError, match="file is a file"):
        values.as_directory(tmp_path / "file" / "run", "log_dir")


def test_a_batch_is_tiled_row_by_row():
    batch = np.arange(1, 6, dtype=np.uint8).reshape(5, 1, 1, 1).repeat(2, axis=2)
    assert pictures.tile(batch, 3)[..., 0].tolist() == [[1, 1, 2, 2, 3, 3], [4, 4, 5, 5, 0, 0]]
