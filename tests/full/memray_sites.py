"""memray_sites.py CAPTURE FILE: prints as JSON the bytes at memray's peak by line of that file.

Each allocation goes to the innermost line of the file on its stack, as tarn names sites. Mappings
are left out, since memray counts their size and tarn what is resident.
"""

import json
import linecache
import sys
from collections import Counter

from memray import AllocatorType, FileReader


def maps(record):
    """memray sums all that one stack allocated, under the kind of any one of those calls."""
    _, file, line = record.stack_trace()[0]
    return record.allocator == AllocatorType.MMAP or "safe_open(" in linecache.getline(file, line)


lines = Counter()
for record in FileReader(sys.argv[1]).get_high_watermark_allocation_records():
    own = [line for _, file, line in record.stack_trace() if file.endswith(sys.argv[2])]
    if own and not maps(record):
        lines[own[0]] += record.size
print(json.dumps([{"line": line, "bytes": size} for line, size in lines.most_common()]))
