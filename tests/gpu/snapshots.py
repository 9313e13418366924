"""snapshots.py OWN EXPORTED: tarn's snapshot has what PyTorch's own has, and its tools take it."""

import pickle
import sys
from pathlib import Path

from torch.cuda import _memory_viz as viewer


def layout(snapshot):
    return sorted(
        (
            [segment[key] for key in ("address", "total_size", "allocated_size", "segment_type")],
            [(block["address"], block["size"], block["state"]) for block in segment["blocks"]],
        )
        for segment in snapshot["segments"]
    )


def trace(snapshot):
    kinds = ("alloc", "free_completed", "segment_alloc", "segment_free", "oom")
    return [
        (event["action"], event.get("addr") if event["action"] != "oom" else None)
        for event in snapshot["device_traces"][0]
        if event["action"] in kinds
    ]


own, exported = (pickle.loads(Path(name).read_bytes()) for name in sys.argv[1:])
assert layout(own) and layout(own) == layout(exported), (layout(own), layout(exported))
assert trace(own) and trace(own) == trace(exported), (trace(own), trace(exported))
assert "programs.py" in str(exported["segments"][0]["blocks"][0]["frames"])
assert "total_allocated" in viewer.segsum(exported)
assert "cudaMalloc" in viewer.trace(exported)
assert "<html>" in viewer.trace_plot(exported)
