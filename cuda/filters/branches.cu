// The branch filter's kernels: choosing each block's map, applying the filter, and undoing it.
//
// The scan of a tile is serial, so a lane takes each tile, and a warp takes each region. Grids have
// a thread block for each region that the largest block has.
#include "cuda/filters/filters.cuh"

#include "cuda/memory.cuh"

namespace filters {
namespace {

constexpr uint32_t COPY_THREADS = 256;
static_assert(BRANCH_REGION == WARP * BRANCH_TILE, "a lane for each tile");
static_assert(size_t{BRANCH_GROUP} <= CODEC_READ_SLACK, "a scan reads the whole of the last group");

struct Choosing {
    const BranchChoice *list;
    uint32_t *tables; // `table_words` for each block
    uint32_t regions;
    size_t table_words;
};

DEVICE_INLINE uint32_t tile_start(uint32_t regions) {
    return blockIdx.x % regions * BRANCH_REGION + lane_id() * BRANCH_TILE;
}

// Step 1 of branch_choice.h. blockIdx.y is 0 for x86 code, and 1 for ARM code.
__global__ void note_branches(const __grid_constant__ Choosing args) {
    uint32_t block = blockIdx.x / args.regions, start = tile_start(args.regions);
    const BranchChoice &item = args.list[block];
    if (start < item.size)
        branch_note_tile(in_global(item.plain), item.size, start,
                         blockIdx.y == 0 ? BRANCHES_X86 : BRANCHES_ANY_ARM,
                         args.tables + block * args.table_words);
}

DEVICE_INLINE int32_t signed_warp_sum(int32_t value) {
    return static_cast<int32_t>(warp_sum(static_cast<uint32_t>(value)));
}

__global__ void vote_on_kinds(const __grid_constant__ Choosing args) {
    uint32_t block = blockIdx.x / args.regions, region = blockIdx.x % args.regions;
    uint32_t start = tile_start(args.regions);
    BranchChoice item = args.list[block];
    if (region >= branch_map_size(item.size))
        return;
    const uint8_t *plain = in_global(item.plain);
    const uint32_t *table = args.tables + block * args.table_words;
    branch_votes votes[BRANCH_KINDS] = {};
    if (start < item.size) {
        branch_vote_tile(plain, item.size, start, BRANCHES_X86, table, votes);
        branch_vote_tile(plain, item.size, start, BRANCHES_ANY_ARM, table, votes);
    }
    for (branch_votes &own : votes)
        own = {signed_warp_sum(own.branches), signed_warp_sum(own.gain),
               signed_warp_sum(own.as_they_are)};
    if (lane_id() != 0)
        return;
    uint32_t kind = branch_best_kind(votes);
    item.map[region] = static_cast<uint8_t>(kind);
    atomicAdd(&item.total->branches, votes[kind].branches);
    atomicAdd(&item.total->gain, votes[kind].gain);
    atomicAdd(&item.total->as_they_are, votes[kind].as_they_are);
}

__global__ void copy_regions(const Conversion *list, uint32_t regions) {
    Conversion block = list[blockIdx.x / regions];
    uint32_t at = blockIdx.x % regions * BRANCH_REGION;
    if (at < block.size)
        copy_bytes(in_global(block.to) + at, in_global(block.from) + at,
                   min(block.size - at, uint32_t{BRANCH_REGION}), threadIdx.x, COPY_THREADS);
}

__global__ void convert_tiles(const Conversion *list, uint32_t regions, bool undo) {
    Conversion block = list[blockIdx.x / regions];
    uint32_t start = tile_start(regions);
    if (start < block.size)
        branch_convert_tile(in_global(block.to), block.size, start,
                            block.map[start / BRANCH_REGION], undo);
}

} // namespace

size_t choose_branches_scratch(size_t block_count, size_t block_size) {
    return block_count * branch_table_words(static_cast<uint32_t>(block_size)) * sizeof(uint32_t);
}

void choose_branches(const BranchChoice *list, uint32_t count, uint32_t largest, void *scratch,
                     cudaStream_t stream) {
    Choosing args = {list, static_cast<uint32_t *>(scratch), branch_map_size(largest),
                     branch_table_words(largest)};
    cudaMemsetAsync(scratch, 0, choose_branches_scratch(count, largest), stream);
    note_branches<<<dim3(count * args.regions, 2), WARP, 0, stream>>>(args);
    vote_on_kinds<<<count * args.regions, WARP, 0, stream>>>(args);
}

void convert_branches(const Conversion *list, uint32_t count, uint32_t largest, bool undo,
                      cudaStream_t stream) {
    uint32_t regions = branch_map_size(largest);
    copy_regions<<<count * regions, COPY_THREADS, 0, stream>>>(list, regions);
    convert_tiles<<<count * regions, WARP, 0, stream>>>(list, regions, undo);
}

} // namespace filters
