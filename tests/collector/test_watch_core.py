import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest

from tb_plugin_msinsight.collector.intercept import intercept
from tb_plugin_msinsight.collector.watching.adapter import MAX_HISTOGRAM_VALUES, thinned
from tb_plugin_msinsight.collector.watching.arguments import batch_size
from tb_plugin_msinsight.collector.watching.cadence import Cadences


def served(cadence, steps):
    found = []
    for step in steps:
        if cadence.due(step):
            cadence.served(step)
            found.append(step)
    return found


def test_a_million_steps_stay_small():
    cadences = Cadences.of(0, None, None)
    steps = range(1, 1_000_001)
    assert len(served(cadences.totals, steps)) == 10_099
    assert len(served(cadences.layers, steps)) == 1_189
    assert len(served(cadences.histograms, steps)) == 121


def test_a_frequency_gives_the_first_step_and_its_multiples():
    cadences = Cadences.of(1003, 4, 0)
    assert served(cadences.totals, range(1004, 1014)) == [1004, 1008, 1012]
    assert served(cadences.histograms, range(1004, 1014)) == []


def test_thinning_visits_every_column():
    columns = np.broadcast_to(np.arange(1024, dtype=np.int16), (4096, 1024))
    kept = thinned(columns)
    assert kept.size <= MAX_HISTOGRAM_VALUES
    assert len(np.unique(kept)) == 1024


def test_the_batch_size_is_that_of_the_first_array():
    assert batch_size((("text", np.float32(1)), {"x": [np.zeros((7, 2))], "y": np.zeros(3)})) == 7
    assert batch_size(((), {})) == 0


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_interceptions_can_end_in_any_order(order):
    class Doubler:
        def __call__(self, x):
            return 2 * x

    original, seen, undos = Doubler.__call__, [], [ExitStack(), ExitStack()]
    watched = Doubler()
    for index, undo in enumerate(undos):

        def around(proceed, _, args, kwargs, index=index):
            seen.append(index)
            return proceed(*args, **kwargs)

        intercept(Doubler, lambda each: each is watched, around, undo)
    undos[order[0]].close()
    assert (watched(2), Doubler()(x=3), seen) == (4, 6, [order[1]])
    undos[order[1]].close()
    assert Doubler.__call__ is original


def test_watch_imports_no_framework_and_refuses_other_models(tmp_path):
    code = """
import sys
from tb_plugin_msinsight.collector import watch
try:
    watch(object(), None, sys.argv[1])
except TypeError as error:
    print(error)
print({"torch", "mindspore", "lightning", "transformers", "psutil"} & set(sys.modules))
"""
    out = subprocess.check_output([sys.executable, "-c", code, tmp_path / "run"], text=True)
    assert "model must be a torch.nn.Module or a mindspore.nn.Cell" in out
    assert out.endswith("set()\n")
    assert not (tmp_path / "run").exists()
