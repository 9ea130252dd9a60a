// Reads the matches of one segment as DEFLATE's literals, lengths and distances.
#pragma once

#include "codecs/deflate/codes.h"
#include "cuda/match/search.cuh"

// What starts at one position: a literal, a match, or nothing.
struct Token {
    bool present;
    uint32_t offset;      // 0 for a literal
    deflate_symbol first; // the literal or the length
};

// A long match is split into matches of the greatest length that the format has. A rest that is too
// short for a match becomes literals.
DEVICE_INLINE Token token_at(const uint8_t *in, uint32_t at, match::Match next) {
    if (at >= next.start) {
        uint32_t into_part = (at - next.start) % DEFLATE_MAX_MATCH;
        uint32_t length = min(next.end - at + into_part, uint32_t{DEFLATE_MAX_MATCH});
        if (length >= DEFLATE_MIN_MATCH)
            return {into_part == 0, next.offset, deflate_length_symbol(length)};
    }
    return {true, 0, {in[at], 0, 0}};
}

// The whole warp calls `visit` for each 32 positions, a lane for each, unless none has a token.
template <typename Visit>
DEVICE_INLINE void for_each_token(const match::Search &search, uint32_t block, uint32_t number,
                                  Visit visit) {
    const match::Segment segment = search.segments_of(block)[number];
    const uint2 *matches = search.matches(block, number);
    const uint8_t *in = search.plain(block);
    uint32_t begin = match::segment_begin(search.segments_of(block), number);
    uint32_t passed = segment.first_kept;
    for (uint32_t window = number * SEGMENT_SIZE; window < segment.end; window += WARP) {
        uint32_t index = passed + lane_id(), at = window + lane_id();
        uint2 ahead = index < segment.match_count ? matches[index] : uint2{~0U, 0};
        // A lane finds its match by counting those that end up to its position.
        uint32_t ends = warp_or(shift_left(1, match::unpack_match(ahead, number).end - window));
        uint32_t ended = count_bits(ends << (WARP - 1 - lane_id()));
        match::Match next =
            match::unpack_match({from_lane(ahead.x, ended), from_lane(ahead.y, ended)}, number);
        passed += count_bits(ends);
        Token token = at >= begin && at < segment.end ? token_at(in, at, next) : Token{};
        if (any_lane(token.present))
            visit(token);
    }
}
