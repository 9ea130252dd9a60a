// The snappy decoder on the GPU.
#include "cuda/snappy/snappy.cuh"

#include "codecs/snappy/format.h"
#include "cuda/memory.cuh"

namespace {

constexpr uint32_t WARPS = 4;
constexpr uint32_t LONG_LITERAL = 128; // such literals are copied 16 bytes at a time
constexpr uint32_t FROM_INPUT = 1U << 31;
constexpr uint32_t NOWHERE = 1U << 30;

// The element that would start at a lane's byte.
struct Element {
    uint32_t header_size, length, offset;
    bool literal;

    DEVICE_INLINE Element(const uint8_t *in, uint32_t at) {
        uint32_t tag = in[at];
        uint32_t after = Words(in, at + 1)[0];
        uint32_t kind = tag & 3, high = tag >> 2;
        literal = kind == SNAPPY_LITERAL;
        uint32_t length_bytes =
            high < SNAPPY_MAX_SHORT_LITERAL ? 0 : high + 1 - SNAPPY_MAX_SHORT_LITERAL;
        uint32_t extra = literal ? length_bytes : kind == SNAPPY_COPY_4 ? 4 : kind;
        offset = after & ~shift_left(~0U, 8 * extra);
        header_size = 1 + extra;
        length = high + 1;
        // The length is capped just above the largest valid one, so that sums cannot overflow.
        if (literal && extra)
            length = min(offset, uint32_t{SNAPPY_PIECE}) + 1;
        if (kind == SNAPPY_COPY_1) {
            length = (high & 7) + 4;
            offset |= high >> 3 << 8;
        }
    }

    DEVICE_INLINE uint32_t size() const {
        return header_size + (literal ? length : 0);
    }
};

// The lanes at which elements really start: lane 0, its next, and so on. Pointer jumping finds them
// in four rounds, because an element has at least 2 bytes.
DEVICE_INLINE uint32_t element_starts(uint32_t next_lane) {
    uint32_t path = 1U << lane_id();
    uint32_t jump = next_lane < WARP ? next_lane : lane_id();
#pragma unroll
    for (int round = 0; round < 4; round++) {
        path |= from_lane(path, jump);
        jump = from_lane(jump, jump);
    }
    return from_lane(path, 0);
}

// An output byte whose load may still be in flight. It is stored as late as possible, so that the
// load overlaps the work on the next 32 bytes.
struct PendingByte {
    uint32_t at = NOWHERE;
    uint8_t value = 0;

    DEVICE_INLINE void store(uint8_t *out) {
        if (at != NOWHERE)
            out[at] = value;
        at = NOWHERE;
        __syncwarp();
    }
};

// Writes the output of a window's elements, in rows of one byte a lane. For each element,
// `source_distances` has what to add to a byte's position to find its source.
DEVICE_INLINE void write_bytes(const uint8_t *in, uint8_t *out, uint32_t from, uint32_t to,
                               uint32_t my_start, const uint32_t *source_distances,
                               PendingByte &pending) {
    uint32_t begun = 0;
    for (uint32_t row = from; row < to; row += WARP) {
        uint32_t starts = warp_or(shift_left(1, my_start - row));
        uint32_t at = row + lane_id();
        uint32_t source =
            at + source_distances[begun + count_bits(starts << (WARP - 1 - lane_id())) - 1];
        begun += count_bits(starts);
        if (at >= to)
            source = FROM_INPUT;
        // A source within this row is not written yet, so take over that lane's source.
        while (any_lane(source - row < WARP)) {
            uint32_t further = from_lane(source, source - row);
            source = source - row < WARP ? further : source;
        }
        const uint8_t *buffer = source & FROM_INPUT ? in : out;
        pending.store(out);
        pending = {at < to ? at : NOWHERE, in_global(buffer)[source & ~FROM_INPUT]};
    }
}

DEVICE_INLINE bool decode_piece(const uint8_t *in, uint32_t begin, uint32_t end, uint8_t *out,
                                uint32_t plain_size, uint32_t *source_distances) {
    uint64_t stated_size;
    uint32_t window =
        begin + static_cast<uint32_t>(snappy_read_preamble(in + begin, end - begin, &stated_size));
    if (window == begin || stated_size != plain_size)
        return false;
    uint32_t written = 0;
    PendingByte pending;
    while (window < end) {
        uint32_t at = window + lane_id();
        Element element(in, at);
        uint32_t next = at + element.size();
        uint32_t starts = element_starts(next < end ? next - window : WARP);
        bool is_element = starts >> lane_id() & 1;
        uint32_t stop = written + warp_running_sum(is_element ? element.length : 0);
        uint32_t start = stop - element.length;
        bool bad_offset = !element.literal && element.offset - 1 >= start;
        if (any_lane(is_element && (next > end || stop > plain_size || bad_offset)))
            return false;

        uint32_t literals = at + element.header_size;
        if (is_element)
            source_distances[count_bits(starts & lanes_below())] =
                element.literal ? FROM_INPUT + literals - start : -element.offset;
        __syncwarp();
        // Only the last element can be long, since a long one reaches past the window.
        uint32_t last = highest_bit(starts);
        uint32_t bytewise = from_lane(element.length >= LONG_LITERAL ? start : stop, last);
        write_bytes(in, out, written, bytewise, is_element ? start : NOWHERE, source_distances,
                    pending);
        written = from_lane(stop, last);
        window = from_lane(next, last);
        if (bytewise < written) {
            copy_bytes(out + bytewise, in + window - (written - bytewise), written - bytewise,
                       lane_id(), WARP);
            __syncwarp();
        }
    }
    pending.store(out);
    return written == plain_size;
}

// Finds a piece from the table of sizes, which must account for the whole payload.
DEVICE_INLINE bool find_piece(const DeviceBlock &item, uint32_t number, uint32_t &start,
                              uint32_t &end) {
    uint32_t count = snappy_piece_count(item.plain_size);
    uint32_t table_size = count * SNAPPY_SIZE_BYTES;
    if (table_size > item.packed_size)
        return false;
    const uint32_t *sizes = reinterpret_cast<const uint32_t *>(item.packed);
    uint32_t before = 0;
    uint64_t total = 0;
    for (uint32_t i = lane_id(); i < count; i += WARP) {
        before += i < number ? sizes[i] : 0;
        total += sizes[i];
    }
    start = table_size + warp_sum(before);
    end = start + sizes[number];
    return table_size + from_lane(warp_running_sum(total), WARP - 1) == item.packed_size;
}

// A warp decodes each piece, taking the input in windows of 32 bytes. Every lane parses its byte as
// if an element started there. The real elements are then found from lane 0, and decoded together.
__global__ void __launch_bounds__(WARPS *WARP)
    snappy_decode_pieces(Blocks blocks, uint32_t per_block) {
    __shared__ uint32_t source_distances[WARPS][WARP / 2];
    uint32_t index = warp_in_grid() / per_block, number = warp_in_grid() % per_block;
    if (index >= blocks.count)
        return;
    DeviceBlock &item = blocks.items[index];
    uint32_t at = number * SNAPPY_PIECE;
    bool raw = item.codec == CODEC_RAW_SNAPPY;
    if ((item.codec != CODEC_SNAPPY && !raw) || at >= item.plain_size)
        return;
    uint32_t skew = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(item.packed) % 16);
    uint32_t start = skew, end = skew + item.packed_size;
    uint32_t plain_size = min(item.plain_size - at, uint32_t{SNAPPY_PIECE});
    if ((!raw && !find_piece(item, number, start, end)) ||
        !decode_piece(in_global(item.packed - skew), start, end, in_global(item.plain) + at,
                      plain_size, source_distances[warp_in_block()]))
        item.result = STATUS_BAD_PAYLOAD;
}

} // namespace

void snappy_gpu_decode(Blocks blocks, void *, cudaStream_t stream) {
    uint32_t per_block = snappy_piece_count(blocks.largest);
    snappy_decode_pieces<<<DIVIDE_UP(blocks.count * per_block, WARPS), WARPS * WARP, 0, stream>>>(
        blocks, per_block);
}
