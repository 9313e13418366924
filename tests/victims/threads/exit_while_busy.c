/* exit runs destructors while other threads still allocate. */
#include "victim.h"

static struct crowd crowd;

int main(void)
{
    start_crowd(&crowd);
    leave_idle_memory();
    /* stdio flushes this buffer after every destructor has run. */
    CHECK(setvbuf(stdout, malloc(BIG), _IOFBF, BIG) == 0);
    puts("flushed");
    exit(0);
}
