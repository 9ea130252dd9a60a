// Finds the hints of a section's symbols on the CPU, for the encoder and the decoder. Each function
// returns the end of the hints, and may overwrite up to 64 bytes after it.
#pragma once

#include "codecs/lzans/format.h"
#include "codecs/lzss/decode.h"

// For the runs, the lengths or the offsets.
uint8_t *lzans_hint_by_tokens(uint8_t *hints, lzss_cursor tokens, lzss_stream stream);

// For the literals of some sequences, and for those that are left after a section's last one.
uint8_t *lzans_hint_runs(uint8_t *hints, const lzss_sequences *list);
uint8_t *lzans_hint_last_run(uint8_t *hints, const lzss_section *section);
