# Money as the manual describes it, for Model::Shop. A lot is a basket's orders, or one order. Its first
# has the payments, each with an amount, what falls due or was given back from it, and what is kept.
package Model::Ledger;

use strict;
use warnings;

use List::Util qw(first max min sum0);

sub lot_of {
    my ($order) = @_;
    return @{ $order->{basket} // [$order] };
}

sub payments_of {
    my ($order) = @_;
    return (lot_of($order))[0]{payments} //= {};
}

sub total {
    my ($order) = @_;
    return sum0 map { $_->{price} * $_->{quantity} } lot_of($order);
}

# What a payment has to cover.
sub goods {
    my ($order) = @_;
    return sum0 map { $_->{price} * ($_->{quantity} - $_->{returned}) } grep { $_->{state} ne 'cancelled' } lot_of($order);
}

sub reject {
    my ($order, $reference, $amount) = @_;
    return payments_of($order)->{$reference} = { amount => $amount, refunds => $amount, kept => 0, is_rejected => 1 };
}

sub take {
    my ($order, $reference, $amount) = @_;
    my $surplus = $amount - goods($order);
    my $kept    = min $surplus, sum0 map { $_->{waived} // 0 } lot_of($order);
    return payments_of($order)->{$reference} = { amount => $amount, refunds => $surplus - $kept, kept => $kept };
}

# Units of a confirmed order go back.
sub lose {
    my ($order, $units, $is_refunded) = @_;
    my $worth   = $units * $order->{price};
    my $payment = first { !$_->{is_rejected} } values %{ payments_of($order) };
    return $order->{waived} += $is_refunded ? 0 : $worth if !$payment;

    my $owed = $is_refunded ? max 0, $worth + min 0, $payment->{kept} : 0;
    $payment->{refunds} += $owed;
    return $payment->{kept} += $worth - $owed;
}

# A refund at the provider. Returns the answer, and whether it leaves nothing of a payment for goods.
sub give_back {
    my ($order, $reference, $notice, $amount) = @_;
    my $payment = payments_of($order)->{$reference} // return 'no_such_payment';
    return 'done' if $payment->{done}{$notice};
    my $done = $amount + sum0 values %{ $payment->{done} };
    return 'too_much' if $done > $payment->{amount};

    my $unasked = max 0, $done - $payment->{refunds};
    $payment->{done}{$notice} = $amount;
    $payment->{refunds} += $unasked;
    $payment->{kept}    -= $unasked;
    return 'done', $unasked && $done == $payment->{amount};
}

# The sums of amounts, kept money, due refunds and done refunds, over the lots of these orders.
sub sums {
    my @orders   = @_;
    my @payments = map { values %{ $_->{payments} // {} } } @orders;
    my $done     = sum0 map { values %{ $_->{done} // {} } } @payments;
    return join '|', sum0(map { $_->{amount} } @payments), sum0(map { $_->{kept} } @payments),
      sum0(map { $_->{refunds} } @payments) - $done, $done;
}

1;
