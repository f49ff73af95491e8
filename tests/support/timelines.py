"""A small GPU job's trace: four steps of a module, its operators, launches and kernels."""

import json


def write_gpu_trace(directory, python_frames=0):
    events = []

    def add(cat, name, tid, ts, dur, **args):
        pid = "GPU 0" if cat == "kernel" else "python"
        place = {"pid": pid, "tid": tid, "ts": ts, "dur": dur}
        events.append({"ph": "X", "cat": cat, "name": name, **place, "args": args})

    for depth in range(python_frames):
        add("python_function", f"train.py({depth}): run", 1, 0, 50_000 - depth)
    for step in range(4):
        start = step * 10_000
        add("user_annotation", f"ProfilerStep#{step}", 1, start, 10_000)
        add("user_annotation", "module: <b>编码</b>", 1, start + 100, 9000)
        for layer in range(3):
            at, link = start + 200 + layer * 3000, step * 3 + layer
            add("cpu_op", "aten::mm", 1, at, 1000, **{"Input Dims": [[2, 3], [3, 4]]})
            add("cuda_runtime", "cudaLaunchKernel", 1, at + 100, 300, correlation=link)
            add("kernel", "sgemm", "stream 7", at + 4000, 2000, correlation=link)
    path = directory / "host_1.1700000000000.pt.trace.json"
    path.write_text(json.dumps({"schemaVersion": 1, "traceEvents": events}))
