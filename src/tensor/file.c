/* Tensors over mapped files. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tensor/tensor.h"

static tarn_freed unmap(void *length, void *data)
{
    munmap(data, (uintptr_t)length);
    return TARN_FREED_RELEASED;
}

static tarn_status map(int file, size_t *length, uint64_t offset, void **data)
{
    struct stat facts;
    if (fstat(file, &facts) != 0)
        return TARN_ERROR_FILE;
    if (!S_ISREG(facts.st_mode) || facts.st_size == 0) {
        errno = S_ISREG(facts.st_mode) ? ENODATA : ENODEV;
        return TARN_ERROR_FILE;
    }
    if (offset >= (uint64_t)facts.st_size)
        return TARN_ERROR_INVALID;
    size_t rest = (size_t)facts.st_size - offset;
    *length = *length == 0 ? rest : min_size(*length, rest);
    *data = mmap(NULL, *length, PROT_READ | PROT_WRITE, MAP_SHARED, file, (off_t)offset);
    return *data != MAP_FAILED ? TARN_OK : TARN_ERROR_FILE;
}

tarn_status tarn_tensor_from_file(const char *path, size_t length, uint64_t offset,
                                  tarn_tensor **tensor)
{
    if (path == NULL || tensor == NULL || offset % (uint64_t)sysconf(_SC_PAGESIZE) != 0)
        return TARN_ERROR_INVALID;
    int file = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (file < 0)
        return TARN_ERROR_FILE;
    void *data;
    tarn_status status = map(file, &length, offset, &data);
    int cause = errno;
    close(file);
    errno = cause;
    if (status != TARN_OK)
        return status;

    tarn_type type = {0};
    type_init_bytes(&type, length, 0);
    struct memory memory = {
        .data = data, .handle = data, .owner = {.context = (void *)length, .deallocate = unmap}};
    status = tensor_wrap(&type, &memory, tensor);
    if (status != TARN_OK)
        memory_free(&memory);
    return status;
}
