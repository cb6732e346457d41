# Plays a history of Model::Seats: the usual moves, and booking, moving and returning by name.
package Model::SeatPlayer;

use strict;
use warnings;

use parent 'Model::Player';

use Carp          qw(croak);
use List::Util    qw(shuffle);
use Model::Player qw(pick);

sub new {
    my ($class, %fields) = @_;
    return $class->SUPER::new(%fields, moves => [qw(book book book reseat reseat return_by_name return_by_name pay_late pay_late)]);
}

sub add_units {
    my ($self, $pool, @labels) = @_;
    my $labels = "unnest('{@{[ join q{,}, @labels ]}}'::int[]) n";
    return $self->expect(
        $pool->{units} eq 'vouchers'
        ? "SELECT seckill_add_vouchers($pool->{id}, array_agg(n::text)) FROM $labels"
        : "SELECT seckill_add_seats($pool->{id}, jsonb_agg(jsonb_build_object('label', n, 'row', n / 4, 'position', n % 4))) FROM $labels",
        scalar @labels
    );
}

sub is_supplied_by_units {
    my ($self, $id) = @_;
    return grep { $_->{units} } $self->{model}->levels($id);
}

sub create {
    my ($self, $sale) = @_;
    $self->SUPER::create({ %{$sale}, $self->is_supplied_by_units($sale->{id}) ? (available => 0) : () });
    return $sale->{units} && $self->add_units($sale, 1 .. $sale->{available});
}

sub halls {
    my ($self) = @_;
    return grep { ($_->{units} // q{}) eq 'seats' } map { $self->{model}->sale($_) } @{ $self->{ids} };
}

sub restock {
    my ($self) = @_;
    my $model  = $self->{model};
    my $pool   = pick(grep { $_->{units} } map { $model->sale($_) } @{ $self->{ids} });
    my $seat   = 1 + int rand $pool->{made};
    return $self->expect("SELECT seckill_remove_units($pool->{id}, '{$seat}')", $model->remove_seat($pool, $seat))
      if $pool->{units} eq 'seats' && $model->are_free($pool->{id}, [$seat]);
    return $self->add_units($pool, $model->add_units($pool, pick(1, 2)));
}

# Seats of the plan, most of them free.
sub some_seats {
    my ($self, $id, $count) = @_;
    my $model = $self->{model};
    my $pool  = $model->pool_of($id, 'seats') or return;
    my @seats = shuffle sort { $a <=> $b } keys %{ $pool->{hall} };
    @seats = ((grep { $model->are_free($id, [$_]) } @seats), grep { !$model->are_free($id, [$_]) } @seats) if rand() < 0.6;
    return grep { defined } @seats[ 0 .. $count - 1 ];
}

# A seated sale with some seats named, and perhaps the last sale, which has none.
sub book {
    my ($self) = @_;
    my %owner  = (buyer => pick('a' .. 'f'), request => undef, max_price => undef);
    my $id     = pick(grep { $self->{model}->pool_of($_, 'seats') } @{ $self->{sale_ids} });
    my @wanted = $self->some_seats($id, pick(1, 1, 2)) or return;
    my @items  = (
        { %owner, sale => $id, quantity => @wanted + pick(0, 0, 1), wanted => \@wanted },
        rand() < 0.3 ? { %owner, sale => $self->{sale_ids}[-1], quantity => 1, wanted => [] } : ()
    );
    my @units = map { my $item = $_; map { { sale => $item->{sale}, seat => $item->{wanted}[$_] } } 0 .. $item->{quantity} - 1 } @items;
    my ($sales, $seats) = map { Model::Player::array_of($_, @units) } qw(sale seat);
    return $self->expect(
        "SELECT result, CASE result WHEN 'ok' THEN number_of(sale_id, order_id) END, CASE result WHEN 'ok' THEN state END
         FROM seckill_book('$owner{buyer}', $sales, $seats)",
        $self->{model}->book(@items)
    );
}

sub reseat {
    my ($self) = @_;
    my ($order, $key) = $self->some_order or return;
    my $count = @{ $order->{seats} // [] } or return;
    my @seats = $self->some_seats($order->{sale}, $count);
    return if @seats < $count;
    return $self->expect("SELECT seckill_reseat($key, '{@{[ join q{,}, @seats ]}}')", $self->{model}->reseat($order, @seats));
}

sub return_by_name {
    my ($self) = @_;
    my ($order, $key) = $self->some_order or return;
    return if $order->{state} ne 'confirmed' || !@{ $order->{seats} // [] };
    my $reference = 'name' . $order->{returned};
    push @{ $order->{seats} }, my $seat = shift @{ $order->{seats} };
    return $self->expect("SELECT seckill_return($key, 1, '$reference', units => '{$seat}')",
        $self->{model}->take_back($order, 1, $reference, 1, 1));
}

sub learn_seats {
    my ($self) = @_;
    for my $order (grep { !$_->{seats} } map { $self->{model}->orders_in($_->{id}) } $self->halls) {
        my @seats = $self->ask(
            "SELECT unnest(units) FROM seckill.orders WHERE (sale_id, order_id) = ($order->{sale}, id_of($order->{sale}, $order->{number}))");
        $self->{model}->adopt($order, @seats) or croak join "\n", @{ $self->{story} }, "The model says: not @seats\n";
    }
    return;
}

sub buy {
    my ($self, %given) = @_;
    $self->SUPER::buy(%given);
    return $self->learn_seats;
}

sub compare_books {
    my ($self) = @_;
    $self->learn_seats;
    $self->observe(
        "SELECT label, order_sale_id, row_number FROM seckill.units u LEFT JOIN numbers USING (order_id)
         WHERE u.sale_id = $_->{id} ORDER BY label::int",
        $self->{model}->seating($_)
    ) for $self->halls;
    return $self->SUPER::compare_books;
}

1;
