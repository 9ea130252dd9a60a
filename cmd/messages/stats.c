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

double stats_ratio(uint64_t plain_bytes, uint64_t packed_bytes) {
    return packed_bytes ? (double)plain_bytes / (double)packed_bytes : 0;
}

static double ratio_of(const gcz_stats *totals, bool decodes) {
    uint64_t in = totals->bytes_in, out = totals->bytes_out;
    return decodes ? stats_ratio(out, in) : stats_ratio(in, out);
}

static void print_size(const char *label, uint64_t size) {
    fprintf(stderr, "%-11s %" PRIu64 " bytes (%s)\n", label, size, size_format(size).text);
}

static void print_text(const gcz_stats *totals, bool decodes, const stage *stages, double seconds) {
    print_size("input", totals->bytes_in);
    print_size("output", totals->bytes_out);
    fprintf(stderr, "%-11s %.3f\n", "ratio", ratio_of(totals, decodes));
    fprintf(stderr, "%-11s %" PRIu64 " on cpu (-T%u), %" PRIu64 " on %s\n", "blocks",
            totals->cpu_blocks, totals->threads, totals->gpu_blocks,
            options_gpu_name(totals->gpu_index).text);
    if (totals->gpu_unused)
        fprintf(stderr, "%-11s %s\n", "gpu unused", totals->gpu_reason);
    for (; stages->label; stages++)
        fprintf(stderr, "%-11s %.4f s\n", stages->label, stages->seconds);
    uint64_t plain_bytes = decodes ? totals->bytes_out : totals->bytes_in;
    fprintf(stderr, "%-11s %.1f MB/s\n", "speed", (double)plain_bytes / seconds / 1e6);
}

static void print_json(const gcz_stats *totals, bool decodes, const stage *stages) {
    gpu_name gpu = options_gpu_name(totals->gpu_index);
    const char *devices[] = {totals->cpu_blocks ? "cpu" : gpu.text, gpu.text};
    json_object line = json_begin(stderr);
    json_integer(&line, "bytes_in", totals->bytes_in);
    json_integer(&line, "bytes_out", totals->bytes_out);
    json_number(&line, "ratio", ratio_of(totals, decodes));
    json_texts(&line, "devices", devices,
               (size_t)(totals->cpu_blocks > 0) + (totals->gpu_blocks > 0));
    json_integer(&line, "threads", totals->threads);
    json_integer(&line, "cpu_blocks", totals->cpu_blocks);
    json_integer(&line, "gpu_blocks", totals->gpu_blocks);
    if (totals->gpu_unused)
        json_text(&line, "gpu_unused", totals->gpu_unused);
    for (; stages->label; stages++)
        json_number(&line, stages->key, stages->seconds);
    json_end(&line);
}

void stats_report(const options *given, double seconds) {
    gcz_stats *totals = &(gcz_stats){0};
    gcz_get_stats(given->context, totals);
    gpu_name gpu = options_gpu_name(totals->gpu_index);
    if (totals->gpu_failed)
        message_warning(gpu.text, "%s; the CPU took over", totals->gpu_reason);
    else if (totals->gpu_unused && totals->cpu_blocks > 0 && !given->stats)
        message_note(gpu.text, "not used: %s", totals->gpu_reason);
    const stage stages[] = {
        {"start-up", "start_up_seconds", totals->start_up_seconds},
        {"read", "read_seconds", totals->read_seconds},
        {"copy in", "copy_in_seconds", totals->copy_in_seconds},
        {"kernels", "kernel_seconds", totals->kernel_seconds},
        {"copy out", "copy_out_seconds", totals->copy_out_seconds},
        {"cpu coding", "cpu_coding_seconds", totals->cpu_coding_seconds},
        {"verify", "verify_seconds", totals->verify_seconds},
        {"write", "write_seconds", totals->write_seconds},
        {"total", "total_seconds", seconds},
        {0},
    };
    if (given->stats && given->json)
        print_json(totals, given->mode != MODE_COMPRESS, stages);
    else if (given->stats)
        print_text(totals, given->mode != MODE_COMPRESS, stages, seconds);
}
