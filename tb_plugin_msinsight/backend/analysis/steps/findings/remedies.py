"""What to try, in the terms of the job's framework and device."""

from tb_plugin_msinsight.model.phrases import say
from tb_plugin_msinsight.model.profile import Profile


def for_input(profile: Profile) -> str:
    if profile.framework == "mindspore":
        return say(
            "Raise num_parallel_workers in the dataset and its map calls, with "
            "python_multiprocessing=True for Python code. Read MindRecord files from a local disk, "
            "and train with dataset_sink_mode=True."
        )
    if profile.single_process_loader:
        return say(
            "The DataLoader runs in the training process. Give it num_workers=4 or more and "
            "persistent_workers=True, and pin_memory=True when training on an accelerator."
        )
    if profile.framework == "pytorch":
        return say(
            "Raise the DataLoader's num_workers and prefetch_factor, and set "
            "persistent_workers=True. If the CPUs are already busy, lighten the transforms or "
            "read from a local disk."
        )
    return say("Load batches ahead in more workers, lighten the transforms or use a faster disk.")


def for_host(profile: Profile) -> str:
    if profile.framework == "mindspore":
        return say(
            "Compile the step with mindspore.jit or graph mode, use a larger batch, and keep "
            "asnumpy() and printing of tensors out of the step."
        )
    if profile.device == "npu":
        return say(
            "Use a larger batch and torch_npu's fused optimizers, set TASK_QUEUE_ENABLE=2, and "
            "keep .item() and .cpu() out of the step."
        )
    if profile.device == "gpu":
        return say(
            'Use a larger batch, a fused optimizer and torch.compile(mode="reduce-overhead"), and '
            "keep .item() and .cpu() out of the step."
        )
    return say("Look at the gaps in the timeline, then use a larger batch or compile the step.")


def for_communication(profile: Profile) -> str:
    if profile.framework == "mindspore":
        return say(
            "Fuse gradients into a few large messages with comm_fusion or "
            "all_reduce_fusion_config, so that they travel during the backward pass. Accumulate "
            "gradients or use a larger batch, and check the links between the devices."
        )
    if profile.framework == "pytorch":
        return say(
            "Tune DistributedDataParallel's bucket_cap_mb, so that gradients travel during the "
            "backward pass. Accumulate them under no_sync() or send them in 16 bits with "
            "register_comm_hook, and check the links between the devices."
        )
    return say(
        "Overlap communication with the backward pass, send larger messages or accumulate "
        "gradients, and check the links between the devices."
    )


def for_slow_rank(profile: Profile, cause: str) -> str:
    if cause == "data_us":
        return say("Check that rank's share of the data, its disk and its loader's workers.")
    if cause in ("free_us", "other_us"):
        return say(
            "Look for work that only this rank does, such as logging, evaluation or saving, and "
            "for other processes on its CPUs."
        )
    if profile.device in ("gpu", "npu"):
        return say(
            "Check whether it gets larger batches or longer sequences, and look at its device's "
            "clock, temperature and other users with {tool}.",
            tool="npu-smi info" if profile.device == "npu" else "nvidia-smi",
        )
    return say(
        "Check whether it gets larger batches or longer sequences, and whether other processes "
        "share its CPUs."
    )


def for_stages(profile: Profile) -> str:
    if profile.framework == "mindspore":
        return say("Move layers to the lighter stage through their cells' pipeline_stage.")
    return say("Move layers to the lighter stage, counting the embedding and the loss as layers.")


def for_update(profile: Profile) -> str:
    if profile.framework == "mindspore":
        return say(
            "Compile the update with mindspore.jit, and use sparse gradients for large embeddings. "
            "On several devices, start reducing earlier with all_reduce_fusion_config."
        )
    return say(
        "Give the optimizer fused=True or foreach=True, or accumulate gradients over several "
        "batches."
    )


def for_conversions(profile: Profile) -> str:
    if profile.framework == "mindspore":
        return say(
            "Keep neighbouring cells in one data type and layout: check amp_level and calls of "
            "to_float, astype and transpose."
        )
    if profile.device == "npu":
        return say(
            "Keep neighbouring layers in one data type and layout. Against TransData, try "
            "torch.npu.config.allow_internal_format = False."
        )
    return say(
        "Keep neighbouring layers in one data type and layout: put the whole forward pass under "
        "autocast, and try memory_format=torch.channels_last."
    )


def for_memory(profile: Profile) -> str:
    if profile.framework == "mindspore":
        return say("Use a smaller batch, Cell.recompute() or enable_parallel_optimizer=True.")
    return say(
        "Use a smaller batch or torch.utils.checkpoint. Against fragmentation, set "
        "{variable}=expandable_segments:True.",
        variable="PYTORCH_NPU_ALLOC_CONF" if profile.device == "npu" else "PYTORCH_CUDA_ALLOC_CONF",
    )
