"""The writers. Their methods have the names and arguments of PyTorch's."""

import os
import platform
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tb_plugin_msinsight.collector.tfevents import borrowed, media
from tb_plugin_msinsight.collector.tfevents.settings import as_setting, flatten
from tb_plugin_msinsight.collector.tfevents.stream import Directory, EventStream, one_directory
from tb_plugin_msinsight.collector.tfevents.summaries import histogram
from tb_plugin_msinsight.collector.values import as_array, as_float, as_step, as_tag, framework_of
from tb_plugin_msinsight.formats.scalarwire import summary_event
from tb_plugin_msinsight.formats.tfevents import encode, hparams, wire


class FileWriter(EventStream):
    """Records one run into `logdir`. Values may be Python's, NumPy's, MindSpore's or PyTorch's."""

    _projector: borrowed.Projector | None = None
    _settings: Mapping[str, hparams.Setting] = {}

    def add_scalars(
        self,
        main_tag: str,
        tag_scalar_dict: Mapping[str, Any],
        global_step: Any = None,
        walltime: Any = None,
    ) -> None:
        """Curves for one chart: each is `main_tag` in a run of its own, `<main_tag>_<key>`."""
        prefix = as_tag(main_tag, "main_tag").replace("/", "_")
        stamp = self._stamp(global_step, walltime)
        for key, number in _numbers(tag_scalar_dict, "tag_scalar_dict").items():
            name = f"{prefix}_{key}"
            log = self._logs.get(name) or self._logs.setdefault(name, self._sub_log(name))
            log.write(wire.SCALARS.event(main_tag, *stamp, number))

    def add_histogram(
        self,
        tag: str,
        values: Any,
        global_step: Any = None,
        bins: Any = "tensorflow",
        walltime: Any = None,
        max_bins: int | None = None,
    ) -> None:
        self.add_summary(histogram(tag, values, bins, max_bins), global_step, walltime)

    def add_histogram_raw(
        self,
        tag: str,
        min: Any,  # noqa: A002 - PyTorch's names
        max: Any,  # noqa: A002
        num: Any,
        sum: Any,  # noqa: A002
        sum_squares: Any,
        bucket_limits: Any,
        bucket_counts: Any,
        global_step: Any = None,
        walltime: Any = None,
    ) -> None:
        """A histogram that is already counted. The limits are the buckets' right edges."""
        limits = as_array(bucket_limits, "bucket_limits").ravel().tolist()
        counts = as_array(bucket_counts, "bucket_counts").ravel().tolist()
        if len(limits) != len(counts):
            raise ValueError(f"{len(limits)} bucket_limits do not fit {len(counts)} bucket_counts.")
        stated = {"min": min, "max": max, "num": num, "sum": sum, "sum_squares": sum_squares}
        statistics: dict[str, Any] = _numbers(stated, "The statistics")
        histo = wire.Histo(bucket_limit=limits, bucket=counts, **statistics)
        self._add_value(wire.histogram_value(as_tag(tag), histo), global_step, walltime)

    def add_image(
        self,
        tag: str,
        img_tensor: Any,
        global_step: Any = None,
        walltime: Any = None,
        dataformats: str = "CHW",
    ) -> None:
        """Pixels run from 0 to 255 if they are uint8, and from 0 to 1 otherwise."""
        pixels = media.picture(img_tensor, dataformats, f"The image {tag!r}")
        self._add_value(media.picture_value(as_tag(tag), pixels), global_step, walltime)

    def add_images(
        self,
        tag: str,
        img_tensor: Any,
        global_step: Any = None,
        walltime: Any = None,
        dataformats: str = "NCHW",
    ) -> None:
        self.add_image(tag, img_tensor, global_step, walltime, dataformats)

    def add_image_with_boxes(
        self,
        tag: str,
        img_tensor: Any,
        box_tensor: Any,
        global_step: Any = None,
        walltime: Any = None,
        rescale: float = 1,
        dataformats: str = "CHW",
        labels: Sequence[str] | None = None,
    ) -> None:
        pixels = media.picture(img_tensor, dataformats, f"The image {tag!r}")
        pixels = media.with_boxes(pixels, box_tensor, labels, rescale)
        self.add_image(tag, pixels, global_step, walltime, "HWC")

    def add_figure(
        self,
        tag: str,
        figure: Any,
        global_step: Any = None,
        close: bool = True,
        walltime: Any = None,
    ) -> None:
        self.add_image(tag, media.rendered(figure, close), global_step, walltime, "HWC")

    def add_video(
        self,
        tag: str,
        vid_tensor: Any,
        global_step: Any = None,
        fps: float = 4,
        walltime: Any = None,
    ) -> None:
        self._add_value(media.film_value(as_tag(tag), vid_tensor, fps), global_step, walltime)

    def add_audio(
        self,
        tag: str,
        snd_tensor: Any,
        global_step: Any = None,
        sample_rate: int = 44100,
        walltime: Any = None,
    ) -> None:
        value = media.sound_value(as_tag(tag), snd_tensor, sample_rate)
        self._add_value(value, global_step, walltime)

    def add_text(
        self, tag: str, text_string: str, global_step: Any = None, walltime: Any = None
    ) -> None:
        """Markdown, under the tag `<tag>/text_summary`."""
        if not isinstance(text_string, str):
            raise TypeError(f"The text {tag!r} must be a str, not a {type(text_string).__name__}.")
        text = np.array([text_string], object)
        value = encode.tensor_value(f"{as_tag(tag)}/text_summary", text, b"text")
        self._add_value(value, global_step, walltime)

    def add_tensor(
        self, tag: str, tensor: Any, global_step: Any = None, walltime: Any = None
    ) -> None:
        self._add_value(media.tensor_value(as_tag(tag), tensor), global_step, walltime)

    def add_pr_curve(
        self,
        tag: str,
        labels: Any,
        predictions: Any,
        global_step: Any = None,
        num_thresholds: int = 127,
        weights: Any = None,
        walltime: Any = None,
    ) -> None:
        rows = media.pr_curve(labels, predictions, num_thresholds, weights)
        self._add_value(encode.pr_curve_value(as_tag(tag), rows), global_step, walltime)

    def add_pr_curve_raw(
        self,
        tag: str,
        true_positive_counts: Any,
        false_positive_counts: Any,
        true_negative_counts: Any,
        false_negative_counts: Any,
        precision: Any,
        recall: Any,
        global_step: Any = None,
        num_thresholds: int = 127,
        weights: Any = None,
        walltime: Any = None,
    ) -> None:
        """The rows' length is the number of thresholds, and weights are already in the counts."""
        positives = true_positive_counts, false_positive_counts
        negatives = true_negative_counts, false_negative_counts
        rows = as_array([*positives, *negatives, precision, recall], f"The curve {tag!r}")
        value = encode.pr_curve_value(as_tag(tag), rows.reshape(6, -1))
        self._add_value(value, global_step, walltime)

    def add_custom_scalars(self, layout: encode.ChartLayout) -> None:
        try:
            value = encode.chart_layout_value(layout)
        except (AttributeError, TypeError, ValueError):
            raise ValueError(
                'The layout must be {category: {title: ["Multiline", tags]}}, or have '
                '["Margin", [value, lower, upper]] for a chart.'
            ) from None
        self._add_value(value)

    def add_custom_scalars_multilinechart(
        self, tags: Sequence[str], category: str = "default", title: str = "untitled"
    ) -> None:
        self.add_custom_scalars({category: {title: ("Multiline", tags)}})

    def add_custom_scalars_marginchart(
        self, tags: Sequence[str], category: str = "default", title: str = "untitled"
    ) -> None:
        self.add_custom_scalars({category: {title: ("Margin", tags)}})

    def add_hparams(
        self,
        hparam_dict: Mapping[str, Any],
        metric_dict: Mapping[str, Any],
        hparam_domain_discrete: Mapping[str, Sequence[Any]] | None = None,
        run_name: str | None = None,
        global_step: Any = None,
    ) -> None:
        """One trial, in the sub-directory `run_name`: by default the time, and "." for none."""
        given = flatten(hparam_dict)
        settings = {name: as_setting(value) for name, value in given.items() if value is not None}
        metrics = _numbers(metric_dict, "metric_dict")
        domains = {}
        for name, choices in (hparam_domain_discrete or {}).items():
            if name not in given or not isinstance(choices, list | tuple):
                raise TypeError(f"hparam_domain_discrete[{name!r}] must list an hparam's values.")
            domains[name] = [as_setting(choice) for choice in choices]
        stamp = self._stamp(global_step, None)
        values = [
            hparams.experiment_value(settings, metrics, domains),
            hparams.session_start_value(settings),
            hparams.session_end_value(),
            *(wire.SCALARS.value(tag, number) for tag, number in metrics.items()),
        ]
        self._add_to_run(run_name or str(time.time()), [summary_event(*stamp, [v]) for v in values])

    def log_hparams(self, hparam_dict: Any) -> None:
        """Hyperparameters of this very run, whose scalars are then its metrics. Calls add up."""
        added = {name: as_setting(value) for name, value in flatten(hparam_dict).items()}
        self._settings = {**self._settings, **added}
        self._add_value(hparams.session_start_value(self._settings))

    def add_graph(
        self,
        model: Any,
        input_to_model: Any = None,
        verbose: bool = False,
        use_strict_trace: bool = True,
    ) -> None:
        """Watches one forward pass of a PyTorch module, and leaves the module as it was.

        The input is a tensor, a tuple of arguments or a dict of keyword arguments. Nothing is
        traced, so the last two options have nothing to change.
        """
        framework = framework_of(model)
        if framework == "torch":
            from tb_plugin_msinsight.collector.pytorch.graphs import graph_def, split_input

            self.add_graph_def(graph_def(model, *split_input(model, input_to_model)))
        elif framework == "mindspore":
            raise TypeError(
                "An event file cannot hold a MindSpore cell's graph. Record it with "
                'SummaryRecord(logdir).add_value("graph", "net", cell), SummaryCollector or watch.'
            )
        elif isinstance(model, bytes) or type(model).__name__ == "GraphDef":
            self.add_graph_def(model)
        else:
            raise TypeError(f"model must be a PyTorch module, not a {type(model).__name__}.")

    def add_onnx_graph(self, prototxt: Any) -> None:
        self.add_graph_def(borrowed.onnx_graph(prototxt))

    def add_mesh(
        self,
        tag: str,
        vertices: Any,
        colors: Any = None,
        faces: Any = None,
        config_dict: Mapping[str, Any] | None = None,
        global_step: Any = None,
        walltime: Any = None,
    ) -> None:
        summary = borrowed.mesh_summary(as_tag(tag), vertices, colors, faces, config_dict)
        self.add_summary(summary, global_step, walltime)

    def add_embedding(
        self,
        mat: Any,
        metadata: Any = None,
        label_img: Any = None,
        global_step: Any = None,
        tag: str = "default",
        metadata_header: Sequence[str] | None = None,
    ) -> None:
        self._projector = self._projector or borrowed.Projector(self._directory)
        options = {"metadata": metadata, "metadata_header": metadata_header, "tag": as_tag(tag)}
        try:
            self._projector.add(mat, label_img, global_step=self._step(global_step), **options)
        except OSError as error:
            self._lost += 1
            self._notices.warn("disk", f"cannot write an embedding ({error}). Training goes on.")


class SummaryWriter(FileWriter):
    """A drop-in for `torch.utils.tensorboard.SummaryWriter`."""

    def __init__(
        self,
        log_dir: Directory | None = None,
        comment: str = "",
        purge_step: int | None = None,
        max_queue: int = 10,
        flush_secs: float = 120,
        filename_suffix: str = "",
        *,
        logdir: Directory | None = None,
        max_file_size: int | None = None,
    ) -> None:
        """`purge_step` says that this run replaces what `log_dir` holds from that step on."""
        directory = one_directory(log_dir, logdir)
        if directory is None or directory == "":
            name = f"{time.strftime('%b%d_%H-%M-%S')}_{platform.node()}{comment}"
            directory = os.path.join("runs", name)
        self.purge_step = None if purge_step is None else as_step(purge_step, "purge_step")
        super().__init__(
            directory, max_queue, flush_secs, filename_suffix, max_file_size=max_file_size
        )
        if self.purge_step is not None:
            self._write(encode.restart_event(self.purge_step, time.time()))

    def _get_file_writer(self) -> FileWriter:
        """Lightning, and many scripts, reach for `add_summary` through this or `file_writer`."""
        return self

    file_writer = property(_get_file_writer)


def _numbers(values: Any, what: str) -> dict[str, float]:
    if not isinstance(values, Mapping):
        raise TypeError(f"{what} must be a dict, not a {type(values).__name__}.")
    return {str(key): as_float(value, f"{what}[{key!r}]") for key, value in values.items()}
