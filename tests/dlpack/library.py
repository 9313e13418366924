"""As much of libtarn as the DLPack tests need, through ctypes."""

import ctypes as c
import os

lib = c.CDLL(os.environ["LIBTARN"])
lib.tarn_status_text.restype = c.c_char_p
lib.tarn_kind_name.restype = c.c_char_p
lib.tarn_tensor_at.restype = c.c_void_p
lib.tarn_tensor_type.restype = c.c_void_p
lib.tarn_type_dims.restype = c.POINTER(c.c_int64)

api = c.pythonapi
api.PyCapsule_New.restype = c.py_object
api.PyCapsule_GetPointer.restype = c.c_void_p
api.PyCapsule_GetName.restype = c.c_char_p

F32 = 2
RECLAIMS, LENT = 5, 7
# A capsule keeps the pointer to its name, so these must live on.
VERSIONED, UNVERSIONED = b"dltensor_versioned", b"dltensor"
USED = {name: b"used_" + name for name in (VERSIONED, UNVERSIONED)}
SUFFIX = {VERSIONED: "", UNVERSIONED: "_unversioned"}


class TarnError(Exception):
    pass


class Options(c.Structure):
    _fields_ = (
        ("struct_size", c.c_size_t),
        ("element", c.c_int),
        ("heap", c.c_bool),
        ("pool", c.c_void_p),
        ("workspace", c.c_void_p),
        ("allocator", c.c_void_p),
    )


def call(name, *arguments):
    status = getattr(lib, "tarn_" + name)(*arguments)
    if status != 0:
        raise TarnError(lib.tarn_status_text(status).decode())


def create(name, *arguments):
    handle = c.c_void_p()
    call(name, *arguments, c.byref(handle))
    return handle


def int64s(values):
    return (c.c_int64 * len(values))(*values)


class Pool:
    def __init__(self):
        self.handle = create("pool_create", None)

    def tensor(self, *dims):
        """An f32 tensor that holds 0, 1, 2, ..."""
        made = create("type_create", F32, c.c_size_t(len(dims)), int64s(dims))
        options = Options(struct_size=c.sizeof(Options), pool=self.handle)
        tensor = Tensor(create("tensor_create", made, c.byref(options)))
        count = lib.tarn_type_count(made)
        lib.tarn_type_destroy(made)
        call("tensor_set", tensor.handle, (c.c_float * count)(*range(count)), c.c_size_t(count))
        return tensor

    def lent_and_reclaimed(self):
        return tuple(lib.tarn_pool_read(self.handle, figure) for figure in (LENT, RECLAIMS))


class Tensor:
    """Owns a tarn_tensor, and is a DLPack producer."""

    def __init__(self, handle):
        self.handle = handle

    def __del__(self):
        lib.tarn_tensor_destroy(self.handle)

    @classmethod
    def from_capsule(cls, capsule):
        capsule = c.py_object(capsule)
        name = api.PyCapsule_GetName(capsule)
        managed = c.c_void_p(api.PyCapsule_GetPointer(capsule, name))
        tensor = cls(create("dlpack_import" + SUFFIX[name], managed))
        api.PyCapsule_SetName(capsule, USED[name])
        return tensor

    @classmethod
    def of(cls, array):
        return cls.from_capsule(array.__dlpack__(max_version=(1, 0)))

    def capsule(self, name):
        """It has no destructor, so it must be consumed."""
        return api.PyCapsule_New(create("dlpack_export" + SUFFIX[name], self.handle), name, None)

    def __dlpack__(self, max_version=None, **_):
        return self.capsule(VERSIONED if max_version and max_version[0] >= 1 else UNVERSIONED)

    def __dlpack_device__(self):
        return (1, 0)

    def address(self, index=0):
        return lib.tarn_tensor_at(self.handle, c.c_size_t(index))

    def kind_and_dims(self):
        made = c.c_void_p(lib.tarn_tensor_type(self.handle))
        kind = lib.tarn_kind_name(lib.tarn_type_kind(made)).decode()
        return kind, tuple(lib.tarn_type_dims(made)[: lib.tarn_type_rank(made)])

    def view(self, origin, dims):
        rank = c.c_size_t(len(dims))
        return Tensor(create("tensor_view", self.handle, rank, int64s(origin), int64s(dims)))

    def clone(self):
        return Tensor(create("tensor_clone", self.handle))
