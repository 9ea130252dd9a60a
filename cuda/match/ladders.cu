// Builds the ladder of every position, as codecs/match/optimal.h defines it.
//
// For each prefix size, a radix sort by the prefix's hash puts each position next to the latest
// earlier one with the same hash. Those links go back into the order of positions, where
// neighbouring threads mostly follow the same match and so read neighbouring bytes.
#include <cub/device/device_radix_sort.cuh>

#include "cuda/match/candidates.cuh"

namespace match {
namespace {

constexpr uint32_t THREADS = 256;
// One sort takes whole blocks of this many positions in all. A position is then 24 bits: the top
// eight stand below the hash in the sort's key, and the rest are its value.
constexpr uint32_t SORT_POSITIONS = 1 << 24;

constexpr uint32_t SWEEP = 6 << 20, LINKED_AT_ONCE = 4;

// The blocks of one sort. A place counts positions through all of them.
struct Group {
    uint32_t first_block, block_count;
    uint32_t stride; // the places of each block
};

// A thread for each place. One with no whole prefix comes after those of its block that have one,
// so its key does not matter.
__global__ void hash_prefixes(const __grid_constant__ Search search, Group group,
                              uint32_t prefix_size, uint32_t *keys, uint16_t *values) {
    uint32_t tiles = group.stride / THREADS, block = group.first_block + blockIdx.x / tiles;
    uint32_t at = blockIdx.x % tiles * THREADS + threadIdx.x, size = search.plain_size(block);
    uint64_t hash = 0;
    if (search.is_searched(block) && at + prefix_size <= size) {
        Words words(search.plain(block), at);
#pragma unroll 4
        for (uint32_t done = 0; done < prefix_size; done += 8)
            hash = prefix_hash_step(hash, uint64_t{words[done / 4 + 1]} << 32 | words[done / 4],
                                    prefix_size - done);
        hash >>= 64 - prefix_hash_bits(prefix_size, size);
    }
    uint32_t place = blockIdx.x * THREADS + threadIdx.x;
    keys[place] = static_cast<uint32_t>(hash) << 8 | place >> 16;
    values[place] = static_cast<uint16_t>(place);
}

// A thread for each four sorted places. One that has no earlier place with its hash links to
// itself. The writes are scattered, so each row of the grid makes only those of one SWEEP, which
// fits the cache.
__global__ void link_places(const uint32_t *keys, const uint16_t *values, uint32_t *links) {
    uint32_t first = (blockIdx.x * THREADS + threadIdx.x) * LINKED_AT_ONCE,
             before = max(first, 1U) - 1;
    uint4 own_keys = __ldcs(reinterpret_cast<const uint4 *>(keys + first));
    ushort4 own_values = __ldcs(reinterpret_cast<const ushort4 *>(values + first));
    uint32_t key[] = {__ldcs(keys + before), own_keys.x, own_keys.y, own_keys.z, own_keys.w};
    uint32_t place[] = {__ldcs(values + before), own_values.x, own_values.y, own_values.z,
                        own_values.w};
#pragma unroll
    for (uint32_t i = 0; i <= LINKED_AT_ONCE; i++) {
        place[i] |= (key[i] & 0xFF) << 16;
        if (i > 0 && place[i] / SWEEP == blockIdx.y)
            links[place[i]] = (key[i] ^ key[i - 1]) >> 8 ? place[i] : place[i - 1];
    }
}

// The position of a thread, in kernels that have one for each ladder of the group.
struct Site {
    uint32_t block, base; // its block, and the place at which that starts
    uint32_t at, size;
    uint4 *stored;

    DEVICE_INLINE Site(const Search &search, Group group) {
        uint32_t tiles = search.parsed_segments * (SEGMENT_SIZE / THREADS);
        uint32_t index = blockIdx.x % tiles * THREADS + threadIdx.x;
        block = group.first_block + blockIdx.x / tiles;
        base = blockIdx.x / tiles * group.stride;
        at = search.history(block) + index;
        size = search.is_searched(block) ? search.plain_size(block) : 0;
        stored = search.ladders_of(block) + index;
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

// Step 1, for one prefix size. The last also leaves the offset of each top rung in `tops`.
__global__ void __launch_bounds__(THREADS)
    offer_links(const __grid_constant__ Search search, Group group, uint32_t prefix_size,
                const uint32_t *links, uint32_t *tops) {
    Site site(search, group);
    if (site.at >= site.size)
        return;
    uint32_t place = site.base + site.at, nearer = place, from = links[place];
    Builder builder(search, site);
    bool is_first = prefix_size == search.optimal.prefix_sizes[0];
    if (!is_first)
        builder.load(site);
    uint32_t window = min(search.window(site.block), site.at);
    for (uint32_t left = search.optimal.depth; left > 0 && from < nearer && place - from <= window;
         left--) {
        nearer = from;
        from = left > 1 ? links[from] : from;
        builder.offer(place - nearer, prefix_size);
    }
    if (is_first || builder.has_changed)
        builder.store(site);
    if (tops)
        tops[place] = rung_offset(ladder_top(&builder.matches));
}

// Step 2.
__global__ void __launch_bounds__(THREADS)
    offer_neighbours(const __grid_constant__ Search search, Group group, const uint32_t *tops) {
    Site site(search, group);
    if (site.at >= site.size)
        return;
    Builder builder(search, site);
    builder.load(site);
    for (const uint8_t *distance = search.optimal.neighbours;
         *distance && site.at + *distance < site.size; distance++) {
        uint32_t offset = tops[site.base + site.at + *distance];
        if (offset <= site.at)
            builder.offer(offset, LADDER_MIN_LENGTH);
    }
    if (builder.has_changed)
        builder.store(site);
}

// The sort's four arrays take the memory of the group's lookup, work and spare.
void find_in_group(const Search &search, Group group, cudaStream_t stream) {
    uint32_t places = group.block_count * group.stride;
    uint32_t sites = group.block_count * search.parsed_segments * SEGMENT_SIZE;
    size_t first = size_t{group.first_block} * group.stride;
    auto *halves = reinterpret_cast<uint16_t *>(search.spare + first);
    cub::DoubleBuffer<uint32_t> keys(search.lookup + first, search.work + first);
    cub::DoubleBuffer<uint16_t> values(halves, halves + places);
    for (const uint8_t *size = search.optimal.prefix_sizes; *size; size++) {
        hash_prefixes<<<places / THREADS, THREADS, 0, stream>>>(search, group, *size,
                                                                keys.Current(), values.Current());
        size_t room = search.sort_scratch_size;
        cub::DeviceRadixSort::SortPairs(search.sort_scratch, room, keys, values, places, 8,
                                        static_cast<int>(8 + prefix_hash_bits(*size, group.stride)),
                                        stream);
        link_places<<<{places / (THREADS * LINKED_AT_ONCE), DIVIDE_UP(places, SWEEP)}, THREADS, 0,
                      stream>>>(keys.Current(), values.Current(), keys.Alternate());
        offer_links<<<sites / THREADS, THREADS, 0, stream>>>(search, group, *size, keys.Alternate(),
                                                             size[1] ? nullptr : keys.Current());
    }
    offer_neighbours<<<sites / THREADS, THREADS, 0, stream>>>(search, group, keys.Current());
}

} // namespace

// CUB can say exactly only once CUDA has started. It takes a KiB for each tile of a few thousand.
size_t ladder_sort_scratch(size_t positions) {
    return MIN(positions, size_t{SORT_POSITIONS}) / 3 + KIB(256);
}

void find_ladders(const Search &search, cudaStream_t stream) {
    uint32_t stride = search.segments * SEGMENT_SIZE, each = SORT_POSITIONS / stride;
    for (uint32_t first = 0; first < search.blocks.count; first += each)
        find_in_group(search, {first, min(each, search.blocks.count - first), stride}, stream);
}

} // namespace match
