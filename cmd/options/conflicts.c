// Refuses options that do not go together.
#include "cmd/options/internal.h"

#include "cmd/messages/message.h"

bool options_suit_mode(const options *parsed) {
    bool decodes = parsed->mode == MODE_DECOMPRESS || parsed->mode == MODE_TEST;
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
    refusal why;
    return decodes || settings_suit_codec(context_settings(parsed->context), &why) ||
           option_report(parsed, &why);
}

bool options_suit_format(const options *parsed) {
    if (parsed->mode != MODE_COMPRESS && parsed->mode != MODE_BENCHMARK)
        return true;
    settings given = *context_settings(parsed->context);
    const char *reference = given.pipeline.reference_path;
    if (parsed->mode == MODE_BENCHMARK && (reference || settings_want_window(&given)))
        return message_error(reference ? "--patch-from" : "--long",
                             "-b times blocks by themselves; leave it out, or use --stats");
    if (parsed->mode == MODE_BENCHMARK)
        given.pipeline.flush_timeout_ms = 0; // it reads no pipe
    refusal why;
    return settings_suit_format(&given, &why) || option_report(parsed, &why);
}
