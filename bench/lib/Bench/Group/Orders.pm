# One hot item that never runs out: seckill beside its peers, its last release, and other kinds of sale.
package Bench::Group::Orders;

use strict;
use warnings;

use Bench::Group  qw(claim peer seckill variant versus);
use Bench::Load   qw(run_generator);
use Bench::Method qw(many_rounds method);
use Bench::Peers  qw(procedure_peer redis_peer);
use Bench::Postgres;
use Bench::Results qw(ratio);
use Bench::Seckill qw(buy_in_batches buy_over_http buy_singly %BATCHES_OVER_MEMBERS %OVER_MEMBERS);

sub on {
    my ($name) = @_;
    return Bench::Postgres->named($name);
}

# The procedure is at its best with two clients: one works while the other's commit is flushed.
sub procedure {
    my ($disk) = @_;
    return peer('procedure', 'Stored procedure, one stock row, 2 clients', 'single', sub { procedure_peer(on($disk), 2) });
}

sub buy_from_node {
    my $postgres = on('local')->fresh_sale;
    my @command  = ('node', 'bench/node/crowd.js', $postgres->{directory}, @{ method() }{qw(seconds warm_up_s)});
    my $table    = $postgres->count_answers(run_generator(\@command, servers => [ $postgres->pid ]));
    $postgres->audit;
    return $table;
}

# The two sides of a close ratio are neighbours.
sub workloads {
    return [
        variant('batch-release', 'Batches, last release', sub { buy_in_batches(on('release')->fresh_sale) }),
        seckill('batch', 'Batches of 128, 2 clients', sub { buy_in_batches(on('local')->fresh_sale) }),
        variant('batch-group', 'Batches, group of eight',
            sub { buy_in_batches(on('local')->fresh_group, %BATCHES_OVER_MEMBERS) }),
        peer('redis-piped', 'Redis, pipelines of 128, 2 clients', 'batch',
            sub { redis_peer(connections => 2, batch => 128) }),
        seckill('node', 'Batched in Node, 256 buyers at a time', \&buy_from_node),

        variant('http-release', 'HTTP, last release', sub { buy_over_http(on('release')->fresh_sale) }),
        seckill('http', 'HTTP, 256 connections', sub { buy_over_http(on('local')->fresh_sale) }),
        variant('baskets', 'HTTP, baskets of three items in a group of eight',
            sub { buy_over_http(on('local')->fresh_group(per_buyer => 3), %OVER_MEMBERS, basket => 3) }),

        variant('single-release', 'Single calls, last release', sub { buy_singly(on('release')->fresh_sale) }),
        seckill('single', 'Single calls, 64 clients', sub { buy_singly(on('local')->fresh_sale) }),
        peer('redis', 'Redis, 64 clients', 'single', sub { redis_peer() }),
        procedure('local'),
    ];
}

sub claims {
    return [
        versus('Orders in batches of 128, with no HTTP', 'batch',  'redis-piped'),
        versus('Orders one call each, with no HTTP',     'single', 'redis'),
        claim('HTTP orders / stored procedure at its best', ratio('http', 'procedure'), at_least => 10, aim => 20, headline => 1),
        claim('Single calls / stored procedure at its best', ratio('single', 'procedure'), headline => 1),
        claim('Batched in Node / Redis, unbatched',          ratio('node',   'redis'),     headline => 1),

        claim('Batches / last release',      ratio('batch',  'batch-release'),  at_least => 0.95),
        claim('HTTP orders / last release',  ratio('http',   'http-release'),   at_least => 0.95),
        claim('Single calls / last release', ratio('single', 'single-release'), at_least => 0.95),

        claim('Batches, group of eight / one sale',      ratio('batch-group',  'batch'),  at_least => 0.7),
        claim('Baskets of three / orders, over HTTP',    ratio('baskets',      'http'),   at_least => 0.3),
    ];
}

sub groups {
    return (
        { name => 'orders', title => 'Orders', many_rounds(), workloads => workloads(), claims => claims() },
        {
            name      => 'orders-slow',
            title     => 'Orders, 1 ms added to every flush',
            many_rounds(),
            workloads => [
                seckill('http', 'HTTP, 256 connections', sub { buy_over_http(on('slow')->fresh_sale) }),
                procedure('slow'),
            ],
            claims => [
                claim('HTTP orders / stored procedure, with a slow flush', ratio('http', 'procedure'),
                    at_least => 40, aim => 80, headline => 1)
            ],
        },
    );
}

1;
