// Joins segments into a section, and writes it.
#include "codecs/lzss/encode_section.h"

#include "codecs/lzss/encode.h"

enum {
    COPY_STEP = 32
};

void lzss_section_start(lzss_section *section, uint32_t start) {
    section->start = section->end = section->match_end = start;
    for (size_t i = 0; i < LZSS_STREAMS; i++)
        section->writer.next[i] = section->symbols[i];
    section->writer.extra = bits_start(section->extra);
    for (size_t i = 0; i < LZSS_HISTORY; i++)
        section->batch.offsets[i] = LZSS_FIRST_OFFSET;
}

// Drops or cuts the matches that start before `seam`, and returns the number dropped.
static uint32_t cut_at_seam(lzss_match *matches, uint32_t count, uint32_t seam) {
    uint32_t dropped = 0;
    while (dropped < count && matches[dropped].end < seam + LZSS_MIN_MATCH)
        dropped++;
    if (dropped < count && matches[dropped].start < seam)
        matches[dropped].start = (uint16_t)seam;
    return dropped;
}

ALWAYS_INLINE uint8_t *copy_literals(uint8_t *to, const uint8_t *from, size_t count) {
    memcpy(to, from, COPY_STEP);
    for (size_t done = COPY_STEP; UNLIKELY(done < count); done += COPY_STEP)
        memcpy(to + done, from + done, COPY_STEP);
    return to + count;
}

static void add_batch(lzss_section *section, const uint8_t *plain, uint32_t start,
                      const lzss_match *matches, uint32_t count) {
    lzss_sequences *batch = &section->batch;
    uint8_t *literals = section->writer.next[LZSS_LITERALS];
    uint32_t at = section->end - start;
    for (size_t i = 0; i < count; i++) {
        lzss_match match = matches[i];
        literals = copy_literals(literals, plain + start + at, match.start - at);
        batch->runs[i] = match.start - at;
        batch->lengths[i] = (uint32_t)(match.end - match.start);
        batch->offsets[LZSS_HISTORY + i] = match.offset;
        at = match.end;
    }
    batch->runs[0] += section->end - section->match_end;
    section->end = section->match_end = start + at;
    section->writer.next[LZSS_LITERALS] = literals;
    lzss_write_symbols(&section->writer, batch, count);
    memmove(batch->offsets, batch->offsets + count, LZSS_HISTORY * sizeof *batch->offsets);
}

void lzss_section_add(lzss_section *section, const uint8_t *plain, uint32_t start, uint32_t end,
                      lzss_match *matches, uint32_t count) {
    for (uint32_t i = cut_at_seam(matches, count, section->end - start); i < count;
         i += LZSS_SEQUENCE_BATCH)
        add_batch(section, plain, start, matches + i,
                  MIN(count - i, (uint32_t)LZSS_SEQUENCE_BATCH));
    if (section->end < end) {
        uint8_t **literals = &section->writer.next[LZSS_LITERALS];
        *literals = copy_literals(*literals, plain + section->end, end - section->end);
        section->end = end;
    }
}

static uint32_t symbol_count(const lzss_section *section, size_t stream) {
    return (uint32_t)(section->writer.next[stream] - section->symbols[stream]);
}

bool lzss_section_is_full(const lzss_section *section) {
    return lzss_weight(symbol_count(section, LZSS_LITERALS), symbol_count(section, LZSS_TOKENS)) >=
           LZSS_SECTION_WEIGHT;
}

uint8_t *lzss_section_pack(const lzss_section *section, uint8_t *entry_bytes, uint8_t *packed,
                           const uint8_t *limit) {
    lzss_entry entry = {.plain_size = section->end - section->start,
                        .extra_size =
                            (uint32_t)(bits_end(&section->writer.extra) - section->extra)};
    for (size_t i = 0; i < LZSS_STREAMS; i++) {
        entry.counts[i] = symbol_count(section, i);
        entry.sizes[i] = lzss_pack_stream(section->symbols[i], entry.counts[i], packed);
        packed += entry.sizes[i];
        if (limit - packed < (ptrdiff_t)entry.extra_size)
            return NULL;
    }
    memcpy(packed, section->extra, entry.extra_size);
    lzss_write_entry(entry_bytes, &entry);
    return packed + entry.extra_size;
}
