// Decodes filtered blocks on the CPU.
#include "codecs/filters/filters.h"

// The scratch is the inner codec's own, and then room for the bytes that it decodes.
// The output is free until the filter is undone. So it serves as the inner codec's scratch if it is
// large enough, even when it must first be aligned.
static bool output_is_scratch(size_t inner_scratch, size_t plain_size) {
    return plain_size >= inner_scratch + 64;
}

size_t filtered_decode_scratch(size_t plain_size) {
    size_t inner = 0;
    FOR_EACH_CODEC (id) {
        if (codecs[id].in_filter)
            inner = MAX(inner, codec_decode_scratch(id, plain_size));
    }
    size_t for_both = inner + MIN(plain_size, inner + 64);
    return MAX(for_both, plain_size) + CODEC_READ_SLACK;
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
    size_t inner_scratch = codec_decode_scratch(how.inner, plain_size);
    uint8_t *coded = scratch + inner_scratch;
    if (filter_has_branches(&how)) {
        coded = plain;
    } else if (output_is_scratch(inner_scratch, plain_size)) {
        coded = scratch;
        scratch = plain + -(uintptr_t)plain % 64;
    }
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
