"""The loss over the plane in which a training moved most."""

import copy
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from tb_plugin_msinsight.collector.landscape.planes import principal_plane
from tb_plugin_msinsight.collector.mindspore.files import Files
from tb_plugin_msinsight.collector.notices import Notices
from tb_plugin_msinsight.demo.digits import Digits
from tb_plugin_msinsight.demo.network import cross_entropy
from tb_plugin_msinsight.demo.training import Job
from tb_plugin_msinsight.formats.mindspore.encode_landscape import landscape_event
from tb_plugin_msinsight.model.landscape import Landscape

_GRID = 21
_PICTURES = 256


def record_landscape(directory: Path, job: Job, train: Digits) -> None:
    network, batch = copy.copy(job.network), train.batch(np.random.default_rng(0), _PICTURES)
    *earlier, final = job.checkpoints.values()
    if (plane := principal_plane(final, list(final), earlier, str(directory))) is None:
        return

    def loss(x: float, y: float) -> float:
        network.weights = dict(plane.at(x, y))
        return cross_entropy(network.forward(batch)[-1], batch.labels)[0]

    xs, ys = np.linspace(*plane.x_range, _GRID), np.linspace(*plane.y_range, _GRID)
    landscape = Landscape(
        x=xs,
        y=ys,
        loss=np.array([[loss(x, y) for x in xs.tolist()] for y in ys.tolist()]),
        path=np.array([(x, y, loss(x, y)) for x, y in plane.path.tolist()]),
        intervals=tuple(job.checkpoints),
        end_point=(0.0, 0.0, loss(0, 0)),
        decomposition="PCA",
    )
    with closing(Files(str(directory), "events", None, Notices())) as files:
        event = landscape_event(f"landscape_{[0, job.step]}", landscape, time.time())
        files.summaries("_MS").write(event)
