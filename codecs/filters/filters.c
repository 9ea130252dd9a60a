// Decodes filtered blocks on the CPU.
#include "codecs/filters/filters.h"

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
