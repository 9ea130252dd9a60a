// Finds the hints of a section's symbols with a warp, for the encoder and the decoder.
#pragma once

#include "codecs/lzans/format.h"
#include "cuda/warp.cuh"

namespace lzans {

// For the runs, the lengths or the offsets.
DEVICE_INLINE void hint_by_tokens(uint8_t *__restrict__ hints, const uint8_t *__restrict__ tokens,
                                  uint32_t count, uint32_t stream) {
    WarpCursor written = {0};
#pragma unroll 4
    for (uint32_t first = 0; first < count; first += WARP) {
        uint32_t token = first + lane_id() < count ? tokens[first + lane_id()] : 0;
        bool takes = lzans_token_takes(token, stream);
        uint32_t at = written.take_one_if(takes);
        if (takes)
            hints[at] = static_cast<uint8_t>(token);
    }
}

struct LiteralHinter {
    uint8_t *hints;
    uint32_t covered; // the end of the latest match, or else the section's start
    WarpCursor written = {0};

    // The first `count` lanes have a match each. A lane takes a short run before its match alone,
    // and the warp shares each longer one.
    DEVICE_INLINE void add_matches(uint32_t match_start, uint32_t match_end, uint32_t count) {
        constexpr uint32_t SHORT_RUN = 16;
        uint32_t start = __shfl_up_sync(ALL_LANES, match_end, 1);
        start = lane_id() ? start : covered;
        covered = from_lane(match_end, count - 1);
        uint32_t run = lane_id() < count ? match_start - start : 0, at = written.take(run);
        if (run <= SHORT_RUN)
            add_run(at, start, run, 0, 1);
        for (uint32_t rest = lanes_where(run > SHORT_RUN); rest; rest &= rest - 1) {
            uint32_t owner = lowest_bit(rest);
            add_run(from_lane(at, owner), from_lane(start, owner), from_lane(run, owner), lane_id(),
                    WARP);
        }
    }

    DEVICE_INLINE void finish(uint32_t section_end) const {
        add_run(written.position, covered, section_end - covered, lane_id(), WARP);
    }

    DEVICE_INLINE void add_run(uint32_t at, uint32_t start, uint32_t run, uint32_t thread,
                               uint32_t threads) const {
        for (uint32_t i = thread; i < run; i += threads)
            hints[at + i] = static_cast<uint8_t>(lzans_literal_hint(start, run, i));
    }
};

} // namespace lzans
