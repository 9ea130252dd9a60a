// Linked blocks, as the section LINKED BLOCKS of man/gcz.5 gives them.
#include <stdlib.h>
#include <string.h>

#include "test/reference/decoder.h"

enum {
    FIXED_HEADER_SIZE = 46,
    ENTRY_SIZE = 13,
    MOST_INNER_BLOCKS = 512,
    PAGE_SIZE = 4096,
    LZSS = 2,
};

#define TWO_TO_THE(power) (UINT64_C(1) << (power))

static ref_input reference_file;

void reference_set_file(const uint8_t *bytes, size_t size) {
    reference_file = (ref_input){bytes, size, "", 0};
}

// XXH64, from its specification.

static const uint64_t primes[] = {0,
                                  0x9E3779B185EBCA87,
                                  0xC2B2AE3D27D4EB4F,
                                  0x165667B19E3779F9,
                                  0x85EBCA77C2B2AE63,
                                  0x27D4EB2F165667C5};

static uint64_t rotated(uint64_t value, unsigned bits) {
    return value << bits | value >> (64 - bits);
}

static uint64_t after_round(uint64_t accumulator, uint64_t lane) {
    return rotated(accumulator + lane * primes[2], 31) * primes[1];
}

static uint64_t hash_of_stripes(ref_input *bytes, uint64_t seed) {
    uint64_t sums[] = {seed + primes[1] + primes[2], seed + primes[2], seed, seed - primes[1]};
    while (bytes->left >= 32)
        for (size_t i = 0; i < 4; i++)
            sums[i] = after_round(sums[i], ref_take_number(bytes, 8));
    uint64_t hash =
        rotated(sums[0], 1) + rotated(sums[1], 7) + rotated(sums[2], 12) + rotated(sums[3], 18);
    for (size_t i = 0; i < 4; i++)
        hash = (hash ^ after_round(0, sums[i])) * primes[1] + primes[4];
    return hash;
}

static uint64_t xxh64(ref_input bytes, uint64_t seed) {
    uint64_t hash = bytes.left;
    hash += bytes.left >= 32 ? hash_of_stripes(&bytes, seed) : seed + primes[5];
    while (bytes.left >= 8)
        hash =
            rotated(hash ^ after_round(0, ref_take_number(&bytes, 8)), 27) * primes[1] + primes[4];
    if (bytes.left >= 4)
        hash = rotated(hash ^ ref_take_number(&bytes, 4) * primes[1], 23) * primes[2] + primes[3];
    while (bytes.left > 0)
        hash = rotated(hash ^ ref_take_number(&bytes, 1) * primes[5], 11) * primes[1];
    hash = (hash ^ hash >> 33) * primes[2];
    hash = (hash ^ hash >> 29) * primes[3];
    return hash ^ hash >> 32;
}

static uint64_t reference_checksum(void) {
    ref_input rest = reference_file;
    uint64_t sum = 0;
    for (uint64_t page = 0; rest.left > 0; page++)
        sum +=
            xxh64(ref_take_bytes(&rest, rest.left < PAGE_SIZE ? rest.left : PAGE_SIZE, ""), page);
    return sum;
}

// The header.

typedef struct {
    uint64_t codec, plain_size, packed_size, check;
} inner_block;

typedef struct {
    ref_terms terms;
    uint64_t inner_count, copy_count, list_size, list_check;
    inner_block inner[MOST_INNER_BLOCKS];
} header;

static void take_header(ref_input *archive, const ref_record *record, header *taken) {
    ref_input ahead = *archive;
    taken->inner_count = ref_take_number(&ahead, 2);
    uint64_t size = FIXED_HEADER_SIZE + ENTRY_SIZE * taken->inner_count;
    require(taken->inner_count <= MOST_INNER_BLOCKS && size <= record->packed_size,
            "too many inner blocks");
    ref_input fields = ref_take_header(archive, size);
    ref_take_bytes(&fields, 2, "");
    ref_terms *terms = &taken->terms;
    terms->window = ref_take_number(&fields, 8);
    terms->reference_size = ref_take_number(&fields, 8);
    terms->reference_checksum = ref_take_number(&fields, 8);
    terms->first_check = ref_take_number(&fields, 4);
    taken->copy_count = ref_take_number(&fields, 4);
    taken->list_size = ref_take_number(&fields, 4);
    taken->list_check = ref_take_number(&fields, 4);
    require(terms->window <= TWO_TO_THE(40), "the window is too large");
    require(terms->reference_size < TWO_TO_THE(60), "the reference is too large");
    require(record->plain_offset > 0 || terms->first_check == record->check,
            "the first check is wrong");
    require(taken->copy_count <= ref_divide_up(record->plain_size, 32), "too many copies");

    uint64_t residue_size = 0;
    for (inner_block *next = taken->inner; next < taken->inner + taken->inner_count; next++) {
        next->codec = ref_take_number(&fields, 1);
        next->plain_size = ref_take_number(&fields, 4);
        next->packed_size = ref_take_number(&fields, 4);
        next->check = ref_take_number(&fields, 4);
        ref_require_block_sizes(next->codec, next->plain_size, next->packed_size);
        residue_size += next->plain_size;
        size += next->packed_size;
    }
    require(size + taken->list_size == record->packed_size, "the packed sizes do not add up");
    require(residue_size + taken->list_size <= record->plain_size, "the list is too long");
}

static void check_terms(ref_history *frame, ref_terms terms) {
    if (frame->size > 0) {
        require(memcmp(&terms, &frame->terms, sizeof terms) == 0, "the frame's terms change");
    } else if (terms.reference_size > 0) {
        require(terms.reference_size == reference_file.left &&
                    terms.reference_checksum == reference_checksum(),
                "the reference is missing or wrong");
    }
    frame->terms = terms;
}

// The copies.

static ref_input take_stream(ref_input *list, uint64_t copy_count, uint8_t *room) {
    uint64_t size = ref_take_number(list, 4), packed_size = ref_take_number(list, 4);
    require(size <= 9 * copy_count && packed_size >= 1 && packed_size <= size,
            "a stream's sizes are out of range");
    ref_input packed = ref_take_bytes(list, packed_size, "");
    ref_decode_payload(packed_size == size ? 0 : LZSS, packed, (ref_output){room, 0, size});
    return (ref_input){room, size, "a stream has too few numbers", 0};
}

static uint64_t take_number(ref_input *stream) {
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        require(shift < 9 * 7, "a number has too many bytes");
        uint64_t byte = ref_take_number(stream, 1);
        number += byte % 128 << shift;
        if (byte < 128)
            return number;
    }
}

static void append_copy(ref_output *content, ref_terms terms, uint64_t distance, uint64_t size) {
    require(size >= 1 && distance >= 1, "a copy has no size or no distance");
    if (distance <= content->size) {
        require(distance <= terms.window, "a copy is from beyond the window");
        ref_append_copy(content, distance, size);
        return;
    }
    uint64_t from_end = distance - content->size;
    require(from_end <= terms.reference_size, "a copy is from before the start");
    ref_input source = reference_file;
    source.if_short = "a copy runs past the end of the reference";
    ref_take_bytes(&source, source.left - from_end, "");
    ref_append_bytes(content, &source, size);
}

static void apply_list(ref_input list, const header *taken, ref_input *residue,
                       ref_output *content) {
    static uint8_t rooms[3][(size_t)LARGEST_BLOCK_SIZE / 32 * 9];
    ref_input gaps = take_stream(&list, taken->copy_count, rooms[0]);
    ref_input sizes = take_stream(&list, taken->copy_count, rooms[1]);
    ref_input codes = take_stream(&list, taken->copy_count, rooms[2]);
    uint64_t latest = taken->terms.reference_size, before = latest;
    for (uint64_t i = 0; i < taken->copy_count; i++) {
        ref_append_bytes(content, residue, take_number(&gaps));
        uint64_t code = take_number(&codes), distance = latest;
        if (code == 1) {
            distance = before;
        } else if (code % 2 == 1) {
            require(code / 2 <= latest, "a copy is from the future");
            distance -= code / 2;
        } else {
            distance += code / 2;
        }
        before = code == 0 ? before : latest;
        latest = distance;
        append_copy(content, taken->terms, distance, take_number(&sizes));
    }
    require(list.left + gaps.left + sizes.left + codes.left == 0, "the list has bytes left over");
}

const uint8_t *ref_decode_linked(ref_input *archive, const ref_record *record, ref_history *frame) {
    static header taken;
    static uint8_t residue_bytes[LARGEST_BLOCK_SIZE], *content_bytes;
    require(record->packed_size > FIXED_HEADER_SIZE &&
                record->packed_size <=
                    record->plain_size + FIXED_HEADER_SIZE + (size_t)ENTRY_SIZE * MOST_INNER_BLOCKS,
            "a linked block's packed size is out of range");
    take_header(archive, record, &taken);
    check_terms(frame, taken.terms);

    ref_input residue = {residue_bytes, 0, "the residue is too short", 0};
    ref_input payloads =
        *archive; // a block that is cut off is corrupt, whatever its first part says
    uint64_t header_size = FIXED_HEADER_SIZE + ENTRY_SIZE * taken.inner_count;
    ref_take_bytes(archive, record->packed_size - header_size, "");
    for (const inner_block *next = taken.inner; next < taken.inner + taken.inner_count; next++) {
        uint8_t *plain = residue_bytes + residue.left;
        ref_decode_payload(next->codec, ref_take_bytes(&payloads, next->packed_size, ""),
                           (ref_output){plain, 0, next->plain_size});
        require(next->check == ref_crc(0, plain, next->plain_size), "an inner check is wrong");
        residue.left += next->plain_size;
    }
    ref_input list = ref_take_bytes(&payloads, taken.list_size, "the list is cut off");
    require(taken.list_check == ref_crc(0, list.next, list.left), "the list's check is wrong");

    uint8_t *grown = realloc(content_bytes, frame->size + record->plain_size);
    if (!grown)
        abort();
    content_bytes = grown;
    ref_output content = {content_bytes, frame->size, frame->size + record->plain_size};
    if (taken.copy_count > 0)
        apply_list(list, &taken, &residue, &content);
    else
        require(list.left == 0, "a list has no copies");
    ref_append_bytes(&content, &residue, residue.left);
    require(content.size == content.limit, "too few plain bytes");
    frame->size = content.size;
    return content_bytes + content.size - record->plain_size;
}
