/*
 * table_spec.h
 *    The columns and indexes that a module expects of its table.
 */
#ifndef SECKILL_TABLE_SPEC_H
#define SECKILL_TABLE_SPEC_H

#define SK_MAX_COLUMNS 24
#define SK_MAX_INDEXES 4
#define SK_MAX_KEYS 3

/* Each list ends at the first unnamed element. */
typedef struct SkTableSpec
{
    const char *name;
    struct
    {
        const char *name;
        Oid type;
    } columns[SK_MAX_COLUMNS];
    struct
    {
        const char *name;
        int key_count;
        int keys[SK_MAX_KEYS]; /* numbers in "columns" */
    } indexes[SK_MAX_INDEXES];

    Oid relation; /* as it was last opened */

    /* The rest is private to table*.c. */
    struct SkTableSpec *next;
    struct SkTableFacts *facts;
    bool is_outdated;
} SkTableSpec;

#endif
