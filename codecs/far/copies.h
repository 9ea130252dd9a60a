// Far repeats stand above the codecs. A linked block is a list of copies, which repeat earlier
// bytes, and its residue: the other bytes, joined, which the codecs get. gcz(5) has the format.
//
// Distances count back through the frame's content, and on into the reference file before it.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "util/portable.h"
#include "util/status.h"

#define WINDOW_MIN (UINT64_C(1) << 10)
#define WINDOW_MAX (UINT64_C(1) << 40)

typedef struct {
    uint32_t at, size; // in the block
    uint64_t distance;
} far_copy;

// Where a block stands, and so what its copies may repeat.
typedef struct {
    uint64_t offset; // in its frame's content
    uint32_t size;
    uint64_t window, reference_size; // either may be 0
} far_place;

// What a batch has beside its blocks, if it stands for a linked block or has copies.
typedef struct {
    uint32_t plain_size; // of the linked block, whose residue the batch holds; or 0
    uint32_t crc;        // of those plain bytes
    uint32_t copy_count;
    uint32_t list_size, list_crc;
    // Encoding: an allocation of `list_size` bytes. It has the packed list of a linked block. For a
    // format that codes copies as matches, it has them as they are, and the batch keeps their
    // bytes.
    void *list;
} far_link;

static inline size_t far_copy_limit(size_t plain_size) {
    return DIVIDE_UP(plain_size, 32);
}

BEGIN_C_API

// Sets the link's count and list. Returns false if memory runs out.
bool far_pack_list(const far_copy *copies, uint32_t count, uint64_t reference_size, far_link *link);

// Checks every rule of the list, which is followed by CODEC_READ_SLACK. `copies` may overlap it.
status far_unpack_list(const uint8_t *list, const far_link *link, far_place place,
                       uint32_t residue_size, far_copy *copies);

// Moves the residue to the start of the block, and returns its size.
uint32_t far_gather_residue(uint8_t *plain, uint32_t size, const far_copy *copies, uint32_t count);

// Moves it back. The bytes of the copies are then still to be filled.
void far_spread_residue(uint8_t *plain, uint32_t size, uint32_t residue_size,
                        const far_copy *copies, uint32_t count);

END_C_API
