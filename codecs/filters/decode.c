// Decodes a filtered block on the CPU.
#include "codecs/filters/filters.h"
#include "codecs/filters/transpose.h"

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
