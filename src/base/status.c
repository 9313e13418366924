#include "config.h"

#include "tarn.h"

const char *tarn_status_text(tarn_status status)
{
    switch (status) {
    case TARN_OK:
        return "success";
    case TARN_ERROR_INVALID:
        return "invalid argument";
    case TARN_ERROR_NO_MEMORY:
        return "out of memory";
    case TARN_ERROR_OVERFLOW:
        return "size overflows";
    case TARN_ERROR_EXHAUSTED:
        return "no room left, and growth is not allowed";
    case TARN_ERROR_BUSY:
        return "still in use";
    case TARN_ERROR_NOT_LENT:
        return "the buffer is foreign or was already given back";
    case TARN_ERROR_NO_STORAGE:
        return "the tensor has no data";
    case TARN_ERROR_MISALIGNED:
        return "the address is misaligned";
    case TARN_ERROR_READ_ONLY:
        return "the tensor is read-only";
    case TARN_ERROR_FILE:
        return "cannot open or map the file";
    case TARN_ERROR_UNSUPPORTED:
        return "unsupported kind, device or version";
    }
    return "unknown status";
}

const char *tarn_version(void)
{
    return PACKAGE_VERSION;
}
