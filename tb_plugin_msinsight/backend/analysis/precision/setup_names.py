"""What a setting's name says about it: whether it can change the numbers, or is mere noise."""

import re

from tb_plugin_msinsight.model.setup import Area

_NUMERIC_VARIABLES = re.compile(
    r"DETERMINIS|TF32|PRECISION|_NUM_THREADS|OVERFLOW|INF_NAN|FUSION|FP16|BF16|FP8|SEED$|"
    r"^(?:CUBLAS|CUDNN|TORCH_CUDNN|MKL|ONEDNN|DNNL|ATEN|NVTE|FLASH_ATTENTION|XLA|ACL|ACLNN)_|"
    r"^[NH]CCL_(?:ALGO|PROTO|NVLS|COLLNET|OP_EXPANSION)|^(?:WORLD_SIZE|RANK_SIZE|MS_WORKER_NUM)$|"
    r"^(?:MS_JIT|MS_ENABLE_GE|TORCHDYNAMO_DISABLE|TORCH_COMPILE_DISABLE|CLOSE_MATMUL_K_SHIFT)$"
)
_NOISY_VARIABLES = re.compile(
    r"_|(?:OLD)?PWD|SHLVL|HOST(?:NAME)?|HOME|USER(?:NAME)?|LOGNAME|MAIL|TE?MP(?:DIR)?|DISPLAY|STY|"
    r"COLUMNS|LINES|LS_COLORS|PS\d|WINDOW(?:ID)?|COLORTERM|JOURNAL_STREAM|PYTEST_CURRENT_TEST|"
    r"(?:TERM|SSH|TMUX|XDG|DBUS|VSCODE|SLURMD?|PBS|LSB|PMIX?|OMPI|TORCHELASTIC|KUBERNETES|GITHUB|CI|"
    r"RUNNER|__KMP_REGISTERED)(?:_.*)?|MASTER_ADDR|MS_SCHED_HOST|WANDB_SERVICE|.*_CACHE_DIR|"
    r".*_(?:P?PID|PORT|UUID|(?:JOB|RUN|SESSION|TASK|INVOCATION|POD|CONTAINER)_?(?:ID|NAME))"
)
_NUMERIC_PACKAGES = re.compile(
    r"(?:torch(?:vision|audio|ao|-npu)?|mindspore.*|mind(?:formers|speed|cv|nlp)|numpy|scipy|"
    r"nvidia-.*|.*triton.*|cuda-.*|mkl.*|apex|deepspeed|megatron.*|transformer-engine.*|"
    r"transformers|tokenizers|sentencepiece|accelerate|peft|trl|diffusers|timm|datasets|xformers|"
    r"flash-attn.*|bitsandbytes|(?:pytorch-)?lightning|pillow|opencv.*|albumentations)"
)
_NOISY_ARGUMENTS = re.compile(
    r"(?:.*\.)?(?:(?:out(?:put)?|log(?:s|ging)?|save|work|run|summary|tensorboard|dump|results?)"
    r"_?(?:dir|path|folder|file)|out(?:put)?|save|(?:run|exp(?:eriment)?|job)_(?:name|id)|"
    r"master_(?:port|addr)|rdzv_(?:id|endpoint)|timestamp)"
)
_BOOKKEEPING = re.compile(
    r"(?:^|[._])(?:wandb|tensorboard|verbose|quiet|progress|logging|report_to|profile|project|"
    r"(?:log|print|save|checkpoint)_(?:interval|every|freq|steps|level))(?:$|[._])"
)
_SEED = re.compile(r"(?:^|[._/])(?:seeds?|random_state)$")


def canonical(area: Area, name: str) -> str:
    """One spelling for `batch-size` and `batch_size`, or for `PyYAML` and `pyyaml`."""
    if area == "pip":
        return re.sub(r"[-_.]+", "-", name).lower()
    return name.replace("-", "_") if area == "hyperparameter" else name


def area_of(area: Area, name: str) -> Area:
    is_seed = area == "hyperparameter" and _SEED.search(canonical(area, name).lower())
    return "seed" if is_seed else area


def is_noise(area: Area, name: str) -> bool:
    if area == "env":
        return bool(_NOISY_VARIABLES.fullmatch(name)) and not _NUMERIC_VARIABLES.search(name)
    spelling = canonical(area, name).lower()
    return area == "hyperparameter" and bool(_NOISY_ARGUMENTS.fullmatch(spelling))


def affects_numbers(area: Area, name: str) -> bool:
    spelling = canonical(area, name)
    if area == "env":
        return bool(_NUMERIC_VARIABLES.search(name))
    if area == "pip":
        return bool(_NUMERIC_PACKAGES.fullmatch(spelling))
    return not (is_noise(area, name) or _BOOKKEEPING.search(spelling.lower()))
