// The table of options, and the parsers of the values that the library does not take.
#include "cmd/options/internal.h"

#include <limits.h>
#include <stddef.h>
#include <string.h>

#include "cmd/messages/message.h"
#include "util/portable.h"
#include "util/size.h"

static bool parse_output(options *parsed, const char *name) {
    if (!*name)
        return message_error("-o", "the name is empty");
    parsed->to_stdout = strcmp(name, "-") == 0;
    parsed->output = parsed->to_stdout ? NULL : name;
    return true;
}

static bool parse_keyword_list(options *parsed, const char *path) {
    parsed->keyword_list = path;
    if (parsed->mode != MODE_BENCHMARK)
        parsed->mode = MODE_COUNT_WORDS;
    return true;
}

// The name is checked later, when it is known whether the environment has a say.
static bool note_device(options *parsed, const char *name) {
    parsed->device = name;
    return true;
}

gpu_name options_gpu_name(int index) {
    gpu_name name;
    snprintf(name.text, sizeof name.text, "gpu:%d", index);
    return name;
}

static bool parse_suffix(options *parsed, const char *suffix) {
    if (!*suffix || strchr(suffix, '/'))
        return message_error("-S", "'%s' is not a suffix such as .gcz", suffix);
    parsed->suffix = suffix;
    return true;
}

static bool parse_range(options *parsed, const char *text) {
    char offset[32];
    size_t offset_length = strcspn(text, ":");
    snprintf(offset, sizeof offset, "%.*s", (int)offset_length, text);
    const char *length = text + offset_length + 1;
    uint64_t start, size = UINT64_MAX;
    if (!text[offset_length] || offset_length >= sizeof offset || !size_parse(offset, &start) ||
        (*length && !size_parse(length, &size)))
        return message_error("--range", "'%s' is not OFFSET:LENGTH, such as 1G:64M or 1G:", text);
    parsed->has_range = true;
    parsed->range_start = start;
    parsed->range_end = start + MIN(size, UINT64_MAX - start);
    return true;
}

#define KEEPS(field)                                                                               \
    .field_offset = offsetof(options, field), .field_size = sizeof((options){0}.field)
#define SETS(field, value) KEEPS(field), .setting = (value)

const option_row option_rows[OPTION_ROWS_MAX] = {
    {"analyze", SETS(mode, MODE_ANALYZE)},
    {"benchmark", 'b', SETS(mode, MODE_BENCHMARK)},
    {"best", .letter = '9'},
    {"block-size", 'B', .passed_as = "block-size"},
    {"codec", .passed_as = "codec"},
    {"columns", .passed_as = "columns"},
    {"compress", 'z', SETS(mode, MODE_COMPRESS)},
    {"count-words", .parse = parse_keyword_list},
    {"decompress", 'd', SETS(mode, MODE_DECOMPRESS)},
    {"delta", .passed_as = "delta"},
    {"device", .parse = note_device},
    {"fast", .letter = '1'},
    {"flush-timeout", .passed_as = "flush-timeout"},
    {"fold", SETS(fold, true)},
    {"force", 'f', SETS(force, true)},
    {"format", .passed_as = "format", KEEPS(format)},
    {NULL, 'h', SETS(mode, MODE_SHORT_HELP)},
    {"help", SETS(mode, MODE_LONG_HELP)},
    {"json", SETS(json, true)},
    {"keep", 'k', SETS(remove, false)},
    {"list", 'l', SETS(mode, MODE_LIST)},
    {"list-devices", SETS(mode, MODE_LIST_DEVICES)},
    {"long", .passed_as = "long", .if_omitted = "yes"},
    {"memory", .passed_as = "memory"},
    {"no-name", .letter = 'n'}, // gcz never stores a name or a time
    {"no-progress", SETS(progress, PROGRESS_NEVER)},
    {"no-seekable", .passed_as = "seekable", KEEPS(seekable), .implied = "no"},
    {"output", 'o', .parse = parse_output},
    {"patch-from", .passed_as = "patch-from", KEEPS(reference)},
    {"progress", SETS(progress, PROGRESS_ALWAYS)},
    {"quiet", 'q', .verbosity = -1},
    {"range", .parse = parse_range},
    {"recover", SETS(recover, true)},
    {"recursive", 'r', SETS(recursive, true)},
    {"rm", SETS(remove, true)},
    {"row-length", .passed_as = "row-length"},
    {"seekable", .passed_as = "seekable", KEEPS(seekable), .implied = "yes"},
    {"stats", SETS(stats, true)},
    {"stdout", 'c', .parse = parse_output, .implied = "-"},
    {"suffix", 'S', .parse = parse_suffix},
    {"sync", SETS(sync, true)},
    {"test", 't', SETS(mode, MODE_TEST)},
    {"threads", 'T', .passed_as = "threads"},
    {"to-stdout", 'c', .parse = parse_output, .implied = "-"},
    {"type", .passed_as = "type"},
    {"uncompress", 'd', SETS(mode, MODE_DECOMPRESS)},
    {"verbose", 'v', .verbosity = +1},
    {"verify", .passed_as = "verify", .implied = "yes"},
    {"version", 'V', SETS(mode, MODE_VERSION)},
    // Release 1.0.0 accepted these abbreviations, which later options would make ambiguous.
    {.name = "p", SETS(progress, PROGRESS_ALWAYS)},
    {.name = "n", SETS(progress, PROGRESS_NEVER)},
    {.name = "no", SETS(progress, PROGRESS_NEVER)},
    {.name = "no-", SETS(progress, PROGRESS_NEVER)},
};

bool options_report_refusal(const options *parsed, const char *name, const char *reason) {
    char typed[40];
    bool is_negated = strcmp(name, "seekable") == 0 && strcmp(parsed->seekable, "no") == 0;
    snprintf(typed, sizeof typed, "--%s%s", is_negated ? "no-" : "", name);
    for (const option_row *row = option_rows; row < option_rows + OPTION_ROWS_MAX; row++)
        if (row->letter && row->passed_as && strcmp(row->passed_as, name) == 0)
            snprintf(typed, sizeof typed, "-%c", row->letter);
    bool is_from_environment = strcmp(name, "device") == 0 && !parsed->device;
    // A mistake on the command line is shown even with -qq.
    return message_print(INT_MIN, is_from_environment ? "GCZ_DEVICE" : typed, "%s", reason);
}

bool options_report(const options *parsed, gcz_status result) {
    const char *error = gcz_error(parsed->context), *colon = strstr(error, ": ");
    if (result != GCZ_BAD_OPTION || !colon)
        return message_failure(NULL, error, gcz_remedy(parsed->context));
    char name[32];
    snprintf(name, sizeof name, "%.*s", (int)(colon - error), error);
    return options_report_refusal(parsed, name, colon + 2);
}
