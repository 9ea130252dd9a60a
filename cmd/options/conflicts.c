// Refuses options that do not go with the mode. The library checks its own against each other.
#include "cmd/options/internal.h"

#include "cmd/messages/message.h"

bool options_suit_mode(const options *parsed) {
    bool decodes = mode_restores(parsed->mode);
    bool codes = decodes || parsed->mode == MODE_COMPRESS;
    if (parsed->json && codes && !parsed->stats)
        return message_error(
            "--json",
            "needs a report: add -l, -b, --analyze, --count-words, --stats or --list-devices");
    if (parsed->has_range && !codes)
        return message_error("--range", "works only with -z, -d or -t");
    if (parsed->recover && !decodes)
        return message_error("--recover", "works only with -d or -t");
    if (parsed->output && !codes)
        return message_error("-o", "a report goes to standard output; redirect it with >");
    if (parsed->fold && !parsed->keyword_list)
        return message_error("--fold", "works only with --count-words");
    // The last mode usually wins. But a user who adds -d after --count-words wants to count inside
    // an archive, and not to have files written.
    if (parsed->keyword_list && parsed->mode != MODE_COUNT_WORDS && parsed->mode != MODE_BENCHMARK)
        return message_error("--count-words",
                             "reads archives by itself; leave out the mode after it");
    return true;
}
