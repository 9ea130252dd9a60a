// Encodes an excerpt with each codec, with and without the guessed type and columns.
#include "cmd/modes/analyze/analysis.h"

#include <stdarg.h>
#include <stdlib.h>

#include "cmd/messages/message.h"
#include "codecs/filters/filters.h"
#include "lib/formats/gcz/frame.h"

#define WORTH_MORE_OPTIONS 1.01

static bool measure_ratio(const excerpt *taken, const encode_params *params, double *ratio) {
    size_t largest = MAX(MIN(taken->stream_block_size, taken->size), 1);
    size_t packed_room = ROUND_UP(largest + CODEC_WRITE_SLACK, 64);
    size_t scratch_room = ROUND_UP(choosing_encode_scratch(largest, params), 64);
    uint8_t *packed = aligned_alloc(64, packed_room + scratch_room);
    if (!packed)
        return false;
    size_t payloads = 0;
    bool has_memory = true;
    for (excerpt_block block = {0}; has_memory && excerpt_next_block(taken, &block);) {
        codec_id used;
        size_t size =
            choosing_encode(block.bytes, block.size, packed, params, packed + packed_room, &used);
        has_memory = size != CODEC_OUT_OF_MEMORY;
        payloads += MIN(size, block.size);
    }
    free(packed);

    uint64_t records = DIVIDE_UP(taken->stream_size, taken->stream_block_size) + 1;
    double plain = (double)taken->stream_size,
           share = (double)payloads / (double)MAX(taken->size, 1);
    *ratio = plain / (plain * share + (double)(FRAME_HEADER_SIZE + records * FRAME_RECORD_SIZE));
    return has_memory;
}

PRINTF_LIKE(2) static void add_option(advice *to, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(to->options[to->option_count++], sizeof *to->options, format, arguments);
    va_end(arguments);
}

static bool advise_on(const excerpt *taken, const content_guess *content, encode_params params,
                      advice *result) {
    *result = (advice){.codec = params.automatic ? "auto" : codecs[params.codec].name};
    if (!params.automatic)
        add_option(result, "--codec=%s", result->codec);
    if (codecs[params.codec].has_levels && params.level != LEVEL_DEFAULT)
        add_option(result, "-%d", params.level);
    if (taken->stream_block_size != default_block_size(&params))
        add_option(result, "--block-size=%zu", taken->stream_block_size);
    params.codec = codec_at_level(params.codec, params.level);
    if (!measure_ratio(taken, &params, &result->ratio))
        return false;
    if (content->kind != KIND_NUMBERS)
        return true;

    params.value_size = content->value_size;
    params.columns = content->columns;
    double typed_ratio;
    if (!measure_ratio(taken, &params, &typed_ratio))
        return false;
    if (typed_ratio > result->ratio * WORTH_MORE_OPTIONS) {
        result->ratio = typed_ratio;
        add_option(result, "--type=%s", content->type);
        add_option(result, "--columns=%u", content->columns);
    }
    return true;
}

bool advise(const excerpt *taken, const content_guess *content, int level, advice_list *list) {
    encode_params automatic = {.codec = CODEC_DEFAULT, .level = level, .automatic = true};
    list->count = 0;
    bool ok = advise_on(taken, content, automatic, &list->items[list->count++]);
    FOR_EACH_CODEC (id) {
        encode_params params = {.codec = id, .level = level};
        if (ok && codecs[id].selectable)
            ok = advise_on(taken, content, params, &list->items[list->count++]);
    }
    return ok;
}
