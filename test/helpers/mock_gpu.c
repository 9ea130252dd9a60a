// A GPU engine that runs on the CPU, and has the trouble that $MOCK_GPU names.
// It notes each start, and each worker that gets no memory, in the file $MOCK_GPU_LOG.
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cuda/gpu.h"
#include "lib/pipeline/slot.h"

enum {
    CARD_COUNT = 2,
    BATCHES_BEFORE_FAILING = 1,
    SLOW_CORE_BYTES_PER_MICROSECOND = 12,
    SLOW_LEVEL_MEMORY_PER_BYTE = 32,
};

struct gpu_worker {
    task what;
    void *scratch;
};

atomic_size_t mock_bytes_copied; // by gpu_copy()
static atomic_bool trouble_came, was_refused;

static bool has_trouble(const char *name) {
    const char *trouble = getenv("MOCK_GPU");
    return trouble && strcmp(trouble, name) == 0;
}

static void note(const char *event, int device) {
    const char *path = getenv("MOCK_GPU_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (log) {
        fprintf(log, "%s %d\n", event, device);
        fclose(log);
    }
}

// The linker's --wrap fixes these names. A slow CPU makes --device=auto turn to the GPU.
failure run_on_cpu(batch *work, const task *what, void *scratch) __asm__("__real_batch_run");
failure run_slowly(batch *work, const task *what, void *scratch) __asm__("__wrap_batch_run");

// The trouble "stalled-cpu": a core gets half way, and no further until it is told to give up.
static void stall(const batch *work, encode_monitor *monitor) {
    for (size_t done = batch_plain_size(work) / 2; monitor_report(monitor, done); done = 0)
        usleep(1000);
}

failure run_slowly(batch *work, const task *what, void *scratch) {
    if (has_trouble("stalled-cpu"))
        stall(work, what->params.monitor);
    else if (getenv("MOCK_GPU") && !trouble_came)
        usleep((useconds_t)(batch_plain_size(work) / SLOW_CORE_BYTES_PER_MICROSECOND));
    // A smaller batch is never redone, and a pipe's stall can make one at any time.
    while (has_trouble("slow-cpu") && batch_plain_size(work) >= SMALL_BATCH)
        pause();
    return run_on_cpu(work, what, scratch);
}

const char *gpu_cuda_version(void) {
    return "99.0";
}

failure gpu_count(int *count) {
    *count = CARD_COUNT;
    return (failure){.code = has_trouble("no-driver")    ? STATUS_GPU_NO_DRIVER
                             : has_trouble("old-driver") ? STATUS_GPU_OLD_DRIVER
                             : has_trouble("no-device")  ? STATUS_GPU_NO_DEVICE
                                                         : STATUS_OK};
}

failure gpu_describe(int device, gpu_info *info) {
    *info = (gpu_info){"Mock", GIB(8), 9, device, .supported = !has_trouble("unsupported")};
    return (failure){0};
}

failure gpu_start(int device, size_t *free_memory) {
    note("start", device);
    trouble_came = !has_trouble("midway");
    while (has_trouble("slow-start"))
        pause();
    *free_memory = has_trouble("full") ? MIB(1) : GIB(8);
    int count;
    failure result = gpu_count(&count);
    if (!result.code && device >= count)
        result.code = STATUS_GPU_NO_DEVICE;
    if (has_trouble("unsupported"))
        result.code = STATUS_GPU_UNSUPPORTED;
    return result;
}

void gpu_pin(int device, void *memory, size_t size) {
    (void)device, (void)memory, (void)size;
}

void gpu_unpin(int device, void *memory) {
    (void)device, (void)memory;
}

// Any memory counts as the first card's.
failure gpu_await_memory(const void *bytes, size_t size, void *stream, int *device) {
    (void)bytes, (void)size, (void)stream;
    *device = 0;
    return (failure){0};
}

failure gpu_copy(int device, void *to, const void *from, size_t size) {
    (void)device;
    mock_bytes_copied += size;
    memcpy(to, from, size);
    return (failure){0};
}

size_t gpu_worker_memory(const task *what, size_t capacity, size_t batch_count) {
    return (task_is_slow(what) ? SLOW_LEVEL_MEMORY_PER_BYTE : 2) * capacity * batch_count;
}

failure gpu_worker_open(gpu_worker **worker, int device, const task *what, size_t capacity,
                        size_t batch_count) {
    (void)capacity, (void)batch_count;
    // Another process has taken the card's memory since the start: all, or all but one worker's.
    static atomic_int opened;
    if (has_trouble("taken") || (has_trouble("shared") && opened++ > 0)) {
        note("refuse", device);
        was_refused = true;
        *worker = NULL;
        return (failure){.code = STATUS_GPU_FULL};
    }
    *worker = malloc(sizeof **worker);
    if (!*worker)
        return (failure){.code = STATUS_NO_RESOURCES};
    **worker = (gpu_worker){*what, aligned_alloc(64, ROUND_UP(batch_scratch_size(what) + 1, 64))};
    return (failure){.code = (*worker)->scratch ? STATUS_OK : STATUS_NO_RESOURCES};
}

void gpu_worker_close(gpu_worker *worker) {
    if (worker)
        free(worker->scratch);
    free(worker);
}

// Like the real engine, it codes in a buffer of its own what lies in the caller's memory, and
// leaves the host's plain buffer untouched.
static failure run_batch(gpu_worker *worker, batch *work) {
    if (!work->gpu_plain)
        return run_on_cpu(work, &worker->what, worker->scratch);
    size_t size = batch_plain_size(work), history = work->history_size;
    uint8_t *on_host = work->plain, *own = calloc(1, history + size + CODEC_READ_SLACK);
    if (!own)
        return NO_RESOURCES;
    work->plain = own + history;
    if (!worker->what.decode)
        memcpy(own, work->gpu_plain - history, history + size);
    failure result = run_on_cpu(work, &worker->what, worker->scratch);
    if (worker->what.decode)
        memcpy(work->gpu_plain, work->plain, size);
    work->plain = on_host;
    free(own);
    return result;
}

failure gpu_worker_run(gpu_worker *worker, batch *const *batches, size_t batch_count,
                       gpu_times *times) {
    times->launches++;
    static atomic_size_t batches_seen;
    size_t seen = atomic_fetch_add(&batches_seen, batch_count) + batch_count;
    if (has_trouble("midway") && seen > BATCHES_BEFORE_FAILING) {
        trouble_came = true;
        return (failure){.code = STATUS_GPU_FAILED, .detail = "a mock fault"};
    }
    while (has_trouble("shared") && !was_refused) // so that a second worker is needed
        usleep(1000);
    failure result = {0};
    for (size_t i = 0; i < batch_count && !result.code; i++)
        result = run_batch(worker, batches[i]);
    if (has_trouble("miscodes"))
        batches[0]->packed[batch_packed_size(batches[0]) / 2] ^= 1;
    return result;
}
