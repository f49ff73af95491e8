"""The rare records that PyTorch's own code builds: meshes, ONNX graphs and embeddings."""

from importlib import import_module
from types import SimpleNamespace
from typing import Any

from tb_plugin_msinsight.collector.values import as_array


def mesh_summary(tag: str, vertices: Any, colors: Any, faces: Any, config: Any) -> Any:
    given = {"vertices": vertices, "colors": colors, "faces": faces}
    parts = {name: each if each is None else as_array(each, name) for name, each in given.items()}
    return _torch_writer("add_mesh").mesh(tag, config_dict=config, **parts)


def onnx_graph(path: Any) -> Any:
    return _torch_writer("add_onnx_graph").load_onnx_graph(path)


class Projector:
    """Stands in for PyTorch's writer in its `add_embedding`, which writes files of its own."""

    def __init__(self, directory: str) -> None:
        self._directory = directory

    def add(self, mat: Any, label_img: Any, **options: Any) -> None:
        writer = _torch_writer("add_embedding").SummaryWriter
        self._encode = writer._encode
        if label_img is not None:
            options["label_img"] = import_module("torch").tensor(as_array(label_img, "label_img"))
        writer.add_embedding(self, as_array(mat, "mat"), **options)

    def _get_file_writer(self) -> SimpleNamespace:
        return SimpleNamespace(get_logdir=lambda: self._directory)


def _torch_writer(method: str) -> Any:
    try:
        return import_module("torch.utils.tensorboard.writer")
    except ImportError as error:
        raise ImportError(f"{method} needs PyTorch ({error}): pip install torch") from None
