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

typedef struct {
    const pipeline_stats *totals;
    double ratio, bytes_per_second;
    unsigned threads;
    const char *gpu;
    const stage *stages;
    size_t stage_count;
} report;

double stats_ratio(uint64_t plain_bytes, uint64_t packed_bytes) {
    return packed_bytes ? (double)plain_bytes / (double)packed_bytes : 0;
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
        .stages = stages,
        .stage_count = COUNT_OF(stages),
    };
    if (given->json)
        print_json(&run);
    else
        print_text(&run);
}

void stats_report(const pipeline_stats *totals, double seconds, const options *given) {
    if (totals->gpu_failed_midway)
        message_warning(options_gpu_name(given->pipeline.gpu_index).text, "%s; the CPU took over",
                        message_words(totals->gpu_failure).text);
    if (given->stats)
        print_stats(totals, seconds, given);
}
