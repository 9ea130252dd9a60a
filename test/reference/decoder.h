// What the parts of the reference decoder share: checked reading and writing, and the codecs.
#pragma once

#include <setjmp.h>
#include <stdbool.h>

#include "test/reference/reference.h"

enum {
    LARGEST_BLOCK_SIZE = 33554432,
};

// A broken rule makes decoding jump here, so that checking a rule takes one line.
extern jmp_buf ref_escape;
extern reference_verdict ref_rejection;

_Noreturn void ref_reject(reference_outcome outcome, const char *reason);

static inline void require(bool rule, const char *reason_if_broken) {
    if (!rule)
        ref_reject(REFERENCE_CORRUPT, reason_if_broken);
}

static inline void require_known(bool known, const char *reason) {
    if (!known)
        ref_reject(REFERENCE_NEWER, reason);
}

// The bytes that are yet to be read.
typedef struct {
    const uint8_t *next;
    size_t left;
    const char *if_short; // the reason to give for reading past them
    unsigned bits_taken;  // of *next
} ref_input;

ref_input ref_take_bytes(ref_input *from, uint64_t size, const char *if_short);
uint64_t ref_take_number(ref_input *from, unsigned size);
uint64_t ref_take_bits(ref_input *from, unsigned count);
void ref_skip_padding(ref_input *from);

static inline size_t ref_count_zero_bits(ref_input *bits) {
    size_t zeros = 0;
    while (ref_take_bits(bits, 1) == 0)
        zeros++;
    return zeros;
}

static inline size_t ref_divide_up(size_t value, size_t unit) {
    return (value + unit - 1) / unit;
}

// Copies may reach back to bytes[0], and nothing may be written from bytes[limit] on.
typedef struct {
    uint8_t *bytes;
    size_t size, limit;
} ref_output;

void ref_append_bytes(ref_output *to, ref_input *from, uint64_t size);
void ref_append_number(ref_output *to, uint64_t number, unsigned size); // its low bytes
void ref_append_value(ref_output *to, uint64_t value, unsigned size, bool is_big_endian);
void ref_append_copy(ref_output *to, uint64_t offset, uint64_t length);

static inline uint64_t ref_undo_zigzag(uint64_t number) {
    return number % 2 == 0 ? number / 2 : 0 - (number / 2 + 1);
}

// Checks the CRC that ends a header of `size` bytes, and returns the fields before it.
ref_input ref_take_header(ref_input *from, size_t size);

unsigned ref_take_value_size(ref_input *header);

// Each reads what it needs of the payload. The caller checks that it used it all and filled the
// block.
void ref_decode_stored(ref_input *payload, ref_output *block);
void ref_decode_snappy(ref_input *payload, ref_output *block);
void ref_decode_lzss(ref_input *payload, ref_output *block);
void ref_decode_lzans(ref_input *payload, ref_output *block);
void ref_decode_fl(ref_input *payload, ref_output *block);
void ref_decode_pafl(ref_input *payload, ref_output *block);
void ref_decode_numeric(ref_input *payload, ref_output *block);
void ref_decode_filtered(ref_input *payload, ref_output *block);
void ref_decode_filtered2(ref_input *payload, ref_output *block);

// Calls one of those, and makes that check.
void ref_decode_payload(uint64_t codec, ref_input payload, ref_output block);

// Extends `crc`, the CRC of the bytes before these.
uint32_t ref_crc(uint32_t crc, const uint8_t *bytes, size_t size);

// Checks the codec too.
void ref_require_block_sizes(uint64_t codec, uint64_t plain_size, uint64_t packed_size);

typedef struct {
    uint64_t kind, codec, plain_offset, plain_size, packed_size, check;
} ref_record;

typedef struct {
    uint64_t window, reference_size, reference_checksum, first_check;
} ref_terms;

// The linked blocks of a frame so far. It starts as zeros.
typedef struct {
    uint64_t size;
    ref_terms terms;
} ref_history;

// Takes the record's payload, and returns its plain bytes, which last until the next call.
const uint8_t *ref_decode_linked(ref_input *archive, const ref_record *record, ref_history *frame);
