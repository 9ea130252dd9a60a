// Refuses options that do not go together.
#include "cmd/options/internal.h"

#include <string.h>

#include "cmd/messages/message.h"
#include "codecs/filters/format.h"
#include "util/size.h"

bool options_suit_mode(const options *parsed) {
    const encode_params *params = &parsed->pipeline.what.params;
    bool decodes = parsed->mode == MODE_DECOMPRESS || parsed->mode == MODE_TEST;
    bool codes = decodes || parsed->mode == MODE_COMPRESS;
    if (parsed->json && codes && !parsed->stats)
        return message_error(
            "--json",
            "needs a report: add -l, -b, --analyze, --count-words, --stats or --list-devices");
    if (parsed->has_range && !codes)
        return message_error("--range", "works only with -z, -d or -t");
    if (parsed->recover && !decodes)
        return message_error("--recover", "works only with -d or -t");
    if (parsed->output && !codes)
        return message_error("-o", "a report goes to standard output; redirect it with >");
    if (parsed->fold && !parsed->keyword_list)
        return message_error("--fold", "works only with --count-words");
    // The last mode usually wins. But a user who adds -d after --count-words wants to count inside
    // an archive, and not to have files written.
    if (parsed->keyword_list && parsed->mode != MODE_COUNT_WORDS && parsed->mode != MODE_BENCHMARK)
        return message_error("--count-words",
                             "reads archives by itself; leave out the mode after it");
    if (!decodes && params->columns * params->value_size > FILTER_MAX_STRIDE)
        return message_error("--columns",
                             "a record has at most %d bytes, so %u columns of this type",
                             FILTER_MAX_STRIDE, FILTER_MAX_STRIDE / params->value_size);
    if (!decodes && parsed->pipeline.what.block_size > largest_block_size(params))
        return message_error("-B", "more than %s needs a level from -10 up, with auto or lzss",
                             size_format(FAST_BLOCK_SIZE_MAX).text);
    return true;
}

// Returns the first option given that works only with gcz's own format, or NULL.
static const char *beyond_format(const options *parsed, const file_format *format) {
    const encode_params *params = &parsed->pipeline.what.params;
    if (parsed->codec_given &&
        !(format->codec_option && strcmp(format->codec_option, codecs[params->codec].name) == 0))
        return "--codec";
    if (params->value_size)
        return "--type";
    if (params->columns)
        return "--columns";
    if (params->row_length)
        return "--row-length";
    if (params->delta != DELTA_AUTO)
        return "--delta";
    return parsed->block_size_given && format->form->block_size ? "-B" : NULL;
}

bool options_suit_format(const options *parsed) {
    const pipeline_config *config = &parsed->pipeline;
    const file_format *format = &formats[config->format];
    if (parsed->mode != MODE_COMPRESS && parsed->mode != MODE_BENCHMARK)
        return true;
    if (parsed->mode == MODE_COMPRESS && config->flush_timeout_ms && format->size_limit)
        return message_error("--flush-timeout",
                             "%s states its length first, so it cannot be written early; "
                             "leave the option out, or use --format=sz",
                             format->name);
    if (!format_form(config->format, config->seekable))
        return message_error(
            config->seekable == SEEKABLE_YES ? "--seekable" : "--no-seekable",
            "--format=%s has no such form; leave it out, or use --format=gzip or zstd",
            format->name);
    if (format->form->takes_any_codec)
        return true;
    size_t limit = codecs[format->form->codec].encode_limit;
    if (!format->form->block_size && config->what.block_size > limit)
        return message_error("-B", "--format=%s takes blocks of at most %s", format->name,
                             size_format(limit).text);
    const char *option = beyond_format(parsed, format);
    return !option ||
           message_error(option, "--format=%s cannot honour it; leave it out, or use --format=gcz",
                         format->name);
}
