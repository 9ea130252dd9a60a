// Compresses, decompresses or tests all the files of a call, through one pipeline.
#pragma once

#include "cmd/options/options.h"

// True if every file succeeded. The pipeline's threads live on, so end with _exit().
bool coder_run(const options *given);
