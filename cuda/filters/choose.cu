// Chooses each block's filter: surveys the block, and estimates each allowed variant on a sample.
#include "cuda/filters/filters.cuh"

#include "cuda/memory.cuh"

namespace filters {
namespace {

constexpr uint32_t LAG_THREADS = 128, LAG_SHARES = DIVIDE_UP(SURVEY_MAX_LAG, LAG_THREADS);
constexpr uint32_t INDEX_THREADS = 256, INDEX_SHARE = 8 * INDEX_THREADS;
constexpr uint32_t ESTIMATE_THREADS = 128;
constexpr uint32_t CANDIDATE_ROOM = SAMPLE_BYTES / 2 + TRIAL_WINDOW;
static_assert(SURVEY_SNIPPETS <= WARP, "a lane for each snippet");
static_assert(TRIAL_WINDOW == WARP, "a lane for each position of a window");
static_assert(SAMPLE_BYTES / 2 <= WARP * TRIAL_SEGMENT, "a lane for each segment");
static_assert(TRIAL_GROUPS * ALPHABETS <= ESTIMATE_THREADS, "a thread for each stream");

struct Survey {
    uint32_t distances[SURVEY_MAX_LAG], stride;
    survey_votes votes[SURVEY_SHAPES];
};

struct Choosing {
    Blocks blocks;
    choice_goal goal;
    Survey *surveys;
    survey_shapes *shapes;
    size_estimate *estimates; // VARIANT_COUNT for each block
    uint16_t *candidates;     // CANDIDATE_ROOM for each estimate
    uint32_t *far_index;      // `far_index_entries` for each block
    size_t far_index_entries;
    uint32_t *branch_gains; // NULL if branches are not tried
    void *branch_scratch;

    DEVICE_INLINE bool is_surveyed(uint32_t block) const {
        const DeviceBlock &item = blocks.items[block];
        return choice_surveys(in_global(item.plain), item.plain_size, &goal.params);
    }

    DEVICE_INLINE bool has_shapes(uint32_t stride) const {
        return stride > 0 || !choice_needs_stride(&goal.params);
    }

    DEVICE_INLINE filter_sample sample_for(uint32_t block, uint32_t variant) const {
        const DeviceBlock &item = blocks.items[block];
        filter how = choice_variant(variant, &shapes[block], item.plain_size, &goal);
        return how.columns ? sample_lay_out(in_global(item.plain), item.plain_size, how)
                           : filter_sample{};
    }
};

Choosing lay_out(Arena &arena, size_t block_count, size_t block_size) {
    Choosing args = {};
    args.surveys = arena.take<Survey>(block_count);
    args.shapes = arena.take<survey_shapes>(block_count);
    args.estimates = arena.take<size_estimate>(block_count * VARIANT_COUNT);
    args.candidates = arena.take<uint16_t>(block_count * VARIANT_COUNT * CANDIDATE_ROOM);
    args.far_index_entries = far_index_size(static_cast<uint32_t>(block_size));
    args.far_index = arena.take<uint32_t>(block_count * args.far_index_entries);
    args.branch_gains = arena.take<uint32_t>(block_count);
    args.branch_scratch = arena.take<uint8_t>(choose_branches_scratch(block_count, block_size));
    return args;
}

// A thread measures each lag of each block. The work is spread so finely because every later kernel
// waits for it.
__global__ void measure_lags(const __grid_constant__ Choosing args) {
    uint32_t block = blockIdx.x / LAG_SHARES,
             lag = blockIdx.x % LAG_SHARES * LAG_THREADS + threadIdx.x;
    const DeviceBlock &item = args.blocks.items[block];
    if (args.is_surveyed(block) && lag < survey_lag_count(item.plain_size))
        args.surveys[block].distances[lag] =
            survey_lag_distance(in_global(item.plain), item.plain_size, lag + 1);
}

// A warp takes each shape of each block, and a lane takes each snippet.
__global__ void vote_on_shapes(const __grid_constant__ Choosing args) {
    __shared__ uint32_t distances[SURVEY_MAX_LAG];
    uint32_t block = blockIdx.x / SURVEY_SHAPES, index = blockIdx.x % SURVEY_SHAPES;
    if (!args.is_surveyed(block))
        return;
    const DeviceBlock &item = args.blocks.items[block];
    Survey &survey = args.surveys[block];
    uint32_t lags = survey_lag_count(item.plain_size);
    for (uint32_t i = lane_id(); i < lags; i += WARP)
        distances[i] = survey.distances[i];
    __syncwarp();
    uint32_t stride = survey_stride(distances, lags);
    filter shape = survey_shape(index, stride, &args.goal.params);
    survey_votes own = {};
    if (args.has_shapes(stride) && shape.columns > 0 && lane_id() < SURVEY_SNIPPETS)
        own = survey_vote(in_global(item.plain), item.plain_size, shape, lane_id());
    own = {warp_sum(own.cost), warp_sum(own.for_columns), warp_sum(own.against_columns)};
    if (lane_id() == 0)
        survey.votes[index] = own;
    if (lane_id() == 0 && index == 0)
        survey.stride = stride;
}

// A thread for each block.
__global__ void pick_shapes(const __grid_constant__ Choosing args) {
    uint32_t block = blockIdx.x * WARP + lane_id();
    if (block >= args.blocks.count)
        return;
    const Survey &survey = args.surveys[block];
    args.shapes[block] = args.is_surveyed(block) && args.has_shapes(survey.stride)
                             ? survey_best_shapes(survey.votes, survey.stride, &args.goal.params)
                             : survey_shapes{};
}

// A thread block indexes each share of a block's positions. Reading an entry first avoids most
// atomic operations on it, which would queue up where a value is frequent.
__global__ void build_far_index(const __grid_constant__ Choosing args, uint32_t shares) {
    uint32_t block = blockIdx.x / shares, first = blockIdx.x % shares * INDEX_SHARE;
    filter_sample sample = args.sample_for(block, VARIANT_FAR);
    if (sample.how.columns == 0)
        return;
    uint32_t *index = args.far_index + block * args.far_index_entries;
    uint32_t end = min(first + INDEX_SHARE, far_position_count(sample.plain_size));
    for (uint32_t i = first + threadIdx.x; i < end; i += INDEX_THREADS) {
        uint32_t position = far_position(i, sample.how.prefix);
        uint32_t *entry = index + far_hash(sample.plain + position, sample.plain_size);
        if (position < __ldcg(entry))
            atomicMin(entry, position);
    }
}

struct Estimating {
    alignas(4) uint8_t bytes[SAMPLE_BYTES + TRIAL_PADDING];
    union {
        uint32_t latest[1 << TRIAL_HASH_BITS];
        uint16_t counts[TRIAL_GROUPS * TRIAL_SYMBOLS];
    };
    uint32_t bits;
};

// A thread measures each column of each snippet in the second half.
DEVICE_INLINE size_estimate estimate_bitpack(const filter_sample &sample, delta_choice delta,
                                             Estimating &shared) {
    uint32_t columns = sample.how.columns;
    for (uint32_t unit = threadIdx.x; unit < sample.snippets / 2 * columns;
         unit += ESTIMATE_THREADS)
        atomicAdd(&shared.bits,
                  packed_column_bits(&sample, unit / columns * 2 + 1, unit % columns, delta));
    __syncthreads();
    return choice_bitpack_estimate(&sample, shared.bits);
}

// Several threads share each column of each snippet, since a sample of one column has only 16 of
// those.
DEVICE_INLINE void take_sample(const filter_sample &sample, uint8_t *bytes) {
    constexpr uint32_t TEAM = 8;
    uint32_t columns = sample.how.columns;
    for (uint32_t unit = threadIdx.x / TEAM; unit < sample.snippets * columns;
         unit += ESTIMATE_THREADS / TEAM)
        sample_filter_column(&sample, unit / columns, unit % columns, threadIdx.x % TEAM, TEAM,
                             bytes);
    if (threadIdx.x < TRIAL_PADDING)
        bytes[2 * sample.half_size + threadIdx.x] = 0;
}

// All threads index the first half, in any order. Then one warp takes the second, a window at a
// time.
DEVICE_INLINE void find_candidates(const filter_sample &sample, Estimating &shared,
                                   uint16_t *candidates) {
    uint32_t step = trial_index_step(&sample.how), key_size = trial_key_size(&sample);
    uint32_t half = sample.half_size, window = half / TRIAL_WINDOW * TRIAL_WINDOW;
    for (uint32_t hash = threadIdx.x; hash < COUNT_OF(shared.latest); hash += ESTIMATE_THREADS)
        shared.latest[hash] = 0;
    __syncthreads();
    for (uint32_t at = threadIdx.x * step; at < window; at += ESTIMATE_THREADS * step)
        atomicMax(&shared.latest[trial_hash(shared.bytes, at, key_size)], at);
    __syncthreads();
    for (; threadIdx.x < WARP && window < 2 * half; window += TRIAL_WINDOW) {
        uint32_t at = window + threadIdx.x, hash = trial_hash(shared.bytes, at, key_size);
        if (at >= half)
            candidates[at - half] = static_cast<uint16_t>(shared.latest[hash]);
        __syncwarp();
        if ((at & (step - 1)) == 0)
            atomicMax(&shared.latest[hash], at);
        __syncwarp();
    }
    __syncthreads();
}

// The first warp parses, with a lane for each segment. Then a thread estimates the bits of each
// alphabet of each group. Only the first warp's result is complete.
DEVICE_INLINE size_estimate estimate_lzss(const filter_sample &sample, int level,
                                          Estimating &shared, uint16_t *candidates,
                                          const uint32_t *far_index) {
    take_sample(sample, shared.bytes);
    find_candidates(sample, shared, candidates);
    trial_parse parse = trial_start(&sample, level);
    parse.bytes = shared.bytes;
    parse.candidates = candidates;
    parse.far_index = far_index;
    parse.counts = shared.counts;
    for (uint32_t i = threadIdx.x; i < parse.groups * TRIAL_SYMBOLS; i += ESTIMATE_THREADS)
        shared.counts[i] = 0;
    __syncthreads();

    trial_totals totals = {};
    if (threadIdx.x * TRIAL_SEGMENT < sample.half_size)
        totals = trial_parse_segment(&parse, sample.half_size + threadIdx.x * TRIAL_SEGMENT);
    __syncthreads();
    totals = {warp_sum(totals.extra_bits), warp_sum(totals.far_matches), warp_sum(totals.far_bytes),
              warp_sum(totals.free_bytes)};
    if (threadIdx.x < parse.groups * ALPHABETS)
        atomicAdd(&shared.bits, trial_stream_bits(&parse, threadIdx.x));
    __syncthreads();
    return choice_lzss_estimate(&sample, shared.bits, totals);
}

// A thread block estimates each variant of each block.
__global__ void __launch_bounds__(ESTIMATE_THREADS)
    estimate_variants(const __grid_constant__ Choosing args) {
    __shared__ Estimating shared;
    uint32_t block = blockIdx.x / VARIANT_COUNT, variant = blockIdx.x % VARIANT_COUNT;
    filter_sample sample = args.sample_for(block, variant);
    if (sample.how.columns == 0)
        return;
    if (threadIdx.x == 0)
        shared.bits = 0;
    __syncthreads();
    uint16_t *candidates = args.candidates + size_t{blockIdx.x} * CANDIDATE_ROOM;
    const uint32_t *far_index =
        variant == VARIANT_FAR ? args.far_index + block * args.far_index_entries : nullptr;
    size_estimate result =
        choice_packs_bits(variant)
            ? estimate_bitpack(sample, args.goal.params.delta, shared)
            : estimate_lzss(sample, args.goal.params.level, shared, candidates, far_index);
    if (threadIdx.x == 0)
        args.estimates[blockIdx.x] = result;
}

// A thread for each block.
__global__ void pick_filters(const __grid_constant__ Choosing args, filter *chosen) {
    uint32_t block = blockIdx.x * WARP + lane_id();
    if (block >= args.blocks.count)
        return;
    uint32_t size = args.blocks.items[block].plain_size;
    uint32_t branches_save = args.branch_gains ? branch_saving(args.branch_gains[block], size) : 0;
    chosen[block] = choice_best(args.estimates + block * VARIANT_COUNT, &args.shapes[block], size,
                                branches_save, &args.goal);
}

} // namespace

size_t choose_scratch(LaunchLimits limits) {
    Arena measure;
    lay_out(measure, limits.blocks, limits.block_size);
    return measure.size();
}

void choose(Blocks blocks, const encode_params &params, filter *chosen, uint8_t *maps,
            void *scratch, cudaStream_t stream) {
    Arena arena(scratch);
    Choosing args = lay_out(arena, blocks.count, blocks.largest);
    args.blocks = blocks;
    args.goal = {params, codecs[params.codec].model};
    uint32_t shares = DIVIDE_UP(blocks.largest, INDEX_SHARE * FAR_SPACING);
    measure_lags<<<blocks.count * LAG_SHARES, LAG_THREADS, 0, stream>>>(args);
    vote_on_shapes<<<blocks.count * SURVEY_SHAPES, WARP, 0, stream>>>(args);
    pick_shapes<<<DIVIDE_UP(blocks.count, WARP), WARP, 0, stream>>>(args);
    cudaMemsetAsync(args.far_index, 0xFF, blocks.count * args.far_index_entries * sizeof(uint32_t),
                    stream);
    build_far_index<<<blocks.count * shares, INDEX_THREADS, 0, stream>>>(args, shares);
    estimate_variants<<<blocks.count * VARIANT_COUNT, ESTIMATE_THREADS, 0, stream>>>(args);
    if (choice_tries_branches(&params))
        choose_branches(blocks, maps, args.branch_gains, args.branch_scratch, stream);
    else
        args.branch_gains = nullptr;
    pick_filters<<<DIVIDE_UP(blocks.count, WARP), WARP, 0, stream>>>(args, chosen);
}

} // namespace filters
