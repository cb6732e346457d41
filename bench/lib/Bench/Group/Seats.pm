# Seats and vouchers. Loading a stadium takes longer than selling a third of it, so the sales are
# made once, each round sells a share of them, and they are audited after the last.
package Bench::Group::Seats;

use strict;
use warnings;

use Bench::Group  qw(claim peer seckill variant);
use Bench::Method qw(method scaled);
use Bench::Postgres;
use Bench::Results qw(figure ratio);
use Bench::Seckill qw(buy_over_http sell);

my %SALE = (seats => 1, vouchers => 2, gone => 3, 'gone-plain' => 4);
my %HALL = (small => [ 5, 2000 ], large => [ 6, 50_000 ], 'small-full' => [ 7, 2000 ], 'large-full' => [ 8, 50_000 ]);
my @CLIENT_COUNTS = (4, 16);
my @PROCEDURES    = map { "procedure-$_" } @CLIENT_COUNTS;
my $ROUNDS        = method()->{repeats} < 3 ? method()->{repeats} : 3;
my $STADIUM       = scaled(100_000);

# Rows of 50, in which the middle seats are as good as those some rows ahead at the sides.
# A party's own time is noted, and then the party of five calls ago leaves, so that the hall stays as full.
my $TOOLS = <<~'SQL';
    CREATE FUNCTION peer.plan(seats int) RETURNS jsonb LANGUAGE sql
    RETURN (SELECT jsonb_agg(jsonb_build_object('label', n, 'row', n / 50, 'position', n % 50,
                                                'rank', n / 50 + abs(n % 50 - 25) / 5))
            FROM generate_series(0, seats - 1) AS n);
    CREATE UNLOGGED TABLE peer.parties (n serial PRIMARY KEY, sale_id bigint, order_id bigint, took_us float8);
    CREATE FUNCTION peer.party(sale bigint, buyer text, OUT result text) LANGUAGE plpgsql AS $$
    DECLARE
        started_at CONSTANT timestamptz := clock_timestamp();
        won CONSTANT seckill.outcome := seckill_execute(sale, buyer, quantity => 4);
        this int;
    BEGIN
        INSERT INTO peer.parties (sale_id, order_id, took_us)
        VALUES (sale, won.order_id, 1e6 * extract(epoch FROM clock_timestamp() - started_at)) RETURNING n INTO this;
        result := won.result;
        PERFORM seckill_cancel(sale_id, order_id) FROM peer.parties WHERE n = this - 4;
    END $$;
    SQL

sub on {
    return Bench::Postgres->named('seats');
}

sub add_hall {
    my ($sale_id, $seats) = @_;
    return on()->add_sale($sale_id, stock => 0, per_buyer => 4)->sql("SELECT seckill_add_seats($sale_id, peer.plan($seats))");
}

# One seat in 25 is free, and one block of four in a hundred.
sub scatter {
    my ($sale_id, $seats) = @_;
    sell(on(), $seats, sale => $sale_id, batch => 1000);
    return on()->sql("SELECT count(seckill_cancel(sale_id, order_id)) FROM seckill.units
                      WHERE sale_id = $sale_id AND (hashtext(label) % 25 = 0 OR label::int % 400 BETWEEN 210 AND 213)");
}

sub prepare {
    my $postgres = on()->fresh_extension('\include bench/peers/schema.sql', '\include bench/peers/seats.sql', $TOOLS);
    add_hall($SALE{seats}, $STADIUM);
    $postgres->add_sale($SALE{vouchers}, stock => 0)->sql(
        "SELECT seckill_add_vouchers($SALE{vouchers}, ARRAY(SELECT md5(n::text) FROM generate_series(1, $STADIUM) n))",
        "INSERT INTO peer.seats SELECT 1, n, n / 50 + abs(n % 50 - 25) / 5, NULL, n FROM generate_series(0, $STADIUM - 1) n");

    add_hall($SALE{gone}, 1000);
    $postgres->add_sale($SALE{'gone-plain'}, stock => 1000);
    sell($postgres, 1000, sale => $SALE{$_}) for qw(gone gone-plain);
    for my $name (sort keys %HALL) {
        my ($sale_id, $seats) = @{ $HALL{$name} };
        $seats = 4000 if $seats > 4000 && method()->{smoke};
        add_hall($sale_id, $seats);
        scatter($sale_id, $seats) if $name =~ /full/;
    }
    return $postgres->settle;
}

sub audit {
    on()->audit_orders('(SELECT FROM seckill.orders UNION ALL SELECT FROM peer.orders) AS orders');
    return on()->check;
}

sub share_of {
    my ($units) = @_;
    return (requests => int($units / $ROUNDS), seconds => 0, 'warm-up' => 0);
}

sub sell_over_http {
    my ($name) = @_;
    return sub {
        on()->sql('VACUUM seckill.unit_data');
        return buy_over_http(on(), sale => $SALE{$name}, share_of($STADIUM), audit => 0);
    };
}

sub procedure {
    my ($clients) = @_;
    my $run = sub {
        on()->sql('VACUUM peer.seats');
        return on()->send_buyers('sql', sql => 'SELECT * FROM peer.buy_seat($1, $2)', connections => $clients,
            share_of($STADIUM / 5));
    };
    return peer("procedure-$clients", "FOR UPDATE SKIP LOCKED procedure, $clients clients", 'seats', $run);
}

sub seat_parties {
    my ($name) = @_;
    return sub {
        my $table = on()->send_buyers('sql', sql => 'SELECT * FROM peer.party($1, $2)', connections => 1,
            sale => $HALL{$name}[0], requests => 200);
        @{ $table->{facts} }{qw(party_us slowest_party_us)} = map { 0 + $_ } split /[|]/,
          on()->sql('SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY took_us), max(took_us) FROM peer.parties');
        on()->sql(q{DO 'BEGIN PERFORM seckill_cancel(sale_id, order_id) FROM peer.parties; END'}, 'TRUNCATE peer.parties');
        return $table;
    };
}

sub cost_ratio {
    my @names = @_;
    my ($large, $small) = map { figure($_, 'facts', 'party_us') } @names;
    return sub { my ($round) = @_; return $large->($round) / $small->($round) };
}

sub refuse {
    my ($name) = @_;
    return sub { buy_over_http(on(), sale => $SALE{$name}, expect => ['sold_out'], audit => 0, requests => scaled(100_000)) };
}

sub groups {
    return {
        name      => 'seats',
        title     => 'Seats and vouchers',
        repeats   => $ROUNDS,
        prepare   => \&prepare,
        audit     => \&audit,
        workloads => [
            seckill('seats', 'HTTP, the best single seat of 100,000', sell_over_http('seats')),
            (map { procedure($_) } @CLIENT_COUNTS),
            seckill('vouchers', 'HTTP, a voucher', sell_over_http('vouchers')),
            variant('small',      'Four together in 2,000 seats',            seat_parties('small')),
            variant('large',      'Four together in 50,000 seats',           seat_parties('large')),
            variant('small-full', 'Four together in 2,000 seats, 95% full',  seat_parties('small-full')),
            variant('large-full', 'Four together in 50,000 seats, 95% full', seat_parties('large-full')),
            variant('gone',       'HTTP refusals, seats',                    refuse('gone')),
            variant('gone-plain', 'HTTP refusals, a plain sale',             refuse('gone-plain')),
        ],
        claims => [
            claim('Seats over HTTP / SKIP LOCKED procedure at its best', ratio('seats', @PROCEDURES),
                at_least => 2, headline => 1),
            claim('Vouchers over HTTP / SKIP LOCKED procedure at its best', ratio('vouchers', @PROCEDURES), at_least => 3),
            claim('Time for four together, 50,000 seats / 2,000', cost_ratio(qw(large small)), at_most => 1.5),
            claim('The same, 95% full and scattered', cost_ratio(qw(large-full small-full)), at_most => 1.5),
            claim('HTTP refusals, seats / a plain sale', ratio('gone', 'gone-plain'), at_least => 0.95),
        ],
    };
}

1;
