// Joins segments into a section, and writes it.
#include "codecs/lzss/encode_section.h"

#include "codecs/entropy/huffman.h"

void lzss_section_start(lzss_section *section, uint32_t start) {
    section->start = section->end = section->match_end = start;
    for (size_t i = 0; i < LZSS_STREAMS; i++)
        section->writer.next[i] = section->symbols[i];
    section->writer.extra = bits_start(section->extra);
    for (size_t i = 0; i < LZSS_PAST_OFFSETS; i++)
        section->list.offsets[i] = LZSS_FIRST_OFFSET;
}

static void add_matches(lzss_section *section, const uint8_t *plain, uint32_t start,
                        const segment_match *matches, uint32_t count) {
    lzss_sequences *list = &section->list;
    uint8_t *literals = section->writer.next[LZSS_LITERALS];
    uint32_t at = section->end - start;
    for (size_t i = 0; i < count; i++) {
        segment_match match = matches[i];
        literals = copy_literals(literals, plain + start + at, match.start - at);
        list->runs[i] = match.start - at;
        list->lengths[i] = (uint32_t)(match.end - match.start);
        list->offsets[LZSS_PAST_OFFSETS + i] = match.offset;
        at = match.end;
    }
    list->runs[0] += section->end - section->match_end;
    section->end = section->match_end = start + at;
    section->writer.next[LZSS_LITERALS] = literals;
    lzss_write_symbols(&section->writer, list, count);
    memmove(list->offsets, list->offsets + count, LZSS_PAST_OFFSETS * sizeof *list->offsets);
}

void lzss_section_add(lzss_section *section, const uint8_t *plain, const parsed_segment *segment) {
    for (uint32_t i = 0; i < segment->count; i += LZSS_SEQUENCES_AT_ONCE)
        add_matches(section, plain, segment->origin, segment->matches + i,
                    MIN(segment->count - i, (uint32_t)LZSS_SEQUENCES_AT_ONCE));
    uint8_t **literals = &section->writer.next[LZSS_LITERALS];
    *literals = copy_literals(*literals, plain + section->end, segment->end - section->end);
    section->end = segment->end;
}

static uint32_t symbol_count(const lzss_section *section, size_t stream) {
    return (uint32_t)(section->writer.next[stream] - section->symbols[stream]);
}

uint32_t lzss_section_weight(const lzss_section *section) {
    return section_weight(symbol_count(section, LZSS_LITERALS), symbol_count(section, LZSS_TOKENS));
}

uint8_t *lzss_section_pack(const lzss_section *section, uint8_t *entry_bytes, uint8_t *packed,
                           const uint8_t *limit) {
    lzss_entry entry = {.plain_size = section->end - section->start,
                        .extra_size =
                            (uint32_t)(bits_end(&section->writer.extra) - section->extra)};
    for (size_t i = 0; i < LZSS_STREAMS; i++) {
        entry.counts[i] = symbol_count(section, i);
        entry.sizes[i] = huffman_pack_stream(section->symbols[i], entry.counts[i], packed);
        packed += entry.sizes[i];
        if (limit - packed < (ptrdiff_t)entry.extra_size)
            return NULL;
    }
    memcpy(packed, section->extra, entry.extra_size);
    lzss_write_entry(entry_bytes, &entry);
    return packed + entry.extra_size;
}
