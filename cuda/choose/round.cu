// Lists the work of a round's step, and launches its kernels.
#include "cuda/choose/round.cuh"

#include <algorithm>

#include "cuda/failure.cuh"
#include "cuda/filters/filters.cuh"

namespace choose {
namespace {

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

size_t call_scratch(size_t count, size_t largest, const encode_params &params) {
    Arena measure;
    lay_out_call(measure, {count, largest, count * ROUND_UP(largest, 16)}, params);
    return measure.size();
}

// A codec needs more, but it can be called several times.
size_t table_scratch(contest_step step, size_t count, size_t largest) {
    if (step == STEP_BRANCHES)
        return filters::choose_branches_scratch(count, largest);
    return step == STEP_CENSUS ? count * CENSUS_TABLE_WORDS * sizeof(uint32_t) : 0;
}

size_t filtered_size(const contest &state) {
    if (state.step == STEP_ESTIMATE)
        return size_t{state.sampled} * sample_size(&state.sample);
    bool filters = state.step != STEP_BRANCHES && !filter_is_none(&state.current.how);
    return filters ? ROUND_UP(state.plain_size, 16) : 0;
}

} // namespace

size_t list_room() {
    return SAMPLED_METHODS_MAX * sizeof(filters::Transposition);
}

size_t filtered_room(size_t plain_size) {
    size_t samples =
        SAMPLED_METHODS_MAX * size_t{sample_size_limit(static_cast<uint32_t>(plain_size))};
    return ROUND_UP(MAX(plain_size, samples), 256);
}

size_t round_scratch(size_t count, size_t largest, const encode_params &params) {
    size_t longest_probe = sample_size_limit(static_cast<uint32_t>(largest));
    encode_params quick = choice_quick_params(&params);
    size_t size = std::max({table_scratch(STEP_CENSUS, count, largest),
                            table_scratch(STEP_BRANCHES, count, largest),
                            call_scratch(1, MIN(largest, size_t{QUICK_BLOCK_LIMIT}), quick),
                            call_scratch(1, longest_probe, choice_probe_params(&params))});
    FOR_EACH_CODEC (id) {
        encode_params own = params;
        own.codec = id;
        if (choice_may_use(&params, id))
            size = MAX(size, call_scratch(count, largest, own));
    }
    return size;
}

// Something for a codec to encode.
struct Round::Input {
    DeviceBlock block = {};
    Keeping keeping = {};

    Input(uint8_t *bytes, uint32_t size, const encode_params &options, uint32_t *result) {
        block.plain = bytes;
        block.plain_size = size;
        block.codec = options.codec;
        block.literal_tail = options.literal_tail;
        block.content = options.content;
        keeping.size = result;
    }
};

bool Round::add(Entry *entry) {
    const contest &state = entry->state;
    uint32_t new_largest = MAX(largest, state.plain_size);
    if (filtered_used + filtered_size(state) > memory.filtered_limit ||
        table_scratch(state.step, size() + 1, new_largest) >
            memory.scratch_size - memory.filtered_limit)
        return false;
    members.push_back({entry, memory.scratch + filtered_used, memory.results + size()});
    filtered_used += filtered_size(state);
    largest = new_largest;
    return true;
}

cudaError_t Round::start() const {
    contest_step step = members.front().entry->state.step;
    size_t results_size = size() * sizeof(step_result);
    CUDA_TRY(cudaMemsetAsync(memory.results, 0, results_size, stream));
    CUDA_TRY(step == STEP_ESTIMATE   ? estimate()
             : step == STEP_CENSUS   ? count()
             : step == STEP_BRANCHES ? choose_maps()
                                     : encode());
    return cudaMemcpyAsync(memory.fetched, memory.results, results_size, cudaMemcpyDeviceToHost,
                           stream);
}

void Round::finish() const {
    for (size_t i = 0; i < size(); i++)
        contest_advance(&members[i].entry->state, memory.fetched + i);
}

// Uploads a list, unless it is empty, and calls `launch` with its copy and its length.
template <typename T, typename Launch>
cudaError_t Round::with_list(const std::vector<T> &items, Launch launch) const {
    static_assert(sizeof(T) <= sizeof(filters::Transposition), "the list has room");
    if (items.empty())
        return cudaSuccess;
    CUDA_TRY(upload(memory.list, items, stream));
    launch(reinterpret_cast<const T *>(memory.list), static_cast<uint32_t>(items.size()));
    return cudaSuccess;
}

cudaError_t Round::apply_filters() const {
    std::vector<filters::Transposition> tables;
    std::vector<filters::Conversion> programs;
    for (const Member &each : members) {
        const Entry &entry = *each.entry;
        const filter &how = entry.state.current.how;
        if (how.columns > 0)
            tables.push_back({entry.plain, each.filtered, entry.state.plain_size, how, nullptr});
        else if (filter_has_branches(&how))
            programs.push_back({entry.plain, each.filtered, entry.map, entry.state.plain_size});
    }
    CUDA_TRY(with_list(
        tables, [&](auto list, uint32_t count) { filters::gather(list, count, largest, stream); }));
    return with_list(programs, [&](auto list, uint32_t count) {
        filters::convert_branches(list, count, largest, false, stream);
    });
}

// A codec lays out its memory by its largest input. So if the inputs do not fit one call, those of
// like sizes go together.
cudaError_t Round::run_codec(std::vector<Input> inputs, const encode_params &options,
                             bool keeps) const {
    std::sort(inputs.begin(), inputs.end(), [](const Input &a, const Input &b) {
        return a.block.plain_size > b.block.plain_size;
    });
    for (size_t first = 0, count; first < inputs.size(); first += count) {
        size_t longest = inputs[first].block.plain_size;
        count = inputs.size() - first;
        while (count > 1 &&
               call_scratch(count, longest, options) > memory.scratch_size - step_scratch_at())
            count -= DIVIDE_UP(count, 8);
        CUDA_TRY(call_codec(&inputs[first], static_cast<uint32_t>(count), options, keeps));
    }
    return cudaSuccess;
}

cudaError_t Round::call_codec(const Input *inputs, uint32_t count, const encode_params &options,
                              bool keeps) const {
    std::vector<DeviceBlock> items;
    std::vector<Keeping> keepings;
    for (const Input *each = inputs; each < inputs + count; each++) {
        items.push_back(each->block);
        keepings.push_back(each->keeping);
    }
    uint32_t longest = items.front().plain_size;
    size_t extent = size_t{count} * ROUND_UP(longest, 16);
    Arena arena(step_scratch());
    CodecCall call = lay_out_call(arena, {count, longest, extent}, options);
    CUDA_TRY(upload(call.inputs, items, stream));
    CUDA_TRY(upload(call.keepings, keepings, stream));
    Blocks uploaded = {call.inputs, count, longest, extent, items.data()};
    const GpuCodec &row = gpu_codecs[options.codec];
    uint32_t pieces_per_block = row.pieces_per_block(longest);
    row.encode(uploaded, options, call.pieces, call.scratch, stream);
    measure_payloads(uploaded, call.keepings, call.pieces, pieces_per_block, stream);
    if (keeps)
        keep_payloads(count, call.keepings, call.pieces, pieces_per_block, stream);
    return cudaSuccess;
}

// The plain method comes first, so its place holds the sample as it was taken.
cudaError_t Round::estimate() const {
    std::vector<Sampling> samples;
    std::vector<filters::Transposition> tables;
    std::vector<Input> inputs;
    encode_params options = choice_probe_params(&members.front().entry->state.params);
    for (const Member &each : members) {
        const contest &state = each.entry->state;
        uint32_t size = sample_size(&state.sample);
        samples.push_back({each.entry->plain, each.filtered, state.sample});
        for (uint32_t index = 0; index < state.sampled; index++) {
            uint8_t *bytes = each.filtered + index * size;
            if (index > 0)
                tables.push_back(
                    {each.filtered, bytes, size, sample_filter(&state.methods[index]), nullptr});
            probe probes[PROBES_MAX];
            for (uint32_t i = 0, count = contest_probes(&state, index, probes); i < count; i++) {
                options.literal_tail = probes[i].literal_tail;
                inputs.emplace_back(bytes + probes[i].at, probes[i].size, options,
                                    &each.result->probe_sizes[index][i]);
            }
        }
    }
    CUDA_TRY(
        with_list(samples, [&](auto list, uint32_t count) { take_samples(list, count, stream); }));
    CUDA_TRY(with_list(tables, [&](auto list, uint32_t count) {
        filters::gather(list, count, sample_size_limit(largest), stream);
    }));
    return run_codec(std::move(inputs), options, false);
}

cudaError_t Round::count() const {
    CUDA_TRY(apply_filters());
    std::vector<Counting> items;
    for (const Member &each : members) {
        const contest &state = each.entry->state;
        items.push_back(
            {each.coded(), state.plain_size, state.census_shift, &each.result->counted});
    }
    return with_list(items, [&](auto list, uint32_t count) {
        take_censuses(list, count, largest, reinterpret_cast<uint32_t *>(step_scratch()), stream);
    });
}

cudaError_t Round::choose_maps() const {
    std::vector<filters::BranchChoice> items;
    for (const Member &each : members) {
        const Entry &entry = *each.entry;
        items.push_back({entry.plain, entry.state.plain_size, entry.map, &each.result->votes});
    }
    return with_list(items, [&](auto list, uint32_t count) {
        filters::choose_branches(list, count, largest, step_scratch(), stream);
    });
}

cudaError_t Round::encode() const {
    CUDA_TRY(apply_filters());
    std::vector<Input> inputs;
    for (const Member &each : members) {
        const contest &state = each.entry->state;
        const filter *how = &state.current.how;
        uint32_t coded_size = filter_coded_size(how, state.plain_size);
        inputs.emplace_back(each.coded(), coded_size, contest_codec_params(&state),
                            &each.result->size);
        Keeping &keeping = inputs.back().keeping;
        keeping.best = each.entry->best;
        keeping.best_size = state.best_size;
        keeping.header_size = filter_header_size(how);
        filter_write_header(keeping.header, how, codecs[how->inner].number);
        keeping.trailer_size = filter_trailer_size(how, state.plain_size);
        keeping.trailer = filter_has_branches(how) ? each.entry->map : each.coded() + coded_size;
    }
    return run_codec(std::move(inputs), contest_codec_params(&members.front().entry->state), true);
}

} // namespace choose
