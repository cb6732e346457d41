/* A field of the export reads back as the text it was made from, and starts no formula. */
#include "base/csv.h"

#include "fuzz.h"

/* Rewrites the field in place, as a spreadsheet reads it. */
static void
unquote(char *field)
{
    const char *in = field + 1;

    for (; in[0] != '"' || in[1] == '"'; in++)
    {
        assert(*in);
        in += *in == '"';
        *field++ = *in;
    }
    assert(in[1] == '\0');
    *field = '\0';
}

/* A cell may start after any break. Checks each, and takes away its guarding apostrophe. */
static void
unguard(char *field)
{
    bool at_start = true;

    for (const char *in = field; *in; in++)
    {
        if (at_start)
        {
            assert(strspn(in + strspn(in, " \""), "=+-@") == 0);
            in += *in == '\'';
        }
        at_start = strchr(";\t\r\n", *in) != NULL;
        *field++ = *in;
    }
    *field = '\0';
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *) data, size);
    char *field = calloc(3 * size + sizeof("\"'\""), 1);
    FILE *out = fmemopen(field, 3 * size + sizeof("\"'\""), "w");

    csv_write_field(out, text);
    fclose(out);
    free(csv_to_json((Text){(const char *) data, size}, NO_TEXT, &(CsvError){0}));
    if (*field == '"')
        unquote(field);
    else
        assert(!strpbrk(field, "\",\r\n"));
    unguard(field);
    assert(strcmp(field, text) == 0);
    free(field);
    free(text);
    return 0;
}
