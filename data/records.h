// The records of an imaginary web shop: its access log, its orders and its events.
#pragma once

#include <stdio.h>

#include "data/random.h"

// What carries over from one record to the next.
typedef struct {
    random_source random;
    uint64_t milliseconds; // since the epoch
    uint32_t serial;
} shop;

#define ORDER_COLUMNS "order,time,customer,city,country,product,quantity,price,state\n"

// Each prints one line, and returns what fprintf() does.
int print_log_line(FILE *out, shop *state);
int print_csv_order(FILE *out, shop *state);
int print_json_event(FILE *out, shop *state);
