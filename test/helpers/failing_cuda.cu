// Linked into a gcz for tests, makes CUDA fail. $FAILING_CUDA is "FUNCTION NUMBER": that call to
// that function fails, and so do the later ones. With $STALL_CPU the CPU codes nothing before the
// GPU has had trouble, so --device=auto always starts the GPU and meets the trouble.
#include <cuda_runtime.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "cuda/gpu.h"

namespace {

constexpr int LONGEST_STALL_MILLISECONDS = 20000; // summed over threads

std::atomic<bool> trouble_came;

// The file shows a test that a silent run did meet the trouble.
void note_trouble() {
    const char *path = getenv("TROUBLE_MARK");
    if (FILE *mark = path ? fopen(path, "w") : nullptr)
        fclose(mark);
    trouble_came = true;
}

bool fails(const char *function) {
    static std::atomic<long> calls;
    const char *plan = getenv("FAILING_CUDA");
    size_t length = strlen(function);
    if (!plan || strncmp(plan, function, length) != 0 || plan[length] != ' ')
        return false;
    if (++calls < strtol(plan + length, nullptr, 10))
        return false;
    note_trouble();
    return true;
}

} // namespace

#define FAILS_WITH(error, name, parameters, arguments)                                             \
    cudaError_t __real_##name parameters;                                                          \
    cudaError_t __wrap_##name parameters {                                                         \
        return fails(#name) ? error : __real_##name arguments;                                     \
    }

// mk/test.mk gives the linker a --wrap for each of these.
extern "C" {

FAILS_WITH(cudaErrorMemoryAllocation, cudaMalloc, (void **memory, size_t size), (memory, size))
FAILS_WITH(cudaErrorMemoryAllocation, cudaHostRegister, (void *memory, size_t size, unsigned flags),
           (memory, size, flags))
FAILS_WITH(cudaErrorLaunchFailure, cudaMemcpyAsync,
           (void *to, const void *from, size_t size, cudaMemcpyKind kind, cudaStream_t stream),
           (to, from, size, kind, stream))
FAILS_WITH(cudaErrorLaunchFailure, cudaEventSynchronize, (cudaEvent_t event), (event))
FAILS_WITH(cudaErrorLaunchFailure, cudaEventElapsedTime,
           (float *milliseconds, cudaEvent_t from, cudaEvent_t to), (milliseconds, from, to))

decltype(gpu_start) __real_gpu_start;
failure __wrap_gpu_start(int device, size_t *free_memory) {
    failure result = __real_gpu_start(device, free_memory);
    if (result.code)
        note_trouble();
    return result;
}

decltype(batch_run) __real_batch_run;
failure __wrap_batch_run(batch *work, const task *what, void *scratch) {
    static std::atomic<int> stalled;
    while (getenv("STALL_CPU") && !trouble_came && stalled++ < LONGEST_STALL_MILLISECONDS)
        usleep(1000);
    return __real_batch_run(work, what, scratch);
}

} // extern "C"
