/* Signatures as Standard Webhooks describes them: HMAC-SHA-256 over "id.timestamp.body". */
#include "webhooks/signature.h"

#include <sodium.h>

#define BLANKS " \t\r\n"
#define MIN_KEY_BYTES 24
#define MAX_KEY_BYTES 64
#define BASE64 sodium_base64_VARIANT_ORIGINAL

static crypto_auth_hmacsha256_state keyed[MAX_WEBHOOK_SECRETS];
static int secret_count;

bool
signature_use_secrets(const char *list)
{
    for (secret_count = 0; *(list += strspn(list, BLANKS)); list += strcspn(list, BLANKS))
    {
        Text secret = {list, strcspn(list, BLANKS)};
        unsigned char key[MAX_KEY_BYTES];
        size_t length;

        if (secret_count == MAX_WEBHOOK_SECRETS || !text_skip_nocase(&secret, TEXT("whsec_")) ||
            sodium_base642bin(key, sizeof(key), secret.base, secret.len, NULL, &length, NULL,
                              BASE64) != 0 ||
            length < MIN_KEY_BYTES)
            return false;
        crypto_auth_hmacsha256_init(&keyed[secret_count++], key, length);
    }
    return secret_count > 0;
}

void
signature_sign(const char *id, int64_t time_s, Text body, char out[static SIGNATURES_SIZE])
{
    char middle[INT64_TEXT_SIZE + 2] = ".";
    Text parts[] = {
        text_of(id), {middle, put_text(put_int64(middle + 1, time_s), TEXT(".")) - middle}, body};

    for (int i = 0; i < secret_count; i++)
    {
        crypto_auth_hmacsha256_state state = keyed[i];
        unsigned char mac[crypto_auth_hmacsha256_BYTES];

        for (size_t n = 0; n < lengthof(parts); n++)
            crypto_auth_hmacsha256_update(&state, (const void *) parts[n].base, parts[n].len);
        crypto_auth_hmacsha256_final(&state, mac);
        out = put_text(out, i > 0 ? TEXT(" v1,") : TEXT("v1,"));
        sodium_bin2base64(out, sodium_base64_ENCODED_LEN(sizeof(mac), BASE64), mac, sizeof(mac),
                          BASE64);
        out += strlen(out);
    }
}
