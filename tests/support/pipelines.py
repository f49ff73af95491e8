"""Lineage files with data pipelines, described as `mindspore.dataset.serialize` does."""

from tb_plugin_msinsight.formats.mindspore.encode_lineage import dataset_graph, lineage_event
from tests.support.logs import START, ms_log


def stage(name, *children, **arguments):
    return {"op_type": name, "children": list(children), **arguments}


def transform(name, **arguments):
    return {"tensor_op_name": name, "tensor_op_params": arguments or None}


def lineage_log(directory, *pipelines, second=0):
    log = ms_log(directory, f"events.out.events.summary.{1700000000 + second}.0.host_lineage")
    log.append(*(lineage_event(dataset_graph(each), START) for each in pipelines))
    return log


def zipped():
    """Two branches, with a sampler and a nested transform."""
    sampler = {"sampler_name": "RandomSampler", "replacement": False}
    flip = transform("RandomApply", prob=0.5, transforms=[transform("Resize", size=[8, 8])])
    images = stage(
        "Map",
        stage("MnistDataset", dataset_dir="/data/<b>数字", sampler=sampler),
        input_columns=["image"],
        operations=[transform("Resize", size=[32, 32]), flip, transform("HwcToChw")],
    )
    masks = stage(
        "Map",
        stage("GeneratorDataset"),
        input_columns=["mask"],
        operations=[transform("Resize", size=[16])],
    )
    return stage("Batch", stage("Zip", images, masks), batch_size=32, pad_info=None)
