// Turns each section's matches into zstd's sequences, and codes those with FSE.
#include "cuda/entropy/bit_writer.cuh"
#include "cuda/zstd/encoder.cuh"

namespace zstd {
namespace {

// Between the two passes a sequence is one number: its offset value, its length and its run.
using Sequence = unsigned long long;
constexpr uint32_t FIELD_BITS = 18;
static_assert(ZSTD_BLOCK_MAX < 1 << FIELD_BITS, "a length fits its field");

DEVICE_INLINE Sequence make_sequence(uint32_t run, uint32_t length, uint32_t offset_value) {
    return (Sequence{offset_value} << FIELD_BITS | length) << FIELD_BITS | run;
}

DEVICE_INLINE zstd_sequence code(Sequence sequence) {
    return zstd_code_sequence(low_bits(static_cast<uint32_t>(sequence), FIELD_BITS),
                              low_bits(static_cast<uint32_t>(sequence >> FIELD_BITS), FIELD_BITS),
                              static_cast<uint32_t>(sequence >> 2 * FIELD_BITS));
}

// The value of the nearest lower lane that is `marked`, or else `earlier`.
DEVICE_INLINE uint32_t from_last_marked(bool marked, uint32_t value, uint32_t earlier) {
    uint32_t below = lanes_where(marked) & lanes_below();
    uint32_t found = from_lane(value, highest_bit(below | 1));
    return below ? found : earlier;
}

// The first pass, with a lane for each of 32 matches at a time.
struct Gatherer {
    const uint8_t *in;
    uint8_t *literals;
    Sequence *sequences;
    uint32_t covered;
    zstd_repeats repeats = {};
    WarpCursor literals_written = {0}, sequences_written = {0};

    // The repeat offsets that each lane's match meets. Each of the three is what the one above it
    // was before the last match that moved it down, so no lane has to wait for another.
    DEVICE_INLINE zstd_repeats repeats_before(uint32_t offset) const {
        uint32_t first = __shfl_up_sync(ALL_LANES, offset, 1);
        first = lane_id() ? first : repeats.first;
        uint32_t second = from_last_marked(offset != first, first, repeats.second);
        return {first, second,
                from_last_marked(offset != first && offset != second, second, repeats.third)};
    }

    // The first `count` lanes have a match each.
    DEVICE_INLINE void add(match::Match next, uint32_t count) {
        bool real = lane_id() < count;
        uint32_t run_start = __shfl_up_sync(ALL_LANES, next.end, 1);
        run_start = lane_id() ? run_start : covered;
        covered = from_lane(next.end, count - 1);
        uint32_t run = real ? next.start - run_start : 0, length = next.end - next.start;

        zstd_repeats before = repeats_before(next.offset);
        zstd_repeats after = zstd_repeats_after(before, next.offset);
        repeats = {from_lane(after.first, count - 1), from_lane(after.second, count - 1),
                   from_lane(after.third, count - 1)};

        bool joins = real && run == 0 && next.offset == before.first;
        uint32_t index = sequences_written.take_one_if(real && !joins);
        if (real && !joins)
            sequences[index] =
                make_sequence(run, length, zstd_offset_value(before, next.offset, run));
        __syncwarp();
        if (joins)
            atomicAdd(&sequences[index - 1], make_sequence(0, length, 0));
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

DEVICE_INLINE void choose_tables(Workspace &space, const Sequence *sequences, uint32_t count) {
    for (zstd_field_coder &coder : space.coders)
        for (uint32_t symbol = lane_id(); symbol < FSE_MAX_SYMBOLS; symbol += WARP)
            coder.counts[symbol] = 0;
    __syncwarp();
#pragma unroll 4
    for (uint32_t i = lane_id(); i < count; i += WARP) {
        zstd_sequence coded = code(sequences[i]);
#pragma unroll
        for (uint32_t field = 0; field < ZSTD_FIELDS; field++)
            atomicAdd(&space.coders[field].counts[coded.symbols[field]], 1);
    }
    __syncwarp();
    if (lane_id() < ZSTD_FIELDS)
        zstd_choose_table(&space.coders[lane_id()], static_cast<zstd_field>(lane_id()), count);
    __syncwarp();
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
        zstd_sequence coded = code(next);
        next = sequences[count - 1 - min(done + WARP + lane, count - 1)];
#pragma unroll
        for (uint32_t field = 0; field < ZSTD_FIELDS; field++)
            space.steps[lane][field] = space.coders[field].table.steps[coded.symbols[field]];
        __syncwarp();
        if (lane < ZSTD_FIELDS)
            state = advance_state(space, state, done == 0, min(count - done, WARP));
        __syncwarp();
        bool real = done + lane < count;
        uint32_t bits = 0, bit_count = 0;
        auto add_bits = [&](zstd_field field) {
            uint32_t marked = real ? space.state_bits[lane][field] : 1, size = highest_bit(marked);
            bits |= low_bits(marked, size) << bit_count;
            bit_count += size;
        };
        add_bits(ZSTD_OFFSET);
        add_bits(ZSTD_LENGTH);
        add_bits(ZSTD_RUN);
        writer.put(bits, bit_count, real ? coded.extra : 0, real ? coded.extra_count : 0);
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
__global__ void __launch_bounds__(WARP)
    code_sections(const __grid_constant__ match::Search search) {
    __shared__ Workspace space;
    uint32_t block = blockIdx.x / search.segments, number = blockIdx.x % search.segments;
    if (number >= search.states[block].section_count)
        return;
    Section section = search.sections_of(block)[number];
    uint8_t *literals = literals_of(search, block, section);
    Gatherer gatherer = {
        search.plain(block), literals,
        reinterpret_cast<Sequence *>(literals + ROUND_UP(section.literal_count, 16)),
        section.begin};
    match::for_each_match(search, block, section,
                          [&](match::Match next, uint32_t count) { gatherer.add(next, count); });
    copy_bytes(literals + gatherer.literals_written.position, gatherer.in + gatherer.covered,
               section.begin + section.plain_size - gatherer.covered, lane_id(), WARP);
    __syncwarp();

    // The output overwrites the matches, which have all been read by now.
    Headers *headers = output_of(search, block, section);
    uint32_t count = gatherer.sequences_written.position, bits_size = 0;
    if (count > 0) {
        choose_tables(space, gatherer.sequences, count);
        bits_size = write_bits(space, gatherer.sequences, count, bits_after(headers));
    }
    if (lane_id() == 0) {
        headers->sequences_size =
            zstd_write_sequences_header(headers->sequences, space.coders, count);
        headers->bits_size = bits_size;
    }
}

} // namespace

void code_sequences(const match::Search &search, cudaStream_t stream) {
    code_sections<<<search.blocks.count * search.segments, WARP, 0, stream>>>(search);
}

} // namespace zstd
