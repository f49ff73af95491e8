"""When a run began."""

from tb_plugin_msinsight.collector import SummaryWriter
from tests.support.routes import client


def test_a_run_was_created_at_its_earliest_record(tmp_path):
    for times in ([300.0, 200.0, 250.0], [400.0]):
        with SummaryWriter(tmp_path / "a") as writer:
            for step, time in enumerate(times):
                writer.add_scalar("loss", 1.0, step, walltime=time)
    (run,) = client(tmp_path).get("/api/runs").json["runs"]
    assert run["created"] == 200
