#include "trace/mappings.h"

#include "trace/peaks.h"
#include "trace/recorder.h"
#include "trace/section.h"
#include "trace/trace.h"

static uint32_t domain;

void mappings_start(void)
{
    STORE(domain, trace_add_domain(DOMAIN_MAPPINGS, "mmap", 0, 0));
}

void mappings_add(const void *data, size_t size, bool is_anonymous, bool with_stack)
{
    struct stack stack;
    is_anonymous &= data != NULL; /* which is no id */
    with_stack &= is_anonymous;
    if (LOAD(domain) == 0 || !section_enter(with_stack ? &stack : NULL, true))
        return;
    struct allocation mapping = {.key = {domain, (uintptr_t)data},
                                 .size = align_up(size, sys_page_size()),
                                 .stack = with_stack ? &stack : NULL,
                                 .is_range = true};
    section_lock(is_anonymous && (size >= TRACE_WORTH_A_FILE || section_merits_file()));
    recorder_free_range(mapping.key.id, mapping.size);
    if (is_anonymous)
        recorder_allocation(&mapping);
    section_end();
}

bool mappings_remove(const void *data, size_t size)
{
    /* The kernel refuses such a range. */
    if ((uintptr_t)data % sys_page_size() != 0 || size > SIZE_CEILING || !section_enter(NULL, true))
        return false;
    peaks_before_unmap(size);
    section_lock(false);
    bool was_known = recorder_free_range((uintptr_t)data, align_up(size, sys_page_size()));
    section_end();
    return was_known;
}
