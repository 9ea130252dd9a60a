// Takes a numeric block through the CPU's page coder, one page after another.
#include "codecs/numeric/numeric.h"

#include "codecs/numeric/tiers.h"
#include "util/cpu.h"

typedef struct {
    encoder_buffers buffers;
    encoder_tables tables;
} encoder_scratch;

typedef struct {
    decoder_buffers buffers;
    decoder_tables tables;
} decoder_scratch;

static const page_coder *best_coder(void) {
#ifdef __x86_64__
    if (cpu_best_tier() >= CPU_AVX2)
        return cpu_best_tier() >= CPU_AVX512 ? &numeric_avx512 : &numeric_avx2;
#endif
    return &numeric_portable;
}

size_t numeric_encode_scratch(size_t plain_size, const encode_params *params) {
    (void)plain_size;
    (void)params;
    return sizeof(encoder_scratch);
}

size_t numeric_encode(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                      const encode_params *params, void *scratch) {
    encoder_scratch *memory = scratch;
    page_encoder encoder = {
        numeric_task_for(&params->content, (uint32_t)plain_size, params->level, params->delta),
        &memory->tables, &memory->buffers};
    const column_layout *layout = &encoder.task.layout;
    uint8_t *sizes = put_field(packed, column_header(layout), column_header_size(layout));
    uint8_t *to = sizes + 4 * (size_t)page_count(layout);
    for (uint32_t page = 0; page < page_count(layout); page++) {
        uint32_t size = best_coder()->encode(&encoder, plain, page, to);
        sizes = put_field(sizes, size, 4);
        to += size;
    }
    for (uint32_t edge = 0; edge < layout->edges; edge++)
        *to++ = plain[edge_plain_at(layout, edge)];
    return (size_t)(to - packed);
}

size_t numeric_decode_scratch(size_t plain_size) {
    (void)plain_size;
    return sizeof(decoder_scratch);
}

status numeric_decode(const uint8_t *packed, size_t packed_size, uint8_t *plain, size_t plain_size,
                      void *scratch) {
    decoder_scratch *memory = scratch;
    cursor from = {packed, (uint32_t)packed_size, STATUS_OK};
    column_layout layout = read_column_header(&from, (uint32_t)plain_size);
    for (uint32_t page = 0; page < page_count(&layout) && from.result == STATUS_OK; page++) {
        uint32_t size = load32(packed + column_header_size(&layout) + 4 * (size_t)page);
        const uint8_t *bytes = cursor_take(&from, size);
        from.result = best_coder()->decode(bytes, size, &layout, page_value_count(&layout, page),
                                           plain + page_plain_at(&layout, page), &memory->tables,
                                           &memory->buffers);
    }
    for (uint32_t edge = 0; edge < layout.edges && from.result == STATUS_OK; edge++)
        plain[edge_plain_at(&layout, edge)] = from.next[edge];
    return from.result;
}

numeric_traits numeric_traits_of(const uint8_t *packed, size_t packed_size, size_t plain_size) {
    cursor from = {packed, (uint32_t)packed_size, STATUS_OK};
    column_layout layout = read_column_header(&from, (uint32_t)plain_size);
    uint32_t count = page_value_count(&layout, 0), dictionary_size;
    if (from.result != STATUS_OK ||
        load32(packed + column_header_size(&layout)) == count * layout.value_size)
        return (numeric_traits){0};
    value_map map = read_page_header(&from, count, layout.value_size, &dictionary_size);
    bool has_factor = map.factor > 1 && !(map.steps & (PAGE_ORDERED | PAGE_SIGN_LOW));
    return (numeric_traits){dictionary_size > 0, map.steps & PAGE_DECIMAL, map.exponent,
                            has_factor ? map.factor : 0};
}
