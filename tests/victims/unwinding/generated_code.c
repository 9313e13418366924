/* Allocates under generated code, which has no unwind tables and keeps anything at all in the
 * frame pointer. */
#include "victim.h"

/* void trampoline(void (*function)(void), uintptr_t frame_pointer) */
#ifdef __x86_64__
/* push %rbp; mov %rsi,%rbp; call *%rdi; pop %rbp; ret */
static const uint8_t code[] = {0x55, 0x48, 0x89, 0xf5, 0xff, 0xd7, 0x5d, 0xc3};
#else
/* stp x29,x30,[sp,-16]!; mov x29,x1; blr x0; ldp x29,x30,[sp],16; ret */
static const uint32_t code[] = {0xa9bf7bfd, 0xaa0103fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
#endif

static NOINLINE void under_generated_code(void)
{
    free(fill(malloc(BIG), SMALL, 1));
}

int main(void)
{
    char *page = map(3 * PAGE);
    memcpy(page, code, sizeof code);
    __builtin___clear_cache(page, page + sizeof code);
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
    void (*trampoline)(void (*)(void), uintptr_t) = (void (*)(void (*)(void), uintptr_t))page;

    /* A frame that is its own caller, which is there once and then is not. */
    uintptr_t *loop = (uintptr_t *)(page + PAGE);
    loop[0] = (uintptr_t)loop;
    loop[1] = (uintptr_t)page + sizeof code - 2;
    trampoline(under_generated_code, (uintptr_t)loop);
    CHECK(mprotect(loop, 2 * PAGE, PROT_NONE) == 0);

    uintptr_t on_stack[2] = {(uintptr_t)on_stack, (uintptr_t)page + sizeof code - 2};
    const uintptr_t frames[] = {0, 1, 4096, (uintptr_t)loop, (uintptr_t)on_stack, UINTPTR_MAX - 7};
    for (size_t i = 0; i < COUNT(frames); i++)
        trampoline(under_generated_code, frames[i]);
    /* Addresses that look like the stack's, up to and past its end. */
    for (size_t above = 0; above < BIG; above += 1000)
        trampoline(under_generated_code, (uintptr_t)on_stack + above);
}
