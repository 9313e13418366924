/* A libtorch program, which prints the types that it should be recorded with. */
#if __has_include(<ATen/ops/empty.h>) /* the linter has no PyTorch */
#include <ATen/ops/empty.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/ones.h>
#include <cstdio>

int main()
{
    at::Tensor matrix = at::ones({201, 301});
    at::Tensor product = at::mm(matrix, matrix.t()).to(at::kBFloat16);
    at::empty({0}, at::kLong).resize_({101, 102});
    std::puts("f32[201,301]\nf32[201,201]\nbf16[201,201]\ni64[101,102]");
    return product.size(0) != 201;
}
#endif
