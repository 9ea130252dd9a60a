// Builds the ladder of every position, as codecs/match/optimal.h defines it.
//
// For each prefix size, a radix sort by the prefix's hash puts each position next to the latest
// earlier one with the same hash. Those links go back into the order of positions, where
// neighbouring threads mostly follow the same match and so read neighbouring bytes. One kernel
// follows the links of as many prefix sizes as there is memory for.
#include <algorithm>
#include <cub/device/device_radix_sort.cuh>

#include "cuda/match/candidates.cuh"

namespace match {
namespace {

constexpr uint32_t THREADS = 256;
// One sort takes the same positions of one or more blocks, and a place counts through all of them.
// It takes several blocks only up to so many places.
constexpr uint32_t GROUP_PLACES = 1 << 24;
// Each block of a sort gets as many places as its largest. Starting another sort costs about as
// much as so many unused ones.
constexpr uint32_t UNUSED_PLACES_MAX = 1 << 20;
// The low 16 bits of a place are the sort's value, and the others stand below the hash in its key.
constexpr uint32_t HIGH_BITS = 9, HIGH_MASK = (1U << HIGH_BITS) - 1;
static_assert(BLOCK_SIZE_MAX <= 1U << (16 + HIGH_BITS), "a block's places fit");
static_assert(PARSE_MARGIN % THREADS == 0 && MAX_NEIGHBOUR_DISTANCE <= PARSE_MARGIN,
              "ladder_count() is whole thread blocks, and covers the neighbours");

constexpr uint32_t AT_ONCE = 4;         // places for each thread, in one load or store
constexpr uint32_t SWEEP_MAX = 6 << 20; // this many links fit the cache

// The blocks of one sort.
struct Group {
    uint32_t first_block, block_count;
    uint32_t first_position, stride; // each block has `stride` places, for the positions from there
};

// The links of some prefix sizes that follow one another in the level's list.
struct Links {
    uint32_t first, count;
    const uint32_t *of[MAX_PREFIXES];
    uint8_t regular_depths[MAX_PREFIXES];
};

// A thread for each four places, and a row of the grid for each block. A place with no whole prefix
// comes after those of its block that have one, so its key does not matter.
__global__ void hash_prefixes(const __grid_constant__ Search search, Group group,
                              uint32_t prefix_size, uint32_t *keys, uint16_t *values) {
    uint32_t block = group.first_block + blockIdx.y;
    uint32_t nth = (blockIdx.x * THREADS + threadIdx.x) * AT_ONCE;
    uint32_t at = group.first_position + nth, size = search.plain_size(block);
    uint64_t hashes[AT_ONCE] = {};
    if (search.is_searched(block) && at + prefix_size <= size) {
        const uint32_t *words = reinterpret_cast<const uint32_t *>(search.plain(block) + at);
        uint32_t low = words[0];
        auto hash_eight = [&](uint32_t done, uint32_t left) {
            uint32_t middle = words[done / 4 + 1], high = words[done / 4 + 2];
#pragma unroll
            for (uint32_t i = 0; i < AT_ONCE; i++) {
                uint64_t bytes = uint64_t{__funnelshift_r(middle, high, 8 * i)} << 32 |
                                 __funnelshift_r(low, middle, 8 * i);
                hashes[i] = prefix_hash_step(hashes[i], bytes, left);
            }
            low = high;
        };
        uint32_t last = (prefix_size - 1) / 8 * 8;
#pragma unroll 5
        for (uint32_t done = 0; done < last; done += 8)
            hash_eight(done, 8);
        hash_eight(last, prefix_size - last);
    }
    uint32_t place = blockIdx.y * group.stride + nth, bits = prefix_hash_bits(prefix_size, size);
    auto key = [&](uint32_t i) {
        return static_cast<uint32_t>(hashes[i] >> (64 - bits)) << HIGH_BITS | place >> 16;
    };
    auto value = [&](uint32_t i) { return static_cast<uint16_t>(place + i); };
    *reinterpret_cast<uint4 *>(keys + place) = {key(0), key(1), key(2), key(3)};
    *reinterpret_cast<ushort4 *>(values + place) = {value(0), value(1), value(2), value(3)};
}

// A thread for each four sorted places. It links those in the sweep that have an earlier place with
// their hash.
__global__ void link_places(const uint32_t *keys, const uint16_t *values, uint32_t *links,
                            uint32_t sweep_start, uint32_t sweep_size) {
    uint32_t first = (blockIdx.x * THREADS + threadIdx.x) * AT_ONCE, before = max(first, 1U) - 1;
    uint4 own_keys = __ldcs(reinterpret_cast<const uint4 *>(keys + first));
    ushort4 own_values = __ldcs(reinterpret_cast<const ushort4 *>(values + first));
    uint32_t key[] = {__ldcs(keys + before), own_keys.x, own_keys.y, own_keys.z, own_keys.w};
    uint32_t place[] = {__ldcs(values + before), own_values.x, own_values.y, own_values.z,
                        own_values.w};
#pragma unroll
    for (uint32_t i = 0; i <= AT_ONCE; i++) {
        place[i] |= (key[i] & HIGH_MASK) << 16;
        if (i > 0 && place[i] - sweep_start < sweep_size && (key[i] ^ key[i - 1]) >> HIGH_BITS == 0)
            links[place[i]] = place[i - 1];
    }
}

// The writes are scattered, so they go in sweeps that fit the cache. Each sweep first sets its
// links to a place past all others, which means none. That also brings them into the cache.
void link_sorted(const uint32_t *keys, const uint16_t *values, uint32_t places, uint32_t *links,
                 cudaStream_t stream) {
    uint32_t sweep_size = DIVIDE_UP(places, DIVIDE_UP(places, SWEEP_MAX));
    for (uint32_t start = 0; start < places; start += sweep_size) {
        cudaMemsetAsync(links + start, 0xFF, MIN(sweep_size, places - start) * sizeof *links,
                        stream);
        link_places<<<places / (THREADS * AT_ONCE), THREADS, 0, stream>>>(keys, values, links,
                                                                          start, sweep_size);
    }
}

// The position of a thread, in kernels that have one for each ladder of the group, and a row of the
// grid for each block.
struct Site {
    uint32_t block, at, place;
    uint32_t size, window; // of the block, and how far back this position may look
    uint32_t first, end;   // of the positions that have ladders
    uint4 *stored;

    DEVICE_INLINE Site(const Search &search, Group group) {
        block = group.first_block + blockIdx.y;
        // It wraps around for the margin before position 0, and then lies past the end.
        uint32_t margin_start = search.band_start(block) - PARSE_MARGIN;
        at = margin_start + blockIdx.x * THREADS + threadIdx.x;
        place = blockIdx.y * group.stride + at - group.first_position;
        size = search.is_searched(block) ? search.plain_size(block) : 0;
        window = min(search.window(block), at);
        first = search.history(block);
        end = min(margin_start + search.ladder_count(), size);
        stored = search.ladders_of(block) + at;
    }

    DEVICE_INLINE bool has_ladder() const {
        return at >= first && at < end;
    }
};

struct Builder {
    Position here;
    ladder matches = ladder_empty();
    bool has_changed = false;

    DEVICE_INLINE Builder(const Search &search, const Site &site)
        : here(search.plain(site.block), site.at,
               min(site.size - site.at, uint32_t{LADDER_MAX_LENGTH})) {
    }

    DEVICE_INLINE void load(const Site &site) {
        uint4 rungs = __ldcs(site.stored);
        matches = {{rungs.x, rungs.y, rungs.z, rungs.w}};
    }

    DEVICE_INLINE void store(const Site &site) const {
        __stcs(site.stored,
               uint4{matches.rungs[0], matches.rungs[1], matches.rungs[2], matches.rungs[3]});
    }

    DEVICE_INLINE void offer(uint32_t offset, uint32_t shortest) {
        uint32_t needed = ladder_needs(&matches, offset, shortest);
        if (needed > here.limit || !here.may_reach(needed, offset))
            return;
        uint32_t length = here.length_at(offset);
        if (length < needed)
            return;
        ladder_add(&matches, offset, length);
        has_changed = true;
    }
};

// Step 1, for some prefix sizes. The last of all also leaves the offset of each top rung in `tops`.
__global__ void __launch_bounds__(THREADS)
    offer_links(const __grid_constant__ Search search, Group group,
                const __grid_constant__ Links links, uint32_t *tops) {
    Site site(search, group);
    if (!site.has_ladder())
        return;
    uint32_t place = site.place, next = in_global(links.of[0])[place];
    Builder builder(search, site);
    if (links.first > 0)
        builder.load(site);
    bool is_regular = search.zone_at(site.block, site.at).is_regular;
    for (uint32_t i = 0; i < links.count; i++) {
        uint32_t prefix_size = search.optimal.prefix_sizes[links.first + i];
        uint32_t left = is_regular ? links.regular_depths[i] : search.optimal.depth;
        uint32_t nearer = place, from = next;
        next = in_global(links.of[min(i + 1, links.count - 1)])[place];
        if (!prefix_may_help(prefix_size, left, rung_length(ladder_top(&builder.matches))))
            continue;
        for (; left > 0 && from < nearer && place - from <= site.window; left--) {
            nearer = from;
            from = left > 1 ? in_global(links.of[i])[from] : from;
            builder.offer(place - nearer, prefix_size);
        }
    }
    if (links.first == 0 || builder.has_changed)
        builder.store(site);
    if (tops)
        tops[place] = rung_offset(ladder_top(&builder.matches));
}

// Step 2.
__global__ void __launch_bounds__(THREADS)
    offer_neighbours(const __grid_constant__ Search search, Group group, const uint32_t *tops) {
    Site site(search, group);
    if (!site.has_ladder())
        return;
    Builder builder(search, site);
    builder.load(site);
    for (const uint8_t *distance = search.effort_of(search.zone_at(site.block, site.at)).neighbours;
         *distance && site.at + *distance < site.end; distance++) {
        uint32_t offset = tops[site.place + *distance];
        if (offset <= site.window)
            builder.offer(offset, LADDER_MIN_LENGTH);
    }
    if (builder.has_changed)
        builder.store(site);
}

// The sorts take three words for each place. Each further one keeps the links of a prefix size, and
// the links of one more go where a sort has ended with nothing.
void find_in_group(const Search &search, Group group, cudaStream_t stream) {
    uint32_t places = group.block_count * group.stride;
    dim3 place_grid = {group.stride / (THREADS * AT_ONCE), group.block_count};
    dim3 site_grid = {min(search.ladder_count(), group.stride + PARSE_MARGIN) / THREADS,
                      group.block_count};
    auto *halves = reinterpret_cast<uint16_t *>(search.sort_words + size_t{2} * places);
    cub::DoubleBuffer<uint32_t> keys(search.sort_words, search.sort_words + places);
    cub::DoubleBuffer<uint16_t> values(halves, halves + places);
    Links links = {};
    for (const uint8_t *size = search.optimal.prefix_sizes; *size; size++) {
        hash_prefixes<<<place_grid, THREADS, 0, stream>>>(search, group, *size, keys.Current(),
                                                          values.Current());
        size_t room = search.sort_scratch_size;
        uint32_t bits = prefix_hash_bits(*size, search.segments * SEGMENT_SIZE);
        cub::DeviceRadixSort::SortPairs(search.sort_scratch, room, keys, values, places, HIGH_BITS,
                                        static_cast<int>(HIGH_BITS + bits), stream);
        size_t used = size_t{3 + links.count} * places;
        bool is_kept = size[1] && used + places <= search.sort_word_count;
        uint32_t *own = is_kept ? search.sort_words + used : keys.Alternate();
        link_sorted(keys.Current(), values.Current(), places, own, stream);
        links.regular_depths[links.count] =
            static_cast<uint8_t>(depth_for_prefix(&search.regular, *size));
        links.of[links.count++] = own;
        if (is_kept)
            continue;
        offer_links<<<site_grid, THREADS, 0, stream>>>(search, group, links,
                                                       size[1] ? nullptr : keys.Current());
        links.first += links.count;
        links.count = 0;
    }
    offer_neighbours<<<site_grid, THREADS, 0, stream>>>(search, group, keys.Current());
}

// A band's sorts cover the window before it, and a segment on each side for its margins.
uint32_t segments_before(const Search &search) {
    return DIVIDE_UP(search.costs.window, SEGMENT_SIZE) + 1;
}

// Each block's band starts later by its own history, so this allows for the longest.
uint32_t segments_from_start(const Search &search) {
    return search.segments - search.parsed_segments + search.band_segments + 1;
}

// Takes as many blocks from `first` on as suit one sort of the segments from `start` to `end`.
Group group_from(const Search &search, uint32_t first, uint32_t start, uint32_t end) {
    Group group = {first, 0, start * SEGMENT_SIZE, 0};
    size_t limit = ladder_sort_size(search, search.blocks.count), used = 0;
    for (; first + group.block_count < search.blocks.count; group.block_count++) {
        uint32_t size =
            search.history_size + search.blocks.on_host[first + group.block_count].plain_size;
        uint32_t own =
            (std::clamp<uint32_t>(DIVIDE_UP(size, SEGMENT_SIZE), start + 1, end) - start) *
            SEGMENT_SIZE;
        size_t places = size_t{group.block_count + 1} * max(group.stride, own);
        used += own;
        if (places > limit || places - used > UNUSED_PLACES_MAX)
            break;
        group.stride = max(group.stride, own);
    }
    return group;
}

} // namespace

size_t ladder_sort_size(const Search &search, size_t block_count) {
    size_t each =
        size_t{MIN(segments_before(search) + segments_from_start(search), search.segments)} *
        SEGMENT_SIZE;
    return MIN(block_count * each, MAX(each, size_t{GROUP_PLACES}));
}

// CUB can say exactly only once CUDA has started. It takes a KiB for each tile of a few thousand.
size_t ladder_sort_scratch(size_t positions) {
    return positions / 3 + KIB(256);
}

void find_ladders(const Search &search, cudaStream_t stream) {
    uint32_t start = search.first_in_band - MIN(search.first_in_band, segments_before(search));
    uint32_t end = MIN(search.first_in_band + segments_from_start(search), search.segments);
    for (uint32_t first = 0; first < search.blocks.count;) {
        Group group = group_from(search, first, start, end);
        find_in_group(search, group, stream);
        first += group.block_count;
    }
}

} // namespace match
