# The sales that the actors fight over. The scarce ones sell out and come back many times a second.
package Faults::Sales;

use strict;
use warnings;

use constant {
    RUSHED => 5,     # by the batches
    EMPTY  => 7,     # never has a unit
    HALL   => 10,    # a group, whose cap and limit are tighter than its members' together
    ROOM   => 22,
};

# "share" is the sale's part of a hundred requests. Sale 6 never sells out, so that most of a
# gateway's batches have an order to lose, and the worker always has work.
my @SALES = (
    { sale_id => 1,      stock => 20,    share => 14, per_buyer => 1 },
    { sale_id => 2,      stock => 20,    share => 20, per_buyer => 1, hold => '300 ms' },
    { sale_id => 3,      stock => 200,   share => 20, per_buyer => 3, hold => '1 s', has_seats => 1 },
    { sale_id => 4,      stock => 3,     share => 13, hold      => '200 ms' },
    { sale_id => RUSHED, stock => 500,   share => 10, per_buyer => 2 },
    { sale_id => 6,      stock => 10**9, share => 2,  hold      => '500 ms' },
    { sale_id => HALL,   stock => 400,   share => 0,  per_buyer => 3, hold     => '300 ms', is_group => 1 },
    { sale_id => 11,     stock => 400,   share => 2,  per_buyer => 2, group_id => HALL },
    { sale_id => 12,     stock => 400,   share => 2,  group_id  => HALL },
    { sale_id => 13,     stock => 10,    share => 5,  per_buyer => 2, group_id => HALL },
    { sale_id => 20, stock => 10, share => 3, per_buyer => 1, hold => '200 ms', offer_hold => '100 ms', allocation => 'waitlist', has_seats => 1 },
    { sale_id => 21, stock => 10, share => 3, per_buyer => 1, hold => '200 ms', offer_hold => '100 ms', allocation => 'draw' },
);
my @BY_SHARE = map  { ($_->{sale_id}) x $_->{share} } @SALES;
my @FOR_SALE = grep { !$_->{is_group} } @SALES;

sub all {
    return @SALES, { sale_id => EMPTY, stock => 0, per_buyer => 1 },
      { sale_id => ROOM, stock => 1, allocation => 'room', pace => 400 };
}

sub with_lines {
    return map { $_->{sale_id} } grep { $_->{allocation} } all();
}

sub with_seats {
    return map { $_->{sale_id} } grep { $_->{has_seats} } all();
}

# So many more seats, in rows of ten. Their labels follow from the name, so a retry adds none.
sub seats_sql {
    my ($sale_id, $name, $count) = @_;
    return "SELECT seckill_add_seats($sale_id, jsonb_agg(jsonb_build_object(
                'label', '$name' || '-' || n, 'row', '$name' || '-' || n / 10, 'position', n))) FROM generate_series(1, $count) n;";
}

sub any {
    return $FOR_SALE[ rand @FOR_SALE ];
}

sub any_or_group {
    return $SALES[ rand @SALES ];
}

sub wanted {
    return $BY_SHARE[ rand @BY_SHARE ];
}

# With and without holds, in the group and outside it.
sub in_baskets {
    return 3, RUSHED, 6, 11, 12, 13;
}

# A draw comes in the middle of the first faults.
sub creation_sql {
    my ($sale) = @_;
    return creation_sql({ %{$sale}, stock => 0, has_seats => 0 }) . seats_sql($sale->{sale_id}, 'first', $sale->{stock})
      if $sale->{has_seats};

    my %settings = (per_buyer => undef, price => '19.90', %{$sale});
    delete @settings{qw(sale_id share is_group has_seats)};
    return sprintf q{SELECT seckill_create_%s(%d, 'Kettle', starts_at => now() + '%d s', %s);},
      $sale->{is_group} ? 'group' : 'sale', $sale->{sale_id}, ($sale->{allocation} // q{}) =~ /draw|room/ ? 4 : 0,
      join ', ', map { "$_ => " . (defined $settings{$_} ? "'$settings{$_}'" : 'NULL') } sort keys %settings;
}

1;
