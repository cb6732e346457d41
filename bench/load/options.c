/* The command line. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "load.h"

Options options = {.requests = 1000000, .batch = 1, .connections = 64, .sale = 1, .sales = 1};

static const char usage[] =
    "usage: seckill-load http|sql|redis|buyers [OPTION...]\n"
    "\n"
    "Sends each of a crowd of distinct buyers once, in random order, and prints counts and\n"
    "latencies by result. \"buyers\" only lists their ids. SIGINT or SIGTERM ends a run early.\n"
    "\n"
    "  --requests N        stop after N buyers (1000000)\n"
    "  --seconds S         or after S seconds, if that is sooner\n"
    "  --warm-up S         seconds before those, left out of rates and latencies but counted\n"
    "  --connections N     each with one call in flight (64)\n"
    "  --idle N            more connections, which stay silent\n"
    "  --rate N            calls a second, with latency counted from when each was due;\n"
    "                      by default a connection calls again as soon as it has its answer\n"
    "  --sale ID           the sale (1)\n"
    "  --sales N           spread calls at random over N sales, from that one on\n"
    "  --first-buyer N     skip N buyers, to follow a run with new ones\n"
    "  --order FILE        a buyer's number, from 0, for each request; buyers may come again\n"
    "  --gate-tokens FILE  a gate token for each request\n"
    "  --progress          show a progress line on standard error\n"
    "  --announce          print \"started\" once all connections are open\n"
    "  --tail              add a column for the 99.9th percentile\n"
    "\n"
    "http: buys through a gateway, with a JWT per buyer signed with $SECKILL_JWT_SECRET\n"
    "  --port PORT         on 127.0.0.1\n"
    "  --tls               over TLS, with any certificate, and never resuming a session\n"
    "  --reconnect         on a new connection for each buyer\n"
    "  --get PATH          fetch PATH instead, as nobody in particular\n"
    "  --enter             enter the sale's line instead\n"
    "  --basket N          buy from N of the --sales at once instead\n"
    "  --jwts FILE         send these JWTs instead, over and over\n"
    "\n"
    "sql: a column named \"result\" is counted; without one, a call counts as \"ok\"\n"
    "  --database TEXT     a libpq connection string\n"
    "  --sql STATEMENT     $1 is the sale, $2 the buyer, $3 the gate token, and $4 the\n"
    "                      sale of each buyer of a batch; may be repeated\n"
    "  --batch N           N buyers a call, as arrays\n"
    "\n"
    "redis: the first word of the status reply is counted\n"
    "  --socket PATH       a Unix socket\n"
    "  --command WORDS     the buyer is added as the last argument\n"
    "  --batch N           pipelines of N commands\n";

/* An option's value goes to whichever destination is set. */
typedef struct Definition
{
    const char *name;
    int64_t *integer;
    double *real;
    const char **text;
    bool *flag;
    double min, max;
} Definition;

static const char *statement;
static bool help;

static const Definition definitions[] = {
    {"requests", .integer = &options.requests, .min = 1, .max = 1e9},
    {"seconds", .real = &options.seconds, .max = 1e6},
    {"warm-up", .real = &options.warm_up_s, .max = 1e6},
    {"connections", .integer = &options.connections, .min = 1, .max = 60000},
    {"idle", .integer = &options.idle, .max = 60000},
    {"rate", .real = &options.rate, .max = 1e8},
    {"sale", .integer = &options.sale, .max = 1e15},
    {"sales", .integer = &options.sales, .min = 1, .max = 1e9},
    {"first-buyer", .integer = &options.first_buyer, .max = 1e12},
    {"gate-tokens", .text = &options.gate_tokens},
    {"order", .text = &options.order},
    {"tail", .flag = &options.tail},
    {"progress", .flag = &options.progress},
    {"port", .integer = &options.port, .min = 1, .max = 65535},
    {"announce", .flag = &options.announce},
    {"tls", .flag = &options.tls},
    {"reconnect", .flag = &options.reconnect},
    {"get", .text = &options.get},
    {"enter", .flag = &options.enter},
    {"basket", .integer = &options.basket, .min = 1, .max = MAX_BASKET_ITEMS},
    {"jwts", .text = &options.jwts},
    {"database", .text = &options.database},
    {"sql", .text = &statement},
    {"batch", .integer = &options.batch, .min = 1, .max = 10000},
    {"socket", .text = &options.socket},
    {"command", .text = &options.command},
    {"help", .flag = &help},
};

#define DEFINITION_COUNT (sizeof definitions / sizeof definitions[0])

static double
parse_number(const Definition *definition, const char *text)
{
    char *end;
    double value = strtod(text, &end);

    if (end == text || *end != '\0' || !(value >= definition->min && value <= definition->max) ||
        (definition->integer != NULL && value != (double) (int64_t) value))
        errx(2, "--%s takes a %s from %.0f to %.0f, not \"%s\"", definition->name,
             definition->integer != NULL ? "whole number" : "number", definition->min,
             definition->max, text);
    return value;
}

static void
set_option(const Definition *definition, const char *text)
{
    if (definition->flag != NULL)
        *definition->flag = true;
    else if (definition->integer != NULL)
        *definition->integer = (int64_t) parse_number(definition, text);
    else if (definition->real != NULL)
        *definition->real = parse_number(definition, text);
    else if (definition->text != &statement)
        *definition->text = text;
    else if (options.statement_count < MAX_STATEMENTS)
        options.statements[options.statement_count++] = text;
    else
        errx(2, "--sql may be given at most %d times", MAX_STATEMENTS);
}

static const Protocol *
find_protocol(const char *name)
{
    if (strcmp(name, "http") == 0)
        return &http_protocol;
    if (strcmp(name, "sql") == 0)
        return &sql_protocol;
    if (strcmp(name, "redis") == 0)
        return &redis_protocol;
    if (strcmp(name, "buyers") != 0)
        errx(2, "name one of http, sql, redis and buyers; see --help");
    return NULL;
}

void
options_parse(int argc, char **argv)
{
    struct option long_options[DEFINITION_COUNT + 1] = {0};
    int found, index;

    for (size_t i = 0; i < DEFINITION_COUNT; i++)
    {
        long_options[i].name = definitions[i].name;
        long_options[i].has_arg = definitions[i].flag != NULL ? no_argument : required_argument;
    }
    while ((found = getopt_long(argc, argv, "", long_options, &index)) != -1)
    {
        if (found != 0)
            exit(2);
        set_option(&definitions[index], optarg);
    }
    if (help)
    {
        fputs(usage, stdout);
        exit(0);
    }
    options.protocol = find_protocol(optind == argc - 1 ? argv[optind] : "");
}
