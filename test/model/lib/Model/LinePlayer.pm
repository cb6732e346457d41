# Model::Player with the moves of a line: entering, leaving, the presale, the draw, the sweep, members
# that open later or end, and erasure.
package Model::LinePlayer;

use strict;
use warnings;

use parent 'Model::Player';

use Model::Player qw(pick);

my @BUYERS = 'a' .. 'j';

# A buyer's holds and offers from earlier histories would stand in the way of their erasure.
sub new {
    my ($class, %fields) = @_;
    my $self = $class->SUPER::new(%fields,
        moves => [ ('enter') x 10, ('sweep') x 4, ('buy_with_token') x 2, qw(leave schedule forget restock_in_a_pause) ]);
    $self->ask("SELECT count(seckill_close(line_id)) FROM seckill.lines WHERE line_id < $self->{ids}[0]");
    $self->ask(q{SELECT count(seckill_cancel(sale_id, order_id)) FROM seckill.orders WHERE state = 'held'});
    $self->ask("SELECT seckill_alter_sale($_, offer_hold => '1 day')") for grep { $self->{model}->makes_offers($_) } $self->lines;
    return $self;
}

sub lines {
    my ($self) = @_;
    return grep { $self->{model}->sale($_)->{allocation} } @{ $self->{ids} };
}

sub some_member {
    my ($self) = @_;
    return pick(grep { $_->{group_id} } map { $self->{model}->sale($_) } @{ $self->{sale_ids} });
}

sub enter {
    my ($self, %given) = @_;
    my $attempt = $self->some_attempt(sale => pick(@{ $self->{ids} }), buyer => pick(@BUYERS), %given);
    return $self->expect("SELECT result FROM seckill_enter($attempt->{sale}, '$attempt->{buyer}', NULL, $attempt->{quantity})",
        $self->{model}->enter($attempt));
}

sub leave {
    my ($self) = @_;
    my ($id, $buyer) = (pick(@{ $self->{ids} }), pick(@BUYERS));
    return $self->expect("SELECT seckill_leave($id, '$buyer')", $self->{model}->leave($id, $buyer));
}

sub buy_with_token {
    my ($self) = @_;
    my ($id, $buyer) = (pick(@{ $self->{sale_ids} }), pick(@BUYERS));
    my ($token) = $self->ask("SELECT token FROM seckill_expose($id, '$buyer')");
    return $self->buy(sale => $id, buyer => $buyer, token => $token || undef, has_token => 1);
}

sub invite {
    my ($self) = @_;
    my ($id, $buyer) = (pick($self->lines), pick(@BUYERS));
    $self->{model}->sale($id)->{invited}{$buyer} = 1;
    return $self->ask("SELECT seckill_invite($id, '{$buyer}')");
}

sub switch {
    my ($self, $sale, $setting, $off, $on) = @_;
    $sale->{$setting} = !$sale->{$setting};
    return $self->ask('SELECT seckill_' . ($sale->{$setting} ? $on : $off) =~ s/ID/$sale->{id}/r);
}

sub pause_or_resume {
    my ($self, $sale) = @_;
    return $self->switch($sale // $self->some_member, 'paused', 'resume(ID)', 'pause(ID)');
}

sub put_off_or_open {
    my ($self) = @_;
    my $member = $self->some_member;
    return if $member->{ended};
    return $self->switch($member, 'not_started', map { "alter_sale(ID, starts_at => '$_-01-01')" } 2000, 2101);
}

sub schedule {
    my ($self) = @_;
    return $self->put_off_or_open if rand() < 0.6;
    my $sale = rand() < 0.2 ? $self->{model}->sale(pick($self->lines)) : $self->some_member;
    return $self->switch($sale, 'ended', q{alter_sale(ID, ends_at => 'infinity')}, 'close(ID)');
}

# Too long a story to come up often by chance: the units that a paused member's entrants wait for arrive.
sub restock_in_a_pause {
    my ($self) = @_;
    my $member = $self->some_member;
    $self->enter(sale => $member->{id}, quantity => 1) for 1, 2;
    $self->pause_or_resume($member) if !$member->{paused};
    for my $id ($member->{id}, grep { defined $self->{model}->sale($_)->{available} } $member->{group_id}) {
        $self->expect("SELECT seckill_restock($id, 1)", $self->{model}->restock($id, 1));
    }
    $self->buy(sale => $self->some_member->{id}, quantity => 1);
    $self->enter(sale => $self->some_member->{id});
    $self->sweep;
    $self->compare_books;
    return $self->pause_or_resume($member);
}

# Holds that are in the way are given up first. The alias is read from a marker, since it is random.
sub forget {
    my ($self) = @_;
    my ($model, $buyer) = ($self->{model}, pick(@BUYERS));
    for my $order (grep { $_->{buyer} eq $buyer && $_->{state} eq 'held' } @{ $model->{orders} }) {
        $self->expect("SELECT seckill_release($order->{sale}, id_of($order->{sale}, $order->{number}), '$buyer')",
            $model->release($order, $buyer));
    }
    my $marker = $self->{ids}[-1];
    my %before = map { $_ => 1 } $self->ask("SELECT buyer_id FROM seckill.invitations WHERE sale_id = $marker");
    $self->ask("SELECT seckill_invite($marker, '{$buyer}'), seckill_forget('$buyer')");
    return $model->forget($buyer, grep { !$before{$_} } $self->ask("SELECT buyer_id FROM seckill.invitations WHERE sale_id = $marker"));
}

# A room's clock is cheated so that exactly one beat has passed, and is then stopped.
sub sweep {
    my ($self) = @_;
    my $rooms = join q{,}, grep { $self->{model}->sale($_)->{allocation} eq 'room' } $self->lines;
    $self->ask("WITH due AS (UPDATE seckill.lines SET served_at = clock_timestamp() - interval '1 minute'
                             WHERE line_id IN ($rooms) RETURNING line_id)
                SELECT seckill.add_chore('line', line_id) FROM due") if $rooms;
    for (1 .. 20) {
        last if !($self->ask('SELECT seckill_sweep()'))[0] || $rooms;
    }
    return $self->{model}->sweep;
}

# The opening cannot be moved once somebody has entered, so the clock is cheated behind the sale's back.
sub open_lines {
    my ($self) = @_;
    my @closed = grep { $_->{not_started} } map { $self->{model}->sale($_) } $self->lines or return;
    for (1 .. 45) {
        my $move = pick(('enter') x 12, ('buy_with_token') x 3, ('invite') x 3, qw(forget pause_or_resume put_off_or_open));
        $self->$move;
    }
    for my $line (@closed) {
        my $id = $line->{id};
        $line->{not_started} = 0;
        $self->ask("UPDATE seckill.sale_data SET starts_at = '2001-01-01' WHERE sale_id = $id");
        next if $line->{allocation} eq 'waitlist';
        $self->ask("UPDATE seckill.draw_data SET due_at = '2001-01-01' WHERE line_id = $id");
        $self->ask("SELECT seckill_draw($id)");
        $self->{model}->draw(
            $id,
            $self->ask("SELECT secret FROM seckill.draws WHERE sale_id = $id"),
            map { split /[|]/ } $self->ask("SELECT buyer_id, ticket FROM seckill.entries WHERE line_id = $id AND state <> 'left'")
        );
    }
    $self->sweep if rand() < 0.5 || $closed[0]{allocation} eq 'room';
    return $self->compare_books;
}

sub compare_books {
    my ($self) = @_;
    for my $id ($self->lines) {
        $self->observe(
            "SELECT state, buyer_id, sale_id, quantity, number_of(sale_id, order_id) FROM seckill.entries
             WHERE line_id = $id AND state IN ('waiting', 'offered', 'admitted') ORDER BY place, sale_id",
            $self->{model}->entries($id)
        );
    }
    return $self->SUPER::compare_books;
}

1;
