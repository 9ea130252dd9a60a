// The checksum of a zstd frame: the low half of its content's XXH64.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef XXH64_state_t zstd_checksum;

void zstd_checksum_begin(zstd_checksum *self);
void zstd_checksum_add(zstd_checksum *self, const uint8_t *plain, size_t size);
uint32_t zstd_checksum_value(const zstd_checksum *self);

// All three at once.
uint32_t zstd_checksum_of(const uint8_t *plain, size_t size);
