// Runs the report that the command line asks for, and gives it the library's options and its input.
#include "cmd/reports/reports.h"

#include "cmd/messages/findings.h"
#include "cmd/messages/message.h"
#include "cmd/reports/internal.h"

pipeline_config reports_config(const options *given) {
    return settings_complete(context_settings(given->context), mode_looks_inside(given->mode));
}

bool reports_fail(const options *given, const char *name, failure what) {
    explanation words = explain(what, settings_adjustable(context_settings(given->context), false));
    return message_failure(name, words.cause.text, words.remedy);
}

source reports_source(const input_file *input) {
    gcz_input from = input_for_job(input);
    return from.kind == GCZ_MEMORY ? source_from_memory(from.bytes, from.size)
                                   : source_from_fd(from.fd);
}

bool reports_read(pipeline *engine, const char *path, const options *given, job work) {
    input_file input;
    if (!input_open(&input, path, given))
        return false;
    source from = reports_source(&input);
    work.from = &from;
    work.passes = given->force ? PASS_FOREIGN : PASS_PLAIN;
    work.hint = context_hint(given->context, input.name);
    pipeline_run(engine, &work);
    source_release(&from);
    input_close(&input);
    if (work.result.code)
        return reports_fail(given, input.name, work.result);
    if (work.lacks_end_mark)
        findings_report_no_end_mark(input.name);
    return true;
}

static bool options_go_together(const options *given) {
    settings asked = *context_settings(given->context);
    bool is_benchmark = given->mode == MODE_BENCHMARK;
    if (is_benchmark && (given->reference || settings_want_window(&asked)))
        return message_error(given->reference ? "--patch-from" : "--long",
                             "-b times blocks by themselves; leave it out, or use --stats");
    asked.pipeline.flush_timeout_ms = 0; // -b reads no pipe
    refusal why;
    if ((is_benchmark && !settings_suit_format(&asked, &why)) || !settings_suit_codec(&asked, &why))
        return options_report_refusal(given, why.option, why.text);
    return true;
}

bool reports_run(const options *given) {
    if (given->mode <= MODE_LIST_DEVICES && !options_go_together(given))
        return false;
    switch (given->mode) {
    case MODE_LIST:
        return list_files(given);
    case MODE_ANALYZE:
        return analyze_files(given);
    case MODE_COUNT_WORDS:
        return count_words(given);
    case MODE_BENCHMARK:
        return benchmark_files(given);
    case MODE_LIST_DEVICES:
        list_devices(given);
        return true;
    case MODE_SHORT_HELP:
        help_print_short();
        return true;
    case MODE_LONG_HELP:
        help_print_long();
        return true;
    default:
        help_print_version();
        return true;
    }
}
