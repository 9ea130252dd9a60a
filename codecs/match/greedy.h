// A shortcut for the least effort, whose parse is greedy, on processors with AVX2.
#pragma once

#include "codecs/match/segment.h"

// Takes the same matches as the general loop would, for as long as they are of the common kinds.
// The segment must have a match already.
void greedy_take_matches(segment *part);
