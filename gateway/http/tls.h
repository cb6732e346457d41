/* The certificate of the buyers' port. Without --tls-cert-file, the first two do nothing. */
#pragma once

#include <openssl/ssl.h>

typedef void (*TlsObserver)(const SSL *ssl, int event, int value); /* OpenSSL's info callback */

/* Reads the files, or exits. */
void tls_init(TlsObserver on_event);

/* Reads them again for the handshakes to come. If they are wrong, logs that and changes nothing. */
void tls_reload(void);

/* The context in force, with a reference for the caller to free. Any thread may call it. */
SSL_CTX *tls_context(void);
