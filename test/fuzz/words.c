// Any list of keywords is refused or counted as a naive counter does, wherever the text is cut.
#include "test/fuzz/fuzz.h"
#include "test/unit/words_engine.h"

static void check_counts(const word_list *list, fuzz_bytes text, size_t run_size) {
    const word_table *table = &list->table;
    word_counts run = {.counts = test_alloc(table->cell_count * sizeof *run.counts)};
    word_tally tally = word_tally_start(table, test_alloc(table->cell_count * sizeof(uint64_t)));
    for (size_t at = 0; at < text.size; at += run_size) {
        size_t size = MIN(run_size, text.size - at);
        words_count(table, fuzz_with_slack(text.bytes + at, size), (uint32_t)size, &run);
        word_tally_add(&tally, &run);
    }
    word_tally_finish(&tally);
    const uint64_t *expected = count_naively(list, text.bytes, text.size);
    for (size_t i = 0; i < list->count; i++)
        CHECK_EQUAL(tally.counts[list->keywords[i].cell], expected[i]);
}

// The input is a tier, whether to fold, and two bytes each for the sizes of a stretch and of the
// list. The rest is the text, which starts with the list, so that it has words to find.
void fuzz_words(fuzz_bytes input, unsigned variant) {
    (void)variant;
    fuzz_take_tier(&input);
    bool fold = fuzz_take(&input, 1) % 2;
    size_t run_size = 1 + fuzz_take(&input, 2), list_size = fuzz_take(&input, 2);
    list_size = MIN(list_size, input.size);
    const uint8_t *lines = memcpy(test_alloc(list_size), input.bytes, list_size);
    word_list list;
    list_verdict verdict = word_list_parse(&list, lines, list_size, fold);
    if (verdict.fault == LIST_OK) {
        check_counts(&list, input, run_size);
        word_list_free(&list);
    } else if (verdict.fault >= LIST_TOO_MANY) {
        CHECK(verdict.line >= 1 && verdict.word >= lines);
        CHECK(verdict.word + verdict.word_size <= lines + list_size);
    } else {
        CHECK(verdict.fault != LIST_NO_MEMORY);
    }
}
