// The lzans decoder on the GPU. It runs the stages of the lzss decoder, and between them decodes
// each modelled stream as soon as its hints are known.
#include "cuda/lzans/lzans.cuh"

#include "cuda/lzans/hints.cuh"
#include "cuda/lzss/decoder.cuh"

namespace lzans {
namespace {

using lzss::PlacedSection;

constexpr uint32_t MODEL_WARPS = 16, STREAM_WARPS = 2;

// Models and tables are shared out among the blocks in proportion to their plain bytes. A block
// that is too small for a share may have no model.
struct Decoding : lzss::Decoding {
    lzss::Preamble *preamble_list;
    lzans_model *model_lists[LZSS_STREAMS];
    lzans_table *table_lists[LZSS_STREAMS];

    DEVICE_INLINE lzans_model *model(uint32_t block, uint32_t stream) const {
        return model_lists[stream] + blocks.plain_at(block) / LZANS_BYTES_PER_TABLE;
    }
    DEVICE_INLINE lzans_table *tables(uint32_t block, uint32_t stream) const {
        return table_lists[stream] + blocks.plain_at(block) / LZANS_BYTES_PER_TABLE;
    }
};

Decoding lay_out(Arena &arena, size_t block_count, size_t plain_extent) {
    Decoding args = {
        lzss::lay_out_decoding(arena, CODEC_LZANS, block_count, plain_extent), {}, {}, {}};
    args.preambles = args.preamble_list = arena.take<lzss::Preamble>(block_count);
    for (uint32_t i = 0; i < LZSS_STREAMS; i++) {
        args.model_lists[i] = arena.take<lzans_model>(plain_extent / LZANS_BYTES_PER_TABLE);
        args.table_lists[i] = arena.take<lzans_table>(plain_extent / LZANS_BYTES_PER_TABLE);
    }
    return args;
}

// One thread runs the code that the CPU runs. Returns how many tables there are to build.
DEVICE_INLINE uint32_t read_model(const Decoding &args, uint32_t block, uint32_t stream,
                                  uint8_t (*levels)[LZANS_SYMBOLS]) {
    DeviceBlock &item = args.blocks.items[block];
    lzans_header header;
    status result = lzans_read_header(item.packed, item.packed_size, &header);
    if (result != STATUS_OK) {
        item.result = result;
        return 0;
    }
    if (stream == 0)
        args.preamble_list[block] = {header.directory_at, header.modelled};
    if (header.model_sizes[stream] == 0)
        return 0;
    uint32_t max_tables = lzans_max_tables(item.plain_size);
    lzans_model *model = args.model(block, stream);
    if (max_tables > 0 && lzans_read_model(in_global(item.packed) + header.model_at[stream],
                                           header.model_sizes[stream], max_tables, model, levels))
        return model->table_count;
    args.reject(block);
    return 0;
}

DEVICE_INLINE void fill_owners(lzans_table &table) {
    for (uint32_t first = 0; first < LZANS_SYMBOLS; first += WARP) {
        lzans_range range = table.ranges[first + lane_id()];
        for (uint32_t rest = lanes_where(range.share > 0); rest; rest &= rest - 1) {
            uint32_t owner = lowest_bit(rest);
            uint32_t slot = from_lane<uint32_t>(range.first, owner);
            uint32_t share = from_lane<uint32_t>(range.share, owner);
            for (uint32_t i = lane_id(); i < share; i += WARP)
                table.owners[slot + i] = static_cast<uint8_t>(first + owner);
        }
    }
}

// A thread block for each model that a block could have. Then a thread shares out each table's
// slots, and a warp fills them in.
__global__ void __launch_bounds__(MODEL_WARPS *WARP)
    read_models(const __grid_constant__ Decoding args) {
    __shared__ uint8_t levels[LZANS_MAX_TABLES][LZANS_SYMBOLS];
    __shared__ uint32_t table_count;
    uint32_t block = blockIdx.x / LZSS_STREAMS, stream = blockIdx.x % LZSS_STREAMS;
    if (args.blocks.items[block].codec != CODEC_LZANS)
        return;
    if (threadIdx.x == 0)
        table_count = read_model(args, block, stream, levels);
    __syncthreads();
    lzans_table *tables = args.tables(block, stream);
    if (__syncthreads_or(threadIdx.x < table_count &&
                         !lzans_share_out(levels[threadIdx.x], tables[threadIdx.x].ranges))) {
        args.reject(block);
        return;
    }
    for (uint32_t i = warp_in_block(); i < table_count; i += MODEL_WARPS)
        fill_owners(tables[i]);
}

// The sequences have been checked, so the runs between them are just the section's literals.
DEVICE_INLINE void hint_literals(const Decoding &args, uint32_t block,
                                 const PlacedSection &section) {
    LiteralHinter hinter = {args.symbols(block, section, LZSS_LITERALS), section.plain_at};
    const lzss::Sequence *sequences = args.sequences(block) + section.sequences_at;
    uint32_t count = section.entry.counts[LZSS_TOKENS];
    for (uint32_t first = 0; first < count; first += WARP) {
        lzss::Sequence next = sequences[min(first + lane_id(), count - 1)];
        prefetch(sequences + min(first + WARP + lane_id(), count - 1));
        hinter.add_matches(next.match_start, next.match_end, min(count - first, WARP));
    }
    hinter.finish(section.plain_at + section.entry.plain_size);
}

struct Workspace {
    lzans_model model;
    lzans_stream_header header;
};

// A lane for each part. The lanes take their words in turn from the one list. Each symbol takes the
// place of its hint in `out`.
DEVICE_INLINE bool decode_parts(const Workspace &space, const lzans_table *__restrict__ tables,
                                const uint8_t *__restrict__ bytes, uint32_t size, uint8_t *out,
                                uint32_t count, bool has_hints) {
    uint32_t parts = space.header.part_count, length = lzans_part_length(count, parts);
    uint32_t first = min(lane_id() * length, count), own = min(length, count - first);
    uint32_t state = LZANS_LOW_STATE, symbol = 0;
    if (lane_id() < parts)
        state = load32(bytes + space.header.size + lane_id() * LZANS_STATE_SIZE);
    const uint8_t *words = bytes + lzans_words_at(&space.header);
    uint32_t word_count = lzans_word_count(&space.header, size);
    WarpCursor taken = {0};
    out += first;
    // Each hint is loaded a step early, so that no step waits for it.
    uint32_t next_hint = has_hints && own > 0 ? out[0] : 0;
    for (uint32_t step = 0; step < length && taken.position <= word_count; step++) {
        uint32_t hint = next_hint;
        next_hint = has_hints && step + 1 < own ? out[step + 1] : 0;
        prefetch(words + min(taken.position + WARP, word_count) * LZANS_WORD_SIZE);
        if (step < own) {
            uint32_t table = space.header.tables[lzans_context(&space.model, symbol, hint)];
            symbol = lzans_take_symbol(tables + table, &state);
            out[step] = static_cast<uint8_t>(symbol);
        }
        bool is_low = step < own && state < LZANS_LOW_STATE;
        uint32_t word = taken.take_one_if(is_low);
        if (is_low)
            state = state << LZANS_WORD_BITS | load16(words + word * LZANS_WORD_SIZE);
    }
    return !any_lane(state != LZANS_LOW_STATE) && taken.position == word_count;
}

DEVICE_INLINE bool decode_stream(const Decoding &args, uint32_t block, const PlacedSection &section,
                                 uint32_t stream, Workspace &space) {
    const auto *model = reinterpret_cast<const uint32_t *>(args.model(block, stream));
    for (uint32_t i = lane_id(); i < sizeof space.model / sizeof *model; i += WARP)
        reinterpret_cast<uint32_t *>(&space.model)[i] = model[i];
    __syncwarp();
    const uint8_t *bytes =
        in_global(args.blocks.items[block].packed) + lzss::stream_start(section, stream);
    uint32_t size = section.entry.sizes[stream];
    if (any_lane(lane_id() == 0 &&
                 !lzans_read_stream_header(&space.model, bytes, size, &space.header)))
        return false;

    // A stream has room for a hint from each token. If the tokens want another number of symbols
    // than it has, the sequences will show it.
    uint8_t *out = in_global(args.symbols(block, section, stream));
    bool has_hints = stream != LZSS_TOKENS && space.model.hints.count > 1;
    if (has_hints && stream == LZSS_LITERALS)
        hint_literals(args, block, section);
    else if (has_hints)
        hint_by_tokens(out, args.symbols(block, section, LZSS_TOKENS),
                       section.entry.counts[LZSS_TOKENS], stream);
    __syncwarp();
    return decode_parts(space, in_global(args.tables(block, stream)), bytes, size, out,
                        section.entry.counts[stream], has_hints);
}

// A warp for each section, and for each kind of stream from `first` on; the grid's height says how
// many.
__global__ void __launch_bounds__(STREAM_WARPS *WARP)
    expand_modelled(const __grid_constant__ Decoding args, uint32_t sections, uint32_t first) {
    __shared__ Workspace spaces[STREAM_WARPS];
    uint32_t block = warp_in_grid() / sections, number = warp_in_grid() % sections;
    if (block >= args.blocks.count || any_lane(!args.is_pending(block)) ||
        number >= args.progress[block].section_count)
        return;
    const PlacedSection &section = args.sections(block)[number];
    uint32_t stream = first + blockIdx.y;
    if (lzans_is_coded(args.preambles[block].modelled, &section.entry, stream) &&
        !decode_stream(args, block, section, stream, spaces[warp_in_block()]))
        args.reject(block);
}

void decode_modelled(const Decoding &args, lzss_stream first, lzss_stream last,
                     cudaStream_t stream) {
    uint32_t sections = lzss_max_sections(args.blocks.largest);
    dim3 grid(DIVIDE_UP(args.blocks.count * sections, STREAM_WARPS),
              static_cast<uint32_t>(last - first + 1));
    expand_modelled<<<grid, STREAM_WARPS * WARP, 0, stream>>>(args, sections, first);
}

} // namespace
} // namespace lzans

using namespace lzans;

size_t lzans_gpu_decode_scratch(LaunchLimits limits) {
    Arena measure;
    lay_out(measure, limits.blocks, limits.plain_extent);
    return measure.size();
}

void lzans_gpu_decode(Blocks blocks, void *scratch, cudaStream_t stream) {
    Arena arena(scratch);
    Decoding args = lay_out(arena, blocks.count, blocks.plain_extent);
    args.blocks = blocks;
    read_models<<<blocks.count * LZSS_STREAMS, MODEL_WARPS * WARP, 0, stream>>>(args);
    lzss::read_directories(args, stream);
    lzss::decode_streams(args, stream);
    decode_modelled(args, LZSS_TOKENS, LZSS_TOKENS, stream);
    decode_modelled(args, LZSS_RUNS, LZSS_OFFSETS, stream);
    lzss::decode_sequences(args, stream);
    decode_modelled(args, LZSS_LITERALS, LZSS_LITERALS, stream);
    lzss::build_output(args, stream);
}
