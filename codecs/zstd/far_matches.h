// With --long, zstd has no list of copies, so they become matches. The parser takes the block as
// usual, and each segment's finished matches then give way to the copies, on either device.
#pragma once

#include "codecs/far/copies.h"
#include "codecs/match/search.h"
#include "codecs/zstd/format.h"

// A copy must replace literals and matches of this weight, unless it crosses a seam.
#define FAR_MATCH_WEIGHT 8U

typedef struct {
    const far_copy *copies;
    uint32_t count;
    uint32_t history_size; // the search's positions are so much larger than those of the copies
} far_matches;

// Returns the first copy that ends after this position of the search.
SHARED_INLINE uint32_t far_first_after(far_matches far, uint32_t position) {
    uint32_t low = 0;
    for (uint32_t high = far.count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (far.history_size + far.copies[middle].at + far.copies[middle].size <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

SHARED_INLINE bool far_reaches_segment(far_matches far, uint32_t begin, uint32_t end) {
    uint32_t first = far_first_after(far, begin);
    return first < far.count && far.history_size + far.copies[first].at < end;
}

// Adds the part of the match that lies from `start` up to `end`, if that is long enough.
SHARED_INLINE uint32_t put_match_within(segment_match *out, segment_match match, uint32_t start,
                                        uint32_t end) {
    start = MAX(start, (uint32_t)match.start);
    end = MIN(end, (uint32_t)match.end);
    if (start + ZSTD_MIN_MATCH > end)
        return 0;
    match.start = (uint16_t)start;
    match.end = (uint16_t)end;
    *out = match;
    return 1;
}

// What the parse spends from `start` up to `end`, as far as it takes to reach FAR_MATCH_WEIGHT.
// The first of the matches ends after `start`.
SHARED_INLINE uint32_t weight_within(const segment_match *matches, uint32_t count, uint32_t start,
                                     uint32_t end) {
    uint32_t weight = 0, at = start;
    for (uint32_t i = 0; i < count && matches[i].start < end && weight < FAR_MATCH_WEIGHT; i++) {
        uint32_t literals = matches[i].start - MIN((uint32_t)matches[i].start, at);
        weight += section_weight(literals, matches[i].start >= start && matches[i].end <= end);
        at = MIN((uint32_t)matches[i].end, end);
    }
    return weight + (end - at);
}

// The segment has the bytes from `begin` up to `end`, and its matches count from `origin`. Returns
// the number of matches in `out`, which has room for SEGMENT_MAX_MATCHES.
SHARED_INLINE uint32_t far_merge_matches(far_matches far, uint32_t origin, uint32_t begin,
                                         uint32_t end, const segment_match *matches, uint32_t count,
                                         segment_match *out) {
    uint32_t next = 0, written = 0, covered = 0;
    for (uint32_t i = far_first_after(far, begin); i < far.count; i++) {
        uint32_t first = far.history_size + far.copies[i].at, last = first + far.copies[i].size;
        if (first >= end)
            break;
        segment_match copy = {(uint16_t)(MAX(first, begin) - origin),
                              (uint16_t)(MIN(last, end) - origin),
                              (uint32_t)far.copies[i].distance};
        for (; next < count && matches[next].end <= copy.start; next++)
            written += put_match_within(out + written, matches[next], covered, copy.start);
        bool crosses_seam = first < begin || last > end;
        if (copy.start + ZSTD_MIN_MATCH > copy.end ||
            (!crosses_seam &&
             weight_within(matches + next, count - next, copy.start, copy.end) < FAR_MATCH_WEIGHT))
            continue;
        if (next < count)
            written += put_match_within(out + written, matches[next], covered, copy.start);
        out[written++] = copy;
        covered = copy.end;
    }
    for (; next < count; next++)
        written += put_match_within(out + written, matches[next], covered, end - origin);
    return written;
}
