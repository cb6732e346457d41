/*
 * Registering, signing in and changing a password all take the same steps:
 *
 *   1. The database finds the login, counts the attempt, and gives the password's hash.
 *   2. Another thread checks the password that was given, and hashes the one that is to be set.
 *   3. The database stores the outcome with a new session, whose cookie goes in the answer.
 *
 * A sign-in to a login that does not exist takes steps 1 and 2 like any other, and gets the answer
 * to a wrong password.
 */
#include "api/accounts.h"

#include "auth/cookie.h"
#include "auth/identity.h"
#include "auth/password.h"
#include "auth/session.h"
#include "base/clock.h"
#include "base/options.h"
#include "forward/offload.h"
#include "forward/query.h"
#include "http/input.h"
#include "http/reply.h"

typedef struct Attempt
{
    const char *login; /* as the database has it */
    char address[INET6_ADDRSTRLEN];
    const char *password;     /* to check; NULL when registering */
    const char *new_password; /* to set; NULL when signing in */

    char stored_hash[PASSWORD_HASH_BYTES]; /* empty if there is no such login */
    char new_hash[PASSWORD_HASH_BYTES];
    bool wrong_password;
    bool out_of_memory;
    char token[SESSION_TOKEN_LENGTH + 1];
} Attempt;

static Offload *hashers;

void
accounts_init(void)
{
    if (options.accounts)
        hashers = offload_create("passwords", options.max_sign_ins, "--max-sign-ins");
}

static void
refuse(Request *request, const Attempt *attempt)
{
    if (attempt->password == NULL)
        reply_problem(request, 409, "login_taken", "This login already has an account.");
    else if (attempt->new_password == NULL)
        identity_refuse(request, "bad_credentials", NULL, "The login or the password is wrong.");
    else
        reply_problem(request, 403, "wrong_password", "The current password is wrong.");
}

static void
on_stored(Request *request, const Rows *rows, void *context)
{
    const Attempt *attempt = context;
    const char *buyer_id = row_string(rows_at(rows, 0), "buyer_id");

    /* Another request took the login, or changed the password, since step 1. */
    if (buyer_id == NULL)
    {
        refuse(request, attempt);
        return;
    }

    cookie_set(request, attempt->token, options.session_lifetime_s);
    if (attempt->password != NULL && attempt->new_password != NULL)
    {
        session_cache_forget_buyer(buyer_id, clock_monotonic_us());
        reply_empty(request, 204);
    }
    else
        reply_json(request, 201,
                   json_pack("{s:s, s:s}", "buyer_id", buyer_id, "login", attempt->login));
}

static void
store(Request *request, void *context)
{
    Attempt *attempt = context;

    if (attempt->wrong_password)
    {
        refuse(request, attempt);
        return;
    }
    if (attempt->out_of_memory)
    {
        reply_problem(request, 500, "internal_error", "There is no memory to hash the password.");
        return;
    }

    session_new_token(attempt->token);

    const char *token_hash = session_hash_parameter(request, text_of(attempt->token));
    const char *lifetime = request_format(request, "%d seconds", options.session_lifetime_s);
    const Query registering = {.sql = "SELECT seckill.account_create($1, $2, $3, $4) AS buyer_id",
                               PARAMETERS(attempt->login, attempt->new_hash, token_hash, lifetime)};
    const Query signing_in = {
        .sql = "SELECT seckill.session_open($1, $2, $3, $4, $5) AS buyer_id",
        PARAMETERS(attempt->login, attempt->stored_hash, token_hash, lifetime, attempt->address)};
    const Query changing = {
        .sql = "SELECT seckill.account_change_password($1, $2, $3, $4, $5, $6) AS buyer_id",
        PARAMETERS(attempt->login, attempt->stored_hash, token_hash, lifetime, attempt->address,
                   attempt->new_hash)};
    Query query = !attempt->password ? registering : !attempt->new_password ? signing_in : changing;

    query.on_rows = on_stored;
    query.context = attempt;
    query_run(request, &query);
}

static void
check_and_hash(void *context)
{
    Attempt *attempt = context;

    if (attempt->password != NULL && !password_matches(attempt->password, attempt->stored_hash))
        attempt->wrong_password = true;
    else if (attempt->new_password != NULL)
        attempt->out_of_memory = !password_hash(attempt->new_password, attempt->new_hash);
}

static void
on_retracted(Request *request, const Rows *rows, void *context)
{
    offload_refuse_late(request, NULL);
}

static void
retract(Request *request, void *context)
{
    const Attempt *attempt = context;

    query_run(request, &(Query){.sql = "SELECT seckill.account_retract($1, $2)",
                                PARAMETERS(attempt->login, attempt->address),
                                .on_rows = on_retracted});
}

static void
on_counted(Request *request, const Rows *rows, void *context)
{
    Attempt *attempt = context;
    Row row = rows_at(rows, 0);
    const char *result = row_string(row, "result");
    const char *stored_hash = row_string(row, "password_hash");

    attempt->login = request_copy(request, text_of(row_string(row, "login")));
    if (strcmp(result, "ok") != 0)
    {
        reply_retry_after(request, row_integer(row, "retry_after_s") * US_PER_S);
        reply_problem(request, 429, "too_many_attempts", "There have been too many attempts %s.",
                      strcmp(result, "address_limited") == 0
                          ? "from this address (--address-attempts)"
                          : "at this login (--login-attempts)");
    }
    else if (attempt->password == NULL && stored_hash != NULL)
        refuse(request, attempt);
    else
    {
        snprintf(attempt->stored_hash, sizeof attempt->stored_hash, "%s",
                 stored_hash ? stored_hash : "");
        offload_run(hashers, request, check_and_hash, store, retract, attempt);
    }
}

static void
start_attempt(Request *request, const Login *login, const char *password, const char *new_password)
{
    if (!offload_admit(hashers, request))
        return;

    Attempt *attempt = request_alloc(request, sizeof *attempt);

    address_format(address_subscriber(request->client), attempt->address);
    attempt->password = password;
    attempt->new_password = new_password;
    query_run(request, &(Query){.sql = "SELECT * FROM seckill.account_find($1, $2) login,"
                                       " seckill.account_attempt(login, $3, $4, $5)",
                                PARAMETERS(login->text, login->typed, attempt->address,
                                           query_int(request, options.login_attempts),
                                           query_int(request, options.address_attempts)),
                                .on_rows = on_counted,
                                .context = attempt});
}

static void
refuse_member(Request *request, const char *code, const char *name, const char *reason,
              const char *detail)
{
    reply_problem_with(request, 400, code, detail,
                       json_pack("{s:s, s:s*}", "member", name, "reason", reason));
}

/* This and the readers below return NULL or false having answered. */
static const char *
read_required(Request *request, json_t *body, const char *name)
{
    const char *value = NULL;

    if (!request_string_member(request, body, name, &value))
        return NULL;
    if (value == NULL)
        refuse_member(request, "invalid", name, NULL,
                      request_format(request, "%s is required.", name));
    return value;
}

/* The rules for a new password are not applied to an old one, which may be from before them. */
static const char *
read_password(Request *request, json_t *body, const char *name, bool is_new)
{
    const char *password = read_required(request, body, name);

    if (password == NULL)
        return NULL;

    if (strlen(password) > PASSWORD_MAX_BYTES)
        refuse_member(
            request, "invalid_password", name, "too_long",
            request_format(request, "%s must be at most %d bytes.", name, PASSWORD_MAX_BYTES));
    else if (is_new && password_is_too_short(password))
        refuse_member(request, "invalid_password", name, "too_short",
                      request_format(request, "%s must have at least %d characters.", name,
                                     PASSWORD_MIN_CHARACTERS));
    else
        return password;
    return NULL;
}

/* Likewise, a login that could not be registered today may already have an account. */
static bool
read_login(Request *request, json_t *body, bool is_new, Login *login)
{
    const char *typed = read_required(request, body, "login");

    if (typed == NULL)
        return false;

    const char *problem = login_normalize(typed, strlen(typed), options.calling_code, login);

    if (problem == NULL || (!is_new && login->text[0]))
        return true;
    refuse_member(request, "invalid_login", "login", NULL, problem);
    return false;
}

static void
enter(Request *request, bool is_new)
{
    json_t *body = request_json(request, (const char *const[]){"login", "password", NULL});
    Login login;

    if (body == NULL || !read_login(request, body, is_new, &login))
        return;

    const char *password = read_password(request, body, "password", is_new);

    if (password != NULL)
        start_attempt(request, &login, is_new ? NULL : password, is_new ? password : NULL);
}

void
accounts_register(Request *request)
{
    enter(request, true);
}

void
accounts_sign_in(Request *request)
{
    enter(request, false);
}

void
accounts_change_password(Request *request)
{
    Login login = {0};

    if (request->login == NULL)
    {
        reply_problem(request, 403, "not_an_account",
                      "This buyer signs in at the shop, and has no password here.");
        return;
    }

    json_t *body = request_json(request, (const char *const[]){"password", "new_password", NULL});
    const char *password = body ? read_password(request, body, "password", false) : NULL;
    const char *new_password = password ? read_password(request, body, "new_password", true) : NULL;

    snprintf(login.text, sizeof login.text, "%s", request->login);
    memcpy(login.typed, login.text, sizeof login.typed);
    if (new_password != NULL)
        start_attempt(request, &login, password, new_password);
}
