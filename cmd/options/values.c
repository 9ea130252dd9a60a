// Parses the values of options. The message for a wrong value says which are valid.
#include "cmd/options/checks.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/messages/message.h"
#include "cmd/options/help.h"
#include "cmd/options/types.h"
#include "codecs/filters/format.h"
#include "util/size.h"

bool option_set_output(options *parsed, const char *name) {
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

bool option_set_codec(options *parsed, const char *name) {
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

bool option_set_format(options *parsed, const char *name) {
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

bool option_set_type(options *parsed, const char *name) {
    const char *names[COUNT_OF(value_types)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        names[i] = value_types[i].name;
    size_t index;
    if (!choose_among(names, COUNT_OF(names), "--type", name, &index))
        return false;
    encode_params *params = &parsed->pipeline.what.params;
    parsed->type = names[index];
    params->kind = value_types[index].kind;
    params->value_size = value_types[index].size;
    params->is_big_endian = value_types[index].is_big_endian;
    return true;
}

bool option_set_delta(options *parsed, const char *name) {
    static const char *const choices[] = {
        [DELTA_AUTO] = "auto", [DELTA_ON] = "on", [DELTA_OFF] = "off"};
    size_t index;
    if (!choose_among(choices, COUNT_OF(choices), "--delta", name, &index))
        return false;
    parsed->pipeline.what.params.delta = (delta_choice)index;
    return true;
}

bool option_set_columns(options *parsed, const char *text) {
    uint64_t count;
    if (!count_parse(text, &count) || count < 1 || count > FILTER_MAX_STRIDE)
        return message_error("--columns", "'%s' is not a number from 1 to %d", text,
                             FILTER_MAX_STRIDE);
    parsed->pipeline.what.params.columns = (unsigned)count;
    return true;
}

bool option_set_row_length(options *parsed, const char *text) {
    uint64_t count;
    if (!count_parse(text, &count) || count < 1 || count > ROW_LENGTH_MAX)
        return message_error("--row-length", "'%s' is not a number from 1 to %d", text,
                             ROW_LENGTH_MAX);
    parsed->pipeline.what.params.row_length = (unsigned)count;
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

bool option_set_threads(options *parsed, const char *text) {
    uint64_t count;
    if (!count_parse(text, &count) || count > THREADS_MAX)
        return message_error("-T", "'%s' is not a number from 0 to %d", text, THREADS_MAX);
    parsed->pipeline.threads = (unsigned)count;
    return true;
}

// The limit is that of poll().
bool option_set_flush_timeout(options *parsed, const char *text) {
    uint64_t milliseconds;
    if (!count_parse(text, &milliseconds) || milliseconds > INT_MAX)
        return message_error("--flush-timeout", "'%s' is not a number of milliseconds from 0 to %d",
                             text, INT_MAX);
    parsed->pipeline.flush_timeout_ms = (unsigned)milliseconds;
    return true;
}

bool option_set_block_size(options *parsed, const char *text) {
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

bool option_set_memory(options *parsed, const char *text) {
    uint64_t size;
    if (!size_parse(text, &size) || size == 0)
        return message_error("--memory", "'%s' is not a size such as 256M or 2G", text);
    parsed->pipeline.memory = size;
    return true;
}

bool option_set_suffix(options *parsed, const char *suffix) {
    if (!*suffix || strchr(suffix, '/'))
        return message_error("-S", "'%s' is not a suffix such as %s", suffix,
                             formats[FORMAT_GCZ].suffixes[0].text);
    parsed->suffix = suffix;
    return true;
}

bool option_set_range(options *parsed, const char *text) {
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
