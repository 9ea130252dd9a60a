// Packs and unpacks the list of copies, and takes their bytes out of a block.
#include "codecs/far/copies.h"

#include <stdlib.h>

#include "codecs/lzss/lzss.h"
#include "util/bytes.h"
#include "util/crc32c.h"

// The list has a stream of numbers for each of these.
enum {
    GAPS,
    SIZES,
    DISTANCES,
    STREAM_COUNT,
};

enum {
    STREAM_HEADER_SIZE = 8,
    NUMBER_SIZE_MAX = 9,
};

// The two latest distances have codes of their own. Any other is coded as a step from the latest.
typedef struct {
    uint64_t latest, before;
} repeat_distances;

static uint64_t code_of_distance(repeat_distances *repeats, uint64_t distance) {
    if (distance == repeats->latest)
        return 0;
    uint64_t code = distance == repeats->before  ? 1
                    : distance > repeats->latest ? 2 * (distance - repeats->latest)
                                                 : 2 * (repeats->latest - distance) + 1;
    *repeats = (repeat_distances){distance, repeats->latest};
    return code;
}

// A step below 0 wraps around to a distance that no copy may have.
static uint64_t distance_of_code(repeat_distances *repeats, uint64_t code) {
    if (code == 0)
        return repeats->latest;
    uint64_t distance = code == 1  ? repeats->before
                        : code % 2 ? repeats->latest - code / 2
                                   : repeats->latest + code / 2;
    *repeats = (repeat_distances){distance, repeats->latest};
    return distance;
}

static uint8_t *put_number(uint8_t *at, uint64_t number) {
    for (; number >= 128; number /= 128)
        *at++ = (uint8_t)(number | 128);
    *at = (uint8_t)number;
    return at + 1;
}

static bool take_number(byte_run *stream, uint64_t *number) {
    *number = 0;
    for (unsigned i = 0; i < NUMBER_SIZE_MAX && stream->start < stream->end; i++) {
        uint8_t byte = *stream->start++;
        *number |= (uint64_t)(byte & 127) << 7 * i;
        if (byte < 128)
            return true;
    }
    return false;
}

static size_t stream_room(uint32_t count) {
    return (size_t)count * NUMBER_SIZE_MAX + CODEC_READ_SLACK;
}

// Returns the end of what it wrote, or NULL if memory runs out.
static uint8_t *pack_stream(byte_run stream, uint8_t *header) {
    const encode_params params = {.codec = CODEC_LZSS, .level = LEVEL_DEFAULT};
    size_t size = run_size(stream);
    void *scratch = aligned_alloc(64, codec_encode_scratch(CODEC_LZSS, size, &params));
    if (!scratch)
        return NULL;
    uint8_t *packed = header + STREAM_HEADER_SIZE;
    memset(stream.end, 0, CODEC_READ_SLACK);
    size_t packed_size = lzss_encode(stream.start, size, packed, &params, scratch);
    free(scratch);
    if (packed_size >= size)
        memcpy(packed, stream.start, packed_size = size);
    store32(header, (uint32_t)size);
    store32(header + 4, (uint32_t)packed_size);
    return packed + packed_size;
}

bool far_pack_list(const far_copy *copies, uint32_t count, uint64_t reference_size,
                   far_link *link) {
    size_t room = stream_room(count);
    uint8_t *numbers = malloc(STREAM_COUNT * room);
    uint8_t *list = numbers ? malloc(STREAM_COUNT * room + CODEC_WRITE_SLACK) : NULL, *end = list;
    byte_run streams[STREAM_COUNT];
    for (size_t i = 0; list && i < STREAM_COUNT; i++)
        streams[i] = (byte_run){numbers + i * room, numbers + i * room};
    repeat_distances repeats = {reference_size, reference_size};
    for (uint32_t i = 0, at = 0; list && i < count; at = copies[i].at + copies[i].size, i++) {
        streams[GAPS].end = put_number(streams[GAPS].end, copies[i].at - at);
        streams[SIZES].end = put_number(streams[SIZES].end, copies[i].size);
        streams[DISTANCES].end =
            put_number(streams[DISTANCES].end, code_of_distance(&repeats, copies[i].distance));
    }
    for (size_t i = 0; end && i < STREAM_COUNT; i++)
        end = pack_stream(streams[i], end);
    free(numbers);
    link->list = list;
    if (!end)
        return false;
    link->copy_count = count;
    link->list_size = (uint32_t)(end - list);
    link->list_crc = crc32c(0, list, link->list_size);
    return true;
}

// Consumes one stream of the list. `stream` comes as its room, and leaves as its bytes.
static status unpack_stream(const uint8_t **list, const uint8_t *end, byte_run *stream,
                            void *scratch) {
    if (end - *list < STREAM_HEADER_SIZE)
        return STATUS_BAD_PAYLOAD;
    const uint8_t *packed = *list + STREAM_HEADER_SIZE;
    size_t size = load32(*list), packed_size = load32(*list + 4);
    if (size > run_size(*stream) || packed_size == 0 || packed_size > size ||
        packed_size > (size_t)(end - packed))
        return STATUS_BAD_PAYLOAD;
    *list = packed + packed_size;
    stream->end = stream->start + size;
    if (packed_size < size)
        return lzss_decode(packed, packed_size, stream->start, size, scratch);
    memcpy(stream->start, packed, size);
    return STATUS_OK;
}

// A copy repeats bytes of the window or of the reference, and never some of each.
static bool has_valid_source(far_copy copy, far_place place) {
    uint64_t position = place.offset + copy.at;
    if (copy.distance <= position)
        return copy.distance > 0 && copy.distance <= place.window;
    uint64_t before_start = copy.distance - position;
    return before_start <= place.reference_size && copy.size <= before_start;
}

static bool read_copies(byte_run *streams, uint32_t count, far_place place, uint32_t residue_size,
                        far_copy *copies) {
    repeat_distances repeats = {place.reference_size, place.reference_size};
    uint64_t at = 0, copied = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t gap, size, code;
        if (!take_number(&streams[GAPS], &gap) || !take_number(&streams[SIZES], &size) ||
            !take_number(&streams[DISTANCES], &code) || size == 0 || gap + size > place.size - at)
            return false;
        copies[i] =
            (far_copy){(uint32_t)(at + gap), (uint32_t)size, distance_of_code(&repeats, code)};
        if (!has_valid_source(copies[i], place))
            return false;
        at += gap + size;
        copied += size;
    }
    for (size_t i = 0; i < STREAM_COUNT; i++)
        if (run_size(streams[i]) > 0)
            return false;
    return copied + residue_size == place.size;
}

status far_unpack_list(const uint8_t *list, const far_link *link, far_place place,
                       uint32_t residue_size, far_copy *copies) {
    if (crc32c(0, list, link->list_size) != link->list_crc)
        return STATUS_BAD_CHECKSUM;
    if (link->copy_count == 0)
        return link->list_size == 0 && residue_size == place.size ? STATUS_OK : STATUS_BAD_PAYLOAD;
    size_t room = (size_t)link->copy_count * NUMBER_SIZE_MAX;
    size_t scratch_size = codec_decode_scratch(CODEC_LZSS, room);
    uint8_t *scratch = aligned_alloc(64, scratch_size + ROUND_UP(STREAM_COUNT * room, 64));
    status result = scratch ? STATUS_OK : STATUS_NO_RESOURCES;
    const uint8_t *end = list + link->list_size;
    byte_run streams[STREAM_COUNT];
    for (size_t i = 0; !result && i < STREAM_COUNT; i++) {
        uint8_t *start = scratch + scratch_size + i * room;
        streams[i] = (byte_run){start, start + room};
        result = unpack_stream(&list, end, &streams[i], scratch);
    }
    if (!result &&
        (list != end || !read_copies(streams, link->copy_count, place, residue_size, copies)))
        result = STATUS_BAD_PAYLOAD;
    free(scratch);
    return result;
}

uint32_t far_gather_residue(uint8_t *plain, uint32_t size, const far_copy *copies, uint32_t count) {
    uint32_t kept = count ? copies[0].at : size;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t start = copies[i].at + copies[i].size;
        uint32_t end = i + 1 < count ? copies[i + 1].at : size;
        memmove(plain + kept, plain + start, end - start);
        kept += end - start;
    }
    return kept;
}

void far_spread_residue(uint8_t *plain, uint32_t size, uint32_t residue_size,
                        const far_copy *copies, uint32_t count) {
    for (uint32_t i = count, end = size; i-- > 0; end = copies[i].at) {
        uint32_t start = copies[i].at + copies[i].size;
        residue_size -= end - start;
        memmove(plain + start, plain + residue_size, end - start);
    }
}
