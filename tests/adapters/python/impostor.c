/* Has the names of a CPython of version VERSION, with nothing but wild pointers behind them. With
 * PLAUSIBLE, its types have the sizes of 3.12's, so that it is taken for one. */
#include <stdint.h>
#include <stdlib.h>

#ifndef VERSION
#define VERSION 0
#endif

#ifdef PLAUSIBLE
#define TYPE_OF_SIZE(size) \
    {                      \
        [4] = (size)       \
    }
#else
#define TYPE_OF_SIZE(size) \
    {                      \
        0                  \
    }
#endif

const unsigned long Py_Version = VERSION;
uintptr_t PyCode_Type[64] = TYPE_OF_SIZE(192), PyBytes_Type[64] = TYPE_OF_SIZE(33),
          PyUnicode_Type[64] = TYPE_OF_SIZE(64), _PyRuntime[512];

static uintptr_t state[64];

int Py_IsInitialized(void)
{
    return 1;
}

void *PyGILState_GetThisThreadState(void)
{
    return state;
}

__attribute__((noinline)) void _PyEval_EvalFrameDefault(void)
{
    void *volatile buffer = malloc(1 << 20);
    free(buffer);
}

int main(void)
{
    for (int round = 0; round < 2000; round++) {
        for (int index = 0; index < 64; index++) {
            uintptr_t choices[] = {(uintptr_t)&state[random() % 32], (uintptr_t)PyCode_Type,
                                   (uintptr_t)random() * 8, ~(uintptr_t)7, 0};
            state[index] = choices[random() % 2 ? 0 : random() % 5];
        }
        _PyEval_EvalFrameDefault();
    }
}
