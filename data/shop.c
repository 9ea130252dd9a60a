// Generates the shop's data. Its fields repeat and correlate, as those of real records do.
#include "data/shop.h"

#include <time.h>

enum {
    CUSTOMER_COUNT = 20000,
    PRODUCT_COUNT = 3000,
};

typedef struct {
    const char *city, *country;
} place;

static const place places[] = {
    {"London", "GB"},  {"Berlin", "DE"}, {"Chicago", "US"}, {"Lyon", "FR"},   {"Osaka", "JP"},
    {"Toronto", "CA"}, {"Madrid", "ES"}, {"Recife", "BR"},  {"Gdansk", "PL"}, {"Pune", "IN"},
};

static const char *const browsers[] = {
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/126.0.0.0 Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148",
    "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
    "Mozilla/5.0 (Linux; Android 14; Pixel 8) AppleWebKit/537.36 Chrome/125.0.6422.165 Mobile",
    "shop-app/4.12.1 okhttp/4.12.0",
};

static const char *const materials[] = {"oak", "steel", "linen", "glass", "copper", "wool", "clay"};
static const char *const goods[] = {"lamp",  "chair", "kettle", "shelf", "blanket", "vase",
                                    "clock", "bowl",  "mirror", "stool", "basket"};

// A customer looks at a product.
typedef struct {
    char time[32];
    uint32_t customer, address;
    const place *home;
    const char *browser;
    uint32_t product, cents;
    const char *material, *good;
} visit;

static void advance_clock(shop *state, char *text, size_t capacity) {
    state->milliseconds += random_skewed(&state->random, 400);
    time_t seconds = (time_t)(state->milliseconds / 1000);
    struct tm calendar;
    size_t length = strftime(text, capacity, "%FT%T", gmtime_r(&seconds, &calendar));
    snprintf(text + length, capacity - length, ".%03uZ", (unsigned)(state->milliseconds % 1000));
}

static visit next_visit(shop *state) {
    uint32_t customer = 1 + random_skewed(&state->random, CUSTOMER_COUNT);
    uint32_t product = 1 + random_skewed(&state->random, PRODUCT_COUNT);
    random_source traits = {customer};
    visit next = {
        .customer = customer,
        .address = (uint32_t)scramble(customer),
        .product = product,
        .cents = (uint32_t)(scramble(product) % 200) * 100 + 499,
        .material = materials[product % COUNT_OF(materials)],
        .good = goods[product % COUNT_OF(goods)],
    };
    next.home = &PICK_SKEWED(&traits, places);
    next.browser = PICK_SKEWED(&traits, browsers);
    advance_clock(state, next.time, sizeof next.time);
    state->serial++;
    return next;
}

// These functions draw their random numbers before they call fprintf(), because C does not fix the
// order in which arguments are evaluated.

int print_log_line(FILE *out, shop *state) {
    static const char *const routes[] = {"GET /products", "GET /static/images", "GET /api/v2/stock",
                                         "GET /reviews", "POST /api/v2/cart"};
    static const int statuses[] = {200, 200, 200, 304, 302, 404, 500};
    visit v = next_visit(state);
    const char *route = PICK_SKEWED(&state->random, routes);
    int status = PICK_SKEWED(&state->random, statuses);
    uint32_t milliseconds = 2 + random_skewed(&state->random, 300);
    uint32_t size = status == 200 ? 2000 + v.product * 7 : 0;
    return fprintf(out, "10.%u.%u.%u - - [%s] \"%s/%s-%s-%u HTTP/1.1\" %d %u \"%s\" %ums\n",
                   v.address >> 28, v.address >> 8 & 255, v.address & 255, v.time, route,
                   v.material, v.good, v.product, status, size, v.browser, milliseconds);
}

int print_csv_order(FILE *out, shop *state) {
    static const char *const stages[] = {"delivered", "shipped", "paid", "returned", "cancelled"};
    visit v = next_visit(state);
    uint32_t quantity = 1 + random_skewed(&state->random, 8);
    const char *stage = PICK_SKEWED(&state->random, stages);
    return fprintf(out, "%u,%s,C%05u,%s,%s,%s %s,%u,%u.%02u,%s\n", state->serial, v.time,
                   v.customer, v.home->city, v.home->country, v.material, v.good, quantity,
                   v.cents / 100, v.cents % 100, stage);
}

int print_json_event(FILE *out, shop *state) {
    static const char *const actions[] = {"view", "search", "add_to_cart", "purchase", "review"};
    visit v = next_visit(state);
    const char *action = PICK_SKEWED(&state->random, actions);
    uint32_t trace = random_bits(&state->random);
    return fprintf(out,
                   "{\"id\":%u,\"time\":\"%s\",\"action\":\"%s\",\"trace\":\"%08x\","
                   "\"customer\":{\"id\":%u,\"city\":\"%s\",\"country\":\"%s\"},"
                   "\"product\":{\"id\":%u,\"name\":\"%s %s\",\"price\":%u.%02u}}\n",
                   state->serial, v.time, action, trace, v.customer, v.home->city, v.home->country,
                   v.product, v.material, v.good, v.cents / 100, v.cents % 100);
}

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
