// The lzans encoder on the GPU. It runs the stages of the lzss encoder, and then recodes each kind
// of stream for which a model pays, by the steps of codecs/lzans/model.h.
#include "cuda/lzans/lzans.cuh"

#include "codecs/lzans/model.h"
#include "cuda/lzans/hints.cuh"
#include "cuda/lzss/encoder.cuh"
#include "cuda/lzss/lzss.cuh"

namespace lzans {
namespace {

using match::Section;

constexpr uint32_t WARPS = 2, TEAM = 1024, SMALL_TEAM = 256;
// A section has up to 32 histograms, and most sections have several segments.
constexpr uint32_t VISITORS = 128, SEGMENTS_FOR_VISITORS = 8;
// Making a model takes half a MiB however small the block is, so blocks take turns.
constexpr uint32_t BLOCKS_AT_ONCE = 16;
constexpr uint32_t OWN_PIECES = 1 + LZSS_STREAMS; // the first byte, and the models

// In a segment's four bytes for each position, the coded streams and the tokens' hints take at most
// eight for five.
static_assert(SEGMENT_SIZE * 8 / 5 + 256 + LZANS_SECTION_CONTEXTS * sizeof(histogram) <=
                  4 * SEGMENT_SIZE,
              "a section's histograms fit behind them");

// A unit is one kind of stream in one block.
struct Encoding : lzss::Encoding {
    uint8_t *first_bytes; // for each block
    uint8_t *models;      // for each unit
    uint32_t *model_sizes;
    // These are for the units whose turn it is, which are counted from `first_block`.
    uint32_t first_block;
    lzans_workspace *workspaces;
    lzans_source *sources;
    cluster_member *members;

    DEVICE_INLINE uint32_t section_count(uint32_t block) const {
        return states[block].section_count;
    }
    DEVICE_INLINE uint32_t block_of(uint32_t unit) const {
        return first_block + unit / LZSS_STREAMS;
    }
    DEVICE_INLINE size_t in_launch(uint32_t unit) const {
        return size_t{first_block} * LZSS_STREAMS + unit;
    }
    // It has no sources if the block can have no model.
    DEVICE_INLINE lzans_training training(uint32_t unit) const {
        uint32_t max_tables = lzans_max_tables(blocks.items[block_of(unit)].plain_size);
        return {unit % LZSS_STREAMS,
                max_tables,
                max_tables > 0 ? section_count(block_of(unit)) : 0,
                sources + size_t{unit} * segments,
                members + size_t{unit} * segments * LZANS_MAX_CONTEXTS,
                workspaces + unit};
    }

    // The literals' hints are made while `work` still holds the matches, so they go to the end of
    // the section's part of `lookup`. A literal then takes two bytes of its four there.
    DEVICE_INLINE uint8_t *hints(uint32_t block, uint32_t number, uint32_t stream) const {
        const Section &section = sections_of(block)[number];
        if (stream == LZSS_LITERALS)
            return reinterpret_cast<uint8_t *>(lookup_of(block) +
                                               section.end_segment * SEGMENT_SIZE) -
                   section.literal_count;
        if (stream == LZSS_TOKENS)
            return nullptr;
        return coded(block, number, LZSS_STREAMS) +
               (coded(block, number, stream) - coded(block, number, LZSS_RUNS));
    }
    DEVICE_INLINE histogram *histograms(uint32_t block, uint32_t number, uint32_t stream) const {
        auto *start = reinterpret_cast<histogram *>(
            work_of(block) + sections_of(block)[number].end_segment * SEGMENT_SIZE);
        for (uint32_t i = 0; i <= stream; i++)
            start -= lzans_class_limits_of(i).previous * lzans_class_limits_of(i).hints;
        return start;
    }
};

void lay_out_training(Arena &arena, Encoding &encoding, size_t block_count, size_t block_size) {
    size_t units = MIN(block_count, BLOCKS_AT_ONCE) * LZSS_STREAMS;
    size_t sources = units * DIVIDE_UP(block_size, SEGMENT_SIZE);
    encoding.workspaces = arena.take<lzans_workspace>(units);
    encoding.sources = arena.take<lzans_source>(sources);
    encoding.members = arena.take<cluster_member>(sources * LZANS_MAX_CONTEXTS);
}

Encoding lay_out(Arena &arena, size_t block_count, size_t block_size, const encode_params &params) {
    Encoding encoding = {};
    Arena measure;
    lay_out_training(measure, encoding, block_count, block_size);
    static_cast<lzss::Encoding &>(encoding) =
        lzss::lay_out_encoding(arena, CODEC_LZANS, block_count, block_size, params, measure.size());
    Arena spare(encoding.spare);
    lay_out_training(spare, encoding, block_count, block_size);
    encoding.first_bytes = arena.take<uint8_t>(block_count);
    encoding.models = arena.take<uint8_t>(block_count * LZSS_STREAMS * LZANS_MODEL_ROOM);
    encoding.model_sizes = arena.take<uint32_t>(block_count * LZSS_STREAMS);
    return encoding;
}

// A warp for each section.
__global__ void hint_literals(const __grid_constant__ Encoding encoding) {
    uint32_t block = warp_in_grid() / encoding.segments,
             number = warp_in_grid() % encoding.segments;
    if (block >= encoding.blocks.count || number >= encoding.section_count(block))
        return;
    const Section &section = encoding.sections_of(block)[number];
    LiteralHinter hinter = {encoding.hints(block, number, LZSS_LITERALS), section.begin};
    match::for_each_match(encoding, block, section, [&](match::Match next, uint32_t count) {
        hinter.add_matches(next.start, next.end, count);
    });
    hinter.finish(section.begin + section.plain_size);
}

// A warp for each section of each unit.
__global__ void list_sources(const __grid_constant__ Encoding encoding) {
    uint32_t unit = blockIdx.y, number = warp_in_grid();
    if (number >= encoding.training(unit).source_count)
        return;
    uint32_t block = encoding.block_of(unit), stream = unit % LZSS_STREAMS;
    const Section &section = encoding.sections_of(block)[number];
    const lzss_entry &entry = encoding.entry(block, number);
    uint8_t *hints = encoding.hints(block, number, stream);
    if (stream > LZSS_TOKENS)
        hint_by_tokens(hints, encoding.symbols(block, section, LZSS_TOKENS),
                       entry.counts[LZSS_TOKENS], stream);
    if (lane_id() == 0)
        encoding.sources[size_t{unit} * encoding.segments + number] = {
            encoding.symbols(block, section, stream), hints, entry.counts[stream],
            entry.sizes[stream], encoding.histograms(block, number, stream)};
}

// A team for each unit.
__global__ void __launch_bounds__(TEAM) choose_classes(const __grid_constant__ Encoding encoding) {
    lzans_training training = encoding.training(blockIdx.x);
    if (training.source_count == 0)
        return;
    lzans_choose_classes(&training);
    cluster_start(&training.work->clusters);
}

// A team for each section of each unit.
__global__ void __launch_bounds__(SMALL_TEAM)
    count_symbols(const __grid_constant__ Encoding encoding) {
    lzans_training training = encoding.training(blockIdx.y);
    if (blockIdx.x < training.source_count)
        lzans_count(&training, blockIdx.x);
}

// A row of the grid for each unit, whose threads take its histograms in turn.
__global__ void __launch_bounds__(VISITORS)
    visit_members(const __grid_constant__ Encoding encoding) {
    lzans_training training = encoding.training(blockIdx.y);
    if (training.source_count == 0 || training.work->clusters.is_done)
        return;
    uint32_t count = lzans_member_count(&training);
    for (uint32_t i = blockIdx.x * VISITORS + threadIdx.x; i < count; i += gridDim.x * VISITORS)
        cluster_visit(&training.work->clusters, training.members, i);
}

// A team for each unit.
__global__ void __launch_bounds__(SMALL_TEAM) end_round(const __grid_constant__ Encoding encoding) {
    lzans_training training = encoding.training(blockIdx.x);
    if (training.source_count > 0 && !training.work->clusters.is_done)
        cluster_end_round(&training.work->clusters, training.members, lzans_table_goal(&training));
}

// A team for each unit.
__global__ void __launch_bounds__(WARP) make_tables(const __grid_constant__ Encoding encoding) {
    lzans_training training = encoding.training(blockIdx.x);
    size_t unit = encoding.in_launch(blockIdx.x);
    uint32_t size = 0;
    if (training.source_count > 0)
        size = lzans_make_tables(&training, encoding.models + unit * LZANS_MODEL_ROOM);
    if (team_leads())
        encoding.model_sizes[unit] = size;
}

// A lane for each part. The words are written backwards, and end where the stream's `room` does.
// Returns how many there are, which may pass the `limit`.
DEVICE_INLINE int32_t put_parts(const lzans_workspace &work, const lzans_source &source,
                                const lzans_stream_header &header, int32_t limit, uint8_t *room,
                                uint32_t &state) {
    uint32_t length = lzans_part_length(source.count, header.part_count);
    int32_t words = 0;
    for (uint32_t step = length; step-- > 0;) {
        uint32_t at = lane_id() * length + step;
        bool is_active = at < source.count;
        lzans_range range = {0, LZANS_SLOTS};
        if (is_active)
            range =
                work.ranges[header.tables[lzans_context_at(&work.model, &source, at, step == 0)]]
                           [source.symbols[at]];
        bool is_full = lzans_state_is_full(state, range);
        uint32_t full = lanes_where(is_full);
        words += static_cast<int32_t>(count_bits(full));
        if (words > limit)
            break;
        if (is_full) {
            uint32_t from_end = static_cast<uint32_t>(words) - count_bits(full & lanes_below());
            store16(room + source.count - from_end * LZANS_WORD_SIZE, static_cast<uint16_t>(state));
            state >>= LZANS_WORD_BITS;
        }
        state = lzans_put_symbol(state, range); // an idle lane's range leaves it as it is
    }
    return words;
}

// `to` is below `from`, and the two may overlap.
DEVICE_INLINE void move_down(uint8_t *to, const uint8_t *from, uint32_t size) {
    for (uint32_t first = 0; first < size; first += WARP) {
        uint32_t at = first + lane_id();
        __syncwarp();
        uint8_t byte = at < size ? from[at] : 0;
        __syncwarp();
        if (at < size)
            to[at] = byte;
    }
}

// A warp for each section of each unit writes over the stream's Huffman code.
__global__ void __launch_bounds__(WARPS *WARP)
    recode_streams(const __grid_constant__ Encoding encoding) {
    __shared__ lzans_stream_header headers[WARPS];
    uint32_t unit = blockIdx.y, number = warp_in_grid(), block = encoding.block_of(unit);
    lzans_training training = encoding.training(unit);
    if (number >= training.source_count || encoding.model_sizes[encoding.in_launch(unit)] == 0)
        return;
    lzans_source source = training.sources[number];
    if (!lzans_is_modelled(&source))
        return;
    lzans_stream_header &header = headers[warp_in_block()];
    if (lane_id() == 0)
        header = lzans_header_of(&training, number);
    __syncwarp();

    uint8_t *room = encoding.coded(block, number, training.stream);
    uint32_t state = LZANS_LOW_STATE, size = source.count;
    int32_t limit = lzans_word_limit(&header, source.count);
    int32_t words = put_parts(*training.work, source, header, limit, room, state);
    if (words <= limit) {
        uint32_t words_size = static_cast<uint32_t>(words) * LZANS_WORD_SIZE;
        size = lzans_words_at(&header) + words_size;
        move_down(room + lzans_words_at(&header), room + source.count - words_size, words_size);
        if (lane_id() < header.part_count)
            store32(room + header.size + lane_id() * LZANS_STATE_SIZE, state);
        if (lane_id() == 0)
            lzans_write_stream_header(&training.work->model, &header, room);
    }
    if (lane_id() == 0)
        encoding.entry(block, number).sizes[training.stream] = size;
}

// A warp for each block, and a lane for each kind of stream.
__global__ void list_models(const __grid_constant__ Encoding encoding, Piece *pieces,
                            uint32_t pieces_per_block) {
    uint32_t block = blockIdx.x, stream = lane_id();
    size_t unit = size_t{block} * LZSS_STREAMS + stream;
    uint32_t size = stream < LZSS_STREAMS ? encoding.model_sizes[unit] : 0;
    uint32_t modelled = lanes_where(size > 0);
    pieces += size_t{block} * pieces_per_block;
    if (stream < LZSS_STREAMS)
        pieces[1 + stream] = {encoding.models + unit * LZANS_MODEL_ROOM, size, 0};
    if (stream == 0) {
        encoding.first_bytes[block] = static_cast<uint8_t>(modelled);
        pieces[0] = {encoding.first_bytes + block, 1, 0};
    }
}

void recode_blocks(const Encoding &encoding, uint32_t block_count, cudaStream_t stream) {
    uint32_t units = block_count * LZSS_STREAMS;
    dim3 warps(DIVIDE_UP(encoding.segments, WARPS), units), teams(encoding.segments, units);
    list_sources<<<warps, WARPS * WARP, 0, stream>>>(encoding);
    choose_classes<<<units, TEAM, 0, stream>>>(encoding);
    count_symbols<<<teams, SMALL_TEAM, 0, stream>>>(encoding);
    // The host cannot see when the clusters have settled, so the last rounds may do nothing.
    uint32_t max_tables = lzans_max_tables(encoding.blocks.largest);
    dim3 visitors(DIVIDE_UP(encoding.segments, SEGMENTS_FOR_VISITORS), units);
    for (uint32_t left = max_tables ? cluster_max_rounds(max_tables) : 0; left > 0; left--) {
        visit_members<<<visitors, VISITORS, 0, stream>>>(encoding);
        end_round<<<units, SMALL_TEAM, 0, stream>>>(encoding);
    }
    make_tables<<<units, WARP, 0, stream>>>(encoding);
    recode_streams<<<warps, WARPS * WARP, 0, stream>>>(encoding);
}

} // namespace
} // namespace lzans

using namespace lzans;

uint32_t lzans_gpu_pieces(size_t block_size) {
    return OWN_PIECES + lzss_gpu_pieces(block_size);
}

size_t lzans_gpu_encode_scratch(LaunchLimits limits, const encode_params &params) {
    Arena measure;
    lay_out(measure, limits.blocks, limits.block_size, params);
    return measure.size();
}

void lzans_gpu_encode(Blocks blocks, const encode_params &params, Piece *pieces, void *scratch,
                      cudaStream_t stream) {
    Arena arena(scratch);
    Encoding encoding = lay_out(arena, blocks.count, blocks.largest, params);
    encoding.blocks = blocks;
    lzss::find_sections(encoding, stream);
    lzss::make_symbols(encoding, stream);
    hint_literals<<<DIVIDE_UP(blocks.count * encoding.segments, WARPS), WARPS * WARP, 0, stream>>>(
        encoding);
    lzss::code_streams(encoding, stream);
    for (; encoding.first_block < blocks.count; encoding.first_block += BLOCKS_AT_ONCE)
        recode_blocks(encoding, MIN(blocks.count - encoding.first_block, BLOCKS_AT_ONCE), stream);
    lzss::list_sections(encoding, pieces, OWN_PIECES, stream);
    list_models<<<blocks.count, WARP, 0, stream>>>(encoding, pieces,
                                                   lzans_gpu_pieces(blocks.largest));
}
