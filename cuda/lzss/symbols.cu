// Turns each section's matches into lzss's symbols and extra bits.
#include "cuda/entropy/bit_writer.cuh"
#include "cuda/lzss/encoder.cuh"

namespace lzss {
namespace {

using match::Match;

constexpr uint32_t WARPS = 2;
constexpr uint32_t PAST_OFFSETS = LZSS_REPEAT_OFFSETS + 1;

struct SymbolWriter {
    const uint8_t *in;
    uint8_t *streams[LZSS_STREAMS];
    WarpBitWriter extra;
    uint32_t *offsets; // the last PAST_OFFSETS sequences', and then this round's
    uint32_t covered;
    WarpCursor written[LZSS_STREAMS] = {};

    DEVICE_INLINE void put_symbol(lzss_stream stream, bool wanted, uint32_t symbol) {
        uint32_t at = written[stream].take_one_if(wanted);
        if (wanted)
            streams[stream][at] = static_cast<uint8_t>(symbol);
    }

    // How many sequences back this lane's offset was last used, or 0.
    DEVICE_INLINE uint32_t recall(uint32_t offset, uint32_t count) {
        uint32_t lane = lane_id(), distance = 0;
        offsets[PAST_OFFSETS + lane] = offset;
        __syncwarp();
#pragma unroll
        for (uint32_t back = PAST_OFFSETS; back > 0; back--)
            distance = offsets[PAST_OFFSETS + lane - back] == offset ? back : distance;
        uint32_t kept = offsets[count + lane % PAST_OFFSETS];
        __syncwarp();
        if (lane < PAST_OFFSETS)
            offsets[lane] = kept;
        return distance;
    }

    // The first `count` lanes have a match each.
    DEVICE_INLINE void put_sequences(Match match, uint32_t count) {
        bool real = lane_id() < count;
        auto [run_start, run] = match::literals_before(match, count, covered);
        uint32_t length = match.end - match.start;
        uint32_t distance = recall(match.offset, count);
        put_symbol(LZSS_TOKENS, real, lzss_token(run, length, distance != 1));

        uint64_t bits = 0;
        uint32_t bit_count = 0;
        auto put_number = [&](lzss_stream stream, bool wanted, lzss_number number) {
            put_symbol(stream, wanted, number.symbol);
            bits |= wanted ? uint64_t{number.extra} << bit_count : 0;
            bit_count += wanted ? number.extra_count : 0;
        };
        constexpr uint32_t LONG_LENGTH = LZSS_MIN_MATCH + LZSS_LONG_MATCH;
        put_number(LZSS_RUNS, run >= LZSS_LONG_RUN, lzss_split_length(run - LZSS_LONG_RUN));
        put_number(LZSS_LENGTHS, real && length >= LONG_LENGTH,
                   lzss_split_length(length - LONG_LENGTH));
        put_number(LZSS_OFFSETS, real && distance != 1,
                   distance ? lzss_number{distance - 2, 0, 0} : lzss_split_offset(match.offset));
        extra.put(bits, bit_count);
        warp_copy_runs(streams[LZSS_LITERALS], written[LZSS_LITERALS].take(run), in, run_start,
                       run);
    }
};

// A warp for each section, and a lane for each of 32 sequences at a time.
__global__ void write_symbols(Encoding encoding) {
    __shared__ uint32_t stages[WARPS][WarpBitWriter::STAGE_WORDS],
        offsets[WARPS][PAST_OFFSETS + WARP];
    uint32_t block = warp_in_grid() / encoding.segments,
             number = warp_in_grid() % encoding.segments;
    if (block >= encoding.blocks.count || number >= encoding.states[block].section_count)
        return;
    const Section &section = encoding.sections_of(block)[number];
    uint32_t *extra = reinterpret_cast<uint32_t *>(encoding.symbols(block, section, LZSS_STREAMS));
    SymbolWriter writer = {encoding.plain(block),
                           {},
                           {stages[warp_in_block()], extra},
                           offsets[warp_in_block()],
                           section.begin};
#pragma unroll
    for (uint32_t i = 0; i < LZSS_STREAMS; i++)
        writer.streams[i] = encoding.symbols(block, section, i);
    writer.offsets[lane_id()] = LZSS_FIRST_OFFSET;
    writer.extra.clear(0);

    match::for_each_match(encoding, block, section,
                          [&](Match next, uint32_t count) { writer.put_sequences(next, count); });
    copy_bytes(writer.streams[LZSS_LITERALS] + writer.written[LZSS_LITERALS].position,
               writer.in + writer.covered, section.begin + section.plain_size - writer.covered,
               lane_id(), WARP);
    if (lane_id() == 0) {
        lzss_entry &entry = encoding.entry(block, number);
        entry.plain_size = section.plain_size;
        entry.extra_size = DIVIDE_UP(writer.extra.bits.position, 8);
        entry.counts[LZSS_LITERALS] = section.literal_count;
#pragma unroll
        for (uint32_t i = LZSS_TOKENS; i < LZSS_STREAMS; i++)
            entry.counts[i] = writer.written[i].position;
    }
}

} // namespace

void make_symbols(const Encoding &encoding, cudaStream_t stream) {
    uint32_t grid = DIVIDE_UP(encoding.blocks.count * encoding.segments, WARPS);
    write_symbols<<<grid, WARPS * WARP, 0, stream>>>(encoding);
}

} // namespace lzss
