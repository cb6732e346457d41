/* Signatures as Standard Webhooks describes them. */
#pragma once

#include "base/text.h"

#define MAX_WEBHOOK_SECRETS 4
#define SIGNATURES_SIZE (MAX_WEBHOOK_SECRETS * 48 + 1)

/* Takes secrets of the form whsec_BASE64, with white space between. False if one is not. */
bool signature_use_secrets(const char *list);

/* The value of the header webhook-signature, with a signature for each secret. */
void signature_sign(const char *id, int64_t time_s, Text body, char out[static SIGNATURES_SIZE]);
