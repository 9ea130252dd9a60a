// Turns matches into a section's symbols and extra bits.
#include "codecs/lzss/encode_section.h"

#include "codecs/lzss/encode.h"

void lzss_section_start(lzss_section *section, uint32_t start) {
    section->start = section->end = start;
    section->run = 0;
    memset(section->counts, 0, sizeof section->counts);
    for (size_t i = 0; i < LZSS_HISTORY; i++)
        section->history[i] = LZSS_FIRST_OFFSET;
    section->extra = (field_writer){section->extra_bytes, 0, 0, 0};
}

static void put_number(lzss_section *section, lzss_stream stream, lzss_number number) {
    section->symbols[stream][section->counts[stream]++] = (uint8_t)number.symbol;
    field_put(&section->extra, number.extra, number.extra_count);
}

static void add_literals(lzss_section *section, const uint8_t *plain, uint32_t end) {
    uint32_t count = end - section->end;
    memcpy(section->symbols[LZSS_LITERALS] + section->counts[LZSS_LITERALS], plain + section->end,
           count);
    section->counts[LZSS_LITERALS] += count;
    section->run += count;
    section->end = end;
}

static void add_match(lzss_section *section, uint32_t length, uint32_t offset) {
    uint32_t age = 0, run = section->run;
    while (age < LZSS_HISTORY && section->history[age] != offset)
        age++;
    put_number(section, LZSS_TOKENS, (lzss_number){lzss_token(run, length, age > 0), 0, 0});
    if (run >= LZSS_LONG_RUN)
        put_number(section, LZSS_RUNS, lzss_split_length(run - LZSS_LONG_RUN));
    if (length >= LZSS_MIN_MATCH + LZSS_LONG_MATCH)
        put_number(section, LZSS_LENGTHS,
                   lzss_split_length(length - LZSS_MIN_MATCH - LZSS_LONG_MATCH));
    if (age > 0)
        put_number(section, LZSS_OFFSETS,
                   age < LZSS_HISTORY ? (lzss_number){age - 1, 0, 0} : lzss_split_offset(offset));
    memmove(section->history + 1, section->history, sizeof section->history - sizeof offset);
    section->history[0] = offset;
    section->run = 0;
    section->end += length;
}

void lzss_section_add(lzss_section *section, const uint8_t *plain, uint32_t start, uint32_t end,
                      lzss_match *matches, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t from = MAX(start + matches[i].start, section->end), to = start + matches[i].end;
        if (from + LZSS_MIN_MATCH <= to) {
            add_literals(section, plain, from);
            add_match(section, to - from, matches[i].offset);
        }
    }
    add_literals(section, plain, MAX(end, section->end));
}

uint8_t *lzss_section_pack(lzss_section *section, uint8_t *entry_bytes, uint8_t *packed,
                           const uint8_t *limit) {
    lzss_entry entry = {.plain_size = section->end - section->start,
                        .extra_size = field_finish(&section->extra)};
    for (size_t i = 0; i < LZSS_STREAMS; i++) {
        entry.counts[i] = section->counts[i];
        entry.sizes[i] = lzss_pack_stream(section->symbols[i], entry.counts[i], packed);
        packed += entry.sizes[i];
        if (limit - packed < (ptrdiff_t)entry.extra_size)
            return NULL;
    }
    memcpy(packed, section->extra_bytes, entry.extra_size);
    lzss_write_entry(entry_bytes, &entry);
    return packed + entry.extra_size;
}
