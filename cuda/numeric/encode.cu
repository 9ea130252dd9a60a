// Encodes numeric blocks. A thread block takes a page through the code that the CPU runs too. Its
// first warp encodes each stream, a thread for each lane.
#define TEAM_THREADS 128U

#include "cuda/numeric/numeric.cuh"

#include "codecs/numeric/encode_page.h"
#include "cuda/memory.cuh"
#include "cuda/numeric/teams.cuh"

namespace numeric {
namespace {

static_assert(TEAM_THREADS <= TEAM_SIZE_MAX, "the tables have room for each thread");

// Fewer teams could have more registers, but 256 MiB of 2-byte values would then take three turns.
constexpr uint32_t TEAMS_PER_SM = 8;
constexpr size_t TEAMS_MAX = 1024;
constexpr size_t SCRATCH_PER_BYTE = 9; // less than lzss takes, so that no launch is smaller for it
constexpr size_t LEAST_SCRATCH_PER_BYTE = 7; // as much as lzss takes at its fastest levels

// A page takes a team about as long however many others run, so the turns of the teams count.
static_assert(sizeof(encoder_buffers) < 2 * SCRATCH_PER_BYTE * 2 * NUMERIC_PAGE,
              "two turns must be enough for 2-byte values");

// A block's pieces are its header, its pages, its prefix and its tail.
constexpr uint32_t PIECES_BESIDE_PAGES = 3;
constexpr uint32_t HEADER_WORDS_MAX = 2;

struct Encoding {
    Blocks blocks;
    int level;
    delta_choice delta;
    uint32_t pages_max; // of a block
    Piece *pieces;
    uint32_t *tickets_taken;
    uint32_t *headers; // for each block, with the sizes of its pages
    uint8_t *pages;    // `block_room` for each block
    size_t block_room;
    uint32_t teams;
    encoder_buffers *buffers;
};

// A block has that many only if its values are single bytes, or its pages are short.
uint32_t pages_max(size_t block_size) {
    size_t short_pages = MIN(DIVIDE_UP(block_size, SHORT_PAGE_SIZE_MIN), size_t{SHORT_PAGES_MAX});
    return static_cast<uint32_t>(MAX(DIVIDE_UP(block_size, NUMERIC_PAGE), short_pages));
}

Encoding lay_out(Arena &arena, LaunchLimits limits, const encode_params &params) {
    Encoding args = {};
    args.pages_max = pages_max(limits.block_size);
    args.tickets_taken = arena.take<uint32_t>(1);
    args.headers = arena.take<uint32_t>(limits.blocks * (HEADER_WORDS_MAX + args.pages_max));
    args.block_room = ROUND_UP(limits.block_size, 16) + size_t{args.pages_max} * PAGE_WRITE_SLACK;
    args.pages = arena.take<uint8_t>(limits.blocks * args.block_room);
    size_t per_byte = params.saves_memory ? LEAST_SCRATCH_PER_BYTE : SCRATCH_PER_BYTE;
    args.teams = team_count<encoder_buffers>(limits, per_byte, TEAMS_MAX);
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

// A model's entry, unpacked, because every instruction of a step counts.
struct alignas(16) Coding {
    uint32_t reciprocal, frequency, first_slot, width;
};

constexpr uint32_t IDLE_CODING = TABLES_MAX * BINS_MAX;
static_assert(sizeof(encoder_tables::codings) == (IDLE_CODING + 1) * sizeof(Coding), "");

DEVICE_INLINE Coding unpack_entry(uint32_t entry) {
    uint32_t frequency = entry_frequency(entry);
    return {UINT32_MAX / frequency, frequency, entry_first_slot(entry), entry_width(entry)};
}

// One lane's state.
struct Lane {
    WordWriter writer;
    uint32_t state;

    DEVICE_INLINE void give_word_if(bool is_full) {
        writer.put_if(is_full, state);
        state = is_full ? state >> WORD_BITS : state;
    }

    DEVICE_INLINE void add_field(uint32_t field, uint32_t width) {
        give_word_if(__funnelshift_l(state, 0, width) != 0);
        state = state << width | low_bits(field, width);
    }

    // The quotient by the reciprocal is at most one too low.
    DEVICE_INLINE void add_bin(Coding bin) {
        give_word_if(state >> (32 - SLOT_BITS) >= bin.frequency);
        uint32_t quotient = __umulhi(state, bin.reciprocal);
        quotient += state - quotient * bin.frequency >= bin.frequency;
        state += quotient * (SLOTS - bin.frequency) + bin.first_slot;
    }
};

// So many steps of one lane, as its thread loads them.
struct Steps {
    static constexpr uint32_t COUNT = 8;
    uint4 codes, numbers[2];

    DEVICE_INLINE Steps(const uint16_t *lane_codes, const uint32_t *lane_numbers, uint32_t first)
        : codes(*reinterpret_cast<const uint4 *>(lane_codes + first)),
          numbers{*reinterpret_cast<const uint4 *>(lane_numbers + first),
                  *reinterpret_cast<const uint4 *>(lane_numbers + first + 4)} {
    }

    static DEVICE_INLINE uint32_t element(uint4 vector, uint32_t index) {
        return index == 0 ? vector.x : index == 1 ? vector.y : index == 2 ? vector.z : vector.w;
    }
    DEVICE_INLINE uint32_t code(uint32_t step) const {
        return element(codes, step / 2) >> step % 2 * 16 & 0xFFFF;
    }
    DEVICE_INLINE uint32_t number(uint32_t step) const {
        return element(numbers[step / 4], step % 4);
    }
};

// FIELDS is the most that an offset has in this stream.
template <uint32_t FIELDS>
DEVICE_INLINE uint32_t warp_encode(const page_encoder &self, const Coding *codings,
                                   const uint32_t *numbers, uint32_t count, uint32_t center) {
    constexpr uint32_t LOOK_UPS = 4;
    constexpr uint32_t WORDS_MAX = sizeof(encoder_buffers::words) / sizeof(uint16_t);
    uint32_t length = lane_length(count), size = lane_size(count, lane_id());
    uint32_t start = size > 0 ? lane_id() * length : 0,
             last_load = ROUND_UP(MAX(size, 1U), Steps::COUNT) - Steps::COUNT;
    const uint16_t *codes = buffers_of(&self)->codes + start;
    numbers += start;
    uint32_t table_map = tables_of(&self)->model.table_map;
    Lane lane = {{buffers_of(&self)->words, WORDS_MAX}, STATE_MIN};
    // Steps are loaded a turn before they are needed. `first` ends by wrapping around.
    Steps next(codes, numbers, last_load);
    for (uint32_t first = ROUND_UP(MIN(length, count), Steps::COUNT) - Steps::COUNT; first < length;
         first -= Steps::COUNT) {
        Steps steps = next;
        next = Steps(codes, numbers, MIN(first - Steps::COUNT, last_load));
        Coding bins[Steps::COUNT];
#pragma unroll
        for (uint32_t i = Steps::COUNT; i-- > 0;) {
            // Several steps look up their bins together, which the compiler would not let them do.
            if (i % LOOK_UPS == LOOK_UPS - 1) {
#pragma unroll
                for (uint32_t k = i + 1 - LOOK_UPS; k <= i; k++)
                    bins[k] = codings[first + k < size ? entry_index(table_map, steps.code(k))
                                                       : IDLE_CODING];
                __syncwarp();
            }
            Coding bin = bins[i];
            uint32_t residual = steps.number(i) - center;
            uint32_t low_width = FIELDS > 1 ? low_field_width(bin.width) : bin.width;
            if (FIELDS > 1)
                lane.add_field(residual >> WORD_BITS, bin.width - low_width);
            lane.add_field(residual, low_width);
            lane.add_bin(bin);
        }
    }
    tables_of(&self)->states[lane_id()] = lane.state;
    return WORDS_MAX - lane.writer.next;
}

DEVICE_INLINE void list_header_and_edges(const DeviceBlock &item, const column_layout &layout,
                                         uint32_t *header, Piece *pieces) {
    uint32_t pages = page_count(&layout), tail = layout.edges - layout.prefix;
    for (uint32_t i = 0; i < column_header_size(&layout) / 4; i++)
        header[i] = static_cast<uint32_t>(column_header(&layout) >> 32 * i);
    pieces[0] = {reinterpret_cast<uint8_t *>(header), column_header_size(&layout) + 4 * pages, 0};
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
        uint8_t *packed =
            args.pages + block * args.block_room +
            size_t{page} * (layout.page_length * layout.value_size + PAGE_WRITE_SLACK);
        uint32_t size = encode_page(&self, in_global(item.plain), page, packed);
        if (!team_leads())
            continue;
        uint32_t *header = args.headers + size_t{block} * (HEADER_WORDS_MAX + args.pages_max);
        Piece *pieces = args.pieces + size_t{block} * (args.pages_max + PIECES_BESIDE_PAGES);
        header[column_header_size(&layout) / 4 + page] = size;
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
    Coding *codings = reinterpret_cast<Coding *>(tables->codings);
    TEAM_FOR (index, tables->model.table_count * BINS_MAX)
        codings[index] = unpack_entry(tables->model.entries[index]);
    if (team_leads())
        codings[IDLE_CODING] = unpack_entry(IDLE_ENTRY);
    team_wait();
    uint32_t word_count = 0;
    if (warp_in_block() == 0)
        word_count = model_widest_bin(&tables_of(self)->model) > WORD_BITS
                         ? warp_encode<2>(*self, codings, numbers, count, center)
                         : warp_encode<1>(*self, codings, numbers, count, center);
    return static_cast<uint32_t>(team_largest(word_count));
}

uint32_t numeric_gpu_pieces(size_t block_size) {
    return pages_max(block_size) + PIECES_BESIDE_PAGES;
}

size_t numeric_gpu_encode_scratch(LaunchLimits limits, const encode_params &params) {
    Arena measure;
    lay_out(measure, limits, params);
    return measure.size();
}

void numeric_gpu_encode(Blocks blocks, const encode_params &params, Piece *pieces, void *scratch,
                        cudaStream_t stream) {
    Arena arena(scratch);
    Encoding args = lay_out(arena, {blocks.count, blocks.largest, blocks.plain_extent}, params);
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
