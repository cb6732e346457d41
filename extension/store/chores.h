/*
 * chores.h
 *    Tells the sweep of moves of units that may give it work.
 */
#ifndef SECKILL_CHORES_H
#define SECKILL_CHORES_H

#include "store/sale.h"

extern void sk_chores_note_move(const SkSale *sale, bool gives_units, bool ends_holds);
extern TimestampTz sk_chores_next_due(void);

#endif
