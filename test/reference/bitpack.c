// The section FL AND PAFL of man/gcz.5.
#include "test/reference/decoder.h"

enum {
    VECTOR = 1024,
    LANES = 32,
    MOST_LISTED = 102,

    FRAME = 0,
    ZIGZAG = 2,
};

typedef struct {
    unsigned width, outlier_width, outlier_count, scaled, mode;
    uint64_t origin, base;
} descriptor;

static descriptor take_descriptor(ref_input *from, unsigned value_size, bool may_have_outliers) {
    descriptor vector;
    vector.width = (unsigned)ref_take_bits(from, 8);
    vector.outlier_width = (unsigned)ref_take_bits(from, 8);
    vector.outlier_count = (unsigned)ref_take_bits(from, 11);
    vector.scaled = (unsigned)ref_take_bits(from, 1);
    vector.mode = (unsigned)ref_take_bits(from, 4);
    vector.origin = ref_take_number(from, value_size);
    vector.base = ref_take_number(from, value_size);
    require(vector.width + vector.outlier_width <= 8 * value_size, "a width is too large");
    require(vector.outlier_count <= VECTOR, "an outlier count is too large");
    require(vector.outlier_count == 0 || may_have_outliers, "fl has outliers");
    require((vector.outlier_count == 0) == (vector.outlier_width == 0),
            "only one of outlier width and count is 0");
    require(vector.mode <= ZIGZAG, "a mode is unknown");
    return vector;
}

// Reads `width` bits of each residual, up to 32, and puts them above its `lower_bits`.
static void take_words(ref_input *from, unsigned width, unsigned lower_bits,
                       uint64_t residuals[VECTOR]) {
    uint8_t runs[LANES][4 * 32];
    for (size_t word = 0; word < width; word++) {
        for (size_t lane = 0; lane < LANES; lane++)
            ref_append_bytes(&(ref_output){runs[lane] + 4 * word, 0, 4}, from, 4);
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        ref_input run = {runs[lane], 4 * (size_t)width, "", 0};
        for (size_t position = lane; position < VECTOR; position += LANES)
            residuals[position] |= ref_take_bits(&run, width) << lower_bits;
    }
}

static void take_positions(ref_input *from, size_t count, size_t positions[VECTOR]) {
    size_t found = 0;
    if (count <= MOST_LISTED) {
        for (; found < count; found++) {
            positions[found] = ref_take_bits(from, 10);
            require(found == 0 || positions[found] > positions[found - 1],
                    "positions are out of order");
        }
        return;
    }
    for (size_t position = 0; position < VECTOR; position++)
        if (ref_take_bits(from, 1))
            positions[found++] = position;
    require(found == count, "a map has the wrong count");
}

static void add_outliers(ref_input *from, descriptor vector, size_t value_count,
                         uint64_t residuals[VECTOR]) {
    size_t positions[VECTOR];
    take_positions(from, vector.outlier_count, positions);
    for (size_t i = 0; i < vector.outlier_count; i++) {
        require(positions[i] < value_count, "a position is outside its vector");
        residuals[positions[i]] += ref_take_bits(from, vector.outlier_width) << vector.width;
    }
    ref_skip_padding(from);
}

// Bits above a value's size never reach those below, so dropping them last is enough.
static void append_values(ref_output *block, descriptor vector, uint64_t step, unsigned value_size,
                          const uint64_t *residuals, size_t value_count) {
    uint64_t value = vector.origin;
    for (size_t i = 0; i < value_count; i++) {
        uint64_t r = vector.mode == ZIGZAG ? ref_undo_zigzag(residuals[i]) : residuals[i];
        if (vector.scaled)
            r *= step;
        value = (vector.mode == FRAME ? vector.origin : value) + vector.base + r;
        ref_append_number(block, value, value_size);
    }
}

static void decode(ref_input *payload, ref_output *block, bool may_have_outliers) {
    unsigned value_size = ref_take_value_size(payload);
    ref_input tail = ref_take_bytes(payload, 7, "");
    uint64_t step = ref_take_number(payload, 8);

    size_t value_count = block->limit / value_size;
    size_t descriptors_size = (value_count + VECTOR - 1) / VECTOR * (4 + 2 * value_size);
    ref_input descriptors = ref_take_bytes(payload, descriptors_size, "");
    ref_take_bytes(payload, (16 - descriptors_size % 16) % 16, "");

    size_t word_count = 0;
    for (ref_input rest = descriptors; rest.left > 0;)
        word_count += (size_t)LANES * take_descriptor(&rest, value_size, may_have_outliers).width;
    ref_input words = ref_take_bytes(payload, 4 * word_count, "");

    for (size_t first = 0; first < value_count; first += VECTOR) {
        size_t count = value_count - first < VECTOR ? value_count - first : VECTOR;
        descriptor vector = take_descriptor(&descriptors, value_size, may_have_outliers);
        uint64_t residuals[VECTOR] = {0};
        take_words(&words, vector.width < 32 ? vector.width : 32, 0, residuals);
        if (vector.width > 32)
            take_words(&words, vector.width - 32, 32, residuals);
        add_outliers(payload, vector, count, residuals);
        append_values(block, vector, step, value_size, residuals, count);
    }
    ref_append_bytes(block, &tail, block->limit % value_size);
}

void ref_decode_fl(ref_input *payload, ref_output *block) {
    decode(payload, block, false);
}

void ref_decode_pafl(ref_input *payload, ref_output *block) {
    decode(payload, block, true);
}
