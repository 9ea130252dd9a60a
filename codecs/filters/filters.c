// Encodes a block on the CPU with the filter that is chosen for it, or none, and decodes it.
#include "codecs/filters/filters.h"

#include "codecs/match/incompressible.h"

static size_t filtered_room(size_t plain_size) {
    return ROUND_UP(plain_size + CODEC_READ_SLACK, 64);
}

size_t choosing_encode_scratch(size_t plain_size, const encode_params *params) {
    size_t inner = codec_encode_scratch(params->codec, plain_size, params);
    if (!choice_is_wanted(params))
        return inner;
    if (params->automatic)
        inner = MAX(inner, codec_encode_scratch(CHOICE_PACKING_CODEC, plain_size, params));
    return MAX(filtered_room(plain_size) + inner, choose_filter_scratch(plain_size));
}

static uint32_t count_raw_planes(const filter *how, const uint8_t *filtered, uint32_t plain_size,
                                 void *scratch) {
    if (!(how->flags & FILTER_PLANES) || codecs[how->inner].model != MODEL_MATCH_SEARCH)
        return 0;
    uint32_t plane_size = filter_plane_size(how, plain_size), lowest = how->value_size - 1;
    while (lowest > 0 &&
           is_incompressible(filtered + (size_t)lowest * plane_size, plane_size, scratch))
        lowest--;
    return how->value_size - 1 - lowest;
}

static size_t encode_filtered(filter how, const uint8_t *plain, uint32_t plain_size,
                              uint8_t *packed, const encode_params *params, uint8_t *scratch) {
    uint8_t *filtered = scratch, *inner_scratch = scratch + filtered_room(plain_size);
    filter_gather(&how, plain, plain_size, filtered);
    how.raw_planes = count_raw_planes(&how, filtered, plain_size, inner_scratch);

    uint32_t coded_size = filter_coded_size(&how, plain_size), raw_size = plain_size - coded_size;
    encode_params inner = choice_inner_params(how.inner, *params);
    size_t inner_size = codecs[how.inner].encode(filtered, coded_size, packed + FILTER_HEADER_SIZE,
                                                 &inner, inner_scratch);
    if (inner_size == CODEC_OUT_OF_MEMORY)
        return CODEC_OUT_OF_MEMORY;
    if (inner_size >= coded_size)
        return plain_size;
    filter_write_header(packed, &how, codecs[how.inner].number);
    memcpy(packed + FILTER_HEADER_SIZE + inner_size, filtered + coded_size, raw_size);
    return FILTER_HEADER_SIZE + inner_size + raw_size;
}

size_t choosing_encode(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                       const encode_params *params, void *scratch, codec_id *used) {
    uint32_t size = (uint32_t)plain_size;
    filter how =
        choice_is_wanted(params) ? choose_filter(plain, size, params, scratch) : (filter){0};
    if (how.columns > 0) {
        *used = CODEC_FILTERED;
        return encode_filtered(how, plain, size, packed, params, scratch);
    }
    *used = params->codec;
    return codecs[params->codec].encode(plain, plain_size, packed, params, scratch);
}

// The scratch is the inner codec's own, and then room for the bytes that it decodes.
size_t filtered_decode_scratch(size_t plain_size) {
    size_t inner = 0;
    FOR_EACH_CODEC (id) {
        if (codecs[id].in_filter)
            inner = MAX(inner, codec_decode_scratch(id, plain_size));
    }
    return inner + plain_size + CODEC_READ_SLACK;
}

status filtered_decode(const uint8_t *packed, size_t packed_size, uint8_t *plain, size_t plain_size,
                       void *scratch) {
    filter how;
    inner_numbers numbers = filter_inner_numbers();
    uint32_t size = (uint32_t)plain_size, inner_size;
    status result =
        filter_read_header(packed, (uint32_t)packed_size, size, &numbers, &how, &inner_size);
    if (result != STATUS_OK)
        return result;
    const uint8_t *payload = packed + FILTER_HEADER_SIZE;
    uint8_t *coded = (uint8_t *)scratch + codec_decode_scratch(how.inner, plain_size);
    result = codecs[how.inner].decode(payload, inner_size, coded, filter_coded_size(&how, size),
                                      scratch);
    if (result == STATUS_OK)
        filter_scatter(&how, coded, payload + inner_size, plain, size);
    return result;
}
