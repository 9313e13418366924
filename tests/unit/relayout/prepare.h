/* Prepares relayouts from layouts, whose types are gone by the time that they run. */
#pragma once

#include "../../relayout/plain.h"
#include "unit.h"

static inline tarn_status try_prepare(struct layout to, struct layout from, tarn_kind kind,
                                      const tarn_relayout_options *options,
                                      tarn_relayout **relayout)
{
    tarn_type *to_type = layout_type(&to, kind);
    tarn_type *from_type = layout_type(&from, kind);
    assert_true(to_type != NULL && from_type != NULL);
    tarn_status status = tarn_relayout_create(to_type, from_type, options, relayout);
    tarn_type_destroy(to_type);
    tarn_type_destroy(from_type);
    return status;
}

static inline tarn_relayout *prepare(struct layout to, struct layout from, size_t threads)
{
    tarn_relayout_options options = TARN_RELAYOUT_OPTIONS_INIT;
    options.threads = threads;
    tarn_relayout *relayout = NULL;
    assert_ok(try_prepare(to, from, TARN_KIND_I32, &options, &relayout));
    return relayout;
}
