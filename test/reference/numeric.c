// The section NUMERIC of man/gcz.5, down to its pages.
#include "test/reference/numeric.h"

#include <string.h>

enum {
    BIG_ENDIAN_VALUES = 1,
    SHORT_PAGES = 2,
};

enum {
    DICTIONARY = 1,
    LINEAR = 2,
    DECIMAL = 4,
    FILL = 8,
    ORDERED = 16,
    LOW_SIGN = 32,
};

typedef struct {
    unsigned value_size, steps;
    size_t entries;
    uint64_t base, factor, exponent, key, fill;
} page_header;

unsigned ref_take_steps(ref_input *from, unsigned known) {
    unsigned steps = (unsigned)ref_take_number(from, 1);
    require(steps + ref_take_number(from, 1) == 255, "steps differ from their inverted copy");
    require_known((steps & ~known) == 0, "a reserved step");
    return steps;
}

static page_header take_page_header(ref_input *page, unsigned value_size, size_t count) {
    page_header header = {value_size, ref_take_steps(page, 63), 0, 0, 0, 0, 0, 0};
    unsigned steps = header.steps;
    if (steps & DICTIONARY)
        header.entries = ref_take_number(page, 2) + 1;
    require(header.entries <= 32768 && header.entries <= count, "a dictionary is too large");
    if (steps & LINEAR) {
        require(value_size >= 4, "the values are too narrow for the linear step");
        header.base = ref_take_number(page, value_size);
        header.factor = ref_take_number(page, value_size);
    }
    if (steps & DECIMAL) {
        header.exponent = ref_take_number(page, 2);
        require(steps & LINEAR && header.exponent <= 22, "a decimal step is invalid");
    }
    if (steps & FILL) {
        require(steps & DECIMAL, "a fill has no decimal step");
        header.key = ref_take_number(page, value_size);
        header.fill = ref_take_number(page, value_size);
    }
    int float_steps = !!(steps & DECIMAL) + !!(steps & ORDERED) + !!(steps & LOW_SIGN);
    require(float_steps <= (value_size > 1 ? 1 : 0), "a page has too many steps for floats");
    return header;
}

static void take_wide_stream(ref_input *page, unsigned value_size, size_t count, uint64_t *wide) {
    static uint32_t numbers[PAGE_VALUES];
    ref_take_numbers(page, count, numbers);
    for (size_t i = 0; i < count; i++)
        wide[i] = (uint64_t)(int64_t)(int32_t)numbers[i];
    if (value_size < 8)
        return;
    ref_take_numbers(page, count, numbers);
    for (size_t i = 0; i < count; i++)
        wide[i] += (uint64_t)numbers[i] << 32;
}

static uint64_t decimal(uint64_t digits, const page_header *header) {
    double power = 1;
    for (uint64_t i = 0; i < header->exponent; i++)
        power *= 10;
    uint64_t bits = 0;
    if (header->value_size == 8) {
        double result = (double)(int64_t)digits / power;
        memcpy(&bits, &result, sizeof result);
    } else {
        float result = (float)((double)(int32_t)digits / power);
        memcpy(&bits, &result, sizeof result);
    }
    return bits;
}

static uint64_t to_value(uint64_t integer, uint64_t remainder, const page_header *header) {
    unsigned bits = 8 * header->value_size;
    uint64_t highest = (uint64_t)1 << (bits - 1), all = highest - 1 + highest, x = integer & all;
    if (header->steps & LINEAR)
        x = header->base + header->factor * x;
    if (header->steps & DECIMAL)
        x = decimal(x, header);
    if (header->steps & LINEAR)
        x = (x + remainder) & all;
    if (header->steps & FILL && (integer & all) == header->key)
        x = header->fill;
    if (header->steps & ORDERED && x & highest)
        x = (0 - x) | highest;
    if (header->steps & LOW_SIGN) {
        uint64_t top = x >> (bits - 12);
        x ^= (top ^ (top >> 1 | (top & 1) << 11)) << (bits - 12);
    }
    return x;
}

static void decode_page(ref_input *page, unsigned value_size, size_t count, bool is_big_endian,
                        ref_output *block) {
    static uint64_t values[PAGE_VALUES], remainders[PAGE_VALUES];
    static uint32_t indexes[PAGE_VALUES];
    page_header header = take_page_header(page, value_size, count);
    size_t mapped = header.steps & DICTIONARY ? header.entries : count;
    take_wide_stream(page, value_size, mapped, values);
    if (header.steps & LINEAR)
        take_wide_stream(page, value_size, mapped, remainders);
    for (size_t i = 0; i < mapped; i++)
        values[i] = to_value(values[i], remainders[i], &header);
    if (header.steps & DICTIONARY)
        ref_take_numbers(page, count, indexes);
    for (size_t i = 0; i < count; i++) {
        size_t index = header.steps & DICTIONARY ? indexes[i] : i;
        require(index < mapped, "an index is past the dictionary");
        ref_append_value(block, values[index], value_size, is_big_endian);
    }
    require(page->left == 0, "a page has bytes left over");
}

static size_t values_in_page(size_t count, size_t page_length, size_t page) {
    size_t left = count - page * page_length;
    return left < page_length ? left : page_length;
}

static size_t take_page_length(ref_input *payload, unsigned value_size) {
    size_t length = ref_take_number(payload, 4);
    require(length < PAGE_VALUES && length % 4 == 0 && length * value_size >= 4096,
            "the pages' length is invalid");
    return length;
}

void ref_decode_numeric(ref_input *payload, ref_output *block) {
    unsigned steps = ref_take_steps(payload, BIG_ENDIAN_VALUES | SHORT_PAGES);
    unsigned value_size = ref_take_value_size(payload);
    size_t prefix = ref_take_number(payload, 1);
    require(prefix < value_size && prefix + value_size <= block->limit, "the prefix is too long");
    size_t length = steps & SHORT_PAGES ? take_page_length(payload, value_size) : PAGE_VALUES;
    size_t count = (block->limit - prefix) / value_size, pages = ref_divide_up(count, length);
    ref_input sizes = ref_take_bytes(payload, 4 * pages, ""), unchecked = sizes;
    uint64_t total = 0;
    for (size_t page = 0; page < pages; page++) {
        uint64_t size = ref_take_number(&unchecked, 4);
        size_t plain_size = values_in_page(count, length, page) * value_size;
        require(size == plain_size || (size < plain_size && size % 2 == 0),
                "a page's size is invalid");
        total += size;
    }
    ref_input all_pages = ref_take_bytes(payload, total, "");
    require(payload->left == block->limit - count * value_size,
            "the prefix or the tail has a wrong size");
    ref_append_bytes(block, payload, prefix);
    for (size_t page = 0; page < pages; page++) {
        ref_input bytes =
            ref_take_bytes(&all_pages, ref_take_number(&sizes, 4), "a page is cut off");
        if (bytes.left == values_in_page(count, length, page) * value_size)
            ref_append_bytes(block, &bytes, bytes.left);
        else
            decode_page(&bytes, value_size, values_in_page(count, length, page),
                        steps & BIG_ENDIAN_VALUES, block);
    }
    ref_append_bytes(block, payload, payload->left);
}
