# A shop with seats and vouchers. A seat is a number, in the order of the plan. The model does not say
# which free seats a purchase gets: it is told, and from then on knows whose they are.
package Model::Seats;

use strict;
use warnings;

use parent 'Model::Shop';

use List::Util qw(all any first);

# A sale or group with "units" of seats or vouchers has as many as it has available.
sub new {
    my ($class, @sales) = @_;
    my $self = $class->SUPER::new(@sales);
    $_->{hall} = { map { $_ => 1 } 1 .. ($_->{made} = $_->{available}) } for grep { $_->{units} } values %{ $self->{sales} };
    return $self;
}

sub pool_of {
    my ($self, $id, $kind) = @_;
    return first { ($_->{units} // q{}) eq $kind } $self->levels($id);
}

sub owner_of {
    my ($self, $pool, $seat) = @_;
    return first { Model::Shop::is_live($_) && any { $_ == $seat } @{ $_->{seats} // [] } } $self->orders_in($pool->{id});
}

sub are_free {
    my ($self, $id, $seats, $mover) = @_;
    my $pool = $self->pool_of($id, 'seats');
    return all { $pool->{hall}{$_} && ($self->owner_of($pool, $_) // $mover // 0) == ($mover // 0) } @{$seats};
}

# Returns whether a new order could have these.
sub adopt {
    my ($self, $order, @seats) = @_;
    my %has = map { $_ => 1 } @seats;
    return 0 if keys %has != $order->{quantity} || !$self->are_free($order->{sale}, \@seats);
    $order->{seats} = \@seats;
    return all { $has{$_} } @{ $order->{wanted} // [] };
}

# Only a late payment asks with seats.
sub barred_from {
    my ($self, $attempt) = @_;
    return $self->SUPER::barred_from($attempt) // ($self->are_free($attempt->{sale}, $attempt->{seats} // []) ? undef : 'seat_taken');
}

sub book {
    my ($self, @items) = @_;
    my @refusals = map { $self->are_free($_->{sale}, $_->{wanted}) ? undef : 'seat_taken' } @items;
    return $self->checkout(@items) if !(any { $_ } @refusals) || any { $_ } $self->try_items('refusal', @items);
    return map { Model::Shop::outcome($_ // 'not_bought') } @refusals;
}

sub reseat {
    my ($self, $order, @seats) = @_;
    return $order->{state} if !Model::Shop::is_live($order);
    return 'seat_taken'    if !$self->are_free($order->{sale}, \@seats, $order);
    $order->{seats} = [ sort { $a <=> $b } @seats ];
    return 'reseated';
}

sub write_off {
    my ($self, $order, @seats) = @_;
    my $pool = $self->pool_of($order->{sale}, 'seats') or return;
    $pool->{hall}{$_} = 0 for @seats;
    return;
}

sub cancel {
    my ($self, $order, $restock, @more) = @_;
    my @live = grep { Model::Shop::is_live($_) } Model::Shop::basket_of($order);
    $restock &&= !($order->{state} eq 'confirmed' && $self->pool_of($order->{sale}, 'vouchers'));
    my $answer = $self->SUPER::cancel($order, $restock, @more);
    $self->write_off($_, @{ $_->{seats} // [] }) for grep { !$restock && !Model::Shop::is_live($_) } @live;
    return $answer;
}

# The last of the order's seats go.
sub take_back {
    my ($self, $order, @arguments) = @_;
    $arguments[2] &&= !$self->pool_of($order->{sale}, 'vouchers');
    my $answer = $self->SUPER::take_back($order, @arguments);
    my @gone   = $order->{seats} ? splice @{ $order->{seats} }, Model::Shop::units($order) : ();
    $self->write_off($order, @gone) if !$arguments[2];
    return $answer;
}

# Returns the new seats or vouchers.
sub add_units {
    my ($self, $pool, $count) = @_;
    my @new = map { ++$pool->{made} } 1 .. $count;
    $pool->{hall}{$_} = 1 for @new;
    $_->{available} += $count for $pool, $self->members($pool->{id});
    return @new;
}

sub remove_seat {
    my ($self, $pool, $seat) = @_;
    delete $pool->{hall}{$seat};
    $_->{available}-- for $pool, $self->members($pool->{id});
    return 1;
}

# Each seat in stock, with the sale and number of the order that has it.
sub seating {
    my ($self, $pool) = @_;
    return map { join '|', $_, map { $_ // q{} } @{ $self->owner_of($pool, $_) // {} }{qw(sale number)} }
      sort { $a <=> $b } grep { $pool->{hall}{$_} } keys %{ $pool->{hall} };
}

1;
