// Turns each section's matches into zstd's sequences, and codes those with FSE.
#include "cuda/entropy/bit_writer.cuh"
#include "cuda/match/repeats.cuh"
#include "cuda/zstd/encoder.cuh"

namespace zstd {
namespace {

// A first pass gathers the sequences, and a second writes their bits. In between, a sequence is one
// number: its zstd_offset_value(), the length of its match less 1, and that of its run of literals.
using Sequence = unsigned long long;
constexpr uint32_t FIELD_BITS = 17;
static_assert(ZSTD_BLOCK_MAX <= 1 << FIELD_BITS, "a length fits its field");
static_assert(ZSTD_DISTANCE_MAX + REPEAT_COUNT < 1 << (64 - 2 * FIELD_BITS), "so does an offset");

DEVICE_INLINE Sequence make_sequence(uint32_t run, uint32_t length, uint32_t offset_value) {
    return (Sequence{offset_value} << FIELD_BITS | (length - 1)) << FIELD_BITS | run;
}

DEVICE_INLINE zstd_sequence symbols_of(Sequence sequence) {
    return zstd_code_sequence(low_bits(static_cast<uint32_t>(sequence), FIELD_BITS),
                              low_bits(static_cast<uint32_t>(sequence >> FIELD_BITS), FIELD_BITS) +
                                  1,
                              static_cast<uint32_t>(sequence >> 2 * FIELD_BITS));
}

// The first pass, with a lane for each of 32 matches at a time.
struct Gatherer {
    const uint8_t *in;
    uint8_t *literals;
    Sequence *sequences;
    uint32_t covered; // the end of the last match
    repeat_offsets repeats = {};
    WarpCursor literals_written = {0}, sequences_written = {0};

    // The first `count` lanes have a match each. One that only continues the match before it is
    // joined to that one's sequence.
    DEVICE_INLINE void add(match::Match next, uint32_t count) {
        bool active = lane_id() < count;
        auto [run_start, run] = match::literals_before(next, count, covered);
        uint32_t length = next.end - next.start;
        repeat_offsets before = pass_repeats(repeats, next.offset, count);
        bool joins = active && run == 0 && next.offset == before.first;
        uint32_t index = sequences_written.take_one_if(active && !joins);
        if (active && !joins)
            sequences[index] =
                make_sequence(run, length, zstd_offset_value(before, next.offset, run));
        __syncwarp();
        if (joins)
            atomicAdd(&sequences[index - 1], Sequence{length} << FIELD_BITS);
        warp_copy_runs(literals, literals_written.take(run), in, run_start, run);
    }
};

struct Workspace {
    zstd_field_coder coders[ZSTD_FIELDS];
    // For 32 sequences: the steps of their symbols, and the bits that those steps write.
    fse_step steps[WARP][ZSTD_FIELDS];
    uint32_t state_bits[WARP][ZSTD_FIELDS];
    uint32_t stage[WideBitWriter::STAGE_WORDS];
};

// They are kept after the literals.
DEVICE_INLINE Sequence *sequences_of(const ZstdBlock &zstd_block) {
    return reinterpret_cast<Sequence *>(zstd_block.literals +
                                        ROUND_UP(zstd_block.literal_count, 16));
}

// Gathers the zstd block's literals and sequences, and counts the symbols of the latter. Returns
// their number.
DEVICE_INLINE uint32_t gather(const Encoding &encoding, uint32_t block, const ZstdBlock &zstd_block,
                              Workspace &space) {
    Gatherer gatherer = {encoding.plain(block), zstd_block.literals, sequences_of(zstd_block),
                         zstd_block.begin};
    match::for_each_match(encoding, block, zstd_block,
                          [&](match::Match next, uint32_t count) { gatherer.add(next, count); });
    copy_bytes(zstd_block.literals + gatherer.literals_written.position,
               gatherer.in + gatherer.covered,
               zstd_block.begin + zstd_block.plain_size - gatherer.covered, lane_id(), WARP);
    __syncwarp();
    uint32_t count = gatherer.sequences_written.position;
#pragma unroll 4
    for (uint32_t i = lane_id(); i < count; i += WARP) {
        zstd_sequence coded = symbols_of(gatherer.sequences[i]);
#pragma unroll
        for (uint32_t field = 0; field < ZSTD_FIELDS; field++)
            atomicAdd(&space.coders[field].counts[coded.symbols[field]], 1);
    }
    return count;
}

// Each state follows from the one before, so one lane for each field walks through the sequences.
// It leaves the bits of each step, with a one above them that marks their number.
DEVICE_INLINE uint32_t advance_state(Workspace &space, uint32_t state, bool is_first,
                                     uint32_t count) {
    uint32_t field = lane_id();
    const fse_table *table = &space.coders[field].table;
    if (is_first) {
        state = fse_first_state(table, space.steps[0][field]);
        space.state_bits[0][field] = 1;
    }
#pragma unroll 8
    for (uint32_t i = is_first; i < count; i++) {
        fse_step step = space.steps[i][field];
        uint32_t bits = fse_bit_count(step, state), written = low_bits(state, bits) | 1U << bits;
        state = fse_next_state(table, step, state);
        space.state_bits[i][field] = written;
    }
    return state;
}

// The second pass, last sequence first. Returns the size in bytes.
DEVICE_INLINE uint32_t write_bits(Workspace &space, const Sequence *sequences, uint32_t count,
                                  uint32_t *out) {
    WideBitWriter writer = {space.stage, out};
    writer.clear(0);
    uint32_t state = 0, lane = lane_id();
    Sequence next = sequences[count - 1 - min(lane, count - 1)];
    for (uint32_t done = 0; done < count; done += WARP) {
        zstd_sequence coded = symbols_of(next);
        next = sequences[count - 1 - min(done + WARP + lane, count - 1)];
#pragma unroll
        for (uint32_t field = 0; field < ZSTD_FIELDS; field++)
            space.steps[lane][field] = space.coders[field].table.steps[coded.symbols[field]];
        __syncwarp();
        if (lane < ZSTD_FIELDS)
            state = advance_state(space, state, done == 0, min(count - done, WARP));
        __syncwarp();
        bool active = done + lane < count;
        uint32_t bits = 0, bit_count = 0;
        auto add_bits = [&](zstd_field field) {
            uint32_t marked = active ? space.state_bits[lane][field] : 1,
                     size = highest_bit(marked);
            bits |= low_bits(marked, size) << bit_count;
            bit_count += size;
        };
        add_bits(ZSTD_OFFSET);
        add_bits(ZSTD_LENGTH);
        add_bits(ZSTD_RUN);
        writer.put(bits, bit_count, active ? coded.extra : 0, active ? coded.extra_count : 0);
    }
    // The last states follow, in the reverse order of the fields, and then the closing one bit.
    uint32_t field = ZSTD_FIELDS - 1 - min(lane, ZSTD_FIELDS - 1U);
    uint32_t log = space.coders[field].table.log, last = low_bits(from_lane(state, field), log);
    uint32_t closes = lane == ZSTD_FIELDS;
    writer.put(lane < ZSTD_FIELDS ? last : closes, lane < ZSTD_FIELDS ? log : closes);
    return DIVIDE_UP(writer.bits.position, 8);
}

// A warp for each section that a block could have. The sequences of one section are a single chain
// of states, so the speed comes from having thousands of sections in flight.
__global__ void __launch_bounds__(WARP) code_sections(const __grid_constant__ Encoding encoding) {
    __shared__ Workspace space;
    uint32_t block = blockIdx.x / encoding.parsed_segments,
             number = blockIdx.x % encoding.parsed_segments;
    if (number >= encoding.states[block].section_count)
        return;
    Section section = encoding.sections_of(block)[number];
    for (zstd_field_coder &coder : space.coders)
        for (uint32_t symbol = lane_id(); symbol < FSE_MAX_SYMBOLS; symbol += WARP)
            coder.counts[symbol] = 0;
    __syncwarp();
    uint32_t total = 0;
    for_each_zstd_block(encoding, block, section, [&](const ZstdBlock &zstd_block) {
        uint32_t count = zstd_block.is_rle ? 0 : gather(encoding, block, zstd_block, space);
        total += count;
        // The headers overwrite the zstd block's matches, which have all been read by now.
        if (lane_id() == 0)
            zstd_block.headers->sequence_count = count;
    });
    __syncwarp();
    if (lane_id() < ZSTD_FIELDS && total > 0)
        zstd_choose_table(&space.coders[lane_id()], static_cast<zstd_field>(lane_id()), total);
    __syncwarp();
    bool were_sent = false;
    for_each_zstd_block(encoding, block, section, [&](const ZstdBlock &zstd_block) {
        Headers &headers = *zstd_block.headers;
        uint32_t count = headers.sequence_count;
        uint32_t bits_size =
            count ? write_bits(space, sequences_of(zstd_block), count, zstd_block.bits()) : 0;
        if (lane_id() == 0) {
            headers.sequences_size =
                zstd_write_sequences_header(headers.sequences, space.coders, count, were_sent);
            headers.bits_size = bits_size;
        }
        were_sent |= count > 0;
    });
}

} // namespace

void code_sequences(const Encoding &encoding, cudaStream_t stream) {
    code_sections<<<encoding.blocks.count * encoding.parsed_segments, WARP, 0, stream>>>(encoding);
}

} // namespace zstd
