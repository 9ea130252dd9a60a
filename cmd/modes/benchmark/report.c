// Prints measurements.
#include "cmd/modes/benchmark/report.h"

#include <math.h>

#include "cmd/messages/json.h"
#include "cmd/messages/message.h"

#define BYTES_PER_GB 1e9

static void print_title(const sample *file) {
    message_put_escaped(stdout, file->name);
    printf(": %zu bytes\n", file->size);
}

void report_heading(const sample *file) {
    print_title(file);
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

static json_object begin_json_row(const sample *file, const char *tool) {
    json_object object = json_begin(stdout);
    json_text(&object, "file", file->name);
    json_integer(&object, "plain_bytes", file->size);
    json_text(&object, "tool", tool);
    return object;
}

static void print_json_row(const report_row *row) {
    const figures *measured = &row->measured;
    json_object object = begin_json_row(row->file, row->tool);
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

static failure_text words_for(failure problem, failure_text wrong_result) {
    return problem.code == ROUND_TRIP_FAILED.code ? wrong_result : message_cause(problem);
}

// Rows are seconds apart, and a run that is cut short should keep those it has.
static bool flush_row(void) {
    return fflush(stdout) == 0 || message_errno(STDOUT_NAME);
}

bool report_outcome(const report_row *row, failure problem, bool json) {
    static const failure_text wrong = {"the round trip did not give the input back"};
    if (problem.code)
        return message_error(row->file->name, "%s on the %s: %s", row->codec, row->device,
                             words_for(problem, wrong).text);
    if (json)
        print_json_row(row);
    else
        print_table_row(row);
    return flush_row();
}

void report_counting_heading(const sample *file) {
    print_title(file);
    printf("  %8s  %-6s%10s\n", "keywords", "device", "GB/s");
}

bool report_counting(const counting_row *row, failure problem, bool json) {
    static const failure_text wrong = {"the counts are not those of the CPU"};
    if (problem.code)
        return message_error(row->file->name, "counting on the %s: %s", row->device,
                             words_for(problem, wrong).text);
    if (json) {
        json_object object = begin_json_row(row->file, "gcz");
        json_text(&object, "device", row->device);
        json_integer(&object, "keywords", row->keywords);
        json_speed(&object, "count_gb_per_s", row->speed);
        json_end(&object);
    } else {
        printf("  %8u  %-6s", row->keywords, row->device);
        print_speed(row->speed);
        putchar('\n');
    }
    return flush_row();
}
