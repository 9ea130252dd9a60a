// --stats: sizes, devices, and where the time went.
#pragma once

#include "cmd/options/options.h"

// Returns the compression ratio, or 0 if `packed_bytes` is 0.
double stats_ratio(uint64_t plain_bytes, uint64_t packed_bytes);

// Warns of a GPU that failed midway, and prints what --stats asks for. Both go to standard error,
// since standard output may carry the data.
void stats_report(const options *given, double seconds);
