// Reads a list of keywords, however an editor has saved it.
#include "codecs/words/list.h"

#include <stdlib.h>

#include "util/crc32c.h"

enum {
    SEEN_SIZE = 1 << 18
};

_Static_assert(SEEN_SIZE > 2 * KEYWORDS_MAX, "the set of keywords seen stays sparse");

typedef struct {
    const uint8_t *start, *end;
} substring;

typedef struct {
    word_list *list;
    uint8_t *text;
    uint32_t *seen; // a hash set of the keywords' numbers, from 1
} collector;

static size_t size_of(substring bytes) {
    return (size_t)(bytes.end - bytes.start);
}

static bool starts_with(substring bytes, const char *prefix, size_t size) {
    return size_of(bytes) >= size && memcmp(bytes.start, prefix, size) == 0;
}

// UTF-16 without a byte order mark shows in the zero bytes of its first ASCII characters.
static list_fault check_encoding(substring text) {
    if (starts_with(text, "\xFF\xFE\0\0", 4) || starts_with(text, "\0\0\xFE\xFF", 4))
        return LIST_UTF32;
    if (starts_with(text, "\xFF\xFE", 2) || starts_with(text, "\xFE\xFF", 2))
        return LIST_UTF16;
    const uint8_t *first = text.start;
    bool alternates = size_of(text) >= 4 && !first[0] != !first[1] && !first[0] == !first[2] &&
                      !first[1] == !first[3];
    return alternates ? LIST_UTF16 : LIST_OK;
}

// A line ends with LF, CRLF or CR.
static substring take_line(substring *rest) {
    substring line = {rest->start, rest->start};
    while (line.end < rest->end && *line.end != '\n' && *line.end != '\r')
        line.end++;
    rest->start = line.end;
    rest->start += starts_with(*rest, "\r", 1);
    rest->start += starts_with(*rest, "\n", 1);
    return line;
}

// Any line may have a byte order mark, since lists get concatenated.
static substring trim(substring line) {
    if (starts_with(line, "\xEF\xBB\xBF", 3))
        line.start += 3;
    while (line.start < line.end && is_white_space(*line.start))
        line.start++;
    while (line.start < line.end && is_white_space(line.end[-1]))
        line.end--;
    return line;
}

static bool is_all_letters(substring word, bool fold) {
    while (word.start < word.end && is_letter(*word.start, fold))
        word.start++;
    return word.start == word.end;
}

static list_fault check_keyword(substring word, bool fold) {
    if (memchr(word.start, 0, size_of(word)))
        return LIST_NOT_TEXT;
    if (!is_all_letters(word, false))
        return LIST_SPACE_IN_KEYWORD;
    if (size_of(word) > KEYWORD_SIZE_MAX)
        return LIST_LONG_KEYWORD;
    return is_all_letters(word, fold) ? LIST_OK : LIST_NOT_LETTERS;
}

// The entry that has these bytes, or the empty one where they belong.
static uint32_t *seen_entry(const collector *into, const uint8_t *bytes, uint32_t size) {
    for (uint32_t place = crc32c(0, bytes, size);; place++) {
        uint32_t *entry = &into->seen[place % SEEN_SIZE];
        if (*entry == 0)
            return entry;
        const keyword *earlier = &into->list->keywords[*entry - 1];
        if (earlier->size == size && memcmp(into->text + earlier->at, bytes, size) == 0)
            return entry;
    }
}

static list_fault add_keyword(const collector *into, substring word) {
    word_list *list = into->list;
    word_table *table = &list->table;
    list_fault fault = check_keyword(word, table->fold);
    if (fault)
        return fault;
    keyword added = {.at = table->text_size, .size = (uint32_t)size_of(word)};
    for (uint32_t i = 0; i < added.size; i++)
        into->text[added.at + i] = (uint8_t)(word.start[i] | case_bits(table->fold));
    uint32_t *entry = seen_entry(into, into->text + added.at, added.size);
    if (*entry)
        return LIST_OK;
    if (list->count == KEYWORDS_MAX)
        return LIST_TOO_MANY;
    list->keywords[list->count++] = added;
    *entry = list->count;
    table->text_size += added.size;
    table->longest = MAX(table->longest, added.size);
    return LIST_OK;
}

static list_verdict collect(const collector *into, substring rest) {
    list_fault fault = check_encoding(rest);
    if (fault)
        return (list_verdict){.fault = fault};
    for (size_t line = 1; rest.start < rest.end; line++) {
        substring word = trim(take_line(&rest));
        fault = word.start < word.end ? add_keyword(into, word) : LIST_OK;
        if (fault)
            return (list_verdict){fault, line, word.start, size_of(word)};
    }
    if (into->list->count == 0)
        return (list_verdict){.fault = LIST_EMPTY};
    return (list_verdict){.fault = word_list_build_table(into->list) ? LIST_OK : LIST_NO_MEMORY};
}

list_verdict word_list_parse(word_list *list, const uint8_t *text, size_t size, bool fold) {
    collector into = {list, malloc(size + 1), calloc(SEEN_SIZE, sizeof *into.seen)};
    *list = (word_list){.keywords = calloc(KEYWORDS_MAX, sizeof(keyword)),
                        .table = {.text = into.text, .fold = fold}};
    list_verdict verdict = {.fault = LIST_NO_MEMORY};
    if (into.text && into.seen && list->keywords)
        verdict = collect(&into, (substring){text, text + size});
    free(into.seen);
    if (verdict.fault)
        word_list_free(list);
    return verdict;
}

void word_list_free(word_list *list) {
    free(list->keywords);
    free((void *)list->table.keys);
    free((void *)list->table.pilots);
    free((void *)list->table.text);
    *list = (word_list){0};
}
