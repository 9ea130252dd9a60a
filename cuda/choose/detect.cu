// Runs the detector's shared code, with a thread block as the team.
#include "cuda/choose/detect.cuh"

#include "cuda/failure.cuh"
#include "cuda/memory.cuh"

namespace {

using Request = GpuDetector::Request;

// A thread takes each lag. Stretches are few and everything waits for them, so they get the largest
// teams.
constexpr uint32_t TILE_THREADS = SHORT_LAG_MAX, STRETCH_THREADS = RECORD_SIZE_MAX;

// A thread block for each tile of each block.
__global__ void __launch_bounds__(TILE_THREADS)
    label_tiles(Blocks blocks, uint32_t tiles_in_grid, tile_label *labels, size_t labels_each) {
    __shared__ tile_workspace work;
    uint32_t block = blockIdx.x / tiles_in_grid, tile = blockIdx.x % tiles_in_grid;
    const DeviceBlock &item = blocks.items[block];
    if (tile >= tile_count(item.plain_size))
        return;
    tile_label label = label_tile(in_global(item.plain) + tile * TILE_SIZE, &work);
    if (team_leads())
        labels[block * labels_each + tile] = label;
}

// A thread block for each request.
__global__ void __launch_bounds__(STRETCH_THREADS)
    describe_stretches(Request *requests, description given) {
    __shared__ describe_workspace work;
    Request &own = requests[blockIdx.x];
    description content = describe(in_global(own.bytes), own.size, &given, &work);
    if (team_leads())
        own.content = content;
}

// A thread block for each request, whose description is known.
__global__ void __launch_bounds__(STRETCH_THREADS) find_all_margins(Request *requests) {
    __shared__ edge_workspace work;
    Request &own = requests[blockIdx.x];
    description whole = own.content;
    margins around = find_margins(in_global(own.bytes), own.size, &whole, &work);
    if (team_leads())
        own.around = around;
}

// A thread block for each request.
__global__ void __launch_bounds__(STRETCH_THREADS) find_edges(Request *requests) {
    __shared__ edge_workspace work;
    Request &own = requests[blockIdx.x];
    uint32_t edge = find_edge(in_global(own.bytes), own.window, &work);
    if (team_leads())
        own.edge = edge;
}

} // namespace

void GpuDetector::lay_out(Arena &pinned, LaunchLimits limits) {
    tiles_each = tile_count(static_cast<uint32_t>(limits.block_size));
    stretches_each = stretch_limit(limits.block_size);
    labels = pinned.take<tile_label>(limits.blocks * tiles_each);
    all_stretches = pinned.take<stretch>(limits.blocks * stretches_each);
    stretch_counts = pinned.take<uint32_t>(limits.blocks);
    requests = pinned.take<Request>(limits.blocks * stretches_each);
}

tiling GpuDetector::tiles_of(const DeviceBlock *blocks, uint32_t block,
                             const encode_params &params) const {
    uint32_t size = blocks[block].plain_size;
    return {labels + block * tiles_each, tiles_to_label(&params, size), size, params.level, {}};
}

// Visits the stretches of each block that has several, or only those whose start is not yet exact.
// Each gets a request of its own. Returns the number of those.
template <typename Visit>
uint32_t GpuDetector::each_stretch(uint32_t count, Which which, Visit visit) {
    uint32_t used = 0;
    for (uint32_t block = 0; block < count; block++) {
        if (stretch_counts[block] == 1 || (which == ROUGH && cuts_are_at_margins(stretches(block))))
            continue;
        for (uint32_t i = which == ROUGH ? 1 : 0; i < stretch_counts[block]; i++)
            visit(block, stretches(block)[i], requests[used++]);
    }
    return used;
}

cudaError_t GpuDetector::run(Blocks uploaded, DeviceBlock *blocks, const encode_params &params,
                             bool may_cut, const choose::Streams &streams) {
    cudaStream_t stream = streams.side;
    uint32_t count = uploaded.count;
    description given = given_description(&params);
    uint32_t most_tiles = 0;
    bool wants_margins = false;
    for (uint32_t i = 0; i < count; i++) {
        requests[i].bytes = blocks[i].plain;
        requests[i].size = blocks[i].plain_size;
        requests[i].around = {};
        wants_margins |= may_cut && margins_are_wanted(&params, blocks[i].plain_size);
        most_tiles = MAX(most_tiles, tiles_to_label(&params, blocks[i].plain_size));
    }
    CUDA_TRY(streams.order(streams.main, stream));
    describe_stretches<<<count, STRETCH_THREADS, 0, stream>>>(requests, given);
    if (wants_margins)
        find_all_margins<<<count, STRETCH_THREADS, 0, stream>>>(requests);
    if (most_tiles > 0)
        label_tiles<<<count * most_tiles, TILE_THREADS, 0, streams.main>>>(uploaded, most_tiles,
                                                                           labels, tiles_each);
    // The thread sleeps only until the input has arrived, so it wakes while the kernels run.
    CUDA_TRY(cudaEventSynchronize(streams.event));
    CUDA_TRY(streams.order(streams.main, stream));
    CUDA_TRY(streams.wait_for(stream));
    for (uint32_t i = 0; i < count; i++) {
        tiling tiles = tiles_of(blocks, i, params);
        tiles.around = requests[i].around;
        stretch whole = {0, blocks[i].plain_size, LABEL_BLANK, requests[i].content};
        blocks[i].content = cuts_confirm(&tiles, &whole);
        stretch_counts[i] = may_cut ? cuts_propose(&tiles, &blocks[i].content, stretches(i)) : 1;
    }

    uint32_t used =
        each_stretch(count, ROUGH, [=](uint32_t block, stretch &second, Request &request) {
            request.bytes = blocks[block].plain;
            request.window = cuts_window(&second);
        });
    if (used > 0) {
        find_edges<<<used, STRETCH_THREADS, 0, stream>>>(requests);
        CUDA_TRY(streams.wait_for(stream));
    }
    each_stretch(count, ROUGH, [](uint32_t, stretch &second, Request &request) {
        cuts_move_edge(&second, request.edge);
    });

    used = each_stretch(count, ALL, [=](uint32_t block, stretch &part, Request &request) {
        request.bytes = blocks[block].plain + part.at;
        request.size = part.size;
    });
    if (used == 0)
        return cudaSuccess;
    describe_stretches<<<used, STRETCH_THREADS, 0, stream>>>(requests, given);
    CUDA_TRY(streams.wait_for(stream));
    each_stretch(count, ALL,
                 [](uint32_t, stretch &part, Request &request) { part.content = request.content; });
    for (uint32_t i = 0; i < count; i++) {
        tiling tiles = tiles_of(blocks, i, params);
        if (stretch_counts[i] > 1)
            stretch_counts[i] =
                cuts_settle(&tiles, stretches(i), stretch_counts[i], &blocks[i].content);
    }
    return cudaSuccess;
}
