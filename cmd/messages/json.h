// Writes JSON objects, one to a line.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    FILE *to;
    bool has_members;
} json_object;

json_object json_begin(FILE *to);
void json_end(json_object *object);

// Bytes that are not UTF-8 become U+FFFD, so that every parser accepts the line.
void json_text(json_object *object, const char *key, const char *value);
void json_texts(json_object *object, const char *key, const char *const *values, size_t count);
void json_integer(json_object *object, const char *key, uint64_t value);
void json_integers(json_object *object, const char *key, const uint64_t *values, size_t count);
// An infinity or a NaN becomes null.
void json_number(json_object *object, const char *key, double value);
void json_bool(json_object *object, const char *key, bool value);

// These write a member that is an array of objects.
json_object json_begin_list(json_object *object, const char *key);
void json_end_list(json_object *list);
json_object json_begin_item(json_object *list);
void json_end_item(json_object *item);
