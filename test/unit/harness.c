// Runs the tests whose names contain any of the arguments, or all of them, and prints TAP.
#include "test/unit/harness.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/cpu.h"

typedef enum {
    PASSED,
    FAILED,
    SKIPPED,
} outcome;

static test *tests;
static jmp_buf end_of_test;
static char message[1024], context[256];

static bool comes_before(const test *a, const test *b) {
    int order = strcmp(a->file, b->file);
    return order ? order < 0 : a->line <= b->line;
}

void test_register(test *entry) {
    test **link = &tests;
    while (*link && comes_before(*link, entry))
        link = &(*link)->next;
    entry->next = *link;
    *link = entry;
}

void test_fail(const char *file, int line, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    snprintf(message, sizeof message, "%s:%d: %s", file, line, text);
    longjmp(end_of_test, FAILED);
}

void test_skip(const char *reason) {
    snprintf(message, sizeof message, "%s", reason);
    longjmp(end_of_test, SKIPPED);
}

void test_skip_if_sanitized(void) {
    if (getenv("GCZ_SANITIZER"))
        SKIP("under a sanitizer: other tests take the same paths");
}

void test_context(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
}

static void clean_up(void) {
    test_free_all();
    context[0] = '\0';
    cpu_limit_tier(CPU_AVX512);
}

static outcome run(const test *entry) {
    switch (setjmp(end_of_test)) {
    case FAILED:
        return FAILED;
    case SKIPPED:
        return SKIPPED;
    default:
        entry->run();
        return PASSED;
    }
}

static void report(unsigned number, const test *entry, outcome result) {
    printf("%s %u %s", result == FAILED ? "not ok" : "ok", number, entry->name);
    if (result == SKIPPED)
        printf(" # skip %s", message);
    if (result == FAILED)
        printf("\n# %s", message);
    if (result == FAILED && context[0])
        printf("\n# case: %s", context);
    putchar('\n');
}

static bool is_chosen(const test *entry, char **filters) {
    for (char **filter = filters; *filter; filter++)
        if (strstr(entry->name, *filter))
            return true;
    return !*filters;
}

int main(int argc, char **argv) {
    (void)argc;
    setvbuf(stdout, NULL, _IOLBF, 0); // so that a crash shows how far the run came
    unsigned count = 0, number = 0;
    for (const test *entry = tests; entry; entry = entry->next)
        count += is_chosen(entry, argv + 1);
    if (count == 0) {
        puts("Bail out! No test has such a name.");
        return EXIT_FAILURE;
    }
    printf("1..%u\n", count);
    bool failed = false;
    for (const test *entry = tests; entry; entry = entry->next) {
        if (!is_chosen(entry, argv + 1))
            continue;
        outcome result = run(entry);
        report(++number, entry, result);
        failed |= result == FAILED;
        clean_up();
    }
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
