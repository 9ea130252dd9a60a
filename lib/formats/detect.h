// Finds the format of an input.
#pragma once

#include "lib/formats/formats.h"

// Sets `*format`, and readies the reader for it. After a failure `*format` is the hint's.
// It consumes nothing if it succeeds, or if the reader takes plain input or recovers.
failure detect_format(chunk_reader *reader, format_hint hint, format_id *format);
