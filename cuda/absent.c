// Stands in for the GPU engine in a build without CUDA.
#include "cuda/gpu.h"

static const failure not_built = {.code = STATUS_GPU_NOT_BUILT};

const char *gpu_cuda_version(void) {
    return NULL;
}

failure gpu_count(int *count) {
    *count = 0;
    return not_built;
}

failure gpu_describe(int device, gpu_info *info) {
    (void)device, (void)info;
    return not_built;
}

failure gpu_start(int device, size_t *free_memory) {
    (void)device;
    *free_memory = 0;
    return not_built;
}

void gpu_pin(int device, void *memory, size_t size) {
    (void)device, (void)memory, (void)size;
}

void gpu_unpin(int device, void *memory) {
    (void)device, (void)memory;
}

failure gpu_await_memory(const void *bytes, size_t size, void *stream, int *device) {
    (void)bytes, (void)size, (void)stream;
    *device = -1;
    return not_built;
}

failure gpu_copy(int device, void *to, const void *from, size_t size) {
    (void)device, (void)to, (void)from, (void)size;
    return not_built;
}

size_t gpu_worker_memory(const task *what, size_t capacity, size_t batch_count) {
    (void)what, (void)capacity, (void)batch_count;
    return 0;
}

failure gpu_worker_open(gpu_worker **worker, int device, const task *what, size_t capacity,
                        size_t batch_count) {
    (void)device, (void)what, (void)capacity, (void)batch_count;
    *worker = NULL;
    return not_built;
}

void gpu_worker_close(gpu_worker *worker) {
    (void)worker;
}

failure gpu_worker_run(gpu_worker *worker, batch *const *batches, size_t batch_count,
                       gpu_times *times) {
    (void)worker, (void)batches, (void)batch_count, (void)times;
    return not_built;
}
