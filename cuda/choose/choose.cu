// Holds the contests of a launch's blocks and stretches, and packs the winners.
#include "cuda/choose/choose.cuh"

#include <algorithm>
#include <deque>
#include <functional>
#include <new>

#include "cuda/failure.cuh"

using namespace choose;

namespace {

uint32_t pieces_per_block(size_t block_size) {
    return static_cast<uint32_t>(MIN(DIVIDE_UP(block_size, KIB(32)), 128));
}

void start_contest(Entry *entry, encode_params params, const description &content, uint32_t size) {
    params.content = content;
    contest_start(&entry->state, &params, size);
}

} // namespace

// A block, and the stretches that it may be cut into.
struct GpuChooser::Cutting {
    DeviceBlock block;
    std::vector<Entry> entries; // the whole block, and then its stretches
    bool needs_rehearsal;

    bool has_tables() const {
        return entries.size() > 1 || description_is_table(&block.content);
    }

    bool stretches_win() const {
        size_t size = 0;
        for (size_t i = 1; i < entries.size(); i++)
            size += BLOCK_GAP + entries[i].state.best_size;
        return entries.size() > 1 && size < BLOCK_GAP + entries[0].state.best_size;
    }
};

// The size of a launch is limited by its memory, and matters much to its speed. Most launches of
// --codec=auto have no stretch and no filter, so at the fast levels those take their room from the
// codec, which is then called twice if need be.
void GpuChooser::lay_out(Arena &arena, LaunchLimits limits, size_t stretch_limit,
                         size_t output_size, const encode_params &options) {
    params = options;
    bool rehearses = stretch_limit > 0 && encoding_is_slow(&params);
    entry_limit = limits.blocks + stretch_limit * (rehearses ? 2 : 1); // a table is rehearsed twice
    size_t map_size = branch_map_size(static_cast<uint32_t>(limits.block_size));
    maps = arena.take<uint8_t>(2 * limits.blocks * map_size + entry_limit);
    pieces = arena.take<Piece>(entry_limit * pieces_per_block(limits.block_size));
    memory.results = arena.take<step_result>(entry_limit);
    memory.list = arena.take<uint8_t>(entry_limit * list_room());
    memory.filtered_limit = limits.blocks * filtered_room(limits.block_size);

    size_t for_all = round_scratch(limits.blocks, limits.block_size, params), least = for_all;
    // A table that needs a rehearsal fills at most a quarter of its block, and most fill far less.
    size_t largest = limits.block_size / 4, count = DIVIDE_UP(limits.blocks, 2);
    if (params.automatic && !encoding_is_slow(&params))
        least = round_scratch(1, limits.block_size, params);
    else if (rehearses)
        least = std::max(least, round_scratch(1, largest, rehearsal_params(&params)));
    size_t for_stretches =
        stretch_limit > 0 ? ROUND_UP(limits.blocks * limits.block_size + 16 * stretch_limit, 256)
                          : 0;
    memory.scratch_size =
        std::max(for_all, for_stretches + std::max(memory.filtered_limit + least, output_size));
    memory.scratch = arena.take<uint8_t>(memory.scratch_size);
    if (!rehearses || params.band_size > 0)
        return;

    rehearsal_memory.filtered_limit = count * filtered_room(largest);
    rehearsal_memory.scratch_size =
        rehearsal_memory.filtered_limit + round_scratch(count, largest, rehearsal_params(&params));
    rehearsal_memory.scratch = arena.take<uint8_t>(rehearsal_memory.scratch_size);
}

void GpuChooser::lay_out_pinned(Arena &pinned) {
    memory.fetched = pinned.take<step_result>(entry_limit);
}

void GpuChooser::open(const Streams &own_streams) {
    streams = own_streams;
}

// The rehearsals' many short rounds run while the other contests search for matches. Where memory
// is so short that the search goes by bands, they have none of their own, and run first.
cudaError_t GpuChooser::hold_contests(const Entries &entries, const Entries &rehearsals) const {
    RoundMemory main = memory, side = rehearsal_memory;
    main.scratch += stretches_size;
    main.scratch_size -= stretches_size;
    if (!side.scratch) {
        CUDA_TRY(Track(rehearsals, main, streams, streams.main).finish());
        return Track(entries, main, streams, streams.main).finish();
    }
    side.results = main.results + entries.size();
    side.fetched = main.fetched + entries.size();
    side.list = main.list + entries.size() * list_room();
    Track track(entries, main, streams, streams.main);
    CUDA_TRY(track.start_searching());
    CUDA_TRY(Track(rehearsals, side, streams, streams.side).finish());
    return track.finish();
}

// Stretches that need a rehearsal come last, and are dropped if it shows no promise. Only its sizes
// count, so its two payloads of a table may overwrite each other.
cudaError_t GpuChooser::hold_all_contests(std::vector<Cutting> &blocks) const {
    std::vector<std::deque<Entry>> rehearsals(blocks.size());
    Entries main, side;
    for (size_t i = 0; i < blocks.size(); i++) {
        for (Entry &part : blocks[i].entries) {
            if (&part == blocks[i].entries.data() || !blocks[i].needs_rehearsal) {
                main.push_back(&part);
            } else if (description_is_table(&part.state.params.content)) {
                for (description content : {description{}, part.state.params.content}) {
                    side.push_back(&rehearsals[i].emplace_back(part));
                    start_contest(side.back(), rehearsal_params(&params), content,
                                  part.state.plain_size);
                }
            }
        }
    }
    CUDA_TRY(hold_contests(main, side));
    main.clear();
    for (size_t i = 0; i < blocks.size(); i++) {
        std::vector<Entry> &own = blocks[i].entries;
        rehearsal result = {};
        for (size_t k = 0; k < rehearsals[i].size(); k += 2) {
            const contest &plain = rehearsals[i][k].state, &described = rehearsals[i][k + 1].state;
            result.saved += int64_t{plain.best_size} - described.best_size;
            result.table_size += plain.plain_size;
        }
        if (blocks[i].needs_rehearsal &&
            !rehearsal_is_promising(result, own[0].state.best_size, own[0].state.plain_size))
            own.resize(1);
        for (size_t k = 1; k < own.size(); k++)
            main.push_back(&own[k]);
    }
    return hold_contests(main);
}

// The best payloads of the blocks are kept in the launch's output, which starts with the first
// block's, and those of the stretches in the scratch.
std::vector<GpuChooser::Cutting>
GpuChooser::start_contests(const DeviceBlock *blocks, uint32_t count, const GpuDetector &detector) {
    std::vector<Cutting> cuttings(count);
    uint8_t *next_map = maps;
    size_t wholes_size = stretches_size = 0;
    for (uint32_t i = 0; i < count; i++) {
        const DeviceBlock &block = blocks[i];
        uint32_t stretch_count = detector.stretch_count(i) > 1 ? detector.stretch_count(i) : 0;
        cuttings[i] = {
            block, std::vector<Entry>(1 + stretch_count),
            cuts_need_rehearsal(&params, detector.stretches(i), stretch_count, block.plain_size)};
        for (uint32_t k = 0; k <= stretch_count; k++) {
            stretch part = k > 0 ? detector.stretches(i)[k - 1]
                                 : stretch{0, block.plain_size, 0, block.content};
            size_t &used = k > 0 ? stretches_size : wholes_size;
            uint8_t *best = (k > 0 ? memory.scratch : blocks[0].packed) + used;
            Entry &entry = cuttings[i].entries[k] = {{}, block.plain + part.at, best, next_map};
            start_contest(&entry, params, part.content, part.size);
            used += ROUND_UP(part.size, 16);
            next_map += branch_map_size(part.size);
        }
    }
    stretches_size = ROUND_UP(stretches_size, 256);
    return cuttings;
}

cudaError_t GpuChooser::encode_or_throw(Blocks *blocks, DeviceBlock *on_host,
                                        const GpuDetector &detector, block_layout layout) {
    std::vector<Cutting> cuttings = start_contests(on_host, blocks->count, detector);
    // At the slow levels all launches are long, and the side stream must stay ahead of this one.
    bool is_urgent = !encoding_is_slow(&params) && std::any_of(cuttings.begin(), cuttings.end(),
                                                               std::mem_fn(&Cutting::has_tables));
    PriorityShift urgency(streams.main, is_urgent ? SHIFT_FOR_TABLES : 0);
    CUDA_TRY(hold_all_contests(cuttings));

    // The best payloads take up the launch's output, so they are packed into the scratch.
    cudaStream_t stream = streams.main;
    uint8_t *output = on_host[0].packed, *new_output = memory.scratch + stretches_size;
    std::vector<Winner> winners;
    uint32_t first_in_batch = 0;
    for (uint32_t block = 0; block < blocks->count; block++) {
        const Cutting &each = cuttings[block];
        bool is_cut = each.stretches_win();
        if (each.block.first_in_batch == block)
            first_in_batch = static_cast<uint32_t>(winners.size());
        for (size_t i = is_cut; i < (is_cut ? each.entries.size() : 1); i++) {
            const Entry &winner = each.entries[i];
            DeviceBlock &kept = on_host[winners.size()] = each.block;
            kept.plain = winner.plain;
            kept.packed = new_output + (kept.packed - output);
            kept.plain_size = winner.state.plain_size;
            kept.first_in_batch = first_in_batch;
            kept.codec = winner.state.best_codec;
            winners.push_back({winner.best, winner.state.best_size});
        }
    }
    blocks->count = static_cast<uint32_t>(winners.size());
    CUDA_TRY(cudaMemcpyAsync(blocks->items, on_host, blocks->count * sizeof *on_host,
                             cudaMemcpyHostToDevice, stream));
    CUDA_TRY(upload(memory.list, winners, stream));
    uint32_t piece_count = pieces_per_block(blocks->largest);
    list_winners(reinterpret_cast<const Winner *>(memory.list), blocks->count, pieces, piece_count,
                 stream);
    pack_blocks(*blocks, pieces, piece_count, layout, stream);
    return cudaSuccess;
}

cudaError_t GpuChooser::encode(Blocks *blocks, DeviceBlock *on_host, const GpuDetector &detector,
                               block_layout layout) {
    try {
        return encode_or_throw(blocks, on_host, detector, layout);
    } catch (const std::bad_alloc &) {
        return cudaErrorMemoryAllocation;
    }
}
