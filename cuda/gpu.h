// The GPU engine, as the C code sees it. cuda/absent.c stands in where the build has no CUDA.
#pragma once

#include "codecs/batch.h"

// The default cap on buffers on the GPU. With CUDA's context and the kernels' code, gcz stays under
// 4 GiB.
#define GPU_MEMORY_DEFAULT MIB(3328)

BEGIN_C_API

// The CUDA version of this build, as "13.0", or NULL.
const char *gpu_cuda_version(void);

typedef struct {
    char name[256];
    size_t memory;
    int major, minor; // compute capability
    bool supported;
} gpu_info;

// These two load the driver, but make no context.
failure gpu_count(int *count);
failure gpu_describe(int device, gpu_info *info);

// Makes the device's context, which takes a third of a second, and says how much memory is free.
failure gpu_start(int device, size_t *free_memory);

// Page-locks host memory so that copies run at the bus's speed. If that fails, they are only
// slower.
void gpu_pin(int device, void *memory, size_t size);
void gpu_unpin(int device, void *memory);

// For memory of the library's caller: waits for the work in its cudaStream_t, and finds the device
// that has the `size` bytes, which are at least one. `*device` is -1 if they are on no GPU.
failure gpu_await_memory(const void *bytes, size_t size, void *stream, int *device);

// Copies between such memory and the host, in either direction, and waits for that.
failure gpu_copy(int device, void *to, const void *from, size_t size);

// A CUDA stream with device memory of its own, for one thread at a time. The launches of several
// workers overlap on the card.
typedef struct gpu_worker gpu_worker;

typedef struct {
    double copy_in, kernels, copy_out; // seconds, from events
    double checksums, counting;        // parts of `kernels`
    size_t launches;
} gpu_times;

// The device memory of a worker that takes `batch_count` batches of `capacity` plain bytes at once.
// If `worker_memory` makes that less, the worker splits the launches that do not fit.
size_t gpu_worker_memory(const task *what, size_t capacity, size_t batch_count);

failure gpu_worker_open(gpu_worker **worker, int device, const task *what, size_t capacity,
                        size_t batch_count);
void gpu_worker_close(gpu_worker *worker);

// Does for each batch what batch_run() does, and adds to `times`. It sleeps while it waits.
// After a failure the batches can still go to another engine.
failure gpu_worker_run(gpu_worker *worker, batch *const *batches, size_t batch_count,
                       gpu_times *times);

END_C_API

// Returns the task with the longest bands at which a worker for one batch fits into `memory`,
// or else with the shortest. The fast levels have no bands, and get `saves_memory` if they need it.
static inline task gpu_fit_task(task what, size_t capacity, size_t memory) {
    if (task_cuts_blocks(&what) && !task_is_slow(&what))
        what.params.saves_memory = gpu_worker_memory(&what, capacity, 1) > memory;
    for (uint32_t size = BLOCK_SIZE_MAX / 2; task_is_slow(&what) && size >= BAND_SIZE_MIN &&
                                             gpu_worker_memory(&what, capacity, 1) > memory;
         size /= 2)
        what.params.band_size = size;
    return what;
}
