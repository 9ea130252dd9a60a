// Fills the hash table, and looks positions up in it ahead of the parse.
#include "codecs/match/finder_table.h"

#include "codecs/match/distant.h"

enum {
    TABLE_SIZE = 1 << SEARCH_TABLE_BITS,
    // Positions that are looked up in one go.
    LONG_AHEAD = FIND_WINDOW - 2 * SPAN,
    SHORT_AHEAD = 3 * SPAN,
    ENTERED = SPAN / 2, // positions of a span
};

_Static_assert((int)SPAN == (int)SEARCH_TABLE_LAG, "a span is looked up before it is entered");

// A tag depends on only four bytes, because a match that short is accepted.
ALWAYS_INLINE uint32_t table_entry(uint32_t bytes, uint32_t position) {
    return position << 8 | bytes * 0x9E3779B1U >> 24;
}

// Takes `count` positions from `first`, `step` apart. Gives each its index and its entry.
typedef void hasher(const uint8_t *plain, uint32_t first, uint32_t step, uint32_t count,
                    uint32_t *indexes, uint32_t *entries);
// Returns a bit for each of a span's pairs of entries whose tags agree.
typedef uint32_t hinter(const uint32_t *found, const uint32_t *own);

ALWAYS_INLINE void hash_portable(const uint8_t *plain, uint32_t first, uint32_t step,
                                 uint32_t count, uint32_t *indexes, uint32_t *entries) {
    for (uint32_t i = 0; i < count; i++) {
        uint64_t bytes = load64(plain + first + (size_t)i * step);
        indexes[i] = search_table_index(bytes);
        entries[i] = table_entry((uint32_t)bytes, first + i * step);
    }
}

ALWAYS_INLINE uint32_t hint_portable(const uint32_t *found, const uint32_t *own) {
    uint32_t hints = 0;
    for (uint32_t i = 0; i < SPAN; i++)
        hints |= (uint32_t)tags_agree(found[i], own[i]) << i;
    return hints;
}

#ifdef __x86_64__
TARGET_AVX2 ALWAYS_INLINE void hash_avx2(const uint8_t *plain, uint32_t first, uint32_t step,
                                         uint32_t count, uint32_t *indexes, uint32_t *entries) {
    __m256i places = _mm256_mullo_epi32(lane_numbers(), each_lane(step));
    __m256i positions = _mm256_slli_epi32(_mm256_add_epi32(each_lane(first), places), 8);
#pragma GCC unroll 4
    for (uint32_t i = 0; i < count; i += 8) {
        const uint8_t *bytes = plain + first + (size_t)i * step;
        __m256i heads = step == 1 ? words_at(bytes, 0) : even_words_at(bytes, 0);
        __m256i tails = step == 1 ? words_at(bytes, 2) : even_words_at(bytes, 2);
        __m256i head = _mm256_mullo_epi32(heads, each_lane(0x9E3779B1U));
        __m256i hash = _mm256_add_epi32(head, _mm256_mullo_epi32(tails, each_lane(0x85EBCA77U)));
        _mm256_storeu_si256((void *)(indexes + i), _mm256_srli_epi32(hash, 32 - SEARCH_TABLE_BITS));
        _mm256_storeu_si256((void *)(entries + i),
                            _mm256_or_si256(positions, _mm256_srli_epi32(head, 24)));
        positions = _mm256_add_epi32(positions, each_lane(8 * step << 8));
    }
}

TARGET_AVX2 ALWAYS_INLINE uint32_t hint_avx2(const uint32_t *found, const uint32_t *own) {
    uint32_t hints = 0;
#pragma GCC unroll 4
    for (uint32_t i = 0; i < SPAN; i += 8)
        hints |= top_bits(agreeing_tags(load256(found + i), load256(own + i))) << i;
    return hints;
}

TARGET_AVX512 ALWAYS_INLINE void hash_avx512(const uint8_t *plain, uint32_t first, uint32_t step,
                                             uint32_t count, uint32_t *indexes, uint32_t *entries) {
    typedef uint32_t lanes __attribute__((vector_size(64)));
    lanes places = (lanes){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} * step;
    __m512i bytes = _mm512_loadu_si512(plain + first);
#pragma GCC unroll 2
    for (uint32_t i = 0; i < count; i += 16, places += 16 * step) {
        lanes words = places * 0x01010101 + 0x03020100;
        lanes head = (lanes)_mm512_permutexvar_epi8((__m512i)words, bytes) * 0x9E3779B1U;
        lanes tail = (lanes)_mm512_permutexvar_epi8((__m512i)(words + 0x02020202), bytes);
        _mm512_storeu_si512(indexes + i,
                            (__m512i)((head + tail * 0x85EBCA77U) >> (32 - SEARCH_TABLE_BITS)));
        _mm512_storeu_si512(entries + i, (__m512i)((first + places) << 8 | head >> 24));
    }
}

TARGET_AVX512 ALWAYS_INLINE uint32_t hint_avx512(const uint32_t *found, const uint32_t *own) {
    __mmask16 halves[2];
    for (size_t i = 0; i < 2; i++)
        halves[i] = _mm512_testn_epi32_mask(
            _mm512_xor_si512(_mm512_loadu_si512(found + 16 * i), _mm512_loadu_si512(own + 16 * i)),
            _mm512_set1_epi32(0xFF));
    return _mm512_kunpackw(halves[1], halves[0]);
}
#endif

ALWAYS_INLINE void clear_at_period(finder *find, uint32_t first) {
    if (LIKELY(first % SEARCH_PERIOD != 0))
        return;
    uint32_t position = search_table_default(first);
    uint32_t entry = table_entry(load32(find->plain + position), position);
    for (size_t index = 0; index < TABLE_SIZE; index++)
        find->table[index] = entry;
}

// Loads set the pace of the table's loops, so two numbers share one.
typedef struct {
    uint32_t first, second;
} pair;

ALWAYS_INLINE pair pair_at(const uint32_t *items) {
    uint64_t both = load64((const uint8_t *)items);
    return (pair){(uint32_t)both, (uint32_t)(both >> 32)};
}

// Enters the even positions of a span, if only those were hashed.
ALWAYS_INLINE void enter_all(finder *find, size_t first) {
#pragma GCC unroll 8
    for (size_t i = 0; i < ENTERED; i += 2) {
        pair indexes = pair_at(find->indexes + first + i),
             entries = pair_at(find->entries + first + i);
        find->table[indexes.first] = entries.first;
        find->table[indexes.second] = entries.second;
    }
}

// The same if all its positions were hashed.
ALWAYS_INLINE void enter_even(finder *find, size_t span) {
    const uint32_t *indexes = find->indexes + span, *entries = find->entries + span;
#pragma GCC unroll 16
    for (size_t i = 0; i < SPAN; i += 2)
        find->table[indexes[i]] = entries[i];
}

// The table is followed by the distant candidate of each interval, and then by the anchors' table.
// A distant candidate is its position above the anchor's place, and has the place NO_PLACE if there
// is none.
enum {
    NO_PLACE = 0xFF
};

ALWAYS_INLINE uint32_t *distant_candidates(finder *find) {
    return find->table + TABLE_SIZE;
}

ALWAYS_INLINE void offer_distant(finder *find, uint32_t first) {
    uint32_t candidate = distant_candidates(find)[first / DISTANT_INTERVAL];
    uint32_t lane = (candidate & 0xFF) - first % DISTANT_INTERVAL;
    size_t at = in_window(first) + lane % SPAN;
    uint32_t entry = (candidate & ~0xFFU) | (find->entries[at] & 0xFF);
    find->found[at] = lane < SPAN ? entry : find->found[at];
}

// Enters positions that the parse has passed over, which need no candidates. Here and in look_up(),
// each loop takes all the spans before the next loop starts, so that no load waits for a store.
ALWAYS_INLINE void pass_over(finder *find, uint32_t end, hasher *hash) {
    uint32_t begin = find->indexed;
    find->indexed = end;
    for (size_t i = 0, first = begin; first < end; first += SPAN, i += ENTERED)
        hash(find->plain, (uint32_t)first, 2, ENTERED, find->indexes + i, find->entries + i);
    for (size_t i = 0, first = begin; first < end; first += SPAN, i += ENTERED) {
        clear_at_period(find, (uint32_t)first);
        enter_all(find, i);
    }
}

// Four entries share a store. A gather instruction is slower.
ALWAYS_INLINE void fetch(finder *find, size_t span) {
    typedef uint32_t four __attribute__((vector_size(16)));
    const uint32_t *table = find->table, *at = find->indexes + span;
#pragma GCC unroll 8
    for (size_t i = 0; i < SPAN; i += 4) {
        pair low = pair_at(at + i), high = pair_at(at + i + 2);
        four entries = {table[low.first], table[low.second], table[high.first], table[high.second]};
        memcpy(find->found + span + i, &entries, sizeof entries);
    }
}

ALWAYS_INLINE void look_up(finder *find, uint32_t end, hasher *hash, hinter *hint) {
    const uint8_t *plain = find->plain;
    uint32_t begin = find->indexed, distant_end = find->distant_end;
    find->indexed = end;
    for (uint32_t first = begin; first < end; first += SPAN)
        hash(plain, first, 1, SPAN, find->indexes + in_window(first),
             find->entries + in_window(first));
    for (uint32_t first = begin; first < end; first += SPAN) {
        size_t span = in_window(first);
        clear_at_period(find, first);
        fetch(find, span);
        enter_even(find, span);
        if (first < distant_end)
            offer_distant(find, first);
    }
    for (uint32_t first = begin; first < end; first += SPAN) {
        size_t span = in_window(first);
        store32(find->hints + span / 8, hint(find->found + span, find->entries + span));
    }
    if (begin == 0)
        find->hints[0] &= 0xFE;
    memcpy(find->hints + FIND_WINDOW / 8, find->hints, SPAN / 8);
}

ALWAYS_INLINE void run_ahead(finder *find, uint32_t at, hasher *hash, hinter *hint) {
    uint32_t begin = at / SPAN * SPAN;
    // After a long match another is likely, which would pass over most of the candidates.
    uint32_t ahead = find->indexed + 2 * SPAN < begin ? SHORT_AHEAD : LONG_AHEAD;
    while (find->indexed < begin)
        pass_over(find, MIN(find->indexed + FIND_WINDOW, begin), hash);
    look_up(find, ROUND_UP(MIN(begin + ahead, find->search_end), SPAN), hash, hint);
}

#ifdef __x86_64__
TARGET_AVX2 static void run_ahead_avx2(finder *find, uint32_t at) {
    run_ahead(find, at, hash_avx2, hint_avx2);
}

TARGET_AVX512 static void run_ahead_avx512(finder *find, uint32_t at) {
    run_ahead(find, at, hash_avx512, hint_avx512);
}
#endif

void table_run_ahead(finder *find, uint32_t at) {
#ifdef __x86_64__
    if (find->tier >= CPU_AVX2) {
        (find->tier >= CPU_AVX512 ? run_ahead_avx512 : run_ahead_avx2)(find, at);
        return;
    }
#endif
    run_ahead(find, at, hash_portable, hint_portable);
}

// The inner loop takes every fourth position, so that the compiler can give it to a vector.
ALWAYS_INLINE uint32_t anchor_key(const uint8_t *interval) {
    uint32_t least = UINT32_MAX;
    for (uint32_t word = 0; word < DISTANT_INTERVAL; word += 4)
#pragma GCC unroll 4
        for (uint32_t skew = 0; skew < 4; skew++)
            least = MIN(least, distant_rank(load32(interval + (size_t)word + skew), word + skew));
    const uint8_t *anchor = interval + least % DISTANT_INTERVAL;
    return distant_key(load64(anchor), load64(anchor + 8), least % DISTANT_INTERVAL);
}

ALWAYS_INLINE void find_distant(finder *find, uint32_t intervals) {
    const uint8_t *plain = find->plain;
    uint32_t *candidates = distant_candidates(find), *anchors = candidates + intervals;
    uint32_t bits = distant_table_bits(intervals);
    memset(anchors, 0xFF, sizeof *anchors << bits);
    for (size_t i = 0; i < intervals; i++)
        candidates[i] = anchor_key(plain + i * DISTANT_INTERVAL);
    for (uint32_t i = 0; i < intervals; i++) {
        uint32_t key = candidates[i], own = distant_entry(key, i);
        uint32_t *entry = &anchors[distant_index(key, bits)], earliest = *entry;
        *entry = MIN(earliest, own);
        bool matches =
            distant_may_match(own, earliest) &&
            !memcmp(plain + entry_position(own), plain + entry_position(earliest), DISTANT_LENGTH);
        candidates[i] = (earliest & ~0xFFU) | (matches ? key % DISTANT_INTERVAL : NO_PLACE);
    }
}

#ifdef __x86_64__
TARGET_AVX2 static void find_distant_avx2(finder *find, uint32_t intervals) {
    find_distant(find, intervals);
}
#endif

static uint32_t interval_count(search_effort effort, uint32_t plain_size) {
    return effort.has_distant ? distant_interval_count(plain_size) : 0;
}

size_t table_finder_size(search_effort effort, uint32_t plain_size) {
    uint32_t intervals = interval_count(effort, plain_size);
    size_t distant = intervals ? intervals + ((size_t)1 << distant_table_bits(intervals)) : 0;
    return (TABLE_SIZE + distant) * sizeof(uint32_t);
}

void table_finder_start(finder *find, search_effort effort, uint32_t plain_size) {
    uint32_t intervals = interval_count(effort, plain_size);
    find->tier = cpu_best_tier();
    find->distant_end = intervals * DISTANT_INTERVAL;
    if (intervals > 0)
        IF_WIDE(find->tier >= CPU_AVX2, find_distant_avx2(find, intervals),
                find_distant(find, intervals));
}
