import json
import subprocess
import sys
from argparse import Namespace

from tensorboard.plugins.base_plugin import TBContext
from werkzeug.test import Client

from tb_plugin_msinsight.backend.plugin import InsightLoader
from tests.support.logs import ms_log, tf_log
from tests.support.servers import eventually, fetch, loaded_runs, tensorboard


def asker(logdir):
    plugin = InsightLoader().load(TBContext(logdir=str(logdir), flags=Namespace(reload_interval=0)))
    client = Client(plugin.get_plugin_apps()["/*"])
    return lambda path: client.get(f"/data/plugin/insight/{path}")


def test_exact_wildcard_and_unknown_paths(logdir):
    ask = asker(logdir)
    assert ask("api/runs").json["runs"] == []
    for path, hint in [("static/a.js", "no file 'a.js'"), ("a/b", "no route '/a/b'")]:
        assert ask(path).status_code == 404
        assert hint in ask(path).json["error"]


def test_a_broken_install_explains_itself(logdir, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "tb_plugin_msinsight.backend.routes", None)
    ask = asker(logdir)
    reply = ask("api/runs")
    assert reply.status_code == 500
    assert "ModuleNotFoundError" in reply.json["error"]
    assert reply.json["error"] in caplog.text
    chinese = ask("api/runs?lang=zh").json["error"]
    assert "无法启动" in chinese
    page = ask("index.js")
    assert (page.status_code, page.mimetype) == (200, "text/javascript")
    assert "export function render" in page.text
    assert json.dumps(chinese) in page.text


def test_the_entry_point_imports_nothing_else_of_ours():
    code = "import sys, tb_plugin_msinsight.backend.plugin; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    ours = {name.removeprefix("tb_plugin_msinsight") for name in modules if "msinsight." in name}
    assert ours == {"._lazy", ".backend", ".backend.plugin"}


def test_without_a_logdir_there_is_no_tab():
    assert InsightLoader().load(TBContext()) is None


def test_the_tab_is_the_only_active_one_and_follows_a_logdir_that_comes_later(home):
    with tensorboard("--logdir=~/later", "--reload_interval=0.1") as url:
        assert loaded_runs(url) == []
        ms_log(home / "later" / "train").scalar("loss", 1.0, 1)
        assert [run["name"] for run in eventually(lambda: loaded_runs(url))] == ["train"]
        tabs = json.loads(fetch(f"{url}data/plugins_listing"))
        assert [name for name, tab in tabs.items() if tab["enabled"]] == ["insight"]


def test_logdir_spec_names_the_runs(tmp_path):
    ms_log(tmp_path / "a" / "train").scalar("loss", 1.0, 1)
    tf_log(tmp_path / "b" / "train").scalar("loss", 1.0, 1)
    spec = f"--logdir_spec=old:{tmp_path / 'a'},new:{tmp_path / 'b'}"
    with tensorboard(spec, "--reload_interval=0") as url:
        assert {run["name"] for run in loaded_runs(url)} == {"old/train", "new/train"}
