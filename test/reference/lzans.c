// The models and the modelled streams of the section LZANS of man/gcz.5.
#include "test/reference/lzans.h"

enum {
    MOST = 32, // of whatever a count field counts
    SLOTS = 4096,
    LAST_STATE = 65536,
};

static unsigned take_count(ref_input *bits) {
    return 1 + (unsigned)ref_take_bits(bits, 5);
}

static uint8_t take_index(ref_input *bits, unsigned among) {
    unsigned width = 0;
    while (1U << width < among)
        width++;
    uint64_t index = ref_take_bits(bits, width);
    require(index < among, "an index is too high");
    return (uint8_t)index;
}

static void take_classes(ref_input *bits, ref_classes *classes) {
    classes->count = take_count(bits);
    uint8_t current = 0;
    for (size_t value = 0; value < 256; value++) {
        if (classes->count > 1 && ref_take_bits(bits, 1) == 1)
            current = take_index(bits, classes->count);
        classes->of[value] = current;
    }
}

static unsigned take_level(ref_input *bits, unsigned p) {
    unsigned k = p < 3 ? 0 : p < 8 ? 1 : 2;
    size_t z = ref_count_zero_bits(bits);
    require(z < 8, "a level is out of range");
    uint64_t d = (1U << (z + k)) + ref_take_bits(bits, (unsigned)z + k) - (1U << k);
    uint64_t level = p + ref_undo_zigzag(d);
    require(level <= 64, "a level is out of range");
    return (unsigned)level;
}

static void share_out(const unsigned levels[256], ref_table *table) {
    uint64_t used = 0, squares = 0;
    for (size_t symbol = 0; symbol < 256; symbol++) {
        used += levels[symbol] != 0;
        squares += (uint64_t)levels[symbol] * levels[symbol];
    }
    require(used >= 1, "a table has no symbol");
    uint64_t d = squares / 512 < 8 ? squares / 512 : 8, i = 0, w = 0;
    table->first_slots[0] = 0;
    for (size_t symbol = 0; symbol < 256; symbol++) {
        if (levels[symbol] != 0) {
            i++;
            w += UINT64_C(8) * levels[symbol] * levels[symbol] - d;
        }
        unsigned end = (unsigned)(i + w * (SLOTS - used) / (8 * squares - used * d));
        for (unsigned slot = table->first_slots[symbol]; slot < end; slot++)
            table->owners[slot] = (uint8_t)symbol;
        table->first_slots[symbol + 1] = end;
    }
}

void ref_read_model(ref_input *payload, size_t plain_size, ref_model *model) {
    size_t size = ref_take_number(payload, 2);
    ref_input bits = ref_take_bytes(payload, size, "a model is cut off");
    model->table_count = take_count(&bits);
    require(model->table_count <= plain_size / 32768, "a model has too many tables");
    take_classes(&bits, &model->previous);
    take_classes(&bits, &model->hints);
    require(model->previous.count * model->hints.count <= MOST, "a model has too many contexts");

    ref_skip_padding(&bits);

    unsigned levels[MOST][256] = {0};
    size_t lists = ref_divide_up(model->table_count, 4);
    for (size_t i = 0; i < lists; i++) {
        size_t list_size = i + 1 < lists ? ref_take_number(&bits, 2) : bits.left;
        ref_input list = ref_take_bytes(&bits, list_size, "a list of levels is cut off");
        unsigned last = 0;
        for (size_t symbol = i; symbol < 256; symbol += lists)
            if (ref_take_bits(&list, 1) == 1)
                for (size_t table = 0; table < model->table_count; table++)
                    last = levels[table][symbol] = take_level(&list, last);
        ref_skip_padding(&list);
        require(list.left == 0, "a list of levels has bytes left over");
    }
    for (size_t table = 0; table < model->table_count; table++)
        share_out(levels[table], &model->tables[table]);
}

static uint8_t take_symbol(const ref_table *table, uint64_t *x, ref_input *words) {
    uint8_t symbol = table->owners[*x % SLOTS];
    unsigned f = table->first_slots[symbol], n = table->first_slots[symbol + 1] - f;
    *x = n * (*x / SLOTS) + *x % SLOTS - f;
    if (*x < 65536)
        *x = *x * 65536 + ref_take_number(words, 2);
    return symbol;
}

void ref_read_modelled_stream(ref_input stream, uint8_t *symbols, size_t count,
                              const ref_model *model) {
    uint8_t tables[MOST] = {0};
    uint64_t states[MOST] = {0};
    size_t part_count = take_count(&stream), q = ref_divide_up(count, part_count);
    for (unsigned context = 0; context < model->previous.count * model->hints.count; context++)
        tables[context] = take_index(&stream, model->table_count);
    ref_skip_padding(&stream);
    for (size_t part = 0; part < part_count; part++)
        states[part] = ref_take_number(&stream, 4);

    for (size_t i = 0; i < q; i++) {
        for (size_t part = 0, at = i; at < count; part++, at += q) {
            unsigned context = model->hints.of[symbols[at]] * model->previous.count +
                               model->previous.of[i == 0 ? 0 : symbols[at - 1]];
            symbols[at] = take_symbol(&model->tables[tables[context]], &states[part], &stream);
        }
    }
    require(stream.left == 0, "a modelled stream has bytes left over");
    for (size_t part = 0; part < part_count; part++)
        require(states[part] == LAST_STATE, "a part ends in the wrong state");
}
