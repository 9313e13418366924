/* CPython: has the unwinder read the frames of an interpreter that a stack has passed through. */
#include "adapters/adapter.h"
#include "stack/python/frames.h"
#include "stack/python/layout.h"
#include "trace/definitions.h"

static void on_module(const struct module *module, const struct link_map *object)
{
    if (symbols_entry(object, PYTHON_EVALUATOR) == NULL)
        return;
    char detail[NOTE_MAX_DETAIL];
    struct text verdict = TEXT_OVER(detail);
    bool recognised = python_adopt(module, object, &verdict);
    adapter_note("python", recognised, "%s", detail);
}

ADAPTER_WATCHER(.on_module = on_module);
