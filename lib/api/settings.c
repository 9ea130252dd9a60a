// Parses and checks the options. The text for a wrong value says which are valid.
#include "lib/api/settings.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "codecs/filters/format.h"
#include "lib/api/types.h"
#include "lib/gcz.h"
#include "util/bits.h"
#include "util/cpu.h"
#include "util/size.h"

__attribute__((format(printf, 2, 3))) static bool refuse(refusal *why, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why->text, sizeof why->text, format, arguments);
    va_end(arguments);
    return false;
}

static void add_name(choice_list *list, const char *name) {
    size_t length = strlen(list->text);
    snprintf(list->text + length, sizeof list->text - length, "%s%s", length ? ", " : "", name);
}

static bool choose_among(const char *const *names, size_t count, const char *name, size_t *index,
                         refusal *why) {
    for (*index = 0; *index < count; ++*index)
        if (strcmp(name, names[*index]) == 0)
            return true;
    choice_list list = {""};
    for (size_t i = 0; i < count; i++)
        add_name(&list, names[i]);
    return refuse(why, "'%s' is not one of %s", name, list.text);
}

static bool parse_yes_or_no(const char *text, bool *is_yes, refusal *why) {
    *is_yes = strcmp(text, "yes") == 0;
    return *is_yes || strcmp(text, "no") == 0 || refuse(why, "'%s' is not one of yes, no", text);
}

static bool parse_number(const char *text, unsigned least, unsigned most, unsigned *number,
                         refusal *why) {
    uint64_t count;
    if (!count_parse(text, &count) || count < least || count > most)
        return refuse(why, "'%s' is not a number from %u to %u", text, least, most);
    *number = (unsigned)count;
    return true;
}

choice_list settings_codec_names(void) {
    choice_list list = {"auto"};
    FOR_EACH_CODEC (id) {
        if (codecs[id].selectable)
            add_name(&list, codecs[id].name);
    }
    return list;
}

static bool parse_codec(settings *parsed, const char *name, refusal *why) {
    parsed->auto_given = strcmp(name, "auto") == 0;
    FOR_EACH_CODEC (id) {
        if (codecs[id].selectable && strcmp(name, codecs[id].name) == 0) {
            parsed->pipeline.what.params.codec = id;
            parsed->codec_given = true;
        }
    }
    return parsed->auto_given || parsed->codec_given ||
           refuse(why, "'%s' is not one of %s", name, settings_codec_names().text);
}

static bool parse_format(settings *parsed, const char *name, refusal *why) {
    const char *names[FORMAT_COUNT];
    for (format_id id = 0; id < FORMAT_COUNT; id++)
        names[id] = formats[id].name;
    size_t index;
    if (!choose_among(names, FORMAT_COUNT, name, &index, why))
        return false;
    parsed->pipeline.format = (format_id)index;
    parsed->format_given = true;
    return true;
}

static bool parse_type(settings *parsed, const char *name, refusal *why) {
    const char *names[COUNT_OF(value_types)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        names[i] = value_types[i].name;
    size_t index;
    if (!choose_among(names, COUNT_OF(names), name, &index, why))
        return false;
    encode_params *params = &parsed->pipeline.what.params;
    params->kind = value_types[index].kind;
    params->value_size = value_types[index].size;
    params->is_big_endian = value_types[index].is_big_endian;
    return true;
}

static bool parse_delta(settings *parsed, const char *name, refusal *why) {
    static const char *const choices[] = {
        [DELTA_AUTO] = "auto", [DELTA_ON] = "on", [DELTA_OFF] = "off"};
    size_t index;
    if (!choose_among(choices, COUNT_OF(choices), name, &index, why))
        return false;
    parsed->pipeline.what.params.delta = (delta_choice)index;
    return true;
}

_Static_assert(GCZ_LEVEL_MAX == LEVEL_MAX, "gcz.h tells the highest level");

static bool parse_level(settings *parsed, const char *text, refusal *why) {
    unsigned level = 0;
    bool is_valid = parse_number(text, LEVEL_MIN, LEVEL_MAX, &level, why);
    parsed->pipeline.what.params.level = (int)level;
    return is_valid;
}

static bool parse_columns(settings *parsed, const char *text, refusal *why) {
    return parse_number(text, 1, FILTER_MAX_STRIDE, &parsed->pipeline.what.params.columns, why);
}

static bool parse_row_length(settings *parsed, const char *text, refusal *why) {
    return parse_number(text, 1, ROW_LENGTH_MAX, &parsed->pipeline.what.params.row_length, why);
}

static bool parse_threads(settings *parsed, const char *text, refusal *why) {
    return parse_number(text, 0, THREADS_MAX, &parsed->pipeline.threads, why);
}

static bool parse_verify(settings *parsed, const char *text, refusal *why) {
    return parse_yes_or_no(text, &parsed->pipeline.verify, why);
}

static bool parse_seekable(settings *parsed, const char *text, refusal *why) {
    bool is_yes, is_valid = parse_yes_or_no(text, &is_yes, why);
    parsed->pipeline.seekable = is_yes ? SEEKABLE_YES : SEEKABLE_NO;
    return is_valid;
}

static bool parse_device(settings *parsed, const char *name, refusal *why) {
    uint64_t index = 0;
    bool numbered = strncmp(name, "gpu:", 4) == 0 && count_parse(name + 4, &index);
    if (strcmp(name, "gpu") == 0 || (numbered && index <= INT_MAX))
        parsed->pipeline.device = DEVICE_GPU;
    else if (strcmp(name, "cpu") == 0)
        parsed->pipeline.device = DEVICE_CPU;
    else if (strcmp(name, "auto") != 0)
        return refuse(why, "'%s' is not one of auto, cpu, gpu, gpu:N", name);
    parsed->pipeline.gpu_index = (int)index;
    return true;
}

// The limit is that of poll().
static bool parse_flush_timeout(settings *parsed, const char *text, refusal *why) {
    uint64_t milliseconds;
    if (!count_parse(text, &milliseconds) || milliseconds > INT_MAX)
        return refuse(why, "'%s' is not a number of milliseconds from 0 to %d", text, INT_MAX);
    parsed->pipeline.flush_timeout_ms = (unsigned)milliseconds;
    return true;
}

static bool parse_block_size(settings *parsed, const char *text, refusal *why) {
    uint64_t size;
    if (strpbrk(text, ".,"))
        return refuse(why, "'%s' is not a whole number; write 1.5M as 1536K", text);
    if (!size_parse(text, &size) || size < BLOCK_SIZE_MIN || size > BLOCK_SIZE_MAX)
        return refuse(why, "'%s' is not a size from %s to %s", text,
                      size_format(BLOCK_SIZE_MIN).text, size_format(BLOCK_SIZE_MAX).text);
    parsed->pipeline.what.block_size = size;
    parsed->block_size_given = true;
    return true;
}

static bool parse_memory(settings *parsed, const char *text, refusal *why) {
    uint64_t size;
    if (!size_parse(text, &size) || size == 0)
        return refuse(why, "'%s' is not a size such as 256M or 2G", text);
    parsed->pipeline.memory = size;
    return true;
}

// As in zstd, a small bare number is a power of two.
static bool parse_long(settings *parsed, const char *text, refusal *why) {
    uint64_t size = 0;
    parsed->has_default_window = strcmp(text, "yes") == 0;
    if (parsed->has_default_window || strcmp(text, "no") == 0)
        return true;
    if (count_parse(text, &size) && size < bit_length64(WINDOW_MAX))
        size = UINT64_C(1) << size;
    else if (!size_parse(text, &size))
        size = 0;
    parsed->pipeline.what.window = size;
    return (size >= WINDOW_MIN && size <= WINDOW_MAX) ||
           refuse(why, "'%s' is not a size from %s to %s, or a power of two from 10 to 40", text,
                  size_format(WINDOW_MIN).text, size_format(WINDOW_MAX).text);
}

static bool parse_reference(settings *parsed, const char *path, refusal *why) {
    parsed->pipeline.reference_path = path;
    return *path || refuse(why, "the name is empty");
}

static const struct {
    const char *name;
    bool (*parse)(settings *parsed, const char *value, refusal *why);
} rows[] = {
    {"block-size", parse_block_size},
    {"codec", parse_codec},
    {"columns", parse_columns},
    {"delta", parse_delta},
    {"device", parse_device},
    {"flush-timeout", parse_flush_timeout},
    {"format", parse_format},
    {"level", parse_level},
    {"long", parse_long},
    {"memory", parse_memory},
    {"patch-from", parse_reference},
    {"row-length", parse_row_length},
    {"seekable", parse_seekable},
    {"threads", parse_threads},
    {"type", parse_type},
    {"verify", parse_verify},
};
_Static_assert(COUNT_OF(rows) <= SETTINGS_MAX, "each option has a place for its value");

bool settings_find(const char *name, size_t *index, refusal *why) {
    const char *names[COUNT_OF(rows)];
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        names[i] = rows[i].name;
    why->option = NULL;
    return choose_among(names, COUNT_OF(names), name, index, why);
}

bool settings_parse(settings *parsed, char *const values[SETTINGS_MAX], refusal *why) {
    *parsed =
        (settings){.pipeline.what = {.params = {.codec = CODEC_DEFAULT, .level = LEVEL_DEFAULT},
                                     .block_size = BLOCK_SIZE_DEFAULT}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        why->option = rows[i].name;
        if (values[i] && !rows[i].parse(parsed, values[i], why))
            return false;
    }
    return true;
}

// Which options go together.

static refusal *about(refusal *why, const char *option) {
    why->option = option;
    return why;
}

static bool window_suits_form(const settings *given, refusal *why) {
    const pipeline_config *config = &given->pipeline;
    uint64_t largest = format_form(config->format, config->seekable)->largest_window;
    if (settings_want_window(given) && !largest)
        return refuse(about(why, "long"), "--seekable frames are independent; leave one out");
    return config->what.window <= largest ||
           refuse(about(why, "long"), "--format=%s takes a window of at most %s",
                  formats[config->format].name, size_format(largest).text);
}

// Returns the first option given that works only with gcz's own format, or NULL.
static const char *beyond_format(const settings *given, const file_format *format) {
    const encode_params *params = &given->pipeline.what.params;
    if (given->pipeline.reference_path)
        return "patch-from";
    if (settings_want_window(given) && !format->form->largest_window)
        return "long";
    if (given->codec_given &&
        !(format->codec_option && strcmp(format->codec_option, codecs[params->codec].name) == 0))
        return "codec";
    if (params->value_size)
        return "type";
    if (params->columns)
        return "columns";
    if (params->row_length)
        return "row-length";
    if (params->delta != DELTA_AUTO)
        return "delta";
    return given->block_size_given && format->form->block_size ? "block-size" : NULL;
}

bool settings_suit_format(const settings *given, refusal *why) {
    const pipeline_config *config = &given->pipeline;
    const file_format *format = &formats[config->format];
    if (config->flush_timeout_ms && format->size_limit) {
        return refuse(about(why, "flush-timeout"),
                      "%s states its length first, so it cannot be written early; "
                      "leave the option out, or use --format=sz",
                      format->name);
    }
    if (!format_form(config->format, config->seekable))
        return refuse(about(why, "seekable"),
                      "--format=%s has no such form; leave it out, or use --format=gzip or zstd",
                      format->name);
    if (format->form->takes_any_codec)
        return true;
    size_t limit = codecs[format->form->codec].encode_limit;
    if (!format->form->block_size && config->what.block_size > limit)
        return refuse(about(why, "block-size"), "--format=%s takes blocks of at most %s",
                      format->name, size_format(limit).text);
    const char *option = beyond_format(given, format);
    if (option)
        return refuse(about(why, option),
                      "--format=%s cannot honour it; leave it out, or use --format=gcz",
                      format->name);
    return window_suits_form(given, why);
}

bool settings_suit_codec(const settings *given, refusal *why) {
    const encode_params *params = &given->pipeline.what.params;
    if (params->columns * params->value_size > FILTER_MAX_STRIDE)
        return refuse(about(why, "columns"),
                      "a record has at most %d bytes, so %u columns of this type",
                      FILTER_MAX_STRIDE, FILTER_MAX_STRIDE / params->value_size);
    return given->pipeline.what.block_size <= largest_block_size(params) ||
           refuse(about(why, "block-size"),
                  "more than %s needs a level from -10 up, with auto or lzss",
                  size_format(FAST_BLOCK_SIZE_MAX).text);
}

pipeline_config settings_complete(const settings *given, bool decodes) {
    pipeline_config config = given->pipeline;
    if (!given->block_size_given && formats[config.format].form->takes_any_codec)
        config.what.block_size = default_block_size(&config.what.params);
    if (given->has_default_window)
        config.what.window = formats[config.format].form->default_window;
    if (config.threads == 0) {
        unsigned cores = cpu_usable_cores();
        config.threads = MIN(cores, THREADS_MAX);
    }
    config.what.decode = decodes;
    config.what.params.automatic = !given->codec_given;
    return config;
}

// Even the smallest blocks need a few MiB for their codecs' tables.
adjustable_options settings_adjustable(const settings *given, bool compresses) {
    pipeline_config config = settings_complete(given, !compresses);
    const output_form *form = format_form(config.format, config.seekable);
    bool cap_suffices = !config.memory || config.memory >= MIB(4);
    bool chooses_size = compresses && form && !form->block_size;
    return (adjustable_options){.threads = config.threads > 1,
                                .block_size = chooses_size && cap_suffices &&
                                              config.what.block_size > BLOCK_SIZE_MIN};
}
