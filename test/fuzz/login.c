/* Phone numbers and e-mail addresses: the one spelling is text, and is its own spelling. */
#include "auth/login.h"

#include <jansson.h>

#include "fuzz.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Login login;
    Login again;
    json_t *text;

    if (login_normalize((const char *) data, size, 86, &login) != NULL)
        return 0;
    text = json_pack("[ss]", login.text, login.typed);
    assert(text && *login.text && !strpbrk(login.text, " \t\r\n"));
    json_decref(text);

    /* The calling code can make a number too long to be typed in full. */
    if (strchr(login.text, '@') || strlen(login.text) <= strlen("+123456789012345"))
        assert(!login_normalize(login.text, strlen(login.text), 86, &again) &&
               strcmp(login.text, again.text) == 0);
    return 0;
}
