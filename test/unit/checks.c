// The part of the harness that the fuzzer shares: comparisons, and memory that lasts for one test.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "test/unit/harness.h"

typedef struct allocation {
    void *memory;
    struct allocation *next;
} allocation;

static allocation *allocations;

void test_check_equal(const char *file, int line, const char *what, uint64_t actual,
                      uint64_t expected) {
    if (actual != expected)
        test_fail(file, line, "%s is %" PRIu64 ", not %" PRIu64, what, actual, expected);
}

void test_check_bytes(const char *file, int line, const char *what, const void *actual,
                      const void *expected, size_t size) {
    if (size == 0 || memcmp(actual, expected, size) == 0)
        return;
    const uint8_t *got = actual, *wanted = expected;
    size_t at = 0;
    while (got[at] == wanted[at])
        at++;
    test_fail(file, line, "byte %zu of %zu in %s is 0x%02x, not 0x%02x", at, size, what, got[at],
              wanted[at]);
}

void *test_alloc(size_t size) {
    allocation *entry = malloc(sizeof *entry);
    CHECK(entry);
    *entry = (allocation){calloc(MAX(size, 1), 1), allocations};
    allocations = entry;
    CHECK(entry->memory);
    return entry->memory;
}

void test_free_all(void) {
    while (allocations) {
        allocation *entry = allocations;
        allocations = entry->next;
        free(entry->memory);
        free(entry);
    }
}
