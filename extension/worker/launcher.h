/*
 * launcher.h
 *    Starts a worker in each database whose sweep is due.
 */
#ifndef SECKILL_LAUNCHER_H
#define SECKILL_LAUNCHER_H

#define SK_LAUNCHER_TICK_MS 200

extern void sk_launcher_register(void);

#endif
