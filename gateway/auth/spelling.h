/* A login as it is stored, whether it is an address or a phone number. */
#pragma once

#define LOGIN_MAX_BYTES 254
#define LOGIN_UNRECOGNIZED "login must be a phone number or an e-mail address."

typedef struct Login
{
    /*
     * An address in lower case, or a phone number's digits. Unless the calling code is 0, "+" and
     * the country come first: that one, if none was typed.
     */
    char text[LOGIN_MAX_BYTES + 1];

    char typed[LOGIN_MAX_BYTES + 1]; /* only folded, to tell two accounts of one login apart */
} Login;
