/*
 * line.h
 *    Asks the line and the sweep, whose rules are SQL.
 */
#ifndef SECKILL_LINE_H
#define SECKILL_LINE_H

#include "rules/request.h"
#include "store/sale.h"

extern bool sk_line_comes_first(const SkSale *sale);

extern bool sk_may_sweep(void);
extern bool sk_sweep_step(const char *function);
extern bool sk_sweep_for_buyers(const SkRequest *requests, int count);

#endif
