// Counts the keywords in all the files of a command, and prints the sums.
#include "cmd/reports/internal.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cmd/messages/json.h"
#include "cmd/messages/message.h"
#include "cmd/messages/progress.h"
#include "cmd/messages/stats.h"
#include "cmd/reports/count/keywords.h"
#include "util/clock.h"

static void print_counts(const word_list *list, const uint64_t *counts, bool json) {
    for (const keyword *next = list->keywords; next < list->keywords + list->count; next++) {
        char word[KEYWORD_SIZE_MAX + 1] = "";
        memcpy(word, list->table.text + next->at, next->size);
        if (json) {
            json_object line = json_begin(stdout);
            json_text(&line, "keyword", word);
            json_integer(&line, "count", counts[next->cell]);
            json_end(&line);
        } else {
            message_put_escaped(stdout, word);
            printf(": %" PRIu64 "\n", counts[next->cell]);
        }
    }
}

static void add_batch(void *tally, const batch *decoded) {
    word_tally_add(tally, &decoded->words);
}

// A file that fails adds nothing. `sums` has room for one file's counts after its own. Returns how
// many files were counted.
static size_t count_files(pipeline *engine, const options *given, const word_table *table,
                          uint64_t *sums) {
    size_t counted = 0;
    for (size_t i = 0; i < given->file_count; i++) {
        word_tally tally = word_tally_start(table, sums + table->cell_count);
        if (!reports_read(engine, given->files[i], given,
                          (job){.inspect = add_batch, .inspector = &tally}))
            continue;
        word_tally_finish(&tally);
        for (uint32_t cell = 0; cell < table->cell_count; cell++)
            sums[cell] += tally.counts[cell];
        counted++;
    }
    return counted;
}

bool count_words(const options *given) {
    // The pipeline's threads are never joined, so what they were given must outlive them.
    static word_list list;
    if (!keywords_load(&list, given->keyword_list, given->fold))
        return false;
    double started = clock_seconds();
    pipeline_config config = reports_config(given);
    config.what.keywords = &list.table;
    pipeline *engine;
    failure opening = context_open_pipeline(given->context, &config, &engine);
    if (opening.code)
        return reports_fail(given, NULL, opening);
    uint64_t *sums = calloc((size_t)2 * list.table.cell_count, sizeof *sums);
    if (!sums)
        return message_errno(given->keyword_list);
    progress_start(given);
    size_t counted = count_files(engine, given, &list.table, sums);
    progress_stop();
    if (counted > 0 || given->file_count == 0)
        print_counts(&list, sums, given->json);
    free(sums);
    stats_report(given, clock_seconds() - started);
    return counted == given->file_count;
}
