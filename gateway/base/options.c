/* The table of options, and their parser. A flag overrides its variable. */
#include "base/options.h"

#include <ctype.h>
#include <stdarg.h>

#include "base/domain.h"

Options options;

typedef enum Kind
{
    SWITCH,
    NUMBER,
    STRING,
    SECRET, /* a variable only, since any user can read a command line */
    NETWORKS,
    CLAIMS
} Kind;

typedef struct Option
{
    const char *name;
    size_t offset;
    Kind kind;
    const char *fallback;
    const char *help;
    int min;
    int max;
} Option;

#define OPTION(name_, field, kind_, ...)                                                           \
    {                                                                                              \
        .name = (name_), .offset = offsetof(Options, field), .kind = (kind_), __VA_ARGS__          \
    }

static const Option table[] = {
    OPTION("database", database, STRING, NULL,
           "connection string or URI; else libpq's environment"),
    OPTION("listen", listen, STRING, "127.0.0.1:8080", "HOST:PORT or unix:PATH for buyers"),
    OPTION("tls-cert-file", tls_cert_file, STRING, NULL, "PEM certificate chain, for HTTPS there"),
    OPTION("tls-key-file", tls_key_file, STRING, NULL, "its PEM private key"),
    OPTION("admin-listen", admin_listen, STRING, "127.0.0.1:8081",
           "HOST:PORT for health, metrics and operators"),
    OPTION("threads", threads, NUMBER, "1", "threads that serve buyers", 1, 64),
    OPTION("purchase-connections", purchase_connections, NUMBER, "4",
           "database connections for purchases, per thread", 1, 64),
    OPTION("query-connections", query_connections, NUMBER, "2",
           "database connections for everything else, per thread", 1, 64),
    OPTION("jwt-secret", jwt_secret, SECRET, NULL, "HS256 secret of at least 32 bytes"),
    OPTION("jwt-secret-file", jwt_secret_file, STRING, NULL, "file that holds the HS256 secret"),
    OPTION("jwt-previous-secret", jwt_previous_secret, SECRET, NULL, "a second HS256 secret"),
    OPTION("jwt-previous-secret-file", jwt_previous_secret_file, STRING, NULL,
           "file that holds the second secret"),
    OPTION("jwt-public-key-file", jwt_public_key_file, STRING, NULL,
           "PEM public keys: RSA for RS256, P-256 for ES256, Ed25519 for EdDSA"),
    OPTION("jwt-keys-file", jwt_keys_file, STRING, NULL, "a JWKS, or PEM keys and certificates"),
    OPTION("jwks-url", jwks_url, STRING, NULL, "where an identity provider publishes its keys"),
    OPTION("jwks-ca-file", jwks_ca_file, STRING, NULL,
           "certificates to trust for that, in place of the system's"),
    OPTION("jwks-refresh-s", jwks_refresh_s, NUMBER, "300", "time between fetches", 1, 86400),
    OPTION("jwt-issuer", jwt_issuer, STRING, NULL, "the \"iss\" that tokens must have"),
    OPTION("jwt-audience", jwt_audience, STRING, NULL,
           "the \"aud\" that tokens must have; else none"),
    OPTION("jwt-require", jwt_require, CLAIMS, NULL,
           "claim=value pairs that tokens must have, comma-separated"),
    OPTION("jwt-buyer-claim", jwt_buyer_claim, STRING, "sub", "the claim that names the buyer"),
    OPTION("remembered-tokens", remembered_tokens, NUMBER, "262144",
           "tokens that are not verified again", 1, 50000000),
    OPTION("session-cookie", session_cookie, STRING, "seckill_session",
           "cookie that holds a JWT or a session"),
    OPTION("accounts", accounts, SWITCH, NULL, "offer built-in accounts"),
    OPTION("calling-code", calling_code, NUMBER, "0",
           "country of phone numbers typed without one, such as 86; 0 is none", 0, 999),
    OPTION("session-lifetime-s", session_lifetime_s, NUMBER, "604800",
           "time that an account stays signed in", 1, 31622400),
    OPTION("login-attempts", login_attempts, NUMBER, "10",
           "wrong passwords per login and address in 15 minutes; 0 is off", 0, 1000000),
    OPTION("address-attempts", address_attempts, NUMBER, "100",
           "wrong passwords and registrations per address in 15 minutes; 0 is off", 0, 1000000),
    OPTION("max-sign-ins", max_sign_ins, NUMBER, "128", "requests waiting for a password's hash", 1,
           100000),
    OPTION("max-challenges", max_challenges, NUMBER, "1024",
           "requests waiting for a captcha's picture", 1, 100000),
    OPTION("admin-token", admin_token, SECRET, NULL, "token for /v1/admin and the dashboard"),
    OPTION("admin-token-file", admin_token_file, STRING, NULL, "file that holds the admin token"),
    OPTION("settle-token", settle_token, SECRET, NULL, "token for a payment handler's routes only"),
    OPTION("settle-token-file", settle_token_file, STRING, NULL, "file that holds that token"),
    OPTION("admin-database", admin_database, STRING, NULL,
           "connection string of a role with manage access"),
    OPTION("rate-limit", rate_limit, NUMBER, "100",
           "requests a second per buyer, and costly ones per address; 0 is off", 0, 1000000),
    OPTION("trusted-proxies", trusted_proxies, NETWORKS, NULL,
           "CIDRs whose X-Forwarded-For counts, comma-separated"),
    OPTION("cors-origins", cors_origins, STRING, NULL,
           "origins whose pages may call the API, comma-separated"),
    OPTION("max-connections", max_connections, NUMBER, "20000", "open connections from buyers", 1,
           1000000),
    OPTION("max-queue", max_queue, NUMBER, "10000", "purchases waiting for one sale, per thread", 1,
           1000000),
    OPTION("max-batch", max_batch, NUMBER, "500", "purchases in one transaction", 1, 10000),
    OPTION("max-body-bytes", max_body_bytes, NUMBER, "8192", "size of a buyer's request body", 256,
           1048576),
    OPTION("request-timeout-ms", request_timeout_ms, NUMBER, "5000",
           "time to wait for the database", 100, 600000),
    OPTION("client-timeout-ms", client_timeout_ms, NUMBER, "10000",
           "time to shake hands, send a request or take an answer", 100, 600000),
    OPTION("idle-timeout-ms", idle_timeout_ms, NUMBER, "75000",
           "time that an unused connection stays open", 100, 3600000),
    OPTION("webhook-url", webhook_url, STRING, NULL, "where to post events"),
    OPTION("webhook-ca-file", webhook_ca_file, STRING, NULL,
           "certificates to trust for that, in place of the system's"),
    OPTION("webhook-secret", webhook_secret, SECRET, NULL,
           "whsec_ secrets that sign them, space-separated"),
    OPTION("webhook-secret-file", webhook_secret_file, STRING, NULL, "file that holds those"),
    OPTION("webhook-kinds", webhook_kinds, STRING, NULL,
           "kinds to post, comma-separated; else all"),
    OPTION("webhook-connections", webhook_connections, NUMBER, "100", "posts under way at once", 1,
           1000),
    OPTION("checkout-url", checkout_url, STRING, NULL,
           "the shop's checkout, with {sale_id}, {order_id} and {pay_token}"),
    OPTION("sign-in-url", sign_in_url, STRING, NULL, "the shop's sign-in page, with {return_to}"),
    OPTION("access-log", access_log, STRING, NULL, "file to log requests to; - is standard output"),
};

#define VARIABLE_SIZE 64

__attribute__((format(printf, 2, 3))) static bool
fail(char *error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(error, OPTIONS_ERROR_SIZE, format, arguments);
    va_end(arguments);
    return false;
}

static const char *
variable_name(const Option *option, char buffer[VARIABLE_SIZE])
{
    char *out = put_text(buffer, TEXT("SECKILL_"));

    for (const char *c = option->name; *c; c++)
        *out++ = *c == '-' ? '_' : (char) toupper(*c);
    *out = '\0';
    return buffer;
}

static const char *
find_variable(char *const *environment, const char *name)
{
    size_t length = strlen(name);

    for (; *environment; environment++)
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return *environment + length + 1;
    return NULL;
}

static const Option *
find_option(Text name)
{
    for (size_t i = 0; i < lengthof(table); i++)
        if (text_equal(name, text_of(table[i].name)))
            return &table[i];
    return NULL;
}

static bool
is_list_of_pairs(Text list)
{
    while (list.base)
    {
        Text value = text_split(&list, ',');

        if (text_trim(text_split(&value, '=')).len == 0 || text_trim(value).len == 0)
            return false;
    }
    return true;
}

/* "source" is the flag or variable, as the user wrote it. */
static bool
set_value(const Option *option, const char *value, Text source, Options *parsed, char *error)
{
    void *field = (char *) parsed + option->offset;
    Text trimmed = text_trim(text_of(value));
    int64_t number;

    switch (option->kind)
    {
        case SWITCH:
            *(bool *) field = text_list_has(TEXT("1,on,true,yes"), trimmed);
            return *(bool *) field || text_list_has(TEXT("0,off,false,no"), trimmed) ||
                   fail(error, "%.*s must be on or off, not \"%s\"", (int) source.len, source.base,
                        value);
        case NUMBER:
            if (!text_to_int64(trimmed, &number) || number < option->min || number > option->max)
                return fail(error, "%.*s must be a whole number from %d to %d, not \"%s\"",
                            (int) source.len, source.base, option->min, option->max, value);
            *(int *) field = (int) number;
            return true;
        case NETWORKS:
            return networks_parse(trimmed, field) ||
                   fail(error, "%.*s must list up to %d networks such as 10.0.0.0/8, not \"%s\"",
                        (int) source.len, source.base, MAX_NETWORKS, value);
        case CLAIMS:
            /* A later value overrides an earlier one, which here would let more buyers in. */
            if (*(const char **) field)
                return fail(error, "give %.*s once, with commas between its pairs",
                            (int) source.len, source.base);
            *(const char **) field = value;
            return is_list_of_pairs(trimmed) ||
                   fail(error, "%.*s must list pairs such as email_verified=true, not \"%s\"",
                        (int) source.len, source.base, value);
        default:
            *(const char **) field = trimmed.len > 0 ? value : NULL;
            return trimmed.len > 0 || !option->fallback ||
                   fail(error, "%.*s cannot be empty", (int) source.len, source.base);
    }
}

static bool
parse_environment(char *const *environment, Options *parsed, char *error)
{
    for (const Option *option = table; option < table + lengthof(table); option++)
    {
        char name[VARIABLE_SIZE];
        const char *value = find_variable(environment, variable_name(option, name));

        if (!value || !*value)
            value = option->fallback;
        if (value && !set_value(option, value, text_of(name), parsed, error))
            return false;
    }
    return true;
}

/* Takes one flag, with its value, from the front of the list. */
static bool
parse_flag(char *const **arguments, Options *parsed, char *error)
{
    Text value = text_of(*(*arguments)++);
    Text flag = text_split(&value, '=');
    Text name = flag;
    const Option *option = text_skip_nocase(&name, TEXT("--")) ? find_option(name) : NULL;
    char variable[VARIABLE_SIZE];

    if (text_equal(flag, TEXT("--help")) || text_equal(flag, TEXT("-h")))
        return parsed->help = true;
    if (text_equal(flag, TEXT("--version")))
        return parsed->version = true;
    if (!option)
        return fail(error, "unknown option \"%.*s\"", (int) flag.len, flag.base);
    if (option->kind == SECRET)
        return fail(error, "a command line is not secret: use --%s-file or %s", option->name,
                    variable_name(option, variable));
    if (!value.base && option->kind == SWITCH)
        value = TEXT("on");
    if (!value.base && (!**arguments || strncmp(**arguments, "--", 2) == 0))
        return fail(error, "--%s needs a value", option->name);
    return set_value(option, value.base ? value.base : *(*arguments)++, flag, parsed, error);
}

/* A browser's Origin header has no path, so an entry with one would silently never match. */
static bool
check_origins(Text list, char *error)
{
    while (list.base)
    {
        Text origin = text_trim(text_split(&list, ','));
        char normalized[ORIGIN_SIZE];

        if (!origin_normalize(origin, normalized))
            return fail(error,
                        "--cors-origins must list origins such as https://shop.example, with no "
                        "path or wildcard, not \"%.*s\"",
                        (int) origin.len, origin.base);
    }
    return true;
}

static bool
check_keys(const Options *parsed, char *error)
{
    bool has_key_set = parsed->jwt_keys_file || parsed->jwks_url;
    Text url = text_of(parsed->jwks_url);
    int keys = !!parsed->jwt_secret + !!parsed->jwt_secret_file + !!parsed->jwt_public_key_file;

    if (keys > 1)
        return fail(
            error,
            "give only one of SECKILL_JWT_SECRET, --jwt-secret-file and --jwt-public-key-file");
    if (keys == 0 && !has_key_set && !parsed->accounts)
        return fail(error, "no buyer could sign in: give SECKILL_JWT_SECRET, --jwt-secret-file, "
                           "--jwt-public-key-file, --jwt-keys-file, --jwks-url or --accounts");
    if (has_key_set && !parsed->jwt_issuer)
        return fail(error, "--jwt-keys-file and --jwks-url need --jwt-issuer, since a provider's "
                           "keys also sign for others");
    if (url.base && !text_skip_nocase(&url, TEXT("https://")))
        return fail(error, "--jwks-url must start with https://");
    return true;
}

static bool
check_secrets(const Options *parsed, char *error)
{
    for (const Option *option = table; option < table + lengthof(table); option++)
    {
        char name[VARIABLE_SIZE];
        const Option *file;

        snprintf(name, sizeof(name), "%s-file", option->name);
        if (option->kind == SECRET && (file = find_option(text_of(name))) &&
            *(char *const *) ((const char *) parsed + option->offset) &&
            *(char *const *) ((const char *) parsed + file->offset))
            return fail(error, "give only one of %s and --%s", variable_name(option, name),
                        file->name);
    }
    return true;
}

static bool
check_together(const Options *parsed, char *error)
{
    bool has_webhook_secret = parsed->webhook_secret || parsed->webhook_secret_file;

    if (!check_secrets(parsed, error) || !check_keys(parsed, error))
        return false;
    if (!parsed->tls_cert_file != !parsed->tls_key_file)
        return fail(error, "give both --tls-cert-file and --tls-key-file, or neither");
    if (parsed->webhook_url && !(has_webhook_secret && parsed->admin_database))
        return fail(error, "--webhook-url needs SECKILL_WEBHOOK_SECRET and --admin-database");
    if (!parsed->webhook_url && (has_webhook_secret || parsed->webhook_kinds))
        return fail(error, "a webhook's secret and --webhook-kinds need --webhook-url");
    if ((parsed->settle_token || parsed->settle_token_file) && !parsed->admin_database)
        return fail(error, "a settle token needs --admin-database, for a role with settle access");
    if ((parsed->admin_token || parsed->admin_token_file) && !parsed->admin_database)
        return fail(error, "an admin token needs --admin-database, for a role with manage access");
    return check_origins(text_of(parsed->cors_origins), error);
}

bool
options_parse(char *const *arguments, char *const *environment, Options *parsed,
              char error[OPTIONS_ERROR_SIZE])
{
    *parsed = (Options){0};
    if (!parse_environment(environment, parsed, error))
        return false;
    while (*arguments)
        if (!parse_flag(&arguments, parsed, error))
            return false;
    return parsed->help || parsed->version || check_together(parsed, error);
}

void
options_print_help(FILE *out)
{
    static const char *const placeholders[] = {[SWITCH] = "",
                                               [NUMBER] = " N",
                                               [STRING] = " TEXT",
                                               [NETWORKS] = " LIST",
                                               [CLAIMS] = " LIST"};

    fputs("seckill-gateway serves the flash sales of a PostgreSQL database over HTTP.\n\n"
          "Usage:\n  seckill-gateway [OPTION]...\n\nOptions:\n",
          out);
    for (const Option *option = table; option < table + lengthof(table); option++)
    {
        char usage[VARIABLE_SIZE];

        if (option->kind == SECRET)
            variable_name(option, usage);
        else
            snprintf(usage, sizeof(usage), "--%s%s", option->name, placeholders[option->kind]);
        fprintf(out, "  %-33s%s", usage, option->help);
        if (option->fallback)
            fprintf(out, " (default %s)", option->fallback);
        fputc('\n', out);
    }
    fputs("  --help                           show this help\n"
          "  --version                        show the version\n\n"
          "Each option is also a variable: --rate-limit is SECKILL_RATE_LIMIT.\n",
          out);
}
