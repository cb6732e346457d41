/*
 * Answers. Each function but reply_header() and reply_retry_after() ends the handler's use of the
 * request. An answer is "Cache-Control: no-store" unless it was given another such header.
 */
#pragma once

#include "base/log.h"
#include "http/request.h"

/* Neither string is copied: pass literals or the request's memory. The name is in lower case. */
void reply_header(Request *request, const char *name, const char *value);
void reply_retry_after(Request *request, int64_t wait_us);

/* The body is not copied either. */
void reply_bytes(Request *request, int status, const char *content_type, Text body);
void reply_empty(Request *request, int status);

/* For answers that a CDN may keep: 200 with the body, or 304 if the client has this version. */
void reply_cacheable(Request *request, const char *content_type, Text body, const char *etag,
                     const char *cache_control);

/* Takes over the reference to the body. */
void reply_json(Request *request, int status, json_t *body);

/* An RFC 9457 problem: {title, status, detail, code}. */
void reply_problem(Request *request, int status, const char *code, const char *detail_format, ...)
    PRINTF_LIKE(4);

/* The same with more members, whose reference it takes over. */
void reply_problem_with(Request *request, int status, const char *code, const char *detail,
                        json_t *members);

/* The problem for one of the extension's refusals, such as "not_started". */
void reply_refusal(Request *request, const char *result);

/*
 * A 200 answer of unknown length. next() is called at once, and again whenever the client has taken
 * the last piece. Each call must lead, now or later, to one reply_piece() or reply_abort(). If the
 * client goes away, next() is not called again.
 */
void reply_stream(Request *request, const char *content_type, Step next, void *context);
void reply_piece(Request *request, Text piece, bool last); /* copies the piece */
void reply_abort(Request *request); /* cuts the connection, so the client sees a broken download */
bool reply_has_started(const Request *request);
