// Checked reading and writing, a byte or a bit at a time.
#include "test/reference/decoder.h"

jmp_buf ref_escape;
reference_verdict ref_rejection;

void ref_reject(reference_outcome outcome, const char *reason) {
    ref_rejection = (reference_verdict){outcome, reason};
    longjmp(ref_escape, 1);
}

ref_input ref_take_bytes(ref_input *from, uint64_t size, const char *if_short) {
    require(size <= from->left, from->if_short);
    ref_input taken = {.next = from->next, .left = size, .if_short = if_short};
    from->next += size;
    from->left -= size;
    return taken;
}

uint64_t ref_take_number(ref_input *from, unsigned size) {
    const uint8_t *bytes = ref_take_bytes(from, size, "").next;
    uint64_t number = 0;
    for (unsigned i = 0; i < size; i++)
        number |= (uint64_t)bytes[i] << (8 * i);
    return number;
}

uint64_t ref_take_bits(ref_input *from, unsigned count) {
    uint64_t field = 0;
    for (unsigned i = 0; i < count; i++) {
        require(from->left > 0, from->if_short);
        field |= (uint64_t)(*from->next >> from->bits_taken & 1) << i;
        if (++from->bits_taken == 8)
            ref_skip_padding(from);
    }
    return field;
}

void ref_skip_padding(ref_input *from) {
    if (from->bits_taken > 0)
        ref_take_bytes(from, 1, "");
    from->bits_taken = 0;
}

unsigned ref_take_value_size(ref_input *header) {
    unsigned size = (unsigned)ref_take_number(header, 1);
    require(size == 1 || size == 2 || size == 4 || size == 8, "a value size is not 1, 2, 4 or 8");
    return size;
}

static void append(ref_output *to, uint8_t byte) {
    require(to->size < to->limit, "too many plain bytes");
    to->bytes[to->size++] = byte;
}

void ref_append_bytes(ref_output *to, ref_input *from, uint64_t size) {
    const uint8_t *bytes = ref_take_bytes(from, size, "").next;
    for (uint64_t i = 0; i < size; i++)
        append(to, bytes[i]);
}

void ref_append_number(ref_output *to, uint64_t number, unsigned size) {
    for (unsigned i = 0; i < size; i++)
        append(to, (uint8_t)(number >> (8 * i)));
}

void ref_append_value(ref_output *to, uint64_t value, unsigned size, bool is_big_endian) {
    for (unsigned i = 0; i < size; i++)
        append(to, (uint8_t)(value >> 8 * (is_big_endian ? size - 1 - i : i)));
}

void ref_append_copy(ref_output *to, uint64_t offset, uint64_t length) {
    require(offset >= 1, "an offset is 0");
    require(offset <= to->size, "an offset reaches before the start");
    for (uint64_t i = 0; i < length; i++)
        append(to, to->bytes[to->size - offset]);
}
