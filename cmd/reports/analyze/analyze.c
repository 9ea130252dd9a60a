// --analyze: samples each file's content, and reports what the sample shows.
#include "cmd/reports/internal.h"

#include <string.h>

#include "cmd/messages/message.h"
#include "cmd/messages/progress.h"
#include "cmd/messages/stats.h"
#include "cmd/reports/analyze/analysis.h"
#include "util/clock.h"

static bool analyze_file(pipeline *line, const char *path, const options *given, excerpt *taken) {
    encode_params params = reports_config(given).what.params;
    sink to = excerpt_start(taken);
    if (!reports_read(line, path, given, (job){.to = &to}))
        return false;
    excerpt_finish(taken);

    analysis found = {.name = strcmp(path, "-") == 0 ? STDIN_NAME : path, .taken = taken};
    found.entropy = statistics_entropy(taken->bytes, taken->size);
    if (!summarize_content(taken, params, found.entropy, &found.content))
        return message_errno(found.name);
    statistics_count_widths(taken, &found.content.values, &found.widths);
    if (!advise(taken, &found.content, &params, &found.codecs))
        return message_errno(found.name);
    message_status(""); // the meter may share the terminal
    (given->json ? analysis_print_json : analysis_print_text)(&found);
    return true;
}

bool analyze_files(const options *given) {
    double started = clock_seconds();
    pipeline *line;
    pipeline_config config = reports_config(given);
    failure opening = context_open_pipeline(given->context, &config, &line);
    if (opening.code)
        return reports_fail(given, NULL, opening);
    excerpt taken;
    if (!excerpt_open(&taken, config.what.block_size))
        return message_errno(NULL);
    progress_start(given);
    bool succeeded = true;
    for (size_t i = 0; i < given->file_count && !ferror(stdout); i++)
        succeeded &= analyze_file(line, given->files[i], given, &taken);
    progress_stop();
    excerpt_close(&taken);
    stats_report(given, clock_seconds() - started);
    return succeeded;
}
