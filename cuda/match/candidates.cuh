// Finds the best of a position's candidates, for the parse.
#pragma once

#include "codecs/deflate/search.h"
#include "codecs/match/numeric.h"
#include "cuda/match/search.cuh"

namespace match {

constexpr uint32_t BUCKET_LANES = 8; // for each position

// A key packs an option into one number, so that the best option has the greatest key. It is 0 for
// none. Its order is its place among the position's options: the age of a repeat offset, or from
// FIRST_CANDIDATE on that of a candidate. So the order also tells which lane holds the offset.
constexpr uint32_t FIRST_CANDIDATE = BUCKET_LANES;

DEVICE_INLINE uint32_t make_key(int gain, uint32_t order, uint32_t length, uint32_t min_length) {
    int key = gain * (1 << 18) + static_cast<int>((511 - order) * 512 + length);
    return key >= 1 << 18 && length >= min_length ? static_cast<uint32_t>(key) : 0;
}

DEVICE_INLINE uint32_t gain_of(uint32_t key) {
    return key >> 18;
}

DEVICE_INLINE uint32_t order_of(uint32_t key) {
    return 511 - (key >> 9 & 511);
}

DEVICE_INLINE uint32_t length_of(uint32_t key) {
    return key & 511;
}

struct Option {
    uint32_t key = 0, offset = 0;

    DEVICE_INLINE void improve(Option other) {
        offset = other.key > key ? other.offset : offset;
        key = max(key, other.key);
    }
};

// These say what a format pays for a match, and how far back it reaches. This one is for the
// formats with repeat offsets.
struct RepeatCosts {
    static constexpr bool HAS_WINDOW = false;
    static constexpr uint32_t WINDOW = FAST_BLOCK_SIZE_MAX;
    static constexpr bool IS_NUMERIC = false;

    static DEVICE_INLINE int candidate_gain(uint32_t length, uint32_t offset, uint32_t, uint32_t) {
        return search_candidate_gain(length, offset);
    }
    static DEVICE_INLINE int repeat_gain(uint32_t length, uint32_t, uint32_t age) {
        return search_repeat_gain(length, age);
    }
};

struct NumericCosts : RepeatCosts {
    static constexpr bool IS_NUMERIC = true;

    static DEVICE_INLINE int candidate_gain(uint32_t length, uint32_t offset, uint32_t order,
                                            uint32_t predicted) {
        return numeric_candidate_gain(length, offset, order, predicted);
    }
    static DEVICE_INLINE int repeat_gain(uint32_t length, uint32_t, uint32_t age) {
        return numeric_repeat_gain(length, age);
    }
};

struct DeflateCosts {
    static constexpr bool HAS_WINDOW = true;
    static constexpr uint32_t WINDOW = DEFLATE_WINDOW;
    static constexpr bool IS_NUMERIC = false;

    static DEVICE_INLINE int candidate_gain(uint32_t length, uint32_t offset, uint32_t, uint32_t) {
        return deflate_gain(length, offset);
    }
    static DEVICE_INLINE int repeat_gain(uint32_t length, uint32_t offset, uint32_t) {
        return deflate_gain(length, max(offset, 1U));
    }
};

// The bytes at one position, and how far others agree with them.
struct Position {
    const uint8_t *in;
    uint32_t at, limit;
    uint32_t head[4];

    DEVICE_INLINE Position(const uint8_t *in, uint32_t at, uint32_t limit)
        : in(in), at(at), limit(limit) {
        Words words(in, at);
#pragma unroll
        for (uint32_t i = 0; i < 4; i++)
            head[i] = words[i];
    }

    // Compares 16 bytes at a time, and looks for the first unequal one only at the end.
    DEVICE_INLINE uint32_t length_at(uint32_t offset) const {
        Words mine(in, at), other(in, at - offset);
        uint32_t a = head[0] ^ other[0], b = head[1] ^ other[1];
        uint32_t c = head[2] ^ other[2], d = head[3] ^ other[3];
        uint32_t compared = 16;
#pragma unroll 1
        for (; (a | b | c | d) == 0 && compared < limit; compared += 16) {
            mine.aligned += 4;
            other.aligned += 4;
            a = mine[0] ^ other[0];
            b = mine[1] ^ other[1];
            c = mine[2] ^ other[2];
            d = mine[3] ^ other[3];
        }
        bool is_early = a | b;
        uint32_t low = is_early ? a : c, high = is_early ? b : d;
        uint32_t after = (is_early ? 12 : 4) + (low ? 4 : 0);
        return min(compared - after + equal_bytes(low ? low : high), limit);
    }

    // Whether the match could be this long. Comparing only the last four bytes rules out most.
    DEVICE_INLINE bool may_reach(uint32_t length, uint32_t offset) const {
        uint32_t end = min(length, limit), from = at + max(end, 4U) - 4;
        uint32_t difference = Words(in, from)[0] ^ Words(in, from - offset)[0];
        return (equal_bytes(difference) >= min(end, 4U)) & (length <= limit);
    }
};

// The entries before a position's own, nearest first. They may run on into other buckets.
struct Bucket {
    const uint32_t *place;
    uint32_t depth;
    uint32_t own = __ldcs(place), nearest = entry(lane_id() % BUCKET_LANES); // one for each lane

    // Beyond the depth it is the position's own entry, which is no candidate. Entries are seldom
    // read twice, so they give way in the cache to the candidates' bytes.
    DEVICE_INLINE uint32_t entry(uint32_t order) const {
        return __ldcs(place + static_cast<int>(order < depth ? ~order : 0));
    }
};

template <typename Costs> struct CandidateSearch {
    static constexpr uint32_t LITERAL_BITS =
        Costs::IS_NUMERIC ? uint32_t{NUMERIC_LITERAL_BITS} : uint32_t{SEARCH_LITERAL_BITS};

    const Position &here;
    uint32_t min_length;
    uint32_t predicted; // in a numeric segment, a bit for each predicted byte
    Option own;         // the best that this lane has
    uint32_t best = 0;  // the key of the best at this lane's position
    bool is_unbeatable = false;

    DEVICE_INLINE void try_offset(uint32_t offset, uint32_t order) {
        uint32_t length = here.length_at(offset);
        int gain = Costs::candidate_gain(length, offset, order, predicted);
        own.improve({make_key(gain, FIRST_CANDIDATE + order, length, min_length), offset});
        // Later candidates are farther. But in a numeric segment, a shorter match may gain more.
        is_unbeatable |= !Costs::IS_NUMERIC && length == here.limit;
    }

    DEVICE_INLINE void try_from_table(uint32_t candidate) {
        if (candidate < here.at && (!Costs::HAS_WINDOW || here.at - candidate <= Costs::WINDOW))
            try_offset(here.at - candidate, 0);
    }

    DEVICE_INLINE void share_best() {
        best = own.key;
#pragma unroll
        for (int distance = 1; distance < static_cast<int>(BUCKET_LANES); distance *= 2)
            best = max(best, __shfl_xor_sync(ALL_LANES, best, distance));
    }

    // Entries get older as the order rises, so the first one out of reach ends the search.
    static DEVICE_INLINE bool in_reach(const Bucket &bucket, uint32_t entry) {
        return entry < bucket.own &&
               (!Costs::HAS_WINDOW || (bucket.own - entry) / 256 <= Costs::WINDOW);
    }

    // Returns 0 if the entry is no candidate. The rotation makes a different tag seem far away.
    DEVICE_INLINE uint32_t offset_of(const Bucket &bucket, uint32_t entry) const {
        uint32_t offset = __funnelshift_r(bucket.own - entry, bucket.own - entry, 8);
        return offset <= (Costs::HAS_WINDOW ? min(here.at, Costs::WINDOW) : here.at) ? offset : 0;
    }

    // Tries those that may beat `best`. All are probed first, so that their loads wait together.
    template <uint32_t burst>
    DEVICE_INLINE void try_burst(const uint32_t (&offsets)[burst], uint32_t order) {
        uint32_t hopeful = 0;
#pragma unroll
        for (uint32_t i = 0; i < burst; i++) {
            uint32_t cost = static_cast<uint32_t>(-Costs::candidate_gain(0, offsets[i] | 1, 0, 0));
            uint32_t needed = (gain_of(best) + cost) / LITERAL_BITS + 1;
            hopeful |= uint32_t{here.may_reach(needed, offsets[i])} << i & (offsets[i] ? ~0U : 0);
        }
        for (; hopeful; hopeful &= hopeful - 1) {
            uint32_t chosen = lowest_bit(hopeful), offset = offsets[0];
#pragma unroll
            for (uint32_t i = 1; i < burst; i++)
                offset = chosen == i ? offsets[i] : offset;
            try_offset(offset, order + chosen * BUCKET_LANES);
        }
        share_best();
    }

    // Each lane takes one of the nearest entries, and then `burst` at a time, if that is not 0.
    template <uint32_t burst> DEVICE_INLINE void try_bucket(Bucket bucket) {
        constexpr uint32_t HELD = burst ? burst : 1;
        uint32_t member = lane_id() % BUCKET_LANES, next[HELD];
#pragma unroll
        for (uint32_t i = 0; i < HELD; i++)
            next[i] = burst ? bucket.entry(member + (1 + i) * BUCKET_LANES) : 0;
        if (uint32_t offset = offset_of(bucket, bucket.nearest))
            try_offset(offset, member);
        share_best();

        bool goes_on = in_reach(bucket, bucket.nearest);
#pragma unroll 1
        for (uint32_t order = member + BUCKET_LANES; burst > 0; order += burst * BUCKET_LANES) {
            uint32_t offsets[HELD];
            uint32_t stopped = lanes_where(!goes_on || is_unbeatable);
            bool searches = order - member < bucket.depth &&
                            (stopped >> (lane_id() - member)) % (1U << BUCKET_LANES) == 0;
            if (!any_lane(searches))
                break;
            bucket.depth = searches ? bucket.depth : 0;
#pragma unroll
            for (uint32_t i = 0; i < HELD; i++) {
                goes_on &= in_reach(bucket, next[i]);
                offsets[i] = searches ? offset_of(bucket, next[i]) : 0;
                next[i] = bucket.entry(order + (burst + i) * BUCKET_LANES);
            }
            try_burst(offsets, order);
        }
    }
};

} // namespace match
