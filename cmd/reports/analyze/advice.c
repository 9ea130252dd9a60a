// Encodes an excerpt with each codec, as the command would.
#include "cmd/reports/analyze/analysis.h"

#include <stdarg.h>
#include <stdlib.h>

#include "cmd/messages/message.h"
#include "lib/private.h"

#define WORTH_MORE_OPTIONS 1.01

static bool measure_ratio(const excerpt *taken, const encode_params *params, double *ratio) {
    task what = {.params = *params,
                 .block_size = MAX(MIN(taken->stream_block_size, taken->size), 1)};
    size_t packed_room = ROUND_UP(what.block_size + BATCH_SLACK, 64);
    uint8_t *packed = aligned_alloc(64, packed_room + ROUND_UP(batch_scratch_size(&what), 64));
    batch *work = calloc(1, sizeof *work); // the engine's own frames take much of a small stack
    size_t packed_size = 0;                // with the blocks' headers
    bool has_memory = packed && work;
    for (excerpt_block part = {0}; has_memory && excerpt_next_block(taken, &part);) {
        work->plain = part.bytes;
        work->packed = packed;
        batch_cut(work, part.size, what.block_size);
        has_memory = batch_run(work, &what, packed + packed_room).code == STATUS_OK;
        packed_size += batch_packed_size(work);
    }
    free(work);
    free(packed);

    double plain = (double)taken->stream_size,
           share = (double)packed_size / (double)MAX(taken->size, 1);
    *ratio = plain / (plain * share + FRAME_HEADER_SIZE + FRAME_RECORD_SIZE);
    return has_memory;
}

PRINTF_LIKE(2) static void add_option(advice *to, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(to->options[to->option_count++], sizeof *to->options, format, arguments);
    va_end(arguments);
}

static bool advise_on(const excerpt *taken, const content_summary *content, encode_params params,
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
    // The row for auto shows what gcz does when it is told nothing.
    if (content->kind != KIND_NUMBERS || params.automatic)
        return true;

    params.kind = content->values.kind;
    params.value_size = content->values.value_size;
    params.is_big_endian = content->values.is_big_endian;
    params.columns = content->values.columns;
    double typed_ratio;
    if (!measure_ratio(taken, &params, &typed_ratio))
        return false;
    if (typed_ratio > result->ratio * WORTH_MORE_OPTIONS) {
        result->ratio = typed_ratio;
        add_option(result, "--type=%s", content->type);
        add_option(result, "--columns=%u", params.columns);
    }
    return true;
}

bool advise(const excerpt *taken, const content_summary *content, int level, advice_list *list) {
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
