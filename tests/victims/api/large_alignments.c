/* Every alignment up to 256 MiB, also where an idle buffer of the same size is less aligned. */
#include "victim.h"

int main(void)
{
    for (size_t alignment = sizeof(void *); alignment <= 256 * MiB; alignment *= 2) {
        void *buffer, *spacer = malloc(70000);
        use(BIG);
        CHECK(posix_memalign(&buffer, alignment, BIG) == 0 && aligned(buffer, alignment));
        check_and_free(fill(buffer, BIG, 3), BIG, 3);
        buffer = memalign(alignment, SMALL);
        CHECK(aligned(buffer, alignment));
        free(buffer);
        free(spacer);
    }
}
