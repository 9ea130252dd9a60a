// The lzss decoder on the GPU: lays out its memory, reads the directories, and runs its stages.
#include "cuda/lzss/lzss.cuh"

#include "cuda/lzss/decoder.cuh"

namespace lzss {
namespace {

constexpr __host__ __device__ size_t room_size(size_t sequences, size_t literals) {
    return ROUND_UP((sequences + 1) * sizeof(Sequence) + 2 * sequences + literals, 16);
}
static_assert(room_size(BLOCK_SIZE_MAX / LZSS_MIN_MATCH, 0) <= room_limit(BLOCK_SIZE_MAX),
              "the shortest matches take the most room");

DEVICE_INLINE bool read_directory(const Decoding &args, uint32_t block) {
    const DeviceBlock &item = args.blocks.items[block];
    uint32_t entries_at = args.preamble(block).size + LZSS_COUNT_SIZE;
    uint32_t count = load16(item.packed + entries_at - LZSS_COUNT_SIZE);
    WarpCursor packed = {entries_at + count * LZSS_ENTRY_SIZE};
    if (packed.position > item.packed_size || count > lzss_max_sections(item.plain_size))
        return false;
    WarpCursor plain = {0}, literals = {0}, sequences = {0};
    for (uint32_t first = 0; first < count; first += WARP) {
        uint32_t number = first + lane_id();
        lzss_entry entry = {};
        if (number < count)
            entry = lzss_read_entry(item.packed + entries_at + number * LZSS_ENTRY_SIZE);
        uint64_t size = lzss_section_size(&entry);
        // Each size is bounded first, so that the sums below cannot overflow.
        if (any_lane(number < count && (!lzss_entry_is_valid(&entry) || size > item.packed_size ||
                                        entry.plain_size > item.plain_size)))
            return false;
        PlacedSection section = {
            entry, packed.take(static_cast<uint32_t>(size)), plain.take(entry.plain_size),
            literals.take(entry.counts[LZSS_LITERALS]), sequences.take(entry.counts[LZSS_TOKENS])};
        if (packed.position > item.packed_size || plain.position > item.plain_size)
            return false;
        if (number < count)
            args.sections(block)[number] = section;
    }
    if (room_size(sequences.position, literals.position) > item.room_size)
        return false;
    if (lane_id() == 0) {
        args.progress[block] = {count, sequences.position, 0};
        args.sequences(block)[sequences.position] = {item.plain_size, item.plain_size, 0,
                                                     item.plain_size - literals.position};
    }
    return packed.position == item.packed_size && plain.position == item.plain_size;
}

// A warp for each block, and a lane for each entry.
__global__ void read_entries(Decoding args) {
    if (blockIdx.x == 0 && lane_id() == 0)
        *args.tickets_taken = 0;
    if (args.is_pending(blockIdx.x) && !read_directory(args, blockIdx.x))
        args.reject(blockIdx.x);
}

} // namespace

Decoding lay_out_decoding(Arena &arena, codec_id codec, LaunchLimits limits) {
    auto one_for_each = [=](uint32_t bytes) {
        return Decoding::share_at(limits.plain_extent, limits.blocks, bytes);
    };
    Decoding args = {};
    args.codec = codec;
    args.progress = arena.take<BlockProgress>(limits.blocks);
    args.tickets_taken = arena.take<uint32_t>(1);
    args.section_list = arena.take<PlacedSection>(one_for_each(LZSS_BYTES_PER_SECTION));
    args.rooms = arena.take<uint8_t>(limits.room_extent);
    args.tile_list = arena.take<uint32_t>(one_for_each(TILE));
    return args;
}

// The kernel refuses any directory that is cut short here, or that asks for more than the limit.
uint32_t room_for(const Payload &payload, uint32_t directory_at) {
    size_t sequences = 0, literals = 0, at = size_t{directory_at} + LZSS_COUNT_SIZE;
    uint32_t count = at <= payload.size ? load16(payload.bytes + directory_at) : 0;
    for (; count > 0 && at + LZSS_ENTRY_SIZE <= payload.size; count--, at += LZSS_ENTRY_SIZE) {
        lzss_entry entry = lzss_read_entry(payload.bytes + at);
        sequences += entry.counts[LZSS_TOKENS];
        literals += entry.counts[LZSS_LITERALS];
    }
    return static_cast<uint32_t>(
        MIN(room_size(sequences, literals), room_limit(payload.plain_size)));
}

void read_directories(const Decoding &args, cudaStream_t stream) {
    read_entries<<<args.blocks.count, WARP, 0, stream>>>(args);
}

} // namespace lzss

using namespace lzss;

size_t lzss_gpu_decode_scratch(LaunchLimits limits) {
    Arena measure;
    lay_out_decoding(measure, CODEC_LZSS, limits);
    return measure.size();
}

uint32_t lzss_gpu_decode_room(const Payload &payload) {
    return room_for(payload, 0);
}

void lzss_gpu_decode(Blocks blocks, void *scratch, cudaStream_t stream) {
    Arena arena(scratch);
    Decoding args = lay_out_decoding(arena, CODEC_LZSS, blocks.limits());
    args.blocks = blocks;
    read_directories(args, stream);
    decode_streams(args, stream);
    decode_sequences(args, stream);
    build_output(args, stream);
}
