# Twice the load that the system can serve, sent at a fixed rate whatever the answers.
#
# Where the generator, the gateway and PostgreSQL share a few cores, the processors give out first,
# and sending the excess takes them from the orders. So the same is also measured with the
# database as the bottleneck: a slow flush, and small batches on one connection.
package Bench::Group::Overload;

use strict;
use warnings;

use Bench::Group  qw(claim seckill);
use Bench::Method qw(method scaled timed);
use Bench::Postgres;
use Bench::Results qw(figure rate);
use Bench::Seckill qw(buy_over_http);

my $DEADLINE_MS = method()->{smoke} ? 30_000 : 1000;
my $QUEUE       = 1024;
my $SECONDS     = method()->{smoke} ? 0.1 : 4;    # a backlog grows with the time that it is given

sub overload {
    my ($name, $label, $disk, @flags) = @_;
    my $buy = sub {
        buy_over_http(Bench::Postgres->named($disk)->fresh_sale, expect => [qw(ok overloaded unknown)],
            gateway => [ '--max-queue', scaled($QUEUE), '--request-timeout-ms', $DEADLINE_MS, @flags ], @_);
    };

    my $peak;
    my $find_peak = sub { $peak = $buy->(connections => scaled($QUEUE)) };
    my $double    = sub {
        my $rate = 2 * rate($peak // $find_peak->(), 'ok');
        $buy->(timed($rate), seconds => $SECONDS, requests => 1 + int $rate * ($SECONDS + 1), rate => $rate, connections => scaled(8 * $QUEUE));
    };
    my $wide      = sub { $buy->(connections => scaled(8 * $QUEUE)) };
    my $over_peak = sub {
        my ($result) = @_;
        return sub { rate($_[0]{double}, $result) / rate($_[0]{peak}, 'ok') };
    };

    return {
        name      => $name,
        title     => "Overload, $label",
        repeats   => 1,
        workloads => [
            seckill('peak',   "HTTP, $QUEUE connections", $find_peak),
            seckill('double', 'HTTP, twice that rate',    $double),
            $disk eq 'local' ? seckill('wide', 'HTTP, 8,192 connections', $wide) : (),
        ],
        claims => [
            claim("Overload, $label: answers / peak", $over_peak->('all')),
            claim("Overload, $label: orders / peak", $over_peak->('ok'), at_least => 0.9),
            claim("Overload, $label: slowest answer", figure('double', 'all', 'max_ms'),
                at_most => $DEADLINE_MS, aim => 300, unit => 'ms'),
            $disk eq 'local'
            ? claim("Overload, $label: slowest answer to those who are connected", figure('wide', 'all', 'max_ms'),
                at_most => $DEADLINE_MS, unit => 'ms')
            : (),
        ],
    };
}

sub groups {
    return (
        overload('overload',      'bound by the processors', 'local'),
        overload('overload-slow', 'bound by the database',   'slow', qw(--max-batch 16 --purchase-connections 1)),
    );
}

1;
