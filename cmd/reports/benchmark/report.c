// Prints measurements.
#include "cmd/reports/benchmark/method.h"

#include <math.h>

#include "cmd/messages/json.h"
#include "cmd/messages/message.h"

#define BYTES_PER_GB 1e9

void report_heading(const sample *file, bool counts) {
    message_put_escaped(stdout, file->name);
    printf(": %zu bytes\n", file->size);
    if (counts) {
        printf("  %8s  %-6s%10s\n", "keywords", "device", "GB/s");
        return;
    }
    printf("%-36s%20s%20s\n", "", "kernel GB/s", "host to host GB/s");
    printf("  %-13s%5s  %-6s%8s%10s%10s%10s%10s\n", "codec", "level", "device", "ratio", "encode",
           "decode", "encode", "decode");
}

static void print_speed(double speed) {
    double gb = speed / BYTES_PER_GB;
    if (speed > 0)
        printf("%10.*f", gb < 10 ? 3 : 1, gb);
    else
        printf("%10s", "-");
}

static void print_table_row(const report_row *row) {
    const figures *measured = &row->measured;
    char level[16] = "-", ratio[32];
    if (row->level)
        snprintf(level, sizeof level, "%d", row->level);
    snprintf(ratio, sizeof ratio, "%s%.3f", measured->ratio_sampled ? "~" : "", measured->ratio);
    printf("  %-13s%5s  %-6s%8s", row->codec, level, row->device, ratio);
    print_speed(measured->kernel.encode);
    print_speed(measured->kernel.decode);
    print_speed(measured->host.encode);
    print_speed(measured->host.decode);
    putchar('\n');
}

static void json_speed(json_object *object, const char *key, double speed) {
    json_number(object, key, speed > 0 ? speed / BYTES_PER_GB : (double)NAN);
}

static json_object begin_json_row(const report_row *row) {
    json_object object = json_begin(stdout);
    json_text(&object, "file", row->file->name);
    json_integer(&object, "plain_bytes", row->file->size);
    json_text(&object, "tool", row->tool);
    return object;
}

static void print_json_row(const report_row *row) {
    const figures *measured = &row->measured;
    json_object object = begin_json_row(row);
    if (row->version)
        json_text(&object, "version", row->version);
    json_text(&object, "codec", row->codec);
    json_integer(&object, "level", (uint64_t)row->level);
    json_text(&object, "device", row->device);
    json_number(&object, "ratio", measured->ratio);
    json_bool(&object, "ratio_sampled", measured->ratio_sampled);
    json_speed(&object, "kernel_encode_gb_per_s", measured->kernel.encode);
    json_speed(&object, "kernel_decode_gb_per_s", measured->kernel.decode);
    json_speed(&object, "host_encode_gb_per_s", measured->host.encode);
    json_speed(&object, "host_decode_gb_per_s", measured->host.decode);
    if (measured->unchecked.encode > 0) {
        json_speed(&object, "unchecked_encode_gb_per_s", measured->unchecked.encode);
        json_speed(&object, "unchecked_decode_gb_per_s", measured->unchecked.decode);
    }
    if (measured->decode_launch_size)
        json_integer(&object, "decode_launch_bytes", measured->decode_launch_size);
    if (measured->choosing_share > 0)
        json_number(&object, "choosing_share", measured->choosing_share);
    json_end(&object);
}

static void print_counting_row(const report_row *row, bool json) {
    if (json) {
        json_object object = begin_json_row(row);
        json_text(&object, "device", row->device);
        json_integer(&object, "keywords", row->measured.keywords);
        json_speed(&object, "count_gb_per_s", row->measured.counting);
        json_end(&object);
    } else {
        printf("  %8u  %-6s", row->measured.keywords, row->device);
        print_speed(row->measured.counting);
        putchar('\n');
    }
}

bool report_outcome(const report_row *row, failure problem, bool json) {
    const char *wrong = row->measured.keywords ? "the counts are not those of the CPU"
                                               : "the round trip did not give the input back";
    failure_text cause = message_cause(problem);
    if (problem.code)
        return message_error(row->file->name, "%s on the %s: %s", row->codec, row->device,
                             problem.code == ROUND_TRIP_FAILED.code ? wrong : cause.text);
    if (row->measured.keywords)
        print_counting_row(row, json);
    else
        (json ? print_json_row : print_table_row)(row);
    // Rows are seconds apart, and a run that is cut short should keep those it has.
    return fflush(stdout) == 0 || message_errno(STDOUT_NAME);
}
