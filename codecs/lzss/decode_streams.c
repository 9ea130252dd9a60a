// Turns an lzss section's streams into symbols.
//
// A Huffman stream is cut into parts that decode independently. Within a part each lookup depends
// on the one before, so it takes eight parts at once to keep a core busy. Most streams have only
// four. So two groups of four parts run side by side, even from different streams, and when one
// group ends the next takes its place.
#include "codecs/lzss/decode.h"

#include "codecs/entropy/huffman.h"

enum {
    CACHE_LINE = 64,
    PAIR = 2,
    ROUND_SYMBOLS = 5, // the codes that one load of eight bytes is sure to hold
    ROUND_BITS = ROUND_SYMBOLS * HUFFMAN_MAX_LENGTH,
    BURST_ROUNDS = 128,
    ROW_SIZE = BURST_ROUNDS * ROUND_SYMBOLS,
    GROUP_ROWS_SIZE = HUFFMAN_WAYS * ROW_SIZE,
    MAX_GROUPS = LZSS_STREAMS * HUFFMAN_MAX_PARTS / HUFFMAN_WAYS,
};

// Indexed by the next bits of a part. With two arrays, neither field needs unpacking.
typedef struct {
    _Alignas(64) uint8_t lengths[HUFFMAN_LOOKUP_SIZE];
    uint8_t symbols[HUFFMAN_LOOKUP_SIZE];
} lookup;

// What is left of a Huffman part.
typedef struct {
    uint32_t position, end; // in bits, from the start of the section
    uint8_t *out, *out_end;
} part;

// Neighbouring parts of one stream. None has fewer symbols than the last.
typedef struct {
    const lookup *table;
    part parts[HUFFMAN_WAYS];
} group;

typedef struct {
    const uint8_t *bytes; // of the section
    size_t bit_count;     // of its streams
    lzss_upcoming upcoming;
    size_t group_count;
    group groups[MAX_GROUPS];
    lookup tables[LZSS_STREAMS];
} workload;

// Not even a corrupt table is read beyond HUFFMAN_MAX_TABLE bytes. So with a copy of that size the
// reader needs no bound, and the compiler drops its checks.
ALWAYS_INLINE uint32_t read_lengths(const uint8_t *bytes, uint32_t size, uint8_t *lengths) {
    uint8_t padded[HUFFMAN_MAX_TABLE] = {0};
    memcpy(padded, bytes, MIN(size, sizeof padded));
    uint32_t table_size = huffman_read_table(padded, UINT32_MAX, lengths);
    return table_size <= size ? table_size : 0;
}

// Gives a bit for each of 64 symbols, set if it has a code. The addition sets the top bit of each
// byte that is not 0, and the multiplication gathers those bits.
ALWAYS_INLINE uint64_t used_symbols(const uint8_t *lengths) {
    uint64_t used = 0;
    for (size_t i = 0; i < 64; i += 8) {
        uint64_t tops = (load64(lengths + i) + 0x7F7F7F7F7F7F7F7FU) & 0x8080808080808080U;
        used |= tops * 0x0002040810204081U >> 56 << i;
    }
    return used;
}

// The entries for codes of up to n bits repeat every 2^n, so the table grows by doubling.
ALWAYS_INLINE void fill_lookup(lookup *table, const uint8_t *lengths) {
    uint8_t by_length[HUFFMAN_MAX_LENGTH + 1][HUFFMAN_SYMBOLS];
    uint32_t counts[HUFFMAN_MAX_LENGTH + 1] = {0};
    for (size_t first = 0; first < HUFFMAN_SYMBOLS; first += 64) {
        for (uint64_t used = used_symbols(lengths + first); used; used &= used - 1) {
            size_t symbol = first + (size_t)__builtin_ctzll(used);
            by_length[lengths[symbol]][counts[lengths[symbol]]++] = (uint8_t)symbol;
        }
    }
    table->lengths[0] = table->symbols[0] = 0;
    uint32_t code = 0;
#pragma GCC unroll 11
    for (uint32_t length = 1; length <= HUFFMAN_MAX_LENGTH; length++, code *= 2) {
        size_t half = (size_t)1 << (length - 1);
        memcpy(table->lengths + half, table->lengths, half);
        memcpy(table->symbols + half, table->symbols, half);
        for (size_t i = 0; i < counts[length]; i++) {
            uint32_t index = prefix_reverse(code++, length);
            table->lengths[index] = (uint8_t)length;
            table->symbols[index] = by_length[length][i];
        }
    }
}

// Reads the header of the Huffman stream from `start` to `end`, and adds its parts to the work.
ALWAYS_INLINE bool add_stream(workload *work, lookup *table, uint32_t start, uint32_t end,
                              uint8_t *symbols, uint32_t count) {
    uint8_t lengths[HUFFMAN_SYMBOLS] = {0};
    uint32_t table_size = read_lengths(work->bytes + start, end - start, lengths);
    if (table_size == 0)
        return false;
    fill_lookup(table, lengths);

    const uint8_t *sizes = work->bytes + start + table_size;
    uint32_t last = huffman_part_count(count) - 1;
    start += table_size + last * HUFFMAN_PART_SIZE_BYTES;
    for (uint32_t i = 0; i <= last; i++, sizes += HUFFMAN_PART_SIZE_BYTES) {
        if (start > end)
            return false;
        uint32_t next = i < last ? start + load16(sizes) : end;
        group *home = &work->groups[work->group_count + i / HUFFMAN_WAYS];
        home->table = table;
        part *one = &home->parts[i % HUFFMAN_WAYS];
        one->position = 8 * start;
        one->end = 8 * next;
        one->out = symbols + huffman_part_start(count, i);
        one->out_end = symbols + huffman_part_start(count, i + 1);
        start = next;
    }
    work->group_count += (last + 1) / HUFFMAN_WAYS;
    return true;
}

ALWAYS_INLINE uint64_t peek_bits(const uint8_t *bytes, size_t position) {
    return load64(bytes + position / 8) >> position % 8;
}

// A marker bit above the codes moves down as they are shifted out. Its place then gives the bits
// used, which saves adding up lengths. The positions are volatile to leave the registers to the
// bits.
ALWAYS_INLINE void load_bits(uint64_t *bits, const uint8_t *bytes,
                             const volatile uint32_t *positions) {
#pragma GCC unroll 4
    for (size_t way = 0; way < HUFFMAN_WAYS; way++)
        bits[way] = peek_bits(bytes, positions[way]) | UINT64_C(1) << 63;
}

ALWAYS_INLINE void count_bits(const uint64_t *bits, volatile uint32_t *positions) {
#pragma GCC unroll 4
    for (size_t way = 0; way < HUFFMAN_WAYS; way++)
        positions[way] += (uint32_t)__builtin_clzll(bits[way]);
}

// Decodes one symbol from each part. The output is volatile, or the compiler would merge its stores
// at a greater cost than it saves.
ALWAYS_INLINE void decode_column(uint64_t *bits, const lookup *table, volatile uint8_t *column) {
#pragma GCC unroll 4
    for (size_t way = 0; way < HUFFMAN_WAYS; way++) {
        size_t index = bits[way] % HUFFMAN_LOOKUP_SIZE;
        bits[way] >>= table->lengths[index];
        __asm__ volatile("" : "+r"(bits[way])); // keeps the parts interleaved
        column[way * ROW_SIZE] = table->symbols[index];
    }
}

// Decodes ROUND_SYMBOLS from each part of one group, or of two.
ALWAYS_INLINE void decode_round(const lookup *const *tables, const uint8_t *bytes,
                                uint32_t *positions, uint8_t *column, bool paired) {
    uint64_t first[HUFFMAN_WAYS], second[HUFFMAN_WAYS];
    load_bits(first, bytes, positions);
    if (paired)
        load_bits(second, bytes, positions + HUFFMAN_WAYS);
#pragma GCC unroll 5
    for (size_t i = 0; i < ROUND_SYMBOLS; i++) {
        decode_column(first, tables[0], column + i);
        if (paired)
            decode_column(second, tables[1], column + GROUP_ROWS_SIZE + i);
    }
    count_bits(first, positions);
    if (paired)
        count_bits(second, positions + HUFFMAN_WAYS);
}

// How many rounds a group can run without checks. A corrupt part may then read into the slack, but
// no further. It is 0 once a part is nearly done, or has passed the end of all the streams.
ALWAYS_INLINE size_t safe_rounds(const workload *work, const group *four) {
    size_t furthest = 0;
    for (size_t way = 0; way < HUFFMAN_WAYS; way++)
        furthest = MAX(furthest, four->parts[way].position);
    if (furthest > work->bit_count)
        return 0;
    const part *last = &four->parts[HUFFMAN_WAYS - 1];
    return MIN((work->bit_count - furthest) / ROUND_BITS + CODEC_READ_SLACK / 8,
               (size_t)(last->out_end - last->out) / ROUND_SYMBOLS);
}

// Huffman decoding hardly uses main memory, so it prefetches for the later stages, which do.
ALWAYS_INLINE void prefetch_lines(lzss_cursor *cursor, ptrdiff_t count) {
    if (cursor->end - cursor->next < count * CACHE_LINE)
        return;
    for (ptrdiff_t i = 0; i < count; i++)
        __builtin_prefetch(cursor->next + i * CACHE_LINE, 0, 2);
    cursor->next += count * CACHE_LINE;
}

// Decodes several rounds. The symbols first go to rows a fixed distance apart, so that one register
// can address them all.
ALWAYS_INLINE void decode_burst(workload *work, group *const *groups, size_t group_count,
                                size_t rounds) {
    _Alignas(64) uint8_t rows[PAIR * GROUP_ROWS_SIZE];
    const lookup *tables[PAIR] = {groups[0]->table, groups[group_count - 1]->table};
    uint32_t positions[PAIR * HUFFMAN_WAYS];
    size_t ways = group_count * HUFFMAN_WAYS, count = MIN(rounds, BURST_ROUNDS) * ROUND_SYMBOLS;
    for (size_t way = 0; way < ways; way++)
        positions[way] = groups[way / HUFFMAN_WAYS]->parts[way % HUFFMAN_WAYS].position;
    for (uint8_t *column = rows; column < rows + count; column += ROUND_SYMBOLS) {
        decode_round(tables, work->bytes, positions, column, group_count == PAIR);
        prefetch_lines(&work->upcoming.packed, 1);
        prefetch_lines(&work->upcoming.plain, 2);
    }
    __asm__("" : "+r"(count)); // knowing its bound, gcc would copy with a slow string instruction
    for (size_t way = 0; way < ways; way++) {
        part *one = &groups[way / HUFFMAN_WAYS]->parts[way % HUFFMAN_WAYS];
        memcpy(one->out, rows + way * ROW_SIZE, count);
        one->out += count;
        one->position = positions[way];
    }
}

// Decodes a part's last few symbols, and checks that it ends with them.
ALWAYS_INLINE bool finish_part(const lookup *table, const uint8_t *bytes, part rest) {
    while (rest.out < rest.out_end && rest.position < rest.end) {
        size_t index = peek_bits(bytes, rest.position) % HUFFMAN_LOOKUP_SIZE;
        *rest.out++ = table->symbols[index];
        rest.position += table->lengths[index];
    }
    return rest.out == rest.out_end && ROUND_UP(rest.position, 8) == rest.end;
}

ALWAYS_INLINE bool decode_groups(workload *work) {
    if (work->group_count == 0)
        return true;
    group *pair[PAIR] = {work->groups, work->groups + 1}, *end = work->groups + work->group_count;
    while (pair[1] < end) {
        size_t first = safe_rounds(work, pair[0]), second = safe_rounds(work, pair[1]);
        if (first == 0)
            pair[0] = pair[1];
        if (first == 0 || second == 0)
            pair[1]++;
        else
            decode_burst(work, pair, PAIR, MIN(first, second));
    }
    for (size_t rounds; (rounds = safe_rounds(work, pair[0])) > 0;)
        decode_burst(work, pair, 1, rounds);

    for (const group *four = work->groups; four < end; four++)
        for (size_t way = 0; way < HUFFMAN_WAYS; way++)
            if (!finish_part(four->table, work->bytes, four->parts[way]))
                return false;
    return true;
}

ALWAYS_INLINE bool decode_streams(lzss_section *section, uint32_t modelled,
                                  uint8_t (*rooms)[LZSS_STREAM_ROOM], lzss_upcoming upcoming) {
    const lzss_entry *entry = &section->entry;
    const uint8_t *bytes = section->bytes;
    lzss_cursor *streams = section->streams;
    workload work;
    work.bytes = bytes;
    work.upcoming = upcoming;
    work.group_count = 0;
    uint32_t start = 0;
    for (size_t i = 0; i < LZSS_STREAMS; i++) {
        uint32_t count = entry->counts[i], end = start + entry->sizes[i];
        stream_form form = stream_form_of(count, entry->sizes[i]);
        if (form == STREAM_CONSTANT)
            memset(rooms[i], bytes[start], count);
        if (form == STREAM_HUFFMAN && !(modelled >> i & 1) &&
            !add_stream(&work, &work.tables[i], start, end, rooms[i], count))
            return false;
        streams[i].next = form == STREAM_RAW ? bytes + start : rooms[i];
        streams[i].end = streams[i].next + count;
        start = end;
    }
    work.bit_count = (size_t)start * 8;
    return decode_groups(&work);
}

#ifdef __x86_64__
TARGET_AVX2 static bool decode_streams_avx2(lzss_section *section, uint32_t modelled,
                                            uint8_t (*rooms)[LZSS_STREAM_ROOM],
                                            lzss_upcoming upcoming) {
    return decode_streams(section, modelled, rooms, upcoming);
}
#endif

bool lzss_decode_streams(lzss_section *section, uint32_t modelled,
                         uint8_t (*rooms)[LZSS_STREAM_ROOM], lzss_upcoming upcoming) {
#ifdef __x86_64__
    if (cpu_best_tier() >= CPU_AVX2)
        return decode_streams_avx2(section, modelled, rooms, upcoming);
#endif
    return decode_streams(section, modelled, rooms, upcoming);
}
