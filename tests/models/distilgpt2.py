"""`distilgpt2.py FOLDER WAY [REQUESTS]` adds 6 tokens to 16, and prints the time and the RSS.

WAY is `mapped`, `cloned`, `copied` (likewise, but the mapping stays), or `save` (as `saved`).
"""

import json
import statistics
import sys
import time
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM

folder, way, *rest = sys.argv[1:]
model = AutoModelForCausalLM.from_pretrained(folder)
if way == "save":
    model.save_pretrained("saved")
    sys.exit()
if way == "copied":
    left = model.state_dict()
if way in ("cloned", "copied"):
    for p in model.parameters():
        p.data = p.data.clone()

times, tokens = [], []
with torch.inference_mode():
    for _ in range(int(rest[0]) if rest else 20):
        start = time.perf_counter()
        given, cache = torch.arange(1000, 1016)[None], None
        for _ in range(6):
            out = model(given, past_key_values=cache, logits_to_keep=1)
            given, cache = out.logits.argmax(-1), out.past_key_values
            tokens.append(int(given))
        times.append(time.perf_counter() - start)
status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
memory = {key: int(status[key].split()[0]) >> 10 for key in ("RssAnon", "RssFile", "VmHWM")}
print(json.dumps({"ms": 1000 * statistics.median(times), "tokens": tokens[:6], **memory}))
