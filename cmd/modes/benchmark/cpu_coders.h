// gcz's codecs, zlib and the counting of keywords, each measured on one core.
#pragma once

#include "cmd/modes/benchmark/one_core.h"
#include "codecs/batch.h"

// The codec alone, without the checksum.
failure measure_codec_on_one_core(const task *what, const sample *file, figures *measured);

failure measure_zlib_on_one_core(int level, const sample *file, figures *measured);

// In bytes a second. `what` has the keywords.
failure measure_counting_on_one_core(const task *what, const sample *file, double *speed);
