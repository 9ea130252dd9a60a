// Tries the cuts that the detector has proposed for the blocks of a launch.
//
// The blocks are encoded as usual, and then the stretches into a second buffer. There each has a
// place of its own, as large as its plain bytes. The smaller payloads are copied out.
#include "cuda/engine.cuh"

#include <algorithm>

#include "cuda/failure.cuh"

// Whether the scratch and the pieces suffice for such a group of blocks.
bool EncodingEngine::has_room_for(LaunchLimits group, const encode_params &params) const {
    return group.blocks * pieces_per_block(group.block_size) <= piece_limit &&
           encode_scratch(group, params) <= scratch_size;
}

// Codecs give every block of a call the scratch and the thread blocks that the largest needs. So
// the blocks go by size, in as few groups as fit. Afterwards they are in the order of their plain
// bytes, and have their results.
cudaError_t EncodingEngine::encode_in_groups(DeviceBlock *list, uint32_t count,
                                             const encode_params &params) {
    std::sort(list, list + count, [](const DeviceBlock &a, const DeviceBlock &b) {
        return a.plain_size > b.plain_size;
    });
    for (uint32_t first = 0; first < count;) {
        Blocks group = {blocks.items + first, 0, list[first].plain_size, 0, list + first};
        for (; first < count; first++) {
            size_t extent = group.plain_extent + ROUND_UP(list[first].plain_size, 16);
            if (group.count > 0 && !has_room_for({group.count + 1, group.largest, extent}, params))
                break;
            list[first].first_in_batch = group.count++;
            group.plain_extent = extent;
        }
        CUDA_TRY(cudaMemcpyAsync(group.items, group.on_host, group.count * sizeof *list,
                                 cudaMemcpyHostToDevice, stream));
        CUDA_TRY(encode(group, params));
    }
    CUDA_TRY(
        cudaMemcpyAsync(list, blocks.items, count * sizeof *list, cudaMemcpyDeviceToHost, stream));
    CUDA_TRY(wait_for_stream(stream, event));
    std::sort(list, list + count,
              [](const DeviceBlock &a, const DeviceBlock &b) { return a.plain < b.plain; });
    return cudaSuccess;
}

// Lists a stretch of a block in `parts`, with room for its payload after that of the part before.
DeviceBlock &EncodingEngine::add_part(uint32_t index, uint32_t block, const stretch &next) {
    DeviceBlock &part = parts[index] = host_blocks[block];
    part.plain += next.at;
    part.plain_size = next.size;
    part.content = next.content;
    part.packed = index ? parts[index - 1].packed + BLOCK_GAP + parts[index - 1].plain_size
                        : packed_stretches;
    return part;
}

// Withdraws the cuts that need a rehearsal and show no promise in it.
cudaError_t EncodingEngine::rehearse() {
    auto is_rehearsed = [&](uint32_t i) {
        return cuts_need_rehearsal(&what.params, detector.stretches(i), detector.stretch_count(i),
                                   host_blocks[i].plain_size);
    };
    encode_params fast = rehearsal_params(&what.params);
    uint32_t part_count = 0;
    for (uint32_t i = 0; i < blocks.count; i++) {
        for (uint32_t k = 0, count = is_rehearsed(i) ? detector.stretch_count(i) : 0; k < count;
             k++) {
            const stretch &next = detector.stretches(i)[k];
            if (description_is_table(&next.content)) {
                add_part(part_count++, i, next);
                add_part(part_count++, i, next).content = {};
            }
        }
    }
    if (part_count == 0)
        return cudaSuccess;
    CUDA_TRY(encode_in_groups(parts, part_count, fast));
    const DeviceBlock *part = parts;
    for (uint32_t i = 0; i < blocks.count; i++) {
        int64_t saved = 0;
        for (; part < parts + part_count && part->plain < wholes[i].plain + wholes[i].plain_size;
             part++)
            saved += (description_is_table(&part->content) ? -1 : 1) * int64_t{part->packed_size};
        if (is_rehearsed(i) && !rehearsal_is_promising(saved, wholes[i].packed_size))
            detector.withdraw_cuts(i);
    }
    return cudaSuccess;
}

// Lists the stretches in `parts`, and returns their number.
uint32_t EncodingEngine::place_stretches() {
    uint32_t part_count = 0;
    for (uint32_t i = 0; i < blocks.count; i++)
        for (uint32_t k = 0, count = detector.stretch_count(i); k < count && count > 1; k++)
            add_part(part_count++, i, detector.stretches(i)[k]);
    return part_count;
}

// Whether a block's stretches, which start at `first`, take less room than it does.
static bool stretches_win(const DeviceBlock &whole, const DeviceBlock *first, uint32_t count) {
    size_t size = 0;
    for (const DeviceBlock *part = first; part < first + count; part++)
        size += BLOCK_GAP + part->packed_size;
    return size < BLOCK_GAP + whole.packed_size;
}

// The blocks must have been encoded. This lists them anew, each as itself or as its stretches.
cudaError_t EncodingEngine::try_cuts() {
    uint32_t whole_count = blocks.count;
    if (place_stretches() == 0)
        return cudaSuccess;
    CUDA_TRY(cudaMemcpyAsync(wholes, blocks.items, whole_count * sizeof *wholes,
                             cudaMemcpyDeviceToHost, stream));
    CUDA_TRY(rehearse());
    CUDA_TRY(encode_in_groups(parts, place_stretches(), what.params));

    blocks.count = blocks.largest = 0;
    const DeviceBlock *first = parts;
    for (uint32_t i = 0; i < whole_count; i++) {
        uint32_t count = detector.stretch_count(i);
        bool is_cut = count > 1 && stretches_win(wholes[i], first, count);
        for (uint32_t k = 0; k < (is_cut ? count : 1); k++) {
            const DeviceBlock &kept = host_blocks[blocks.count++] = is_cut ? first[k] : wholes[i];
            blocks.largest = MAX(blocks.largest, kept.plain_size);
        }
        first += count > 1 ? count : 0;
    }
    return upload_blocks();
}
