// Surveys each block, and prices every open candidate on a sample of it.
#include "cuda/filters/choose.cuh"

#include "cuda/memory.cuh"

namespace filters {
namespace {

constexpr uint32_t LAG_THREADS = 128, LAG_SHARES = DIVIDE_UP(SURVEY_MAX_LAG, LAG_THREADS);
constexpr uint32_t INDEX_THREADS = 256, INDEX_SHARE = 8 * INDEX_THREADS;
constexpr uint32_t PRICE_THREADS = 128;
constexpr uint32_t CANDIDATE_ROOM = SAMPLE_BYTES / 2 + PRICE_LAG;
static_assert(SURVEY_SPANS <= WARP, "a lane for each span");
static_assert(PRICE_LAG == WARP, "a lane for each position of a window");
static_assert(SAMPLE_BYTES / 2 <= WARP * PRICE_CHUNK, "a lane for each chunk");
static_assert(PRICE_GROUPS * ALPHABETS <= PRICE_THREADS, "a thread for each stream");

struct Survey {
    uint32_t distances[SURVEY_MAX_LAG], stride;
    survey_votes votes[SURVEY_SHAPES];
};

struct Choosing {
    Blocks blocks;
    choice_goal goal;
    Survey *surveys;
    survey_shapes *shapes;
    choice_price *prices; // CANDIDATE_COUNT for each block
    uint16_t *candidates; // CANDIDATE_ROOM for each price
    uint32_t *repeats;    // `repeat_slots` for each block
    size_t repeat_slots;

    DEVICE_INLINE bool is_surveyed(uint32_t block) const {
        const DeviceBlock &item = blocks.items[block];
        return choice_surveys(in_global(item.plain), item.plain_size, &goal.params);
    }

    DEVICE_INLINE bool has_shapes(uint32_t stride) const {
        return stride > 0 || !choice_needs_stride(&goal.params);
    }

    DEVICE_INLINE filter_sample sample_for(uint32_t block, uint32_t candidate) const {
        const DeviceBlock &item = blocks.items[block];
        filter how = choice_candidate(candidate, &shapes[block], item.plain_size, &goal);
        return how.columns ? sample_lay_out(in_global(item.plain), item.plain_size, how)
                           : filter_sample{};
    }
};

Choosing lay_out(Arena &arena, size_t block_count, size_t block_size) {
    Choosing job = {};
    job.surveys = arena.take<Survey>(block_count);
    job.shapes = arena.take<survey_shapes>(block_count);
    job.prices = arena.take<choice_price>(block_count * CANDIDATE_COUNT);
    job.candidates = arena.take<uint16_t>(block_count * CANDIDATE_COUNT * CANDIDATE_ROOM);
    job.repeat_slots = repeat_slot_count(static_cast<uint32_t>(block_size));
    job.repeats = arena.take<uint32_t>(block_count * job.repeat_slots);
    return job;
}

// A thread for each lag of each block. The survey is spread thin, since all else waits for it.
__global__ void measure_lags(const __grid_constant__ Choosing job) {
    uint32_t block = blockIdx.x / LAG_SHARES,
             lag = blockIdx.x % LAG_SHARES * LAG_THREADS + threadIdx.x;
    const DeviceBlock &item = job.blocks.items[block];
    if (job.is_surveyed(block) && lag < survey_lag_count(item.plain_size))
        job.surveys[block].distances[lag] =
            survey_lag_distance(in_global(item.plain), item.plain_size, lag + 1);
}

// A warp for each shape of each block, and a lane for each span.
__global__ void vote_on_shapes(const __grid_constant__ Choosing job) {
    __shared__ uint32_t distances[SURVEY_MAX_LAG];
    uint32_t block = blockIdx.x / SURVEY_SHAPES, index = blockIdx.x % SURVEY_SHAPES;
    if (!job.is_surveyed(block))
        return;
    const DeviceBlock &item = job.blocks.items[block];
    Survey &survey = job.surveys[block];
    uint32_t lags = survey_lag_count(item.plain_size);
    for (uint32_t i = lane_id(); i < lags; i += WARP)
        distances[i] = survey.distances[i];
    __syncwarp();
    uint32_t stride = survey_stride(distances, lags);
    filter shape = survey_shape(index, stride, &job.goal.params);
    survey_votes own = {};
    if (job.has_shapes(stride) && shape.columns > 0 && lane_id() < SURVEY_SPANS)
        own = survey_vote(in_global(item.plain), item.plain_size, shape, lane_id());
    own = {warp_sum(own.cost), warp_sum(own.for_columns), warp_sum(own.against_columns)};
    if (lane_id() == 0)
        survey.votes[index] = own;
    if (lane_id() == 0 && index == 0)
        survey.stride = stride;
}

// A thread for each block.
__global__ void pick_shapes(const __grid_constant__ Choosing job) {
    uint32_t block = blockIdx.x * WARP + lane_id();
    if (block >= job.blocks.count)
        return;
    const Survey &survey = job.surveys[block];
    job.shapes[block] = job.is_surveyed(block) && job.has_shapes(survey.stride)
                            ? survey_best_shapes(survey.votes, survey.stride, &job.goal.params)
                            : survey_shapes{};
}

// A thread block for each share of a block's places. Looking first spares the atomics a queue at
// the slot of a common value.
__global__ void index_repeats(const __grid_constant__ Choosing job, uint32_t shares) {
    uint32_t block = blockIdx.x / shares, first = blockIdx.x % shares * INDEX_SHARE;
    filter_sample sample = job.sample_for(block, CANDIDATE_FAR);
    if (sample.how.columns == 0)
        return;
    uint32_t *index = job.repeats + block * job.repeat_slots;
    uint32_t end = min(first + INDEX_SHARE, repeat_place_count(sample.plain_size));
    for (uint32_t i = first + threadIdx.x; i < end; i += INDEX_THREADS) {
        uint32_t place = repeat_place(i, sample.how.lead);
        uint32_t *slot = index + repeat_slot(sample.plain + place, sample.plain_size);
        if (place < __ldcg(slot))
            atomicMin(slot, place);
    }
}

struct Pricing {
    alignas(4) uint8_t bytes[SAMPLE_BYTES + PRICE_PADDING];
    union {
        uint32_t latest[1 << PRICE_SLOT_BITS];
        uint16_t counts[PRICE_GROUPS * PRICE_SYMBOLS];
    };
    uint32_t bits;
};

// A thread for each column of each odd span.
DEVICE_INLINE choice_price price_packed(const filter_sample &sample, delta_choice delta,
                                        Pricing &shared) {
    uint32_t columns = sample.how.columns;
    for (uint32_t run = threadIdx.x; run < sample.spans / 2 * columns; run += PRICE_THREADS)
        atomicAdd(&shared.bits,
                  packed_run_bits(&sample, run / columns * 2 + 1, run % columns, delta));
    __syncthreads();
    return choice_packed_price(&sample, shared.bits);
}

// Eight threads for each column of each span, since one column has only 16 such runs.
DEVICE_INLINE void take_sample(const filter_sample &sample, uint8_t *bytes) {
    constexpr uint32_t TEAM = 8;
    uint32_t columns = sample.how.columns;
    for (uint32_t run = threadIdx.x / TEAM; run < sample.spans * columns;
         run += PRICE_THREADS / TEAM)
        sample_filter_run(&sample, run / columns, run % columns, threadIdx.x % TEAM, TEAM, bytes);
    if (threadIdx.x < PRICE_PADDING)
        bytes[2 * sample.half_size + threadIdx.x] = 0;
}

// All threads index the history, in any order. Then one warp takes a window at a time.
DEVICE_INLINE void find_candidates(const filter_sample &sample, Pricing &shared,
                                   uint16_t *candidates) {
    uint32_t step = price_index_step(&sample.how), key_size = price_key_size(&sample);
    uint32_t half = sample.half_size, window = half / PRICE_LAG * PRICE_LAG;
    for (uint32_t slot = threadIdx.x; slot < COUNT_OF(shared.latest); slot += PRICE_THREADS)
        shared.latest[slot] = 0;
    __syncthreads();
    for (uint32_t at = threadIdx.x * step; at < window; at += PRICE_THREADS * step)
        atomicMax(&shared.latest[price_slot(shared.bytes, at, key_size)], at);
    __syncthreads();
    for (; threadIdx.x < WARP && window < 2 * half; window += PRICE_LAG) {
        uint32_t at = window + threadIdx.x, slot = price_slot(shared.bytes, at, key_size);
        if (at >= half)
            candidates[at - half] = static_cast<uint16_t>(shared.latest[slot]);
        __syncwarp();
        if ((at & (step - 1)) == 0)
            atomicMax(&shared.latest[slot], at);
        __syncwarp();
    }
    __syncthreads();
}

// The first warp parses, a lane for each chunk; then a thread prices each stream. Only that warp
// gets the whole result.
DEVICE_INLINE choice_price price_lzss(const filter_sample &sample, int level, Pricing &shared,
                                      uint16_t *candidates, const uint32_t *repeats) {
    take_sample(sample, shared.bytes);
    find_candidates(sample, shared, candidates);
    price_parse parse = price_start(&sample, level);
    parse.bytes = shared.bytes;
    parse.candidates = candidates;
    parse.repeats = repeats;
    parse.counts = shared.counts;
    for (uint32_t i = threadIdx.x; i < parse.groups * PRICE_SYMBOLS; i += PRICE_THREADS)
        shared.counts[i] = 0;
    __syncthreads();

    price_extras extras = {};
    if (threadIdx.x * PRICE_CHUNK < sample.half_size)
        extras = price_chunk(&parse, sample.half_size + threadIdx.x * PRICE_CHUNK);
    __syncthreads();
    extras = {warp_sum(extras.extra_bits), warp_sum(extras.far_matches), warp_sum(extras.far_bytes),
              warp_sum(extras.idle_bytes)};
    if (threadIdx.x < parse.groups * ALPHABETS)
        atomicAdd(&shared.bits, price_stream(&parse, threadIdx.x));
    __syncthreads();
    return choice_lzss_price(&sample, shared.bits, extras);
}

// A thread block for each candidate of each block.
__global__ void __launch_bounds__(PRICE_THREADS) price(const __grid_constant__ Choosing job) {
    __shared__ Pricing shared;
    uint32_t block = blockIdx.x / CANDIDATE_COUNT, candidate = blockIdx.x % CANDIDATE_COUNT;
    filter_sample sample = job.sample_for(block, candidate);
    if (sample.how.columns == 0)
        return;
    if (threadIdx.x == 0)
        shared.bits = 0;
    __syncthreads();
    uint16_t *candidates = job.candidates + size_t{blockIdx.x} * CANDIDATE_ROOM;
    const uint32_t *repeats =
        candidate == CANDIDATE_FAR ? job.repeats + block * job.repeat_slots : nullptr;
    choice_price result =
        choice_packs_bits(candidate)
            ? price_packed(sample, job.goal.params.delta, shared)
            : price_lzss(sample, job.goal.params.level, shared, candidates, repeats);
    if (threadIdx.x == 0)
        job.prices[blockIdx.x] = result;
}

// A thread for each block.
__global__ void pick_filters(const __grid_constant__ Choosing job, filter *chosen) {
    uint32_t block = blockIdx.x * WARP + lane_id();
    if (block < job.blocks.count)
        chosen[block] = choice_best(job.prices + block * CANDIDATE_COUNT, &job.shapes[block],
                                    job.blocks.items[block].plain_size, &job.goal);
}

} // namespace

size_t choose_scratch(RunLimits limits) {
    Arena measure;
    lay_out(measure, limits.blocks, limits.block_size);
    return measure.size();
}

void choose(Blocks blocks, const encode_params &params, filter *chosen, void *scratch,
            cudaStream_t stream) {
    Arena arena(scratch);
    Choosing job = lay_out(arena, blocks.count, blocks.largest);
    job.blocks = blocks;
    job.goal = {params, codecs[params.codec].model};
    uint32_t shares = DIVIDE_UP(blocks.largest, INDEX_SHARE * REPEAT_SPACING);
    measure_lags<<<blocks.count * LAG_SHARES, LAG_THREADS, 0, stream>>>(job);
    vote_on_shapes<<<blocks.count * SURVEY_SHAPES, WARP, 0, stream>>>(job);
    pick_shapes<<<DIVIDE_UP(blocks.count, WARP), WARP, 0, stream>>>(job);
    cudaMemsetAsync(job.repeats, 0xFF, blocks.count * job.repeat_slots * sizeof(uint32_t), stream);
    index_repeats<<<blocks.count * shares, INDEX_THREADS, 0, stream>>>(job, shares);
    price<<<blocks.count * CANDIDATE_COUNT, PRICE_THREADS, 0, stream>>>(job);
    pick_filters<<<DIVIDE_UP(blocks.count, WARP), WARP, 0, stream>>>(job, chosen);
}

} // namespace filters
