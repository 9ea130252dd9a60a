// Turns symbols into sequences with their places in the output, and checks each length and offset.
#include "cuda/lzss/decoder.cuh"

namespace lzss {
namespace {

constexpr uint32_t WARPS = 2;

// A lane repeats the offset of the sequence `distance` back, or with a distance of 0 keeps its own.
// That sequence may repeat another in turn, so each round doubles how far such a chain has been
// followed. `last_round` is the lane's offset from the 32 sequences before.
DEVICE_INLINE uint32_t resolve_offset(uint32_t offset, uint32_t distance, uint32_t last_round) {
    uint32_t lane = lane_id();
    uint32_t earlier = from_lane(last_round, lane - distance);
    uint32_t owner = distance > lane ? lane : lane - distance;
#pragma unroll
    for (uint32_t covered = 1; covered < WARP; covered *= 2)
        owner = from_lane(owner, owner);
    return from_lane(distance > lane ? earlier : offset, owner);
}

struct SequenceReader {
    const PlacedSection &section;
    const uint8_t *payload;
    uint32_t extra_start; // where the extra bits are in the payload
    const uint8_t *streams[LZSS_STREAMS] = {};
    // What has been read so far: the symbols of each stream, extra bits, and the matches' bytes.
    WarpCursor taken[LZSS_STREAMS] = {};
    WarpCursor extra_bits = {0}, matched = {0};
    uint32_t offset = LZSS_FIRST_OFFSET;

    // Each stream has room for one symbol a token, so it is safe to check for overruns only at the
    // end.
    DEVICE_INLINE uint32_t take_symbol(lzss_stream stream, bool wanted) {
        uint32_t at = taken[stream].take_one_if(wanted);
        if (lane_id() == 0)
            prefetch(streams[stream] + at + WARP);
        return wanted ? streams[stream][at] : 0;
    }

    DEVICE_INLINE uint32_t take_field(uint32_t &at, uint32_t count) const {
        uint32_t field = low_bits(Words(payload, extra_start + at / 8)[0] >> at % 8, count);
        at += count;
        return field;
    }

    // Each active lane reads one sequence. Returns false if any is corrupt.
    DEVICE_INLINE bool read_round(bool active, Sequence &sequence) {
        uint32_t token = take_symbol(LZSS_TOKENS, active);
        uint32_t run = lzss_token_run(token), length = lzss_token_match(token);
        bool new_offset = token & LZSS_NEW_OFFSET;
        uint32_t run_symbol = take_symbol(LZSS_RUNS, run == LZSS_LONG_RUN);
        uint32_t length_symbol = take_symbol(LZSS_LENGTHS, length == LZSS_LONG_MATCH);
        uint32_t offset_symbol = take_symbol(LZSS_OFFSETS, new_offset);

        uint32_t run_bits = lzss_length_extra_count(run_symbol);
        uint32_t length_bits = lzss_length_extra_count(length_symbol);
        uint32_t offset_bits = lzss_offset_extra_count(offset_symbol);
        uint32_t at = extra_bits.take(run_bits + length_bits + offset_bits);
        if (any_lane(max(run_symbol, length_symbol) >= LZSS_LENGTH_SYMBOLS ||
                     offset_symbol >= LZSS_OFFSET_SYMBOLS) ||
            DIVIDE_UP(extra_bits.position, 8) > section.entry.extra_size)
            return false;
        run += lzss_join_length(run_symbol, take_field(at, run_bits));
        length += lzss_join_length(length_symbol, take_field(at, length_bits));
        length += active ? LZSS_MIN_MATCH : 0;
        // Repeat symbol k names the sequence k + 2 back, since the token itself names the last.
        uint32_t distance = !new_offset                           ? 1
                            : offset_symbol < LZSS_REPEAT_OFFSETS ? offset_symbol + 2
                                                                  : 0;
        offset = resolve_offset(lzss_join_offset(offset_symbol, take_field(at, offset_bits)),
                                distance, offset);

        uint32_t literals = taken[LZSS_LITERALS].take(run) + run;
        uint32_t start = section.plain_at + literals + matched.take(length);
        sequence = {start, start + length, offset, start - section.literals_at - literals};
        return !any_lane(active && offset - 1 >= start) &&
               taken[LZSS_LITERALS].position <= section.entry.counts[LZSS_LITERALS] &&
               matched.position <= section.entry.plain_size;
    }

    DEVICE_INLINE bool took_everything() const {
        const lzss_entry &entry = section.entry;
        bool all = entry.counts[LZSS_LITERALS] + matched.position == entry.plain_size &&
                   DIVIDE_UP(extra_bits.position, 8) == entry.extra_size;
#pragma unroll
        for (uint32_t i = LZSS_RUNS; i < LZSS_STREAMS; i++)
            all = all && taken[i].position == entry.counts[i];
        return all;
    }
};

// A warp for each section, and a lane for each of 32 sequences at a time.
__global__ void __launch_bounds__(WARPS *WARP) read_sequences(Decoding args, uint32_t sections) {
    uint32_t block = warp_in_grid() / sections, number = warp_in_grid() % sections;
    if (block >= args.blocks.count || any_lane(!args.is_pending(block)) ||
        number >= args.progress[block].section_count)
        return;
    const PlacedSection section = args.sections(block)[number];
    SequenceReader reader = {section, in_global(args.blocks.items[block].packed),
                             stream_start(section, LZSS_STREAMS)};
#pragma unroll
    for (uint32_t i = LZSS_TOKENS; i < LZSS_STREAMS; i++)
        reader.streams[i] = args.symbols(block, section, i);
    Sequence *out = args.sequences(block) + section.sequences_at;
    uint32_t count = section.entry.counts[LZSS_TOKENS];
    bool valid = true;
    for (uint32_t first = 0; first < count && valid; first += WARP) {
        Sequence sequence;
        bool active = first + lane_id() < count;
        valid = reader.read_round(active, sequence);
        if (valid && active)
            out[first + lane_id()] = sequence;
    }
    if (!valid || !reader.took_everything())
        args.reject(block);
}

} // namespace

void decode_sequences(const Decoding &args, cudaStream_t stream) {
    uint32_t sections = lzss_max_sections(args.blocks.largest);
    read_sequences<<<DIVIDE_UP(args.blocks.count * sections, WARPS), WARPS * WARP, 0, stream>>>(
        args, sections);
}

} // namespace lzss
