// Reads a list of keywords from its text, and builds their hash table.
#pragma once

#include "codecs/words/table.h"

enum {
    KEYWORDS_MAX = 100000
};

typedef struct {
    uint32_t at, size; // of its bytes, in `table.text`
    uint32_t cell;     // its place in the hash table
} keyword;

typedef struct {
    keyword *keywords; // without repeats, in the order in which they first appear
    uint32_t count;
    word_table table;
} word_list;

typedef enum {
    LIST_OK,
    LIST_NO_MEMORY,
    LIST_EMPTY,
    LIST_UTF16,
    LIST_UTF32,
    // The faults below belong to one line, which list_verdict names.
    LIST_TOO_MANY,
    LIST_NOT_TEXT,
    LIST_LONG_KEYWORD,
    LIST_SPACE_IN_KEYWORD,
    LIST_NOT_LETTERS, // with --fold, a keyword has a byte that is no letter
} list_fault;

typedef struct {
    list_fault fault;
    size_t line;         // counted from 1
    const uint8_t *word; // what that line holds, within the caller's text
    size_t word_size;
} list_verdict;

// The text has a keyword on each line. After a fault there is nothing to free.
list_verdict word_list_parse(word_list *list, const uint8_t *text, size_t size, bool fold);
void word_list_free(word_list *list);

// For word_list_parse(): builds `table` from the keywords, which must all differ. Returns false if
// memory runs out.
bool word_list_build_table(word_list *list);
