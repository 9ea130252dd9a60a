// Writes sample data to standard output: the same bytes on every run.
#include <stdlib.h>
#include <string.h>

#include "data/shop.h"

typedef struct {
    const char *name, *heading;
    int (*print_record)(FILE *out, shop *state);
} sample_kind;

static const sample_kind kinds[] = {
    {"log", "", print_log_line},
    {"csv", ORDER_COLUMNS, print_csv_order},
    {"json", "", print_json_event},
    {"sorted", "", write_sorted_order_id},
    {"skewed", "", write_skewed_product_id},
    {"outliers", "", write_latency_with_outliers},
    {"timestamps", "", write_even_timestamp},
};

static const sample_kind *find_kind(const char *name) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(kinds[i].name, name) == 0)
            return &kinds[i];
    return NULL;
}

// Returns 0 for anything but a positive number.
static int64_t parse_megabytes(const char *text) {
    char *end;
    long long count = strtoll(text, &end, 10);
    return *end == '\0' && count > 0 && count <= INT32_MAX ? count * 1000000 : 0;
}

int main(int argc, char **argv) {
    const sample_kind *kind = argc == 3 ? find_kind(argv[1]) : NULL;
    int64_t remaining = kind ? parse_megabytes(argv[2]) : 0;
    if (remaining == 0) {
        fputs("usage: generate-sample log|csv|json|sorted|skewed|outliers|timestamps MEGABYTES\n",
              stderr);
        return EXIT_FAILURE;
    }

    shop state = {.random = {1}, .milliseconds = 1735689600000, .serial = 1000000};
    fputs(kind->heading, stdout);
    while (remaining > 0 && !ferror(stdout))
        remaining -= kind->print_record(stdout, &state);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("generate-sample");
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
