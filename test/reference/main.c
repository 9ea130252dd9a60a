// Decodes standard input to standard output. Exits with 1 if it is corrupt, and 2 if it is newer.
// An argument names the reference file of a patch.
#include <stdlib.h>

#include "test/reference/reference.h"

enum {
    EXIT_SYSTEM_ERROR = 3,
};

static _Noreturn void fail(const char *what) {
    perror(what);
    exit(EXIT_SYSTEM_ERROR);
}

static uint8_t *read_all(FILE *from, size_t *size) {
    if (!from)
        fail("gcz-reference");
    uint8_t *bytes = NULL;
    *size = 0;
    for (size_t capacity = 65536;; capacity *= 2) {
        uint8_t *grown = realloc(bytes, capacity);
        if (!grown)
            fail("gcz-reference");
        bytes = grown;
        *size += fread(bytes + *size, 1, capacity - *size, from);
        if (ferror(from))
            fail("gcz-reference: cannot read");
        if (feof(from))
            return bytes;
    }
}

int main(int argc, char **argv) {
    size_t size = 0;
    uint8_t *patched = argc > 1 ? read_all(fopen(argv[1], "rb"), &size) : NULL;
    reference_set_file(patched, size);
    uint8_t *archive = read_all(stdin, &size);
    reference_verdict verdict = reference_decode_archive(archive, size, stdout);
    free(archive);
    free(patched);
    if (fflush(stdout) != 0 || ferror(stdout))
        fail("gcz-reference: standard output");
    if (verdict.outcome != REFERENCE_VALID)
        fprintf(stderr, "gcz-reference: %s: %s\n",
                verdict.outcome == REFERENCE_NEWER ? "newer" : "corrupt", verdict.reason);
    return (int)verdict.outcome;
}
