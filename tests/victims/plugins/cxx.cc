// A C++ plug-in for hosts that have no C++ runtime of their own.
#include "victim.h"
#include <cxxabi.h>
#include <stdexcept>
#include <string>
#include <vector>

namespace
{
int unwound;
bool waiting;

// Allocates while the stack is being unwound.
struct guard {
    std::vector<char> held = std::vector<char>(BIG);
    ~guard()
    {
        use(BIG);
        unwound++;
    }
};

NOINLINE void throw_twice()
{
    guard outer;
    try {
        guard inner;
        throw std::runtime_error(std::string(BIG, 'x'));
    } catch (...) {
        use(BIG);
        throw;
    }
}

void *wait_for_cancel(void *)
{
    guard held;
    try {
        raise_flag(&waiting);
        for (;;)
            pause();
    } catch (abi::__forced_unwind &) {
        use(BIG);
        throw;
    }
}
} // namespace

extern "C" void throw_and_rethrow()
{
    unwound = 0;
    try {
        throw_twice();
    } catch (const std::runtime_error &error) {
        CHECK(holds(error.what(), BIG, 'x'));
    }
    CHECK(unwound == 2);
}

extern "C" void cancel_a_thread()
{
    unwound = 0;
    pthread_t thread = start_thread(wait_for_cancel, nullptr);
    WAIT_UNTIL(raised(&waiting));
    CHECK(pthread_cancel(thread) == 0 && join(thread) == PTHREAD_CANCELED && unwound == 1);
}

extern "C" void run_out_of_memory()
{
    CHECK(operator new(opaque(SIZE_MAX / 4), std::nothrow) == nullptr);
    try {
        CHECK(!operator new(opaque(SIZE_MAX / 4)) && !"reached");
    } catch (const std::bad_alloc &) {
        use(BIG);
    }
}

// The string grows inside libstdc++ and is freed by inlined code here.
extern "C" void use_containers()
{
    std::string text(BIG, 'x');
    text += text;
    std::vector<char> copy(text.begin(), text.end());
    CHECK(holds(copy.data(), 2 * BIG, 'x'));
}
