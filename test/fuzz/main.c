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

enum {
    TARGETS_MAX = CODEC_COUNT + FORMAT_COUNT + 3,
};

// Each format has a target, and so has each codec that compresses blocks of .gcz archives.
static size_t list_targets(target targets[TARGETS_MAX]) {
    size_t count = 0;
    targets[count++] = (target){"container", fuzz_container, FORMAT_GCZ};
    FOR_EACH_CODEC (id) {
        if (codecs[id].in_gcz && id != CODEC_STORED)
            targets[count++] = (target){codecs[id].name, fuzz_decoder, id};
    }
    for (format_id id = 0; id < FORMAT_COUNT; id++)
        if (id != FORMAT_GCZ)
            targets[count++] = (target){formats[id].name, fuzz_foreign_format, id};
    targets[count++] = (target){"words", fuzz_words, 0};
    targets[count++] = (target){"round-trip", fuzz_round_trip, 0};
    targets[count++] = (target){"library", fuzz_library, 0};
    return count;
}

static target find_target(void) {
    target targets[TARGETS_MAX];
    size_t count = list_targets(targets);
    const char *name = getenv("FUZZ_TARGET");
    for (size_t i = 0; name && i < count; i++)
        if (strcmp(targets[i].name, name) == 0)
            return targets[i];
    fputs("Set FUZZ_TARGET to one of:", stderr);
    for (size_t i = 0; i < count; i++)
        fprintf(stderr, " %s", targets[i].name);
    fputc('\n', stderr);
    _Exit(EXIT_FAILURE);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static target chosen;
    if (!chosen.run)
        chosen = find_target();
    chosen.run((fuzz_bytes){bytes, size}, chosen.variant);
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
