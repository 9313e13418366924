"""Makes tensors in many ways, and prints the type that each should be recorded with."""

import contextlib

import torch

KINDS = {
    "float64": "f64",
    "float32": "f32",
    "float16": "f16",
    "bfloat16": "bf16",
    "int64": "i64",
    "int32": "i32",
    "int16": "i16",
    "int8": "i8",
    "uint64": "u64",
    "uint32": "u32",
    "uint16": "u16",
    "uint8": "u8",
    "bool": "bool",
    "complex64": "c64",
    "complex128": "c128",
    "float8_e4m3fn": "f8e4m3",
    "float8_e5m2": "f8e5m2",
}


def expect(tensor):
    kind = KINDS[str(tensor.dtype).removeprefix("torch.")]
    print(f"{kind}[{','.join(map(str, tensor.shape))}]")
    return tensor


for index, name in enumerate(KINDS):
    if hasattr(torch, name):
        expect(torch.empty(300 + index, 400, dtype=getattr(torch, name)))
matrix = expect(torch.ones(201, 301))
expect(matrix @ matrix.T)
expect(matrix.T.to(torch.bfloat16))
expect(torch.cat([matrix, matrix]))
expect(torch.empty(2, 16, 33, 34, memory_format=torch.channels_last))
if torch.__version__ >= "2.2":
    expect(torch.empty(0, dtype=torch.int16).resize_(401, 402))
    expect(torch.add(matrix[:200], 1, out=torch.empty(0)))
    if torch.backends.mkldnn.is_available():
        expect(expect(torch.ones(203, 204)).to_mkldnn(torch.bfloat16))

# These stay untyped: gaps between the rows, no memory at all, too many dims, and a failure.
torch.empty_strided((150, 150), (300, 1))
torch.empty(151, 151, device="meta")
torch.UntypedStorage(151 * 151 * 4)
torch.empty((3,) * 13)
with contextlib.suppress(RuntimeError):
    torch.frombuffer(bytearray(4), dtype=torch.float32).resize_(152, 152)
torch.UntypedStorage(152 * 152 * 4)
