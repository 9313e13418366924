"""Tensors between libtarn and the real NumPy and PyTorch. The argument names the class to run."""

import sys
import unittest
import weakref

import numpy
from library import UNVERSIONED, Pool, TarnError, Tensor


class Unversioned:
    """A producer from before DLPack 1.0."""

    def __init__(self, tensor):
        self.tensor = tensor

    def __dlpack__(self, **_):
        return self.tensor.capsule(UNVERSIONED)

    def __dlpack_device__(self):
        return (1, 0)


class NumPy(unittest.TestCase):
    def test_a_tensor_goes_there_and_back_and_is_freed_once(self):
        pool = Pool()
        tensor = pool.tensor(2, 3)
        address = tensor.address()
        array = numpy.from_dlpack(tensor)
        del tensor
        self.assertEqual(array.ctypes.data, address)
        array[1, 2] = 9
        back = Tensor.of(array)
        del array
        self.assertEqual(back.address(), address)
        self.assertEqual(numpy.from_dlpack(back).tolist(), [[0, 1, 2], [3, 4, 9]])
        self.assertEqual(pool.lent_and_reclaimed(), (1, 0))
        del back
        self.assertEqual(pool.lent_and_reclaimed(), (0, 1))

    def test_an_array_gets_its_one_reference_back(self):
        for arguments in ({}, {"max_version": (1, 0)}):
            array = numpy.arange(6.0)
            before = sys.getrefcount(array)
            tensor = Tensor.from_capsule(array.__dlpack__(**arguments))
            again = numpy.from_dlpack(tensor)
            del tensor
            self.assertEqual(again.ctypes.data, array.ctypes.data)
            self.assertEqual(sys.getrefcount(array), before + 1)
            del again
            self.assertEqual(sys.getrefcount(array), before)

    def test_a_view_goes_out_unversioned(self):
        pool = Pool()
        array = numpy.from_dlpack(Unversioned(pool.tensor(3, 4).view((1, 1), (2, 2))))
        self.assertEqual(array.tolist(), [[5, 6], [9, 10]])
        del array
        self.assertEqual(pool.lent_and_reclaimed(), (0, 1))

    def test_kinds_and_layouts_survive(self):
        kinds = {"f2": "f16", "f4": "f32", "f8": "f64", "c8": "c64", "c16": "c128", "?": "bool"}
        kinds |= {f"{sign}{size}": f"{sign}{8 * size}" for sign in "iu" for size in (1, 2, 4, 8)}
        for dtype, kind in kinds.items():
            whole = numpy.arange(24).astype(dtype).reshape(2, 3, 4)
            repeated = numpy.broadcast_to(whole[0, 0], (5, 4))
            for array in (whole.T, whole[::-1, 1:, ::-2], whole[1, 2, 3, ...], whole[:0], repeated):
                with self.subTest(dtype=dtype, shape=array.shape):
                    tensor = Tensor.of(array)
                    self.assertEqual(tensor.kind_and_dims(), (kind, array.shape))
                    self.assertEqual(tensor.address(), array.ctypes.data if array.size else None)
                    for result in map(numpy.from_dlpack, (tensor, tensor.clone())):
                        numpy.testing.assert_array_equal(result, array, strict=True)

    def test_a_read_only_array_stays_read_only(self):
        tensor = Tensor.of(numpy.frombuffer(b"abcd", "u1"))
        self.assertFalse(numpy.from_dlpack(tensor).flags.writeable)
        self.assertRaisesRegex(TarnError, "read-only", tensor.capsule, UNVERSIONED)

    def test_a_refused_array_is_freed_by_its_capsule(self):
        array = numpy.zeros(17, "u1")[1:].view("f4")
        alive = weakref.ref(array)
        capsule = array.__dlpack__()
        del array
        self.assertRaisesRegex(TarnError, "misaligned", Tensor.from_capsule, capsule)
        self.assertIsNotNone(alive())
        del capsule
        self.assertIsNone(alive())


class PyTorch(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.torch = __import__("torch")

    def test_a_tensor_goes_there_and_back_and_is_freed_once(self):
        for producer, arguments in ((lambda x: x, {"max_version": (1, 0)}), (Unversioned, {})):
            pool = Pool()
            tensor = pool.tensor(2, 3)
            address = tensor.address()
            theirs = self.torch.from_dlpack(producer(tensor))
            del tensor
            self.assertEqual(theirs.data_ptr(), address)
            theirs += 1
            back = Tensor.from_capsule(theirs.T.__dlpack__(**arguments))
            del theirs
            self.assertEqual(back.address(), address)
            self.assertEqual(numpy.from_dlpack(back).tolist(), [[1, 4], [2, 5], [3, 6]])
            self.assertEqual(pool.lent_and_reclaimed(), (1, 0))
            del back
            self.assertEqual(pool.lent_and_reclaimed(), (0, 1))

    def test_kinds_and_layouts_survive(self):
        torch = self.torch
        kinds = {
            torch.float16: "f16",
            torch.bfloat16: "bf16",
            torch.float8_e4m3fn: "f8e4m3",
            torch.float8_e5m2: "f8e5m2",
            torch.int64: "i64",
            torch.bool: "bool",
        }
        for dtype, kind in kinds.items():
            whole = torch.arange(24.0).reshape(1, 2, 3, 4).to(dtype)
            pixels = whole.contiguous(memory_format=torch.channels_last)
            for theirs in (pixels, whole[0, :, 1:, ::2], whole[0, 1, 2, 3], whole[:0]):
                with self.subTest(dtype=dtype, shape=theirs.shape):
                    tensor = Tensor.of(theirs)
                    self.assertEqual(tensor.kind_and_dims(), (kind, theirs.shape))
                    for result in map(torch.from_dlpack, (tensor, tensor.clone())):
                        self.assertEqual(result.dtype, dtype)
                        self.assertTrue(torch.equal(result.float(), theirs.float()))


if __name__ == "__main__":
    unittest.main()
