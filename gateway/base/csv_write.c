/*
 * Quotes CSV fields.  An apostrophe goes before any text that a spreadsheet would take for a
 * formula, or would turn into a number or a date.  Text that itself starts with an apostrophe
 * gets one too, so a program recovers any field by removing one leading apostrophe.
 *
 * A spreadsheet that splits at semicolons or tabs, as in much of Europe, sees our quotes in the
 * middle of a cell and ignores them.  So what follows such a break is guarded like a field's start.
 */
#include "base/csv.h"

#include <ctype.h>
#include <jansson.h>

#include "base/log.h"

#define SPREADSHEET_DIGITS 15
#define DIGITS "0123456789"
#define BREAKS ";\t\r\n"

static bool
needs_guard(const char *text)
{
    /* East Asian spreadsheets accept the full-width signs as well. */
    static const char *const signs[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};

    if (text[0] == '\'')
        return true;
    text += strspn(text, " \"");
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (strncmp(text, signs[i], strlen(signs[i])) == 0)
            return true;
    return false;
}

/* Whether a number or a date may have this word in it. A month may be cut short. */
static bool
is_numeric_word(const char *word, size_t length, bool follows_digit)
{
    static const char *const words[] = {
        "january", "february",  "march",   "april",    "may",      "june", "july",
        "august",  "september", "october", "november", "december", "am",   "pm",
        "年",      "月",        "日",      "€",        "£",        "¥",    "￥"};

    for (size_t i = 0; i < lengthof(words); i++)
        if (strncasecmp(words[i], word, length) == 0 && (length >= 3 || !words[i][length]))
            return true;
    return follows_digit && length == 1 && tolower(*word) == 'e';
}

/* Such as 007, 1.10, 12e3, 1/2, (5) and MAR1. */
static bool
would_be_converted(const char *text)
{
    size_t digits = strspn(text, DIGITS);

    if (text[digits] == '\0')
        return digits > SPREADSHEET_DIGITS || (digits > 1 && text[0] == '0');
    for (const char *at = text, *end; *at; at = end + (end == at))
    {
        for (end = at; isalpha((unsigned char) *end) || *end & 0x80;)
            end++;
        if (end > at && !is_numeric_word(at, end - at, at > text && strchr(DIGITS ".", at[-1])))
            return false;
    }
    return strpbrk(text, DIGITS) != NULL;
}

/* Where the comma is the decimal mark, 12.500 would be read as 12500. */
static void
write_value(FILE *out, const char *value)
{
    const char *point = strchr(value, '.');
    bool is_kept = strlen(value) <= SPREADSHEET_DIGITS && !(point && strlen(point + 1) == 3);

    if (is_kept && value[strspn(value, "-." DIGITS)] == '\0')
        fputs(value, out);
    else
        csv_write_field(out, value);
}

void
csv_write_field(FILE *out, const char *text)
{
    bool marked = needs_guard(text) || would_be_converted(text);
    bool quoted = marked || strpbrk(text, "\"," BREAKS) != NULL;

    if (quoted)
        putc_unlocked('"', out);
    if (marked)
        putc_unlocked('\'', out);
    for (; *text != '\0'; text++)
    {
        if (*text == '"')
            putc_unlocked('"', out);
        putc_unlocked(*text, out);
        if (strchr(BREAKS, *text) != NULL && needs_guard(text + 1))
            putc_unlocked('\'', out);
    }
    if (quoted)
        putc_unlocked('"', out);
}

static void
write_row(FILE *out, const json_t *row)
{
    for (size_t i = 0; i < json_array_size(row); i++)
    {
        const json_t *cell = json_array_get(row, i);
        const char *value = json_string_value(json_array_get(cell, 0));

        if (i > 0)
            putc_unlocked(',', out);
        if (value)
            write_value(out, value);
        else if (json_is_string(cell))
            csv_write_field(out, json_string_value(cell));
    }
    fputs("\r\n", out);
}

Text
csv_from_json(Text text, bool is_start_of_file)
{
    json_t *rows = json_loadb(text.base, text.len, 0, NULL);
    char *csv = NULL;
    size_t size = 0;
    FILE *out = json_is_array(rows) ? open_memstream(&csv, &size) : NULL;

    if (out)
    {
        /* Spreadsheets take a file without the mark to be in the local code page. */
        if (is_start_of_file)
            fputs(BYTE_ORDER_MARK, out);
        for (size_t i = 0; i < json_array_size(rows); i++)
            write_row(out, json_array_get(rows, i));
        if (ferror(out) || fclose(out) != 0)
            log_fatal("out of memory");
    }
    json_decref(rows);
    return (Text){csv, size};
}
