# How the sweep's time grows with units, entries, members and idle lines, in both editions, and how long
# another sale's holds wait beside a large draw.
package Bench::Group::Serving;

use strict;
use warnings;

use Bench::Group  qw(claim seckill);
use Bench::Method qw(scaled);
use Bench::Postgres;
use Bench::Results qw(figure);
use Bench::Seckill qw(opening_commands);
use Seckill::Child;

my $DRAW = q{starts_at => now() + '1 day', hold => '1 day', allocation => 'draw'};
my $NOW  = 'SELECT extract(epoch FROM clock_timestamp())';

# The clock runs over sweeps of this benchmark's own.
sub without_worker {
    my ($edition) = @_;
    return Bench::Postgres->named($edition eq 'plain' ? 'plain' : ('serving', 'seckill.expiry_worker=off'))->fresh_extension;
}

sub entering {
    my ($sale_id, $first, $count) = @_;
    return "SELECT count(*) FROM generate_series(0, $count - 1, 10000) done, seckill_enter_batch($sale_id,
                ARRAY(SELECT generate_series($first + done, $first + least(done + 10000, $count) - 1)::text))";
}

# A small draw comes first in the session, so that compiling the functions does not flatter a ratio.
sub time_to_serve {
    my ($cluster, $offers, $start) = @_;
    my ($began, $ended, $made) = (split /\n/, $cluster->sql(
        "SELECT seckill_create_sale(0, 'Warm-up', 2, $DRAW)", entering(0, 1, 3), opening_commands(0),
        'CALL seckill_keep_sweeping()', $start,
        $NOW, 'CALL seckill_keep_sweeping()', $NOW, 'SELECT sum(held) FROM seckill.sales WHERE sale_id > 0'))[ -3 .. -1 ];
    die "$made offers were made, not $offers\n" if $made != $offers;
    return { facts => { milliseconds => 1000 * ($ended - $began) } };
}

sub draw {
    my ($edition, $units, $entries) = @_;
    my $cluster = without_worker($edition);
    $cluster->sql("SELECT seckill_create_sale(1, 'Kettle', $units, $DRAW)", entering(1, 1, $entries));
    return time_to_serve($cluster, $units, opening_commands(1));
}

# Ten wait for each member, one member after the other, and five of them get a unit.
sub members {
    my ($edition, $members) = @_;
    my $cluster = without_worker($edition);
    $cluster->sql(
        q{SELECT seckill_create_group(1000, 'Shoe', 0, hold => '1 day', allocation => 'waitlist')},
        "SELECT count(seckill_create_sale(id, 'Size', 5, group_id => 1000)) FROM generate_series(1, $members) id",
        "SELECT count(*) FROM generate_series(1, $members) id,
             seckill_enter_batch(id, ARRAY(SELECT generate_series(10 * id, 10 * id + 9)::text))");
    return time_to_serve($cluster, 5 * $members, "SELECT seckill_restock(1000, 5 * $members)");
}

# Creating so many one by one would take longer than all else, so the rows of one are copied.
sub idle_lines {
    my ($edition, $lines) = @_;
    my $sweeps  = 200;
    my %keys    = (map({ $_ => 'sale_id' } qw(sale_data lanes queue chores)), map { $_ => 'line_id' } qw(lines entry_data line_counts));
    my $cluster = without_worker($edition);
    $cluster->sql(
        q{SELECT seckill_create_sale(1, 'Kettle', 0, ends_at => now() + '1 day', hold => '1 day', allocation => 'waitlist')},
        entering(1, 1, 1), 'CALL seckill_keep_sweeping()', 'SET session_replication_role = replica',
        (map { "INSERT INTO seckill.$_ SELECT copy.* FROM seckill.$_ t, generate_series(2, $lines) id,
                jsonb_populate_record(t, jsonb_build_object('sale_id', id, 'line_id', id, 'part', md5(id || t::text))) copy"
        } sort keys %keys),
        'ANALYZE');

    my $sweep = "SELECT sum(seckill_sweep()) FROM generate_series(1, $sweeps)";
    my (undef, $began, $done, $ended, $waiting) =
      split /\n/, $cluster->sql($sweep, $NOW, $sweep, $NOW, 'SELECT sum(waiting) FROM seckill.sales');
    die "the sweeps did $done things, with $waiting of $lines waiting\n" if $done != 0 || $waiting != $lines;
    return { facts => { milliseconds => 1000 * ($ended - $began) / $sweeps } };
}

# It looks from outside, so a hold counts until its expiry has been committed.
my $LONGEST_WAIT = <<~'SQL';
    CREATE FUNCTION pg_temp.longest_wait() RETURNS numeric LANGUAGE plpgsql AS $$
    DECLARE
        longest interval := '0';
    BEGIN
        WHILE (SELECT held < stock FROM seckill.sales WHERE sale_id = 1) LOOP
            SELECT greatest(longest, clock_timestamp() - min(expires_at)) INTO longest
            FROM seckill.orders WHERE state = 'held';
            PERFORM pg_sleep(0.02);
        END LOOP;
        RETURN extract(epoch FROM longest);
    END $$
    SQL

# The extension's worker sweeps, and for the plain edition a scheduler's statement. A hold of another
# sale lapses every tenth of a second. The entries are written directly, which is three times as fast.
sub beside_a_draw {
    my ($edition) = @_;
    my $entries = scaled(1e6);
    my $cluster = Bench::Postgres->named($edition eq 'plain' ? 'plain' : 'local')->fresh_extension(
        "SELECT seckill_create_sale(1, 'Kettle', 100, $DRAW), seckill_create_sale(2, 'Mug', 600, hold => '1 day')",
        "INSERT INTO seckill.entry_data (line_id, entered_at, buyer_id, ticket, listed_ticket, sale_ids, quantities, states)
         SELECT 1, now(), n, md5(n::text), md5(n::text), '{1}', '{1}', '{waiting}' FROM generate_series(1, $entries) n;
         INSERT INTO seckill.line_counts VALUES (1, 1, $entries)",
        q{SELECT count(seckill_extend(2, order_id, now() + n * interval '0.1 seconds'))
          FROM seckill_execute_batch(2, ARRAY(SELECT generate_series(1, 600)::text))},
        opening_commands(1));
    my $scheduler = $edition eq 'plain' && Seckill::Child->start([ $cluster->psql_command('CALL seckill_keep_sweeping()') ]);
    my ($began, $longest, $ended) = split /\n/, $cluster->sql($LONGEST_WAIT, $NOW, 'SELECT pg_temp.longest_wait()', $NOW);
    $scheduler->finish(0) if $scheduler;
    return { facts => { seconds => $ended - $began, longest_wait_s => $longest } };
}

sub times_as_long {
    my ($slow, $fast) = @_;
    return sub {
        my ($round) = @_;
        return $round->{$slow}{facts}{milliseconds} / $round->{$fast}{facts}{milliseconds};
    };
}

# What grows, its smaller size, by how much, the ratio allowed, and how to measure a size.
my @GROWTHS = (
    [ 'units',      scaled(1000),   10,  12,  sub { draw($_[0], $_[1], 2 * $_[1]) } ],
    [ 'entries',    scaled(10_000), 10,  12,  sub { draw($_[0], 10,    $_[1]) } ],
    [ 'members',    scaled(50),     10,  12,  \&members ],
    [ 'idle lines', scaled(200),    100, 1.5, \&idle_lines ],
);

sub groups {
    my (@workloads, @claims);
    for my $edition (qw(extension plain)) {
        for my $growth (@GROWTHS) {
            my ($what, $few, $factor, $allowed, $measure) = @{$growth};
            my ($many, $name) = ($few * $factor, "$edition-" . $what =~ s/ .*//r);
            push @workloads, seckill("$name-few", "$few $what, $edition", sub { $measure->($edition, $few) }),
              seckill("$name-many", "$many $what, $edition", sub { $measure->($edition, $many) });
            push @claims,
              claim("Time to sweep $many $what / $few, $edition", times_as_long("$name-many", "$name-few"), at_most => $allowed);
        }
        push @workloads, seckill("$edition-draw", "A million entries drawn, $edition", sub { beside_a_draw($edition) });
        push @claims,
          claim("Time to draw a million entries, $edition", figure("$edition-draw", 'facts', 'seconds'),
            unit => 's', headline => $edition eq 'extension'),
          claim("Longest wait of another sale's lapsed hold beside a draw of a million, $edition",
            figure("$edition-draw", 'facts', 'longest_wait_s'), unit => 's', at_most => 2);
    }
    push @claims,
      claim('Time to draw and make 10,000 offers, plain', figure('plain-units-many', 'facts', 'milliseconds'), unit => 'ms'),
      claim('Time to draw and make 10,000 offers, plain / extension', times_as_long('plain-units-many', 'extension-units-many'),
        at_most => 5);
    return { name => 'serving', title => 'Serving lines as they grow', repeats => 1, workloads => \@workloads, claims => \@claims };
}

1;
