# The steps of buyers with baskets, by SQL and over HTTP. Their items come in any order, so that
# baskets meet head on. An item that is bought is written down as any other order.
package Faults::Baskets;

use strict;
use warnings;

use Faults::Actor qw(chance pick);
use Faults::Buyers;
use Faults::Client;
use Faults::Sales;
use JSON::PP    qw(decode_json encode_json);
use List::Util  qw(any shuffle uniq);
use Time::HiRes qw(time);

use constant WAVE_SIZE => 8;

sub next_baskets {
    my ($actor, $size) = @_;
    my @baskets = splice @{ $actor->{open_requests} //= [] };
    return @baskets if $actor->{is_stopping};

    push @baskets, delete $actor->{winning_basket} if $actor->{winning_basket} && chance(0.1) && @baskets < $size;
    while (@baskets < $size) {
        my @items = map { { sale_id => $_, quantity => pick(1, 1, 2) } } (shuffle Faults::Sales::in_baskets())[ 0 .. pick(1, 2) ];
        push @baskets, { %{ Faults::Buyers::new_request($actor) }, items => \@items };
    }
    return @baskets;
}

sub take_answers {
    my ($actor, $basket, $asked_at, @rows) = @_;
    my @results = uniq map { $_->{result} } @rows;
    my $has_won = any { $_ eq 'ok' || $_ eq 'replayed' } @results;
    return $actor->note('surprise', %{$basket}, answer => "a basket in parts: @results")
      if @rows != @{ $basket->{items} } || ($has_won && @results > 1) || "@results" eq 'not_bought';

    for my $n (grep { $rows[$_]{result} ne 'not_bought' } keys @rows) {
        my %item = (%{$basket}, %{ $basket->{items}[$n] });
        Faults::Buyers::take_answer($actor, \%item, @{ $rows[$n] }{qw(result order_id)}, $asked_at);
    }
    return if !$has_won;
    $actor->{tally}{baskets}++;
    $basket->{has_won} = 1;
    return $actor->{winning_basket} = $basket;
}

sub by_sql {
    my ($actor)  = @_;
    my ($basket) = next_baskets($actor, 1) or return;
    my $asked_at = time;
    my @columns  = map { my $field = $_; [ map { $_->{$field} } @{ $basket->{items} } ] } qw(sale_id quantity);
    my @query    = ('SELECT result, order_id FROM seckill_checkout(?::text, ?, ?, NULL, ?) ORDER BY n',
        $basket->{buyer_id}, @columns, $basket->{key});
    my @rows;

    $actor->attempt(sub { @rows = $actor->rows(@query) }) or return Faults::Buyers::ask_again($actor, $basket);
    take_answers($actor, $basket, $asked_at, @rows);
    return $actor->rest(0.01);
}

sub over_http {
    my ($actor)  = @_;
    my $client   = Faults::Client->for_actor($actor, pick(qw(east west)));
    my @baskets  = next_baskets($actor, WAVE_SIZE);
    my $asked_at = time;
    my @answers  = $client->exchange(
        map { $client->json_message('POST /v1/baskets', $_->{buyer_id}, encode_json({ lines => $_->{items} }), $_->{key}) } @baskets);

    for my $basket (@baskets) {
        my $answer = shift @answers;
        next if Faults::Buyers::is_undecided($actor, $basket, $answer);
        my $items = decode_json($answer =~ s/.*?\r\n\r\n//sr)->{lines};
        take_answers($actor, $basket, $asked_at, @{ $items // [ { result => $answer } ] });
    }
    return $actor->rest(0.05);
}

1;
