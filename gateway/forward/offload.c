/*
 * A queue and its threads. They run at a lower priority than the event loops, so when the
 * processors are full it is sign-ins and pictures that wait, and not purchases.
 */
#include "forward/offload.h"

#include <stdatomic.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "base/options.h"
#include "base/thread.h"
#include "http/reply.h"

typedef struct Job
{
    Task task;
    STAILQ_ENTRY(Job) link;
    Request *request;
    void (*work)(void *context);
    Step done;
    Step late;
    void *context;
} Job;

struct Offload
{
    int max_requests;
    const char *option;
    atomic_int admitted;

    pthread_mutex_t lock; /* protects jobs */
    pthread_cond_t has_jobs;
    STAILQ_HEAD(, Job) jobs;
};

static Job *
take_job(Offload *offload)
{
    pthread_mutex_lock(&offload->lock);
    while (STAILQ_EMPTY(&offload->jobs))
        pthread_cond_wait(&offload->has_jobs, &offload->lock);

    Job *job = STAILQ_FIRST(&offload->jobs);

    STAILQ_REMOVE_HEAD(&offload->jobs, link);
    pthread_mutex_unlock(&offload->lock);
    return job;
}

static void
refuse(Request *request, const char *option)
{
    reply_problem(request, 503, "busy", "Too many such requests are waiting (%s).", option);
}

void
offload_refuse_late(Request *request, void *context)
{
    refuse(request, "--request-timeout-ms");
}

static void *
run_jobs(void *offload)
{
    thread_yield_to_buyers();
    for (;;)
    {
        Job *job = take_job(offload);
        Request *request = job->request;

        if (clock_monotonic_us() - request->started_us < options.request_timeout_ms * US_PER_MS)
            job->work(job->context);
        else
            job->done = job->late;
        loop_post(request->loop, &job->task);
    }
    return NULL;
}

Offload *
offload_create(const char *name, int max_requests, const char *option)
{
    Offload *offload = alloc_zeroed(sizeof *offload);

    offload->max_requests = max_requests;
    offload->option = option;
    pthread_mutex_init(&offload->lock, NULL);
    pthread_cond_init(&offload->has_jobs, NULL);
    STAILQ_INIT(&offload->jobs);

    for (int i = 0; i < options.threads; i++)
        thread_must_start(name, run_jobs, offload);
    return offload;
}

static void
give_up_place(void *offload)
{
    atomic_fetch_sub(&((Offload *) offload)->admitted, 1);
}

bool
offload_admit(Offload *offload, Request *request)
{
    if (atomic_fetch_add(&offload->admitted, 1) >= offload->max_requests)
    {
        give_up_place(offload);
        refuse(request, offload->option);
        return false;
    }
    request_on_end(request, give_up_place, offload);
    return true;
}

static void
finish_job(Task *task)
{
    Job *job = container_of(task, Job, task);

    job->done(job->request, job->context);
}

void
offload_run(Offload *offload, Request *request, void (*work)(void *context), Step done, Step late,
            void *context)
{
    Job *job = request_alloc(request, sizeof *job);

    *job = (Job){.task.run = finish_job,
                 .request = request,
                 .work = work,
                 .done = done,
                 .late = late,
                 .context = context};
    pthread_mutex_lock(&offload->lock);
    STAILQ_INSERT_TAIL(&offload->jobs, job, link);
    pthread_cond_signal(&offload->has_jobs);
    pthread_mutex_unlock(&offload->lock);
}
