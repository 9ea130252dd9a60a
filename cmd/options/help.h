// Prints the texts of -h, --help and -V.
#pragma once

void help_print_short(void);
void help_print_long(void);
void help_print_version(void);
