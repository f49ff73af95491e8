import pytest

from tests.support.routes import client


@pytest.fixture(scope="module")
def get(demo_logs):
    routes = client(demo_logs)
    return lambda path, **query: routes.get(path, query_string={"run": "baseline", **query})


def test_the_first_picture_comes_in_one_reply(get):
    assert len(get("/api/graphs").json["graphs"]) == 1
    outline = get("/api/graph").json
    assert [scope["id"] for scope in outline["scopes"]] == [outline["root"], *outline["open"]]
    layers = outline["scopes"][-1]["items"]
    assert [item["label"] for item in layers if item["parameters"]] == ["fc1", "fc2", "fc3"]
    assert outline["parameters"] == 145 * 96 + 97 * 48 + 49 * 10
    assert get("/api/graph/scopes", scopes=outline["open"][-1]).json["scopes"][0]["items"] == layers


def test_an_overlay_is_summed_over_scopes(get):
    outline = get("/api/graph").json
    sums = get("/api/graph/overlay/parameters", scopes=outline["root"]).json["channels"]
    assert sums == {"parameters": {outline["open"][0]: outline["parameters"]}}


def test_a_parameter_is_located_at_its_operator_unless_the_graph_is_as_stored(get):
    fc1 = next(i for i in get("/api/graph").json["scopes"][-1]["items"] if i["label"] == "fc1")
    weight = fc1["attached"][0]["id"]
    assert get("/api/graph/locate", id=weight).json["path"][-1]["id"] == fc1["id"]
    assert get("/api/graph/locate", id=weight, stored=1).json["path"][-1]["id"] == weight


@pytest.mark.parametrize(
    ("path", "query", "status"),
    [
        ("/api/graph", {"graph": "../other"}, 404),
        ("/api/graph", {"stored": "yes"}, 400),
        ("/api/graph/locate", {"id": "n999"}, 404),
        ("/api/graph/locate", {"id": "s-1"}, 404),
        ("/api/graph/scopes", {"scopes": "n0"}, 400),
    ],
)
def test_bad_requests_are_explained(get, path, query, status):
    reply = get(path, **query)
    assert (reply.status_code, list(reply.json)) == (status, ["error"])
