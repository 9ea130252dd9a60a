// A context's options, errors and pipelines.
#include "lib/api/context.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/pipeline/process.h"

const char *gcz_version(void) {
    return GCZ_VERSION;
}

const char *gcz_suffix(size_t index, const char **format) {
    for (format_id id = 0; id < FORMAT_COUNT; id++) {
        for (size_t i = 0; i < SUFFIXES_MAX && formats[id].suffixes[i]; i++) {
            if (index-- > 0)
                continue;
            if (format)
                *format = formats[id].name;
            return formats[id].suffixes[i];
        }
    }
    return NULL;
}

// Statuses.

const char *gcz_status_text(gcz_status status) {
    switch (status) {
    case GCZ_OK:
        return "no error";
    case GCZ_NEEDS_INPUT:
        return "the stream needs more input";
    case GCZ_NEEDS_OUTPUT:
        return "the stream needs more room for output";
    case GCZ_BAD_OPTION:
        return "bad option";
    case GCZ_BAD_CALL:
        return "wrong argument, or call out of turn";
    case GCZ_OUTPUT_FULL:
        return "the output does not fit";
    case GCZ_CANCELLED:
        return "cancelled";
    case GCZ_NOT_ARCHIVE:
        return "not in a format that gcz reads";
    case GCZ_UNSUPPORTED:
        return "not supported by this gcz or by the format";
    case GCZ_TRUNCATED:
        return "truncated";
    case GCZ_CORRUPT:
        return "corrupt";
    case GCZ_BAD_REFERENCE:
        return "missing or wrong reference file";
    case GCZ_INPUT_CHANGED:
        return "the input changed while it was read";
    case GCZ_NOT_VERIFIED:
        return "verification failed";
    case GCZ_READ_FAILED:
        return "cannot read";
    case GCZ_WRITE_FAILED:
        return "cannot write";
    case GCZ_NO_MEMORY:
        return "out of memory or threads";
    case GCZ_NO_GPU:
        return "no usable GPU";
    case GCZ_GPU_FAILED:
        return "the GPU failed";
    case GCZ_FOREIGN:
        return "in another tool's format";
    }
    return "unknown status";
}

// There is no default, so that the compiler asks for a place for each new status.
static gcz_status status_of(failure result) {
    switch (result.code) {
    case STATUS_OK:
        break;
    case STATUS_EMPTY:
    case STATUS_NOT_ARCHIVE:
    case STATUS_UNNAMED_FORMAT:
    case STATUS_LOST_START:
        return GCZ_NOT_ARCHIVE;
    case STATUS_FOREIGN:
        return GCZ_FOREIGN;
    case STATUS_WINDOW_TOO_LARGE:
        return result.needed ? GCZ_NO_MEMORY : GCZ_UNSUPPORTED;
    case STATUS_NEWER:
    case STATUS_NEEDS_DICTIONARY:
    case STATUS_TOO_LARGE:
    case STATUS_TOO_MANY_FRAMES:
        return GCZ_UNSUPPORTED;
    case STATUS_SHRANK:
    case STATUS_CHANGED:
        return GCZ_INPUT_CHANGED;
    case STATUS_NEEDS_REFERENCE:
    case STATUS_WRONG_REFERENCE:
    case STATUS_REFERENCE_CHANGED:
    case STATUS_REFERENCE_UNREADABLE:
        return GCZ_BAD_REFERENCE;
    case STATUS_TRUNCATED:
        return GCZ_TRUNCATED;
    case STATUS_TRAILING_GARBAGE:
    case STATUS_BAD_HEADER:
    case STATUS_BAD_LENGTH:
    case STATUS_RESERVED_CHUNK:
    case STATUS_MISPLACED:
    case STATUS_BAD_PAYLOAD:
    case STATUS_BAD_CHECKSUM:
        return GCZ_CORRUPT;
    case STATUS_NOT_VERIFIED:
        return GCZ_NOT_VERIFIED;
    case STATUS_CANCELLED:
        return GCZ_CANCELLED;
    case STATUS_OUTPUT_FULL:
        return GCZ_OUTPUT_FULL;
    case STATUS_READ_FAILED:
        return GCZ_READ_FAILED;
    case STATUS_WRITE_FAILED:
        return GCZ_WRITE_FAILED;
    case STATUS_WINDOW_NOT_HELD:
    case STATUS_INPUT_NOT_HELD:
    case STATUS_CANNOT_HOLD:
    case STATUS_NO_RESOURCES:
    case STATUS_MEMORY_LIMIT:
        return GCZ_NO_MEMORY;
    case STATUS_GPU_NOT_BUILT:
    case STATUS_GPU_NO_DRIVER:
    case STATUS_GPU_OLD_DRIVER:
    case STATUS_GPU_NO_DEVICE:
    case STATUS_GPU_UNSUPPORTED:
    case STATUS_GPU_FULL:
        return GCZ_NO_GPU;
    case STATUS_GPU_FAILED:
        return GCZ_GPU_FAILED;
    }
    return GCZ_OK;
}

const char *gcz_error(const gcz_context *context) {
    return context->error;
}

const char *gcz_remedy(const gcz_context *context) {
    return context->remedy;
}

// A GPU that does not start fails every job, and GCZ_NO_GPU lets a caller say that only once.
gcz_status context_job_status(const gcz_context *context, failure result) {
    if (result.code && pipeline_gpu_was_refused(context_pipeline(context)))
        return GCZ_NO_GPU;
    gcz_status code = status_of(result);
    return code == GCZ_NO_GPU ? GCZ_GPU_FAILED : code;
}

explanation context_explain(const gcz_context *context, failure result) {
    if (!result.code)
        return (explanation){0};
    return explain(result, settings_adjustable(&context->given, context->action == GCZ_COMPRESS));
}

// The next call tries the GPU again, since its memory may be free by then.
static gcz_status report_as(gcz_context *context, gcz_status code, failure result) {
    explanation words = context_explain(context, result);
    memcpy(context->error, words.cause.text, strlen(words.cause.text) + 1);
    context->remedy = words.remedy;
    if (context->current && (code == GCZ_NO_GPU || code == GCZ_GPU_FAILED))
        context->current->is_stale = true;
    return code;
}

gcz_status context_report(gcz_context *context, failure result) {
    return report_as(context, status_of(result), result);
}

gcz_status context_report_awaited(gcz_context *context) {
    return report_as(context, context->awaited.code, context->awaited.result);
}

// The text quotes the caller's value, and must stay one line.
gcz_status context_refuse(gcz_context *context) {
    const refusal *why = &context->refused;
    char *to = stpcpy(stpcpy(context->error, why->option ? why->option : "unknown option"), ": ");
    const char *last = context->error + sizeof context->error - sizeof "\\x00";
    for (const char *at = why->text; *at && to <= last; at++) {
        if ((unsigned char)*at >= ' ')
            *to++ = *at;
        else if (*at == '\n' || *at == '\t')
            to = stpcpy(to, *at == '\n' ? "\\n" : "\\t");
        else
            to += snprintf(to, sizeof "\\x00", "\\x%02x", (unsigned char)*at);
    }
    *to = '\0';
    context->remedy = NULL;
    return GCZ_BAD_OPTION;
}

gcz_status context_misuse(gcz_context *context, const char *reason) {
    snprintf(context->error, sizeof context->error, "%s", reason);
    context->remedy = NULL;
    return GCZ_BAD_CALL;
}

// Contexts and their options.

gcz_context *gcz_create(void) {
    gcz_context *context = calloc(1, sizeof *context);
    if (!context || !process_follow_forks()) {
        free(context);
        return NULL;
    }
    settings_parse(&context->given, context->values, &context->refused);
    context->generation = process_generation();
    pthread_mutex_init(&context->pipelines_lock, NULL);
    pthread_mutex_init(&context->sinks_lock, NULL);
    return context;
}

// The parent's threads may have held any lock at the fork, so nothing of theirs can even be freed.
void context_check_process(gcz_context *context) {
    if (context->generation == process_generation())
        return;
    context->generation = process_generation();
    memset(context->kept, 0, sizeof context->kept);
    pthread_mutex_init(&context->pipelines_lock, NULL);
    pthread_mutex_init(&context->sinks_lock, NULL);
    context->current = NULL;
    context->sinks = NULL;
    context->stream = NULL;
    context->has_open_frame = false;
    context->parts = (part_chain){0};
}

void gcz_free(gcz_context *context) {
    if (!context)
        return;
    context_check_process(context);
    stream_abandon(context);
    if (context->current)
        pipeline_watch(context->current->engine, NULL, NULL);
    for (size_t i = 0; i < COUNT_OF(context->kept); i++)
        pipeline_close(context->kept[i].engine);
    for (size_t i = 0; i < SETTINGS_MAX; i++)
        free(context->values[i]);
    pthread_mutex_destroy(&context->sinks_lock);
    pthread_mutex_destroy(&context->pipelines_lock);
    free(context);
}

static bool is_same_value(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

// Unfinished jobs may use the old value, so they end first.
gcz_status gcz_set(gcz_context *context, const char *name, const char *value) {
    context_check_process(context);
    size_t index;
    if (!settings_find(name ? name : "", &index, &context->refused))
        return context_refuse(context);
    char *old = context->values[index];
    if (is_same_value(old, value))
        return context_report(context, (failure){0});
    if (context->has_open_frame || context->stream)
        return context_misuse(context, "options cannot change in the middle of a frame or stream");
    char *copy = value ? strdup(value) : NULL;
    if (value && !copy)
        return context_report(context, NO_RESOURCES);
    settings parsed;
    context->values[index] = copy;
    if (!settings_parse(&parsed, context->values, &context->refused)) {
        context->values[index] = old;
        free(copy);
        return context_refuse(context);
    }
    gcz_wait(context);
    free(old);
    context->given = parsed;
    for (size_t i = 0; i < COUNT_OF(context->kept); i++)
        context->kept[i].is_stale = true;
    return context_report(context, (failure){0});
}

void gcz_watch(gcz_context *context, gcz_watcher *watcher, void *user) {
    context->watcher = watcher;
    context->watcher_user = user;
}

gcz_status context_check_options(gcz_context *context) {
    bool suit = settings_suit_format(&context->given, &context->refused) &&
                settings_suit_codec(&context->given, &context->refused);
    return suit ? GCZ_OK : context_refuse(context);
}

// Pipelines.

static void make_current(gcz_context *context, kept_pipeline *kept) {
    pthread_mutex_lock(&context->pipelines_lock);
    context->current = kept;
    pthread_mutex_unlock(&context->pipelines_lock);
}

static void replace_engine(gcz_context *context, kept_pipeline *kept, pipeline *engine) {
    pipeline *old = kept->engine;
    pthread_mutex_lock(&context->pipelines_lock);
    if (old)
        stats_add(&context->closed, old);
    kept->engine = engine;
    pthread_mutex_unlock(&context->pipelines_lock);
    pipeline_close(old);
}

static gcz_status reopen(gcz_context *context, kept_pipeline *kept, gcz_action action,
                         int gpu_index) {
    replace_engine(context, kept, NULL);
    kept->gpu_index = gpu_index;
    kept->is_stale = false;
    if (action == GCZ_COMPRESS && context_check_options(context))
        return GCZ_BAD_OPTION;
    pipeline_config config = settings_complete(&context->given, action != GCZ_COMPRESS);
    config.what.only_checks = action == GCZ_TEST;
    config.reads_first = true;
    if (gpu_index != ON_HOST && config.device != DEVICE_CPU) {
        config.device = DEVICE_GPU;
        config.gpu_index = gpu_index;
    }
    pipeline *engine;
    failure opening = pipeline_open(&engine, &config);
    replace_engine(context, kept, engine);
    return context_report(context, opening);
}

gcz_status context_select(gcz_context *context, gcz_action action, int gpu_index) {
    if (action < GCZ_COMPRESS || action > GCZ_TEST)
        return context_misuse(context, "no such action");
    stream_abandon(context);
    kept_pipeline *kept = &context->kept[2 * (action - GCZ_COMPRESS) + (gpu_index != ON_HOST)];
    bool is_usable = kept->engine && !kept->is_stale && kept->gpu_index == gpu_index;
    if (kept != context->current || !is_usable) {
        gcz_wait(context);
        make_current(context, NULL);
        context->action = action;
        gcz_status result = is_usable ? GCZ_OK : reopen(context, kept, action, gpu_index);
        if (result)
            return result;
        make_current(context, kept);
    }
    pipeline_watch(kept->engine, context->watcher, context->watcher_user);
    pipeline_resume(kept->engine);
    return GCZ_OK;
}

gcz_status gcz_prepare(gcz_context *context, gcz_action action, size_t jobs, int waits) {
    context_check_process(context);
    gcz_status selection = context_select(context, action, ON_HOST);
    if (selection)
        return selection;
    if (jobs > 0)
        pipeline_expect_jobs(context->current->engine, jobs);
    failure result = pipeline_start_worker(context->current->engine);
    if (result.code || !waits)
        return context_report(context, result);
    result = pipeline_await_gpu(context->current->engine);
    return report_as(context, result.code ? GCZ_NO_GPU : GCZ_OK, result);
}

// A stream's job ends only through gcz_stream(), and no other is unfinished beside it.
void gcz_wait(gcz_context *context) {
    context_check_process(context);
    if (!context->current || context->stream)
        return;
    pipeline_watch(context->current->engine, context->watcher, context->watcher_user);
    pipeline_drain(context->current->engine);
}

// For the command's reports.

const settings *context_settings(const gcz_context *context) {
    return &context->given;
}

format_hint context_hint(const gcz_context *context, const char *name) {
    const settings *given = &context->given;
    return given->format_given ? (format_hint){given->pipeline.format, HINT_OPTION}
                               : format_hint_in_name(name ? name : "");
}

failure context_open_pipeline(gcz_context *context, const pipeline_config *config,
                              pipeline **opened) {
    TRY(pipeline_open(opened, config));
    kept_pipeline *kept = &context->kept[0];
    kept->is_stale = true; // it suits no job of gcz.h
    replace_engine(context, kept, *opened);
    make_current(context, kept);
    return (failure){0};
}
