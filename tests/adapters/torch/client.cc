/* A plug-in that uses the mock, and prints which copy served it. */
#include <stdexcept>

#include "mock.h"
#include "victim.h"

using namespace at::detail;

static c10::ArrayRef<long> pair(const long *values)
{
    c10::ArrayRef<long> array;
    array.data = values;
    array.length = 2;
    return array;
}

static void show(Tensor tensor)
{
    printf("%ld", tensor.data[0]);
    destroy(tensor);
}

extern "C" void infer(void)
{
    const long plain[] = {100, 200}, dense[] = {100, 300}, padded[] = {100, 250}, rows[] = {300, 1},
               refused[] = {100, 400};
    const auto type = c10::ScalarType::Float;
    show(empty_generic(pair(plain), nullptr, {77}, type, std::nullopt));
    show(empty_strided_generic(pair(dense), pair(rows), nullptr, {77}, type));
    show(empty_strided_generic(pair(padded), pair(rows), nullptr, {77}, type));
    try {
        empty_generic(pair(refused), nullptr, {77}, type, c10::MemoryFormat::Refused);
    } catch (const std::invalid_argument &) {
        use(refused[0] * refused[1] * sizeof(float));
    }
    puts("");
}
