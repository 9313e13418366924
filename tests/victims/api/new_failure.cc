// Every form of operator new runs the new_handler until it gives up, then throws or returns null.
#include "victim.h"
#include <new>

static int calls;

static void handler()
{
    // Real handlers free caches and log, so no lock may be held here.
    use(BIG);
    if (++calls == 3)
        std::set_new_handler(nullptr);
}

template <typename Form> static void fails(bool throws, Form form)
{
    calls = 0;
    std::set_new_handler(handler);
    try {
        CHECK(form() == nullptr && !throws);
    } catch (const std::bad_alloc &) {
        CHECK(throws);
    }
    CHECK(calls == 3);
}

int main()
{
    const size_t size = opaque(SIZE_MAX / 4);
    const std::align_val_t align{64};
    fails(true, [&] { return operator new(size); });
    fails(true, [&] { return operator new[](size); });
    fails(true, [&] { return operator new(size, align); });
    fails(true, [&] { return operator new[](size, align); });
    fails(false, [&] { return operator new(size, std::nothrow); });
    fails(false, [&] { return operator new[](size, std::nothrow); });
    fails(false, [&] { return operator new(size, align, std::nothrow); });
    fails(false, [&] { return operator new[](size, align, std::nothrow); });

    struct own_failure : std::bad_alloc {
    };
    std::set_new_handler([] { throw own_failure(); });
    CHECK(operator new(size, std::nothrow) == nullptr);
    try {
        CHECK(!operator new(size) && !"reached");
    } catch (const own_failure &) {
        use(BIG);
    }
}
