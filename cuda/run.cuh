// The batches that a lane works on at once.
#pragma once

#include "codecs/batch.h"

// Either all of them are plain, or none is.
struct Run {
    batch *const *first, *const *last;

    batch *const *begin() const {
        return first;
    }
    batch *const *end() const {
        return last;
    }
    size_t size() const {
        return static_cast<size_t>(last - first);
    }
};
