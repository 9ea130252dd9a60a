// Mends the seams between segments, groups them into sections, and turns matches into symbols.
#include "cuda/bit_writer.cuh"
#include "cuda/lzss/encoder.cuh"

namespace lzss {
namespace {

constexpr uint32_t WARPS = 2;
constexpr uint32_t HISTORY = LZSS_RECENT_OFFSETS + 1;
constexpr uint32_t MAX_SEGMENTS = BLOCK_SIZE_MAX / SEGMENT;

DEVICE_INLINE uint32_t bytes_begin(const Segment *segments, uint32_t segment) {
    return segment ? segments[segment - 1].reached : 0;
}

DEVICE_INLINE uint32_t segment_count(const Encoding &job, uint32_t block) {
    return job.is_searched(block) ? DIVIDE_UP(job.plain_size(block), SEGMENT) : 0;
}

// A warp for each segment.
__global__ void mend_seams(Encoding job) {
    uint32_t block = warp_in_grid() / job.segments, number = warp_in_grid() % job.segments;
    if (block >= job.blocks.count || number >= segment_count(job, block))
        return;
    Segment &segment = job.segments_of(block)[number];
    uint32_t begin = bytes_begin(job.segments_of(block), number);
    uint32_t dropped = 0, matched = 0;
    for (uint32_t i = lane_id(); i < segment.match_count; i += WARP) {
        Match match = unpack_match(job.matches(block, number)[i], number);
        if (match.end < begin + LZSS_MIN_MATCH)
            dropped++;
        else
            matched += match.end - max(match.start, begin);
    }
    dropped = warp_sum(dropped);
    matched = warp_sum(matched);
    if (lane_id() == 0) {
        segment.first_kept = dropped;
        segment.literal_count = segment.reached - begin - matched;
    }
}

// A thread block for each block. Each cut depends on the one before, so one thread makes them all,
// from counts that the others have brought close.
__global__ void cut_sections(Encoding job) {
    __shared__ Segment segments[MAX_SEGMENTS];
    uint32_t block = blockIdx.x, count = segment_count(job, block);
    for (uint32_t i = threadIdx.x; i < count; i += blockDim.x)
        segments[i] = job.segments_of(block)[i];
    __syncthreads();
    if (threadIdx.x != 0)
        return;
    uint32_t size = job.plain_size(block), sections = 0;
    for (uint32_t first = 0; first < count && bytes_begin(segments, first) < size;) {
        uint32_t end = first, literals = 0, matches = 0;
        for (; end < count && lzss_weight(literals, matches) < LZSS_SECTION_WEIGHT; end++) {
            literals += segments[end].literal_count;
            matches += segments[end].match_count - segments[end].first_kept;
        }
        uint32_t plain_size = bytes_begin(segments, end) - bytes_begin(segments, first);
        job.sections_of(block)[sections++] = {first, end, {plain_size, 0, {literals, matches}, {}}};
        first = end;
    }
    job.states[block].section_count = sections;
}

struct SymbolWriter {
    const uint8_t *in;
    uint8_t *streams[LZSS_STREAMS];
    WarpBitWriter extra;
    uint32_t *offsets; // the last HISTORY sequences', and then this round's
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
        offsets[HISTORY + lane] = offset;
        __syncwarp();
#pragma unroll
        for (uint32_t back = HISTORY; back > 0; back--)
            distance = offsets[HISTORY + lane - back] == offset ? back : distance;
        uint32_t kept = offsets[count + lane % HISTORY];
        __syncwarp();
        if (lane < HISTORY)
            offsets[lane] = kept;
        return distance;
    }

    // The first `count` lanes have a match each.
    DEVICE_INLINE void put_sequences(Match match, uint32_t count) {
        bool real = lane_id() < count;
        uint32_t run_start = __shfl_up_sync(ALL_LANES, match.end, 1);
        run_start = lane_id() ? run_start : covered;
        covered = from_lane(match.end, count - 1);
        uint32_t run = real ? match.start - run_start : 0, length = match.end - match.start;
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

    DEVICE_INLINE void put_segment(const uint2 *matches, uint32_t number, Segment segment,
                                   uint32_t begin) {
        for (uint32_t i = segment.first_kept; i < segment.match_count; i += WARP) {
            uint32_t last = segment.match_count - 1;
            Match match = unpack_match(matches[min(i + lane_id(), last)], number);
            prefetch(matches + min(i + WARP + lane_id(), last));
            match.start = max(match.start, begin);
            put_sequences(match, min(segment.match_count - i, WARP));
        }
    }
};

// A warp for each section, and a lane for each of 32 sequences at a time.
__global__ void write_symbols(Encoding job) {
    __shared__ uint32_t stages[WARPS][WarpBitWriter::STAGE_WORDS], offsets[WARPS][HISTORY + WARP];
    uint32_t block = warp_in_grid() / job.segments, number = warp_in_grid() % job.segments;
    if (block >= job.blocks.count || number >= job.states[block].section_count)
        return;
    Section &section = job.sections_of(block)[number];
    const Segment *segments = job.segments_of(block);
    uint32_t *extra = reinterpret_cast<uint32_t *>(job.symbols(block, section, LZSS_STREAMS));
    SymbolWriter writer = {job.plain(block),
                           {},
                           {stages[warp_in_block()], extra},
                           offsets[warp_in_block()],
                           bytes_begin(segments, section.first_segment)};
#pragma unroll
    for (uint32_t i = 0; i < LZSS_STREAMS; i++)
        writer.streams[i] = job.symbols(block, section, i);
    writer.offsets[lane_id()] = LZSS_FIRST_OFFSET;
    writer.extra.clear(0);

    for (uint32_t i = section.first_segment; i < section.end_segment; i++)
        writer.put_segment(job.matches(block, i), i, segments[i], bytes_begin(segments, i));
    copy_bytes(writer.streams[LZSS_LITERALS] + writer.written[LZSS_LITERALS].position,
               writer.in + writer.covered,
               bytes_begin(segments, section.end_segment) - writer.covered, lane_id(), WARP);
    if (lane_id() == 0) {
        section.entry.extra_size = DIVIDE_UP(writer.extra.bits.position, 8);
#pragma unroll
        for (uint32_t i = LZSS_RUNS; i < LZSS_STREAMS; i++)
            section.entry.counts[i] = writer.written[i].position;
    }
}

} // namespace

void make_symbols(const Encoding &job, cudaStream_t stream) {
    uint32_t grid = DIVIDE_UP(job.blocks.count * job.segments, WARPS);
    mend_seams<<<grid, WARPS * WARP, 0, stream>>>(job);
    cut_sections<<<job.blocks.count, 8 * WARP, 0, stream>>>(job);
    write_symbols<<<grid, WARPS * WARP, 0, stream>>>(job);
}

} // namespace lzss
