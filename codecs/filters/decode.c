// Decodes a filtered block on the CPU.
#include "codecs/filters/filters.h"
#include "codecs/filters/transpose.h"

status filtered_decode(const uint8_t *packed, size_t packed_size, uint8_t *plain, size_t plain_size,
                       void *scratch) {
    filter how;
    uint32_t size = (uint32_t)plain_size, inner_size;
    status result = filter_read_header(packed, (uint32_t)packed_size, size, &how, &inner_size);
    if (result != STATUS_OK)
        return result;
    const codec *inner = &codecs[how.inner];
    const uint8_t *payload = packed + FILTER_HEADER_SIZE;
    uint8_t *coded = (uint8_t *)scratch + ROUND_UP(inner->decode_scratch, 64);
    result = inner->decode(payload, inner_size, coded, filter_coded_size(&how, size), scratch);
    if (result == STATUS_OK)
        filter_scatter(&how, coded, payload + inner_size, plain, size);
    return result;
}
