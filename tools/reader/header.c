#include "reader/header.h"

#include <errno.h>
#include <string.h>

#include "base/arith.h"

static bool is_page_size(uint64_t size)
{
    return is_power_of_two(size) && size >= KIB && size <= 16 * GIB;
}

bool header_read(struct stream_source source, struct recording_header *header, struct text *error)
{
    *header = (struct recording_header){0};
    ssize_t size = source.read(source.context, header, sizeof *header, 0);
    if (size < 0)
        text_add(error, "%s", strerror(errno));
    else if (size == 0)
        text_add(error, "empty, so not a tarn recording or truncated before its header");
    else if (memcmp(header->magic, RECORDING_MAGIC, min_size((size_t)size, sizeof header->magic)) !=
             0)
        text_add(error, "not a tarn recording");
    else if (header->version > RECORDING_VERSION)
        text_add(error, "recorded by a newer tarn (format version %u; this one reads up to %d)",
                 header->version, RECORDING_VERSION);
    else if ((size_t)size < sizeof *header)
        text_add(error, "truncated within its header, so nothing can be read");
    else if (header->version == 0 || !is_page_size(header->page_size) ||
             (header->huge_page_size != 0 && (!is_page_size(header->huge_page_size) ||
                                              header->huge_page_size < header->page_size)))
        text_add(error, "damaged in its header, so nothing can be read");
    else
        return true;
    return false;
}
