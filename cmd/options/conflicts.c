// Refuses options that do not go together.
#include "cmd/options/checks.h"

#include <string.h>

#include "cmd/messages/message.h"
#include "codecs/filters/format.h"
#include "util/size.h"

static bool codes_files(run_mode mode) {
    return mode == MODE_COMPRESS || mode == MODE_DECOMPRESS || mode == MODE_TEST;
}

static bool check_json(const options *parsed) {
    bool has_report = parsed->stats || !codes_files(parsed->mode);
    return !parsed->json || has_report ||
           message_error(
               "--json",
               "needs a report: add -l, -b, --analyze, --count-words, --stats or --list-devices");
}

static bool check_range(const options *parsed) {
    return !parsed->has_range || codes_files(parsed->mode) ||
           message_error("--range", "works only with -z, -d or -t");
}

static bool check_recover(const options *parsed) {
    return !parsed->recover || parsed->mode == MODE_DECOMPRESS || parsed->mode == MODE_TEST ||
           message_error("--recover", "works only with -d or -t");
}

static bool check_output(const options *parsed) {
    return !parsed->output || codes_files(parsed->mode) ||
           message_error("-o", "a report goes to standard output; redirect it with >");
}

// The last mode usually wins. But a user who adds -d after --count-words wants to count inside an
// archive, and not to have files written.
static bool check_counting(const options *parsed) {
    if (!parsed->keyword_list)
        return !parsed->fold || message_error("--fold", "works only with --count-words");
    return parsed->mode == MODE_COUNT_WORDS || parsed->mode == MODE_BENCHMARK ||
           message_error("--count-words", "reads archives by itself; leave out the mode after it");
}

static bool check_record_size(const options *parsed) {
    const encode_params *params = &parsed->pipeline.what.params;
    bool is_ignored = parsed->mode == MODE_DECOMPRESS || parsed->mode == MODE_TEST;
    return is_ignored || params->columns * params->value_size <= FILTER_MAX_STRIDE ||
           message_error("--columns", "a record has at most %d bytes, so %u columns of this type",
                         FILTER_MAX_STRIDE, FILTER_MAX_STRIDE / params->value_size);
}

bool options_suit_mode(const options *parsed) {
    return check_json(parsed) && check_range(parsed) && check_recover(parsed) &&
           check_output(parsed) && check_counting(parsed) && check_record_size(parsed);
}

// Returns the first option given that works only with gcz's own format, or NULL.
static const char *beyond_format(const options *parsed, const file_format *format) {
    const encode_params *params = &parsed->pipeline.what.params;
    if (parsed->mode != MODE_COMPRESS && parsed->mode != MODE_BENCHMARK)
        return NULL;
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

static bool check_flush_timeout(const options *parsed, const file_format *format) {
    return parsed->mode != MODE_COMPRESS || !parsed->pipeline.flush_timeout_ms ||
           !format->size_limit ||
           message_error("--flush-timeout",
                         "%s states its length first, so it cannot be written early; "
                         "leave the option out, or use --format=sz",
                         format->name);
}

static bool check_seekable(const options *parsed, const file_format *format) {
    seekable_choice choice = parsed->pipeline.seekable;
    bool writes = parsed->mode == MODE_COMPRESS || parsed->mode == MODE_BENCHMARK;
    return !writes || format_form(parsed->pipeline.format, choice) ||
           message_error(choice == SEEKABLE_YES ? "--seekable" : "--no-seekable",
                         "--format=%s has no such form; leave it out, or use --format=gzip or zstd",
                         format->name);
}

static bool check_block_size(const options *parsed, const file_format *format) {
    const output_form *form = format->form;
    bool writes = parsed->mode == MODE_COMPRESS || parsed->mode == MODE_BENCHMARK;
    size_t limit = codecs[form->codec].encode_limit;
    return !writes || form->takes_any_codec || form->block_size ||
           parsed->pipeline.what.block_size <= limit ||
           message_error("-B", "--format=%s takes blocks of at most %s", format->name,
                         size_format(limit).text);
}

bool options_suit_format(const options *parsed) {
    const file_format *format = &formats[parsed->pipeline.format];
    if (!check_flush_timeout(parsed, format) || !check_seekable(parsed, format) ||
        !check_block_size(parsed, format))
        return false;
    const char *option = format->form->takes_any_codec ? NULL : beyond_format(parsed, format);
    return !option ||
           message_error(option, "--format=%s cannot honour it; leave it out, or use --format=gcz",
                         format->name);
}
