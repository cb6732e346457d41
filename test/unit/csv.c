/* Buyers choose their own ids and keys, and operators open them in a spreadsheet. */
#include "base/csv.h"

#include <stdlib.h>

#include "unit.h"

static void
assert_field(const char *text, const char *expected)
{
    char field[100] = "";
    FILE *out = fmemopen(field, sizeof field, "w");

    csv_write_field(out, text);
    assert_int_equal(fclose(out), 0);
    assert_string_equal(field, expected);
}

static void
plain_text_is_left_alone(void **state)
{
    assert_field("", "");
    assert_field("ann@example.com", "ann@example.com");
    assert_field("张三", "张三");
    assert_field("0", "0");
    assert_field("A-1", "A-1");
    assert_field("E-1", "E-1");
    assert_field("1排2座", "1排2座");
    assert_field("2030-11-11T00:00:00Z", "2030-11-11T00:00:00Z");
    assert_field("999999999999999", "999999999999999");
}

static void
separators_and_quotes_stay_inside_the_field(void **state)
{
    assert_field("a,b", "\"a,b\"");
    assert_field("a;b", "\"a;b\"");
    assert_field("a\r\nb", "\"a\r\nb\"");
    assert_field("\"\"\"", "\"\"\"\"\"\"\"\"");
}

static void
a_formula_becomes_text(void **state)
{
    assert_field("=1+1", "\"'=1+1\"");
    assert_field("+1", "\"'+1\"");
    assert_field("-", "\"'-\"");
    assert_field("@SUM(A1)", "\"'@SUM(A1)\"");
    assert_field("  =1", "\"'  =1\"");
    assert_field("＝1", "\"'＝1\"");
    assert_field("'quoted", "\"''quoted\"");
}

static void
so_does_one_that_another_separator_would_lay_bare(void **state)
{
    assert_field("a;=1+1;", "\"a;'=1+1;\"");
    assert_field("a; \"=1", "\"a;' \"\"=1\"");
    assert_field("\t=1", "\"'\t'=1\"");
    assert_field("a\r\n@b", "\"a\r\n'@b\"");
    assert_field("a;'b", "\"a;''b\"");
}

static void
no_digit_of_an_id_is_lost(void **state)
{
    assert_field("9007199254740993", "\"'9007199254740993\"");
    assert_field("007", "\"'007\"");
}

static void
no_text_becomes_a_number_or_a_date(void **state)
{
    const char *texts[] = {"12e3", "1.10",  "1/2",  "(5)",    "5%",
                           "€5",   "12:30", "MAR1", "1月2日", " 7"};
    char guarded[32];

    for (size_t i = 0; i < lengthof(texts); i++)
    {
        snprintf(guarded, sizeof guarded, "\"'%s\"", texts[i]);
        assert_field(texts[i], guarded);
    }
}

static void
an_amount_stays_a_number_if_every_locale_keeps_it(void **state)
{
    Text csv = csv_from_json(
        TEXT("[[[\"19.90\"],[\"-5\"],[null],[\"12.500\"],[\"1234567890123456.5\"],[\"=1\"]]]"),
        false);

    assert_text(csv, "19.90,-5,,\"'12.500\",\"'1234567890123456.5\",\"'=1\"\r\n");
    free((char *) csv.base);
}

static void
rows_become_lines(void **state)
{
    Text first = csv_from_json(TEXT("[[\"a\",\"b\"],[null,\"=1\"]]"), true);
    Text empty = csv_from_json(TEXT("[]"), false);

    assert_text(first, BYTE_ORDER_MARK "a,b\r\n,\"'=1\"\r\n");
    assert_text(empty, "");
    assert_text(csv_from_json(TEXT("{}"), false), NULL);
    free((char *) first.base);
    free((char *) empty.base);
}

static void
assert_read(const char *csv, const char *expected)
{
    CsvError error;
    char *json = csv_to_json(text_of(csv), NO_TEXT, &error);

    assert_text(text_of(json), expected);
    free(json);
}

static void
a_file_reads_the_same_however_it_was_saved(void **state)
{
    const char *files[] = {"id,name\n1,\"a,;b\"\n", "id,name\r\n1,\"a,;b\"",
                           "id,name\r1,\"a,;b\"\r", "id;name\r\n1;\"a,;b\"\r\n",
                           "id\tname\n1\ta,;b\n",   "\"id\", name \n 1, \"a,;b\" \n"};

    for (size_t i = 0; i < lengthof(files); i++)
        assert_read(files[i], "[[\"id\",\"name\"],[\"1\",\"a,;b\"]]");
    assert_read("a\tb\tc\n1\t\t3", "[[\"a\",\"b\",\"c\"],[\"1\",\"\",\"3\"]]");
    assert_read("a\n\"1\r\n\"\"2\"\"\"", "[[\"a\"],[\"1\\r\\n\\\"2\\\"\"]]");
    assert_read(NULL, "[]");
}

static void
a_title_or_a_decimal_comma_is_no_separator(void **state)
{
    assert_read("Week 3, shoes\na;b\n1;2,5", "[[\"Week 3, shoes\"],[\"a\",\"b\"],[\"1\",\"2,5\"]]");
    assert_read("a,b\n1,x;y;z", "[[\"a\",\"b\"],[\"1\",\"x;y;z\"]]");
    assert_read("a;b\n1;\",\n,\n,\"", "[[\"a\",\"b\"],[\"1\",\",\\n,\\n,\"]]");
    assert_read("sep=;\r\na,b\r\n", "[[\"\",\"\"],[\"a,b\"]]");
}

static void
assert_decoded(Text bytes, const char *content_type, const char *expected, size_t bad_row)
{
    CsvError error;
    char *json = csv_to_json(bytes, text_of(content_type), &error);

    assert_text(text_of(json), expected);
    assert_int_equal(error.row, bad_row);
    free(json);
}

static void
the_charset_is_named_and_never_guessed(void **state)
{
    assert_decoded(TEXT("m\xFCller"), "text/csv; Charset=\"windows-1252\"", "[[\"müller\"]]", 0);
    assert_decoded(TEXT("\xD0\xAC"), "text/csv;charset=gbk", "[[\"鞋\"]]", 0);
    assert_decoded(TEXT("\xFF\xFEx"), "text/csv; charset=utf-16", NULL, 1);
    assert_decoded(TEXT("\xFF\xFE\x8B\x97\t\0x\0"), "text/csv; charset=utf-16", "[[\"鞋\",\"x\"]]",
                   0);
    assert_decoded(TEXT("a\nm\xFCller"), "text/csv", NULL, 2);
    assert_decoded(TEXT("a\nm\xFCller"), "text/csv; charset=utf-8//IGNORE", NULL, 2);
    assert_decoded(TEXT("x\0y\0"), NULL, NULL, 1);
    assert_decoded(TEXT("\xF4\x90\x80\x80"), NULL, NULL, 1);
    assert_decoded(TEXT("a"), "text/csv; charset=klingon", NULL, 1);
}

static void
empty_rows_keep_their_numbers(void **state)
{
    assert_read("a,b\n\n,\n1,2\n", "[[\"a\",\"b\"],[],[\"\",\"\"],[\"1\",\"2\"]]");
    assert_read("a,b\r\n\r\n,\r\n1,2\r\n", "[[\"a\",\"b\"],[],[\"\",\"\"],[\"1\",\"2\"]]");
}

static void
a_broken_quote_names_its_row(void **state)
{
    CsvError error;

    assert_null(csv_to_json(TEXT("a\r\n\r\n12\" record\r\nb"), NO_TEXT, &error));
    assert_int_equal(error.row, 3);
    assert_null(csv_to_json(TEXT("a\n\"open\nb\n"), NO_TEXT, &error));
    assert_int_equal(error.row, 2);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_text_is_left_alone),
        cmocka_unit_test(separators_and_quotes_stay_inside_the_field),
        cmocka_unit_test(a_formula_becomes_text),
        cmocka_unit_test(so_does_one_that_another_separator_would_lay_bare),
        cmocka_unit_test(no_digit_of_an_id_is_lost),
        cmocka_unit_test(no_text_becomes_a_number_or_a_date),
        cmocka_unit_test(an_amount_stays_a_number_if_every_locale_keeps_it),
        cmocka_unit_test(rows_become_lines),
        cmocka_unit_test(a_file_reads_the_same_however_it_was_saved),
        cmocka_unit_test(a_title_or_a_decimal_comma_is_no_separator),
        cmocka_unit_test(the_charset_is_named_and_never_guessed),
        cmocka_unit_test(empty_rows_keep_their_numbers),
        cmocka_unit_test(a_broken_quote_names_its_row),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
