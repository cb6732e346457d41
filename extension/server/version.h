/*
 * version.h
 *    Keeps this library from running on another version's SQL.
 */
#ifndef SECKILL_VERSION_H
#define SECKILL_VERSION_H

#define SK_VERSION "0.3.0"

extern void sk_require_version(void);

#endif
