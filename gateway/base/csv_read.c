/* The reader of every upload: bytes to text with iconv, and text to cells with libcsv. */
#include "base/csv.h"

#include <csv.h>
#include <iconv.h>

#include "base/json_values.h"
#include "base/log.h"

#define SEPARATORS "\t;|,"
#define NOT_TEXT                                                                                   \
    "is not text in the file's charset, which is UTF-8 unless the request names another, as in "   \
    "\"Content-Type: text/csv; charset=windows-1252\"."

typedef struct Table
{
    json_t *rows;
    json_t *row; /* the one being read */
    bool follows_return;
    CsvError *error; /* the first */
} Table;

static void
refuse(Table *table, const char *objection)
{
    if (!table->error->objection)
        *table->error = (CsvError){json_array_size(table->rows) + 1, objection};
}

static void
on_field(void *text, size_t length, void *context)
{
    Table *table = context;

    if (json_array_append_new(table->row, json_stringn(text, length)) != 0 || strlen(text) < length)
        refuse(table, NOT_TEXT);
}

/* libcsv reports a carriage return and the line feed after it as the ends of two rows. */
static void
on_row_end(int end, void *context)
{
    Table *table = context;

    if (json_array_size(table->row) > 0 || end != '\n' || !table->follows_return)
    {
        json_array_append_new(table->rows, table->row);
        table->row = json_array();
    }
    table->follows_return = end == '\r';
}

static size_t
count_rows_with(Text csv, char separator)
{
    size_t rows = 0;
    bool is_quoted = false;
    bool is_counted = false;

    for (const char *c = csv.base; c < csv.base + csv.len; c++)
        if ((is_quoted ^= *c == '"'))
            continue;
        else if (*c == '\r' || *c == '\n')
            is_counted = false;
        else if (*c == separator && !is_counted)
            rows += is_counted = true;
    return rows;
}

/* CSV has no place for it but Excel's first line. Every row of a table has it, unlike any other. */
static char
take_separator(Text *csv)
{
    char separator = SEPARATORS[0];

    if (csv->len > strlen("sep=") && text_skip_nocase(csv, TEXT("sep=")))
        return csv->base[0];
    for (const char *other = &SEPARATORS[1]; *other; other++)
        if (count_rows_with(*csv, *other) > count_rows_with(*csv, separator))
            separator = *other;
    return separator;
}

static int
is_space(unsigned char c)
{
    return c == ' ';
}

static void
read_cells(Table *table, Text csv, bool is_whole)
{
    struct csv_parser parser;

    text_skip_nocase(&csv, TEXT(BYTE_ORDER_MARK));
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL | CSV_APPEND_NULL);
    csv_set_delim(&parser, take_separator(&csv));
    csv_set_space_func(&parser, is_space);
    if (csv_parse(&parser, csv.base, csv.len, on_field, on_row_end, table) != csv.len)
        refuse(table, "has a stray double quote. Put the cell in quotes, and double those inside.");
    else if (!is_whole)
        refuse(table, NOT_TEXT);
    else if (csv_fini(&parser, on_field, on_row_end, table) != 0)
        refuse(table, "has a double quote that is never closed.");
    csv_free(&parser);
}

/* The name ends at any slash, after which iconv would take an order to ignore errors. */
static iconv_t
open_charset(Text content_type)
{
    char name[41] = "UTF-8";
    char parameter[64];

    while (content_type.base)
    {
        Text value = text_trim(text_split(&content_type, ';'));

        if (!text_skip_nocase(&value, TEXT("charset=")))
            continue;
        text_skip_nocase(&value, TEXT("\""));
        snprintf(parameter, sizeof parameter, "%.*s", (int) value.len, value.base);
        sscanf(parameter, "%40[^\"/]", name);
    }
    return iconv_open("UTF-8", name);
}

char *
csv_to_json(Text bytes, Text content_type, CsvError *error)
{
    Table table = {.rows = json_array(), .row = json_array(), .error = error};
    iconv_t charset = open_charset(content_type);
    size_t room = 4 * bytes.len;
    char *text = malloc(room + 1);
    char *end = text;
    char *json;

    if (!text)
        log_fatal("out of memory");
    *error = (CsvError){0};
    if ((intptr_t) charset == -1)
        refuse(&table, "cannot be read, since the request names an unknown charset.");
    else
    {
        iconv(charset, (char **) &bytes.base, &bytes.len, &end, &room);
        iconv(charset, NULL, NULL, &end, &room); /* a last letter may be waiting for its accent */
        iconv_close(charset);
        read_cells(&table, (Text){text, end - text}, bytes.len == 0);
    }
    json = error->objection ? NULL : json_to_text(table.rows);
    free(text);
    json_decref(table.row);
    json_decref(table.rows);
    return json;
}
