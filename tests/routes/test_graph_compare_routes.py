"""The routes of the layer table and of comparisons."""

from tb_plugin_msinsight.backend.routes.graph import layers
from tests.support.nets import write_mlp
from tests.support.routes import client


def test_layers_are_sorted_before_they_are_paged(tmp_path, monkeypatch):
    monkeypatch.setattr(layers, "PAGE_SIZE", 2)
    write_mlp(tmp_path / "a")
    get = client(tmp_path).get
    pages = [get(f"/api/graph/layers?run=a&sort=-flops&start={n}").json for n in (0, 2)]
    assert [[row["name"] for row in p["layers"]] for p in pages] == [["fc1", "fc2"], ["act"]]
    assert get("/api/graph/layers?run=a&sort=colour").status_code == 400
    for stored in (0, 1):
        reply = get(f"/api/graph/overlay/flops?run=a&scopes=s0&stored={stored}").json
        assert sum(reply["channels"]["flops"].values()) == pages[0]["totals"]["flops"] == 1344


def test_a_removed_layer_is_marked_where_it_stood(tmp_path):
    write_mlp(tmp_path / "a", dropout=True)
    write_mlp(tmp_path / "b")
    get = client(tmp_path).get
    (cause,) = get("/api/graph/compare?run=b&other_run=a").json["causes"]
    assert (cause["status"], cause["name"]) == ("removed", "drop")
    *_, scope, before = get(f"/api/graph/locate?run=b&id=n{cause['near']}").json["path"]
    assert before["label"] == "act"
    marks = get(f"/api/graph/overlay/compare?run=b&other_run=a&scopes={scope['id']}").json
    assert {k: v for k, v in marks["channels"].items() if v} == {"removed": {before["id"]: 1}}
    assert get("/api/graph/compare?run=b&other_run=c").status_code == 404
