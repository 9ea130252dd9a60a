// The reference: the file of --patch-from, which counts as history before every input.
#pragma once

#include "codecs/far/index.h"
#include "lib/formats/links.h"
#include "lib/pipeline/pipeline.h"

enum {
    CHECKED_PAGE = 4 << 10, // history that is read a second time is checked in pages of this size
};

// It starts as zeros, which stand for no reference.
typedef struct {
    bool is_open, is_read;
    struct stat opened_as;
    source file;
    reference_id id; // its checksum is known once it is read
    // For encoding.
    far_index index;
    uint32_t *page_checks;
} reference;

uint64_t page_hash(const uint8_t *page, size_t size, uint64_t number);

// Whether it is open, and the path still names the same, unchanged file.
bool reference_is_current(const reference *self, const char *path);

// Closes the old one, if any.
failure reference_open(reference *self, const char *path);
void reference_close(reference *self);

// What reference_read() takes for encoding.
size_t reference_index_memory(const reference *self, unsigned threads);

// Reads the whole file on up to so many threads, unless that has been done. It is cancelled with
// the pipeline's jobs.
failure reference_read(reference *self, bool for_encoding, unsigned threads, pipeline *caller);

// These two are for any thread.
failure reference_get(const reference *self, uint64_t position, uint8_t *bytes, size_t size);
failure reference_check_unchanged(const reference *self);
