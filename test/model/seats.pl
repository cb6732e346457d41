# Random histories of halls and vouchers, rollbacks included, give the answers and the seating of
# Model::Seats. SEED=n plays other histories. A failure prints its history as SQL.
use strict;
use warnings;

use lib 'test/model/lib';

use DBI;
use Model::SeatPlayer;
use Model::Seats;
use Seckill::Cluster;
use Test::More;

my $SEED = $ENV{SEED} // 1;
my ($id, %seen) = (0);

# Two members share a hall. Then come a hall of its own, vouchers, and a plain sale.
sub some_sales {
    my $sale  = sub { return { id => ++$id, available => 9, per_buyer => 3, price => 1, @_ } };
    my $group = { id => ++$id, is_group => 1, available => 9, per_buyer => 4, hold => 1, units => 'seats' };
    return $group, (map { $sale->(group_id => $group->{id}) } 1, 2),
      (map { $sale->(hold => 1, units => $_) } qw(seats vouchers)), $sale->(available => 50);
}

# Returns what went wrong, if anything did.
sub play {
    my ($sessions) = @_;
    return eval {
        my $player = Model::SeatPlayer->new(model => Model::Seats->new(some_sales()), sessions => $sessions, seen => \%seen);
        $player->play(25);
        $player->close_accounts;
        1;
    } ? undef : $@;
}

for my $edition ($ENV{EDITION} // qw(native plain)) {
    my $shop = Seckill::Cluster->start_new($edition, edition => $edition, settings => { 'seckill.expiry_worker' => 'off' });
    $shop->sql(<<~'SQL');
        SELECT seckill_subscribe('all');
        CREATE VIEW numbers AS
        SELECT sale_id, order_id, row_number() OVER (PARTITION BY sale_id ORDER BY created_at, order_id)
        FROM seckill.orders;
        CREATE FUNCTION id_of(bigint, int) RETURNS bigint LANGUAGE plpgsql
        AS 'BEGIN RETURN order_id FROM numbers WHERE (sale_id, row_number) = ($1, $2); END';
        CREATE FUNCTION number_of(bigint, bigint) RETURNS bigint LANGUAGE plpgsql
        AS 'BEGIN RETURN row_number FROM numbers WHERE (sale_id, order_id) = ($1, $2); END';
        SQL
    my @sessions =
      map { DBI->connect('dbi:Pg:' . $shop->connstr('postgres'), q{}, q{}, { RaiseError => 1, PrintError => 0 }) } 1, 2;

    for my $history (1 .. 2) {
        srand $SEED * 1000 + $id;
        is(play(\@sessions), undef, "seed $SEED: $edition, history $history") or last;
    }

    if ($edition eq 'native' && Test::More->builder->is_passing) {
        $shop->sql(q{SELECT replace(pg_get_functiondef('seckill.return_units'::regproc), 'named IS NULL OR', 'true OR') \gexec});
        my $failure;
        srand 1;
        $failure //= play(\@sessions) for 1 .. 10;
        like($failure, qr/The model says/, 'a return that frees another seat than it names is noticed');
    }
    $_->disconnect for @sessions;
    $shop->stop;
}

my @missing = grep { !$seen{$_} } qw(ok seat_taken not_bought reseated expired cancelled returned confirmed refund_needed sold_out);
is("@missing", q{}, 'the histories drew every kind of answer');

done_testing;
