#include "adapters/forward.h"

#if defined(__aarch64__)
/* Moves the registers back down, and jumps to the function in word 8, the first on the stack. */
HIDDEN forward_function forward_with_result_address;
__asm__(".pushsection .text\n.balign 4\n.globl forward_with_result_address\n"
        ".hidden forward_with_result_address\n.type forward_with_result_address, %function\n"
        "forward_with_result_address:\n.cfi_startproc\nhint 34\n"
        "mov x8, x0\nmov x0, x1\nmov x1, x2\nmov x2, x3\nmov x3, x4\nmov x4, x5\nmov x5, x6\n"
        "mov x6, x7\nldr x16, [sp]\nbr x16\n.cfi_endproc\n.popsection");
#endif

void forward_call(void *context)
{
    struct forward *call = context;
    forward_function *function = call->target.function;
    uintptr_t *words = call->words;
#if defined(__aarch64__)
    if (call->returns_object) {
        words[8] = (uintptr_t)function;
        function = forward_with_result_address;
    }
#endif
    call->result = function(words[0], words[1], words[2], words[3], words[4], words[5], words[6],
                            words[7], words[8], words[9], words[10], words[11]);
}
