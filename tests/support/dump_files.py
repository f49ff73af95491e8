"""Dump folders written by hand, as msprobe lays them out."""

import json


def tensor(top=1.0, dtype="torch.float32", shape=(2, 3), **more):
    numbers = {"Max": top, "Min": -1.0, "Mean": 0.25, "Norm": 2.0}
    return {"type": "torch.Tensor", "dtype": dtype, "shape": list(shape), **numbers, **more}


def forward(given, made):
    return {"input_args": [given], "input_kwargs": {}, "output": [made]}


def layers(names=("fc1", "fc2", "fc3"), wrong_from=None):
    """A chain of modules. From the given position on, the outputs are others."""
    tops = [2.0 + n + (wrong_from is not None and n > wrong_from) for n in range(len(names) + 1)]
    return {
        f"Module.{name}.Linear.forward.0": forward(tensor(tops[n]), tensor(tops[n + 1]))
        for n, name in enumerate(names)
    }


def write_dump(root, data, place="step0/rank0", indent=1, **header):
    folder = root / place
    folder.mkdir(parents=True, exist_ok=True)
    head = {"task": "statistics", "level": "L0", "framework": "pytorch", "dump_data_dir": None}
    frames = ["File /job/train.py, line 7, in forward, \n x = self.fc(x)"]
    (folder / "construct.json").write_text(json.dumps(dict.fromkeys(data)))
    (folder / "stack.json").write_text(json.dumps({"0": [list(data), frames]}))
    (folder / "dump.json").write_text(json.dumps({**head, **header, "data": data}, indent=indent))
    return folder / "dump.json"
