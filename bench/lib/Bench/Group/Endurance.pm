# Five minutes of orders, through checkpoints and autovacuum. They come at a fixed rate, so that a
# stall counts against every buyer who came during it, and not only against those in flight.
package Bench::Group::Endurance;

use strict;
use warnings;

use Bench::Group  qw(claim seckill);
use Bench::Method qw(method scaled);
use Bench::Postgres;
use Bench::Results  qw(figure rate);
use Bench::Seckill  qw(buy_in_batches buy_over_https);
use Seckill::System qw(read_file);

my $SECONDS       = scaled(300);
my $SHARE_OF_PEAK = 0.5;

# Most connections are needed only in a stall. If they were closed, the generator would stall to open them all.
my @PATIENT = qw(--request-timeout-ms 30000 --idle-timeout-ms 600000);

sub chores_done {
    my ($postgres) = @_;
    my $log = read_file("$postgres->{directory}/server.log");
    return (
        checkpoints => scalar(() = $log =~ /checkpoint starting: time/g),
        vacuums     => scalar(() = $log =~ /automatic vacuum of table "\S+order_data"/g),
    );
}

sub endure {
    my $postgres = Bench::Postgres->named('endurance', qw(checkpoint_timeout=1min log_autovacuum_min_duration=0 min_wal_size=4GB));

    # A server that has been up for a while reuses WAL files, and stops no commit to make one.
    $postgres->sql((q{SELECT pg_logical_emit_message(false, '', ''), pg_switch_wal()}) x scaled(128), 'CHECKPOINT');
    my $rate     = $SHARE_OF_PEAK * rate(buy_over_https($postgres->fresh_sale));
    my $fresh    = rate(buy_in_batches($postgres->fresh_sale));

    # The disk has yet to digest all that.
    $postgres->fresh_sale->settle;
    sleep scaled(20);
    my $table    = buy_over_https($postgres, rate => $rate, connections => scaled(1024), tail => 1,
        seconds => $SECONDS, requests => 1 + int $rate * $SECONDS, gateway => \@PATIENT, audit => 0);
    my $full     = rate(buy_in_batches($postgres));

    my %chores = chores_done($postgres);
    die "the run crossed no $_\n" for grep { !$chores{$_} && !method()->{smoke} } sort keys %chores;
    $table->{facts} = { %{ $table->{facts} }, %chores, full_over_fresh => $full / $fresh };
    return $table;
}

sub groups {
    return {
        name      => 'endurance',
        title     => 'Five minutes at half the peak rate',
        repeats   => 1,
        workloads => [ seckill('http', 'HTTPS, 1,024 connections', \&endure) ],
        claims    => [
            claim('Five minutes over HTTPS: orders a second', figure('http', 'ok', 'per_second'), headline => 1),
            claim('Five minutes over HTTPS: p99.9', figure('http', 'ok', 'p999_ms'), at_most => 50, unit => 'ms', headline => 1),
            claim('Five minutes over HTTPS: slowest answer', figure('http', 'ok', 'max_ms'), unit => 'ms'),
            claim('Five minutes over HTTPS: checkpoints', figure('http', 'facts', 'checkpoints')),
            claim('Five minutes over HTTPS: autovacuums of the orders', figure('http', 'facts', 'vacuums')),
            claim('Batches in the sale that has all those orders / in a new one', figure('http', 'facts', 'full_over_fresh')),
        ],
    };
}

1;
