// What a unit test is written with.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/portable.h"

typedef struct test {
    const char *name, *file;
    int line;
    void (*run)(void);
    struct test *next;
} test;

// Defines a test and registers it. Tests run in the order of their files and lines.
#define TEST(name)                                                                                 \
    static void test_##name(void);                                                                 \
    __attribute__((constructor)) static void register_##name(void) {                               \
        static test entry = {#name, __FILE__, __LINE__, test_##name, NULL};                        \
        test_register(&entry);                                                                     \
    }                                                                                              \
    static void test_##name(void)

// Each of these ends the test, from any depth of calls on the test's own thread.
#define FAIL(...) test_fail(__FILE__, __LINE__, __VA_ARGS__)
#define SKIP(reason) test_skip(reason)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s is false", #condition))
#define CHECK_EQUAL(actual, expected)                                                              \
    test_check_equal(__FILE__, __LINE__, #actual, (uint64_t)(actual), (uint64_t)(expected))
#define CHECK_BYTES(actual, expected, size)                                                        \
    test_check_bytes(__FILE__, __LINE__, #actual, actual, expected, size)

// Ends a slow test under a sanitizer, if other tests take the same paths through the code.
void test_skip_if_sanitized(void);

// Names the case at hand, to be printed if the test fails.
__attribute__((format(printf, 1, 2))) void test_context(const char *format, ...);

// Zeroed memory that lasts until the test ends. A sanitizer sees its exact bounds.
void *test_alloc(size_t size);
void test_free_all(void); // for whatever runs the tests

// For the macros.
void test_register(test *entry);
__attribute__((format(printf, 3, 4))) _Noreturn void test_fail(const char *file, int line,
                                                               const char *format, ...);
_Noreturn void test_skip(const char *reason);
void test_check_equal(const char *file, int line, const char *what, uint64_t actual,
                      uint64_t expected);
void test_check_bytes(const char *file, int line, const char *what, const void *actual,
                      const void *expected, size_t size);
