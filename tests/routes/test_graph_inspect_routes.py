import pytest

from tests.support.routes import client


@pytest.fixture(scope="module")
def ask(demo_logs):
    routes = client(demo_logs)
    return lambda name, **query: routes.get(
        f"/api/graph{name}", query_string={"run": "baseline", **query}
    )


def test_a_hit_leads_to_its_details_and_its_trace(ask):
    hit = ask("/search", q="fc2").json["hits"][0]
    details = ask("/details", id=hit["id"]).json
    assert (details["label"], details["values"]) == ("fc2", 97 * 48)
    scope = ask("").json["scopes"][-1]
    ids = {item["label"]: item["id"] for item in scope["items"]}
    channels = ask("/overlay/trace", id=hit["id"], scopes=scope["id"]).json["channels"]
    assert [
        [c for c, sums in channels.items() if ids[n] in sums] for n in ("fc1", "fc2", "fc3")
    ] == [
        ["upstream"],
        ["origin"],
        ["downstream"],
    ]


def test_bad_requests_say_why(ask):
    assert "regular expression" in ask("/search", q="fc(").json["error"]
    assert "'q' is missing" in ask("/search").json["error"]
    assert ask("/details", id="n9999").status_code == 404
    assert "upstream" in ask("/overlay/trace", id="n0", scopes="s0", direction="up").json["error"]
