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

// `row_length` is the user's, or 0. A codec finds by itself any that the detector found.
static bool advise_on(const excerpt *taken, const content_summary *content, encode_params params,
                      unsigned row_length, advice *result) {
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
    params.row_length = row_length;
    double grid_ratio = 0;
    if (row_length && !measure_ratio(taken, &params, &grid_ratio))
        return false;
    bool rows_pay = grid_ratio > MAX(typed_ratio, result->ratio) * WORTH_MORE_OPTIONS;
    if (rows_pay || typed_ratio > result->ratio * WORTH_MORE_OPTIONS) {
        result->ratio = rows_pay ? grid_ratio : typed_ratio;
        add_option(result, "--type=%s", content->type);
        add_option(result, "--columns=%u", params.columns);
    }
    if (rows_pay)
        add_option(result, "--row-length=%u", row_length);
    return true;
}

bool advise(const excerpt *taken, const content_summary *content, const encode_params *given,
            advice_list *list) {
    encode_params automatic = {.codec = CODEC_DEFAULT, .level = given->level, .automatic = true};
    list->count = 0;
    bool ok = advise_on(taken, content, automatic, 0, &list->items[list->count++]);
    FOR_EACH_CODEC (id) {
        encode_params params = {.codec = id, .level = given->level};
        if (ok && codecs[id].selectable)
            ok = advise_on(taken, content, params, given->row_length, &list->items[list->count++]);
    }
    return ok;
}
