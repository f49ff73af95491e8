import pytest

from tb_plugin_msinsight import open_logdir
from tests.support.routes import client
from tests.support.valley import write_valley, write_valley_run

IMPORTANCE = "/api/hparams/importance?metric=loss"
SUGGESTIONS = "/api/hparams/suggestions?metric=loss"


def test_advice_follows_the_runs_and_the_goal(tmp_path):
    logs = open_logdir(write_valley(tmp_path))
    routes = client(logs)
    found = routes.get(IMPORTANCE).json
    assert (found["runs"], found["effects"][0]["name"]) == (14, "lr")
    assert 3e-4 < routes.get(SUGGESTIONS).json["suggestions"][0]["values"]["lr"] < 3e-3
    assert routes.get(SUGGESTIONS + "&goal=max").json["best"]["predicted"] == 5
    few = routes.post(IMPORTANCE, json={"runs": ["run00", "run01", "gone"]}).json
    assert (few["runs"], few["refusal"], few["effects"]) == (2, "few_runs", [])
    write_valley_run(tmp_path / "late", 1e-3, "new")
    logs.refresh()
    assert routes.get(IMPORTANCE).json["runs"] == 15


@pytest.mark.parametrize("body", [b"", b"[]", b'{"runs": "a"}', b'{"runs": [1]}', b"\xff"])
def test_a_bad_list_of_runs_is_explained(tmp_path, body):
    write_valley_run(tmp_path, 0.1, "a")
    reply = client(tmp_path).post(SUGGESTIONS, data=body)
    assert reply.status_code == 400
    assert "Send the runs as JSON" in reply.json["error"]


@pytest.mark.parametrize("metric", ["loss", "Loss", "Accuracy"])
def test_the_sample_sweep_is_explained_by_its_learning_rate(samples, metric):
    routes = client(samples / "mindspore" / "ms2.10_sweep")
    effects = routes.get(f"/api/hparams/importance?metric={metric}").json["effects"]
    shares = {effect["name"]: effect["share"] for effect in effects}
    assert shares.keys() == {
        "learning_rate",
        "batch_size",
        "optimizer",
        "hidden_units",
        "loader_tag",
    }
    assert shares["learning_rate"] > 0.5
    assert shares["loader_tag"] < 0.03
