# A few sales as the manual describes them: numbers and lists of orders, with no lanes, locks or
# caches. Each public method is named after an SQL function, and returns the rows that it should.
package Model::Shop;

use strict;
use warnings;

use List::Util qw(all any first min sum0);
use Model::Ledger;

# A sale or a group has id, available (undefined for a group with no cap), per_buyer, hold (true or
# false), price, and is_group or group_id. Each sale's orders are numbered from 1.
sub new {
    my ($class, @sales) = @_;
    return bless { sales => { map { $_->{id} => {%{$_}} } @sales }, orders => [], baskets => {} }, $class;
}

sub sale {
    my ($self, $id) = @_;
    return $self->{sales}{$id};
}

# The sale, and its group if it has one. The last of them sets the hold and the line.
sub levels {
    my ($self, $id) = @_;
    return map { $self->sale($_) } $id, $self->sale($id)->{group_id} // ();
}

sub members {
    my ($self, $id) = @_;
    return grep { ($_->{group_id} // 0) == $id } values %{ $self->{sales} };
}

sub is_any {
    my ($self, $id, $setting) = @_;
    return any { $_->{$setting} } $self->levels($id);
}

sub buyable {
    my ($self, $id) = @_;
    return min grep { defined } map { $_->{available} } $self->levels($id);
}

sub move_stock {
    my ($self, $id, $delta) = @_;
    $_->{available} += $delta for grep { defined $_->{available} } $self->levels($id);
    return;
}

# The orders of a sale, or of a group's members.
sub orders_in {
    my ($self, $id) = @_;
    return grep { $_->{sale} == $id || ($self->sale($_->{sale})->{group_id} // 0) == $id } @{ $self->{orders} };
}

sub is_live {
    my ($order) = @_;
    return $order->{state} eq 'held' || $order->{state} eq 'confirmed';
}

sub units {
    my @orders = @_;
    return sum0 map { $_->{quantity} - $_->{returned} } @orders;
}

sub live_orders {
    my ($self, $id, $buyer) = @_;
    return grep { $_->{buyer} eq $buyer && is_live($_) && units($_) } $self->orders_in($id);
}

sub passes_limit {
    my ($self, $id, $buyer, $quantity) = @_;
    return any { $_->{per_buyer} && units($self->live_orders($_->{id}, $buyer)) + $quantity > $_->{per_buyer} }
      $self->levels($id);
}

sub becomes {
    my ($order, $state, $event) = @_;
    push @{ $order->{events} }, $event // $state;
    return $order->{state} = $state;
}

sub outcome {
    my ($result, $order) = @_;
    return $order ? "$result|$order->{number}|$order->{state}" : "$result||";
}

# An attempt has sale, buyer, quantity, request and max_price. These are the steps of deciding one.

sub closed_to {
    my ($self, $attempt) = @_;
    return first { $self->is_any($attempt->{sale}, $_) } qw(ended paused not_started);
}

sub short_of_stock {
    my ($self, $attempt) = @_;
    my $buyable = $self->buyable($attempt->{sale});
    return $buyable >= $attempt->{quantity} ? undef : $buyable ? 'insufficient_stock' : 'sold_out';
}

sub barred_from {
    my ($self, $attempt) = @_;
    return $self->passes_limit(@{$attempt}{qw(sale buyer quantity)}) ? 'limit_reached' : $self->short_of_stock($attempt);
}

sub refusal {
    my ($self, $attempt) = @_;
    my $sale = $self->sale($attempt->{sale});
    return 'no_such_sale' if $sale->{is_group};
    return $self->closed_to($attempt)
      // ($sale->{price} > ($attempt->{max_price} // $sale->{price}) ? 'price_changed' : $self->barred_from($attempt));
}

sub add_order {
    my ($self, $attempt, $is_held) = @_;
    my %order = (%{$attempt}, returned => 0, price => $self->sale($attempt->{sale})->{price});
    push @{ $self->{orders} }, \%order;
    $order{number} = $self->orders_in($order{sale});
    $self->move_stock($order{sale}, -$order{quantity});
    becomes(\%order, $is_held ? 'held' : 'confirmed', 'created');
    return \%order;
}

sub has_hold {
    my ($self, $attempt) = @_;
    return ($self->levels($attempt->{sale}))[-1]{hold};
}

sub earlier_order {
    my ($self, $attempt) = @_;
    my $request = $attempt->{request} // return;
    return first { $_->{buyer} eq $attempt->{buyer} && ($_->{request} // q{}) eq $request } $self->orders_in($attempt->{sale});
}

sub execute {
    my ($self, $attempt) = @_;
    my ($id, $buyer) = @{$attempt}{qw(sale buyer)};
    return outcome('invalid')      if $attempt->{quantity} < 1;
    return outcome('no_such_sale') if $self->sale($id)->{is_group};

    my $earlier = $self->earlier_order($attempt);
    return $earlier->{quantity} == $attempt->{quantity} ? outcome('replayed', $earlier) : outcome('request_conflict')
      if $earlier;

    my $refusal = $self->refusal($attempt) // return outcome('ok', $self->add_order($attempt, $self->has_hold($attempt)));
    return outcome($refusal, $refusal eq 'limit_reached' ? ($self->live_orders($id, $buyer))[-1] : undef);
}

# The refusal of each item, if those before it that could be bought had been.
sub try_items {
    my ($self, $method, @items) = @_;
    my (@refusals, @tried);
    for my $item (@items) {
        push @refusals, scalar $self->$method($item);
        push @tried,    $self->add_order({ %{$item}{qw(sale buyer quantity)} }) if !$refusals[-1];
    }
    $self->move_stock($_->{sale}, $_->{quantity}) for @tried;
    $#{ $self->{orders} } -= @tried;
    return @refusals;
}

sub contents {
    my @items = @_;
    return join q{ }, sort map { "$_->{sale}x$_->{quantity}" } @items;
}

# The items are attempts with one buyer and one request. A purchase counts as a basket of one item.
sub checkout {
    my ($self, @items) = @_;
    my $key = defined $items[0]{request} && "$items[0]{buyer} $items[0]{request}";
    my @earlier = @{ $self->{baskets}{$key} // [ (first { $_ } map { $self->earlier_order($_) } @items) // () ] };
    if (@earlier) {
        my %order_in = map { $_->{sale} => $_ } @earlier;
        my $is_same  = contents(@items) eq contents(@earlier);
        return map { $is_same ? outcome('replayed', $order_in{ $_->{sale} }) : outcome('request_conflict') } @items;
    }

    my @refusals = $self->try_items('refusal', @items);
    return map { outcome($_ // 'not_bought') } @refusals if any { $_ } @refusals;

    my $is_held = any { $self->has_hold($_) } @items;
    my @orders  = map { $self->add_order($_, $is_held) } @items;
    $_->{basket}           = \@orders for @orders;
    $self->{baskets}{$key} = \@orders if $key;
    return map { outcome('ok', $_) } @orders;
}

sub basket_of {
    my ($order) = @_;
    return Model::Ledger::lot_of($order);
}

sub can_be_paid {
    my ($self, $order) = @_;
    my @items = basket_of($order);
    return (any { is_live($_) } @items) && !any { $_->{payment} } @items if $order->{state} ne 'expired';
    return $order->{buyer} !~ /\Aforgotten-/ && all { !$_ } $self->try_items('barred_from', @items);
}

sub confirm {
    my ($self, $order, $payment, $amount) = @_;
    my $earlier = Model::Ledger::payments_of($order)->{$payment};
    return $earlier->{is_rejected} ? 'refund_needed' : $order->{state} if $earlier;

    $amount //= Model::Ledger::total($order);
    if ($amount < Model::Ledger::goods($order) || !$self->can_be_paid($order)) {
        Model::Ledger::reject($order, $payment, $amount);
        becomes($order, $order->{state}, 'refund_needed');
        return 'refund_needed';
    }

    for my $item (basket_of($order)) {
        $self->move_stock($item->{sale}, -$item->{quantity}) if $item->{state} eq 'expired';
        $item->{payment} = $payment;
        becomes($item, 'confirmed') if $item->{state} eq 'held' || $item->{state} eq 'expired';
    }
    Model::Ledger::take($order, $payment, $amount);
    return $order->{state};
}

sub cancel {
    my ($self, $order, $restock, $refund) = @_;
    Model::Ledger::lose($order, units($order), $refund // 1) if $order->{state} eq 'confirmed';
    for my $item ($order->{state} eq 'held' ? basket_of($order) : grep { is_live($_) } $order) {
        $self->move_stock($item->{sale}, units($item)) if $restock;
        becomes($item, 'cancelled');
    }
    return $order->{state};
}

sub record_refund {
    my ($self, $order, @refund) = @_;
    my ($answer, $is_all) = Model::Ledger::give_back($order, @refund);
    $self->cancel($_, 1) for $is_all ? basket_of($order) : ();
    return $answer;
}

sub release {
    my ($self, $order, $buyer) = @_;
    return 'no_such_order' if $buyer ne $order->{buyer};
    return $order->{state} eq 'held' ? $self->cancel($order, 1) : $order->{state};
}

sub extend {
    my ($self, $order, $is_past) = @_;
    $_->{has_lapsed} = $is_past for basket_of($order);
    return $order->{state};
}

# seckill_return()
sub take_back {
    my ($self, $order, $quantity, $reference, $restock, $refund) = @_;
    return 'returned'      if $order->{returns}{$reference};
    return 'not_confirmed' if $order->{state} ne 'confirmed';
    return 'too_many'      if $quantity > units($order);

    $order->{returns}{$reference} = 1;
    $order->{returned} += $quantity;
    Model::Ledger::lose($order, $quantity, $refund);
    $self->move_stock($order->{sale}, $quantity) if $restock;
    becomes($order, 'confirmed', "returned $quantity");
    return 'returned';
}

sub expire {
    my ($self) = @_;
    my @lapsed = grep { $_->{state} eq 'held' && $_->{has_lapsed} } @{ $self->{orders} };
    for my $order (@lapsed) {
        becomes($order, 'expired');
        $self->move_stock($order->{sale}, $order->{quantity});
    }
    return scalar @lapsed;
}

sub restock {
    my ($self, $id, $delta) = @_;
    return $self->sale($id)->{available} += $delta;
}

sub units_in {
    my ($self, $id, $state) = @_;
    return units(grep { $_->{state} eq $state } $self->orders_in($id));
}

# stock, available, held and sold, as in the views. A group without a cap has its members' units.
sub books {
    my ($self, $id) = @_;
    my ($available, $held, $sold) = ($self->sale($id)->{available}, map { $self->units_in($id, $_) } qw(held confirmed));
    return join '|', $available + $held + $sold, $available, $held, $sold if defined $available;
    return join '|', q{}, sum0(map { $_->{available} } $self->members($id)), $held, $sold;
}

# A sale that cannot be bought is all_held if it could be once every hold had lapsed.
sub state_of {
    my ($self, $id) = @_;
    my $closed = $self->closed_to({ sale => $id });
    return $closed eq 'not_started' ? 'scheduled' : $closed if $closed;
    return 'open'                                           if $self->buyable($id);
    my $may_return = all { $_->{available} // 1 or $self->units_in($_->{id}, 'held') } $self->levels($id);
    return $may_return ? 'all_held' : 'sold_out';
}

1;
