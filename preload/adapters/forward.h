/* Hooks for C++ functions whose parameters C cannot spell. The arguments travel as words, in the
 * order of the integer registers and then of the stack, and reach the real function unchanged. So
 * a wrong idea of the parameters cannot harm the call, as long as none is a floating-point number
 * and they take at most FORWARD_WORDS words. */
#pragma once

#include "adapters/hook.h"
#include "os/sys.h"

#define FORWARD_WORDS 12

struct forward_result {
    uintptr_t first, second;
};

struct forward {
    uintptr_t words[FORWARD_WORDS];
    bool returns_object;
    struct hook_target target;
    struct forward_result result;
};

#define FORWARD_PARAMETERS                                                              \
    uintptr_t w0, uintptr_t w1, uintptr_t w2, uintptr_t w3, uintptr_t w4, uintptr_t w5, \
        uintptr_t w6, uintptr_t w7, uintptr_t w8, uintptr_t w9, uintptr_t w10, uintptr_t w11
typedef struct forward_result forward_function(FORWARD_PARAMETERS);

/* Makes the call of a struct forward. Its type suits adapter_run_typed and adapter_run_cycle. */
void forward_call(void *context);

#define FORWARD_WORD_LIST w0, w1, w2, w3, w4, w5, w6, w7, w8, w9, w10, w11

/* The empty asm forbids a tail call, which would write the words back to the stack, where the last
 * ones are not arguments but the caller's own. */
#define FORWARD_BODY(name, mangled, recognise, handler, object, passes)                            \
    struct forward_result name(FORWARD_PARAMETERS)                                                 \
    {                                                                                              \
        static struct hook hook = {.symbol = (mangled), .on_resolve = (recognise)};                \
        forward_function *plain = (passes) ? hook_peek(&hook, __builtin_return_address(0)) : NULL; \
        if (plain != NULL) {                                                                       \
            struct forward_result result = plain(FORWARD_WORD_LIST);                               \
            __asm__ volatile("");                                                                  \
            return result;                                                                         \
        }                                                                                          \
        struct forward call = {{FORWARD_WORD_LIST}, (object), HOOK_RESOLVE(&hook), {0, 0}};        \
        if (call.target.function == NULL)                                                          \
            hook_fail(&hook);                                                                      \
        handler(&call);                                                                            \
        return call.result;                                                                        \
    }

/* Exports `mangled`. Its `handler` gets a struct forward, and must have forward_call run once. */
#define FORWARD(name, mangled, recognise, handler) \
    EXPORT forward_function name __asm__(mangled); \
    FORWARD_BODY(name, mangled, recognise, handler, false, false)

/* The same for a function that returns an object with a destructor. Word 0 is then the result's
 * address, and the arguments may take seven more. Where `passes`, an expression over w0 to w11, is
 * true, the handler may be left out. */
#if defined(__aarch64__)
/* That address comes in x8, so the registers are moved up by one. */
#define FORWARD_RETURNING_OBJECT(name, mangled, recognise, handler, passes)            \
    __asm__(".pushsection .text\n.balign 4\n.globl " mangled "\n.type " mangled        \
            ", %function\n" mangled ":\n.cfi_startproc\nhint 34\n"                     \
            "mov x7, x6\nmov x6, x5\nmov x5, x4\nmov x4, x3\nmov x3, x2\nmov x2, x1\n" \
            "mov x1, x0\nmov x0, x8\nb " #name "\n.cfi_endproc\n"                      \
            ".size " mangled ", . - " mangled "\n.popsection");                        \
    __attribute__((used)) forward_function name;                                       \
    FORWARD_BODY(name, mangled, recognise, handler, true, false)
#else
#define FORWARD_RETURNING_OBJECT(name, mangled, recognise, handler, passes) \
    EXPORT forward_function name __asm__(mangled);                          \
    FORWARD_BODY(name, mangled, recognise, handler, false, passes)
#endif
