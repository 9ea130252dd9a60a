// Compresses, decompresses or tests all the files of a call, through one pipeline.
#include "cmd/coder.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "cmd/devices.h"
#include "cmd/file.h"
#include "cmd/message.h"
#include "cmd/stats.h"
#include "cmd/suffix.h"
#include "util/clock.h"
#include "util/size.h"

typedef struct {
    const options *given;
    pipeline *line;
    output_file *joint_output; // for all inputs, or NULL
    bool archive_name_pending; // an unfinished output is named as an archive is
    atomic_bool failed;
} coder;

typedef struct {
    job work; // first, so that finish_file() gets from it to the rest
    coder *owner;
    input_file input;
    output_file *output; // own_output, the joint one, or NULL
    output_file own_output;
    char *derived_name;
} file_job;

static void note_sizes(const file_job *file) {
    if (!file->output) {
        message_note(file->input.name, "intact");
        return;
    }
    uint64_t in = file->work.bytes_in, out = file->work.bytes_out;
    bool compressed = file->owner->given->mode == MODE_COMPRESS;
    message_note(file->input.name, "%s -> %s, ratio %.3f, in %s", size_format(in).text,
                 size_format(out).text, compressed ? stats_ratio(in, out) : stats_ratio(out, in),
                 file->output->name);
}

static bool conclude(file_job *file) {
    failure result = file->work.result;
    bool has_own_output = file->output == &file->own_output;
    if (result.code != STATUS_OK) {
        if (has_own_output)
            output_discard(file->output);
        bool blame_output = result.code == STATUS_WRITE_FAILED;
        return message_failure(blame_output ? file->output->name : file->input.name, result);
    }
    if (has_own_output && !output_commit(file->output, &file->input))
        return false;
    note_sizes(file);
    return file->owner->given->mode != MODE_COMPRESS || input_kept_its_size(&file->input);
}

static void free_file(file_job *file) {
    input_close(&file->input);
    free(file->derived_name);
    free(file);
}

static void finish_file(job *finished) {
    file_job *file = (file_job *)finished;
    if (!conclude(file))
        file->owner->failed = true;
    free_file(file);
}

static bool choose_output(file_job *file) {
    const options *given = file->owner->given;
    if (given->mode == MODE_TEST)
        return true;
    if (file->owner->joint_output) {
        file->output = file->owner->joint_output;
        return output_differs_from(file->output, &file->input);
    }
    const char *path = given->output;
    if (!path && !file->input.is_stdin) {
        const char *name = file->input.name;
        path = file->derived_name =
            given->mode == MODE_COMPRESS ? suffix_add(name) : suffix_remove(name);
        if (!path)
            return false;
        file->owner->archive_name_pending |= suffix_matches(path);
    }
    file->output = &file->own_output;
    return output_open(file->output, path, &file->input, given);
}

static void submit(file_job *file) {
    pipeline *line = file->owner->line;
    bool is_stdin = file->input.is_stdin;
    bool to_stdout = file->output && file->output->kind == OUTPUT_INHERITED;
    file->work = (job){
        .from = &file->input.bytes,
        .to = file->output ? &file->output->bytes : NULL,
        .pass_through = to_stdout && file->owner->given->force,
        .done = finish_file,
    };
    pipeline_submit(line, &file->work);
    if (is_stdin) // another "-" must start where this one ends
        pipeline_drain(line);
}

// In `gcz x x.gcz`, the second input is the first output.
static void await_if_being_written(coder *run, const char *path) {
    if (run->archive_name_pending && suffix_matches(path)) {
        pipeline_drain(run->line);
        run->archive_name_pending = false;
    }
}

static bool start_file(coder *run, const char *path) {
    await_if_being_written(run, path);
    file_job *file = calloc(1, sizeof *file);
    if (!file)
        return message_errno(path);
    file->owner = run;
    if (!input_open(&file->input, path, run->given)) {
        free(file);
        return false;
    }
    if (!choose_output(file)) {
        free_file(file);
        return false;
    }
    submit(file);
    return true;
}

static bool open_joint_output(coder *run, output_file *output) {
    const options *given = run->given;
    bool joins = given->to_stdout || (given->output && given->file_count > 1);
    if (given->mode == MODE_TEST || !joins)
        return true;
    if (given->output && !given->force)
        return message_error(given->output, "would join several inputs; use -f or -c for that");
    run->joint_output = output;
    return output_open(output, given->output, NULL, given);
}

static bool close_joint_output(coder *run) {
    if (run->joint_output && run->failed)
        output_discard(run->joint_output);
    else if (run->joint_output)
        return output_commit(run->joint_output, NULL);
    return !run->failed;
}

bool coder_run(const options *given) {
    double started = clock_seconds();
    coder run = {.given = given};
    output_file joint_output;
    failure opening = pipeline_open(&run.line, &given->pipeline);
    if (opening.code != STATUS_OK)
        return message_failure(NULL, opening);
    if (!open_joint_output(&run, &joint_output))
        return false;
    for (size_t i = 0; i < given->file_count; i++)
        if (!start_file(&run, given->files[i]))
            run.failed = true;
    pipeline_stats totals = pipeline_drain(run.line);
    bool succeeded = close_joint_output(&run);
    if (totals.gpu_failure.code != STATUS_OK)
        message_warning(devices_gpu_name(given->pipeline.gpu_index).text, "%s; the CPU took over",
                        message_words(totals.gpu_failure).text);
    if (given->stats)
        stats_print(&totals, clock_seconds() - started, given);
    return succeeded;
}
