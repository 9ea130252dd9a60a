// Adds up the statistics of a context's pipelines.
#include "lib/api/context.h"

#include <string.h>

void stats_add(gcz_stats *totals, pipeline *engine) {
    pipeline_stats more = pipeline_totals(engine);
    totals->progress += pipeline_progress(engine);
    totals->bytes_in += more.bytes_in;
    totals->bytes_out += more.bytes_out;
    totals->cpu_blocks += more.cpu_blocks;
    totals->gpu_blocks += more.gpu_blocks;
    totals->start_up_seconds += more.gpu_start;
    totals->copy_in_seconds += more.gpu.copy_in;
    totals->kernel_seconds += more.gpu.kernels;
    totals->copy_out_seconds += more.gpu.copy_out;
    totals->read_seconds += more.read;
    totals->cpu_coding_seconds += more.cpu_coding;
    totals->verify_seconds += more.verifying;
    totals->write_seconds += more.write;
}

// Why DEVICE_AUTO gave the GPU no block.
typedef struct {
    const char *word;
    failure_text sentence;
} unused_reason;

static unused_reason reason_for_failure(failure why) {
    static const char *const words[] = {
        [STATUS_GPU_NOT_BUILT] = "not_built",     [STATUS_GPU_NO_DRIVER] = "no_driver",
        [STATUS_GPU_OLD_DRIVER] = "old_driver",   [STATUS_GPU_NO_DEVICE] = "no_device",
        [STATUS_GPU_UNSUPPORTED] = "unsupported", [STATUS_GPU_FULL] = "gpu_full",
    };
    if (why.code == STATUS_MEMORY_LIMIT)
        return (unused_reason){"memory_limit", {"--memory or the system allows too little memory"}};
    bool has_word = why.code < COUNT_OF(words) && words[why.code];
    return (unused_reason){has_word ? words[why.code] : "failed", message_cause(why)};
}

static unused_reason reason_for(const pipeline_stats *totals) {
    static const unused_reason reasons[] = {
        [GPU_SKIPPED_CODEC] = {"cpu_only", {"only the CPU can code these blocks"}},
        [GPU_SKIPPED_SMALL] = {"small_input", {"the input is too small to repay starting it"}},
        [GPU_SKIPPED_CPU] = {"cpu_keeps_up", {"the CPU is as fast as a GPU could be"}},
        [GPU_SKIPPED_IO] = {"io_bound", {"reading or writing sets the pace"}},
        [GPU_SKIPPED_LATE] = {"started_late", {"the CPU finished before it was ready"}},
    };
    return totals->gpu_skipped == GPU_SKIPPED_BROKEN ? reason_for_failure(totals->gpu_failure)
                                                     : reasons[totals->gpu_skipped];
}

static void describe_devices(gcz_stats *stats, pipeline *engine) {
    pipeline_stats totals = pipeline_totals(engine);
    unused_reason reason = reason_for(&totals);
    if (totals.gpu_failed_midway)
        reason.sentence = message_cause(totals.gpu_failure);
    stats->threads = totals.threads;
    stats->gpu_index = totals.gpu_index;
    stats->gpu_unused = reason.word;
    stats->gpu_failed = totals.gpu_failed_midway;
    _Static_assert(sizeof stats->gpu_reason == sizeof reason.sentence.text, "the sentence fits");
    memcpy(stats->gpu_reason, reason.sentence.text, sizeof stats->gpu_reason);
}

void gcz_get_stats(gcz_context *context, gcz_stats *stats) {
    context_check_process(context);
    pthread_mutex_lock(&context->pipelines_lock);
    *stats = context->closed;
    for (size_t i = 0; i < COUNT_OF(context->kept); i++)
        if (context->kept[i].engine)
            stats_add(stats, context->kept[i].engine);
    if (context->current)
        describe_devices(stats, context->current->engine);
    pthread_mutex_unlock(&context->pipelines_lock);
}
