// --stats: sizes, devices, and where the time went.
#include "cmd/messages/stats.h"

#include <inttypes.h>

#include "cmd/messages/json.h"
#include "cmd/messages/message.h"
#include "util/size.h"

typedef struct {
    const char *label, *key;
    double seconds;
} stage;

// Why --device=auto gave the GPU no block. The name is NULL if it did give it some.
typedef struct {
    const char *name; // for JSON
    failure_text words;
} gpu_excuse;

typedef struct {
    const pipeline_stats *totals;
    double ratio, bytes_per_second;
    unsigned threads;
    const char *gpu;
    gpu_excuse unused;
    const stage *stages;
    size_t stage_count;
} report;

double stats_ratio(uint64_t plain_bytes, uint64_t packed_bytes) {
    return packed_bytes ? (double)plain_bytes / (double)packed_bytes : 0;
}

static gpu_excuse excuse_for_failure(failure why) {
    static const char *const names[] = {
        [STATUS_GPU_NOT_BUILT] = "not_built",     [STATUS_GPU_NO_DRIVER] = "no_driver",
        [STATUS_GPU_OLD_DRIVER] = "old_driver",   [STATUS_GPU_NO_DEVICE] = "no_device",
        [STATUS_GPU_UNSUPPORTED] = "unsupported", [STATUS_GPU_FULL] = "gpu_full",
    };
    if (why.code == STATUS_MEMORY_LIMIT)
        return (gpu_excuse){"memory_limit", {"--memory or the system allows too little memory"}};
    bool has_name = why.code < COUNT_OF(names) && names[why.code];
    return (gpu_excuse){has_name ? names[why.code] : "failed", message_cause(why)};
}

static gpu_excuse excuse_for(const pipeline_stats *totals) {
    static const gpu_excuse excuses[] = {
        [GPU_SKIPPED_CODEC] = {"cpu_only", {"only the CPU can code these blocks"}},
        [GPU_SKIPPED_SMALL] = {"small_input", {"the input is too small to repay starting it"}},
        [GPU_SKIPPED_CPU] = {"cpu_keeps_up", {"the CPU is as fast as a GPU could be"}},
        [GPU_SKIPPED_IO] = {"io_bound", {"reading or writing sets the pace"}},
        [GPU_SKIPPED_LATE] = {"started_late", {"the CPU finished before it was ready"}},
    };
    return totals->gpu_skipped == GPU_SKIPPED_BROKEN ? excuse_for_failure(totals->gpu_failure)
                                                     : excuses[totals->gpu_skipped];
}

static void print_size(const char *label, uint64_t size) {
    fprintf(stderr, "%-11s %" PRIu64 " bytes (%s)\n", label, size, size_format(size).text);
}

static void print_text(const report *run) {
    print_size("input", run->totals->bytes_in);
    print_size("output", run->totals->bytes_out);
    fprintf(stderr, "%-11s %.3f\n", "ratio", run->ratio);
    fprintf(stderr, "%-11s %" PRIu64 " on cpu (-T%u), %" PRIu64 " on %s\n", "blocks",
            run->totals->cpu_blocks, run->threads, run->totals->gpu_blocks, run->gpu);
    if (run->unused.name)
        fprintf(stderr, "%-11s %s\n", "gpu unused", run->unused.words.text);
    for (size_t i = 0; i < run->stage_count; i++)
        fprintf(stderr, "%-11s %.4f s\n", run->stages[i].label, run->stages[i].seconds);
    fprintf(stderr, "%-11s %.1f MB/s\n", "speed", run->bytes_per_second / 1e6);
}

static void print_json(const report *run) {
    const char *devices[2] = {0};
    size_t device_count = 0;
    if (run->totals->cpu_blocks)
        devices[device_count++] = "cpu";
    if (run->totals->gpu_blocks)
        devices[device_count++] = run->gpu;
    json_object line = json_begin(stderr);
    json_integer(&line, "bytes_in", run->totals->bytes_in);
    json_integer(&line, "bytes_out", run->totals->bytes_out);
    json_number(&line, "ratio", run->ratio);
    json_texts(&line, "devices", devices, device_count);
    json_integer(&line, "threads", run->threads);
    json_integer(&line, "cpu_blocks", run->totals->cpu_blocks);
    json_integer(&line, "gpu_blocks", run->totals->gpu_blocks);
    if (run->unused.name)
        json_text(&line, "gpu_unused", run->unused.name);
    for (size_t i = 0; i < run->stage_count; i++)
        json_number(&line, run->stages[i].key, run->stages[i].seconds);
    json_end(&line);
}

static void print_stats(const pipeline_stats *totals, double seconds, const options *given) {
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
    };
    bool decoded = given->pipeline.what.decode;
    uint64_t plain_bytes = decoded ? totals->bytes_out : totals->bytes_in;
    gpu_name gpu = options_gpu_name(given->pipeline.gpu_index);
    report run = {
        .totals = totals,
        .ratio = stats_ratio(plain_bytes, decoded ? totals->bytes_in : totals->bytes_out),
        .bytes_per_second = (double)plain_bytes / seconds,
        .threads = given->pipeline.threads,
        .gpu = gpu.text,
        .unused = excuse_for(totals),
        .stages = stages,
        .stage_count = COUNT_OF(stages),
    };
    if (given->json)
        print_json(&run);
    else
        print_text(&run);
}

void stats_report(const pipeline_stats *totals, double seconds, const options *given) {
    gpu_name gpu = options_gpu_name(given->pipeline.gpu_index);
    if (totals->gpu_failed_midway)
        message_warning(gpu.text, "%s; the CPU took over", message_cause(totals->gpu_failure).text);
    else if (totals->gpu_skipped && totals->cpu_blocks > 0 && !given->stats)
        message_note(gpu.text, "not used: %s", excuse_for(totals).words.text);
    if (given->stats)
        print_stats(totals, seconds, given);
}
