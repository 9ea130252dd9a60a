// --stats: sizes, devices, and where the time went.
#include "cmd/messages/stats.h"

#include <inttypes.h>

#include "cmd/messages/json.h"
#include "cmd/messages/message.h"
#include "util/size.h"

// A list of stages ends with one that has no label.
typedef struct {
    const char *label, *key;
    double seconds;
} stage;

// Why --device=auto gave the GPU no block.
typedef struct {
    const char *name; // for JSON
    failure_text sentence;
} unused_reason;

double stats_ratio(uint64_t plain_bytes, uint64_t packed_bytes) {
    return packed_bytes ? (double)plain_bytes / (double)packed_bytes : 0;
}

static double ratio_of(const pipeline_stats *totals, const pipeline_config *config) {
    uint64_t in = totals->bytes_in, out = totals->bytes_out;
    return config->what.decode ? stats_ratio(out, in) : stats_ratio(in, out);
}

static unused_reason reason_for_failure(failure why) {
    static const char *const names[] = {
        [STATUS_GPU_NOT_BUILT] = "not_built",     [STATUS_GPU_NO_DRIVER] = "no_driver",
        [STATUS_GPU_OLD_DRIVER] = "old_driver",   [STATUS_GPU_NO_DEVICE] = "no_device",
        [STATUS_GPU_UNSUPPORTED] = "unsupported", [STATUS_GPU_FULL] = "gpu_full",
    };
    if (why.code == STATUS_MEMORY_LIMIT)
        return (unused_reason){"memory_limit", {"--memory or the system allows too little memory"}};
    bool has_name = why.code < COUNT_OF(names) && names[why.code];
    return (unused_reason){has_name ? names[why.code] : "failed", message_cause(why)};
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

static void print_size(const char *label, uint64_t size) {
    fprintf(stderr, "%-11s %" PRIu64 " bytes (%s)\n", label, size, size_format(size).text);
}

static void print_text(const pipeline_stats *totals, const pipeline_config *config,
                       const stage *stages, double seconds) {
    print_size("input", totals->bytes_in);
    print_size("output", totals->bytes_out);
    fprintf(stderr, "%-11s %.3f\n", "ratio", ratio_of(totals, config));
    fprintf(stderr, "%-11s %" PRIu64 " on cpu (-T%u), %" PRIu64 " on %s\n", "blocks",
            totals->cpu_blocks, config->threads, totals->gpu_blocks,
            options_gpu_name(config->gpu_index).text);
    if (totals->gpu_skipped)
        fprintf(stderr, "%-11s %s\n", "gpu unused", reason_for(totals).sentence.text);
    for (; stages->label; stages++)
        fprintf(stderr, "%-11s %.4f s\n", stages->label, stages->seconds);
    uint64_t plain_bytes = config->what.decode ? totals->bytes_out : totals->bytes_in;
    fprintf(stderr, "%-11s %.1f MB/s\n", "speed", (double)plain_bytes / seconds / 1e6);
}

static void print_json(const pipeline_stats *totals, const pipeline_config *config,
                       const stage *stages) {
    gpu_name gpu = options_gpu_name(config->gpu_index);
    const char *devices[] = {totals->cpu_blocks ? "cpu" : gpu.text, gpu.text};
    json_object line = json_begin(stderr);
    json_integer(&line, "bytes_in", totals->bytes_in);
    json_integer(&line, "bytes_out", totals->bytes_out);
    json_number(&line, "ratio", ratio_of(totals, config));
    json_texts(&line, "devices", devices,
               (size_t)(totals->cpu_blocks > 0) + (totals->gpu_blocks > 0));
    json_integer(&line, "threads", config->threads);
    json_integer(&line, "cpu_blocks", totals->cpu_blocks);
    json_integer(&line, "gpu_blocks", totals->gpu_blocks);
    if (totals->gpu_skipped)
        json_text(&line, "gpu_unused", reason_for(totals).name);
    for (; stages->label; stages++)
        json_number(&line, stages->key, stages->seconds);
    json_end(&line);
}

void stats_report(const pipeline_stats *totals, double seconds, const options *given) {
    gpu_name gpu = options_gpu_name(given->pipeline.gpu_index);
    if (totals->gpu_failed_midway)
        message_warning(gpu.text, "%s; the CPU took over", message_cause(totals->gpu_failure).text);
    else if (totals->gpu_skipped && totals->cpu_blocks > 0 && !given->stats)
        message_note(gpu.text, "not used: %s", reason_for(totals).sentence.text);
    const stage stages[] = {
        {"start-up", "start_up_seconds", totals->gpu_start},
        {"read", "read_seconds", totals->read},
        {"copy in", "copy_in_seconds", totals->gpu.copy_in},
        {"kernels", "kernel_seconds", totals->gpu.kernels},
        {"copy out", "copy_out_seconds", totals->gpu.copy_out},
        {"cpu coding", "cpu_coding_seconds", totals->cpu_coding},
        {"verify", "verify_seconds", totals->verifying},
        {"write", "write_seconds", totals->write},
        {"total", "total_seconds", seconds},
        {0},
    };
    if (given->stats && given->json)
        print_json(totals, &given->pipeline, stages);
    else if (given->stats)
        print_text(totals, &given->pipeline, stages, seconds);
}
