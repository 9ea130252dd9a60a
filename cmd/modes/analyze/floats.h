// Tells floating-point numbers by their exponents.
#pragma once

#include "cmd/modes/analyze/guess.h"

// Sets the type, the size and the lead if the block holds floats.
bool floats_recognise(excerpt_block block, content_guess *guess);
