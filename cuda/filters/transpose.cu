// The gather and scatter kernels.
//
// A thread block takes a tile of whole records. On the plain side it moves the tile as one run; on
// the filtered side a lane has four records of a column, and a warp a run of that column. So global
// accesses are coalesced on both sides, and the strided ones fall in shared memory.
#include "cuda/filters/transpose.cuh"

#include "cuda/quads.cuh"
#include "util/bits.h"

namespace filters {
namespace {

constexpr uint32_t THREADS = 256;
constexpr uint32_t TILE_BYTES = 32 << 10; // a tile has more than half of this
constexpr uint32_t RUN_MAX = 1024;        // records of a column that a warp adds up in turn
static_assert(QUAD == FILTER_RECORD_UNIT, "a lane's records are all there, or none is");

// Padded at two scales, so that strides of any power of two spread over the banks.
class Tile {
  public:
    DEVICE_INLINE uint32_t &word(uint32_t index) {
        return words[index + index / 32 + index / 1024];
    }

    template <typename T> DEVICE_INLINE Wide<T> get(uint32_t at) {
        if constexpr (sizeof(T) == 8)
            return uint64_t{word(at / 4 + 1)} << 32 | word(at / 4);
        else
            return *part<T>(at);
    }

    template <typename T> DEVICE_INLINE void set(uint32_t at, Wide<T> value) {
        if constexpr (sizeof(T) == 8) {
            word(at / 4) = static_cast<uint32_t>(value);
            word(at / 4 + 1) = static_cast<uint32_t>(value >> 32);
        } else {
            *part<T>(at) = static_cast<T>(value);
        }
    }

  private:
    static constexpr uint32_t WORDS = (TILE_BYTES + FILTER_MAX_STRIDE) / 4 + 4;
    uint32_t words[WORDS + WORDS / 32 + WORDS / 1024];

    template <typename T> DEVICE_INLINE T *part(uint32_t at) {
        return reinterpret_cast<T *>(reinterpret_cast<uint8_t *>(&word(at / 4)) + at % 4);
    }
};

template <typename T> struct alignas(Quad<T>) Raw { uint32_t words[sizeof(T)]; };

// A thread block's records, and how they lie on the filtered side.
struct Layout {
    Transposition job;
    uint32_t stride, records, plane_size;
    uint32_t tile_records, first, count;

    DEVICE_INLINE Layout(const Transposition &job, uint32_t tile)
        : job(job), stride(filter_stride(&job.how)),
          records(filter_record_count(&job.how, job.size)), plane_size(records * job.how.columns),
          tile_records(1U << floor_log2(TILE_BYTES / stride)), first(tile * tile_records),
          count(min(tile_records, records - min(first, records))) {
    }

    DEVICE_INLINE bool has(uint32_t flag) const {
        return job.how.flags & flag;
    }
    DEVICE_INLINE uint32_t plain_at() const {
        return job.how.lead + first * stride;
    }
    DEVICE_INLINE uint32_t run_records() const {
        return min(tile_records, RUN_MAX);
    }
    DEVICE_INLINE uint32_t runs_per_column() const {
        return (records + run_records() - 1) >> floor_log2(run_records());
    }

    // The word of a plane that has a byte of each of four values.
    template <typename T> DEVICE_INLINE uint32_t *plane_word(uint32_t byte, uint32_t index) const {
        uint8_t *plane = in_global(job.filtered) + (sizeof(T) - 1 - byte) * plane_size;
        return reinterpret_cast<uint32_t *>(plane + index);
    }

    template <typename T> DEVICE_INLINE Quad<T> *column_quad(uint32_t index) const {
        return reinterpret_cast<Quad<T> *>(in_global(job.filtered) + index * sizeof(T));
    }

    template <typename T>
    DEVICE_INLINE void store(uint32_t column, uint32_t record, Quad<Wide<T>> quad) const {
        uint32_t index = column * records + first + record;
        if (!has(FILTER_PLANES)) {
            *column_quad<T>(index) = narrow<T>(quad);
            return;
        }
#pragma unroll
        for (uint32_t byte = 0; byte < sizeof(T); byte++) {
            auto half = [&](uint32_t i) {
                return static_cast<uint32_t>(quad.of[i] >> byte / 4 * 32);
            };
            uint32_t pick = 0x40 + 0x11 * (byte % 4);
            *plane_word<T>(byte, index) = __byte_perm(__byte_perm(half(0), half(1), pick),
                                                      __byte_perm(half(2), half(3), pick), 0x5410);
        }
    }

    // The bytes of four values, a word of each plane if there are planes.
    template <typename T> DEVICE_INLINE Raw<T> load(uint32_t column, uint32_t record) const {
        uint32_t index = column * records + first + record;
        if (!has(FILTER_PLANES))
            return *reinterpret_cast<const Raw<T> *>(column_quad<T>(index));
        Raw<T> raw;
#pragma unroll
        for (uint32_t byte = 0; byte < sizeof(T); byte++)
            raw.words[byte] = *plane_word<T>(byte, index);
        return raw;
    }

    // Values, or their differences.
    template <typename T> DEVICE_INLINE Quad<Wide<T>> terms(Raw<T> raw) const {
        Quad<Wide<T>> quad = {};
        if (sizeof(T) > 1 && has(FILTER_PLANES)) {
#pragma unroll
            for (uint32_t i = 0; i < QUAD * sizeof(T); i++)
                quad.of[i % QUAD] |= Wide<T>{__byte_perm(raw.words[i / QUAD], 0, 0x4440 + i % QUAD)}
                                     << i / QUAD * 8;
        } else {
#pragma unroll
            for (uint32_t i = 0; i < QUAD; i++) {
                if constexpr (sizeof(T) == 8)
                    quad.of[i] = uint64_t{raw.words[2 * i + 1]} << 32 | raw.words[2 * i];
                else
                    quad.of[i] =
                        static_cast<T>(raw.words[i * sizeof(T) / 4] >> i * sizeof(T) % 4 * 8);
            }
        }
        if (has(FILTER_DELTA))
#pragma unroll
            for (Wide<T> &value : quad.of)
                value = unzigzag(value);
        return quad;
    }

    // Calls `visit` with each run of a column: a warp's, or a part of a warp's if runs are short.
    template <typename Visit> DEVICE_INLINE void for_each_run(Visit visit) const {
        uint32_t run_shift = floor_log2(run_records()), lane_shift = min(run_shift - 2, 5U);
        uint32_t column_shift = floor_log2(tile_records) - run_shift;
        uint32_t total = job.how.columns << column_shift, sums_each = runs_per_column();
        for (uint32_t unit = threadIdx.x / WARP * WARP >> lane_shift; unit < total;
             unit += THREADS >> lane_shift) {
            uint32_t mine = unit + (lane_id() >> lane_shift), column = mine >> column_shift;
            uint32_t start = low_bits(mine, column_shift) << run_shift;
            uint32_t end = mine < total ? min(start + run_records(), count) : 0;
            visit(column, start, end, 1U << lane_shift,
                  job.sums + column * sums_each + ((first + start) >> run_shift));
        }
    }

    // The lead and the tail follow the columns.
    DEVICE_INLINE void copy_ends(bool gathering) const {
        uint32_t body = records * stride;
        for (uint32_t i = threadIdx.x; body + i < job.size; i += THREADS) {
            uint8_t &plain = job.plain[i < job.how.lead ? i : body + i],
                    &filtered = job.filtered[body + i];
            (gathering ? filtered : plain) = gathering ? plain : filtered;
        }
    }
};

template <typename T> DEVICE_INLINE void gather_tile(const Layout &layout, Tile &tile) {
    uint32_t history = layout.first ? layout.stride : 0,
             size = history + layout.count * layout.stride;
    for (uint32_t i = 4 * threadIdx.x; 4 * i < size; i += 4 * THREADS) {
        Words words(in_global(layout.job.plain), layout.plain_at() - history + 4 * i);
#pragma unroll
        for (uint32_t j = 0; j < 4; j++)
            tile.word(i + j) = words[j];
    }
    __syncthreads();
    uint32_t shift = floor_log2(layout.tile_records);
    for (uint32_t i = QUAD * threadIdx.x; i >> shift < layout.job.how.columns;
         i += QUAD * THREADS) {
        uint32_t column = i >> shift, record = low_bits(i, shift);
        if (record >= layout.count)
            continue;
        uint32_t at = history + record * layout.stride + column * sizeof(T);
        Quad<Wide<T>> quad;
#pragma unroll
        for (uint32_t j = 0; j < QUAD; j++)
            quad.of[j] = tile.get<T>(at + j * layout.stride);
        if (layout.has(FILTER_DELTA)) {
            Wide<T> before = layout.first + record ? tile.get<T>(at - layout.stride) : 0;
#pragma unroll
            for (Wide<T> &value : quad.of) {
                auto difference = static_cast<std::make_signed_t<T>>(value - before);
                before = value;
                value = static_cast<Wide<T>>(difference) << 1 ^ (difference < 0 ? ~Wide<T>{0} : 0);
            }
        }
        layout.store<T>(column, record, quad);
    }
}

template <typename T> DEVICE_INLINE void sum_tile(const Layout &layout) {
    layout.for_each_run(
        [&](uint32_t column, uint32_t start, uint32_t end, uint32_t lanes, uint64_t *sum) {
            uint32_t member = lane_id() & (lanes - 1);
            Wide<T> total = 0;
#pragma unroll 4
            for (uint32_t record = start + QUAD * member; record < end; record += QUAD * lanes) {
                Quad<Wide<T>> quad = layout.terms(layout.load<T>(column, record));
                total += quad.of[0] + quad.of[1] + quad.of[2] + quad.of[3];
            }
            total = running_sum_within(total, lanes);
            if (member == lanes - 1 && start < end)
                *sum = total;
        });
}

// A lane loads several quads before it uses any, as narrow ones would leave the memory idle.
template <typename T> DEVICE_INLINE void fill_tile(const Layout &layout, Tile &tile) {
    constexpr uint32_t AHEAD = sizeof(T) <= 2 ? 4 : 8 / sizeof(T);
    layout.for_each_run([&](uint32_t column, uint32_t start, uint32_t end, uint32_t lanes,
                            const uint64_t *sum) {
        bool delta = layout.has(FILTER_DELTA);
        Wide<T> before = delta && start < end ? static_cast<Wide<T>>(*sum) : 0;
        uint32_t step = QUAD * lanes, mine = start + QUAD * (lane_id() & (lanes - 1));
        for (uint32_t done = 0; done < layout.run_records(); done += AHEAD * step) {
            Raw<T> ahead[AHEAD];
#pragma unroll
            for (uint32_t i = 0; i < AHEAD; i++)
                ahead[i] = mine + done + i * step < end
                               ? layout.load<T>(column, mine + done + i * step)
                               : Raw<T>{};
#pragma unroll
            for (uint32_t i = 0; i < AHEAD && done + i * step < layout.run_records(); i++) {
                uint32_t record = mine + done + i * step;
                Quad<Wide<T>> quad = layout.terms(ahead[i]);
                if (delta)
                    before = add_up(quad, before, lanes);
                if (record < end)
#pragma unroll
                    for (uint32_t j = 0; j < QUAD; j++)
                        tile.set<T>((record + j) * layout.stride + column * sizeof(T), quad.of[j]);
            }
        }
    });
}

// Whole aligned words, and single bytes where a lead has shifted the tile off them.
DEVICE_INLINE void empty_tile(const Layout &layout, Tile &tile) {
    uint8_t *out = in_global(layout.job.plain) + layout.plain_at();
    uint32_t size = layout.count * layout.stride, head = (0 - layout.plain_at()) % 4;
    for (uint32_t i = threadIdx.x; head + 4 * i + 4 <= size; i += THREADS)
        reinterpret_cast<uint32_t *>(out + head)[i] =
            head ? __funnelshift_r(tile.word(i), tile.word(i + 1), 8 * head) : tile.word(i);
    uint32_t at = threadIdx.x < head ? threadIdx.x : size - 4 + threadIdx.x;
    if (head && threadIdx.x < 4)
        out[at] = static_cast<uint8_t>(tile.get<uint8_t>(at));
}

enum class Pass {
    GATHER,
    SUM,
    SCATTER
};

template <Pass pass>
__global__ void __launch_bounds__(THREADS) move_tiles(const Transposition *list, uint32_t tiles) {
    __shared__ Tile tile;
    if (list[blockIdx.x / tiles].size == 0)
        return;
    Layout layout(list[blockIdx.x / tiles], blockIdx.x % tiles);
    if (pass != Pass::SUM && layout.first == 0)
        layout.copy_ends(pass == Pass::GATHER);
    if (layout.count == 0 || (pass == Pass::SUM && !layout.has(FILTER_DELTA)))
        return;
    with_type(layout.job.how.value_size, [&](auto zero) {
        if constexpr (pass == Pass::GATHER)
            gather_tile<decltype(zero)>(layout, tile);
        else if constexpr (pass == Pass::SUM)
            sum_tile<decltype(zero)>(layout);
        else
            fill_tile<decltype(zero)>(layout, tile);
    });
    if constexpr (pass == Pass::SCATTER) {
        __syncthreads();
        empty_tile(layout, tile);
    }
}

// A thread block for each block, and a warp for each column: each run's sum becomes the value
// before that run.
__global__ void scan_sums(const Transposition *list) {
    if (list[blockIdx.x].size == 0 || !(list[blockIdx.x].how.flags & FILTER_DELTA))
        return;
    Layout layout(list[blockIdx.x], 0);
    uint32_t runs = layout.runs_per_column();
    for (uint32_t column = warp_in_block(); column < layout.job.how.columns;
         column += THREADS / WARP) {
        uint64_t *sums = layout.job.sums + column * runs, before = 0;
        for (uint32_t first = 0; first < runs; first += QUAD * WARP) {
            uint32_t mine = first + QUAD * lane_id();
            Quad<uint64_t> own;
#pragma unroll
            for (uint32_t i = 0; i < QUAD; i++)
                own.of[i] = mine + i < runs ? sums[mine + i] : 0;
            Quad<uint64_t> through = own;
            before = add_up(through, before, WARP);
#pragma unroll
            for (uint32_t i = 0; i < QUAD; i++)
                if (mine + i < runs)
                    sums[mine + i] = through.of[i] - own.of[i];
        }
    }
}

uint32_t tiles_for(uint32_t largest) {
    return DIVIDE_UP(largest, TILE_BYTES / 2);
}

} // namespace

void gather(const Transposition *list, uint32_t count, uint32_t largest, cudaStream_t stream) {
    uint32_t tiles = tiles_for(largest);
    move_tiles<Pass::GATHER><<<count * tiles, THREADS, 0, stream>>>(list, tiles);
}

void scatter(const Transposition *list, uint32_t count, uint32_t largest, cudaStream_t stream) {
    uint32_t tiles = tiles_for(largest);
    move_tiles<Pass::SUM><<<count * tiles, THREADS, 0, stream>>>(list, tiles);
    scan_sums<<<count, THREADS, 0, stream>>>(list);
    move_tiles<Pass::SCATTER><<<count * tiles, THREADS, 0, stream>>>(list, tiles);
}

} // namespace filters
