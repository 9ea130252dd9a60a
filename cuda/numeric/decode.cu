// Decodes numeric blocks. A thread block takes a page through the code that the CPU runs too. Its
// first warp decodes each stream, a thread for each lane.
#define TEAM_THREADS 128U

#include "cuda/numeric/numeric.cuh"

#include "codecs/numeric/decode_page.h"
#include "cuda/memory.cuh"
#include "cuda/numeric/teams.cuh"

namespace numeric {
namespace {

constexpr uint32_t TEAMS_PER_SM = 7;
constexpr size_t TEAMS_MAX = 1024;
constexpr size_t SCRATCH_PER_BYTE = 6; // less than lzss may take, so a worker needs no more for it
constexpr uint32_t HEADER_THREADS = 32;

struct Page {
    column_layout layout;
    uint32_t block, index;
    uint32_t packed_at, packed_size;
};

struct Counters {
    uint32_t pages, tickets_taken;
};

// Of several faulty pages, the first gives the block its status, as on the CPU. So a fault has its
// page above its status, and the lowest one counts.
constexpr uint32_t STATUS_BITS = 8, NO_FAULT = UINT32_MAX;

struct Decoding {
    Blocks blocks;
    Counters *counters;
    uint32_t *first_faults; // for each block
    Page *pages;
    uint32_t teams;
    decoder_buffers *buffers;
};

Decoding lay_out(Arena &arena, LaunchLimits limits) {
    Decoding args = {};
    args.counters = arena.take<Counters>(1);
    args.first_faults = arena.take<uint32_t>(limits.blocks);
    args.pages = arena.take<Page>(page_limit(limits));
    args.teams = team_count<decoder_buffers>(limits, SCRATCH_PER_BYTE, TEAMS_MAX);
    args.buffers = arena.take<decoder_buffers>(args.teams);
    return args;
}

// A stream's words pass through shared memory, because each step of the lanes waits for them. The
// next chunk is on its way to the registers meanwhile.
class WordReader {
  public:
    static constexpr uint32_t LOADS = 8, CHUNK = LOADS * WARP, RING = 4 * CHUNK;
    static constexpr uint32_t STEPS = 4;

    DEVICE_INLINE WordReader(const coded_stream &stream, uint16_t *ring)
        : words(in_global(reinterpret_cast<const uint16_t *>(stream.words))),
          count(stream.word_count), ring(ring) {
        load_chunk();
    }

    // Makes sure that the ring has the words for so many STEPS, of up to three for each lane.
    DEVICE_INLINE void prepare_steps() {
        while (filled - cursor.position < 3 * WARP * STEPS) {
            __syncwarp();
#pragma unroll
            for (uint32_t i = 0; i < LOADS; i++)
                ring[filled % RING + i * WARP + lane_id()] = chunk[i];
            filled += CHUNK;
            load_chunk();
        }
        __syncwarp();
    }

    // Takes an offset's fields from a state that has just given its bin, with the words that the
    // state needs before, between and after them. Whether it needs one depends only on its highest
    // bit, and never on an earlier word. So all of them are fetched at once.
    template <uint32_t FIELDS> DEVICE_INLINE uint32_t take_offset(uint32_t &state, uint32_t width) {
        uint32_t low_width = FIELDS > 1 ? low_field_width(width) : width;
        uint32_t widths[] = {0, low_width, width - low_width}, words[1 + FIELDS], offset = 0;
        bool is_low[1 + FIELDS];
#pragma unroll
        for (uint32_t i = 0, without_words = state; i <= FIELDS; i++) {
            without_words >>= widths[i];
            is_low[i] = without_words < STATE_MIN;
            without_words <<= is_low[i] ? WORD_BITS : 0;
            words[i] = ring[cursor.take_one_if(is_low[i]) % RING];
        }
#pragma unroll
        for (uint32_t i = 0; i <= FIELDS; i++) {
            offset += low_bits(state, widths[i]) << (i == 2 ? WORD_BITS : 0);
            state >>= widths[i];
            state = is_low[i] ? state << WORD_BITS | words[i] : state;
        }
        return offset;
    }

    DEVICE_INLINE bool took_all() const {
        return cursor.position == count;
    }

  private:
    // Words past the last are zeros, and the count of those taken then shows the fault.
    DEVICE_INLINE void load_chunk() {
#pragma unroll
        for (uint32_t i = 0; i < LOADS; i++) {
            uint32_t at = filled + i * WARP + lane_id();
            chunk[i] = at < count ? words[at] : 0;
        }
    }

    const uint16_t *words;
    uint32_t count;
    uint16_t *ring;
    uint16_t chunk[LOADS];
    uint32_t filled = 0;
    WarpCursor cursor = {0};
};

// A lane's coefficients and its last numbers, in registers.
struct Predictor {
    uint32_t coefficients[LPC_ORDER], last[LPC_ORDER] = {}, shift;

    DEVICE_INLINE explicit Predictor(const coded_stream &stream) : shift(stream.header.lpc_shift) {
#pragma unroll
        for (uint32_t back = 0; back < LPC_ORDER; back++)
            coefficients[back] = static_cast<uint32_t>(lane_coefficient(&stream, lane_id(), back));
    }

    DEVICE_INLINE uint32_t restore(uint32_t residual) {
        uint32_t sum = 0;
#pragma unroll
        for (uint32_t back = LPC_ORDER; back-- > 0;) {
            sum += coefficients[back] * last[back];
            if (back > 0)
                last[back] = last[back - 1];
        }
        return last[0] = residual + lpc_prediction(sum, shift);
    }
};

// A lane's numbers are consecutive in memory, so they go through a tile for the warp to store them
// side by side. Its rows are padded, so that they start in different banks.
using Tile = uint32_t[LANES][LANE_LENGTH_UNIT + 1];

// FIELDS is the most that an offset has in this stream.
template <uint32_t FIELDS>
DEVICE_INLINE bool warp_decode(coded_stream stream, const decoder_tables &tables, uint32_t *numbers,
                               Tile &tile, uint16_t *ring) {
    const stream_model &model = tables.model;
    uint32_t count = stream.header.count, length = lane_length(count), lanes = lane_count(count);
    uint32_t size = lane_size(count, lane_id()), state = lane_first_state(&stream, lane_id());
    uint32_t table_map = model.table_map, rate = model.rate;
    int32_t average = AVERAGE_START;
    WordReader reader(stream, ring);
    Predictor predictor(stream);
    uint32_t *row = tile[lane_id()];
    for (uint32_t first = 0; first < MIN(length, count); first += LANE_LENGTH_UNIT) {
#pragma unroll WordReader::STEPS
        for (uint32_t step = 0; step < LANE_LENGTH_UNIT; step++) {
            if (step % WordReader::STEPS == 0)
                reader.prepare_steps();
            uint32_t context = static_cast<uint32_t>(average) >> CONTEXT_SHIFT;
            uint32_t table = table_of_context(table_map, context);
            uint32_t bin = tables.bin_of_slot[table * SLOTS + state % SLOTS];
            uint32_t entry = model.entries[table * BINS_MAX + bin];
            entry = first + step < size ? entry : uint32_t{IDLE_ENTRY};
            average = next_average(average, entry_magnitude(entry), rate);
            state = state_without_bin(state, entry);
            row[step] = model.bases[bin] + reader.take_offset<FIELDS>(state, entry_width(entry));
        }
        if (stream.header.steps & STREAM_LPC) {
#pragma unroll
            for (uint32_t step = 0; step < LANE_LENGTH_UNIT; step++)
                row[step] = predictor.restore(row[step]);
        }
        __syncwarp();
#pragma unroll 8
        for (uint32_t lane = 0; lane < lanes; lane++)
            numbers[lane * length + first + lane_id()] =
                tile[lane][lane_id()] + stream.header.center;
        __syncwarp();
    }
    return reader.took_all() && state == STATE_MIN;
}

// A thread for each block checks its header, lists its pages, and copies its prefix and its tail.
__global__ void list_pages(Decoding args) {
    uint32_t block = blockIdx.x * HEADER_THREADS + threadIdx.x;
    if (block >= args.blocks.count)
        return;
    args.first_faults[block] = NO_FAULT;
    if (args.blocks.items[block].codec != CODEC_NUMERIC)
        return;
    DeviceBlock item = args.blocks.items[block];
    cursor from = {item.packed, item.packed_size, STATUS_OK};
    column_layout layout = read_column_header(&from, item.plain_size);
    if (from.result != STATUS_OK) {
        args.blocks.items[block].result = from.result;
        return;
    }
    const uint32_t *sizes =
        reinterpret_cast<const uint32_t *>(item.packed + column_header_size(&layout));
    Page *pages = args.pages + atomicAdd(&args.counters->pages, page_count(&layout));
    uint32_t at = item.packed_size - from.left;
    for (uint32_t page = 0; page < page_count(&layout); at += sizes[page++])
        pages[page] = {layout, block, page, at, sizes[page]};
    for (uint32_t edge = 0; edge < layout.edges; edge++)
        item.plain[edge_plain_at(&layout, edge)] = item.packed[at + edge];
}

__global__ __launch_bounds__(TEAM_THREADS, TEAMS_PER_SM) void decode_pages(Decoding args) {
    __shared__ decoder_tables tables;
    for (uint32_t ticket;
         (ticket = team_ticket(&args.counters->tickets_taken)) < args.counters->pages;) {
        Page page = args.pages[ticket];
        const DeviceBlock &item = args.blocks.items[page.block];
        status result = decode_page(in_global(item.packed) + page.packed_at, page.packed_size,
                                    &page.layout, page_value_count(&page.layout, page.index),
                                    in_global(item.plain) + page_plain_at(&page.layout, page.index),
                                    &tables, args.buffers + blockIdx.x);
        if (result != STATUS_OK && team_leads())
            atomicMin(&args.first_faults[page.block], page.index << STATUS_BITS | result);
    }
}

// A thread for each block.
__global__ void report_faults(Decoding args) {
    uint32_t block = blockIdx.x * HEADER_THREADS + threadIdx.x;
    if (block < args.blocks.count && args.first_faults[block] != NO_FAULT)
        args.blocks.items[block].result =
            static_cast<status>(low_bits(args.first_faults[block], STATUS_BITS));
}

} // namespace
} // namespace numeric

using namespace numeric;

TEAM_STEP bool decode_lanes(const coded_stream *stream, const decoder_tables *tables,
                            uint32_t *numbers) {
    __shared__ Tile tile;
    __shared__ uint16_t ring[WordReader::RING];
    ASSUME_SHARED(tables);
    ASSUME_GLOBAL(numbers);
    bool is_valid = true;
    if (warp_in_block() == 0)
        is_valid = model_widest_bin(&tables->model) > WORD_BITS
                       ? warp_decode<2>(*stream, *tables, numbers, tile, ring)
                       : warp_decode<1>(*stream, *tables, numbers, tile, ring);
    return __syncthreads_and(is_valid);
}

// In each round a thread sums a few vectors of numbers, and adds what the threads before it have.
TEAM_STEP void sum_numbers(uint32_t *numbers, uint32_t count) {
    constexpr uint32_t VECTORS = 4, SHARE = 4 * VECTORS, WARPS = TEAM_THREADS / WARP;
    __shared__ uint32_t of_warp[WARPS];
    uint32_t rounds_before = 0;
    for (uint32_t first = 0; first < count; first += SHARE * TEAM_THREADS) {
        uint32_t at = first + SHARE * threadIdx.x, sum = 0;
        uint4 *mine = reinterpret_cast<uint4 *>(numbers + at), sums[VECTORS];
#pragma unroll
        for (uint32_t i = 0; i < VECTORS; i++)
            sums[i] = at < count ? mine[i] : uint4{};
#pragma unroll
        for (uint4 &each : sums)
            each = {sum += each.x, sum += each.y, sum += each.z, sum += each.w};
        uint32_t through_mine = warp_running_sum(sum), before = rounds_before + through_mine - sum;
        if (lane_id() == WARP - 1)
            of_warp[threadIdx.x / WARP] = through_mine;
        team_wait();
#pragma unroll
        for (uint32_t warp = 0; warp < WARPS; warp++) {
            before += warp < threadIdx.x / WARP ? of_warp[warp] : 0;
            rounds_before += of_warp[warp];
        }
#pragma unroll
        for (uint32_t i = 0; i < VECTORS; i++)
            if (at < count)
                mine[i] = {sums[i].x + before, sums[i].y + before, sums[i].z + before,
                           sums[i].w + before};
        team_wait();
    }
}

size_t numeric_gpu_decode_scratch(LaunchLimits limits) {
    Arena measure;
    lay_out(measure, limits);
    return measure.size();
}

void numeric_gpu_decode(Blocks blocks, void *scratch, cudaStream_t stream) {
    Arena arena(scratch);
    Decoding args = lay_out(arena, {blocks.count, blocks.largest, blocks.plain_extent});
    args.blocks = blocks;
    cudaMemsetAsync(args.counters, 0, sizeof(Counters), stream);
    uint32_t header_grid = DIVIDE_UP(blocks.count, HEADER_THREADS);
    list_pages<<<header_grid, HEADER_THREADS, 0, stream>>>(args);
    decode_pages<<<args.teams, TEAM_THREADS, 0, stream>>>(args);
    report_faults<<<header_grid, HEADER_THREADS, 0, stream>>>(args);
}
