/*
 * wait.c
 *    Waits for another transaction, but not for so long as to miss what else happens.
 *
 * A buyer who waits for the units of one open transaction must notice a restock or the sale's
 * end, and nothing can wake a backend from a lock wait but an error. Polling instead would hide
 * the wait from the deadlock detector and from pg_locks. So this is a real lock wait, which a timer
 * of ours cancels, and whose error is caught.
 *
 * The server has one flag for every cancel, so a real one could hide behind ours. All real ones,
 * lock_timeout and statement_timeout among them, come as SIGINT. Ours does not, and the signal is
 * watched for while the timer runs.
 */
#include "postgres.h"

#include <signal.h>

#include "access/xact.h"
#include "miscadmin.h"
#include "storage/latch.h"
#include "storage/lmgr.h"
#include "storage/proc.h"
#include "utils/resowner.h"
#include "utils/timeout.h"

#include "server/wait.h"

#define SLICE_MS 250

static TimeoutId timer = MAX_TIMEOUTS; /* until it is registered */
static struct sigaction servers_action;
static volatile sig_atomic_t was_signalled;

static void
ask_for_cancel(void)
{
    InterruptPending = true;
    QueryCancelPending = true;
    SetLatch(MyLatch);
}

static void
note_signal(int signal_number)
{
    was_signalled = true;
    servers_action.sa_handler(signal_number);
}

static void
watch_for_signal(void)
{
    struct sigaction ours;

    was_signalled = false;
    sigaction(SIGINT, NULL, &servers_action);
    ours = servers_action;
    ours.sa_handler = note_signal;
    sigaction(SIGINT, &ours, NULL);
}

/* Afterwards a cancel is pending only if the signal has come, and has not been raised yet. */
static void
stop_timer(bool has_raised)
{
    disable_timeout(timer, false);
    QueryCancelPending = false;
    sigaction(SIGINT, &servers_action, NULL);
    if (was_signalled && !has_raised)
        ask_for_cancel();
}

/* Returns the error that ended the wait, or NULL if the transaction or the slice has ended. */
static ErrorData *
wait_for_one_slice(TransactionId transaction)
{
    MemoryContext memory = CurrentMemoryContext;
    ErrorData *volatile failure = NULL;
    volatile bool is_timed = false;

    watch_for_signal();
    PG_TRY();
    {
        CHECK_FOR_INTERRUPTS();
        is_timed = true;
        enable_timeout_after(timer, SLICE_MS);
        XactLockTableWait(transaction, NULL, NULL, XLTW_None);
        stop_timer(false);
    }
    PG_CATCH();
    {
        stop_timer(true);
        MemoryContextSwitchTo(memory);
        if (!is_timed || was_signalled || geterrcode() != ERRCODE_QUERY_CANCELED)
            failure = CopyErrorData();
        FlushErrorState();
    }
    PG_END_TRY();
    return failure;
}

/*
 * Returns when the transaction has ended or a slice of time has passed. The caller's lock_timeout
 * and deadlock_timeout apply to the sum of the slices, which is kept in "waited_ms".
 */
void
sk_wait_a_while(TransactionId transaction, int *waited_ms)
{
    MemoryContext memory = CurrentMemoryContext;
    ResourceOwner owner = CurrentResourceOwner;
    int lock_timeout_ms = LockTimeout;
    int deadlock_timeout_ms = DeadlockTimeout;
    ErrorData *failure;

    if (timer == MAX_TIMEOUTS)
        timer = RegisterTimeout(USER_TIMEOUT, ask_for_cancel);
    BeginInternalSubTransaction(NULL);
    MemoryContextSwitchTo(memory);

    if (lock_timeout_ms > 0)
        LockTimeout = Max(lock_timeout_ms - *waited_ms, 1);
    if ((*waited_ms + SLICE_MS) / deadlock_timeout_ms > *waited_ms / deadlock_timeout_ms)
        DeadlockTimeout = Min(deadlock_timeout_ms, SLICE_MS / 2);
    failure = wait_for_one_slice(transaction);
    LockTimeout = lock_timeout_ms;
    DeadlockTimeout = deadlock_timeout_ms;

    RollbackAndReleaseCurrentSubTransaction();
    MemoryContextSwitchTo(memory);
    CurrentResourceOwner = owner;
    if (failure != NULL)
        ReThrowError(failure);
    *waited_ms += SLICE_MS;
}
