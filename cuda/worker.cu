// A GPU worker: a CUDA stream and its memory, which takes each launch through an engine's steps.
#include <algorithm>
#include <new>
#include <variant>

#include "cuda/engine.cuh"
#include "cuda/failure.cuh"
#include "cuda/gpu.h"
#include "cuda/priority.cuh"
#include "cuda/words/counter.cuh"

namespace {

// Points in the stream, between which the time is measured.
enum Mark {
    STARTED,
    COPIED_IN,
    CODED,
    CHECKED,
    COUNTED,
    BLOCKS_FETCHED,
    COPIED_OUT,
    MARK_COUNT
};

using AnyEngine = std::variant<EncodingEngine, DecodingEngine, CountingEngine>;

AnyEngine engine_for(const task &what, size_t capacity, size_t batch_count) {
    if (what.keywords)
        return CountingEngine(what, capacity, batch_count);
    if (what.decode)
        return DecodingEngine(what, capacity, batch_count);
    return EncodingEngine(what, capacity, batch_count);
}

GpuEngine &steps_of(AnyEngine &engine) {
    return std::visit([](GpuEngine &kind) -> GpuEngine & { return kind; }, engine);
}

} // namespace

struct gpu_worker {
    int device;
    AnyEngine engine;
    cudaStream_t stream = nullptr;
    cudaEvent_t marks[MARK_COUNT] = {};
    void *memory = nullptr;
};

namespace {

cudaError_t open_worker(gpu_worker &worker, size_t size) {
    CUDA_TRY(cudaSetDevice(worker.device));
    CUDA_TRY(cudaStreamCreateWithPriority(&worker.stream, cudaStreamNonBlocking, PRIORITY_MAIN));
    for (cudaEvent_t &mark : worker.marks)
        CUDA_TRY(cudaEventCreateWithFlags(&mark, cudaEventBlockingSync));
    CUDA_TRY(cudaMalloc(&worker.memory, size));
    // Kernels read a little past their inputs, and gaps are copied out: none of it may be stale.
    CUDA_TRY(cudaMemsetAsync(worker.memory, 0, size, worker.stream));
    Arena arena(worker.memory);
    steps_of(worker.engine).lay_out(arena);
    return steps_of(worker.engine).open(worker.stream);
}

cudaError_t mark(const gpu_worker &worker, Mark reached) {
    return cudaEventRecord(worker.marks[reached], worker.stream);
}

cudaError_t add_time(const gpu_worker &worker, Mark from, Mark to, double *seconds) {
    float milliseconds;
    CUDA_TRY(cudaEventElapsedTime(&milliseconds, worker.marks[from], worker.marks[to]));
    *seconds += milliseconds * 1e-3;
    return cudaSuccess;
}

cudaError_t run_launch(gpu_worker &worker, Launch launch, gpu_times *times) {
    GpuEngine &engine = steps_of(worker.engine);
    CUDA_TRY(cudaSetDevice(worker.device));
    CUDA_TRY(mark(worker, STARTED));
    CUDA_TRY(engine.copy_in(launch));
    CUDA_TRY(mark(worker, COPIED_IN));
    CUDA_TRY(engine.code(launch));
    CUDA_TRY(mark(worker, CODED));
    engine.checksum(launch);
    CUDA_TRY(mark(worker, CHECKED));
    engine.count();
    CUDA_TRY(cudaGetLastError());
    CUDA_TRY(mark(worker, COUNTED));
    CUDA_TRY(engine.fetch_blocks());
    CUDA_TRY(mark(worker, BLOCKS_FETCHED));
    CUDA_TRY(engine.copy_out(launch, worker.marks[BLOCKS_FETCHED]));
    CUDA_TRY(mark(worker, COPIED_OUT));
    CUDA_TRY(cudaEventSynchronize(worker.marks[COPIED_OUT]));
    engine.take_results(launch);

    times->launches++;
    CUDA_TRY(add_time(worker, STARTED, COPIED_IN, &times->copy_in));
    CUDA_TRY(add_time(worker, COPIED_IN, COUNTED, &times->kernels));
    CUDA_TRY(add_time(worker, CODED, CHECKED, &times->checksums));
    CUDA_TRY(add_time(worker, CHECKED, COUNTED, &times->counting));
    return add_time(worker, BLOCKS_FETCHED, COPIED_OUT, &times->copy_out);
}

// Plain, checked and unchecked batches need different kernels, so each stretch of one kind is
// launched by itself, or in several parts if it does not fit.
cudaError_t run_stretches(gpu_worker &worker, batch *const *batches, size_t count,
                          gpu_times *times) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && batches[end]->is_plain == batches[first]->is_plain &&
               batches[end]->unchecked == batches[first]->unchecked)
            end++;
        Launch launch = steps_of(worker.engine).admit({batches + first, batches + end});
        end = first + launch.size();
        if (std::any_of(launch.begin(), launch.end(),
                        [](const batch *work) { return work->block_count > 0; }))
            CUDA_TRY(run_launch(worker, launch, times));
    }
    return cudaSuccess;
}

} // namespace

size_t gpu_worker_memory(const task *what, size_t capacity, size_t batch_count) {
    AnyEngine engine = engine_for(*what, capacity, batch_count);
    Arena measure;
    steps_of(engine).lay_out(measure);
    return measure.size();
}

failure gpu_worker_open(gpu_worker **worker, int device, const task *what, size_t capacity,
                        size_t batch_count) {
    size_t size = gpu_worker_memory(what, capacity, batch_count);
    *worker = new (std::nothrow) gpu_worker{device, engine_for(*what, capacity, batch_count)};
    failure result =
        cuda_failure(*worker ? open_worker(**worker, size) : cudaErrorMemoryAllocation);
    if (result.code) {
        result.needed = size;
        gpu_worker_close(*worker);
        *worker = nullptr;
    }
    return result;
}

void gpu_worker_close(gpu_worker *worker) {
    if (!worker)
        return;
    steps_of(worker->engine).close();
    cudaFree(worker->memory);
    for (cudaEvent_t event : worker->marks)
        if (event)
            cudaEventDestroy(event);
    if (worker->stream)
        cudaStreamDestroy(worker->stream);
    cudaGetLastError();
    delete worker;
}

failure gpu_worker_run(gpu_worker *worker, batch *const *batches, size_t batch_count,
                       gpu_times *times) {
    cudaError_t error = run_stretches(*worker, batches, batch_count, times);
    // No copy may still be under way when another engine takes the batches.
    if (error != cudaSuccess)
        cudaStreamSynchronize(worker->stream);
    return cuda_failure(error);
}
