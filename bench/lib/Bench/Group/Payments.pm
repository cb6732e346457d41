# Confirming holds, one call for each, beside the last release, which kept no ledger.
package Bench::Group::Payments;

use strict;
use warnings;

use Bench::Group  qw(claim seckill variant);
use Bench::Method qw(scaled);
use Bench::Postgres;
use Bench::Results qw(ratio);

my $HOLDS = scaled(30_000);

# One session's order ids follow each other, so a sequence hands them out.
sub confirm {
    my ($cluster, $arguments, $holds) = @_;
    return sub {
        my $postgres = Bench::Postgres->named($cluster)
          ->fresh_sale(hold => q{'1 day'}, price => '19.90', currency => q{'EUR'});
        my $first = $postgres->sql(<<~"SQL");
            SELECT min(order_id) FROM generate_series(0, $holds - 1, 100) AS start,
                   seckill_execute_batch(1, ARRAY(SELECT generate_series(start, start + 99)::text))
            SQL
        $postgres->sql("CREATE SCHEMA peer; CREATE UNLOGGED SEQUENCE peer.orders START $first");
        $postgres->settle;
        my $table = $postgres->send_buyers(
            'sql',
            sql         => "SELECT seckill_confirm(\$1, nextval('peer.orders'), \$2 $arguments) AS result",
            expect      => ['confirmed'],
            connections => 16,
            requests    => $holds
        );
        my $paid = $postgres->sql(q{SELECT count(*) FROM seckill.orders WHERE payment_ref IS NOT NULL});
        die "$holds holds were paid for, but $paid have a payment\n" if $paid != $holds;
        $postgres->check;
        return $table;
    };
}

sub groups {
    return {
        name      => 'payments',
        title     => 'Confirming payments',
        workloads => [
            variant('release', 'Last release, with no amount', confirm('release', q{}, $HOLDS)),
            seckill('exact', 'With the amount, 16 clients', confirm('local', q{, 19.90, 'EUR'}, $HOLDS)),
            variant('overpaid', 'Too much, so that each makes a refund due', confirm('local', q{, 20, 'EUR'}, scaled(10_000))),
        ],
        claims => [
            claim('Confirming / last release', ratio('exact', 'release'), at_least => 0.8),
            claim('Confirming with a refund / without', ratio('overpaid', 'exact')),
        ],
    };
}

1;
