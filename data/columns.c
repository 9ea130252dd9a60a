// Makes up the shop's columns, one for each shape of data that fl and pafl are for.
#include "data/columns.h"

static int write_number(FILE *out, uint64_t number, int size) {
    for (int i = 0; i < size; i++)
        putc((int)(number >> (8 * i) & 255), out);
    return size;
}

int write_sorted_order_id(FILE *out, shop *state) {
    state->serial += 1 + random_skewed(&state->random, 60);
    return write_number(out, state->serial, 4);
}

int write_skewed_product_id(FILE *out, shop *state) {
    uint32_t limit = 1 + random_skewed(&state->random, 50000);
    return write_number(out, 1 + random_skewed(&state->random, limit), 4);
}

int write_latency_with_outliers(FILE *out, shop *state) {
    uint32_t spread = random_below(&state->random, 100) == 0 ? 30000000 : 250;
    return write_number(out, 800 + random_below(&state->random, spread), 4);
}

int write_even_timestamp(FILE *out, shop *state) {
    state->milliseconds += 15000;
    return write_number(out, state->milliseconds, 8);
}
