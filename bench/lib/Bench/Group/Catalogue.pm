# A shop after years of daily sales, beside a young one. Each has 300 current sales and a hot one.
package Bench::Group::Catalogue;

use strict;
use warnings;

use JSON::PP qw(decode_json encode_json);

use Bench::Group  qw(claim seckill variant);
use Bench::Load   qw(run_load);
use Bench::Method qw(method scaled timed);
use Bench::Postgres;
use Bench::Results qw(figure ratio);
use Bench::Seckill qw(buy_in_batches);
use Seckill::Child;

my %SALES       = (young => scaled(1000), old => scaled(100_000));
my $CURRENT     = scaled(300);
my $ORDERS_EACH = 5;

# What the storefront asks for. The gateway would cache the list, so the database is asked directly.
my %PAGES = (
    sales => [
        list_sales => $CURRENT + 1,
        { query => { state => 'open,scheduled,all_held,paused,sold_out', sort => '-starts_at', limit => '1000' } }
    ],
    orders => [ list_all_orders => $ORDERS_EACH, { buyer_id => 'buyer 1', query => {} } ],
);

my %sizes;

# Runs the PL/pgSQL for each n up to the count, in two sessions, and returns the database's size afterwards.
sub for_each_sale {
    my ($postgres, $count, $statements) = @_;
    my @sessions = map { Seckill::Child->start([ $postgres->psql_command(<<~"SQL") ]) } 1, 2;
        DO \$\$ BEGIN
            FOR n IN $_ .. $count BY 2 LOOP
                $statements
                IF n % 40 < 2 THEN
                    COMMIT;
                END IF;
            END LOOP;
        END \$\$
        SQL
    sleep 1 while grep { !$_->has_exited } @sessions;
    $_->finish(0) for @sessions;
    return $postgres->sql('SELECT pg_database_size(current_database())');
}

# Every sale but the hot one has 100 units and one order, and each buyer has $ORDERS_EACH of those.
sub fill {
    my ($age)    = @_;
    my $count    = $SALES{$age};
    my $postgres = Bench::Postgres->named($age)->fresh_sale;
    my $empty    = $postgres->sql('SELECT pg_database_size(current_database())');
    my $created  = for_each_sale($postgres, $count,
        q{PERFORM seckill_create_sale(1 + n, 'Deal of the day ' || n, 100, price => 19.99, currency => 'EUR');});
    my $used = for_each_sale($postgres, $count, <<~"SQL");
        PERFORM seckill_execute(1 + n, 'buyer ' || n % ($count / $ORDERS_EACH));
        PERFORM seckill_close(1 + n) WHERE n <= $count - $CURRENT;
        SQL
    $postgres->{acknowledged} += $count;
    $postgres->settle;
    $sizes{$age} = { new_sale_bytes => ($created - $empty) / $count, used_sale_bytes => ($used - $empty) / $count };
    return;
}

sub read_page {
    my ($list, $age) = @_;
    my ($function, $expected, $request) = @{ $PAGES{$list} };
    my $sql = sprintf q{SELECT body FROM seckill_http.%s('%s', NULL)}, $function, encode_json($request);
    return sub {
        my $postgres = Bench::Postgres->named($age);
        my $page     = decode_json($postgres->sql($sql));
        die "one page does not have all $expected $list\n" if @{ $page->{$list} } != $expected || defined $page->{next};
        return run_load('sql', database => $postgres->conninfo('gateway'), sql => $sql, connections => 1,
            timed(1e6), seconds => method()->{seconds} / 4, servers => [ $postgres->pid ]);
    };
}

sub ask_health {
    my ($age) = @_;
    return sub {
        my $postgres = Bench::Postgres->named($age);
        return run_load('sql', database => $postgres->conninfo('postgres'), sql => 'SELECT count(*) FROM seckill_health()',
            connections => 1, timed(1e6), seconds => method()->{seconds} / 4, servers => [ $postgres->pid ]);
    };
}

sub hot_sale {
    my ($age) = @_;
    return sub {
        my $table = buy_in_batches(Bench::Postgres->named($age), audit => 0);
        $table->{facts} = { %{ $table->{facts} }, %{ $sizes{$age} } };
        return $table;
    };
}

sub both_ages {
    my ($name, $label, $workload_at) = @_;
    return (
        variant("$name-young", "$label, 1,000 sales", $workload_at->('young')),
        seckill("$name-old", "$label, 100,000 sales", $workload_at->('old')),
    );
}

sub groups {
    return {
        name      => 'catalogue',
        title     => 'A catalogue of 100,000 sales',
        prepare   => sub { fill($_) for keys %SALES },
        audit     => sub { Bench::Postgres->named($_)->audit(1) for keys %SALES },
        workloads => [
            both_ages('list',   'The list of 300 current sales',  sub { read_page('sales',  @_) }),
            both_ages('orders', q{A buyer's orders},              sub { read_page('orders', @_) }),
            both_ages('health', 'seckill_health()',               \&ask_health),
            both_ages('hot',    'Batches of 128 in the hot sale', \&hot_sale),
        ],
        claims => [
            claim('Size of a sale of 100 units, before its first order', figure('hot-old', 'facts', 'new_sale_bytes'),
                at_most => 4000, unit => 'bytes'),
            claim('The same after one order and its closing', figure('hot-old', 'facts', 'used_sale_bytes'), unit => 'bytes'),
            claim('Time to list current sales, among 100,000 / 1,000', ratio('list-young', 'list-old'), at_most => 3),
            claim(q{Time to list a buyer's orders, 100,000 sales / 1,000}, ratio('orders-young', 'orders-old'), at_most => 3),
            claim('Time of seckill_health(), 100,000 sales / 1,000', ratio('health-young', 'health-old'), at_most => 3),
            claim('Batches in a hot sale, among 100,000 sales / 1,000', ratio('hot-old', 'hot-young'),
                at_least => 0.9, headline => 1),
        ],
    };
}

1;
