# What a million on a waiting list cost the buyers who are refused.
package Bench::Group::Line;

use strict;
use warnings;

use Bench::Group  qw(claim seckill variant);
use Bench::Method qw(scaled);
use Bench::Postgres;
use Bench::Results qw(ratio);
use Bench::Seckill qw(buy_over_http buy_singly sell);

my ($MANY,     $UNITS)   = (scaled(1e6), 100);
my ($WAITLIST, $NO_LINE) = (1,           2);

sub cluster {
    return Bench::Postgres->named('line');
}

sub sold_out {
    my ($sale_id, %settings) = @_;
    sell(cluster()->add_sale($sale_id, stock => $UNITS, hold => q{'1 day'}, %settings), $UNITS, sale => $sale_id);
    return;
}

sub fill_line {
    cluster()->fresh_extension;
    sold_out($NO_LINE);
    sold_out($WAITLIST, allocation => q{'waitlist'});
    cluster()->send_buyers('sql', sql => 'SELECT * FROM seckill_enter_batch($1, $2)', sale => $WAITLIST,
        requests => $MANY, batch => 2000, connections => 2, expect => ['entered']);
    cluster()->settle;
    return;
}

# seckill_check() would take longer over the long line than the rounds do.
sub audit_line {
    my $counts = cluster()->sql('SELECT count(*), (SELECT sum(waiting) FROM seckill.sales) FROM seckill.orders');
    my $wanted = join '|', 2 * $UNITS, $MANY;
    die "there are $counts orders and buyers waiting, not $wanted\n" if $counts ne $wanted;
    return cluster()->check($NO_LINE);
}

sub refuse {
    my ($buy, $sale_id) = @_;
    return sub { $buy->(cluster(), sale => $sale_id, expect => ['sold_out'], audit => 0) };
}

sub groups {
    return {
        name      => 'line',
        title     => 'A million in line',
        prepare   => \&fill_line,
        audit     => \&audit_line,
        workloads => [
            seckill('http-waitlist', 'HTTP, a million on the waiting list', refuse(\&buy_over_http, $WAITLIST)),
            variant('http',   'HTTP, no line',         refuse(\&buy_over_http, $NO_LINE)),
            variant('single', 'Single calls, no line', refuse(\&buy_singly,    $NO_LINE)),
            seckill('single-waitlist', 'Single calls, a million on the waiting list', refuse(\&buy_singly, $WAITLIST)),
        ],
        claims => [
            claim('HTTP refusals, a million on the waiting list / no line', ratio('http-waitlist', 'http'),
                at_least => 0.9, headline => 1),
            claim('Refused single calls, a million on the waiting list / no line', ratio('single-waitlist', 'single'),
                at_least => 0.9),
        ],
    };
}

1;
