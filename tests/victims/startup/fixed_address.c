/* In a program that is not position-independent and takes their addresses, malloc and free appear
 * to be the program's own. That is no shadowing. */
#include "victim.h"

int main(void)
{
    void *(*volatile get)(size_t) = malloc;
    void (*volatile put)(void *) = free;
    put(fill(get(BIG), BIG, 1));
}
