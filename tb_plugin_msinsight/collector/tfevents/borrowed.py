"""The rare records that PyTorch's own code builds: meshes, ONNX graphs and embeddings."""

from importlib import import_module
from types import SimpleNamespace
from typing import Any

from tb_plugin_msinsight.collector.values import as_array


def mesh_summary(tag: str, vertices: Any, colors: Any, faces: Any, config: Any) -> Any:
    parts = _arrays(vertices=vertices, colors=colors, faces=faces)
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
        writer.add_embedding(self, **_arrays(mat=mat, label_img=label_img), **options)

    def _get_file_writer(self) -> SimpleNamespace:
        return SimpleNamespace(get_logdir=lambda: self._directory)


def _arrays(**values: Any) -> dict[str, Any]:
    return {name: each if each is None else as_array(each, name) for name, each in values.items()}


def _torch_writer(method: str) -> Any:
    try:
        return import_module("torch.utils.tensorboard.writer")
    except ImportError as error:
        raise ImportError(f"{method} needs PyTorch ({error}): pip install torch") from None
