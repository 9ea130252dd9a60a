// Most matches of a greedy parse start within a span of the one before, and have no rival. This
// loop takes those in half the instructions of the general one, and with fewer branches.
#include "codecs/match/greedy.h"

#include "codecs/match/finder_table.h"

#ifdef __x86_64__
enum {
    STRIDE = 2 * SPAN, // bytes that are compared at once
    MIN_REPEAT = 4,
    SURE_LENGTH = 6, // a candidate of this length has a gain at any offset within a period
};

typedef struct {
    size_t at, source;
    size_t length; // counted up to STRIDE
} choice;

TARGET_AVX2 ALWAYS_INLINE choice measure(const uint8_t *plain, size_t at, size_t source) {
    uint64_t high = equal_bytes_avx2(plain + at + SPAN, plain + source + SPAN);
    uint64_t equal = high << SPAN | equal_bytes_avx2(plain + at, plain + source);
    return (choice){at, source, _tzcnt_u64(~equal)};
}

ALWAYS_INLINE size_t candidate_of(const finder *find, size_t at) {
    return entry_position(find->found[at % FIND_WINDOW]);
}

// To beat a repeat offset, a candidate must match two more bytes. A look at those rules most out.
TARGET_AVX2 ALWAYS_INLINE choice or_better_candidate(const uint8_t *plain, choice repeat,
                                                     size_t candidate) {
    const uint8_t *probe = plain + repeat.length - 2;
    if (LIKELY(load32(probe + repeat.at) != load32(probe + candidate)))
        return repeat;
    choice rival = measure(plain, repeat.at, candidate);
    int gain = search_candidate_gain((uint32_t)MIN(rival.length, SPAN),
                                     (uint32_t)(rival.at - rival.source));
    return gain > search_repeat_gain((uint32_t)repeat.length, 0) ? rival : repeat;
}

// Step 1 of the parse. Returns false if the general loop must decide.
TARGET_AVX2 ALWAYS_INLINE bool choose(const finder *find, const uint8_t *plain, size_t from,
                                      size_t offset, choice *best) {
    uint32_t hints = table_hints(find, from);
    uint32_t repeats = repeat_hints(plain + from, offset, MIN_REPEAT, true);
    if (LIKELY(!(repeats & _blsmsk_u32(hints)))) {
        if (UNLIKELY(!hints))
            return false;
        size_t at = from + _tzcnt_u64(hints);
        *best = measure(plain, at, candidate_of(find, at));
        return LIKELY(best->length >= SURE_LENGTH);
    }
    size_t at = from + _tzcnt_u64(repeats);
    *best = measure(plain, at, at - offset);
    if (UNLIKELY(best->length < MIN_REPEAT))
        return false;
    *best = or_better_candidate(plain, *best, candidate_of(find, at));
    return true;
}

TARGET_AVX2 ALWAYS_INLINE size_t end_of(const segment *part, const uint8_t *plain, choice best) {
    if (LIKELY(best.length < STRIDE))
        return best.at + best.length;
    do
        best = measure(plain, best.at + STRIDE, best.source + STRIDE);
    while (best.length == STRIDE && best.at + STRIDE < part->reach);
    size_t end = MIN(best.at + best.length, part->reach);
    skip_indexing(part, (uint32_t)end, (uint32_t)(best.at - best.source),
                  (search_plan){.kind = FIND_TABLE});
    return end;
}

// The result may lie below `floor`.
TARGET_AVX2 ALWAYS_INLINE size_t start_of(const uint8_t *plain, choice best, size_t floor) {
    size_t length =
        _lzcnt_u32(~equal_bytes_avx2(plain + best.at - SPAN, plain + best.source - SPAN));
    if (LIKELY(length < SPAN))
        return best.at - length;
    return extend_backwards(plain, (uint32_t)(best.at - SPAN), (uint32_t)(best.at - best.source),
                            (uint32_t)floor);
}

TARGET_AVX2 void greedy_take_matches(segment *part) {
    finder *find = part->find;
    const uint8_t *plain = find->plain;
    size_t from = part->anchor, offset = part->repeats[0], origin = part->start;
    size_t start = part->previous_start, floor = part->floor;
    segment_match *last = part->next - 1;
    for (size_t ready = 0;;) {
        if (UNLIKELY(from >= ready)) {
            if (from + SPAN + STRIDE >= part->end)
                break;
            if (from + SPAN > find->indexed)
                table_run_ahead(find, (uint32_t)from);
            ready = MIN(find->indexed - SPAN + 1, part->end - SPAN - STRIDE);
        }
        choice best;
        if (!choose(find, plain, from, offset, &best) || UNLIKELY(best.source < SPAN))
            break;
        offset = best.at - best.source;
        size_t end = end_of(part, plain, best), earliest = start_of(plain, best, floor);
        // In some text every other match replaces the one before, so a branch would cost more.
        size_t is_added = earliest >= start + SEARCH_SWALLOW;
        last += is_added;
        floor = MAX(floor, from & -is_added);
        start = MAX(earliest, floor);
        store32(&last->start, (uint32_t)(start - origin + ((end - origin) << 16)));
        last->offset = (uint32_t)offset;
        from = end;
    }
    part->anchor = (uint32_t)from;
    part->repeats[0] = (uint32_t)offset;
    part->floor = (uint32_t)floor;
    part->previous_start = (uint32_t)start;
    part->next = last + 1;
}
#endif
