/* Between CSV (RFC 4180) and a JSON array of rows, each an array of strings. Pure functions. */
#pragma once

#include <stdio.h>

#include "base/text.h"

/* Writes text as a field that a spreadsheet neither changes nor runs. */
void csv_write_field(FILE *out, const char *text);

/*
 * To be freed, or absent if the text is no such array. A null is an empty field, and a string in an
 * array of its own is no text but a value, such as ["19.90"].
 */
Text csv_from_json(Text text, bool is_start_of_file);

typedef struct CsvError
{
    size_t row;            /* from 1, as a spreadsheet numbers them */
    const char *objection; /* the rest of a sentence that starts with the row */
} CsvError;

/*
 * Reads a file in the charset of its Content-Type, or else in UTF-8. Spaces around an unquoted
 * field are dropped, and empty rows are kept. The result is to be freed, or NULL with the error.
 */
char *csv_to_json(Text bytes, Text content_type, CsvError *error);
