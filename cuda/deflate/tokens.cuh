// Reads the matches of one segment as DEFLATE's literals, lengths and distances.
#pragma once

#include "codecs/deflate/codes.h"
#include "cuda/lzss/encoder.cuh"

// What starts at one position: a literal, a match, or nothing.
struct Token {
    bool present;
    uint32_t offset;      // 0 for a literal
    deflate_symbol first; // the literal or the length
};

// A match is cut into the longest pieces that the format has, and a rest too short becomes
// literals.
DEVICE_INLINE Token token_at(const uint8_t *in, uint32_t at, lzss::Match next) {
    if (at >= next.start) {
        uint32_t into_piece = (at - next.start) % DEFLATE_MAX_MATCH;
        uint32_t length = min(next.end - at + into_piece, uint32_t{DEFLATE_MAX_MATCH});
        if (length >= DEFLATE_MIN_MATCH)
            return {into_piece == 0, next.offset, deflate_length_symbol(length)};
    }
    return {true, 0, {in[at], 0, 0}};
}

// The whole warp calls `visit` for each 32 positions, a lane for each, unless none has a token.
template <typename Visit>
DEVICE_INLINE void for_each_token(const lzss::Encoding &job, uint32_t block, uint32_t number,
                                  Visit visit) {
    if (number * lzss::SEGMENT >= job.plain_size(block))
        return;
    const lzss::Segment *segments = job.segments_of(block);
    const uint2 *matches = job.matches(block, number);
    uint32_t begin = number ? segments[number - 1].reached : 0, end = segments[number].reached;
    uint32_t count = segments[number].match_count, passed = 0;
    for (uint32_t window = number * lzss::SEGMENT; window < end; window += WARP) {
        uint2 ahead = passed + lane_id() < count ? matches[passed + lane_id()] : uint2{~0U, 0};
        uint32_t ends = warp_or(shift_left(1, lzss::unpack_match(ahead, number).end - window));
        uint32_t ended = count_bits(ends << (WARP - 1 - lane_id())), at = window + lane_id();
        lzss::Match next =
            lzss::unpack_match({from_lane(ahead.x, ended), from_lane(ahead.y, ended)}, number);
        next.start = max(next.start, begin);
        passed += count_bits(ends);
        Token token = at >= begin && at < end ? token_at(job.plain(block), at, next) : Token{};
        if (any_lane(token.present))
            visit(token);
    }
}
