/* TLS 1.2 and 1.3 on the system's OpenSSL. h2o's own picotls is never used. */
#include "http/tls.h"

#include <openssl/err.h>

#include "base/log.h"
#include "base/loop.h"
#include "base/options.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* protects current */
static SSL_CTX *current;
static TlsObserver observer;

static SSL_CTX *
create_context(void)
{
    static const h2o_iovec_t protocols[] = {{H2O_STRLIT("http/1.1")}, {0}};
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());

    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) ||
        !SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20") ||
        !SSL_CTX_set1_groups_list(context, "X25519:P-256:P-384")) /* no slow finite fields */
        log_fatal("cannot initialise TLS");
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS); /* 34 kB for each idle connection */
    SSL_CTX_set_info_callback(context, observer);
    h2o_ssl_register_alpn_protocols(context, protocols);

    /* Sessions resume by tickets, which cost no memory here. Each context has new keys for them. */
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 1);

    /* An encrypted key then fails, and does not ask at the terminal. */
    SSL_CTX_set_default_passwd_cb_userdata(context, "");
    return context;
}

/* False having logged the cause. */
static bool
read_files(SSL_CTX *context)
{
    const char *chain = options.tls_cert_file, *key = options.tls_key_file;
    char cause[256];

    ERR_clear_error();
    if (!SSL_CTX_use_certificate_chain_file(context, chain))
        log_message("cannot use --tls-cert-file %s: %s", chain,
                    ERR_error_string(ERR_get_error(), cause));
    else if (X509_cmp_current_time(X509_get0_notAfter(SSL_CTX_get0_certificate(context))) < 0)
        log_message("the certificate in --tls-cert-file %s has expired", chain);
    else if (!SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) ||
             !SSL_CTX_check_private_key(context))
        log_message("--tls-key-file %s must be the certificate's key, with no passphrase: %s", key,
                    ERR_error_string(ERR_get_error(), cause));
    else
        return true;
    return false;
}

void
tls_init(TlsObserver on_event)
{
    observer = on_event;
    if (options.tls_cert_file && !read_files(current = create_context()))
        exit(EXIT_FAILURE);
}

void
tls_reload(void)
{
    SSL_CTX *fresh = options.tls_cert_file ? create_context() : NULL;
    SSL_CTX *unused = fresh;

    if (fresh && read_files(fresh))
    {
        pthread_mutex_lock(&lock);
        unused = current;
        current = fresh;
        pthread_mutex_unlock(&lock);
    }
    if (fresh)
        log_message(unused == fresh ? "keeping the certificate as it was"
                                    : "read the certificate again");
    SSL_CTX_free(unused);
}

SSL_CTX *
tls_context(void)
{
    SSL_CTX *context;

    pthread_mutex_lock(&lock);
    SSL_CTX_up_ref(context = current);
    pthread_mutex_unlock(&lock);
    return context;
}
