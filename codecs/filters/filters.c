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

// The filtered bytes are at the start of the scratch.
static size_t encode_filtered(const filter *how, const uint8_t *trailer, uint32_t plain_size,
                              uint8_t *packed, const encode_params *params, uint8_t *scratch) {
    uint32_t coded_size = filter_coded_size(how, plain_size);
    encode_params inner = choice_inner_params(how->inner, *params);
    size_t inner_size = codecs[how->inner].encode(scratch, coded_size, packed + FILTER_HEADER_SIZE,
                                                  &inner, scratch + filtered_room(plain_size));
    if (inner_size == CODEC_OUT_OF_MEMORY)
        return CODEC_OUT_OF_MEMORY;
    if (inner_size >= coded_size)
        return plain_size;
    uint32_t trailer_size = filter_trailer_size(how, plain_size);
    filter_write_header(packed, how, codecs[how->inner].number);
    memcpy(packed + FILTER_HEADER_SIZE + inner_size, trailer, trailer_size);
    return FILTER_HEADER_SIZE + inner_size + trailer_size;
}

size_t choosing_encode(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                       const encode_params *params, void *scratch, codec_id *used) {
    uint32_t size = (uint32_t)plain_size;
    uint8_t *filtered = scratch, map[BRANCH_MAP_MAX];
    filter how =
        choice_is_wanted(params) ? choose_filter(plain, size, params, map, scratch) : (filter){0};
    const uint8_t *trailer = map;
    if (how.columns > 0) {
        filter_gather(&how, plain, size, filtered);
        how.raw_planes = count_raw_planes(&how, filtered, size, filtered + filtered_room(size));
        trailer = filtered + filter_coded_size(&how, size);
    } else if (filter_has_branches(&how)) {
        branches_convert(memcpy(filtered, plain, size), size, map, false);
    } else {
        *used = params->codec;
        return codecs[params->codec].encode(plain, plain_size, packed, params, scratch);
    }
    *used = filter_codec(&how, codecs[how.inner].number);
    return encode_filtered(&how, trailer, size, packed, params, scratch);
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

static status decode(codec_id outer, const uint8_t *packed, uint32_t packed_size, uint8_t *plain,
                     uint32_t plain_size, uint8_t *scratch) {
    filter how;
    inner_numbers numbers = filter_inner_numbers();
    uint32_t inner_size;
    status result =
        filter_read_header(outer, packed, packed_size, plain_size, &numbers, &how, &inner_size);
    if (result != STATUS_OK)
        return result;
    const uint8_t *payload = packed + FILTER_HEADER_SIZE, *trailer = payload + inner_size;
    uint8_t *coded =
        filter_has_branches(&how) ? plain : scratch + codec_decode_scratch(how.inner, plain_size);
    result = codecs[how.inner].decode(payload, inner_size, coded,
                                      filter_coded_size(&how, plain_size), scratch);
    if (result != STATUS_OK)
        return result;
    if (filter_has_branches(&how))
        branches_convert(plain, plain_size, trailer, true);
    else
        filter_scatter(&how, coded, trailer, plain, plain_size);
    return STATUS_OK;
}

status filtered_decode(const uint8_t *packed, size_t packed_size, uint8_t *plain, size_t plain_size,
                       void *scratch) {
    return decode(CODEC_FILTERED, packed, (uint32_t)packed_size, plain, (uint32_t)plain_size,
                  scratch);
}

status filtered2_decode(const uint8_t *packed, size_t packed_size, uint8_t *plain,
                        size_t plain_size, void *scratch) {
    return decode(CODEC_FILTERED2, packed, (uint32_t)packed_size, plain, (uint32_t)plain_size,
                  scratch);
}
