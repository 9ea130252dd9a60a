// Reads what a file holds, be it plain or compressed, for the modes that look inside data.
#pragma once

#include "cmd/options/options.h"

// Sends the content to `to` and counts it into `tally`; either may be NULL. It returns when that is
// done, with false after a message.
bool content_read(pipeline *line, const char *path, const options *given, sink *to,
                  word_tally *tally);

// Warns if the job, which succeeded, read a BGZF file that stops between two blocks.
void content_check_end(const job *finished, const char *name);
