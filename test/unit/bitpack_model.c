// Encodes fl and pafl literally as choice.h defines it.
#include "test/unit/bitpack_model.h"

#include "codecs/bitpack/choice.h"

// Numbers are held sign-extended from the value's size, and residuals zero-extended.
typedef struct {
    const uint8_t *plain;
    uint32_t plain_size, value_size;
    uint64_t step;
    encode_params params;
} column;

typedef struct {
    uint32_t count; // the values before the filling
    int64_t first, x[BITPACK_VECTOR], e[BITPACK_VECTOR];
    bool scaled;
} vector;

typedef struct {
    bitpack_shape shape;
    uint32_t cost;
    uint64_t origin, base, residuals[BITPACK_VECTOR];
} plan;

static uint64_t as_unsigned(const column *in, uint64_t number) {
    return number & ~(uint64_t)0 >> (64 - 8 * in->value_size);
}

static int64_t as_signed(const column *in, uint64_t number) {
    uint32_t spare = 64 - 8 * in->value_size;
    return (int64_t)(number << spare) >> spare;
}

static int64_t minus(const column *in, int64_t a, int64_t b) {
    return as_signed(in, (uint64_t)a - (uint64_t)b);
}

static uint64_t zigzag(const column *in, int64_t number) {
    return as_unsigned(in, number < 0 ? ~((uint64_t)number << 1) : (uint64_t)number << 1);
}

static uint32_t bit_length(uint64_t number) {
    return number ? 64 - (uint32_t)__builtin_clzll(number) : 0;
}

static int64_t value_at(const column *in, size_t at) {
    uint64_t value = 0;
    memcpy(&value, in->plain + at, in->value_size);
    return as_signed(in, value);
}

static int64_t difference_at(const column *in, size_t at) {
    return minus(in, value_at(in, at), value_at(in, at - in->value_size));
}

static uint32_t snippet_count(const column *in) {
    return in->plain_size < BITPACK_SNIPPET ? 0 : BITPACK_SNIPPETS;
}

static uint32_t find_value_size(column in) {
    uint32_t best = 0, least = UINT32_MAX;
    for (in.value_size = 8; in.value_size > 0; in.value_size /= 2) {
        uint32_t cost = 0;
        for (uint32_t snippet = 0; snippet < snippet_count(&in); snippet++) {
            size_t start = bitpack_snippet_at(in.plain_size, snippet);
            for (size_t at = 8; at < BITPACK_SNIPPET; at += in.value_size)
                cost += 1 + bit_length(zigzag(&in, difference_at(&in, start + at)));
        }
        if (cost < least) {
            least = cost;
            best = in.value_size;
        }
    }
    return best;
}

static uint64_t find_step(const column *in) {
    uint64_t step = 0;
    for (uint32_t snippet = 0; snippet < snippet_count(in); snippet++) {
        size_t start = bitpack_snippet_at(in->plain_size, snippet);
        for (size_t i = 1; i <= BITPACK_STEP_SAMPLE; i++) {
            int64_t change = difference_at(in, start + i * in->value_size);
            step = greatest_common_divisor(step, change < 0 ? -(uint64_t)change : (uint64_t)change);
        }
    }
    return step ? step : 1;
}

static int64_t highest_number(const column *in) {
    return INT64_MAX >> (64 - 8 * in->value_size);
}

// The lowest of numbers[from] and on, each less `pivot`, that is not below `floor`.
static int64_t lowest(const column *in, const int64_t *numbers, size_t from, int64_t pivot,
                      int64_t floor) {
    int64_t low = highest_number(in);
    for (size_t i = from; i < BITPACK_VECTOR; i++)
        if (minus(in, numbers[i], pivot) >= floor)
            low = MIN(low, minus(in, numbers[i], pivot));
    return low;
}

static uint64_t range(const column *in, const int64_t *numbers) {
    int64_t high = INT64_MIN;
    for (size_t i = 0; i < BITPACK_VECTOR; i++)
        high = MAX(high, numbers[i]);
    return (uint64_t)high - (uint64_t)lowest(in, numbers, 0, 0, INT64_MIN);
}

static void try_scaling(const column *in, vector *v) {
    uint32_t k = (uint32_t)__builtin_ctzll(in->step);
    uint64_t inverse = bitpack_inverse(in->step >> k);
    int64_t q[BITPACK_VECTOR];
    for (size_t i = 0; i < BITPACK_VECTOR; i++) {
        if ((uint64_t)v->x[i] % ((uint64_t)1 << k) != 0)
            return;
        q[i] = as_signed(in, (uint64_t)(v->x[i] >> k) * inverse);
    }
    v->scaled = range(in, q) < range(in, v->x);
    if (v->scaled)
        memcpy(v->x, q, sizeof q);
}

static void load_vector(const column *in, uint32_t index, vector *v) {
    size_t first = (size_t)index * BITPACK_VECTOR;
    *v = (vector){.count = (uint32_t)MIN(in->plain_size / in->value_size - first, BITPACK_VECTOR),
                  .first = value_at(in, first * in->value_size)};
    for (size_t i = 0; i < BITPACK_VECTOR; i++)
        v->x[i] =
            minus(in, value_at(in, (first + MIN(i, v->count - 1)) * in->value_size), v->first);
    if (in->step > 1)
        try_scaling(in, v);
    for (size_t i = 1; i < BITPACK_VECTOR; i++)
        v->e[i] = minus(in, v->x[i], v->x[i - 1]);
}

static void choose_width(plan *made, bool patched) {
    uint32_t top = 0, with_length[65] = {0}, outliers = 0;
    for (size_t i = 0; i < BITPACK_VECTOR; i++) {
        top = MAX(top, bit_length(made->residuals[i]));
        with_length[bit_length(made->residuals[i])]++;
    }
    made->shape.width = top;
    made->cost = bitpack_cost(top, top, 0);
    for (uint32_t width = top; patched && width > 0;) {
        outliers += with_length[width--];
        if (bitpack_cost(width, top, outliers) < made->cost) {
            made->cost = bitpack_cost(width, top, outliers);
            made->shape.width = width;
            made->shape.outlier_width = top - width;
            made->shape.outlier_count = outliers;
        }
    }
}

static plan make_plan(const column *in, const vector *v, bitpack_mode mode, int64_t low,
                      bool patched) {
    plan made = {.shape = {.mode = mode, .scaled = v->scaled}, .origin = (uint64_t)v->first};
    uint64_t scaled_low = (v->scaled ? in->step : 1) * (uint64_t)low;
    if (mode == BITPACK_FRAME) {
        made.origin += scaled_low;
        for (size_t i = 0; i < v->count; i++)
            made.residuals[i] = as_unsigned(in, (uint64_t)minus(in, v->x[i], low));
    } else if (mode == BITPACK_DELTA) {
        made.origin -= scaled_low;
        made.base = scaled_low;
        for (size_t i = 1; i < v->count; i++)
            made.residuals[i] = as_unsigned(in, (uint64_t)minus(in, v->e[i], low));
    } else {
        for (size_t i = 1; i < v->count; i++)
            made.residuals[i] = zigzag(in, v->e[i]);
    }
    choose_width(&made, patched);
    return made;
}

static int64_t median(int64_t a, int64_t b, int64_t c) {
    return MAX(MIN(a, b), MIN(MAX(a, b), c));
}

static plan choose_plan(const column *in, const vector *v) {
    plan plans[5];
    size_t count = 2;
    plans[0] = make_plan(in, v, BITPACK_FRAME, lowest(in, v->x, 0, 0, INT64_MIN), false);
    plans[1] = make_plan(in, v, BITPACK_DELTA, lowest(in, v->e, 1, 0, INT64_MIN), false);
    if (in->params.codec == CODEC_PAFL) {
        plans[count++] = make_plan(in, v, BITPACK_ZIGZAG, 0, true);
        int64_t floor = bitpack_floor(plans[2].shape.width, in->value_size);
        int64_t m =
            median(v->x[0], v->x[BITPACK_PIVOT_STRIDE], v->x[(size_t)2 * BITPACK_PIVOT_STRIDE]);
        int64_t low = as_signed(in, (uint64_t)m + (uint64_t)lowest(in, v->x, 0, m, floor));
        plans[count++] = make_plan(in, v, BITPACK_FRAME, low, true);
        plans[count++] = make_plan(in, v, BITPACK_DELTA, lowest(in, v->e, 1, 0, floor), true);
    }
    size_t best = count;
    for (size_t i = 0; i < count; i++) {
        delta_choice ruled_out_by = plans[i].shape.mode == BITPACK_FRAME ? DELTA_ON : DELTA_OFF;
        if (in->params.delta != ruled_out_by && (best == count || plans[i].cost < plans[best].cost))
            best = i;
    }
    return plans[best];
}

static void put_bit(uint8_t *bytes, size_t at, uint64_t bit) {
    bytes[at / 8] |= (uint8_t)((bit & 1) << at % 8);
}

static size_t put_field(uint8_t *bytes, size_t at, uint64_t value, uint32_t width) {
    for (uint32_t bit = 0; bit < width; bit++)
        put_bit(bytes, at++, value >> bit);
    return at;
}

static size_t put_words(uint8_t *words, const plan *chosen) {
    size_t width = chosen->shape.width;
    for (size_t i = 0; i < BITPACK_VECTOR; i++) {
        size_t row = i / BITPACK_LANES, lane = i % BITPACK_LANES;
        for (size_t bit = 0; bit < width; bit++) {
            size_t in_lane = bit < 32 ? row * MIN(width, 32) + bit
                                      : BITPACK_VECTOR + row * (width - 32) + bit - 32;
            put_bit(words + 4 * (in_lane / 32 * BITPACK_LANES + lane), in_lane % 32,
                    chosen->residuals[i] >> bit);
        }
    }
    return width * BITPACK_BYTES_PER_BIT;
}

static size_t put_outliers(uint8_t *bytes, const plan *chosen) {
    bitpack_shape shape = chosen->shape;
    size_t position_at = 0, upper_at = bitpack_position_bits(shape.outlier_count);
    for (size_t i = 0; i < BITPACK_VECTOR; i++) {
        if (bit_length(chosen->residuals[i]) <= shape.width)
            continue;
        if (shape.outlier_count <= BITPACK_MAX_LISTED)
            position_at = put_field(bytes, position_at, i, BITPACK_POSITION_BITS);
        else
            put_bit(bytes, i, 1);
        upper_at =
            put_field(bytes, upper_at, chosen->residuals[i] >> shape.width, shape.outlier_width);
    }
    return DIVIDE_UP(upper_at, 8);
}

static void put_descriptor(uint8_t *to, const plan *chosen, size_t value_size) {
    store32(to, bitpack_pack_shape(chosen->shape));
    memcpy(to + BITPACK_SHAPE_SIZE, &chosen->origin, value_size);
    memcpy(to + BITPACK_SHAPE_SIZE + value_size, &chosen->base, value_size);
}

// `packed` and `outliers` start as zeros.
static size_t put_block(column in, uint8_t *packed, uint8_t *outliers) {
    in.value_size = in.params.value_size ? in.params.value_size : find_value_size(in);
    in.step = find_step(&in);
    size_t tail = in.plain_size % in.value_size;
    packed[0] = (uint8_t)in.value_size;
    memcpy(packed + BITPACK_TAIL_AT, in.plain + in.plain_size - tail, tail);
    store64(packed + BITPACK_STEP_AT, in.step);

    uint32_t vector_count = bitpack_vector_count(in.plain_size, in.value_size);
    size_t size = bitpack_words_at(vector_count, in.value_size), outliers_size = 0;
    for (uint32_t index = 0; index < vector_count; index++) {
        vector v;
        load_vector(&in, index, &v);
        plan chosen = choose_plan(&in, &v);
        put_descriptor(packed + bitpack_descriptor_at(index, in.value_size), &chosen,
                       in.value_size);
        size += put_words(packed + size, &chosen);
        outliers_size += put_outliers(outliers + outliers_size, &chosen);
    }
    memcpy(packed + size, outliers, outliers_size);
    return size + outliers_size;
}

test_block bitpack_model_encode(encode_params params, test_block block) {
    size_t bound = block.plain_size + block.plain_size / 128 + KIB(16);
    uint8_t *packed = test_alloc(bound);
    column in = {.plain = block.plain, .plain_size = (uint32_t)block.plain_size, .params = params};
    block.codec = params.codec;
    block.packed = packed;
    block.packed_size = put_block(in, packed, test_alloc(bound));
    return block;
}
