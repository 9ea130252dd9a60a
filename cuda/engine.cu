// The host's side of encoding and decoding on the GPU: where blocks lie, and what crosses the bus.
#include "cuda/engine.cuh"

#include <algorithm>

#include "cuda/failure.cuh"
#include "cuda/filters/filters.cuh"

namespace {

// Each block gets an aligned place on the device, whatever its place on the host.
constexpr size_t ALIGNMENT = 16;

size_t aligned(size_t size) {
    return ROUND_UP(size, ALIGNMENT);
}

// Joins copies that are adjacent on both sides, since each call costs microseconds.
class Copier {
  public:
    Copier(cudaMemcpyKind kind, cudaStream_t stream) : kind(kind), stream(stream) {
    }

    void add(uint8_t *next_to, const uint8_t *next_from, size_t next_size) {
        if (next_to != to + size || next_from != from + size) {
            finish();
            to = next_to;
            from = next_from;
        }
        size += next_size;
    }

    // A copy may not cross from one pinned buffer to another, so this is also called after each
    // batch.
    cudaError_t finish() {
        if (size > 0 && error == cudaSuccess)
            error = cudaMemcpyAsync(to, from, size, kind, stream);
        size = 0;
        return error;
    }

  private:
    cudaMemcpyKind kind;
    cudaStream_t stream;
    uint8_t *to = nullptr;
    const uint8_t *from = nullptr;
    size_t size = 0;
    cudaError_t error = cudaSuccess;
};

uint8_t *plain_of(const batch *work) {
    return work->gpu_plain ? work->gpu_plain : work->plain;
}

// Whether a batch's payloads cross the bus in one copy, which saves many small ones. They are then
// not aligned, so all their decoders must allow that.
bool travels_whole(const batch *work) {
    return !work->is_plain &&
           std::all_of(work->blocks, work->blocks + work->block_count,
                       [](const block &item) { return gpu_codecs[item.codec].decodes_unaligned; });
}

// What a block asks of the launch that decodes it, as in LaunchLimits.
struct BlockNeeds {
    uint32_t codec_bits, room_size;
};

BlockNeeds needs_of(const batch *work, const block &item) {
    if (work->is_plain)
        return {};
    Payload inner = filters_unwrap(
        {item.codec, work->packed + item.packed_at, item.packed_size, item.plain_size});
    auto room = gpu_codecs[inner.codec].decode_room;
    return {1U << item.codec | 1U << inner.codec, room ? room(inner) : 0};
}

// The bytes that a batch's payloads take on the device.
size_t packed_extent_of(const batch *work) {
    if (travels_whole(work))
        return aligned(batch_packed_size(work));
    size_t extent = 0;
    for (uint32_t i = 0; !work->is_plain && i < work->block_count; i++)
        extent += aligned(work->blocks[i].packed_size);
    return extent;
}

} // namespace

size_t GpuEngine::packed_limit(size_t batch_count, size_t block_count) const {
    return batch_count * (capacity + BATCH_SLACK + ALIGNMENT) + block_count * ALIGNMENT;
}

cudaError_t GpuEngine::open(cudaStream_t own_stream) {
    stream = own_stream;
    return cudaMallocHost(&host_blocks, list_limit * sizeof(DeviceBlock));
}

void GpuEngine::close() {
    cudaFreeHost(host_blocks);
}

// Appends a block to the launch. In `on_device` the caller has set the fields that differ between
// encoding and decoding.
void GpuEngine::add_block(const block &item, DeviceBlock on_device) {
    on_device.plain_size = item.plain_size;
    on_device.packed_size = item.packed_size;
    on_device.crc = item.crc;
    host_blocks[blocks.count++] = on_device;
    blocks.largest = MAX(blocks.largest, item.plain_size);
    blocks.plain_extent =
        static_cast<size_t>(on_device.plain - host_blocks[0].plain) + aligned(item.plain_size);
}

cudaError_t GpuEngine::upload_blocks() {
    blocks.on_host = host_blocks;
    return cudaMemcpyAsync(blocks.items, host_blocks, blocks.count * sizeof(DeviceBlock),
                           cudaMemcpyHostToDevice, stream);
}

cudaError_t GpuEngine::fetch_blocks() {
    return cudaMemcpyAsync(host_blocks, blocks.items, blocks.count * sizeof(DeviceBlock),
                           cudaMemcpyDeviceToHost, stream);
}

void EncodingEngine::lay_out_buffers(Arena &arena, size_t scratch_size) {
    list_limit = MAX(list_limit, limits.blocks);
    blocks.items = arena.take<DeviceBlock>(list_limit);
    plain = arena.take<uint8_t>(limits.plain_extent);
    packed = arena.take<uint8_t>(packed_limit(batch_limit, limits.blocks));
    scratch = arena.take<uint8_t>(scratch_size);
}

void EncodingEngine::lay_out(Arena &arena) {
    size_t block_limit = DIVIDE_UP(capacity, what.block_size) * batch_limit;
    size_t histories = what.block_size % ALIGNMENT ? block_limit : batch_limit;
    limits = {block_limit, what.block_size,
              capacity * batch_limit + block_limit * ALIGNMENT +
                  histories * aligned(what.params.history_size)};
    if (choice_is_wanted(&what.params)) {
        list_limit = task_cuts_blocks(&what) ? block_limit * stretch_limit(what.block_size) : 0;
        chooser.lay_out(arena, limits, list_limit, packed_limit(batch_limit, limits.blocks),
                        what.params);
        lay_out_buffers(arena, 0);
        return;
    }
    if (task_passes_copies(&what))
        copies = arena.take<far_copy>(batch_limit * far_copy_limit(capacity));
    const GpuCodec &row = gpu_codecs[what.params.codec];
    pieces = arena.take<Piece>(block_limit * row.pieces_per_block(what.block_size));
    lay_out_buffers(arena, row.encode_scratch(limits, what.params));
}

void EncodingEngine::lay_out_pinned(Arena &arena) {
    detector.lay_out(arena, limits);
    chooser.lay_out_pinned(arena);
}

cudaError_t EncodingEngine::open(cudaStream_t own_stream) {
    CUDA_TRY(GpuEngine::open(own_stream));
    if (!detection_is_wanted(&what.params))
        return cudaSuccess;
    Arena measure;
    lay_out_pinned(measure);
    CUDA_TRY(cudaMallocHost(&pinned, measure.size()));
    Arena arena(pinned);
    lay_out_pinned(arena);
    CUDA_TRY(streams.open(stream));
    chooser.open(streams);
    return cudaSuccess;
}

void EncodingEngine::close() {
    streams.close();
    cudaFreeHost(pinned);
    GpuEngine::close();
}

// A block that directly follows the one before it on the device finds its history in place. So the
// history is uploaded only for a batch's first block, and where alignment leaves a gap.
cudaError_t EncodingEngine::copy_in(Launch launch) {
    blocks = {blocks.items, 0, 0, 0};
    uint8_t *next_plain = plain, *next_packed = packed;
    for (batch *work : launch) {
        Copier copier(work->gpu_plain ? cudaMemcpyDefault : cudaMemcpyHostToDevice, stream);
        batch_undo_cuts(work, &what);
        DeviceBlock on_device = {};
        on_device.packed = next_packed;
        on_device.first_in_batch = blocks.count;
        on_device.codec = what.params.codec;
        if (copies && work->link.copy_count > 0) {
            far_copy *own = copies + blocks.count * far_copy_limit(capacity);
            CUDA_TRY(cudaMemcpyAsync(own, work->link.list, work->link.list_size,
                                     cudaMemcpyHostToDevice, stream));
            on_device.copies = own;
            on_device.copy_count = work->link.copy_count;
        }
        for (const block *item = work->blocks; item < work->blocks + work->block_count; item++) {
            on_device.history_size = block_history_size(work, item, &what);
            bool follows = item > work->blocks && item[-1].plain_size % ALIGNMENT == 0;
            size_t history = follows ? 0 : on_device.history_size;
            on_device.plain = next_plain + aligned(history);
            copier.add(on_device.plain - history, plain_of(work) + item->plain_at - history,
                       history + item->plain_size);
            add_block(*item, on_device);
            next_plain = on_device.plain + aligned(item->plain_size);
        }
        next_packed += aligned(batch_plain_size(work) + BATCH_SLACK);
        CUDA_TRY(copier.finish());
    }
    return cudaSuccess;
}

cudaError_t EncodingEngine::code(Launch) {
    CUDA_TRY(upload_blocks());
    if (choice_is_wanted(&what.params)) {
        CUDA_TRY(detector.run(blocks, host_blocks, what.params, task_cuts_blocks(&what), streams));
        return chooser.encode(&blocks, host_blocks, detector, what.layout);
    }
    const GpuCodec &row = gpu_codecs[what.params.codec];
    row.encode(blocks, what.params, pieces, scratch, stream);
    pack_blocks(blocks, pieces, row.pieces_per_block(blocks.largest), what.layout, stream);
    return cudaSuccess;
}

void EncodingEngine::checksum(Launch) {
    if (!what.layout.unchecked)
        set_checksums(blocks, codecs[what.params.codec].checksum, stream);
}

// The size of each copy depends on the blocks' results, so the host waits for those first. A
// batch's payloads already lie as they will on the host, and go in one copy.
cudaError_t EncodingEngine::copy_out(Launch launch, cudaEvent_t blocks_fetched) {
    CUDA_TRY(cudaEventSynchronize(blocks_fetched));
    Copier copier(cudaMemcpyDeviceToHost, stream);
    const DeviceBlock *next = host_blocks;
    uint32_t gap = BLOCK_GAP - what.layout.gap_cut;
    for (const batch *work : launch) {
        uint8_t *to = work->packed;
        for (size_t left = batch_plain_size(work); left > 0; left -= next++->plain_size) {
            copier.add(to, next->packed + next->packed_at - gap, gap + next->packed_size);
            to += gap + next->packed_size;
        }
        CUDA_TRY(copier.finish());
    }
    return cudaSuccess;
}

void EncodingEngine::take_results(Launch launch) {
    const DeviceBlock *next = host_blocks;
    uint32_t gap = BLOCK_GAP - what.layout.gap_cut;
    for (batch *work : launch) {
        size_t size = batch_plain_size(work);
        work->block_count = 0;
        for (uint32_t at = 0; at < size; at += next++->plain_size) {
            uint32_t packed_at = static_cast<uint32_t>(batch_packed_size(work)) + gap;
            work->blocks[work->block_count++] = {
                at,        next->plain_size, packed_at,   next->packed_size,
                next->crc, next->codec,      next->result};
        }
    }
}

// Returns the bytes taken, which may be more than the pool has. The codecs run one after another,
// so they share the scratch.
size_t DecodingEngine::lay_out_pool(LaunchLimits needs, size_t packed_extent) {
    size_t scratch_size = 0;
    for (size_t id = 0; id < CODEC_COUNT; id++)
        if (needs.has(id))
            scratch_size = MAX(scratch_size, gpu_codecs[id].decode_scratch(needs));
    Arena arena(pool);
    plain = arena.take<uint8_t>(needs.plain_extent);
    packed = arena.take<uint8_t>(packed_extent);
    scratch = arena.take<uint8_t>(scratch_size);
    return arena.size();
}

size_t DecodingEngine::worst_pool_size(size_t batch_count) {
    size_t count = BATCH_MAX_BLOCKS * batch_count;
    size_t extent = capacity * batch_count + count * ALIGNMENT;
    return lay_out_pool({count, capacity, extent, room_limit(extent) + count * room_limit(0), ~0U},
                        packed_limit(batch_count, count));
}

void DecodingEngine::lay_out(Arena &arena) {
    list_limit = BATCH_MAX_BLOCKS * batch_limit;
    blocks.items = arena.take<DeviceBlock>(list_limit);
    size_t allowed = what.worker_memory ? arena.left_within(what.worker_memory) : SIZE_MAX;
    size_t least = worst_pool_size(1), most = worst_pool_size(batch_limit);
    pool_size = std::clamp(allowed, least, most);
    pool = arena.take<uint8_t>(pool_size);
}

Launch DecodingEngine::admit(Launch offered) {
    LaunchLimits needs = {}, admitted = {};
    size_t packed_extent = 0, admitted_extent = 0;
    Launch launch = {offered.first, offered.first};
    for (const batch *work : offered) {
        for (const block *item = work->blocks; item < work->blocks + work->block_count; item++) {
            BlockNeeds own = needs_of(work, *item);
            needs = {needs.blocks + 1, MAX(needs.block_size, size_t{item->plain_size}),
                     needs.plain_extent + aligned(item->plain_size),
                     needs.room_extent + own.room_size, needs.codec_bits | own.codec_bits};
        }
        packed_extent += packed_extent_of(work);
        if (launch.size() > 0 && lay_out_pool(needs, packed_extent) > pool_size)
            break;
        admitted = needs;
        admitted_extent = packed_extent;
        launch.last++;
    }
    lay_out_pool(admitted, admitted_extent);
    return launch;
}

cudaError_t DecodingEngine::copy_in(Launch launch) {
    blocks = {blocks.items, 0, 0, 0};
    Copier copier(cudaMemcpyHostToDevice, stream);
    uint8_t *next_plain = plain, *next_packed = packed;
    for (const batch *work : launch) {
        DeviceBlock on_device = {};
        on_device.first_in_batch = blocks.count;
        bool whole = travels_whole(work);
        for (const block *item = work->blocks; item < work->blocks + work->block_count; item++) {
            on_device.plain = next_plain;
            on_device.packed = next_packed + (whole ? item->packed_at : 0);
            on_device.codec = item->codec;
            BlockNeeds needs = needs_of(work, *item);
            on_device.room_at = blocks.room_extent;
            on_device.room_size = needs.room_size;
            blocks.room_extent += needs.room_size;
            blocks.codec_bits |= needs.codec_bits;
            add_block(*item, on_device);
            next_plain += aligned(item->plain_size);
            if (work->is_plain) {
                copier.add(on_device.plain, work->plain + item->plain_at, item->plain_size);
            } else if (!whole) {
                copier.add(on_device.packed, work->packed + item->packed_at, item->packed_size);
                next_packed += aligned(item->packed_size);
            }
        }
        if (whole) {
            copier.add(next_packed, work->packed, batch_packed_size(work));
            next_packed += aligned(batch_packed_size(work));
        }
        CUDA_TRY(copier.finish());
    }
    return upload_blocks();
}

cudaError_t DecodingEngine::code(Launch) {
    LaunchLimits present = blocks.limits();
    bool has_filters = present.has(CODEC_FILTERED) || present.has(CODEC_FILTERED2);
    for (size_t id = 0; id < CODEC_COUNT; id++) {
        bool is_left_to_filters = has_filters && (codecs[id].in_filter || id == CODEC_FILTERED2);
        if (id == CODEC_FILTERED ? has_filters : present.has(id) && !is_left_to_filters)
            gpu_codecs[id].decode(blocks, scratch, stream);
    }
    return cudaSuccess;
}

void DecodingEngine::checksum(Launch launch) {
    if (!(*launch.first)->is_plain && !(*launch.first)->unchecked)
        verify_checksums(blocks, stream);
}

// This reads `host_blocks` while fetch_blocks() may be overwriting them. That is safe, because it
// reads only addresses, which the kernels do not change.
cudaError_t DecodingEngine::copy_out(Launch launch, cudaEvent_t) {
    const DeviceBlock *on_device = host_blocks;
    for (const batch *work : launch) {
        Copier copier(work->gpu_plain ? cudaMemcpyDefault : cudaMemcpyDeviceToHost, stream);
        // Only the host can check a linked block as a whole.
        bool is_wanted = !what.only_checks || work->link.plain_size > 0;
        for (uint32_t i = 0; is_wanted && i < work->block_count; i++)
            copier.add(plain_of(work) + work->blocks[i].plain_at, on_device[i].plain,
                       work->blocks[i].plain_size);
        on_device += work->block_count;
        CUDA_TRY(copier.finish());
    }
    return cudaSuccess;
}

void DecodingEngine::take_results(Launch launch) {
    const DeviceBlock *on_device = host_blocks;
    for (batch *work : launch)
        for (block *item = work->blocks; item < work->blocks + work->block_count; item++)
            item->result = on_device++->result;
}
