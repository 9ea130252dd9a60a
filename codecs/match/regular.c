// Tells on the CPU whether a zone is regular.
#include "codecs/match/regular.h"

static sample_counts parse_sample(zone_sample sample) {
    regular_scratch scratch = {0};
    repeat_offsets repeats = {0};
    sample_counts counts = {0};
    for (uint32_t at = 0, covered = 0; at + 4 <= sample.size; at++) {
        uint16_t *latest = &scratch.latest[sample_hash(sample, at)];
        uint32_t candidate = *latest;
        *latest = (uint16_t)at;
        counts.digits += is_decimal_digit(sample.bytes[at]);
        if (at < covered)
            continue;
        sample_match match = sample_match_at(sample, at, repeats, candidate);
        if (!match.offset)
            continue;
        counts.repeated += !match.is_new;
        counts.fresh += match.is_new;
        covered = sample_match_end(sample, at, match.offset, sample.size);
        repeats = repeats_after(repeats, match.offset);
    }
    return counts;
}

bool is_regular_zone(const uint8_t *zone, uint32_t size) {
    uint32_t count = 0;
    for (uint32_t number = 0; number < REGULAR_SAMPLES; number++) {
        zone_sample sample = sample_of_zone(zone, size, number);
        count += is_regular_sample(parse_sample(sample), sample.size);
    }
    return count >= REGULAR_MIN_SAMPLES;
}
