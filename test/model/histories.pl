# Random histories of a shop, rollbacks included, give the answers of the model in lib/Model/.
# The plain edition plays those of the preloaded extension. lines.pl has those with a line.
# SEED=n plays other histories. A failure prints its history as SQL.
use strict;
use warnings;

use lib 'test/model/lib';

use DBI;
use Model::Player qw(pick);
use Model::Shop;
use Seckill::Cluster;
use Test::More;

my $SEED = $ENV{SEED} // 1;
my %seen;

# A group with two members, and one or two sales that stand alone.
sub some_sales {
    my ($id) = @_;
    my $sale = sub { return { id => $id++, available => pick(0, 3, 8, 8), per_buyer => 3, price => 1, @_ } };
    my $group = { id => $id++, is_group => 1, available => pick(undef, 5, 9), per_buyer => pick(2, 4), hold => 1 };
    return $group, (map { $sale->(group_id => $group->{id}) } 1, 2), map { $sale->(hold => $_) } 1, pick(0, 1);
}

sub history_ok {
    my ($name, $history) = @_;
    return ok(eval { $history->(); 1 }, "seed $SEED: $name") || diag $@;
}

my %SETUPS = (
    preloaded => { edition => 'native' },
    unloaded  => { edition => 'native', preload => 0 },
    plain     => { edition => 'plain' },
);

for my $setup (grep { !$ENV{EDITION} || $SETUPS{$_}{edition} eq $ENV{EDITION} } sort keys %SETUPS) {
    my $shop = Seckill::Cluster->start_new($setup, %{ $SETUPS{$setup} }, settings => { 'seckill.expiry_worker' => 'off' });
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

    my $id = 0;
    for (1 .. 4) {
        srand $SEED * 1000 + ($id += 10) + ($setup eq 'unloaded');
        my @sales = some_sales($id);
        history_ok(
            "$setup, from id $id",
            sub {
                my $player = Model::Player->new(model => Model::Shop->new(@sales), sessions => \@sessions, seen => \%seen);
                $player->play(25);
                $player->close_accounts;
            }
        ) or last;
    }
    $_->disconnect for @sessions;
    $shop->stop;
}

my @missing = grep { !$seen{$_} } qw(ok replayed request_conflict limit_reached sold_out insufficient_stock ended
  paused invalid no_such_sale price_changed not_bought held confirmed cancelled expired refund_needed no_such_order
  returned too_many not_confirmed);
is("@missing", q{}, 'the histories drew every kind of answer');

done_testing;
