/* A rate limit for any number of keys, in fixed memory, shared by all threads without a lock. */
#pragma once

#include "base/text.h"

typedef struct Limiter Limiter;

/* Allows each key "burst" attempts at once, and one more every interval_us. Takes 2 MB. */
Limiter *limiter_create(int64_t interval_us, int burst);

/* Whether the key has an attempt left. If so, and it "counts", that attempt is used. */
bool limiter_allows(Limiter *limiter, Text key, int64_t now_us, bool counts);
