// The two forms of zstd output: one frame, or a frame for each block and a seek table.
#pragma once

#include "lib/formats/framer.h"

extern const output_form zstd_frame_form, zstd_seekable_form;
