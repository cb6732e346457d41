# Plays one random history: each move is made in the database and in the model, and the two must agree.
package Model::Player;

use strict;
use warnings;

use Carp       qw(croak);
use Digest::MD5 qw(md5_hex);
use Exporter   qw(import);
use List::Util qw(shuffle);
use Model::Ledger;
use Storable   qw(dclone);

our @EXPORT_OK = qw(pick);

sub pick {
    my @choices = @_;
    return $choices[ rand @choices ];
}

# Fields: model, sessions (DBI handles), seen (a hash that gains each kind of answer), and moves
# (more methods to choose from).
sub new {
    my ($class, %fields) = @_;
    my $self  = bless { moves => [], story => [], %fields, db => $fields{sessions}[0] }, $class;
    my @sales = sort { $a->{id} <=> $b->{id} } values %{ $self->{model}{sales} };
    $self->{ids}      = [ map { $_->{id} } @sales ];
    $self->{sale_ids} = [ map { $_->{id} } grep { !$_->{is_group} } @sales ];
    $self->create($_) for @sales;
    return $self;
}

sub literal {
    my ($value) = @_;
    return defined $value ? "'$value'" : 'NULL';
}

sub array_of {
    my ($field, @rows) = @_;
    return literal('{' . join(q{,}, map { $_->{$field} // 'NULL' } @rows) . '}');
}

sub ask {
    my ($self, $sql) = @_;
    push @{ $self->{story} }, $sql =~ s/\s+/ /gr;
    my $statement = $self->{db}->prepare($sql);
    $statement->execute;
    return map { join '|', map { $_ // q{} } @{$_} } $statement->{NUM_OF_FIELDS} ? @{ $statement->fetchall_arrayref } : ();
}

sub expect {
    my ($self, $query, @wanted) = @_;
    my @got = $self->ask($query);
    $self->{seen}{s/[|].*//sr} = 1 for @wanted;
    $self->{story}[-1] .= "  -- @got";
    return if "@got" eq "@wanted";
    croak join "\n", @{ $self->{story} }, "The model says: @wanted\n";
}

# As expect(), for a query that is asked after every move. Planning it takes longer than running it,
# and it is left out of the story unless it finds something wrong.
sub observe {
    my ($self, $query, @wanted) = @_;
    my $name = 'q' . md5_hex($query);
    $self->{prepared}{ $self->{db} }{$name} //= $self->{db}->do("PREPARE $name AS $query");
    $self->expect("EXECUTE $name /* $query */", @wanted);
    return pop @{ $self->{story} };
}

sub create {
    my ($self, $sale) = @_;
    my %settings = (
        %{$sale}{ grep { exists $sale->{$_} } qw(per_buyer price group_id allocation pace) },
        $sale->{hold}        ? (hold      => '1 day')      : (),
        $sale->{not_started} ? (starts_at => '2100-01-01') : (),
    );
    return $self->ask(
        sprintf q{SELECT seckill_create_%s(%d, 'Kettle', %s, %s)},
        $sale->{is_group} ? 'group' : 'sale',
        $sale->{id}, literal($sale->{available}),
        join ', ', map { "$_ => " . literal($settings{$_}) } sort keys %settings
    );
}

# A basket's key counts in all sales, so each history has its own.
sub some_key {
    my ($self, @numbers) = @_;
    return pick(undef, map { "$self->{ids}[0].$_" } @numbers);
}

sub some_attempt {
    my ($self, %given) = @_;
    return {
        sale      => pick(rand() < 0.1 ? @{ $self->{ids} } : @{ $self->{sale_ids} }),
        buyer     => pick('a' .. 'f'),
        quantity  => pick(1, 1, 1, 2, 3),
        request   => $self->some_key(1 .. 4),
        max_price => pick((undef) x 4, 5, 7),
        %given
    };
}

# The functions id_of() and number_of() translate between the model's numbers and order ids.
sub some_order {
    my ($self) = @_;
    my $order = pick(grep { defined } (reverse @{ $self->{model}{orders} })[ 0 .. 7 ]) // return;
    return $order, "$order->{sale}, id_of($order->{sale}, $order->{number})";
}

sub buy {
    my ($self, %given) = @_;
    my $attempt   = $self->some_attempt(%given);
    my $arguments = join ', ', map { literal($attempt->{$_}) } qw(token quantity request max_price);
    return $self->expect(
        "SELECT result, number_of($attempt->{sale}, order_id), state
         FROM seckill_execute($attempt->{sale}, '$attempt->{buyer}'::text, $arguments)",
        $self->{model}->execute($attempt)
    );
}

sub buy_in_batch {
    my ($self)   = @_;
    my %sale     = rand() < 0.5 ? (sale => pick(@{ $self->{sale_ids} })) : ();
    my @attempts = map { $self->some_attempt(%sale) } 0 .. rand 6;
    pick(@attempts)->{quantity} = 0 if rand() < 0.2;
    my ($sales, @columns) = map { array_of($_, @attempts) } qw(sale buyer token quantity request max_price);
    my $call = (%sale ? "batch($sale{sale}, " : "many($sales, ") . join(', ', @columns) . ')';
    return $self->expect("SELECT result, number_of((${sales}::int[])[n], order_id), state FROM seckill_execute_$call",
        map { $self->{model}->execute($_) } @attempts);
}

# Now and then the last basket is sent again, its items in any order.
sub check_out {
    my ($self) = @_;
    my %owner  = (buyer => pick('a' .. 'f'), request => $self->some_key(4 .. 8));
    my @sales  = grep { defined } (shuffle @{ $self->{sale_ids} })[ 0 .. rand 3 ];
    my @items  = map { $self->some_attempt(%owner, sale => $_, quantity => pick(1, 1, 1, 2)) } @sales;
    @items = shuffle @{ $self->{last_basket} } if $self->{last_basket} && rand() < 0.2;
    $self->{last_basket} = \@items;

    my ($sales, $quantities, $prices) = map { array_of($_, @items) } qw(sale quantity max_price);
    return $self->expect(
        "SELECT result, CASE WHEN result IN ('ok', 'replayed') THEN number_of(sale_id, order_id) END,
                CASE WHEN result IN ('ok', 'replayed') THEN state END
         FROM seckill_checkout('$items[0]{buyer}', $sales, $quantities, NULL, ${\ literal($items[0]{request}) }, $prices)",
        $self->{model}->checkout(@items)
    );
}

sub settle {
    my ($self) = @_;
    my ($order, $key) = $self->some_order or return;
    my ($payment, $buyer, $yes, $units) = (pick(qw(p q)), pick($order->{buyer}, 'a'), pick(1, 1, 1, 0), pick(1, 1, 2));
    my $notice = pick(qw(r s)) . $units;
    my $total  = Model::Ledger::total($order);
    my ($amount, $refund, $back) = (pick(undef, $total, $total, $total - 1, $total + 2), pick(1, 1, 0), pick(1, 2, $total));
    my ($function, $sql, $method, @arguments) = @{
        pick(
            ([ confirm => "'$payment', " . literal($amount), confirm => $payment, $amount ]) x 4,
            ([ record_refund => "'$payment', '$notice', $back", record_refund => $payment, $notice, $back ]) x 2,
            ([ extend  => $yes ? q{'2000-01-01'} : q{'2100-01-01'}, extend => $yes ]) x 2,
            ([ return  => "$units, '$notice', '$yes', '$refund'", take_back => $units, $notice, $yes, $refund ]) x 2,
            [ cancel  => "'$yes', refund => '$refund'", cancel => $yes, $refund ],
            [ release => "'$buyer'", release => $buyer ]
        )
    };
    return $self->expect("SELECT seckill_$function($key, $sql)", $self->{model}->$method($order, @arguments));
}

sub expire {
    my ($self) = @_;
    return $self->expect('SELECT seckill_expire()', $self->{model}->expire);
}

# Too long a story to come up often by chance.
sub pay_late {
    my ($self) = @_;
    my ($order, $key) = $self->some_order or return;
    $self->expect("SELECT seckill_extend($key, '2000-01-01')", $self->{model}->extend($order, 1));
    $self->expire;
    $self->buy(rand() < 0.5 ? (buyer => $order->{buyer}) : ()) for 1 .. rand 4;
    return $self->expect("SELECT seckill_confirm($key, 'late')", $self->{model}->confirm($order, 'late'));
}

sub restock {
    my ($self)    = @_;
    my $id        = pick(@{ $self->{ids} });
    my $available = $self->{model}->sale($id)->{available} // return;
    my $delta     = pick(1, 2, 2, 5, 200, -$available, -int($available * 0.99), $available > 9 ? 3 - $available : 3);
    return $self->expect("SELECT seckill_restock($id, $delta)", $self->{model}->restock($id, $delta));
}

sub steer {
    my ($self) = @_;
    my $id     = pick(@{ $self->{ids} });
    my $sale   = $self->{model}->sale($id);
    my @holds  = ([ hold => 0, "alter_sale($id, hold => NULL)" ], ([ hold => 1, "alter_sale($id, hold => '1 day')" ]) x 2);
    my ($setting, $value, $call) = @{
        pick(
            $sale->{paused} ? ([ paused => 0, "resume($id)" ]) x 20 : [ paused => 1, "pause($id)" ],
            $sale->{ended} ? ([ ended => 0, "alter_sale($id, ends_at => 'infinity')" ]) x 20
            : $self->{model}->is_any($id, 'allocation') ? ()
            :                                             [ ended => 1, "close($id)" ],
            $sale->{group_id} ? () : @holds,
            (map { [ per_buyer => $_, "alter_sale($id, per_buyer => ${\ literal($_) })" ] } undef, 1, 4, 4),
            (map { [ price => $_, "alter_sale($id, price => $_)" ] } $sale->{is_group} ? () : (5, 7)),
            ([ unused => 0, 'reset_cache()' ]) x 2,
        )
    };
    $sale->{$setting} = $value;
    return $self->ask("SELECT seckill_$call");
}

sub compare_books {
    my ($self) = @_;
    my $model  = $self->{model};
    my $range  = "BETWEEN $self->{ids}[0] AND $self->{ids}[-1]";
    $self->observe(
        "SELECT stock, available, held, sold, buyable, state, seckill_sold_out(sale_id)
         FROM seckill.sales WHERE sale_id $range ORDER BY sale_id",
        map { join '|', $model->books($_), $model->buyable($_), $model->state_of($_), $model->buyable($_) ? 0 : 1 }
          @{ $self->{sale_ids} }
    );
    $self->observe(
        "SELECT coalesce(sum(amount), 0), coalesce(sum(kept), 0), (
             SELECT coalesce(sum(amount) FILTER (WHERE state = 'due'), 0) || '|' || coalesce(sum(amount) FILTER (WHERE state = 'done'), 0)
             FROM seckill.refunds WHERE sale_id $range)
         FROM seckill.payments WHERE sale_id $range",
        Model::Ledger::sums(@{ $model->{orders} })
    );
    return $self->observe("SELECT stock, available, held, sold FROM seckill.groups WHERE group_id $range",
        map { $model->books($_) } grep { $model->sale($_)->{is_group} } @{ $self->{ids} });
}

sub step {
    my ($self, $depth) = @_;
    if ($depth < 2 && rand() < 0.15) {
        my ($before, $is_undone) = (dclone($self->{model}), rand() < 0.6);
        $self->ask($depth ? 'SAVEPOINT s' : 'BEGIN ISOLATION LEVEL ' . pick('READ COMMITTED', 'SERIALIZABLE'));
        $self->step($depth + 1) for 0 .. rand 4;
        $self->ask($_) for $depth ? (('ROLLBACK TO s') x $is_undone, 'RELEASE s') : $is_undone ? 'ROLLBACK' : 'COMMIT';
        $self->{model} = $before if $is_undone;
    }
    else {
        my $move = pick((qw(buy check_out)) x 3, ('settle') x 6, qw(buy_in_batch expire pay_late restock restock steer),
            @{ $self->{moves} });
        $self->$move;
    }
    return $self->compare_books;
}

# The sessions take turns, so that each must notice what the other did.
sub play {
    my ($self, $turns) = @_;
    for my $turn (1 .. $turns) {
        $self->{db} = $self->{sessions}[ $turn % 2 ];
        $self->step(0) for 0 .. rand 10;
    }
    return;
}

sub close_accounts {
    my ($self) = @_;
    $self->expire;
    for my $id (@{ $self->{sale_ids} }) {
        my @orders = $self->{model}->orders_in($id);
        $self->expect(
            "SELECT buyer_id, quantity, returned, state, price, payment_ref FROM seckill.orders
             WHERE sale_id = $id ORDER BY created_at, order_id",
            map { join '|', @{$_}{qw(buyer quantity returned state price)}, $_->{payment} // q{} } @orders
        );
        $self->expect(
            "SELECT string_agg(concat_ws(' ', kind, CASE kind WHEN 'returned' THEN quantity END), ' ' ORDER BY event_id)
             FROM seckill_events('all', 1000000) WHERE sale_id = $id GROUP BY order_id ORDER BY number_of($id, order_id)",
            map { "@{ $_->{events} }" } @orders
        );
    }
    $self->expect('SELECT * FROM seckill_check()');
    return $self->ask(q{SELECT seckill_acknowledge('all', max(event_id)) FROM seckill_events('all', 1000000) HAVING count(*) > 0});
}

1;
