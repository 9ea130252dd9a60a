// The lzans decoder on the GPU. It runs the stages of the lzss decoder, and between them decodes
// each modelled stream as soon as its hints are known.
#include "cuda/lzans/lzans.cuh"

#include "cuda/lzans/hints.cuh"
#include "cuda/lzss/decoder.cuh"

namespace lzans {
namespace {

using lzss::PlacedSection;

constexpr uint32_t MODEL_WARPS = LZANS_MAX_TABLES / LZANS_TABLES_PER_LIST, HINT_WARPS = 4,
                   STREAM_WARPS = 8;

// A table in a form so small that all those of a model fit into shared memory.
struct alignas(16) Table {
    static constexpr uint32_t WORDS = LZANS_SLOTS / 32;

    uint32_t starts[WORDS];       // a bit for each slot that starts a range, except slot 0
    uint8_t starts_before[WORDS]; // the bits in earlier words
    // For each symbol that has slots: the symbol, its first slot, and its share less 1.
    uint32_t owners[LZANS_SYMBOLS];

    DEVICE_INLINE uint32_t take_symbol(uint32_t &state) const {
        uint32_t word = state % LZANS_SLOTS / 32;
        uint32_t owner =
            owners[starts_before[word] + count_bits(starts[word] << (31 - state % 32))];
        state = lzans_take_symbol(state, (owner >> 8) % LZANS_SLOTS, (owner >> 20) + 1);
        return owner & 0xFF;
    }
};

// Models and tables are shared out among the blocks in proportion to their plain bytes. A block
// that is too small for a share may have no model.
struct Decoding : lzss::Decoding {
    lzss::Preamble *preamble_list;
    lzans_model *model_lists[LZSS_STREAMS];
    Table *table_lists[LZSS_STREAMS];

    DEVICE_INLINE lzans_model *model(uint32_t block, uint32_t stream) const {
        return model_lists[stream] + blocks.plain_at(block) / LZANS_BYTES_PER_TABLE;
    }
    DEVICE_INLINE Table *tables(uint32_t block, uint32_t stream) const {
        return table_lists[stream] + blocks.plain_at(block) / LZANS_BYTES_PER_TABLE;
    }
};

Decoding lay_out(Arena &arena, LaunchLimits limits) {
    Decoding args = {lzss::lay_out_decoding(arena, CODEC_LZANS, limits), {}, {}, {}};
    args.preambles = args.preamble_list = arena.take<lzss::Preamble>(limits.blocks);
    for (uint32_t i = 0; i < LZSS_STREAMS; i++) {
        args.model_lists[i] = arena.take<lzans_model>(limits.plain_extent / LZANS_BYTES_PER_TABLE);
        args.table_lists[i] = arena.take<Table>(limits.plain_extent / LZANS_BYTES_PER_TABLE);
    }
    return args;
}

// Where a model's lists of levels lie. It has no tables if there is no model, or a corrupt one.
struct Lists {
    const uint8_t *bytes;
    uint32_t size, table_count;
};

// One thread runs the code that the CPU runs.
DEVICE_INLINE Lists read_model(const Decoding &args, uint32_t block, uint32_t stream) {
    DeviceBlock &item = args.blocks.items[block];
    lzans_header header;
    status result = lzans_read_header(item.packed, item.packed_size, &header);
    if (result != STATUS_OK) {
        item.result = result;
        return {};
    }
    if (stream == 0)
        args.preamble_list[block] = {header.directory_at, header.modelled};
    uint32_t size = header.model_sizes[stream], max_tables = lzans_max_tables(item.plain_size);
    if (size == 0)
        return {};
    const uint8_t *bytes = in_global(item.packed) + header.model_at[stream];
    lzans_model *model = args.model(block, stream);
    uint32_t lists_at = max_tables > 0 ? lzans_read_model(bytes, size, max_tables, model) : 0;
    if (lists_at > 0)
        return {bytes + lists_at, size - lists_at, model->table_count};
    args.reject(block);
    return {};
}

DEVICE_INLINE void fill_table(Table &table, const lzans_range *ranges, uint32_t *starts) {
    for (uint32_t word = lane_id(); word < Table::WORDS; word += WARP)
        starts[word] = 0;
    __syncwarp();
    WarpCursor owners = {0}, before = {0};
    for (uint32_t symbol = lane_id(); symbol < LZANS_SYMBOLS; symbol += WARP) {
        uint32_t first = ranges[symbol].first, share = ranges[symbol].share;
        uint32_t at = owners.take_one_if(share > 0);
        if (share > 0)
            table.owners[at] = symbol | first << 8 | (share - 1) << 20;
        if (share > 0 && first > 0)
            atomicOr(&starts[first / 32], 1U << first % 32);
    }
    __syncwarp();
    for (uint32_t word = lane_id(); word < Table::WORDS; word += WARP) {
        table.starts[word] = starts[word];
        table.starts_before[word] = static_cast<uint8_t>(before.take(count_bits(starts[word])));
    }
}

// A thread block for each model that a block could have. One lane of a warp reads each list of
// levels, a thread shares out each table's slots, and a warp fills it in.
__global__ void __launch_bounds__(MODEL_WARPS *WARP)
    read_models(const __grid_constant__ Decoding args) {
    __shared__ uint8_t levels[LZANS_MAX_TABLES][LZANS_SYMBOLS];
    __shared__ lzans_range ranges[LZANS_MAX_TABLES][LZANS_SYMBOLS + 1]; // each in another bank
    __shared__ uint32_t starts[MODEL_WARPS][Table::WORDS];
    __shared__ Lists lists;
    uint32_t block = blockIdx.x / LZSS_STREAMS, stream = blockIdx.x % LZSS_STREAMS;
    if (args.blocks.items[block].codec != CODEC_LZANS)
        return;
    for (uint32_t i = threadIdx.x; i < sizeof levels; i += blockDim.x)
        levels[i / LZANS_SYMBOLS][i % LZANS_SYMBOLS] = 0;
    if (threadIdx.x == 0)
        lists = read_model(args, block, stream);
    __syncthreads();
    uint32_t table_count = lists.table_count, list = warp_in_block();
    if (__syncthreads_or(
            lane_id() == 0 && list < lzans_list_count(table_count) &&
            !lzans_read_list(in_global(lists.bytes), lists.size, table_count, list, levels)) ||
        __syncthreads_or(threadIdx.x < table_count &&
                         !lzans_share_out(levels[threadIdx.x], ranges[threadIdx.x]))) {
        args.reject(block);
        return;
    }
    for (uint32_t i = warp_in_block(); i < table_count; i += MODEL_WARPS)
        fill_table(args.tables(block, stream)[i], ranges[i], starts[warp_in_block()]);
}

// A thread block for each section, and a warp for each 32 sequences at a time. The sequences have
// been checked, so the runs between them are just the section's literals.
__global__ void __launch_bounds__(HINT_WARPS *WARP)
    hint_literals(const __grid_constant__ Decoding args, uint32_t sections) {
    uint32_t block = blockIdx.x / sections, number = blockIdx.x % sections;
    if (!args.is_pending(block) || number >= args.progress[block].section_count)
        return;
    const PlacedSection &section = args.sections(block)[number];
    if (!lzans_is_coded(args.preambles[block].modelled, &section.entry, LZSS_LITERALS) ||
        args.model(block, LZSS_LITERALS)->hints.count == 1)
        return;
    const lzss::Sequence *sequences = args.sequences(block) + section.sequences_at;
    uint32_t count = section.entry.counts[LZSS_TOKENS];
    auto end_of = [&](uint32_t taken) {
        return taken ? sequences[taken - 1].match_end : section.plain_at;
    };
    for (uint32_t first = warp_in_block() * WARP; first < count; first += blockDim.x) {
        lzss::Sequence next = sequences[min(first + lane_id(), count - 1)];
        uint32_t covered = end_of(first);
        LiteralHinter hinter = {
            args.literals(block), covered, {covered - from_lane(next.literal_lag, 0)}};
        hinter.add_matches(next.match_start, next.match_end, min(count - first, WARP));
    }
    if (warp_in_block() == 0) {
        uint32_t end = section.plain_at + section.entry.plain_size, covered = end_of(count);
        uint32_t before = section.entry.counts[LZSS_LITERALS] - (end - covered);
        LiteralHinter{args.symbols(block, section, LZSS_LITERALS), covered, {before}}.finish(end);
    }
}

// The lanes of a warp take words from a stream in turn. They hold the next 64 between them, so that
// few steps wait for memory. Past the end it rereads the last bytes, and taken() shows the overrun.
struct WordReader {
    const uint8_t *words;
    uint32_t count;
    uint32_t first = 0, held = load(0) | load(WARP) << LZANS_WORD_BITS;
    WarpCursor used = {0};

    DEVICE_INLINE uint32_t load(uint32_t at) const {
        prefetch(words + min(at + 2 * WARP + lane_id(), count) * LZANS_WORD_SIZE);
        return load16(words + min(at + lane_id(), count) * LZANS_WORD_SIZE);
    }

    DEVICE_INLINE void refill_if(bool is_low, uint32_t &state) {
        uint32_t at = used.take_one_if(is_low), pair = from_lane(held, at);
        if (is_low)
            state = __byte_perm(pair, state, at < WARP ? 0x5410 : 0x5432);
            // As a loop it stays a branch, where the compiler would have every step issue its body.
#pragma unroll 1
        while (used.position >= WARP) {
            used.position -= WARP;
            first += WARP;
            held = held >> LZANS_WORD_BITS | load(first + WARP) << LZANS_WORD_BITS;
        }
    }

    DEVICE_INLINE uint32_t taken() const {
        return first + used.position;
    }
};

struct WarpSpace {
    lzans_stream_header header;
    // The next 32 symbols of each part, and before them their hints' terms of the contexts. The
    // padding puts each part in another bank.
    uint8_t rows[LZANS_MAX_PARTS][WARP + 4];
};

// A lane decodes each part. But the lanes load and store the symbols of one part together, so that
// they touch few lines of memory.
struct StreamDecoder {
    const lzans_model &model;
    const Table *tables;
    WarpSpace &space;
    uint8_t *out; // each symbol takes the place of its hint
    uint32_t count;
    bool has_hints;
    uint32_t parts = space.header.part_count, length = lzans_part_length(count, parts);

    DEVICE_INLINE void load_rows(uint32_t done) const {
        constexpr uint32_t AT_ONCE = 8;
        for (uint32_t first = 0; first < parts; first += AT_ONCE) {
            uint32_t hints[AT_ONCE];
#pragma unroll
            for (uint32_t i = 0; i < AT_ONCE; i++) {
                uint32_t at = (first + i) * length + done + lane_id();
                hints[i] = has_hints && at < count ? out[at] : 0;
            }
#pragma unroll
            for (uint32_t i = 0; i < AT_ONCE; i++)
                space.rows[first + i][lane_id()] =
                    static_cast<uint8_t>(model.hints.of[hints[i]] * model.previous.count);
        }
        __syncwarp();
    }

    DEVICE_INLINE void store_rows(uint32_t done) const {
        __syncwarp();
        uint32_t end = done + lane_id() < length ? count : 0;
        for (uint32_t part = 0, at = done + lane_id(); at < end; part++, at += length)
            out[at] = space.rows[part][lane_id()];
        __syncwarp();
    }

    DEVICE_INLINE bool decode(const uint8_t *bytes, uint32_t size) const {
        uint32_t own = min(length, count - min(lane_id() * length, count));
        uint32_t state = LZANS_LOW_STATE, previous = model.previous.of[0];
        if (lane_id() < parts)
            state = load32(bytes + space.header.size + lane_id() * LZANS_STATE_SIZE);
        WordReader words = {bytes + lzans_words_at(&space.header),
                            lzans_word_count(&space.header, size)};
        uint8_t *row = space.rows[lane_id()];
        for (uint32_t done = 0; done < length && words.taken() <= words.count; done += WARP) {
            load_rows(done);
#pragma unroll 8
            for (uint32_t step = 0; step < WARP; step++) {
                bool is_active = done + step < own;
                uint32_t context = (is_active ? row[step] : 0) + previous;
                uint32_t next = state;
                uint32_t symbol = tables[space.header.tables[context]].take_symbol(next);
                previous = model.previous.of[symbol];
                row[step] = static_cast<uint8_t>(symbol);
                state = is_active ? next : state;
                words.refill_if(is_active && state < LZANS_LOW_STATE, state);
            }
            store_rows(done);
        }
        return !any_lane(state != LZANS_LOW_STATE) && words.taken() == words.count;
    }
};

DEVICE_INLINE bool decode_stream(const Decoding &args, uint32_t block, const PlacedSection &section,
                                 uint32_t stream, const lzans_model &model, const Table *tables,
                                 WarpSpace &space) {
    const uint8_t *bytes =
        in_global(args.blocks.items[block].packed) + lzss::stream_start(section, stream);
    uint32_t size = section.entry.sizes[stream];
    if (any_lane(lane_id() == 0 && !lzans_read_stream_header(&model, bytes, size, &space.header)))
        return false;

    // A stream has room for a hint from each token. If the tokens want another number of symbols
    // than it has, the sequences will show it.
    uint8_t *out = in_global(args.symbols(block, section, stream));
    bool has_hints = stream != LZSS_TOKENS && model.hints.count > 1;
    if (has_hints && stream != LZSS_LITERALS)
        hint_by_tokens(out, args.symbols(block, section, LZSS_TOKENS),
                       section.entry.counts[LZSS_TOKENS], stream);
    __syncwarp();
    StreamDecoder decoder = {model, tables, space, out, section.entry.counts[stream], has_hints};
    return decoder.decode(bytes, size);
}

template <typename Word, typename T>
DEVICE_INLINE void copy_together(T *to, const T *from, uint32_t count) {
#pragma unroll 4
    for (uint32_t i = threadIdx.x; i < count * (sizeof(T) / sizeof(Word)); i += STREAM_WARPS * WARP)
        reinterpret_cast<Word *>(to)[i] = reinterpret_cast<const Word *>(from)[i];
}

// A warp for each section, and for each kind of stream from `last` down; the grid's height says how
// many. The warps of a thread block have the same model, which they keep in shared memory.
__global__ void __launch_bounds__(STREAM_WARPS *WARP)
    expand_modelled(const __grid_constant__ Decoding args, uint32_t last) {
    extern __shared__ Table tables[];
    __shared__ lzans_model model;
    __shared__ WarpSpace spaces[STREAM_WARPS];
    uint32_t block = blockIdx.x % args.blocks.count, stream = last - blockIdx.y;
    uint32_t first = blockIdx.x / args.blocks.count * STREAM_WARPS;
    if (__syncthreads_or(!args.is_pending(block)) || first >= args.progress[block].section_count)
        return;
    uint32_t modelled = args.preambles[block].modelled, number = first + warp_in_block();
    if (!(modelled >> stream & 1))
        return;
    const lzans_model *stored = args.model(block, stream);
    copy_together<uint32_t>(&model, stored, 1);
    copy_together<uint4>(tables, args.tables(block, stream), stored->table_count);
    __syncthreads();
    if (number >= args.progress[block].section_count)
        return;
    const PlacedSection &section = args.sections(block)[number];
    if (lzans_is_coded(modelled, &section.entry, stream) &&
        !decode_stream(args, block, section, stream, model, tables, spaces[warp_in_block()]))
        args.reject(block);
}

void decode_modelled(const Decoding &args, lzss_stream first, lzss_stream last,
                     cudaStream_t stream) {
    constexpr size_t MOST = LZANS_MAX_TABLES * sizeof(Table);
    static_assert(MOST + sizeof(lzans_model) + STREAM_WARPS * sizeof(WarpSpace) <= KIB(64),
                  "every card has enough shared memory");
    cudaFuncSetAttribute(expand_modelled, cudaFuncAttributeMaxDynamicSharedMemorySize, MOST);
    dim3 grid(args.blocks.count * DIVIDE_UP(lzss_max_sections(args.blocks.largest), STREAM_WARPS),
              static_cast<uint32_t>(last - first + 1));
    expand_modelled<<<grid, STREAM_WARPS * WARP,
                      lzans_max_tables(args.blocks.largest) * sizeof(Table), stream>>>(args, last);
}

} // namespace
} // namespace lzans

using namespace lzans;

size_t lzans_gpu_decode_scratch(LaunchLimits limits) {
    Arena measure;
    lay_out(measure, limits);
    return measure.size();
}

uint32_t lzans_gpu_decode_room(const Payload &payload) {
    lzans_header header;
    bool is_valid = lzans_read_header(payload.bytes, payload.size, &header) == STATUS_OK;
    return is_valid ? lzss::room_for(payload, header.directory_at) : 0;
}

void lzans_gpu_decode(Blocks blocks, void *scratch, cudaStream_t stream) {
    Arena arena(scratch);
    Decoding args = lay_out(arena, blocks.limits());
    args.blocks = blocks;
    read_models<<<blocks.count * LZSS_STREAMS, MODEL_WARPS * WARP, 0, stream>>>(args);
    lzss::read_directories(args, stream);
    lzss::decode_streams(args, stream);
    decode_modelled(args, LZSS_TOKENS, LZSS_TOKENS, stream);
    decode_modelled(args, LZSS_RUNS, LZSS_OFFSETS, stream);
    lzss::decode_sequences(args, stream);
    uint32_t sections = lzss_max_sections(blocks.largest);
    hint_literals<<<blocks.count * sections, HINT_WARPS * WARP, 0, stream>>>(args, sections);
    decode_modelled(args, LZSS_LITERALS, LZSS_LITERALS, stream);
    lzss::build_output(args, stream);
}
