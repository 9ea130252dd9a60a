// Finds the ladders with a hash table for each prefix size. A bucket holds the latest few
// positions.
//
// The tables are never cleared, which would take longer than a small block does. A stale entry does
// no harm: if the prefix at its position matches, then that position has been entered since, and
// stands earlier in the bucket.
#include "codecs/match/ladder_finder.h"

#include "codecs/match/spans.h"

enum {
    PREFETCH_DISTANCE = 24,
    // An entry is a position above a tag. The tag is some further bits of the hash, which rule out
    // most false candidates without a look at their bytes.
    TAG_BITS = 7,
    TAG_MASK = (1 << TAG_BITS) - 1,
};

_Static_assert(BLOCK_SIZE_MAX <= 1 << (32 - TAG_BITS), "a position fits its entry");

static size_t table_words(const optimal_effort *effort, uint32_t prefix_size, uint32_t size) {
    return (size_t)effort->depth << prefix_hash_bits(prefix_size, size);
}

size_t ladder_finder_tables_size(const optimal_effort *effort, uint32_t size) {
    size_t words = 0;
    for (const uint8_t *prefix_size = effort->prefix_sizes; *prefix_size; prefix_size++)
        words += table_words(effort, *prefix_size, size);
    return words * sizeof(uint32_t);
}

ALWAYS_INLINE void offer(const ladder_finder *finder, ladder *matches, uint32_t at, uint32_t offset,
                         uint32_t shortest, bool wide) {
    uint32_t needed = ladder_needs(matches, offset, shortest);
    uint32_t most = MIN((uint32_t)LADDER_MAX_LENGTH, finder->size - at);
    const uint8_t *here = finder->plain + at, *there = here - offset;
    if (needed > most || here[needed - 1] != there[needed - 1])
        return;
    uint32_t length = common_length(here, there, most, wide);
    if (length >= needed)
        ladder_add(matches, offset, length);
}

// Enters `count` positions, and keeps the entries that each found in its bucket.
ALWAYS_INLINE void enter(ladder_finder *finder, size_t table, uint32_t first, uint32_t count,
                         size_t depth) {
    uint32_t prefix_size = finder->effort->prefix_sizes[table], *hashes = finder->hashes;
    uint32_t shift = 64 - TAG_BITS - prefix_hash_bits(prefix_size, finder->size);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t hash = 0;
        for (uint32_t done = 0; done < prefix_size; done += 8)
            hash = prefix_hash_step(hash, load64(finder->plain + first + i + done),
                                    prefix_size - done);
        hashes[i] = (uint32_t)(hash >> shift);
    }
    uint32_t *buckets = finder->tables[table];
    for (uint32_t i = 0; i < count; i++) {
        __builtin_prefetch(buckets +
                           (hashes[MIN(i + PREFETCH_DISTANCE, count - 1)] >> TAG_BITS) * depth);
        uint32_t *bucket = buckets + (hashes[i] >> TAG_BITS) * depth;
        uint32_t moving = (first + i) << TAG_BITS | (hashes[i] & TAG_MASK);
        for (size_t way = 0; way < depth; way++) {
            finder->found[i * depth + way] = bucket[way];
            bucket[way] = moving;
            moving = finder->found[i * depth + way];
        }
    }
}

ALWAYS_INLINE void offer_found(ladder_finder *finder, uint32_t prefix_size, uint32_t first,
                               uint32_t count, size_t depth, bool wide) {
    ladder *ladders = finder->ladders + (first - finder->first);
    size_t tried = MIN(depth, depth_for_prefix(effort_at(finder, first), prefix_size));
    for (uint32_t i = 0; i < count && tried > 0; i++) {
        const uint32_t *coming = finder->found + MIN(i + PREFETCH_DISTANCE, count - 1) * depth;
        for (size_t way = 0; way < tried; way++)
            __builtin_prefetch(finder->plain + MIN(coming[way] >> TAG_BITS, first));
        if (!prefix_may_help(prefix_size, (uint32_t)tried, rung_length(ladder_top(&ladders[i]))))
            continue;
        uint32_t at = first + i, nearer = at;
        for (size_t way = 0; way < tried; way++) {
            uint32_t entry = finder->found[i * depth + way], from = entry >> TAG_BITS;
            if (from >= nearer || at - from > finder->window)
                break;
            if (((entry ^ finder->hashes[i]) & TAG_MASK) == 0)
                offer(finder, &ladders[i], at, at - from, prefix_size, wide);
            nearer = from;
        }
    }
}

// Step 1, or only the entering where the positions have no ladders.
ALWAYS_INLINE void hash_up_to(ladder_finder *finder, uint32_t end, size_t depth, bool wide) {
    const uint8_t *prefix_sizes = finder->effort->prefix_sizes;
    for (uint32_t first; (first = finder->hashed) < end;) {
        finder->hashed = MIN(ROUND_UP(first + 1, FINDER_CHUNK), end); // within one zone
        bool has_ladders = first >= finder->first;
        for (uint32_t at = first; has_ladders && at < finder->hashed; at++)
            finder->ladders[at - finder->first] = ladder_empty();
        for (size_t table = 0; prefix_sizes[table] && first + prefix_sizes[table] <= finder->size;
             table++) {
            uint32_t count = MIN(finder->hashed, finder->size - prefix_sizes[table] + 1) - first;
            enter(finder, table, first, count, depth);
            if (has_ladders)
                offer_found(finder, prefix_sizes[table], first, count, depth, wide);
        }
    }
}

// Step 2. A ladder's neighbours come after it, so they are still as step 1 left them.
ALWAYS_INLINE void finish_up_to(ladder_finder *finder, uint32_t end, bool wide) {
    for (uint32_t at = finder->finished; at < end; at++) {
        ladder *matches = &finder->ladders[at - finder->first];
        for (const uint8_t *distance = effort_at(finder, at)->neighbours;
             *distance && at + *distance < finder->size; distance++) {
            uint32_t offset = rung_offset(ladder_top(matches + *distance));
            if (offset <= MIN(at, finder->window))
                offer(finder, matches, at, offset, LADDER_MIN_LENGTH, wide);
        }
    }
    finder->finished = end;
}

ALWAYS_INLINE void find_up_to(ladder_finder *finder, uint32_t hashed, uint32_t finished,
                              bool wide) {
    if (finder->effort->depth == 1)
        hash_up_to(finder, hashed, 1, wide);
    else
        hash_up_to(finder, hashed, finder->effort->depth, wide);
    finish_up_to(finder, finished, wide);
}

#ifdef __x86_64__
TARGET_AVX2 __attribute__((flatten)) static void find_avx2(ladder_finder *finder, uint32_t hashed,
                                                           uint32_t finished) {
    find_up_to(finder, hashed, finished, true);
}
#endif

static void find(ladder_finder *finder, uint32_t hashed, uint32_t finished) {
    IF_WIDE(cpu_best_tier() >= CPU_AVX2, find_avx2(finder, hashed, finished),
            find_up_to(finder, hashed, finished, false));
}

void ladder_finder_start(ladder_finder *finder, void *tables) {
    const optimal_effort *effort = finder->effort;
    uint32_t *next = tables;
    for (size_t table = 0; effort->prefix_sizes[table]; table++) {
        finder->tables[table] = next;
        next += table_words(effort, effort->prefix_sizes[table], finder->size);
    }
    finder->hashed = 0;
    finder->finished = finder->first;
    find(finder, finder->first, finder->first);
}

void ladder_finder_advance(ladder_finder *finder, uint32_t first, uint32_t end) {
    memmove(finder->ladders, finder->ladders + (first - finder->first),
            (finder->hashed - first) * sizeof(ladder));
    finder->first = first;
    find(finder, MIN(end + MAX_NEIGHBOUR_DISTANCE, finder->size), end);
}
