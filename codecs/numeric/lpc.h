// Linear prediction: each lane of a stream gets the coefficients that best predict a number from
// the LPC_ORDER before it. They come from the lane's autocorrelation by Levinson's method, in fixed
// point.
#pragma once

#include "codecs/numeric/sample.h"

enum {
    LPC_POINT = 20,          // the fraction bits of coefficients while they are computed
    LPC_INPUT_MAX = 1 << 17, // so that a lane's products add up within 63 bits
    LPC_SPREAD_MAX = 20,
};

// The prediction's sum wraps at 32 bits, so wider numbers get coarser coefficients.
SHARED_INLINE uint32_t lpc_shift_for(uint32_t spread) {
    return MIN(LPC_SPREAD_MAX + 5 - spread, 12U);
}

// Fades each lane's numbers in and out along a parabola, so that its ends add no false frequencies.
// LPC_ORDER zeros follow each lane.
TEAM_STEP void apply_window(const uint32_t *numbers, uint32_t count,
                            const residual_summary *summary, int32_t *__restrict__ faded) {
    uint32_t center = summary->center, scale = MAX(summary->spread, 11U) - 11;
    for (uint32_t lane = 0, start = 0; start < count; lane++, start += lane_length(count)) {
        uint32_t size = lane_size(count, lane), factor = (1U << 31) / ((size + 1) * (size + 1));
        const uint32_t *from = numbers + start;
        int32_t *to = faded + start + (size_t)lane * LPC_ORDER;
        TEAM_FOR (i, LPC_ORDER)
            to[size + i] = 0;
        TEAM_FOR_BURSTS (size) {
            uint32_t loaded[BURST_SIZE];
            FOR_LOADS (k, i)
                loaded[k] = from[i];
            FOR_STORES (k, i) {
                int32_t number = (int32_t)(loaded[k] - center) >> scale;
                uint32_t weight = MIN((i + 1) * (size - i) * factor >> 20, 255U);
                to[i] = MIN(MAX(number, -LPC_INPUT_MAX), LPC_INPUT_MAX) * (int32_t)weight;
            }
        }
    }
    team_wait();
}

SHARED_INLINE void solve_levinson(const int64_t *correlations, uint32_t shift,
                                  int16_t *coefficients) {
    const int64_t one = 1 << LPC_POINT, largest = 64 * one;
    uint32_t excess = MAX(bit_length64((uint64_t)correlations[0]), 30U) - 30;
    int64_t solved[LPC_ORDER] = {0}, error = correlations[0] >> excess;
    error += (error >> 20) + 1; // a little noise keeps the equations solvable
    for (uint32_t order = 0; order < LPC_ORDER && error > 0; order++) {
        int64_t rest = (correlations[order + 1] >> excess) * one;
        for (uint32_t i = 0; i < order; i++)
            rest -= solved[i] * (correlations[order - i] >> excess);
        int64_t reflection = rest / error;
        if (reflection >= one || reflection <= -one)
            break;
        for (uint32_t i = 0; 2 * i < order; i++) {
            int64_t near = solved[i], far = solved[order - 1 - i];
            solved[i] = MIN(MAX(near - reflection * far / one, -largest), largest);
            solved[order - 1 - i] = MIN(MAX(far - reflection * near / one, -largest), largest);
        }
        solved[order] = reflection;
        error -= error * (reflection * reflection / one) / one;
    }
    for (uint32_t i = 0; i < LPC_ORDER; i++) {
        int64_t rounded = (solved[i] + (one >> shift >> 1)) >> (LPC_POINT - shift);
        coefficients[i] = (int16_t)MIN(MAX(rounded, INT16_MIN), INT16_MAX);
    }
}

// Sets the tables' coefficients. It overwrites `spare`.
TEAM_STEP void find_coefficients(encoder_tables *tables, const uint32_t *numbers, uint32_t count,
                                 const residual_summary *summary, uint32_t *spare) {
    ASSUME_SHARED(tables);
    apply_window(numbers, count, summary, (int32_t *)spare);
    for (uint32_t lane = 0; lane < lane_count(count); lane++) {
        const int32_t *faded =
            (const int32_t *)spare + (size_t)lane * (lane_length(count) + LPC_ORDER);
        uint32_t size = lane_size(count, lane);
        int64_t sums[LPC_ORDER + 1] = {0};
        UNROLLED_ON_GPU
        TEAM_FOR (i, size) {
            FULLY_UNROLLED
            for (uint32_t lag = 0; lag <= LPC_ORDER; lag++)
                sums[lag] += (int64_t)faded[i] * (faded + lag)[i];
        }
        FULLY_UNROLLED
        for (uint32_t lag = 0; lag <= LPC_ORDER; lag++) {
            int64_t sum = (int64_t)team_sum((uint64_t)sums[lag]);
            if (team_leads())
                tables->correlations[lane][lag] = sum;
        }
    }
    team_wait();
    TEAM_FOR (lane, lane_count(count))
        solve_levinson(tables->correlations[lane], lpc_shift_for(summary->spread),
                       tables->coefficients[lane]);
    team_wait();
}

// The residual of the number at `here`, of which `known` predecessors are in its lane.
SHARED_INLINE uint32_t lpc_residual(const uint32_t *here, uint32_t known, uint32_t center,
                                    const int16_t *coefficients, uint32_t shift) {
    return *here - center - lpc_prediction_at(here, known, center, coefficients, shift);
}

// What a residual would cost with the tables' coefficients, and with its share of them.
TEAM_STEP uint32_t estimate_lpc(const page_encoder *self, const uint32_t *numbers, uint32_t count,
                                const residual_summary *summary) {
    uint32_t size = sample_size(&self->task, count), length = lane_length(count);
    TEAM_FOR (i, size) {
        uint32_t at = sample_position(i, size, count);
        buffers_of(self)->sample.residuals[i] = lpc_residual(
            numbers + at, at % length, summary->center, tables_of(self)->coefficients[at / length],
            lpc_shift_for(summary->spread));
    }
    return summarize_residuals(self, size).cost + LPC_ORDER * 16 * COST_BIT / length;
}

TEAM_STEP void apply_lpc(const encoder_tables *tables, const uint32_t *numbers, uint32_t count,
                         const residual_summary *summary, uint32_t *__restrict__ residuals) {
    ASSUME_SHARED(tables);
    uint32_t center = summary->center, shift = lpc_shift_for(summary->spread);
    for (uint32_t lane = 0, start = 0; start < count; lane++, start += lane_length(count)) {
        int16_t coefficients[LPC_ORDER];
        memcpy(coefficients, tables->coefficients[lane], sizeof coefficients);
        uint32_t size = lane_size(count, lane), first = MIN(size, (uint32_t)LPC_ORDER);
        const uint32_t *from = numbers + start;
        uint32_t *to = residuals + start;
        TEAM_FOR (i, first)
            to[i] = lpc_residual(from + i, i, center, coefficients, shift);
        TEAM_FOR_BURSTS (size - first) {
            uint32_t taken[BURST_SIZE];
            FOR_LOADS (k, i)
                taken[k] = lpc_residual(from + first + i, LPC_ORDER, center, coefficients, shift);
            FOR_STORES (k, i)
                (to + first)[i] = taken[k];
        }
    }
    team_wait();
}
