/*
 * The generic cell rate algorithm over a count-min sketch.
 *
 * A cell holds the time at which its keys' allowance will be whole again. A key has a cell in each
 * of two rows and is judged by the kinder one, so it suffers for others only if both its cells are
 * shared with keys that are at their limit at that moment.
 */
#include "base/limiter.h"

#include <stdatomic.h>

#include "base/digest.h"
#include "base/loop.h"

#define CELLS (1 << 17)

struct Limiter
{
    int64_t interval_us;
    int64_t tolerance_us;
    _Atomic int64_t rested_at_us[2][CELLS];
};

Limiter *
limiter_create(int64_t interval_us, int burst)
{
    Limiter *limiter = alloc_zeroed(sizeof(Limiter));

    limiter->interval_us = interval_us;
    limiter->tolerance_us = interval_us * (burst - 1);
    return limiter;
}

bool
limiter_allows(Limiter *limiter, Text key, int64_t now_us, bool counts)
{
    Digest digest = digest_of(key);
    _Atomic int64_t *cells[2] = {&limiter->rested_at_us[0][digest.low % CELLS],
                                 &limiter->rested_at_us[1][digest.high % CELLS]};

    for (;;)
    {
        int64_t seen[2] = {*cells[0], *cells[1]};
        int kinder = seen[1] < seen[0];
        int64_t start_us = seen[kinder] > now_us ? seen[kinder] : now_us;
        int64_t next_us = start_us + limiter->interval_us;

        if (start_us - now_us > limiter->tolerance_us || !counts)
            return start_us - now_us <= limiter->tolerance_us;

        /* Start again if another thread changed a cell meanwhile, so that no attempt is missed. */
        if ((seen[!kinder] >= next_us ||
             atomic_compare_exchange_strong(cells[!kinder], &seen[!kinder], next_us)) &&
            atomic_compare_exchange_strong(cells[kinder], &seen[kinder], next_us))
            return true;
    }
}
