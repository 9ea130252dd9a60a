// What the command's reports see of the library beyond gcz.h. They look at blocks, codecs and
// devices, which are no part of the public face. Compressing, restoring and testing never use this.
#pragma once

#include "codecs/codec.h"

// The benchmarks that are written in CUDA need only the codecs, and the rest is not C++.
#ifndef __cplusplus
#include "codecs/batch.h"
#include "codecs/choose/choose.h"
#include "codecs/choose/detect.h"
#include "codecs/choose/snippets.h"
#include "codecs/filters/format.h"
#include "codecs/numeric/format.h"
#include "codecs/numeric/numeric.h"
#include "codecs/words/list.h"
#include "cuda/gpu.h"
#include "lib/api/explain.h"
#include "lib/api/settings.h"
#include "lib/api/types.h"
#include "lib/formats/gcz/frame.h"
#include "lib/gcz.h"
#include "lib/pipeline/pipeline.h"

const settings *context_settings(const gcz_context *context);

// The format to assume for a file of this name, which may be NULL.
format_hint context_hint(const gcz_context *context, const char *name);

// Opens a decoding pipeline for the caller's own jobs, which then count in gcz_get_stats(). The
// context must have done no other work.
failure context_open_pipeline(gcz_context *context, const pipeline_config *config,
                              pipeline **opened);
#endif
