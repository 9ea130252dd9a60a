// The finders that give a position the latest entries of its bucket, in three layouts.
#pragma once

#include "codecs/match/finder.h"

// Short buckets hold their latest entry first. An empty place reads as position 0, which is
// harmless: if that matches, it is in the bucket anyway.

// Puts an entry at the front of a bucket. Copies the old bucket to `found`, and returns its hint.
ALWAYS_INLINE uint32_t bucket_push_portable(uint32_t *bucket, uint32_t depth, uint32_t entry,
                                            uint32_t *found) {
    uint32_t hint = 0, moving = entry;
#pragma GCC unroll 8
    for (uint32_t i = 0; i < depth; i++) {
        uint32_t old = bucket[i];
        bucket[i] = moving;
        moving = old;
        if (found)
            found[i] = old;
        hint |= (uint32_t)tags_agree(old, entry) << i;
    }
    return hint;
}

#ifdef __x86_64__
// Like bucket_push_portable(), for a full-width bucket that is in a register too.
TARGET_AVX2 static inline uint32_t push_held(__m256i *held, uint32_t *bucket, uint32_t entry,
                                             uint32_t *found) {
    __m256i old = *held, entries = each_lane(entry);
    __m256i moved = _mm256_permutevar8x32_epi32(old, _mm256_setr_epi32(0, 0, 1, 2, 3, 4, 5, 6));
    *held = _mm256_blend_epi32(moved, entries, 1);
    _mm256_storeu_si256((void *)bucket, *held);
    if (found)
        _mm256_storeu_si256((void *)found, old);
    return top_bits(agreeing_tags(old, entries));
}

TARGET_AVX2 static inline uint32_t bucket_push_avx2(uint32_t *bucket, uint32_t depth,
                                                    uint32_t entry, uint32_t *found) {
    if (depth == FIND_LANES) {
        __m256i held = load256(bucket);
        return push_held(&held, bucket, entry, found);
    }
    size_t size = depth * sizeof *bucket;
    __m128i old =
        depth == 2 ? _mm_loadl_epi64((const void *)bucket) : _mm_loadu_si128((const void *)bucket);
    __m128i entries = _mm_set1_epi32((int)entry), moved = _mm_alignr_epi8(old, entries, 12);
    memcpy(bucket, &moved, size);
    if (found)
        memcpy(found, &old, size);
    __m128i agreeing = _mm_slli_epi32(_mm_cmpeq_epi8(old, entries), 24);
    return low_bits((uint32_t)_mm_movemask_ps(_mm_castsi128_ps(agreeing)), depth);
}

// In a run of equal bytes, such as an indentation, each position has the bucket of the one before,
// and loading it would wait for that one's store. So a span with long runs keeps the bucket in a
// register, at the cost of a branch. Returns false if the span is not such a one.
TARGET_AVX2 static inline bool index_runs_avx2(finder *find, uint32_t first, bool look_up) {
    const uint8_t *bytes = find->plain + first;
    if (LIKELY(set_bit_count(equal_bytes_avx2(bytes, bytes + 1)) < SPAN / 2))
        return false;
    size_t span = in_window(first), next_span = in_window(first + SPAN);
    __m256i held = _mm256_setzero_si256();
    const uint32_t *previous = NULL;
#pragma GCC unroll 8
    for (size_t i = 0; i < SPAN; i++) {
        __builtin_prefetch(find->table + (size_t)find->indexes[next_span + i] * FIND_LANES);
        uint32_t *bucket = find->table + (size_t)find->indexes[span + i] * FIND_LANES;
        if (bucket != previous)
            held = load256(bucket);
        previous = bucket;
        uint32_t hint = push_held(&held, bucket, find->entries[span + i],
                                  look_up ? find->found + (span + i) * FIND_LANES : NULL);
        if (look_up)
            find->hints[span + i] = (uint8_t)hint;
    }
    return true;
}
#endif

ALWAYS_INLINE void buckets_index_span(finder *find, uint32_t first, bool look_up,
                                      search_plan plan) {
    size_t span = in_window(first), next_span = in_window(first + SPAN);
    uint32_t depth = plan.effort.depth;
    if (depth == FIND_LANES && IF_WIDE(plan.wide, index_runs_avx2(find, first, look_up), false))
        return;
#pragma GCC unroll 8
    for (size_t i = 0; i < SPAN; i++) {
        __builtin_prefetch(find->table + (size_t)find->indexes[next_span + i] * depth);
        uint32_t *bucket = find->table + (size_t)find->indexes[span + i] * depth;
        uint32_t *found = look_up ? find->found + (span + i) * depth : NULL;
        uint32_t entry = find->entries[span + i];
        uint32_t hint = IF_WIDE(plan.wide, bucket_push_avx2(bucket, depth, entry, found),
                                bucket_push_portable(bucket, depth, entry, found));
        if (look_up)
            find->hints[span + i] = (uint8_t)hint;
    }
}

// Rings are too long to copy, so they are searched in place and never run ahead of the parse. Each
// is filled from its end, and has a byte that counts its entries. To fit that byte, the count drops
// back to the depth whenever it reaches twice the depth.

ALWAYS_INLINE uint8_t *ring_counts(finder *find) {
    return (uint8_t *)find->table;
}

ALWAYS_INLINE uint32_t *ring_of(finder *find, uint32_t bucket, uint32_t depth) {
    return find->table + BUCKET_COUNT / sizeof(uint32_t) + (size_t)bucket * depth;
}

ALWAYS_INLINE uint32_t ring_latest(uint32_t count, uint32_t depth) {
    return (0 - count) & (depth - 1);
}

ALWAYS_INLINE void rings_index_to(finder *find, uint32_t end, search_plan plan) {
    uint32_t depth = plan.effort.depth;
    uint8_t *counts = ring_counts(find);
    for (uint32_t at = find->indexed; at < end; at++) {
        if (at % SPAN == 0)
            finder_hash(find, at + SPAN, plan);
        uint32_t coming = find->indexes[in_window(at + SPAN)],
                 bucket = find->indexes[in_window(at)];
        __builtin_prefetch(ring_of(find, coming, depth) + ring_latest(counts[coming] + 1U, depth));
        uint32_t count = counts[bucket] + 1U;
        ring_of(find, bucket, depth)[ring_latest(count, depth)] = find->entries[in_window(at)];
        counts[bucket] = (uint8_t)(count == 2 * depth ? depth : count);
    }
    find->indexed = end;
}

// Chains link each position to the entry before it in its bucket. The table holds the latest entry
// of each bucket, and then the links. As in a short bucket, position 0 stands for none.

ALWAYS_INLINE uint32_t *chain_links(finder *find) {
    return find->table + BUCKET_COUNT;
}

ALWAYS_INLINE void chains_index_span(finder *find, uint32_t first) {
    size_t span = in_window(first), next_span = in_window(first + SPAN);
    uint32_t *restrict links = chain_links(find) + first;
    const uint32_t *restrict entries = find->entries + span;
#pragma GCC unroll 8
    for (size_t i = 0; i < SPAN; i++) {
        __builtin_prefetch(find->table + find->indexes[next_span + i]);
        uint32_t *latest = &find->table[find->indexes[span + i]];
        links[i] = *latest;
        *latest = entries[i];
    }
    // In a loop of its own, this takes vector instructions.
    uint8_t hints[SPAN];
    for (size_t i = 0; i < SPAN; i++)
        hints[i] = (links[i] != 0) | tags_agree(links[i], entries[i]);
    memcpy(find->hints + span, hints, SPAN);
}
