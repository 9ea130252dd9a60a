// How pages are shared out. A thread block is a team (codecs/entropy/team.h) with buffers of its
// own. Those are several times as large as a page, so there are only as many teams as the card can
// run at once, and each takes one page after another.
#pragma once

#include "codecs/numeric/format.h"
#include "cuda/codec.cuh"
#include "cuda/warp.cuh"

namespace numeric {

// The most pages that blocks of so many bytes in all can have.
inline size_t page_limit(LaunchLimits limits) {
    return limits.plain_extent / SHORT_PAGE_SIZE_MIN + limits.blocks;
}

// The teams' buffers take at most `scratch_per_byte` times the plain size, but for the first's.
template <typename Buffers>
uint32_t team_count(LaunchLimits limits, size_t scratch_per_byte, size_t teams_max) {
    size_t affordable = MAX(limits.plain_extent * scratch_per_byte / sizeof(Buffers), size_t{1});
    return static_cast<uint32_t>(MIN(affordable, teams_max));
}

// Gives the whole team the next number from a counter that starts at 0.
DEVICE_INLINE uint32_t team_ticket(uint32_t *tickets_taken) {
    return static_cast<uint32_t>(team_sum(team_leads() ? atomicAdd(tickets_taken, 1) : 0));
}

} // namespace numeric
