// Counts the keywords in a stretch of text, a tile of 4 KiB at a time. One pass lists where the
// words start, and a second looks them up. Neither branches on a word's length or on whether it is
// found.
#include "codecs/words/count.h"

#include "util/cpu.h"

enum {
    GROUP = 64, // bytes, so that a mask of them is one integer
    TILE_GROUPS = 64,
    TILE = TILE_GROUPS * GROUP,
    STARTS_AT_ONCE = 16, // more words than a group of prose has
};

typedef struct {
    uint64_t spaces, letters;
} group_classes;

typedef group_classes classifier(const uint8_t *group, bool fold);

typedef struct {
    uint64_t letters[TILE_GROUPS + 1]; // words run on into the next tile
    uint16_t starts[TILE / 2 + STARTS_AT_ONCE];
    uint32_t start_count;
    bool awaits_word; // there has been no letter since the last white space
} tile;

ALWAYS_INLINE group_classes classify_portably(const uint8_t *group, bool fold) {
    uint64_t spaces = 0, letters = 0;
#pragma GCC unroll 8
    for (unsigned at = 0; at < GROUP; at += 8) {
        spaces |= (uint64_t)white_space_bits(load64(group + at)) << at;
        letters |= (uint64_t)folded_letter_bits(load64(group + at)) << at;
    }
    return (group_classes){spaces, fold ? letters : ~spaces};
}

// Returns 63 for an empty mask.
ALWAYS_INLINE uint32_t lowest_bit(uint64_t mask) {
    return (uint32_t)__builtin_ctzll(mask | UINT64_C(1) << 63);
}

ALWAYS_INLINE uint64_t word_starts(group_classes group, bool *awaits_word) {
    uint64_t others = ~(group.spaces | group.letters);
    uint64_t token_starts = group.spaces << 1 | *awaits_word;
    bool skipped_to_end = token_starts + others < others;
    *awaits_word = skipped_to_end | group.spaces >> 63;
    return skip_runs(token_starts, others) & group.letters;
}

// It writes a fixed number of entries, some of them unused, which is faster than an unpredictable
// loop.
ALWAYS_INLINE void list_starts(tile *found, uint64_t starts, uint32_t group_at) {
    uint16_t *next = found->starts + found->start_count;
    found->start_count += (uint32_t)__builtin_popcountll(starts);
    while (starts) {
#pragma GCC unroll 16
        for (unsigned i = 0; i < STARTS_AT_ONCE; i++, starts &= starts - 1)
            *next++ = (uint16_t)(group_at + lowest_bit(starts));
    }
}

// White space stands at `text[end]`, and no word after it is listed.
ALWAYS_INLINE void find_words(tile *found, const uint8_t *text, uint32_t end, bool fold,
                              classifier *classify) {
    found->start_count = 0;
    for (uint32_t at = 0; at <= MIN(end, TILE); at += GROUP) {
        group_classes group = classify(text + at, fold);
        found->letters[at / GROUP] = group.letters;
        if (at == TILE)
            break;
        uint64_t starts = word_starts(group, &found->awaits_word);
        if (end - at < GROUP)
            starts &= (UINT64_C(1) << (end - at)) - 1;
        list_starts(found, starts, at);
    }
}

// The size of a short word. For a long one, it gives some size above SHORT_WORD_MAX.
ALWAYS_INLINE uint32_t word_size(const tile *found, uint32_t start) {
    return lowest_bit(~load64((const uint8_t *)found->letters + start / 8) >> start % 8);
}

ALWAYS_INLINE word_key load_sixteen(const void *bytes) {
    return (word_key){load64(bytes), load64((const uint8_t *)bytes + 8)};
}

ALWAYS_INLINE word_key first_bytes_mask(uint32_t size) {
    static const uint64_t ones_then_zeros[4] = {UINT64_MAX, UINT64_MAX, 0, 0};
    return load_sixteen((const uint8_t *)ones_then_zeros + sizeof(word_key) - size);
}

__attribute__((noinline)) static void count_long(const word_table *table, const uint8_t *word,
                                                 uint32_t *counts) {
    word_match match = find_long(table, word);
    counts[match.cell] += match.found;
}

ALWAYS_INLINE void count_words(const word_table *table, const tile *found, const uint8_t *text,
                               bool fold, uint32_t *counts) {
    const word_table in_registers = *table;
    const uint16_t *end = found->starts + found->start_count;
    for (const uint16_t *start = found->starts; start < end; start++) {
        uint32_t size = word_size(found, *start);
        if (LIKELY(size <= SHORT_WORD_MAX)) {
            word_key key = short_key(load_sixteen(text + *start), first_bytes_mask(size), fold);
            word_match match = find_short(&in_registers, key);
            counts[match.cell] += match.found;
        } else if (table->longest > SHORT_WORD_MAX) {
            count_long(table, text + *start, counts);
        }
    }
}

ALWAYS_INLINE void count_tiles(const word_table *table, const uint8_t *text, uint32_t end,
                               bool fold, uint32_t *counts, classifier *classify) {
    tile found = {0};
    for (uint32_t at = 0; at < end; at += TILE) {
        find_words(&found, text + at, end - at, fold, classify);
        count_words(table, &found, text + at, fold, counts);
    }
}

#ifdef __x86_64__
#include <immintrin.h>

typedef uint8_t half_group __attribute__((vector_size(GROUP / 2)));

TARGET_AVX2 ALWAYS_INLINE group_classes classify_with_avx2(const uint8_t *group, bool fold) {
    uint64_t spaces = 0, letters = 0;
#pragma GCC unroll 2
    for (unsigned at = 0; at < GROUP; at += sizeof(half_group)) {
        half_group bytes;
        memcpy(&bytes, group + at, sizeof bytes);
        __m256i is_space = (__m256i)((bytes == ' ') | (bytes - '\t' <= '\r' - '\t'));
        __m256i is_folded_letter = (__m256i)((bytes | 0x20) - 'a' <= 'z' - 'a');
        spaces |= (uint64_t)(uint32_t)_mm256_movemask_epi8(is_space) << at;
        letters |= (uint64_t)(uint32_t)_mm256_movemask_epi8(is_folded_letter) << at;
    }
    return (group_classes){spaces, fold ? letters : ~spaces};
}

TARGET_AVX2 static void count_with_avx2(const word_table *table, const uint8_t *text, uint32_t end,
                                        uint32_t *counts) {
    if (table->fold)
        count_tiles(table, text, end, true, counts, classify_with_avx2);
    else
        count_tiles(table, text, end, false, counts, classify_with_avx2);
}
#endif

// Counts the tokens from the first white space up to the one at `end`.
static void count_between_spaces(const word_table *table, const uint8_t *text, uint32_t end,
                                 uint32_t *counts) {
#ifdef __x86_64__
    if (cpu_best_tier() >= CPU_AVX2) {
        count_with_avx2(table, text, end, counts);
        return;
    }
#endif
    count_tiles(table, text, end, table->fold, counts, classify_portably);
}

static void describe_part(token_part *part, const uint8_t *text, uint32_t start, uint32_t end,
                          bool fold) {
    uint32_t letter = start;
    while (letter < end && !is_letter(text[letter], fold))
        letter++;
    token_part_set(part, text, start, letter, end, fold);
}

void words_count(const word_table *table, const uint8_t *text, uint32_t size, word_counts *result) {
    uint32_t head_end = 0, tail_start = size;
    while (head_end < size && !is_white_space(text[head_end]))
        head_end++;
    bool has_space = head_end < size;
    while (has_space && !is_white_space(text[tail_start - 1]))
        tail_start--;
    result->edges.has_space = has_space;
    describe_part(&result->edges.head, text, 0, head_end, table->fold);
    describe_part(&result->edges.tail, text, tail_start, size, table->fold);
    memset(result->counts, 0, table->cell_count * sizeof *result->counts);
    if (has_space)
        count_between_spaces(table, text, tail_start - 1, result->counts);
}
