// CRC-32C (Castagnoli), as in iSCSI and Snappy's framing.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "util/portable.h"

#define CRC32C_POLYNOMIAL 0x82F63B78U // reflected: bit 31 is x^0

BEGIN_C_API

// Returns the CRC of the earlier bytes followed by `data`. `crc` is that of the earlier bytes, or
// 0.
uint32_t crc32c(uint32_t crc, const void *data, size_t size);

END_C_API
