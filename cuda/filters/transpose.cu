// The kernels that gather records into columns and planes, and scatter them back.
//
// A thread block takes a tile of whole records, and on the plain side it moves that in one piece.
// On the filtered side, a lane takes four records of a column, and a warp takes a slice of that
// column. So global accesses are coalesced on both sides, and only those to shared memory are
// strided.
//
// Undoing differences is a prefix sum down each column. It takes three kernels: one sums each
// slice, one scans those sums, and one adds up within each slice while it scatters.
#include "cuda/filters/filters.cuh"

#include "cuda/quads.cuh"
#include "util/bits.h"

namespace filters {
namespace {

constexpr uint32_t THREADS = 256;
constexpr uint32_t TILE_BYTES = 32 << 10; // at most; a whole tile has more than half of this
constexpr uint32_t SLICE_MAX = 1024;      // records
static_assert(QUAD == FILTER_RECORD_UNIT, "a lane's records are all there, or none is");

// The words are padded at two scales, so that no power-of-two stride causes bank conflicts.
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

template <typename T> struct alignas(Quad<T>) QuadBytes { uint32_t words[sizeof(T)]; };

// A thread block's records, and how they lie on the filtered side.
struct Layout {
    Transposition args;
    uint32_t stride, records, plane_size;
    uint32_t tile_records, first, count;

    DEVICE_INLINE Layout(const Transposition &args, uint32_t tile)
        : args(args), stride(filter_stride(&args.how)),
          records(filter_record_count(&args.how, args.size)),
          plane_size(records * args.how.columns),
          tile_records(1U << floor_log2(TILE_BYTES / stride)), first(tile * tile_records),
          count(min(tile_records, records - min(first, records))) {
    }

    DEVICE_INLINE bool has(uint32_t flag) const {
        return args.how.flags & flag;
    }
    // Turns a value of the plain side into one of the filtered side, or back.
    template <typename T> DEVICE_INLINE Wide<T> reorder(Wide<T> value) const {
        return has(FILTER_BIG_ENDIAN) ? static_cast<Wide<T>>(swap_bytes(value, sizeof(T))) : value;
    }
    DEVICE_INLINE uint32_t plain_at() const {
        return args.how.prefix + first * stride;
    }
    DEVICE_INLINE uint32_t slice_records() const {
        return min(tile_records, SLICE_MAX);
    }
    DEVICE_INLINE uint32_t slices_per_column() const {
        return (records + slice_records() - 1) >> floor_log2(slice_records());
    }

    // The word of a plane that has a byte of each of four values.
    template <typename T> DEVICE_INLINE uint32_t *plane_word(uint32_t byte, uint32_t index) const {
        uint8_t *plane = in_global(args.filtered) + (sizeof(T) - 1 - byte) * plane_size;
        return reinterpret_cast<uint32_t *>(plane + index);
    }

    template <typename T> DEVICE_INLINE Quad<T> *column_quad(uint32_t index) const {
        return reinterpret_cast<Quad<T> *>(in_global(args.filtered) + index * sizeof(T));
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
    template <typename T> DEVICE_INLINE QuadBytes<T> load(uint32_t column, uint32_t record) const {
        uint32_t index = column * records + first + record;
        if (!has(FILTER_PLANES))
            return *reinterpret_cast<const QuadBytes<T> *>(column_quad<T>(index));
        QuadBytes<T> raw;
#pragma unroll
        for (uint32_t byte = 0; byte < sizeof(T); byte++)
            raw.words[byte] = *plane_word<T>(byte, index);
        return raw;
    }

    // Unpacks the bytes into four values, or into four differences.
    template <typename T> DEVICE_INLINE Quad<Wide<T>> terms(QuadBytes<T> raw) const {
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

    // Calls `visit` for each slice of each column. If slices are short, a warp takes several at
    // once.
    template <typename Visit> DEVICE_INLINE void for_each_slice(Visit visit) const {
        uint32_t slice_shift = floor_log2(slice_records()), lane_shift = min(slice_shift - 2, 5U);
        uint32_t column_shift = floor_log2(tile_records) - slice_shift;
        uint32_t total = args.how.columns << column_shift, sums_each = slices_per_column();
        for (uint32_t unit = threadIdx.x / WARP * WARP >> lane_shift; unit < total;
             unit += THREADS >> lane_shift) {
            uint32_t mine = unit + (lane_id() >> lane_shift), column = mine >> column_shift;
            uint32_t start = low_bits(mine, column_shift) << slice_shift;
            uint32_t end = mine < total ? min(start + slice_records(), count) : 0;
            visit(column, start, end, 1U << lane_shift,
                  args.sums + column * sums_each + ((first + start) >> slice_shift));
        }
    }

    // The prefix and the tail follow the columns.
    DEVICE_INLINE void copy_ends(bool gathering) const {
        uint32_t body = records * stride;
        for (uint32_t i = threadIdx.x; body + i < args.size; i += THREADS) {
            uint8_t &plain = args.plain[i < args.how.prefix ? i : body + i],
                    &filtered = args.filtered[body + i];
            (gathering ? filtered : plain) = gathering ? plain : filtered;
        }
    }
};

template <typename T> DEVICE_INLINE void gather_tile(const Layout &layout, Tile &tile) {
    uint32_t lookback = layout.first ? layout.stride : 0,
             size = lookback + layout.count * layout.stride;
    for (uint32_t i = 4 * threadIdx.x; 4 * i < size; i += 4 * THREADS) {
        Words words(in_global(layout.args.plain), layout.plain_at() - lookback + 4 * i);
#pragma unroll
        for (uint32_t j = 0; j < 4; j++)
            tile.word(i + j) = words[j];
    }
    __syncthreads();
    uint32_t shift = floor_log2(layout.tile_records);
    for (uint32_t i = QUAD * threadIdx.x; i >> shift < layout.args.how.columns;
         i += QUAD * THREADS) {
        uint32_t column = i >> shift, record = low_bits(i, shift);
        if (record >= layout.count)
            continue;
        uint32_t at = lookback + record * layout.stride + column * sizeof(T);
        Quad<Wide<T>> quad;
#pragma unroll
        for (uint32_t j = 0; j < QUAD; j++)
            quad.of[j] = layout.reorder<T>(tile.get<T>(at + j * layout.stride));
        if (layout.has(FILTER_DELTA)) {
            Wide<T> before =
                layout.first + record ? layout.reorder<T>(tile.get<T>(at - layout.stride)) : 0;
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
    layout.for_each_slice(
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

// A lane loads several quads before it uses any, because one narrow load cannot keep memory busy.
template <typename T> DEVICE_INLINE void fill_tile(const Layout &layout, Tile &tile) {
    constexpr uint32_t AHEAD = sizeof(T) <= 2 ? 4 : 8 / sizeof(T);
    layout.for_each_slice(
        [&](uint32_t column, uint32_t start, uint32_t end, uint32_t lanes, const uint64_t *sum) {
            bool delta = layout.has(FILTER_DELTA);
            Wide<T> before = delta && start < end ? static_cast<Wide<T>>(*sum) : 0;
            uint32_t step = QUAD * lanes, mine = start + QUAD * (lane_id() & (lanes - 1));
            for (uint32_t done = 0; done < layout.slice_records(); done += AHEAD * step) {
                QuadBytes<T> ahead[AHEAD];
#pragma unroll
                for (uint32_t i = 0; i < AHEAD; i++)
                    ahead[i] = mine + done + i * step < end
                                   ? layout.load<T>(column, mine + done + i * step)
                                   : QuadBytes<T>{};
#pragma unroll
                for (uint32_t i = 0; i < AHEAD && done + i * step < layout.slice_records(); i++) {
                    uint32_t record = mine + done + i * step;
                    Quad<Wide<T>> quad = layout.terms(ahead[i]);
                    if (delta)
                        before = add_up(quad, before, lanes);
                    if (record < end)
#pragma unroll
                        for (uint32_t j = 0; j < QUAD; j++)
                            tile.set<T>((record + j) * layout.stride + column * sizeof(T),
                                        layout.reorder<T>(quad.of[j]));
                }
            }
        });
}

// Writes the tile out in aligned words, and in single bytes where the prefix has misaligned its
// ends.
DEVICE_INLINE void empty_tile(const Layout &layout, Tile &tile) {
    uint8_t *out = in_global(layout.args.plain) + layout.plain_at();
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
    with_type(layout.args.how.value_size, [&](auto zero) {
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

// Turns each slice's sum into the value just before that slice. A thread block takes each block,
// and a warp each column.
__global__ void scan_sums(const Transposition *list) {
    if (list[blockIdx.x].size == 0 || !(list[blockIdx.x].how.flags & FILTER_DELTA))
        return;
    Layout layout(list[blockIdx.x], 0);
    uint32_t slices = layout.slices_per_column();
    for (uint32_t column = warp_in_block(); column < layout.args.how.columns;
         column += THREADS / WARP) {
        uint64_t *sums = layout.args.sums + column * slices, before = 0;
        for (uint32_t first = 0; first < slices; first += QUAD * WARP) {
            uint32_t mine = first + QUAD * lane_id();
            Quad<uint64_t> own;
#pragma unroll
            for (uint32_t i = 0; i < QUAD; i++)
                own.of[i] = mine + i < slices ? sums[mine + i] : 0;
            Quad<uint64_t> through = own;
            before = add_up(through, before, WARP);
#pragma unroll
            for (uint32_t i = 0; i < QUAD; i++)
                if (mine + i < slices)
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
