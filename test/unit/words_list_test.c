// Reading a list of keywords, and building its table.
#include <stdio.h>

#include "test/unit/words_engine.h"

#define TEXT(literal) literal, sizeof(literal) - 1

static void check_keywords(const char *text, size_t size, bool fold, const char *expected) {
    const word_list *list = parse_keywords(text, size, fold);
    char *joined = test_alloc(size + 2), *end = joined;
    for (const keyword *word = list->keywords; word < list->keywords + list->count; word++)
        end += sprintf(end, "%.*s,", (int)word->size, (const char *)list->table.text + word->at);
    CHECK_EQUAL(strlen(joined), strlen(expected));
    CHECK_BYTES(joined, expected, strlen(expected));
}

static void check_fault(const char *text, size_t size, bool fold, list_fault fault, size_t line) {
    word_list list;
    test_context("the list that starts with '%.*s'", (int)MIN(size, 20), text);
    list_verdict verdict = word_list_parse(&list, (const uint8_t *)text, size, fold);
    CHECK_EQUAL(verdict.fault, fault);
    CHECK_EQUAL(verdict.line, line);
}

TEST(words_lists_are_the_same_however_they_are_saved) {
    check_keywords(TEXT("to\nbe\nor\n"), false, "to,be,or,");
    check_keywords(TEXT("to\r\nbe\ror"), false, "to,be,or,");
    check_keywords(TEXT("\xEF\xBB\xBFto\n\xEF\xBB\xBF be\nor"), false, "to,be,or,");
    check_keywords(TEXT("\n \t\n  to \nbe\t\r\n\r\nor\nto\nbe\n\n"), false, "to,be,or,");
}

TEST(words_lists_fold_only_when_asked) {
    check_keywords(TEXT("To\nBE\nto"), false, "To,BE,to,");
    check_keywords(TEXT("To\nBE\nto"), true, "to,be,");
}

TEST(words_lists_name_the_line_that_is_wrong) {
    check_fault(TEXT(""), false, LIST_EMPTY, 0);
    check_fault(TEXT("\xEF\xBB\xBF \r\n\n"), false, LIST_EMPTY, 0);
    check_fault(TEXT("\xFF\xFEt\0o\0"), false, LIST_UTF16, 0);
    check_fault(TEXT("\xFE\xFF\0t\0o"), false, LIST_UTF16, 0);
    check_fault(TEXT("t\0o\0"), false, LIST_UTF16, 0);
    check_fault(TEXT("\0t\0o"), false, LIST_UTF16, 0);
    check_fault(TEXT("\xFF\xFE\0\0t\0\0\0"), false, LIST_UTF32, 0);
    check_fault(TEXT("to\nb\0e"), false, LIST_NOT_TEXT, 2);
    check_fault(TEXT("to\r\n\r\nnew york\r\n"), false, LIST_SPACE_IN_KEYWORD, 3);
    check_fault(TEXT("to\rdon't"), true, LIST_NOT_LETTERS, 2);
    char *letters = memset(test_alloc(KEYWORD_SIZE_MAX + 1), 'x', KEYWORD_SIZE_MAX + 1);
    check_fault(letters, KEYWORD_SIZE_MAX + 1, false, LIST_LONG_KEYWORD, 1);
}

TEST(words_lists_hold_so_many_keywords_and_any_repeats) {
    char *text = test_alloc(MIB(1)), *end = text;
    for (unsigned i = 0; i < KEYWORDS_MAX; i++)
        end += sprintf(end, "%u\n", i);
    end += sprintf(end, "7\n");
    CHECK_EQUAL(parse_keywords(text, (size_t)(end - text), false)->count, KEYWORDS_MAX);
    end += sprintf(end, "more\n");
    check_fault(text, (size_t)(end - text), false, LIST_TOO_MANY, KEYWORDS_MAX + 2);
}

// Serial numbers differ only in a few places, which is the hard case for a hash.
TEST(words_tables_part_keywords_that_are_nearly_alike) {
    static const size_t shapes[][4] = {{8, 5, 6, 7},    {15, 12, 13, 14}, {15, 7, 11, 14},
                                       {15, 6, 10, 14}, {16, 7, 11, 15},  {40, 23, 31, 39}};
    const size_t letters = 26, count = letters * letters * letters;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        size_t line = shapes[i][0] + 1;
        char *text = memset(test_alloc(count * line), 'x', count * line);
        for (size_t number = 0; number < count; number++) {
            for (size_t place = 1, rest = number; place < 4; place++, rest /= letters)
                text[number * line + shapes[i][place]] = (char)('a' + rest % letters);
            text[number * line + line - 1] = '\n';
        }
        const word_list *list = parse_keywords(text, count * line, false);
        test_block whole = {.plain = (const uint8_t *)text, .plain_size = count * line};
        const uint64_t *counts = count_on_engine(engine_cpu(), list, &whole, 1);
        CHECK_EQUAL(list->count, count);
        for (size_t number = 0; number < count; number++)
            CHECK_EQUAL(counts[number], 1);
    }
}
