/*
 * A number is its country's calling code and a national number. The trunk prefix, which is dialled
 * between them only from inside the country, is no part of it, though people often write it.
 */
#include "auth/phone.h"

#include <stdio.h>

#include "base/text.h"

#define MIN_DIGITS 6
#define MAX_DIGITS 15 /* ITU-T E.164 */

/* No calling code begins with another. Those not listed have three digits. */
#define SHORT_CODES                                                                                \
    "1,7,20,27,30,31,32,33,34,36,39,40,41,43,44,45,46,47,48,49,51,52,53,54,55,56,57,58,60,61,62,"  \
    "63,64,65,66,81,82,84,86,90,91,92,93,94,95,98"

/* Countries, such as Italy, where a leading 0 belongs to the number. */
#define CODES_THAT_KEEP_ZERO "39,225,226,227,229,241,242,378,379"

static const char wrong_length[] = "login must have 6 to 15 digits if it is a phone number.";

static Text
calling_code_of(const char *digits)
{
    Text code = {digits, 1};

    while (code.len < 3 && !text_list_has(TEXT(SHORT_CODES), code))
        code.len++;
    return code;
}

static const char *
skip_trunk_prefix(Text code, const char *national)
{
    if (text_list_has(TEXT(CODES_THAT_KEEP_ZERO), code))
        return national;
    national += strspn(national, text_equal(code, TEXT("1")) ? "01" : "0");
    if (text_equal(code, TEXT("7")) && national[0] == '8' && strlen(national) == 11)
        national += 1 + strspn(national + 1, "0");
    return national;
}

/* False if there is anything but digits and punctuation. */
static bool
read_digits(const char *number, bool is_international, char *digits)
{
    for (const char *c = number; *c != '\0'; c++)
    {
        if (is_international && strncmp(c, "(0)", 3) == 0)
            c += 2; /* as in +44 (0)20 */
        else if (*c >= '0' && *c <= '9')
            *digits++ = *c;
        else if (strchr("-./()", *c) == NULL)
            return false;
    }
    *digits = '\0';
    return true;
}

const char *
phone_normalize(const char *number, unsigned calling_code, Login *login)
{
    const char *start = number + (number[0] == '(');
    bool is_international = start[0] == '+' || strncmp(start, "00", 2) == 0;
    char digits[LOGIN_MAX_BYTES + 1];
    char own_code[INT64_TEXT_SIZE];
    const char *national = digits;
    Text code = {own_code, put_int64(own_code, calling_code) - own_code};

    if (is_international)
        start += start[0] == '+' ? 1 : 2;
    if (!read_digits(start, is_international, digits) || !digits[0])
        return LOGIN_UNRECOGNIZED;
    if (strlen(digits) < MIN_DIGITS || strlen(digits) > MAX_DIGITS)
        return wrong_length;

    if (is_international)
    {
        code = calling_code_of(digits);
        national += code.len;
    }
    else if (calling_code == 0)
        code.len = 0;

    /* With no country, nothing tells a trunk prefix from a digit of the number. */
    if (code.len > 0)
        national = skip_trunk_prefix(code, national);
    snprintf(login->text, sizeof login->text, "%s%.*s%.15s", calling_code ? "+" : "",
             (int) code.len, code.base, national);
    return code.len + strlen(national) < MIN_DIGITS ? wrong_length : NULL;
}
