// -b: the ratio and speed of each codec on each device, beside zlib's.
#pragma once

#include "cmd/options/options.h"

// Returns true if every file was measured. After a bad file the rest are still done.
bool benchmark_files(const options *chosen);
