// The table of options, and the parsers of their values. The message for a wrong value says which
// are valid.
#include "cmd/options/internal.h"

#include <limits.h>
#include <stddef.h>
#include <string.h>

#include "cmd/messages/message.h"
#include "cmd/options/help.h"
#include "cmd/options/types.h"
#include "codecs/filters/format.h"
#include "util/size.h"

static bool parse_output(options *parsed, const char *name) {
    if (!*name)
        return message_error("-o", "the name is empty");
    parsed->to_stdout = strcmp(name, "-") == 0;
    parsed->output = parsed->to_stdout ? NULL : name;
    return true;
}

static bool choose_among(const char *const *names, size_t count, const char *option,
                         const char *name, size_t *index) {
    char list[256] = "";
    for (*index = 0; *index < count; ++*index) {
        if (strcmp(name, names[*index]) == 0)
            return true;
        size_t length = strlen(list);
        snprintf(list + length, sizeof list - length, "%s%s", length ? ", " : "", names[*index]);
    }
    return message_error(option, "'%s' is not one of %s", name, list);
}

static bool parse_codec(options *parsed, const char *name) {
    codec_id *chosen = &parsed->pipeline.what.params.codec;
    *chosen = CODEC_DEFAULT;
    parsed->codec_given = strcmp(name, "auto") != 0;
    parsed->auto_given = !parsed->codec_given;
    if (parsed->auto_given)
        return true;
    FOR_EACH_CODEC (id) {
        *chosen = id;
        if (codecs[id].selectable && strcmp(name, codecs[id].name) == 0)
            return true;
    }
    return message_error("--codec", "'%s' is not one of %s", name, help_codec_names());
}

static bool parse_format(options *parsed, const char *name) {
    const char *names[FORMAT_COUNT];
    for (format_id id = 0; id < FORMAT_COUNT; id++)
        names[id] = formats[id].name;
    size_t index;
    if (!choose_among(names, FORMAT_COUNT, "--format", name, &index))
        return false;
    parsed->pipeline.format = (format_id)index;
    parsed->format_given = true;
    return true;
}

static bool parse_type(options *parsed, const char *name) {
    const char *names[COUNT_OF(value_types)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        names[i] = value_types[i].name;
    size_t index;
    if (!choose_among(names, COUNT_OF(names), "--type", name, &index))
        return false;
    encode_params *params = &parsed->pipeline.what.params;
    params->kind = value_types[index].kind;
    params->value_size = value_types[index].size;
    params->is_big_endian = value_types[index].is_big_endian;
    return true;
}

static bool parse_delta(options *parsed, const char *name) {
    static const char *const choices[] = {
        [DELTA_AUTO] = "auto", [DELTA_ON] = "on", [DELTA_OFF] = "off"};
    size_t index;
    if (!choose_among(choices, COUNT_OF(choices), "--delta", name, &index))
        return false;
    parsed->pipeline.what.params.delta = (delta_choice)index;
    return true;
}

static bool parse_number(const char *option, const char *text, unsigned least, unsigned most,
                         unsigned *number) {
    uint64_t count;
    if (!count_parse(text, &count) || count < least || count > most)
        return message_error(option, "'%s' is not a number from %u to %u", text, least, most);
    *number = (unsigned)count;
    return true;
}

static bool parse_columns(options *parsed, const char *text) {
    return parse_number("--columns", text, 1, FILTER_MAX_STRIDE,
                        &parsed->pipeline.what.params.columns);
}

static bool parse_row_length(options *parsed, const char *text) {
    return parse_number("--row-length", text, 1, ROW_LENGTH_MAX,
                        &parsed->pipeline.what.params.row_length);
}

static bool parse_threads(options *parsed, const char *text) {
    return parse_number("-T", text, 0, THREADS_MAX, &parsed->pipeline.threads);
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

bool option_set_device(options *parsed, const char *origin, const char *name) {
    uint64_t index = 0;
    bool numbered = strncmp(name, "gpu:", 4) == 0 && count_parse(name + 4, &index);
    if (strcmp(name, "gpu") == 0 || (numbered && index <= INT_MAX))
        parsed->pipeline.device = DEVICE_GPU;
    else if (strcmp(name, "cpu") == 0)
        parsed->pipeline.device = DEVICE_CPU;
    else if (strcmp(name, "auto") != 0)
        return message_error(origin, "'%s' is not one of auto, cpu, gpu, gpu:N", name);
    parsed->pipeline.gpu_index = (int)index;
    parsed->device_given = parsed->pipeline.device != DEVICE_AUTO;
    return true;
}

gpu_name options_gpu_name(int index) {
    gpu_name name;
    snprintf(name.text, sizeof name.text, "gpu:%d", index);
    return name;
}

// The limit is that of poll().
static bool parse_flush_timeout(options *parsed, const char *text) {
    uint64_t milliseconds;
    if (!count_parse(text, &milliseconds) || milliseconds > INT_MAX)
        return message_error("--flush-timeout", "'%s' is not a number of milliseconds from 0 to %d",
                             text, INT_MAX);
    parsed->pipeline.flush_timeout_ms = (unsigned)milliseconds;
    return true;
}

static bool parse_block_size(options *parsed, const char *text) {
    uint64_t size;
    if (strpbrk(text, ".,"))
        return message_error("-B", "'%s' is not a whole number; write 1.5M as 1536K", text);
    if (!size_parse(text, &size) || size < BLOCK_SIZE_MIN || size > BLOCK_SIZE_MAX)
        return message_error("-B", "'%s' is not a size from %s to %s", text,
                             size_format(BLOCK_SIZE_MIN).text, size_format(BLOCK_SIZE_MAX).text);
    parsed->pipeline.what.block_size = size;
    parsed->block_size_given = true;
    return true;
}

static bool parse_memory(options *parsed, const char *text) {
    uint64_t size;
    if (!size_parse(text, &size) || size == 0)
        return message_error("--memory", "'%s' is not a size such as 256M or 2G", text);
    parsed->pipeline.memory = size;
    return true;
}

static bool parse_suffix(options *parsed, const char *suffix) {
    if (!*suffix || strchr(suffix, '/'))
        return message_error("-S", "'%s' is not a suffix such as %s", suffix,
                             formats[FORMAT_GCZ].suffixes[0].text);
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
    parsed->range = (byte_range){start, start + MIN(size, UINT64_MAX - start)};
    return true;
}

#define SETS(field, value)                                                                         \
    .field_offset = offsetof(options, field), .field_size = sizeof((options){0}.field),            \
    .setting = (value)

const option_row option_rows[OPTION_ROWS_MAX] = {
    {"analyze", SETS(mode, MODE_ANALYZE)},
    {"benchmark", 'b', SETS(mode, MODE_BENCHMARK)},
    {"best", .letter = '0' + LEVEL_FAST_MAX},
    {"block-size", 'B', .parse = parse_block_size},
    {"codec", .parse = parse_codec},
    {"columns", .parse = parse_columns},
    {"compress", 'z', SETS(mode, MODE_COMPRESS)},
    {"count-words", .parse = parse_keyword_list},
    {"decompress", 'd', SETS(mode, MODE_DECOMPRESS)},
    {"delta", .parse = parse_delta},
    {"device", .parse = note_device},
    {"fast", .letter = '0' + LEVEL_MIN},
    {"flush-timeout", .parse = parse_flush_timeout},
    {"fold", SETS(fold, true)},
    {"force", 'f', SETS(force, true)},
    {"format", .parse = parse_format},
    {NULL, 'h', SETS(mode, MODE_SHORT_HELP)},
    {"help", SETS(mode, MODE_LONG_HELP)},
    {"json", SETS(json, true)},
    {"keep", 'k', SETS(remove, false)},
    {"list", 'l', SETS(mode, MODE_LIST)},
    {"list-devices", SETS(mode, MODE_LIST_DEVICES)},
    {"memory", .parse = parse_memory},
    {"no-name", .letter = 'n'}, // gcz never stores a name or a time
    {"no-progress", SETS(progress, PROGRESS_NEVER)},
    {"no-seekable", SETS(pipeline.seekable, SEEKABLE_NO)},
    {"output", 'o', .parse = parse_output},
    {"progress", SETS(progress, PROGRESS_ALWAYS)},
    {"quiet", 'q', .verbosity = -1},
    {"range", .parse = parse_range},
    {"recover", SETS(recover, true)},
    {"recursive", 'r', SETS(recursive, true)},
    {"rm", SETS(remove, true)},
    {"row-length", .parse = parse_row_length},
    {"seekable", SETS(pipeline.seekable, SEEKABLE_YES)},
    {"stats", SETS(stats, true)},
    {"stdout", 'c', .parse = parse_output, .implied = "-"},
    {"suffix", 'S', .parse = parse_suffix},
    {"sync", SETS(sync, true)},
    {"test", 't', SETS(mode, MODE_TEST)},
    {"threads", 'T', .parse = parse_threads},
    {"to-stdout", 'c', .parse = parse_output, .implied = "-"},
    {"type", .parse = parse_type},
    {"uncompress", 'd', SETS(mode, MODE_DECOMPRESS)},
    {"verbose", 'v', .verbosity = +1},
    {"verify", SETS(pipeline.verify, true)},
    {"version", 'V', SETS(mode, MODE_VERSION)},
    // Release 1.0.0 accepted these abbreviations, which later options would make ambiguous.
    {.name = "n", SETS(progress, PROGRESS_NEVER)},
    {.name = "no", SETS(progress, PROGRESS_NEVER)},
    {.name = "no-", SETS(progress, PROGRESS_NEVER)},
};
