/*
 * Normalises logins. Unicode's NFKC_Casefold removes differences of case and width, and the
 * invisible marks that come along when a number is copied from a phone's contacts.
 */
#include "auth/login.h"

#include <stdlib.h>
#include <utf8proc.h>

#include "auth/phone.h"
#include "base/domain.h"

#define TYPED_MAX_BYTES 1024
#define IDEOGRAPHIC_FULL_STOP 0x3002
#define MINUS_SIGN 0x2212
#define CAPITAL_SHARP_S 0x1E9E

#define NFKC (UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_IGNORE)

static const char too_long[] = "login must be at most 254 bytes.";

/* What NFKC leaves alone: spaces are dropped (0), and dashes and dots become ASCII's. */
static utf8proc_int32_t
plain_form(utf8proc_int32_t character)
{
    utf8proc_category_t category = utf8proc_category(character);

    if (category == UTF8PROC_CATEGORY_ZS || category == UTF8PROC_CATEGORY_ZL ||
        category == UTF8PROC_CATEGORY_ZP || (character >= '\t' && character <= '\r'))
        return 0;
    if (category == UTF8PROC_CATEGORY_PD || character == MINUS_SIGN)
        return '-';
    return character == IDEOGRAPHIC_FULL_STOP ? '.' : character;
}

static const char *
copy_plain(const utf8proc_uint8_t *mapped, utf8proc_ssize_t length, char *plain)
{
    size_t used = 0;

    for (utf8proc_ssize_t at = 0; at < length;)
    {
        utf8proc_int32_t character;
        utf8proc_uint8_t bytes[4];

        at += utf8proc_iterate(mapped + at, length - at, &character);
        if (character == 0)
            return LOGIN_UNRECOGNIZED;
        character = plain_form(character);
        if (character == 0)
            continue;
        if (utf8proc_category(character) == UTF8PROC_CATEGORY_CC)
            return LOGIN_UNRECOGNIZED;

        size_t size = utf8proc_encode_char(character, bytes);
        if (used + size > LOGIN_MAX_BYTES)
            return too_long;
        memcpy(plain + used, bytes, size);
        used += size;
    }
    plain[used] = '\0';
    return NULL;
}

static utf8proc_int32_t
lower_sharp_s(utf8proc_int32_t character, void *unused)
{
    return character == CAPITAL_SHARP_S ? utf8proc_tolower(character) : character;
}

static const char *
make_plain(Text text, utf8proc_option_t mapping, char plain[static LOGIN_MAX_BYTES + 1])
{
    utf8proc_uint8_t *mapped;
    utf8proc_ssize_t length =
        utf8proc_map_custom((const utf8proc_uint8_t *) text.base, (utf8proc_ssize_t) text.len,
                            &mapped, mapping, lower_sharp_s, NULL);

    if (length < 0)
        return LOGIN_UNRECOGNIZED;

    const char *problem = copy_plain(mapped, length, plain);

    free(mapped);
    return problem;
}

static bool
is_complete_address(const char *address)
{
    const char *domain = strchr(address, '@') + 1;
    const char *last_dot = strrchr(domain, '.');

    return address[0] != '@' && !strchr(domain, '@') && domain[0] != '.' && last_dot &&
           last_dot[1] != '\0' && !strstr(address, "..") && !strpbrk(address, "\"(),:;<>[\\]");
}

/* Folds the case of all but "ß", since "ss" would be somebody else's mailbox. */
static void
fold_mailbox(Text mailbox, char *out)
{
    for (;;)
    {
        const char *sharp_s = memmem(mailbox.base, mailbox.len, "ß", strlen("ß"));
        size_t length = sharp_s ? (size_t) (sharp_s - mailbox.base) : mailbox.len;

        make_plain((Text){mailbox.base, length}, NFKC | UTF8PROC_CASEFOLD, out);
        if (!sharp_s)
            return;
        out = stpcpy(out + strlen(out), "ß");
        mailbox = (Text){sharp_s + strlen("ß"), mailbox.len - length - strlen("ß")};
    }
}

/* Whether typing the domain as people read it would lead back to it. */
static bool
is_readable_as(const char *ascii, char unicode[static DOMAIN_SIZE])
{
    char plain[LOGIN_MAX_BYTES + 1];
    char again[DOMAIN_SIZE];

    return domain_to_unicode(ascii, unicode) && !make_plain(text_of(unicode), NFKC, plain) &&
           domain_to_ascii(text_of(plain), again) && strcmp(again, ascii) == 0;
}

static const char *
normalize_address(Text typed, Login *login)
{
    char plain[LOGIN_MAX_BYTES + 1];
    char mailbox[TYPED_MAX_BYTES] = "";
    char ascii[DOMAIN_SIZE];
    char unicode[DOMAIN_SIZE];
    const char *problem = make_plain(typed, NFKC, plain);

    if (problem)
        return problem;

    Text domain = text_of(plain);

    fold_mailbox(text_split(&domain, '@'), mailbox);
    if (!domain_to_ascii(domain, ascii))
        return "login has a domain that is not a valid name.";

    const char *readable = is_readable_as(ascii, unicode) ? unicode : ascii;

    if (strlen(mailbox) + 1 + strlen(readable) > LOGIN_MAX_BYTES)
        return too_long;
    stpcpy(stpcpy(stpcpy(login->text, mailbox), "@"), readable);
    return NULL;
}

const char *
login_normalize(const char *typed, size_t length, unsigned calling_code, Login *login)
{
    *login = (Login){0};

    const char *problem =
        length > TYPED_MAX_BYTES
            ? too_long
            : make_plain((Text){typed, length}, NFKC | UTF8PROC_CASEFOLD, login->typed);

    if (problem)
        return problem;
    if (!strchr(login->typed, '@'))
        return phone_normalize(login->typed, calling_code, login);
    if (!is_complete_address(login->typed))
        return "login is not a complete e-mail address, such as ann@example.com.";
    memcpy(login->text, login->typed, sizeof login->text);
    return normalize_address((Text){typed, length}, login);
}
