/* Purchases over HTTP/1.1, each buyer with a JWT that is signed before the clock starts. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <sodium.h>

#include "load.h"

#define JWT_HEADER "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9." /* {"alg":"HS256","typ":"JWT"} */
#define JWT_LIFETIME_S 86400
#define MAX_PATH_LENGTH 512
#define MAX_JWT_LENGTH 2048
#define MAX_BODY_LENGTH (MAX_BASKET_ITEMS * 40)

typedef char Jwt[144];
static Jwt *jwts;
static char **given_jwts;
static int64_t given_jwt_count;

static char *
append_base64url(char *out, const void *bytes, size_t length)
{
    const int variant = sodium_base64_VARIANT_URLSAFE_NO_PADDING;
    size_t size = sodium_base64_encoded_len(length, variant);

    return sodium_bin2base64(out, size, bytes, length, variant) + size - 1;
}

static void
sign_jwt(EVP_MAC_CTX *hmac, const char *claims, char *jwt)
{
    char *end = append_base64url(stpcpy(jwt, JWT_HEADER), claims, strlen(claims));
    unsigned char signature[32];

    if (!EVP_MAC_init(hmac, NULL, 0, NULL) ||
        !EVP_MAC_update(hmac, (unsigned char *) jwt, end - jwt) ||
        !EVP_MAC_final(hmac, signature, NULL, sizeof signature))
        errx(1, "cannot sign a JWT");
    *end++ = '.';
    append_base64url(end, signature, sizeof signature);
}

static void
sign_jwts(const char *secret)
{
    OSSL_PARAM digest[] = {OSSL_PARAM_utf8_string(OSSL_MAC_PARAM_DIGEST, "SHA256", 6),
                           OSSL_PARAM_END};
    EVP_MAC *algorithm = allocated(EVP_MAC_fetch(NULL, "HMAC", NULL));
    EVP_MAC_CTX *hmac = allocated(EVP_MAC_CTX_new(algorithm));
    char claims[64];

    if (!EVP_MAC_init(hmac, (const unsigned char *) secret, strlen(secret), digest))
        errx(1, "cannot use SECKILL_JWT_SECRET as a key");
    snprintf(claims, sizeof claims, "{\"sub\":\"%*s\",\"exp\":%ld}", BUYER_ID_LENGTH, "",
             time(NULL) + JWT_LIFETIME_S);

    jwts = allocated(calloc(options.requests, sizeof(Jwt)));
    for (int64_t buyer = 0; buyer < options.requests; buyer++)
    {
        buyer_append_id(claims + strlen("{\"sub\":\""), buyer);
        sign_jwt(hmac, claims, jwts[buyer]);
    }
    EVP_MAC_CTX_free(hmac);
    EVP_MAC_free(algorithm);
}

static void
http_prepare(void)
{
    const char *secret = getenv("SECKILL_JWT_SECRET");

    if (options.batch != 1)
        errx(2, "--batch is for sql and redis");
    if (options.get != NULL && strlen(options.get) > MAX_PATH_LENGTH)
        errx(2, "--get takes at most %d bytes", MAX_PATH_LENGTH);
    if (options.jwts != NULL)
        given_jwts = buyers_read_lines(options.jwts, MAX_JWT_LENGTH, &given_jwt_count);
    if (options.get != NULL || options.jwts != NULL)
        return;
    if (secret == NULL)
        errx(2, "set SECKILL_JWT_SECRET to the gateway's secret");
    sign_jwts(secret);
}

static void
write_basket(char *out, const Client *client)
{
    out = stpcpy(out, "{\"lines\":[");
    for (int64_t item = 0; item < options.basket; item++)
        out += sprintf(out, "%s{\"sale_id\":\"%" PRId64 "\"}", item > 0 ? "," : "",
                       options.sale + (client->sale_id - options.sale + item) % options.sales);
    stpcpy(out, "]}");
}

static char *
append_attempt(char *out, const Client *client)
{
    const char *gate_token = buyer_gate_token(client->first_buyer);
    char body[MAX_BODY_LENGTH];

    body[0] = '\0';
    if (options.basket > 0)
    {
        out = stpcpy(out, "POST /v1/baskets");
        write_basket(body, client);
    }
    else
    {
        out += sprintf(out,
                       options.enter ? "PUT /v1/sales/%" PRId64 "/entry"
                                     : "POST /v1/sales/%" PRId64 "/orders",
                       client->sale_id);
        if (gate_token != NULL)
            snprintf(body, sizeof body, "{\"token\":\"%s\"}", gate_token);
    }

    out = stpcpy(out, " HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ");
    out = stpcpy(out, given_jwts != NULL ? given_jwts[client->first_buyer % given_jwt_count]
                                         : jwts[client->first_buyer]);
    if (body[0] == '\0')
        return stpcpy(out, "\r\nContent-Length: 0\r\n\r\n");
    return out + sprintf(out, "\r\nContent-Type: application/json\r\nContent-Length: %zu\r\n\r\n%s",
                         strlen(body), body);
}

static void
http_send(Client *client)
{
    char request[1024 + MAX_JWT_LENGTH + MAX_BODY_LENGTH];
    char *end;

    if (options.get != NULL)
        end = stpcpy(stpcpy(stpcpy(request, "GET "), options.get),
                     " HTTP/1.1\r\nHost: localhost\r\n\r\n");
    else
        end = append_attempt(request, client);
    stream_write(client, request, end - request);
}

/* The value of the header on this line, if it has that name. */
static const char *
header_value(const char *line, const char *name_and_colon)
{
    size_t length = strlen(name_and_colon);

    if ((line[0] | 0x20) != name_and_colon[0] || strncasecmp(line, name_and_colon, length) != 0)
        return NULL;
    return line + length + strspn(line + length, " ");
}

/* An answer is counted under its "result", or else under its status code. */
static void
tally_response(const Client *client, const char *response, const char *body)
{
    const char *result = strstr(body, "\"result\":");

    if (result != NULL)
    {
        result += strlen("\"result\":");
        result += strspn(result, " \"");
        tally_add(client, result, strcspn(result, "\""));
    }
    else
        tally_add(client, response + strlen("HTTP/1.1 "), 3);
}

static Progress
http_receive(Client *client)
{
    size_t length;
    char *response = stream_read(client, &length);
    const char *line = response, *value;
    long body_length = -1;
    bool closing = options.reconnect;

    if (response == NULL)
        return CALL_DISCONNECTED;
    while ((line = strchr(line, '\n')) != NULL && strncmp(++line, "\r\n", 2) != 0)
    {
        if ((value = header_value(line, "content-length:")) != NULL)
            body_length = strtol(value, NULL, 10);
        else if ((value = header_value(line, "connection:")) != NULL)
            closing |= strncasecmp(value, "close", strlen("close")) == 0;
    }
    if (line != NULL && body_length < 0)
        errx(1, "a response has no Content-Length: %.200s", response);
    if (line == NULL || response + length - (line + 2) < body_length)
    {
        stream_keep(client, response, length);
        return CALL_PENDING;
    }
    tally_response(client, response, line + 2);
    return closing ? CALL_ANSWERED_AND_CLOSED : CALL_ANSWERED;
}

const Protocol http_protocol = {http_prepare, stream_connect_loopback, http_send, http_receive};
