// Finds the best of a position's candidates, for the parse.
#pragma once

#include "codecs/deflate/search.h"
#include "codecs/match/numeric.h"
#include "cuda/match/search.cuh"

namespace match {

constexpr uint32_t BUCKET_LANES = 8; // for each position

// A key packs an option into one number, so that the best option has the greatest key. It is 0 for
// none. Its order is its place among the position's options, where the repeat offsets come first.
constexpr uint32_t REPEATS = 2;

DEVICE_INLINE uint32_t make_key(int gain, uint32_t order, uint32_t length, uint32_t min_length) {
    uint32_t key = static_cast<uint32_t>(gain) << 18 | (511 - order) << 9 | length;
    return gain > 0 && length >= min_length ? key : 0;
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

    template <typename Mine>
    static DEVICE_INLINE uint32_t common_16(const Mine &mine, Words other) {
        uint32_t a = mine[0] ^ other[0], b = mine[1] ^ other[1];
        uint32_t c = mine[2] ^ other[2], d = mine[3] ^ other[3];
        return (a ? 0 : b ? 4 : c ? 8 : 12) + equal_bytes(a ? a : b ? b : c ? c : d);
    }

    DEVICE_INLINE uint32_t length_at(uint32_t offset) const {
        uint32_t length = common_16(head, Words(in, at - offset));
        for (uint32_t done = 16; length == done && done < limit; done += 16)
            length += common_16(Words(in, at + done), Words(in, at + done - offset));
        return min(length, limit);
    }

    // Whether the match could be this long. Comparing only the last four bytes rules out most.
    DEVICE_INLINE bool may_reach(uint32_t length, uint32_t offset) const {
        uint32_t end = min(length, limit), from = at + max(end, 4U) - 4;
        uint32_t difference = Words(in, from)[0] ^ Words(in, from - offset)[0];
        return (equal_bytes(difference) >= min(end, 4U)) & (length <= limit);
    }
};

struct Candidates {
    uint32_t key = 0;                     // the best of this lane's position
    uint32_t own_key = 0, own_offset = 0; // the best that this lane tried
};

template <typename Costs> struct CandidateSearch {
    static constexpr uint32_t LITERAL_BITS =
        Costs::IS_NUMERIC ? uint32_t{NUMERIC_LITERAL_BITS} : uint32_t{SEARCH_LITERAL_BITS};

    const Position &here;
    uint32_t min_length;
    uint32_t predicted; // in a numeric segment, a bit for each predicted byte
    Candidates found = {};

    DEVICE_INLINE void try_offset(uint32_t offset, uint32_t order) {
        uint32_t length = here.length_at(offset);
        int gain = Costs::candidate_gain(length, offset, order, predicted);
        uint32_t key = make_key(gain, REPEATS + order, length, min_length);
        found.own_offset = key > found.own_key ? offset : found.own_offset;
        found.own_key = max(found.own_key, key);
    }

    DEVICE_INLINE void try_from_table(uint32_t candidate) {
        if (candidate < here.at && (!Costs::HAS_WINDOW || here.at - candidate <= Costs::WINDOW))
            try_offset(here.at - candidate, 0);
        found.key = found.own_key;
    }

    DEVICE_INLINE void share_best() {
        found.key = found.own_key;
#pragma unroll
        for (int distance = 1; distance < static_cast<int>(BUCKET_LANES); distance *= 2)
            found.key = max(found.key, __shfl_xor_sync(ALL_LANES, found.key, distance));
    }

    // The entries before a position's own, nearest first. They may run on into other buckets.
    struct Bucket {
        const uint32_t *place;
        uint32_t depth, own;

        DEVICE_INLINE uint32_t entry(uint32_t order) const {
            return order < depth ? *(place - 1 - order) : own;
        }
        // Entries get older as the order rises, so the first one out of reach ends the search.
        DEVICE_INLINE bool in_reach(uint32_t entry) const {
            return entry < own && (!Costs::HAS_WINDOW || (own - entry) / 256 <= Costs::WINDOW);
        }
        // Returns 0 if the entry is no candidate.
        DEVICE_INLINE uint32_t offset_of(uint32_t entry) const {
            return in_reach(entry) && (own - entry) % 256 == 0 ? (own - entry) / 256 : 0;
        }
    };

    // Tries those that may beat `best`. All are probed first, so that their loads wait together.
    template <uint32_t burst>
    DEVICE_INLINE void try_burst(const uint32_t (&offsets)[burst], uint32_t order, uint32_t best) {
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
    template <uint32_t burst>
    DEVICE_INLINE void try_bucket(const uint32_t *place, uint32_t depth, uint32_t hashed_bytes,
                                  uint32_t best_repeat) {
        constexpr uint32_t HELD = burst ? burst : 1;
        uint32_t hash = BucketHash{hashed_bytes, 0}(uint64_t{here.head[1]} << 32 | here.head[0]);
        Bucket bucket = {place, depth, search_entry(hash, here.at)};
        uint32_t member = lane_id() % BUCKET_LANES, nearest = bucket.entry(member), next[HELD];
#pragma unroll
        for (uint32_t i = 0; i < HELD; i++)
            next[i] = burst ? bucket.entry(member + (1 + i) * BUCKET_LANES) : 0;
        if (bucket.offset_of(nearest))
            try_offset(bucket.offset_of(nearest), member);
        share_best();

        bool goes_on = bucket.in_reach(nearest);
#pragma unroll 1
        for (uint32_t order = member + BUCKET_LANES; burst > 0; order += burst * BUCKET_LANES) {
            uint32_t best = max(found.key, best_repeat), offsets[HELD];
            // In a numeric segment, a shorter match may still gain more.
            bool is_unbeatable = !Costs::IS_NUMERIC && length_of(found.key) == here.limit;
            uint32_t stopped = lanes_where(!goes_on || is_unbeatable);
            bool searches = order - member < bucket.depth &&
                            (stopped >> (lane_id() - member)) % (1U << BUCKET_LANES) == 0;
            if (!any_lane(searches))
                break;
            bucket.depth = searches ? bucket.depth : 0;
#pragma unroll
            for (uint32_t i = 0; i < HELD; i++) {
                goes_on &= bucket.in_reach(next[i]);
                offsets[i] = searches ? bucket.offset_of(next[i]) : 0;
                next[i] = bucket.entry(order + (burst + i) * BUCKET_LANES);
            }
            try_burst(offsets, order, best);
        }
    }
};

} // namespace match
