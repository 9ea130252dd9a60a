// Finds the plan that codecs/bitpack/choice.h defines, for a vector that a warp holds in registers.
#pragma once

#include "codecs/bitpack/choice.h"
#include "cuda/bitpack/values.cuh"

namespace bitpack {

template <typename Word> struct Plan {
    uint32_t mode, width, top, outlier_count;
    Word low;

    DEVICE_INLINE uint32_t cost() const {
        return bitpack_cost(width, top, outlier_count);
    }
};

DEVICE_INLINE int32_t warp_min_signed(int32_t value) {
    constexpr uint32_t FLIP = 0x7FFFFFFF; // turns the signed order into the reverse unsigned one
    return static_cast<int32_t>(warp_max(static_cast<uint32_t>(value) ^ FLIP) ^ FLIP);
}

DEVICE_INLINE int64_t warp_min_signed(int64_t value) {
    int32_t upper = warp_min_signed(static_cast<int32_t>(value >> 32));
    uint32_t lower = ~warp_max(value >> 32 == upper ? ~static_cast<uint32_t>(value) : 0);
    return static_cast<int64_t>(static_cast<uint64_t>(upper) << 32 | lower);
}

// Values are shifted to the top of their registers, so that they wrap and compare as a T would.
template <typename T> class Planner {
  public:
    using Word = Wide<T>;
    using Signed = std::make_signed_t<Word>;
    static constexpr uint32_t SPARE_BITS = 8 * (sizeof(Word) - sizeof(T));
    static constexpr Word UNIT = Word{1} << SPARE_BITS;

    Word first;
    bool scaled = false;

    DEVICE_INLINE Planner(const T *in, uint32_t count, uint32_t *histogram)
        : count(count), histogram(histogram) {
#pragma unroll
        for (uint32_t pass = 0; pass < PASSES; pass++) {
            Quad<T> quad;
            if (count == BITPACK_VECTOR)
                quad = *reinterpret_cast<const Quad<T> *>(in + quad_start(pass));
            else
#pragma unroll
                for (uint32_t i = 0; i < QUAD; i++)
                    quad.of[i] = in[min(quad_start(pass) + i, count - 1)];
#pragma unroll
            for (uint32_t i = 0; i < QUAD; i++)
                x[pass][i] = Word{quad.of[i]} << SPARE_BITS;
        }
        first = from_lane(x[0][0], 0);
        for_each([&](Word &value) { value -= first; });
        first >>= SPARE_BITS;
        frame = range_of<BITPACK_FRAME>([](Word value) { return value; });
    }

    DEVICE_INLINE void try_scaling(const BlockType &type) {
        Word all = 0;
        for_each([&](Word value) { all |= value; });
        if (any_lane((all >> SPARE_BITS & low_mask<Word>(type.step_zeros)) != 0))
            return;
        auto divide = [&](Word value) {
            return static_cast<Word>(static_cast<Signed>(value) >> type.step_zeros) *
                   static_cast<Word>(type.odd_inverse);
        };
        Range divided = range_of<BITPACK_FRAME>(divide);
        scaled = divided.spread < frame.spread;
        if (!scaled)
            return;
        frame = divided;
        for_each([&](Word &value) { value = divide(value); });
    }

    template <bool patched> DEVICE_INLINE Plan<Word> choose(delta_choice delta) {
        Plan<Word> best = {BITPACK_MODES, 2 * 64, 2 * 64, 0, 0};
        auto consider = [&](Plan<Word> plan) { best = plan.cost() < best.cost() ? plan : best; };
        if (delta != DELTA_ON)
            consider(unpatched_plan<BITPACK_FRAME>(frame));
        if (delta != DELTA_OFF)
            consider(unpatched_plan<BITPACK_DELTA>(
                range_of<BITPACK_DELTA>([](Word value) { return value; })));
        if (!patched || best.width == 0)
            return best;
        Plan<Word> zigzag = patched_plan<BITPACK_ZIGZAG>(0);
        if (delta != DELTA_OFF)
            consider(zigzag);
        Signed floor = static_cast<Signed>(static_cast<Word>(bitpack_floor(zigzag.width, sizeof(T)))
                                           << SPARE_BITS);
        if (delta != DELTA_ON) {
            Word pivot = median();
            consider(patched_plan<BITPACK_FRAME>(pivot + lowest_from<BITPACK_FRAME>(floor, pivot)));
        }
        if (delta != DELTA_OFF)
            consider(patched_plan<BITPACK_DELTA>(lowest_from<BITPACK_DELTA>(floor, 0)));
        return best;
    }

    // Calls `take` with the residuals of each pass, which are still at the top of their registers.
    // Those past the end of a short vector are all alike, but not 0 as the format wants them.
    template <uint32_t mode, typename Take>
    DEVICE_INLINE void residuals(Word low, Take take) const {
#pragma unroll
        for (uint32_t pass = 0; pass < PASSES; pass++) {
            Quad<Word> quad = terms<mode>(pass, low);
#pragma unroll
            for (Word &value : quad.of)
                value = mode == BITPACK_ZIGZAG ? zigzag(value) : value - low;
            take(pass, quad);
        }
    }

  private:
    struct Range {
        Word low, spread;
    };

    Word x[PASSES][QUAD];
    uint32_t count;
    uint32_t *histogram;
    Range frame;

    template <typename Visit> DEVICE_INLINE void for_each(Visit visit) {
#pragma unroll
        for (uint32_t i = 0; i < PASSES * QUAD; i++)
            visit(x[i / QUAD][i % QUAD]);
    }

    static DEVICE_INLINE Word zigzag(Word value) {
        return (value << 1 ^
                static_cast<Word>(static_cast<Signed>(value) >> (8 * sizeof(Word) - 1))) &
               (0 - UNIT);
    }

    // Gives x of choice.h for FRAME, and otherwise e, with `at_zero` in place of the missing e[0].
    template <uint32_t mode> DEVICE_INLINE Quad<Word> terms(uint32_t pass, Word at_zero) const {
        const Word(&mine)[QUAD] = x[pass];
        if (mode == BITPACK_FRAME)
            return {{mine[0], mine[1], mine[2], mine[3]}};
        bool wraps = lane_id() == WARP - 1 && pass > 0;
        Word before =
            from_lane(wraps ? x[pass - (pass > 0)][QUAD - 1] : mine[QUAD - 1], lane_id() - 1);
        return {{quad_start(pass) == 0 ? at_zero : mine[0] - before, mine[1] - mine[0],
                 mine[2] - mine[1], mine[3] - mine[2]}};
    }

    template <uint32_t mode, typename Visit> DEVICE_INLINE void for_each_term(Visit visit) const {
#pragma unroll
        for (uint32_t pass = 0; pass < PASSES; pass++) {
            Quad<Word> quad = terms<mode>(pass, x[0][1] - x[0][0]);
#pragma unroll
            for (Word value : quad.of)
                visit(value);
        }
    }

    template <uint32_t mode, typename Map> DEVICE_INLINE Range range_of(Map map) const {
        Signed low = static_cast<Signed>(~Word{0} >> 1), high = ~low;
        for_each_term<mode>([&](Word value) {
            low = min(low, static_cast<Signed>(map(value)));
            high = max(high, static_cast<Signed>(map(value)));
        });
        Word lowest = static_cast<Word>(warp_min_signed(low));
        return {lowest, ~static_cast<Word>(warp_min_signed(static_cast<Signed>(~high))) - lowest};
    }

    // The lowest term that is not below the floor. Subtracting the floor makes those below it wrap.
    template <uint32_t mode> DEVICE_INLINE Word lowest_from(Signed floor, Word pivot) const {
        Word highest = (~Word{0} >> 1) & (0 - UNIT);
        Word offset = pivot + static_cast<Word>(floor), least = highest - static_cast<Word>(floor);
        for_each_term<mode>([&](Word value) { least = min(least, value - offset); });
        return static_cast<Word>(
            warp_min_signed(static_cast<Signed>(least + static_cast<Word>(floor))));
    }

    DEVICE_INLINE Word median() const {
        auto at = [&](uint32_t i) {
            return static_cast<Signed>(
                from_lane(x[i / PASS_VALUES][i % QUAD], i % PASS_VALUES / QUAD));
        };
        Signed a = at(BITPACK_PIVOT_STRIDE), b = at(2 * BITPACK_PIVOT_STRIDE);
        return static_cast<Word>(max(min(a, b), min(max(a, b), Signed{0})));
    }

    template <uint32_t mode> DEVICE_INLINE Plan<Word> unpatched_plan(Range range) const {
        // In a short vector the range of e includes the filling, which must not count towards
        // `top`.
        if (mode == BITPACK_DELTA && count < BITPACK_VECTOR) {
            Word all = 0;
            residuals<mode>(range.low, [&](uint32_t pass, Quad<Word> quad) {
#pragma unroll
                for (uint32_t i = 0; i < QUAD; i++)
                    all |= quad_start(pass) + i < count ? quad.of[i] : 0;
            });
            range.spread = from_lane(warp_fold(all, [](Word a, Word b) { return a | b; }), 0);
        }
        uint32_t top = bit_length(range.spread >> SPARE_BITS);
        return {mode, top, top, 0, range.low};
    }

    // The lanes build a histogram of the residuals' bit lengths, and then each works out the cost
    // of one width.
    template <uint32_t mode> DEVICE_INLINE Plan<Word> patched_plan(Word low) const {
        constexpr uint32_t WORD_BITS = 8 * sizeof(Word), BITS = 8 * sizeof(T);
        // The count of zeros is never read.
#pragma unroll
        for (uint32_t first = 1; first <= WORD_BITS; first += WARP)
            histogram[first + lane_id()] = 0;
        __syncwarp();
        uint32_t length = 0;
#pragma unroll
        for (uint32_t pass = 0; pass < PASSES; pass++) {
            Quad<Word> quad = terms<mode>(pass, low);
#pragma unroll
            for (Word value : quad.of) {
                // The first is as long as the zigzag, and takes fewer steps.
                length = bit_length(mode == BITPACK_ZIGZAG ? value ^ value << 1 : value - low);
                atomicAdd(&histogram[length], 1);
            }
        }
        if (count < BITPACK_VECTOR && lane_id() == WARP - 1)
            atomicSub(&histogram[length], BITPACK_VECTOR - count);
        __syncwarp();
        uint32_t wider = 0, top = 0, best = 0;
#pragma unroll
        for (uint32_t first_zeros = 0; first_zeros < BITS; first_zeros += WARP) {
            uint32_t zeros = first_zeros + lane_id(), width = BITS - 1 - zeros;
            uint32_t outliers =
                wider + warp_running_sum(zeros < BITS ? histogram[WORD_BITS - zeros] : 0);
            wider = from_lane(outliers, WARP - 1);
            if (uint32_t some = lanes_where(outliers > 0); some && top == 0)
                top = BITS - first_zeros - lowest_bit(some);
            if (zeros < BITS && outliers > 0)
                best = max(best, key_of(width, top, outliers));
        }
        best = max(warp_max(best), key_of(top, top, 0));
        __syncwarp();
        return {mode, best >> 11 & 127, top, best & 0x7FF, low};
    }

    // A key that is highest for the cheapest plan, and then for the widest. Costs are below 2^14.
    static DEVICE_INLINE uint32_t key_of(uint32_t width, uint32_t top, uint32_t outliers) {
        return ~bitpack_cost(width, top, outliers) << 18 | width << 11 | outliers;
    }
};

} // namespace bitpack
