/* One spelling for each phone number and e-mail address, so that no one gets a second account. */
#pragma once

#include <stddef.h>

#include "auth/spelling.h"

/*
 * Returns NULL, or a sentence that says what is wrong. Even then, "text" is set if an account could
 * have that login.
 */
const char *login_normalize(const char *typed, size_t length, unsigned calling_code, Login *login);
