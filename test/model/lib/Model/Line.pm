# Model::Shop with a waiting list, a draw or a room, and with presales and erasure, as the manual
# describes them.
#
# A line is a list of tickets in the order of their places. A ticket has a buyer, and an entry for
# each sale or group that the buyer wants, which is an attempt with a state.
package Model::Line;

use strict;
use warnings;

use parent 'Model::Shop';

use Digest::SHA qw(sha256_hex);
use List::Util  qw(any first max min sum0);

my $NO_LIMIT = 1e9;

sub scope_of {
    my ($self, $id) = @_;
    return ($self->levels($id))[-1];
}

sub allocation_of {
    my ($self, $id) = @_;
    return $self->scope_of($id)->{allocation} // 'first_come';
}

sub makes_offers {
    my ($self, $id) = @_;
    return scalar $self->allocation_of($id) =~ /waitlist|draw/;
}

sub has_hold {
    my ($self, $attempt) = @_;
    return $self->makes_offers($attempt->{sale}) || $self->SUPER::has_hold($attempt);
}

# The sale itself, or a group's members with the cheapest first.
sub sales_in {
    my ($self, $id) = @_;
    my @sales = sort { $a->{price} <=> $b->{price} || $a->{id} <=> $b->{id} }
      $self->sale($id)->{is_group} ? $self->members($id) : $self->sale($id);
    return @sales;
}

sub tickets {
    my ($self, $id) = @_;
    return @{ $self->scope_of($id)->{tickets} // [] };
}

sub waiting_on {
    my ($ticket) = @_;
    return grep { $_->{state} eq 'waiting' } @{ $ticket->{entries} };
}

sub is_unpaid {
    my ($entry) = @_;
    return $entry->{state} eq 'offered' && $entry->{order}{state} eq 'held';
}

# The free units of a line's sales that have opened and not ended, and of its cap.
sub free_units {
    my ($self, $id) = @_;
    my $scope = $self->scope_of($id);
    return { cap => $scope->{available} // $NO_LIMIT,
        map { $_->{id} => $_->{ended} || $_->{not_started} ? 0 : $_->{available} } $self->sales_in($scope->{id}) };
}

sub sales_that_fit {
    my ($self, $entry, $free) = @_;
    return grep {
        $entry->{quantity} <= min($free->{cap}, $free->{ $_->{id} }, $_->{id} == $entry->{sale} ? () : $_->{per_buyer} // ())
    } $self->sales_in($entry->{sale});
}

# Whether a wish that waits fits the sale's units, or another member's while the cap might not serve
# all members. Someone at the limit counts until their turn comes, and so does a paused member.
sub line_comes_first {
    my ($self, $id) = @_;
    my ($scope, $free) = ($self->scope_of($id), $self->free_units($id));
    return 0 if !$self->makes_offers($id) || $scope->{ended} || $scope->{not_started};
    my %wanted = map { $_->{id} => 1 } map { $self->sales_that_fit($_, $free) } map { waiting_on($_) } $self->tickets($id);
    my $others = sum0 map { $free->{ $_->{id} } } grep { $_->{id} != $id } $self->sales_in($scope->{id});
    return $wanted{$id} || (%wanted && $others + $self->sale($id)->{available} > $free->{cap});
}

sub short_of_stock {
    my ($self, $attempt) = @_;
    my $refusal = $self->line_comes_first($attempt->{sale}) ? 'sold_out' : $self->SUPER::short_of_stock($attempt);
    return $refusal && $self->allocation_of($attempt->{sale}) eq 'draw' ? 'entry_required' : $refusal;
}

# An attempt "has_token" if the buyer has just asked for one.
sub closed_to {
    my ($self, $attempt) = @_;
    my ($scope, $closed) = ($self->scope_of($attempt->{sale}), $self->SUPER::closed_to($attempt));
    return $closed if !$attempt->{has_token} || ($closed // q{}) ne 'not_started' || !$scope->{invited}{ $attempt->{buyer} };
    return $scope->{id} != $attempt->{sale} && $self->sale($attempt->{sale})->{not_started} ? $closed : undef;
}

sub refusal {
    my ($self, $attempt) = @_;
    my $scope = $self->scope_of($attempt->{sale});
    return $self->SUPER::refusal($attempt)
      if $self->allocation_of($scope->{id}) ne 'room' || $self->sale($attempt->{sale})->{is_group} || $self->SUPER::closed_to($attempt);
    my $is_admitted = any { $_->{state} eq 'admitted' } $self->entries_of($scope->{id}, $attempt->{buyer});
    return $is_admitted && $attempt->{has_token} ? $self->SUPER::refusal($attempt) : 'entry_required';
}

# An erased buyer's lapsed hold is not bought again.
sub barred_from {
    my ($self, $attempt) = @_;
    return $attempt->{state} && $attempt->{buyer} =~ /\Aforgotten-/ ? 'erased' : $self->SUPER::barred_from($attempt);
}

sub is_sold_out_room {
    my ($self, $id) = @_;
    my $scope = $self->scope_of($id);
    return 0 if $self->allocation_of($id) ne 'room' || $self->closed_to({ sale => $scope->{id} });
    return !$self->units_in($scope->{id}, 'held') && !any { $self->buyable($_->{id}) } $self->sales_in($scope->{id});
}

sub is_repeat {
    my ($self, $attempt) = @_;
    my $scope   = $self->scope_of($attempt->{sale});
    my @tickets = grep { $_->{buyer} eq $attempt->{buyer} } $self->tickets($scope->{id}) or return 0;
    return 1 if any { is_unpaid($_) && $_->{sale} == $attempt->{sale} } map { @{ $_->{entries} } } @tickets;
    return any {
        $_->{state} eq 'admitted' || (is_unpaid($_) && $attempt->{sale} == $scope->{id})
          || "@{$_}{qw(state sale quantity)}" eq "waiting @{$attempt}{qw(sale quantity)}"
    } @{ $tickets[-1]{entries} };
}

sub refusal_to_enter {
    my ($self, $attempt) = @_;
    my ($id, $quantity) = @{$attempt}{qw(sale quantity)};
    my ($allocation, $closed) = ($self->allocation_of($id), $self->closed_to($attempt) // q{});
    return 'ended'    if $closed eq 'ended';
    return 'no_line'  if $allocation eq 'first_come';
    return 'sold_out' if $closed ne 'paused' && $self->is_sold_out_room($id);
    return 'entered'  if $self->is_repeat($attempt);
    return $closed    if $closed eq 'paused' || ($allocation eq 'waitlist' && $self->scope_of($id)->{not_started});
    return 'limit_reached'
      if $self->passes_limit($id, $attempt->{buyer}, $quantity)
      || $quantity > max map { $_->{per_buyer} // $NO_LIMIT } $self->sales_in($id);
    return 'no_line'
      if !$closed && $allocation ne 'room' && any { !$_->{paused} && !$self->line_comes_first($_->{id}) }
      $self->sales_that_fit($attempt, $self->free_units($id));
    return;
}

sub drop_entries {
    my ($self, $entry, $sale_id) = @_;
    for my $ticket (grep { $_->{buyer} eq $entry->{buyer} } $self->tickets($sale_id)) {
        $ticket->{entries} = [ grep { $_ == $entry || $_->{sale} != $sale_id } @{ $ticket->{entries} } ];
    }
    return;
}

# A buyer who no longer waits gets a ticket at the back, and keeps only their unpaid offers.
sub enter {
    my ($self, $asked) = @_;
    my $attempt = { %{$asked}{qw(sale buyer quantity)}, $self->allocation_of($asked->{sale}) eq 'room' ? (quantity => 1) : () };
    my $refusal = $self->refusal_to_enter($attempt);
    return $refusal if $refusal;

    my @tickets = grep { $_->{buyer} eq $attempt->{buyer} } $self->tickets($attempt->{sale});
    my $ticket  = first { waiting_on($_) } @tickets;
    if (!$ticket) {
        $_->{entries} = [ grep { is_unpaid($_) } @{ $_->{entries} } ] for @tickets;
        push @{ $self->scope_of($attempt->{sale})->{tickets} }, $ticket = { buyer => $attempt->{buyer}, entries => [] };
    }

    my $entry = first { $_->{sale} == $attempt->{sale} } @{ $ticket->{entries} };
    push @{ $ticket->{entries} }, $entry = {} if !$entry;
    %{$entry} = (%{$attempt}, state => 'waiting');
    $self->drop_entries($entry, $entry->{sale});
    return 'entered';
}

# The published steps. "names" gives each listed buyer's ticket.
sub draw {
    my ($self, $id, $secret, %names) = @_;
    my $seed = sha256_hex("$secret:" . sha256_hex(map { "$_\n" } sort values %names) . q{:});
    my %lot  = map { $_ => sha256_hex("$seed:$names{$_}") } keys %names;
    $self->sale($id)->{tickets} = [ sort { ($lot{ $a->{buyer} } // q{}) cmp($lot{ $b->{buyer} } // q{}) } $self->tickets($id) ];
    return;
}

# The first wish that can be had, or else the first that only a pause stands against.
sub choose {
    my ($self, $ticket, $free) = @_;
    my @kept;
    for my $entry (waiting_on($ticket)) {
        my @fitting = $self->sales_that_fit($entry, $free);
        my @allowed = grep { !$self->passes_limit($_->{id}, @{$entry}{qw(buyer quantity)}) } @fitting;
        my $open    = first { !$_->{paused} } @allowed;
        return $entry, $open if $open;
        if (!@kept && @allowed) {
            @kept = ($entry, $allowed[0]);
        }
        elsif (any { !$_->{paused} } @fitting) {
            $entry->{state} = 'passed';
        }
    }
    return @kept;
}

# The order of turns: each ticket takes its units before anybody behind it is looked at, even if it
# cannot have them yet.
sub make_offers {
    my ($self, $id) = @_;
    my ($free, @sales) = ($self->free_units($id), $self->sales_in($id));
    if ($free->{cap} >= sum0 map { $free->{ $_->{id} } } @sales) {
        $free->{ $_->{id} } = 0 for grep { $_->{paused} } @sales;
    }
    for my $ticket ($self->tickets($id)) {
        my ($entry, $sale) = $self->choose($ticket, $free) or next;
        $free->{$_} -= $entry->{quantity} for 'cap', $sale->{id};
        next if $sale->{paused};

        $_->{state} = 'passed' for waiting_on($ticket);
        @{$entry}{qw(state sale)} = ('offered', $sale->{id});
        $entry->{order} = $self->add_order({ %{$entry}{qw(sale buyer quantity)} }, 1);
        $self->drop_entries($entry, $sale->{id});
    }
    return;
}

sub admit_one {
    my ($self, $id) = @_;
    my $free = $self->free_units($id);
    return if !$free->{cap} || !any { !$_->{paused} && $free->{ $_->{id} } } $self->sales_in($id);
    $_->{state} = 'admitted' for map { waiting_on($_) } (first { waiting_on($_) } $self->tickets($id)) // ();
    return;
}

# One beat of a room's pace has passed.
sub sweep {
    my ($self) = @_;
    $self->expire;
    for my $line (grep { $_->{allocation} && !$self->closed_to({ sale => $_->{id} }) } values %{ $self->{sales} }) {
        $line->{allocation} eq 'room' ? $self->admit_one($line->{id}) : $self->make_offers($line->{id});
    }
    return;
}

# A buyer's entries for that sale, or for all of that group or room.
sub entries_of {
    my ($self, $id, $buyer) = @_;
    my $is_all = $self->sale($id)->{is_group} || $self->allocation_of($id) eq 'room';
    return grep { $_->{buyer} eq $buyer && ($is_all || $_->{sale} == $id) } map { @{ $_->{entries} } } $self->tickets($id);
}

# A ticket whose offer has been paid stays as it is.
sub leave {
    my ($self, $id, $buyer) = @_;
    my %is_named = map { $_ => 1 } $self->entries_of($id, $buyer);
    my $result   = 'no_such_entry';
    for my $ticket ($self->tickets($id)) {
        my @entries = grep { $is_named{$_} } @{ $ticket->{entries} } or next;
        if (any { $_->{order} && $_->{state} eq 'offered' && $self->release($_->{order}, $buyer) eq 'confirmed' } @entries) {
            $result = 'offered' if $result ne 'left';
            next;
        }
        $_->{state} = $result = 'left' for @entries;
    }
    return $result;
}

sub forget {
    my ($self, $buyer, $alias) = @_;
    my @tickets = grep { $_->{buyer} eq $buyer } map { @{ $_->{tickets} // [] } } values %{ $self->{sales} };
    my @orders  = grep { $_->{buyer} eq $buyer } @{ $self->{orders} };
    $_->{state} = 'left' for map { waiting_on($_) } @tickets;
    $_->{buyer} = $alias for @orders, map { ($_, @{ $_->{entries} }) } @tickets;
    delete $_->{invited}{$buyer} for values %{ $self->{sales} };
    $self->{baskets} = { map { s/\A\Q$buyer\E /$alias /r => $self->{baskets}{$_} } keys %{ $self->{baskets} } };
    return;
}

# Those who wait or have been served, in the order of their places.
sub entries {
    my ($self, $id) = @_;
    my $is_over = $self->sale($id)->{ended} || $self->is_sold_out_room($id);
    my $is_room = $self->allocation_of($id) eq 'room';
    return map { join '|', @{$_}{qw(state buyer sale quantity)}, $_->{order} ? $_->{order}{number} : q{} }
      grep { $_->{state} eq 'waiting' ? !$is_over && ($is_room || !$self->sale($_->{sale})->{ended}) : $_->{state} =~ /offered|admitted/ }
      map { sort { $a->{sale} <=> $b->{sale} } @{ $_->{entries} } } $self->tickets($id);
}

1;
