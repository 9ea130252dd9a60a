// Encodes numeric blocks. A thread block takes a page through the code that the CPU runs too. One
// of its warps encodes each stream, a thread for each lane.
#define TEAM_THREADS 128U

#include "cuda/numeric/numeric.cuh"

#include "codecs/numeric/encode_page.h"
#include "cuda/memory.cuh"
#include "cuda/numeric/teams.cuh"

namespace numeric {
namespace {

static_assert(TEAM_THREADS <= TEAM_SIZE_MAX, "the tables have room for each thread");

constexpr uint32_t TEAMS_PER_SM = 6;
constexpr uint32_t PREFETCH_STEPS = 48;
constexpr size_t TEAMS_MAX = 800;
constexpr size_t SCRATCH_PER_BYTE = 9; // less than lzss takes, so that no launch is smaller for it

// A block's pieces are its header, its pages, its prefix and its tail.
constexpr uint32_t PIECES_BESIDE_PAGES = 3;

struct Encoding {
    Blocks blocks;
    int level;
    delta_choice delta;
    uint32_t pages_max; // of a block, which has that many only if its values are single bytes
    Piece *pieces;
    uint32_t *tickets_taken;
    uint32_t *headers; // for each block, with the sizes of its pages
    uint8_t *pages;    // `block_room` for each block
    size_t block_room;
    uint32_t teams;
    encoder_buffers *buffers;
};

uint32_t pages_max(size_t block_size) {
    return static_cast<uint32_t>(DIVIDE_UP(block_size, NUMERIC_PAGE));
}

Encoding lay_out(Arena &arena, LaunchLimits limits) {
    Encoding args = {};
    args.pages_max = pages_max(limits.block_size);
    args.tickets_taken = arena.take<uint32_t>(1);
    args.headers = arena.take<uint32_t>(limits.blocks * (1 + args.pages_max));
    args.block_room = ROUND_UP(limits.block_size, 16) + size_t{args.pages_max} * PAGE_WRITE_SLACK;
    args.pages = arena.take<uint8_t>(limits.blocks * args.block_room);
    args.teams = team_count<encoder_buffers>(limits, SCRATCH_PER_BYTE, TEAMS_MAX);
    args.buffers = arena.take<encoder_buffers>(args.teams);
    return args;
}

// The lanes put their words in front of those that are there, the first lane's first.
struct WordWriter {
    uint16_t *words;
    uint32_t next;

    DEVICE_INLINE void put_if(bool has_word, uint32_t word) {
        uint32_t givers = lanes_where(has_word);
        next -= count_bits(givers);
        if (has_word)
            words[next + count_bits(givers & lanes_below())] = static_cast<uint16_t>(word);
    }
};

// What a state gave up in one step.
struct Given {
    bool has_word;
    uint32_t word;

    DEVICE_INLINE uint32_t take_if(bool is_full, uint32_t state) {
        *this = {is_full, state};
        return is_full ? state >> WORD_BITS : state;
    }

    DEVICE_INLINE uint32_t state_with_field(uint32_t state, uint32_t field, uint32_t width) {
        return take_if(state_is_full_for_bits(state, width), state) << width |
               low_bits(field, width);
    }

    // The quotient by the reciprocal is at most one too low.
    DEVICE_INLINE uint32_t state_with_bin(uint32_t state, uint32_t entry, uint32_t reciprocal) {
        state = take_if(state_is_full_for_bin(state, entry), state);
        uint32_t frequency = entry_frequency(entry), quotient = __umulhi(state, reciprocal);
        quotient += state - quotient * frequency >= frequency;
        return state + quotient * (SLOTS - frequency) + entry_first_slot(entry);
    }
};

// So many steps of one lane, which its thread loads as three vectors.
struct alignas(16) Steps {
    static constexpr uint32_t COUNT = 8;
    uint16_t codes[COUNT];
    uint32_t numbers[COUNT];
};

DEVICE_INLINE Steps load_steps(const uint16_t *codes, const uint32_t *numbers, uint32_t first,
                               uint32_t size) {
    uint4 vectors[3] = {};
    if (first < size) {
        vectors[0] = *reinterpret_cast<const uint4 *>(codes + first);
        vectors[1] = *reinterpret_cast<const uint4 *>(numbers + first);
        vectors[2] = *reinterpret_cast<const uint4 *>(numbers + first + 4);
    }
    Steps steps;
    memcpy(&steps, vectors, sizeof steps);
    return steps;
}

// FIELDS is the most that an offset has in this stream. A warp takes its instructions in order, so
// the look-ups of several steps come before their chain of states.
template <uint32_t FIELDS>
DEVICE_INLINE uint32_t warp_encode(const page_encoder &self, const uint32_t *numbers,
                                   uint32_t count, uint32_t center) {
    constexpr uint32_t WORDS_MAX = sizeof(encoder_buffers::words) / sizeof(uint16_t);
    const stream_model *model = &tables_of(&self)->model;
    uint32_t length = lane_length(count), size = lane_size(count, lane_id()), state = STATE_MIN;
    const uint16_t *codes = buffers_of(&self)->codes + lane_id() * length;
    numbers += lane_id() * length;
    uint32_t table_map = model->table_map;
    WordWriter writer = {buffers_of(&self)->words, WORDS_MAX};
    uint32_t first = ROUND_UP(MIN(length, count), Steps::COUNT) - Steps::COUNT;
    // Steps are loaded a round before they are needed. `first` ends by wrapping around.
    for (Steps next = load_steps(codes, numbers, first, size); first < length;
         first -= Steps::COUNT) {
        Steps steps = next;
        next = load_steps(codes, numbers, first - Steps::COUNT, size);
        if (first - PREFETCH_STEPS < size) {
            prefetch(codes + first - PREFETCH_STEPS);
            prefetch(numbers + first - PREFETCH_STEPS);
        }
        __syncwarp();
        uint32_t entries[Steps::COUNT], reciprocals[Steps::COUNT];
#pragma unroll
        for (uint32_t i = 0; i < Steps::COUNT; i++) {
            uint32_t index = entry_index(table_map, steps.codes[i] % (CONTEXTS * BINS_MAX));
            entries[i] = first + i < size ? model->entries[index] : uint32_t{IDLE_ENTRY};
            reciprocals[i] = tables_of(&self)->reciprocals[index];
        }
#pragma unroll
        for (uint32_t i = Steps::COUNT; i-- > 0;) {
            uint32_t residual = steps.numbers[i] - center, width = entry_width(entries[i]);
            uint32_t low_width = FIELDS > 1 ? low_field_width(width) : width;
            Given given[1 + FIELDS];
            if (FIELDS > 1)
                state =
                    given[FIELDS].state_with_field(state, residual >> WORD_BITS, width - low_width);
            state = given[1].state_with_field(state, residual, low_width);
            state = given[0].state_with_bin(state, entries[i], reciprocals[i]);
#pragma unroll
            for (uint32_t field = 1 + FIELDS; field-- > 0;)
                writer.put_if(given[field].has_word, given[field].word);
        }
    }
    tables_of(&self)->states[lane_id()] = state;
    return WORDS_MAX - writer.next;
}

DEVICE_INLINE void list_header_and_edges(const DeviceBlock &item, const column_layout &layout,
                                         uint32_t *header, Piece *pieces) {
    uint32_t pages = page_count(&layout), tail = layout.edges - layout.prefix;
    header[0] = column_header(&layout);
    pieces[0] = {reinterpret_cast<uint8_t *>(header), NUMERIC_HEADER_SIZE + 4 * pages, 0};
    pieces[1 + pages] = {item.plain, layout.prefix, 0};
    pieces[2 + pages] = {item.plain + item.plain_size - tail, tail, 0};
}

// Tickets go through the first pages of all blocks, then the second ones, and so on. Those for
// pages that no block has thus come last.
__global__ __launch_bounds__(TEAM_THREADS, TEAMS_PER_SM) void encode_pages(Encoding args,
                                                                           uint32_t tickets) {
    __shared__ encoder_tables tables;
    for (uint32_t ticket; (ticket = team_ticket(args.tickets_taken)) < tickets;) {
        uint32_t block = ticket % args.blocks.count, page = ticket / args.blocks.count;
        const DeviceBlock &item = args.blocks.items[block];
        page_encoder self = {
            numeric_task_for(&item.content, item.plain_size, args.level, args.delta), &tables,
            args.buffers + blockIdx.x};
        const column_layout &layout = self.task.layout;
        if (page >= page_count(&layout))
            continue;
        uint8_t *packed = args.pages + block * args.block_room +
                          size_t{page} * (NUMERIC_PAGE * layout.value_size + PAGE_WRITE_SLACK);
        uint32_t size = encode_page(&self, in_global(item.plain), page, packed);
        if (!team_leads())
            continue;
        uint32_t *header = args.headers + size_t{block} * (1 + args.pages_max);
        Piece *pieces = args.pieces + size_t{block} * (args.pages_max + PIECES_BESIDE_PAGES);
        header[1 + page] = size;
        pieces[1 + page] = {packed, size, 0};
        if (page == 0)
            list_header_and_edges(item, layout, header, pieces);
    }
}

} // namespace
} // namespace numeric

using namespace numeric;

TEAM_STEP uint32_t encode_lanes(const page_encoder *self, const uint32_t *numbers, uint32_t count,
                                uint32_t center) {
    ASSUME_GLOBAL(numbers);
    encoder_tables *tables = tables_of(self);
    TEAM_FOR (index, tables->model.table_count * BINS_MAX)
        tables->reciprocals[index] = UINT32_MAX / entry_frequency(tables->model.entries[index]);
    team_wait();
    uint32_t word_count = 0;
    if (is_lanes_warp())
        word_count = model_widest_bin(&tables_of(self)->model) > WORD_BITS
                         ? warp_encode<2>(*self, numbers, count, center)
                         : warp_encode<1>(*self, numbers, count, center);
    return static_cast<uint32_t>(team_largest(word_count));
}

uint32_t numeric_gpu_pieces(size_t block_size) {
    return pages_max(block_size) + PIECES_BESIDE_PAGES;
}

size_t numeric_gpu_encode_scratch(LaunchLimits limits, const encode_params &) {
    Arena measure;
    lay_out(measure, limits);
    return measure.size();
}

void numeric_gpu_encode(Blocks blocks, const encode_params &params, Piece *pieces, void *scratch,
                        cudaStream_t stream) {
    Arena arena(scratch);
    Encoding args = lay_out(arena, {blocks.count, blocks.largest, blocks.plain_extent});
    args.blocks = blocks;
    args.level = params.level;
    args.delta = params.delta;
    args.pieces = pieces;
    uint32_t pages = 0;
    for (const DeviceBlock *item = blocks.on_host; item < blocks.on_host + blocks.count; item++) {
        column_layout layout = described_column(&item->content, item->plain_size);
        pages = MAX(pages, page_count(&layout));
    }
    size_t piece_count = size_t{blocks.count} * numeric_gpu_pieces(blocks.largest);
    cudaMemsetAsync(pieces, 0, piece_count * sizeof(Piece), stream);
    cudaMemsetAsync(args.tickets_taken, 0, sizeof(uint32_t), stream);
    encode_pages<<<args.teams, TEAM_THREADS, 0, stream>>>(args, blocks.count * pages);
}
