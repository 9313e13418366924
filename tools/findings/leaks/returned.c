/* The idle memory that tarn gave back while the program ran, which the user would not notice. */
#include "findings/rules.h"

#define LEAST_RETURNED (64 * MIB)

void find_returned(struct rule_context *context)
{
    const struct releases *decay = &context->model->releases[RELEASE_DECAY];
    const struct releases *pressure = &context->model->releases[RELEASE_PRESSURE];
    uint64_t bytes = decay->bytes + pressure->bytes;
    uint64_t count = decay->count + pressure->count;
    if (bytes < LEAST_RETURNED)
        return;
    add_finding(
        context,
        (struct finding){
            .kind = FINDING_RETURNED,
            .bytes = bytes,
            .summary =
                must_format("tarn gave %s of freed buffers back to the kernel, in %s release%s",
                            SIZE(bytes), count_cell(count).text, plural(count, "s")),
            .evidence = must_format("The program did not ask for that. A recording cannot show how "
                                    "much malloc would have kept."),
            .next = must_format("none: to compare with malloc, record again with --observe"),
        });
}
