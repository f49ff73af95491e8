import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from tb_plugin_msinsight.backend.analysis.precision.setup import compare_hparams, compare_packs
from tb_plugin_msinsight.collector import ConfigChecker
from tb_plugin_msinsight.formats.precision.commands import read_script
from tb_plugin_msinsight.formats.precision.pack_writing import Record, encode, store
from tb_plugin_msinsight.formats.precision.packs import read_pack
from tb_plugin_msinsight.formats.secrets import Redactor
from tb_plugin_msinsight.model import FormatError
from tb_plugin_msinsight.model.setup import TensorSketch
from tests.support.routes import client

STATIC = "hyperparameters/hyperparameters_static.json"


def write(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, str) else json.dumps(content))
    return str(path)


def keys(a, b):
    return [each.key for each in compare_packs(read_pack(str(a)), read_pack(str(b)))]


@pytest.mark.parametrize("case", ["config_torch", "config_mindspore"])
def test_samples_give_exactly_their_differences(samples, case):
    folder = samples / "precision" / case
    packs = [read_pack(str(folder / f"{side}.zip")) for side in "ab"]
    expected = json.loads((folder / "expected.json").read_text())["differences"]
    found = [(each.area, each.key, each.step, each.secret) for each in compare_packs(*packs)]
    assert sorted(found) == sorted(
        (each["kind"], each["name"], each.get("step"), each.get("secret", False))
        for each in expected
    )
    assert "not-a-real" not in repr(packs)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, "hunter2") for name in ["HF_TOKEN", "PGPASSWORD", "wandb.apiKey", "MYSQL_PWD"]),
        *((name, "hunter2") for name in ["OBS_SK", "STRIPE_KEY", "db-pass", "TOKEN_2"]),
        ("PIP_INDEX_URL", "https://me:p@ss/hunter2@example.org/simple"),
        ("SUDO_COMMAND", "python train.py --lr 1 --password hunter2 --epochs 2"),
        ("line", "run(['tool', '--api-key', 'hunter2'])"),
        ("line", "os.environ['HF_TOKEN'] = 'two words hunter2'"),
        ("options", '{"db": {"password": "hunter2"}}'),
        ("address", "https://example.org/x?a=1&access_token=hunter2"),
        ("START_API_TOKEN", "hunter2"),
        ("X", "git+https://hunter2@example.org/a"),
        ("X", "Server=a;Pwd=hunter2"),
        ("X", "--password '" + "long " * 50 + "hunter2'"),
        ("header", "Authorization: Bearer hunter2"),
        ("X", "ghp_" + "hunter2" * 5),
        ("X", "-----BEGIN RSA PRIVATE KEY-----\nhunter2"),
    ],
)
def test_secrets_are_masked(name, value):
    setting = Redactor().setting(name, value)
    assert setting.secret
    assert "hunter2" not in setting.text


def test_innocent_values_are_kept():
    values = {"TOKENIZERS_PARALLELISM": "false", "max_tokens": "204800", "eos_token": "</s>"}
    values |= {"pad_token_id": "128001", "PWD": "/home/me", "tokenizer": "gpt2", "sort_key": "len"}
    values |= {"SSH_AUTH_SOCK": "/tmp/agent", "num_key_value_heads": "8", "use_auth_token": "True"}
    values |= {"url": "http://example.org:8080/a@b", "command": "a.py --max-tokens 5 --task sk-1"}
    assert {name: each.text for name, each in Redactor(values).settings(values).items()} == values


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_a_script_is_read_as_the_shell_would(tmp_path, encoding, newline):
    text = """#!/bin/bash
    # don't: torchrun old.py --lr 9
    export LR=${LR:-3e-4}
    MODEL="--layers 2 \\
      --name 好"
    DATA=(
      --split "9, 1"  # it's (nearly) all
    )
    python -m pip install --upgrade x
    torchrun --nproc_per_node=2 train.py $MODEL "${DATA[@]}" \\
      --lr $LR --shift -1 --bf16 2>&1 | tee --append log
    """
    (tmp_path / "run.sh").write_text(text, encoding, newline=newline)
    script = read_script(str(tmp_path / "run.sh"))
    assert script.launcher == {"nproc_per_node": "2"}
    model = {"layers": "2", "name": "好", "split": "9, 1"}
    assert script.options == model | {"lr": "3e-4", "shift": "-1", "bf16": True}


def test_bad_members_cost_only_themselves(tmp_path):
    members = {"env": '{"A_TOKEN": "hunter2', "pip": "\ufeffnumpy=2\r\n", STATIC: " " * (8 << 20)}
    members |= {"random/rank0.json": {"f": 3}, "insight/rank0.json": {"version": 99}}
    pack = read_pack(write(tmp_path / "a.zip", members))
    assert pack.ranks[0].pip["numpy"].text == "2"
    assert sorted(note.split()[0] for note in pack.notes) == sorted(members.keys() - {"pip"})
    assert "hunter2" not in repr(pack)
    (tmp_path / "cut.zip").write_bytes((tmp_path / "a.zip").read_bytes()[:200])
    with pytest.raises(FormatError, match=r"cut\.zip: it is cut short"):
        read_pack(str(tmp_path / "cut.zip"))


def test_noise_comes_last_and_alone_is_no_difference(tmp_path):
    env = {"PWD": "/a", "EDITOR": "vi", "OMP_NUM_THREADS": "1"}
    a = write(tmp_path / "a.zip", {"env": env})
    assert keys(a, write(tmp_path / "b.zip", {"env": env | {"PWD": "/b", "SHLVL": "2"}})) == []
    other = write(tmp_path / "c.zip", {"env": dict.fromkeys(env, "x")})
    assert keys(a, other) == ["OMP_NUM_THREADS", "EDITOR", "PWD"]
    found = compare_hparams({"lr": "1e-2", "api_key": "abc"}, {"lr": 0.01, "api_key": "abd"})
    assert [(each.key, each.secret) for each in found] == [("api_key", True)]


def test_ours_pairs_with_msprobes(tmp_path):
    weight = {"max": 1.0, "min": -1.0, "mean": 1e-9, "norm": 2.0000002}
    members = {"env": {"A_TOKEN": "hunter2"}, STATIC: {"batch-size": "5", "lr": "0.1"}}
    theirs = write(
        tmp_path / "a.zip", members | {"weights/step0/rank0/weight.json": {"n.gamma": weight}}
    )
    settings = {"env": members["env"], "argparse": {"batch_size": 5, "lr": 0.2, "epochs": 3}}
    sketch = TensorSketch((1.0, -1.0, 0.0, 2.0), "float32[4]", "0")
    record = Record("pytorch", settings, weights={0: {"n.weight": sketch}})
    store(tmp_path / "b.zip", encode(record, 0, Redactor()), 0, 1)
    assert keys(theirs, tmp_path / "b.zip") == keys(tmp_path / "b.zip", theirs) == ["lr"]
    found = ConfigChecker.compare(theirs, tmp_path / "b.zip", tmp_path / "out")
    assert [(each["area"], each["key"]) for each in found] == [("hyperparameter", "lr")]
    assert json.loads((tmp_path / "out/result.json").read_text())["config"] == found


def test_ranks_share_a_zip_and_a_smaller_job_replaces_it(tmp_path):
    def save(rank, ranks=8):
        store(tmp_path / "a.zip", encode(Record("pytorch"), rank, Redactor()), rank, ranks)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(save, range(8)))
    assert list(read_pack(str(tmp_path / "a.zip")).ranks) == list(range(8))
    save(0, 1)
    assert list(read_pack(str(tmp_path / "a.zip")).ranks) == [0]


def test_routes_serve_packs_and_no_other_zip(tmp_path):
    for name in "ab":
        write(tmp_path / f"{name}.zip", {"env": {"A_TOKEN": f"hunter2{name}"}, "pip": "x=1"})
    write(tmp_path / "code.zip", {"env": "X=1", "train.py": ""})
    get = client(tmp_path).get
    assert [p["file"] for p in get("/api/precision/sources").json["packs"]] == ["a.zip", "b.zip"]
    alone = "/api/precision/setup/packs?b=.&b_file=b.zip"
    for address, names in ((alone, ["A_TOKEN", "x"]), (f"{alone}&a=.&a_file=a.zip", ["A_TOKEN"])):
        reply = get(address)
        assert [row["key"] for row in reply.json["rows"]] == names
        assert "hunter2" not in reply.text
    assert get(f"{alone}x").status_code == 404
