// Gives libFuzzer's inputs to the target that $FUZZ_TARGET names, and makes a failed check a crash.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/formats/formats.h"
#include "test/fuzz/fuzz.h"

typedef struct {
    const char *name;
    fuzz_target *run;
    unsigned variant;
} target;

// seeds.py has a row for each.
static const target targets[] = {
    {"container", fuzz_container, FORMAT_GCZ},
    {"snappy", fuzz_decoder, CODEC_SNAPPY},
    {"lzss", fuzz_decoder, CODEC_LZSS},
    {"fl", fuzz_decoder, CODEC_FL},
    {"pafl", fuzz_decoder, CODEC_PAFL},
    {"filtered", fuzz_decoder, CODEC_FILTERED},
    {"gzip", fuzz_foreign_format, FORMAT_GZIP},
    {"sz", fuzz_foreign_format, FORMAT_SZ},
    {"snappy-raw", fuzz_foreign_format, FORMAT_SNAPPY_RAW},
    {"snappy-hadoop", fuzz_foreign_format, FORMAT_SNAPPY_HADOOP},
    {"snappy-java", fuzz_foreign_format, FORMAT_SNAPPY_JAVA},
    {"words", fuzz_words, 0},
    {"round-trip", fuzz_round_trip, 0},
};

static const target *find_target(void) {
    const char *name = getenv("FUZZ_TARGET");
    for (size_t i = 0; name && i < COUNT_OF(targets); i++)
        if (strcmp(targets[i].name, name) == 0)
            return &targets[i];
    fputs("Set FUZZ_TARGET to one of:", stderr);
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        fprintf(stderr, " %s", targets[i].name);
    fputc('\n', stderr);
    _Exit(EXIT_FAILURE);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static const target *chosen;
    if (!chosen)
        chosen = find_target();
    chosen->run((fuzz_bytes){bytes, size}, chosen->variant);
    test_free_all();
    return 0;
}

void test_fail(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "FAILED: %s:%d: ", file, line);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}
