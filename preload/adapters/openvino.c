/* OpenVINO: each ov::InferRequest::infer is a cycle. The C and Python APIs call it too. */
#include "adapters/request.h"

static uintptr_t recognise(const struct link_map *definer)
{
    return request_recognise("openvino", definer, "get_openvino_version");
}

REQUEST_HOOK(_ZN2ov12InferRequest5inferEv, "infer", recognise, REQUEST_CANNOT_FAIL)
