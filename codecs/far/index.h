// The table that remembers where each anchor was last seen.
#pragma once

#include <stdbool.h>

#include "codecs/far/anchors.h"

// The hash assigns each anchor to a shard of the table. Threads may work on different ones at once.
#define FAR_SHARDS 4U

typedef struct {
    uint64_t *entries;
    unsigned bucket_log; // of the part that is in use, which grows with the input; 0 if none is
} far_shard;

// Its contents depend only on the anchors that were added, and on their order.
typedef struct {
    far_shard shards[FAR_SHARDS];
    uint64_t reach; // older anchors are forgotten
    unsigned largest_log;
    unsigned least_rank; // of the anchors that it takes
} far_index;

// These two only plan the table. A window's prefers recent anchors, and a reference's takes them
// evenly from the whole file.
far_index far_index_for_window(uint64_t window);
far_index far_index_for_reference(uint64_t size);

size_t far_index_memory(const far_index *index);
bool far_index_open(far_index *index); // it may be open already
void far_index_clear(far_index *index, unsigned shard);
void far_index_close(far_index *index);

// Sets the distances of the shard's anchors, and adds them. Their block starts at `start`, and the
// table grows to suit `end` bytes of input.
void far_index_add(far_index *index, unsigned shard, uint64_t start, uint64_t end,
                   far_anchor *anchors, uint32_t count);

// For a reference: the position of an anchor with this hash, or 0. Any thread may ask.
uint64_t far_index_find(const far_index *index, uint64_t hash);
