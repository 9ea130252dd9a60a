// The host's side of the contests of a launch. It goes in rounds: it queues one kind of step for
// all the blocks that wait for it, fetches the results, and advances their contests. So a codec is
// launched only for the blocks that need it.
#include "cuda/choose/choose.cuh"

#include <algorithm>
#include <new>
#include <vector>

#include "cuda/choose/steps.cuh"
#include "cuda/failure.cuh"
#include "cuda/filters/filters.cuh"

namespace choose {
namespace {

constexpr size_t PIECE_SIZE = 32 << 10;

// What one call of a codec needs.
struct CodecCall {
    DeviceBlock *inputs;
    Keeping *keepings;
    Piece *pieces;
    void *scratch;
};

CodecCall lay_out_call(Arena &arena, LaunchLimits limits, const encode_params &params) {
    const GpuCodec &row = gpu_codecs[params.codec];
    return {arena.take<DeviceBlock>(limits.blocks), arena.take<Keeping>(limits.blocks),
            arena.take<Piece>(limits.blocks * row.pieces_per_block(limits.block_size)),
            arena.take<uint8_t>(row.encode_scratch(limits, params))};
}

size_t call_size(size_t count, size_t largest, const encode_params &params) {
    Arena measure;
    lay_out_call(measure, {count, largest, count * ROUND_UP(largest, 16)}, params);
    return measure.size();
}

// The first four arrays have the same room for each block.
struct Memory {
    uint8_t *best;     // payload so far
    uint8_t *filtered; // the block, or its sample by each method
    uint8_t *maps;
    step_result *results;
    size_t best_room, filtered_room, sample_room, map_room;
    void *list; // for a kernel of steps.cuh or of the filters
    void *step; // for the step at hand
    size_t step_size;
};

Memory lay_out(Arena &arena, LaunchLimits limits, const encode_params &params) {
    Memory memory = {};
    size_t count = limits.blocks, largest = limits.block_size;
    memory.best_room = ROUND_UP(largest, 16);
    memory.sample_room = ROUND_UP(sample_size_limit(static_cast<uint32_t>(largest)), 16);
    memory.filtered_room = MAX(memory.best_room, SAMPLED_METHODS_MAX * memory.sample_room);
    memory.map_room = branch_map_size(static_cast<uint32_t>(largest));
    memory.best = arena.take<uint8_t>(count * memory.best_room);
    memory.filtered = arena.take<uint8_t>(count * memory.filtered_room);
    memory.maps = arena.take<uint8_t>(count * memory.map_room);
    memory.results = arena.take<step_result>(count);
    memory.list = arena.take<filters::Transposition>(count * SAMPLED_METHODS_MAX); // the longest

    memory.step_size = std::max({count * CENSUS_TABLE_WORDS * sizeof(uint32_t),
                                 filters::choose_branches_scratch(count, largest),
                                 call_size(1, memory.sample_room, choice_probe_params(&params))});
    FOR_EACH_CODEC (id) {
        encode_params own = params;
        own.codec = id;
        if (choice_may_use(&params, id))
            memory.step_size = MAX(memory.step_size, call_size(count, largest, own));
    }
    memory.step = arena.take<uint8_t>(memory.step_size);
    return memory;
}

// Something for a codec to encode.
struct Input {
    DeviceBlock block;
    Keeping keeping;
};

// Steps with a lower rank go first. The slow ones thus wait until the most blocks can share them.
int rank_of(const contest &each) {
    if (each.step == STEP_DONE)
        return INT_MAX;
    if (each.step != STEP_ENCODE)
        return CODEC_COUNT + static_cast<int>(each.step);
    codec_id id = each.current.how.inner;
    return codecs[id].estimate == ESTIMATE_BY_ENCODING ? id : CODEC_COUNT + int{STEP_ENCODE};
}

class Rounds {
  public:
    Rounds(Blocks blocks, const encode_params &params, void *scratch, cudaStream_t stream)
        : blocks(blocks), params(params), stream(stream), contests(blocks.count),
          results(blocks.count) {
        Arena arena(scratch);
        memory = lay_out(arena, {blocks.count, blocks.largest, blocks.plain_extent}, params);
    }

    cudaError_t run(Piece *pieces, cudaEvent_t event) {
        for (uint32_t i = 0; i < blocks.count; i++) {
            encode_params own = params;
            own.content = blocks.on_host[i].content;
            contest_start(&contests[i], &own, blocks.on_host[i].plain_size);
        }
        size_t results_size = blocks.count * sizeof(step_result);
        while (gather_round()) {
            CUDA_TRY(cudaMemsetAsync(memory.results, 0, results_size, stream));
            CUDA_TRY(take_step(contests[round.front()].step));
            CUDA_TRY(wait_for_stream(stream, event));
            // The thread has slept first, because it spins during a copy to memory that is not
            // pinned.
            CUDA_TRY(cudaMemcpyAsync(results.data(), memory.results, results_size,
                                     cudaMemcpyDeviceToHost, stream));
            CUDA_TRY(cudaStreamSynchronize(stream));
            for (uint32_t i : round)
                contest_advance(&contests[i], &results[i]);
        }
        return finish(pieces);
    }

  private:
    // Returns false if every contest is over.
    bool gather_round() {
        int lowest = INT_MAX;
        for (const contest &each : contests)
            lowest = MIN(lowest, rank_of(each));
        round.clear();
        for (uint32_t i = 0; i < blocks.count && lowest != INT_MAX; i++)
            if (rank_of(contests[i]) == lowest)
                round.push_back(i);
        return !round.empty();
    }

    cudaError_t take_step(contest_step step) {
        switch (step) {
        case STEP_ESTIMATE:
            return estimate();
        case STEP_CENSUS:
            return count();
        case STEP_BRANCHES:
            return choose_maps();
        default:
            return encode();
        }
    }

    uint8_t *filtered(uint32_t block) const {
        return memory.filtered + block * memory.filtered_room;
    }
    uint8_t *map(uint32_t block) const {
        return memory.maps + block * memory.map_room;
    }
    // The block's bytes after apply_filters().
    uint8_t *coded(uint32_t block) const {
        bool is_plain = filter_is_none(&contests[block].current.how);
        return is_plain ? blocks.on_host[block].plain : filtered(block);
    }

    // The call has read the items when it returns, since their memory is not pinned.
    template <typename T> cudaError_t upload(void *to, const std::vector<T> &items) const {
        return cudaMemcpyAsync(to, items.data(), items.size() * sizeof(T), cudaMemcpyHostToDevice,
                               stream);
    }

    // Uploads a list, unless it is empty, and calls `launch` with its copy and its length.
    template <typename T, typename Launch>
    cudaError_t with_list(const std::vector<T> &items, Launch launch) const {
        static_assert(sizeof(T) <= sizeof(filters::Transposition), "the list has room");
        if (items.empty())
            return cudaSuccess;
        CUDA_TRY(upload(memory.list, items));
        launch(static_cast<const T *>(memory.list), static_cast<uint32_t>(items.size()));
        return cudaSuccess;
    }

    cudaError_t gather(const std::vector<filters::Transposition> &items, size_t largest) const {
        return with_list(items, [&](auto list, uint32_t count) {
            filters::gather(list, count, static_cast<uint32_t>(largest), stream);
        });
    }

    cudaError_t apply_filters() const {
        std::vector<filters::Transposition> tables;
        std::vector<filters::Conversion> programs;
        for (uint32_t i : round) {
            const DeviceBlock &item = blocks.on_host[i];
            const filter &how = contests[i].current.how;
            if (how.columns > 0)
                tables.push_back({item.plain, filtered(i), item.plain_size, how, nullptr});
            else if (filter_has_branches(&how))
                programs.push_back({item.plain, filtered(i), map(i), item.plain_size});
        }
        CUDA_TRY(gather(tables, blocks.largest));
        return with_list(programs, [&](auto list, uint32_t count) {
            filters::convert_branches(list, count, blocks.largest, false, stream);
        });
    }

    // A codec lays out its memory by its largest input. So if the inputs do not fit one call, those
    // of like sizes go together.
    cudaError_t run_codec(std::vector<Input> inputs, const encode_params &options,
                          bool keeps) const {
        std::stable_sort(inputs.begin(), inputs.end(), [](const Input &a, const Input &b) {
            return a.block.plain_size > b.block.plain_size;
        });
        for (size_t first = 0, count; first < inputs.size(); first += count) {
            size_t largest = inputs[first].block.plain_size;
            count = inputs.size() - first;
            while (count > 1 && call_size(count, largest, options) > memory.step_size)
                count -= DIVIDE_UP(count, 8);
            CUDA_TRY(call_codec(&inputs[first], static_cast<uint32_t>(count), options, keeps));
        }
        return cudaSuccess;
    }

    cudaError_t call_codec(const Input *inputs, uint32_t count, const encode_params &options,
                           bool keeps) const {
        std::vector<DeviceBlock> items;
        std::vector<Keeping> keepings;
        for (const Input *each = inputs; each < inputs + count; each++) {
            items.push_back(each->block);
            keepings.push_back(each->keeping);
        }
        uint32_t largest = items.front().plain_size;
        size_t extent = size_t{count} * ROUND_UP(largest, 16);
        Arena arena(memory.step);
        CodecCall call = lay_out_call(arena, {count, largest, extent}, options);
        CUDA_TRY(upload(call.inputs, items));
        CUDA_TRY(upload(call.keepings, keepings));
        Blocks uploaded = {call.inputs, count, largest, extent, items.data()};
        const GpuCodec &row = gpu_codecs[options.codec];
        uint32_t pieces_per_block = row.pieces_per_block(largest);
        row.encode(uploaded, options, call.pieces, call.scratch, stream);
        measure_payloads(uploaded, call.keepings, call.pieces, pieces_per_block, stream);
        if (keeps)
            keep_payloads(count, call.keepings, call.pieces, pieces_per_block, stream);
        return cudaSuccess;
    }

    static Input input_of(uint8_t *bytes, uint32_t size, const encode_params &options,
                          uint32_t *result) {
        Input input = {};
        input.block.plain = bytes;
        input.block.plain_size = size;
        input.block.codec = options.codec;
        input.block.literal_tail = options.literal_tail;
        input.block.content = options.content;
        input.keeping.size = result;
        return input;
    }

    // The plain method comes first, so its place holds the sample as it was taken.
    cudaError_t estimate() const {
        std::vector<Sampling> samples;
        std::vector<filters::Transposition> tables;
        std::vector<Input> inputs;
        encode_params options = choice_probe_params(&params);
        for (uint32_t i : round) {
            const contest &own = contests[i];
            samples.push_back({blocks.on_host[i].plain, filtered(i), own.sample});
            for (uint32_t index = 0; index < own.sampled; index++) {
                uint8_t *bytes = filtered(i) + index * memory.sample_room;
                if (index > 0)
                    tables.push_back({filtered(i), bytes, sample_size(&own.sample),
                                      sample_filter(&own.methods[index]), nullptr});
                probe probes[PROBES_MAX];
                for (uint32_t k = 0, count = contest_probes(&own, index, probes); k < count; k++) {
                    options.literal_tail = probes[k].literal_tail;
                    inputs.push_back(input_of(bytes + probes[k].at, probes[k].size, options,
                                              &memory.results[i].probe_sizes[index][k]));
                }
            }
        }
        CUDA_TRY(with_list(samples,
                           [&](auto list, uint32_t count) { take_samples(list, count, stream); }));
        CUDA_TRY(gather(tables, memory.sample_room));
        return run_codec(std::move(inputs), options, false);
    }

    cudaError_t count() const {
        CUDA_TRY(apply_filters());
        std::vector<Counting> items;
        for (uint32_t i : round)
            items.push_back({coded(i), contests[i].plain_size, contests[i].census_shift,
                             &memory.results[i].counted});
        return with_list(items, [&](auto list, uint32_t count) {
            take_censuses(list, count, blocks.largest, static_cast<uint32_t *>(memory.step),
                          stream);
        });
    }

    cudaError_t choose_maps() const {
        std::vector<filters::BranchChoice> items;
        for (uint32_t i : round)
            items.push_back({blocks.on_host[i].plain, contests[i].plain_size, map(i),
                             &memory.results[i].votes});
        return with_list(items, [&](auto list, uint32_t count) {
            filters::choose_branches(list, count, blocks.largest, memory.step, stream);
        });
    }

    // All the blocks of a round have the same codec.
    cudaError_t encode() const {
        CUDA_TRY(apply_filters());
        std::vector<Input> inputs;
        for (uint32_t i : round) {
            const contest &own = contests[i];
            const filter *how = &own.current.how;
            uint32_t coded_size = filter_coded_size(how, own.plain_size);
            Input input =
                input_of(coded(i), coded_size, contest_codec_params(&own), &memory.results[i].size);
            Keeping &keeping = input.keeping;
            keeping.best = memory.best + i * memory.best_room;
            keeping.best_size = own.best_size;
            keeping.header_size = filter_header_size(how);
            filter_write_header(keeping.header, how, codecs[how->inner].number);
            keeping.trailer_size = filter_trailer_size(how, own.plain_size);
            keeping.trailer = filter_has_branches(how) ? map(i) : coded(i) + coded_size;
            inputs.push_back(input);
        }
        return run_codec(std::move(inputs), contest_codec_params(&contests[round.front()]), true);
    }

    cudaError_t finish(Piece *pieces) const {
        std::vector<Winner> winners;
        for (uint32_t i = 0; i < blocks.count; i++)
            winners.push_back({memory.best + i * memory.best_room, contests[i].best_size,
                               contests[i].best_codec});
        return with_list(winners, [&](auto list, uint32_t) {
            list_winners(blocks, list, pieces, choosing_gpu_pieces(blocks.largest), stream);
        });
    }

    Blocks blocks;
    const encode_params &params;
    cudaStream_t stream;
    Memory memory;
    std::vector<contest> contests;
    std::vector<step_result> results;
    std::vector<uint32_t> round; // the blocks that take the step at hand
};

} // namespace
} // namespace choose

using namespace choose;

uint32_t choosing_gpu_pieces(size_t block_size) {
    return static_cast<uint32_t>(DIVIDE_UP(block_size, PIECE_SIZE));
}

size_t choosing_gpu_scratch(LaunchLimits limits, const encode_params &params) {
    Arena measure;
    lay_out(measure, limits, params);
    return measure.size();
}

cudaError_t choosing_gpu_encode(Blocks blocks, const encode_params &params, Piece *pieces,
                                void *scratch, cudaStream_t stream, cudaEvent_t event) {
    try {
        return Rounds(blocks, params, scratch, stream).run(pieces, event);
    } catch (const std::bad_alloc &) {
        return cudaErrorMemoryAllocation;
    }
}
