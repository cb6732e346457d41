# The steps of those who work behind the sale: payer, canceller, operator and consumer.
package Faults::Staff;

use strict;
use warnings;

use Faults::Actor qw(chance pick);
use Faults::Client;
use Faults::Sales;
use Time::HiRes qw(time);

use constant REMEMBERED => 100;

# An order from the list, which gains one of the newest each time. Payers and cancellers thus meet
# on the same orders, and come both before and after a hold has lapsed.
sub some_order {
    my ($actor) = @_;
    my $known   = $actor->{known} //= [];
    my $select  = 'SELECT sale_id, order_id, buyer_id FROM seckill.orders';
    my $newest  = pick(
        $actor->insist("$select WHERE sale_id = ? ORDER BY order_id DESC LIMIT 5", Faults::Sales::any()->{sale_id}),
        $actor->insist("$select WHERE state = 'held' ORDER BY expires_at DESC LIMIT 5")
    ) or return;
    push @{$known}, $newest;
    shift @{$known} if @{$known} > REMEMBERED;
    return chance(0.6) ? $newest : pick(@{$known});
}

# The provider takes most refunds, and fails some of those afterwards.
sub pay_out {
    my ($actor) = @_;
    my $refund = pick($actor->insist(q{SELECT * FROM seckill.refunds WHERE state = 'due' ORDER BY refund_id LIMIT 5})) or return;
    my $key    = $actor->new_key;
    for my $function ('refunded', chance(0.2) ? 'refund_failed' : ()) {
        my ($row) = $actor->insist("SELECT seckill_$function(?, ?) AS answer", $refund->{refund_id}, $key);
        $actor->note($function, %{$refund}, %{$row}, key => $key);
    }
    return $actor->{tally}{refunds}++;
}

# Some notices are delivered again, some orders are paid for twice, and some amounts are wrong. The
# journal has the amount in cents, as its quantity.
sub pay {
    my ($actor) = @_;
    $actor->rest(0.02);
    return pay_out($actor) if chance(0.15);
    my $order = some_order($actor) or return;
    if (!$order->{key} || chance(0.3)) {
        my ($bill) = $actor->insist('SELECT (total * 100)::int AS cents FROM seckill_bill(?, ?)', @{$order}{qw(sale_id order_id)});
        @{$order}{qw(key quantity)} = ($actor->new_key, ($bill->{cents} // 100) + pick((0) x 8, -1, 250));
    }
    $order->{at} = time;
    my ($row) = $actor->insist('SELECT seckill_confirm(?, ?, ?, ?::int * 0.01) AS answer', @{$order}{qw(sale_id order_id key quantity)});
    $actor->{tally}{payments}++;
    return $actor->note('payment', %{$order}, %{$row});
}

# As the buyer would, on a page that shows the sale and the orders.
sub release_over_http {
    my ($actor, $order) = @_;
    my $side   = pick(qw(east west));
    my $client = Faults::Client->for_actor($actor, $side);
    my $sale   = "/v1/sales/$order->{sale_id}";
    my @answers =
      $client->exchange(map { $client->message($_, $order->{buyer_id}) } "POST $sale/orders/$order->{order_id}/cancel",
        "GET $sale/orders", "GET $sale");

    $actor->note('surprise', %{$order}, answer => $_) for grep { $_ && !m{\AHTTP/1.1 (?:200|409|503|504)} } @answers;
    return ($answers[0] // q{}) =~ /"state":"(\w+)"/ ? $1 : undef;
}

# One unit comes back, now and then damaged, and now and then with a notice that is sent again.
sub take_back {
    my ($actor, $order) = @_;
    my $notice = $order->{notice} = $order->{notice} && chance(0.5) ? $order->{notice} : [ $actor->new_key, chance(0.8) ? 't' : 'f' ];
    my ($row) = $actor->insist('SELECT seckill_return(?, ?, 1, ?, ?) AS answer', @{$order}{qw(sale_id order_id)}, @{$notice});
    $actor->{tally}{returns}++ if $row->{answer} eq 'returned';
    return $actor->note($notice->[1] eq 't' ? 'return' : 'damaged_return', %{$order}, %{$row}, key => $notice->[0]);
}

# Left to chance, a short run would cancel no order after its payment.
sub cancel_paid {
    my ($actor) = @_;
    my ($order) = $actor->insist(
        q{SELECT sale_id, order_id, buyer_id FROM seckill.orders WHERE state = 'confirmed' AND payment_ref IS NOT NULL LIMIT 1})
      or return;
    my ($row) = $actor->insist('SELECT seckill_cancel(?, ?) AS answer', @{$order}{qw(sale_id order_id)});
    $actor->{tally}{paid_cancels}++;
    return $actor->note('cancel', %{$order}, %{$row});
}

sub cancel {
    my ($actor) = @_;
    $actor->rest(0.04);
    return cancel_paid($actor) if chance(0.1);
    my $order = some_order($actor) or return;
    my $answer;

    return take_back($actor, $order) if chance(0.35);
    if (chance(0.4)) {
        $answer = release_over_http($actor, $order) or return;
    }
    else {
        my $restock = chance(0.9) ? 't' : 'f';
        $actor->note('write_off', %{$order}) if $restock eq 'f';
        ($answer) =
          map { $_->{answer} }
          $actor->insist('SELECT seckill_cancel(?, ?, ?) AS answer', @{$order}{qw(sale_id order_id)}, $restock);
    }
    $actor->{tally}{cancels}++;
    return $actor->note('cancel', %{$order}, answer => $answer);
}

sub restock {
    my ($actor, $sale_id, $delta) = @_;
    my $key = $actor->new_key;
    my $sql = 'SELECT seckill_restock(?, ?, ?)';

    if (grep { $_ == $sale_id } Faults::Sales::with_seats()) {
        return if $delta < 0;
        $actor->insist(Faults::Sales::seats_sql($sale_id, $key, $delta));
        return $actor->note('restock', sale_id => $sale_id, key => $key, quantity => $delta);
    }
    until ($actor->attempt(sub { $actor->rows($sql, $sale_id, $delta, $key) }, $delta < 0 && qr/22023/)) {
        return if $actor->{sqlstate} eq '22023';    # too few units to withdraw
    }
    return $actor->note('restock', sale_id => $sale_id, key => $key, quantity => $delta);
}

# A hold moves to seats that were free a moment ago. There may have been too few.
sub move {
    my ($actor) = @_;
    my ($order) = $actor->insist(<<~'SQL', pick(Faults::Sales::with_seats())) or return;
        SELECT sale_id, order_id, ARRAY(SELECT label FROM seckill.units u WHERE u.sale_id = o.sale_id AND u.order_id IS NULL
                                        ORDER BY random() LIMIT o.quantity)::text AS key
        FROM seckill.orders o WHERE sale_id = ? AND state = 'held' ORDER BY expires_at DESC LIMIT 1
        SQL
    return if $order->{key} eq '{}';
    my @query = ('SELECT seckill_reseat(?, ?, ?) AS answer', @{$order}{qw(sale_id order_id key)});
    my ($row, $tries);
    until ($actor->attempt(sub { ($row) = $actor->rows(@query) }, qr/22023/)) {
        last if $actor->{sqlstate} eq '22023';
        $tries++;
    }

    # A try that had no answer may have moved it, whatever a later one says.
    return $actor->note('move', %{$order}, at => time, answer => $tries ? 'unknown' : $row->{answer} // 'refused');
}

sub operate {
    my ($actor) = @_;
    my $sale_id = Faults::Sales::any_or_group()->{sale_id};
    $actor->rest(0.04);
    $actor->{tally}{controls}++;

    move($actor) if chance(0.3);
    if (chance(0.05)) {
        $actor->insist("SELECT seckill_$_(?)", $sale_id) for qw(pause resume);
    }
    elsif (chance(0.05)) {
        $actor->insist('SELECT seckill_alter_sale(?, price => ?)', Faults::Sales::any()->{sale_id}, 1 + int rand 100);
    }
    elsif (chance(0.02)) {
        $actor->note('surprise', answer => $_->{detail}) for $actor->insist('SELECT * FROM seckill_check(13)');
    }
    else {
        # Once supply has run ahead of demand, nobody could enter the waiting list again.
        return if $actor->insist(q{SELECT 1 FROM seckill.sales WHERE sale_id = ? AND allocation = 'waitlist' AND available > 0}, $sale_id);
        restock($actor, $sale_id, chance(0.1) ? -1 - int rand 2 : 1 + int rand 8);
    }
    return;
}

sub consume {
    my ($actor) = @_;
    my @events = $actor->insist(q{SELECT * FROM seckill_events('warehouse', 500)});
    $actor->note('event', %{$_}, key => $_->{event_id}, answer => "$_->{kind} $_->{state}") for @events;
    $actor->insist(q{SELECT seckill_acknowledge('warehouse', ?)}, $events[-1]{event_id}) if @events;
    return $actor->rest(@events < 500 ? 0.03 : 0);
}

1;
