// The GPU engine: copies batches in, runs their kernels, and copies the results out.
#include <algorithm>
#include <cstdlib>

#include "codecs/filters/choice.h"
#include "cuda/codec.cuh"
#include "cuda/copier.cuh"
#include "cuda/failure.cuh"
#include "cuda/gpu.h"
#include "cuda/priority.cuh"
#include "cuda/run.cuh"
#include "cuda/words/counter.cuh"

namespace {

constexpr size_t ALIGNMENT = 16;

enum Mark {
    STARTED,
    COPIED_IN,
    CODED,
    CHECKED,
    COMPUTED,
    COPYING_OUT,
    COPIED_OUT,
    MARK_COUNT
};

struct Buffers {
    DeviceBlock *blocks;
    Piece *pieces;
    uint8_t *plain, *packed;
    void *scratch;
    size_t block_limit;
    WordCounter counter;
};

const GpuCodec &encoder_of(const task &what) {
    return gpu_codecs[choice_is_wanted(&what.params) ? CODEC_FILTERED : what.params.codec];
}

RunLimits limits_of(const task &what, size_t capacity, size_t batch_count) {
    size_t per_batch =
        what.decode ? size_t{BATCH_MAX_BLOCKS} : DIVIDE_UP(capacity, what.block_size);
    size_t block_size = what.decode ? capacity : what.block_size;
    size_t blocks = per_batch * batch_count;
    size_t histories = block_size % ALIGNMENT ? blocks : batch_count;
    return {blocks, block_size,
            capacity * batch_count + blocks * ALIGNMENT +
                histories * ROUND_UP(size_t{what.params.history_size}, ALIGNMENT)};
}

// The history to upload before a block. It is none if the block directly follows the one before it
// on the device, since that and its own history are then in place.
size_t history_to_upload(const task &what, const batch *work, const block *item) {
    bool follows = item > work->blocks && item[-1].plain_size % ALIGNMENT == 0;
    return follows ? 0 : block_history_size(work, item, &what);
}

size_t scratch_size(const task &what, RunLimits limits) {
    if (!what.decode)
        return encoder_of(what).encode_scratch(limits, what.params);
    size_t largest = 0;
    for (const GpuCodec &each : gpu_codecs)
        largest = MAX(largest, each.decode_scratch(limits));
    return largest;
}

Buffers lay_out(Arena &arena, const task &what, size_t capacity, size_t batch_count) {
    RunLimits limits = limits_of(what, capacity, batch_count);
    size_t pieces = what.decode ? 0 : encoder_of(what).pieces_per_block(what.block_size);
    WordCounter counter = {};
    if (what.keywords)
        counter.lay_out(arena, *what.keywords, limits.blocks, batch_count);
    return {
        arena.take<DeviceBlock>(limits.blocks),
        arena.take<Piece>(limits.blocks * pieces),
        arena.take<uint8_t>(limits.plain_extent),
        arena.take<uint8_t>(batch_count * (capacity + BATCH_SLACK + ALIGNMENT) +
                            limits.blocks * ALIGNMENT),
        arena.take<uint8_t>(scratch_size(what, limits)),
        limits.blocks,
        counter,
    };
}

} // namespace

struct gpu_worker {
    int device;
    task what;
    cudaStream_t stream;
    cudaEvent_t marks[MARK_COUNT];
    void *memory;
    Buffers buffers;
    DeviceBlock *host_blocks;
};

namespace {

bool arrives_packed(const gpu_worker &lane, const batch *work) {
    return lane.what.decode && !work->is_plain;
}

// Small payloads are many, so those whose decoders take any alignment cross the bus in one copy.
bool travels_whole(const gpu_worker &lane, const batch *work) {
    return arrives_packed(lane, work) &&
           std::all_of(work->blocks, work->blocks + work->block_count,
                       [](const block &item) { return gpu_codecs[item.codec].decodes_unaligned; });
}

// The device memory that a batch's packed bytes take, if its payloads are not placed one by one.
size_t packed_room(const gpu_worker &lane, const batch *work) {
    return ROUND_UP(lane.what.decode ? batch_packed_size(work)
                                     : batch_plain_size(work) + BATCH_SLACK,
                    ALIGNMENT);
}

cudaError_t open_lane(gpu_worker &lane, size_t capacity, size_t batch_count) {
    size_t size = gpu_worker_memory(&lane.what, capacity, batch_count);
    CUDA_TRY(cudaSetDevice(lane.device));
    CUDA_TRY(cudaStreamCreateWithPriority(&lane.stream, cudaStreamNonBlocking, PRIORITY_USUAL));
    for (cudaEvent_t &mark : lane.marks)
        CUDA_TRY(cudaEventCreateWithFlags(&mark, cudaEventBlockingSync));
    CUDA_TRY(cudaMalloc(&lane.memory, size));
    // Kernels read a little past their inputs, and gaps are copied out: none of it may be stale.
    CUDA_TRY(cudaMemsetAsync(lane.memory, 0, size, lane.stream));
    Arena arena(lane.memory);
    lane.buffers = lay_out(arena, lane.what, capacity, batch_count);
    if (lane.what.keywords)
        CUDA_TRY(lane.buffers.counter.open(lane.stream));
    return cudaMallocHost(&lane.host_blocks, lane.buffers.block_limit * sizeof(DeviceBlock));
}

// Gives each block an aligned place on the device, whatever its place on the host.
Blocks describe(const gpu_worker &lane, Run run) {
    Blocks blocks = {lane.buffers.blocks, 0, 0, 0};
    uint8_t *plain = lane.buffers.plain;
    uint8_t *packed = lane.buffers.packed;
    for (const batch *work : run) {
        uint32_t first = blocks.count;
        bool whole = travels_whole(lane, work), one_by_one = lane.what.decode && !whole;
        for (uint32_t i = 0; i < work->block_count; i++) {
            const block &item = work->blocks[i];
            codec_id codec = lane.what.decode ? item.codec : lane.what.params.codec;
            plain += ROUND_UP(history_to_upload(lane.what, work, &item), ALIGNMENT);
            lane.host_blocks[blocks.count++] = {plain,
                                                whole ? packed + item.packed_at : packed,
                                                item.plain_size,
                                                item.packed_size,
                                                0,
                                                first,
                                                item.crc,
                                                0,
                                                codec,
                                                STATUS_OK,
                                                block_history_size(work, &item, &lane.what)};
            blocks.largest = MAX(blocks.largest, item.plain_size);
            plain += ROUND_UP(item.plain_size, ALIGNMENT);
            if (one_by_one)
                packed += ROUND_UP(item.packed_size, ALIGNMENT);
        }
        if (!one_by_one)
            packed += packed_room(lane, work);
    }
    if (blocks.count > 0)
        blocks.plain_extent = static_cast<size_t>(plain - lane.host_blocks[0].plain);
    return blocks;
}

cudaError_t copy_in(const gpu_worker &lane, Run run, Blocks blocks) {
    Copier copier(cudaMemcpyHostToDevice, lane.stream);
    const DeviceBlock *there = lane.host_blocks;
    for (const batch *work : run) {
        bool whole = travels_whole(lane, work);
        if (whole && work->block_count > 0)
            copier.add(there->packed - work->blocks[0].packed_at, work->packed,
                       batch_packed_size(work));
        for (const block *here = work->blocks; here < work->blocks + work->block_count;
             here++, there++) {
            size_t history = history_to_upload(lane.what, work, here);
            if (!arrives_packed(lane, work))
                copier.add(there->plain - history, work->plain + here->plain_at - history,
                           history + here->plain_size);
            else if (!whole)
                copier.add(there->packed, work->packed + here->packed_at, here->packed_size);
        }
        CUDA_TRY(copier.finish());
    }
    if (lane.what.keywords)
        CUDA_TRY(lane.buffers.counter.copy_in(run, lane.stream));
    return cudaMemcpyAsync(blocks.items, lane.host_blocks, blocks.count * sizeof(DeviceBlock),
                           cudaMemcpyHostToDevice, lane.stream);
}

void launch_decoders(const gpu_worker &lane, Blocks blocks) {
    bool present[CODEC_COUNT] = {};
    for (uint32_t i = 0; i < blocks.count; i++)
        present[lane.host_blocks[i].codec] = true;
    for (size_t id = 0; id < CODEC_COUNT; id++)
        if (present[id])
            gpu_codecs[id].decode(blocks, lane.buffers.scratch, lane.stream);
}

void launch_encoder(const gpu_worker &lane, Blocks blocks) {
    const GpuCodec &chosen = encoder_of(lane.what);
    const Buffers &buffers = lane.buffers;
    chosen.encode(blocks, lane.what.params, buffers.pieces, buffers.scratch, lane.stream);
    pack_blocks(blocks, buffers.pieces, chosen.pieces_per_block(blocks.largest), lane.what.layout,
                lane.stream);
}

void launch_checksums(const gpu_worker &lane, Run run, Blocks blocks) {
    const task &what = lane.what;
    if (what.decode ? (*run.first)->unchecked : what.layout.unchecked)
        return;
    if (what.decode)
        verify_checksums(blocks, lane.stream);
    else
        set_checksums(blocks, codecs[what.params.codec].checksum, lane.stream);
}

// Only the host can tell the size of the copy out, so it waits for the blocks' results first.
cudaError_t compute(const gpu_worker &lane, Run run, Blocks blocks) {
    bool is_coded = !lane.what.decode || arrives_packed(lane, *run.first);
    if (is_coded)
        (lane.what.decode ? launch_decoders : launch_encoder)(lane, blocks);
    CUDA_TRY(cudaEventRecord(lane.marks[CODED], lane.stream));
    if (is_coded)
        launch_checksums(lane, run, blocks);
    CUDA_TRY(cudaEventRecord(lane.marks[CHECKED], lane.stream));
    if (lane.what.keywords)
        lane.buffers.counter.count(blocks, lane.stream);
    CUDA_TRY(cudaGetLastError());
    CUDA_TRY(cudaEventRecord(lane.marks[COMPUTED], lane.stream));
    CUDA_TRY(cudaMemcpyAsync(lane.host_blocks, blocks.items, blocks.count * sizeof(DeviceBlock),
                             cudaMemcpyDeviceToHost, lane.stream));
    CUDA_TRY(cudaEventRecord(lane.marks[COPYING_OUT], lane.stream));
    return lane.what.decode ? cudaSuccess : cudaEventSynchronize(lane.marks[COPYING_OUT]);
}

void take_results(const gpu_worker &lane, Run run) {
    if (lane.what.keywords)
        lane.buffers.counter.take_results(run);
    const DeviceBlock *there = lane.host_blocks;
    for (batch *work : run)
        for (block *here = work->blocks; here < work->blocks + work->block_count; here++, there++) {
            here->result = there->result;
            if (lane.what.decode)
                continue;
            here->packed_at = there->packed_at;
            here->packed_size = there->packed_size;
            here->crc = there->crc;
            here->codec = there->codec;
        }
}

cudaError_t copy_out(const gpu_worker &lane, Run run, Blocks blocks) {
    if (lane.what.keywords)
        return lane.buffers.counter.copy_out(run, blocks, lane.stream);
    if (lane.what.only_checks)
        return cudaSuccess;
    Copier copier(cudaMemcpyDeviceToHost, lane.stream);
    const DeviceBlock *there = lane.host_blocks;
    for (const batch *work : run) {
        if (lane.what.decode) {
            for (uint32_t i = 0; i < work->block_count; i++)
                copier.add(work->plain + work->blocks[i].plain_at, there[i].plain,
                           work->blocks[i].plain_size);
        } else if (work->block_count > 0) {
            const DeviceBlock &last = there[work->block_count - 1];
            copier.add(work->packed, last.packed, last.packed_at + last.packed_size);
        }
        there += work->block_count;
        CUDA_TRY(copier.finish());
    }
    return cudaSuccess;
}

cudaError_t add_time(const gpu_worker &lane, Mark from, Mark to, double *seconds) {
    float milliseconds;
    CUDA_TRY(cudaEventElapsedTime(&milliseconds, lane.marks[from], lane.marks[to]));
    *seconds += milliseconds * 1e-3;
    return cudaSuccess;
}

cudaError_t run_lane(const gpu_worker &lane, Run run, gpu_times *times) {
    Blocks blocks = describe(lane, run);
    if (blocks.count == 0)
        return cudaSuccess;
    CUDA_TRY(cudaSetDevice(lane.device));
    CUDA_TRY(cudaEventRecord(lane.marks[STARTED], lane.stream));
    CUDA_TRY(copy_in(lane, run, blocks));
    CUDA_TRY(cudaEventRecord(lane.marks[COPIED_IN], lane.stream));
    CUDA_TRY(compute(lane, run, blocks));
    CUDA_TRY(copy_out(lane, run, blocks));
    CUDA_TRY(cudaEventRecord(lane.marks[COPIED_OUT], lane.stream));
    CUDA_TRY(cudaEventSynchronize(lane.marks[COPIED_OUT]));
    take_results(lane, run);
    CUDA_TRY(add_time(lane, STARTED, COPIED_IN, &times->copy_in));
    CUDA_TRY(add_time(lane, COPIED_IN, COMPUTED, &times->kernels));
    CUDA_TRY(add_time(lane, CODED, CHECKED, &times->checksums));
    CUDA_TRY(add_time(lane, CHECKED, COMPUTED, &times->counting));
    return add_time(lane, COPYING_OUT, COPIED_OUT, &times->copy_out);
}

// Plain, checked and unchecked batches need different kernels, so each stretch of one kind is a
// run.
cudaError_t run_stretches(const gpu_worker &lane, batch *const *batches, size_t count,
                          gpu_times *times) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && batches[end]->is_plain == batches[first]->is_plain &&
               batches[end]->unchecked == batches[first]->unchecked)
            end++;
        CUDA_TRY(run_lane(lane, {batches + first, batches + end}, times));
    }
    return cudaSuccess;
}

} // namespace

size_t gpu_worker_memory(const task *what, size_t capacity, size_t batch_count) {
    Arena measure;
    lay_out(measure, *what, capacity, batch_count);
    return measure.size();
}

failure gpu_worker_open(gpu_worker **lane, int device, const task *what, size_t capacity,
                        size_t batch_count) {
    *lane = static_cast<gpu_worker *>(calloc(1, sizeof **lane));
    if (!*lane)
        return cuda_failure(cudaErrorMemoryAllocation);
    (*lane)->device = device;
    (*lane)->what = *what;
    failure result = cuda_failure(open_lane(**lane, capacity, batch_count));
    if (result.code) {
        result.needed = gpu_worker_memory(what, capacity, batch_count);
        gpu_worker_close(*lane);
        *lane = nullptr;
    }
    return result;
}

void gpu_worker_close(gpu_worker *lane) {
    if (!lane)
        return;
    lane->buffers.counter.close();
    cudaFreeHost(lane->host_blocks);
    cudaFree(lane->memory);
    for (cudaEvent_t mark : lane->marks)
        if (mark)
            cudaEventDestroy(mark);
    if (lane->stream)
        cudaStreamDestroy(lane->stream);
    cudaGetLastError();
    free(lane);
}

failure gpu_worker_run(gpu_worker *lane, batch *const *batches, size_t batch_count,
                       gpu_times *times) {
    cudaError_t error = run_stretches(*lane, batches, batch_count, times);
    // No copy may still be under way when another engine takes the batches.
    if (error != cudaSuccess)
        cudaStreamSynchronize(lane->stream);
    return cuda_failure(error);
}
