// Surveys each block, and tries every open plan on a sample of it with the real encoders.
#include "cuda/filters/choose.cuh"

#include "cuda/filters/transpose.cuh"
#include "cuda/memory.cuh"

namespace filters {
namespace {

constexpr uint32_t THREADS = SURVEY_MAX_LAG;
static_assert(SURVEY_SHAPES * SURVEY_SPANS <= THREADS, "a thread for each span of each shape");

struct Choosing {
    Blocks blocks;
    encode_params params;
    filter *chosen; // until the trials are done, the shape
    Blocks trials;  // PLAN_COUNT for each block
    Transposition *gathers;
    uint32_t *trial_sizes;
    uint8_t *samples;
    size_t sample_stride;
    Piece *pieces;
    void *trial_scratch;
};

// Calls `action` with the settings of each codec that trials use.
template <typename Action> void for_each_trial_codec(const encode_params &params, Action action) {
    action(choice_trial_params(params.codec, params));
    if (params.automatic)
        action(choice_trial_params(CODEC_PAFL, params));
}

Choosing lay_out(Arena &arena, size_t block_count, size_t block_size, const encode_params &params) {
    uint32_t largest = choice_sample_limit(static_cast<uint32_t>(block_size));
    size_t count = block_count * PLAN_COUNT, stride = ROUND_UP(largest, 16);
    size_t pieces = 0, scratch = 0;
    for_each_trial_codec(params, [&](encode_params trial) {
        const GpuCodec &row = gpu_codecs[trial.codec];
        pieces = MAX(pieces, row.pieces_per_block(largest));
        scratch = MAX(scratch, row.encode_scratch({count, largest, count * stride}, trial));
    });
    Choosing job = {};
    job.params = params;
    job.trials = {arena.take<DeviceBlock>(count), static_cast<uint32_t>(count), largest,
                  count * stride};
    job.gathers = arena.take<Transposition>(count);
    job.trial_sizes = arena.take<uint32_t>(count);
    job.samples = arena.take<uint8_t>(count * stride);
    job.sample_stride = stride;
    job.pieces = arena.take<Piece>(count * pieces);
    job.trial_scratch = arena.take<uint8_t>(scratch);
    return job;
}

// A thread for each lag, and then for each span of each shape. All get the same answer.
DEVICE_INLINE filter survey(const uint8_t *plain, uint32_t size, const encode_params &params) {
    __shared__ uint32_t distances[SURVEY_MAX_LAG], costs[SURVEY_SHAPES], stride;
    __shared__ filter best;
    if (size < SURVEY_MIN_SIZE)
        return {};
    uint32_t lags = survey_lag_count(size);
    if (threadIdx.x < lags)
        distances[threadIdx.x] = survey_lag_distance(plain, size, threadIdx.x + 1);
    if (threadIdx.x < SURVEY_SHAPES)
        costs[threadIdx.x] = 0;
    __syncthreads();
    if (threadIdx.x == 0)
        stride = survey_stride(distances, lags);
    __syncthreads();
    if (stride == 0 && choice_needs_stride(&params))
        return {};
    uint32_t index = threadIdx.x / SURVEY_SPANS;
    filter shape = survey_shape(index, stride, &params);
    if (index < SURVEY_SHAPES && shape.columns > 0)
        atomicAdd(&costs[index],
                  survey_shape_cost(plain, size, &shape, threadIdx.x % SURVEY_SPANS));
    __syncthreads();
    if (threadIdx.x == 0)
        best = survey_best_shape(costs, stride, &params);
    __syncthreads();
    return best;
}

DEVICE_INLINE void prepare_trial(const Choosing &job, uint32_t plan, filter shape, uint8_t *sample,
                                 uint32_t size) {
    uint32_t index = blockIdx.x * PLAN_COUNT + plan;
    bool open = size > 0 && choice_plan_is_open(plan, &shape, &job.params);
    filter how = choice_plan_filter(plan, shape, &job.params);
    how.lead = 0;
    DeviceBlock trial = {};
    trial.plain = sample + plan * job.sample_stride;
    trial.plain_size = open ? size : 0;
    trial.codec = open ? choice_trial_params(how.inner, job.params).codec : NO_CODEC;
    job.trials.items[index] = trial;
    job.trial_sizes[index] = size;
    job.gathers[index] = {sample, trial.plain, plan == PLAN_UNFILTERED ? 0 : trial.plain_size, how,
                          nullptr};
}

// A thread block for each block.
__global__ void __launch_bounds__(THREADS) take_samples(const __grid_constant__ Choosing job) {
    const DeviceBlock &item = job.blocks.items[blockIdx.x];
    const uint8_t *plain = in_global(item.plain);
    filter shape = survey(plain, item.plain_size, job.params);
    uint32_t span =
        shape.columns ? choice_span_records(&shape, item.plain_size) * filter_stride(&shape) : 0;
    uint8_t *sample = job.samples + blockIdx.x * PLAN_COUNT * job.sample_stride;
    for (uint32_t i = 0; i < CHOICE_SPANS && span; i++)
        copy_bytes(sample + i * span, plain + choice_span_at(&shape, item.plain_size, i), span,
                   threadIdx.x, THREADS);
    if (threadIdx.x < PLAN_COUNT)
        prepare_trial(job, threadIdx.x, shape, sample, CHOICE_SPANS * span);
    if (threadIdx.x == 0)
        job.chosen[blockIdx.x] = span ? shape : filter{};
}

// A warp for each trial.
__global__ void weigh_trials(Choosing job, codec_id codec, uint32_t pieces_per_trial) {
    if (job.trials.items[blockIdx.x].codec != codec)
        return;
    uint32_t size = 0;
    for (uint32_t i = lane_id(); i < pieces_per_trial; i += WARP)
        size += job.pieces[size_t{blockIdx.x} * pieces_per_trial + i].size;
    size = warp_sum(size);
    if (lane_id() == 0)
        job.trial_sizes[blockIdx.x] = min(job.trial_sizes[blockIdx.x], size);
}

// A thread for each block.
__global__ void pick_plans(const __grid_constant__ Choosing job) {
    uint32_t block = blockIdx.x * WARP + lane_id();
    if (block >= job.blocks.count)
        return;
    filter shape = job.chosen[block];
    uint32_t plan =
        shape.columns ? choice_best_plan(job.trial_sizes + block * PLAN_COUNT, &shape, &job.params)
                      : uint32_t{PLAN_UNFILTERED};
    job.chosen[block] =
        choice_plan_filter(plan, plan == PLAN_UNFILTERED ? filter{} : shape, &job.params);
}

} // namespace

size_t choose_scratch(RunLimits limits, const encode_params &params) {
    Arena measure;
    lay_out(measure, limits.blocks, limits.block_size, params);
    return measure.size();
}

void choose(Blocks blocks, const encode_params &params, filter *chosen, void *scratch,
            cudaStream_t stream) {
    Arena arena(scratch);
    Choosing job = lay_out(arena, blocks.count, blocks.largest, params);
    job.blocks = blocks;
    job.chosen = chosen;
    take_samples<<<blocks.count, THREADS, 0, stream>>>(job);
    gather(job.gathers, job.trials.count, job.trials.largest, stream);
    for_each_trial_codec(params, [&](encode_params trial) {
        const GpuCodec &row = gpu_codecs[trial.codec];
        row.encode(job.trials, trial, job.pieces, job.trial_scratch, stream);
        weigh_trials<<<job.trials.count, WARP, 0, stream>>>(
            job, trial.codec, row.pieces_per_block(job.trials.largest));
    });
    pick_plans<<<DIVIDE_UP(blocks.count, WARP), WARP, 0, stream>>>(job);
}

} // namespace filters
