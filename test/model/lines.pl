# Random histories of waiting lists, draws and rooms give the answers of Model::Line, which serves
# strictly in turn. SEED=n plays other histories. A failure prints its history as SQL.
use strict;
use warnings;

use lib 'test/model/lib';

use DBI;
use Model::Line;
use Model::LinePlayer;
use Model::Player qw(pick);
use Seckill::Cluster;
use Test::More;

my $SEED = $ENV{SEED} // 1;
my ($id, %seen) = (0);

# A group of three and a sale that stands alone have lines. The last sale has none.
sub some_sales {
    my ($allocation) = @_;
    my %line = (allocation => $allocation, hold => 1, not_started => $allocation ne 'waitlist' || pick(0, 1),
        $allocation eq 'room' ? (pace => 1) : ());
    my $sale  = sub { return { id => ++$id, available => $allocation eq 'room' ? 4 : pick(0, 3, 3), per_buyer => pick(2, 3), price => 1, @_ } };
    my $group = { id => ++$id, is_group => 1, available => pick(undef, 2, 4), per_buyer => pick(2, 4), %line };
    return $group, (map { $sale->(group_id => $group->{id}) } 1 .. 3), $sale->(%line), $sale->(hold => 1);
}

# Returns what went wrong, if anything did.
sub play {
    my ($sessions, $allocation) = @_;
    return eval {
        my $player = Model::LinePlayer->new(model => Model::Line->new(some_sales($allocation)), sessions => $sessions, seen => \%seen);
        $player->open_lines;
        $player->play(20);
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

    for my $allocation (qw(waitlist draw room waitlist draw)) {
        srand $SEED * 1000 + $id;
        is(play(\@sessions, $allocation), undef, "seed $SEED: $edition, $allocation") or last;
    }

    # The planted fault is that of version 0.2.0: a paused member keeps nothing for its entrants.
    if ($edition eq 'native' && Test::More->builder->is_passing) {
        $shop->sql(<<~'SQL');
            SELECT replace(pg_get_functiondef('seckill.free_units'::regproc),
                           'WHERE moment >=', 'WHERE t.standing <> ''paused'' AND moment >=') \gexec
            SQL
        my $failure;
        srand 1;
        $failure //= play(\@sessions, 'waitlist') for 1 .. 10;
        like($failure, qr/The model says/, 'a unit that goes out of turn during a pause is noticed');
    }
    $_->disconnect for @sessions;
    $shop->stop;
}

my @missing = grep { !$seen{$_} } qw(ok entered no_line entry_required limit_reached not_started paused ended sold_out
  left no_such_entry waiting offered admitted);
is("@missing", q{}, 'the histories drew every kind of answer');

done_testing;
