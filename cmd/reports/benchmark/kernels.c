// Sends the tiled file through one large worker, each way, or to be counted.
#include "cmd/reports/benchmark/measure.h"

#include <stdlib.h>
#include <string.h>

enum {
    PACKED_ALIGNMENT = 4096,
    SCRATCH_ALIGNMENT = 64,
    CPU_CHECKED_BATCHES = 32, // at most
};

typedef struct {
    const pipeline_config *config;
    workspace *space;
    size_t size, capacity; // plain bytes in all, and in a full batch
    size_t batch_count;
    batch *batches;
    batch **pointers; // to each of `batches`
    gpu_worker *worker;
    size_t launch_size; // in batches
} measurement;

// Plain bytes a second: of all kernels, of all but the checksum's, and of those that count.
typedef struct {
    double kernels, unchecked, counting;
    size_t launches; // in each round
} kernel_speeds;

static size_t packed_stride(const measurement *run) {
    return ROUND_UP(MIN(run->capacity, run->size) + BATCH_SLACK, PACKED_ALIGNMENT);
}

static void cut_batches(const measurement *run) {
    for (size_t i = 0; i < run->batch_count; i++) {
        batch *work = run->pointers[i] = &run->batches[i];
        size_t at = i * run->capacity;
        work->plain = run->space->plain.bytes + at;
        work->packed = run->space->packed.bytes + i * packed_stride(run);
        work->history_size = (uint32_t)MIN(at, run->config->what.params.history_size);
        work->unchecked = run->config->what.layout.unchecked;
        batch_cut(work, MIN(run->capacity, run->size - at), run->config->what.block_size);
    }
}

// The worker is as large as memory allows, then trimmed so that no launch is left with a few
// batches.
static failure open_worker(measurement *run, const task *what) {
    size_t free_memory = 0;
    TRY(gpu_start(run->config->gpu_index, &free_memory));
    size_t allowed = run->config->memory ? run->config->memory : GPU_MEMORY_DEFAULT;
    size_t limit = MIN(allowed, free_memory - free_memory / 8), count = run->batch_count;
    task fitted = gpu_fit_task(*what, run->capacity, limit);
    fitted.worker_memory = limit;
    size_t least = gpu_worker_memory(&fitted, run->capacity, 1);
    if (least > allowed)
        return (failure){.code = STATUS_MEMORY_LIMIT, .needed = least};

    while (count > 1 && gpu_worker_memory(&fitted, run->capacity, count) > limit)
        count--;
    size_t launches = DIVIDE_UP(run->batch_count, count);
    run->launch_size = DIVIDE_UP(run->batch_count, launches);
    return gpu_worker_open(&run->worker, run->config->gpu_index, &fitted, run->capacity,
                           run->launch_size);
}

static failure run_all_batches(const measurement *run, gpu_times *times) {
    for (size_t at = 0; at < run->batch_count; at += run->launch_size) {
        size_t count = MIN(run->launch_size, run->batch_count - at);
        TRY(gpu_worker_run(run->worker, run->pointers + at, count, times));
    }
    return (failure){0};
}

static failure encode_once(const measurement *run, gpu_times *times) {
    cut_batches(run);
    return run_all_batches(run, times);
}

static failure decode_once(const measurement *run, gpu_times *times) {
    for (size_t i = 0; i < run->batch_count; i++)
        run->batches[i].plain = run->space->restored.bytes + i * run->capacity;
    workspace_spoil_restored(run->space, run->size);
    TRY(run_all_batches(run, times));
    for (const batch *work = run->batches; work < run->batches + run->batch_count; work++)
        for (size_t i = 0; i < work->block_count; i++)
            if (work->blocks[i].result != STATUS_OK)
                return ROUND_TRIP_FAILED;
    return workspace_is_restored(run->space, run->size) ? (failure){0} : ROUND_TRIP_FAILED;
}

// One core would take seconds for them all, so it decodes evenly spread batches.
static failure check_on_cpu(const measurement *run) {
    const task *what = &run->config->what;
    void *scratch = aligned_alloc(SCRATCH_ALIGNMENT,
                                  ROUND_UP(batch_verify_scratch_size(what), SCRATCH_ALIGNMENT));
    if (!scratch)
        return NO_RESOURCES;
    size_t spacing = DIVIDE_UP(run->batch_count, CPU_CHECKED_BATCHES);
    failure problem = {0};
    for (size_t i = 0; i < run->batch_count && !problem.code; i += spacing)
        problem = batch_verify(&run->batches[i], what, scratch);
    free(scratch);
    return problem.code == STATUS_NOT_VERIFIED ? ROUND_TRIP_FAILED : problem;
}

// The first round only warms up.
static failure time_rounds(measurement *run, const task *what,
                           failure (*once)(const measurement *run, gpu_times *times),
                           kernel_speeds *found) {
    TRY(open_worker(run, what));
    failure problem = once(run, &(gpu_times){0});
    run_times kernels = {0}, unchecked = {0}, counting = {0};
    gpu_times times = {0};
    while (kernels.count < TIMED_RUNS && !problem.code) {
        times = (gpu_times){0};
        problem = once(run, &times);
        run_times_add(&kernels, times.kernels);
        run_times_add(&unchecked, times.kernels - times.checksums);
        run_times_add(&counting, times.counting);
    }
    gpu_worker_close(run->worker);
    if (!problem.code)
        *found = (kernel_speeds){run_times_speed(&kernels, run->size),
                                 run_times_speed(&unchecked, run->size),
                                 run_times_speed(&counting, run->size), times.launches};
    return problem;
}

static failure time_both_ways(measurement *run, figures *measured) {
    task what = run->config->what;
    kernel_speeds encoding, decoding = {0};
    TRY(time_rounds(run, &what, encode_once, &encoding));
    what.decode = true;
    bool decodes = !host_leaves_decoding_to_cpu(run->config);
    TRY(decodes ? time_rounds(run, &what, decode_once, &decoding) : check_on_cpu(run));
    measured->kernel = (speeds){encoding.kernels, decoding.kernels};
    measured->unchecked = (speeds){encoding.unchecked, decoding.unchecked};
    measured->decode_launch_size = decoding.launches ? run->size / decoding.launches : 0;
    return (failure){0};
}

// The CPU takes too long to check them all. `spare` has room for a batch's counts.
static bool last_batch_counted_right(const measurement *run, uint32_t *spare) {
    const word_table *table = run->config->what.keywords;
    const batch *last = &run->batches[run->batch_count - 1];
    word_counts expected = {.counts = spare};
    words_count(table, last->plain, (uint32_t)batch_plain_size(last), &expected);
    return memcmp(spare, last->words.counts, table->cell_count * sizeof *spare) == 0;
}

// `counts` has room for those of each batch, and of one more.
static failure time_counting(measurement *run, uint32_t *counts, figures *measured) {
    size_t cells = run->config->what.keywords->cell_count;
    cut_batches(run);
    for (size_t i = 0; i < run->batch_count; i++) {
        run->batches[i].is_plain = true;
        run->batches[i].words.counts = counts + (i + 1) * cells;
    }
    kernel_speeds found;
    TRY(time_rounds(run, &run->config->what, run_all_batches, &found));
    measured->counting = found.counting;
    return last_batch_counted_right(run, counts) ? (failure){0} : ROUND_TRIP_FAILED;
}

failure kernels_measure(const pipeline_config *config, workspace *space, size_t size,
                        figures *measured) {
    const word_table *table = config->what.keywords;
    measurement run = {config, space, size, .capacity = batch_capacity(config->what.block_size)};
    run.batch_count = DIVIDE_UP(size, run.capacity);
    TRY(workspace_reserve_packed(space, run.batch_count * packed_stride(&run)));
    run.batches = calloc(run.batch_count, sizeof *run.batches);
    run.pointers = (batch **)calloc(run.batch_count, sizeof(batch *));
    uint32_t *counts =
        table ? calloc(run.batch_count + 1, batch_results_size(&config->what)) : NULL;
    failure problem = NO_RESOURCES;
    if (run.batches && run.pointers && (counts || !table))
        problem = table ? time_counting(&run, counts, measured) : time_both_ways(&run, measured);
    free(counts);
    free(run.batches);
    free((void *)run.pointers);
    return problem;
}
