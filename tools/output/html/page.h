/* The files of page/ as one text, which the script `embed` makes at build time. */
#pragma once

#define PAGE_DATA_MARK "@DATA@"

extern const char HTML_PAGE[];
