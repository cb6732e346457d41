/* The gateway's settings. Each is a flag and a SECKILL_* variable: see the table in options.c. */
#pragma once

#include <stdio.h>

#include "base/address.h"

/* A string that was not given is NULL. */
typedef struct Options
{
    bool help;
    bool version;

    const char *database;
    const char *listen;
    const char *tls_cert_file;
    const char *tls_key_file;
    const char *admin_listen;
    int threads;
    int purchase_connections;
    int query_connections;

    const char *jwt_secret;
    const char *jwt_secret_file;
    const char *jwt_previous_secret;
    const char *jwt_previous_secret_file;
    const char *jwt_public_key_file;
    const char *jwt_keys_file;
    const char *jwks_url;
    const char *jwks_ca_file;
    const char *jwt_issuer;
    const char *jwt_audience;
    const char *jwt_require;
    const char *jwt_buyer_claim;
    int jwks_refresh_s;
    int remembered_tokens;
    const char *session_cookie;

    bool accounts;
    int calling_code;
    int session_lifetime_s;
    int login_attempts;
    int address_attempts;
    int max_sign_ins;
    int max_challenges;

    const char *admin_token; /* after start-up, these two are also what their files held */
    const char *settle_token;
    const char *admin_token_file;
    const char *settle_token_file;
    const char *admin_database;

    int rate_limit;
    Networks trusted_proxies;
    const char *cors_origins;
    int max_connections;
    int max_queue;
    int max_batch;
    int max_body_bytes;
    int request_timeout_ms;
    int client_timeout_ms;
    int idle_timeout_ms;

    int webhook_connections;
    const char *webhook_url;
    const char *webhook_ca_file;
    const char *webhook_secret;
    const char *webhook_secret_file;
    const char *webhook_kinds;

    const char *checkout_url;
    const char *sign_in_url;
    const char *access_log;
} Options;

/* Set by main() before any thread starts, and constant from then on. */
extern Options options;

#define OPTIONS_ERROR_SIZE 256

/*
 * A pure function of two NULL-terminated lists: the arguments after the program's name, and
 * NAME=VALUE variables. The result points into them.
 */
bool options_parse(char *const *arguments, char *const *environment, Options *parsed,
                   char error[OPTIONS_ERROR_SIZE]);

void options_print_help(FILE *out);
