# `make test-planted`: shows that the fault harness can fail. Each bug goes into a temporary copy of
# the sources, where the storm must then fail the check that is meant for it. ONLY=words picks
# the bugs with those words in their name.
use strict;
use warnings;

use lib 'test/lib';

use File::Temp;
use Seckill::System qw(read_file write_file);
use Test::More;

sub sent {
    my ($connection, $sql) = @_;
    return qq{PQsendQueryParams($connection, "$sql", 0, NULL, NULL, NULL, NULL, 0);};
}

# Each edit is a file, a text that occurs in it once, and what replaces that text. Most bugs show
# without any fault, so their storm is short, unless it needs more "requests". "tests" are run beside it.
my @BUGS = (
    {
        name      => 'an answer before the commit',
        caught_by => 'every acknowledged order exists',
        faults    => 36,    # the first half deals every kind
        requests  => 50_000,
        edits     => [
            [ 'gateway/db/connection.c', 'snprintf(settings,', sent('pg', 'BEGIN') . 'snprintf(settings,' ],
            [
                'gateway/db/connection.c',
                'connection->owner->on_answer(connection, &answer);',
                'if (answer.verdict == COMMITTED) '
                  . sent('connection->session.pg', 'SELECT pg_sleep(0.02)')
                  . sent('connection->session.pg', 'COMMIT')
                  . 'PQflush(connection->session.pg); connection->owner->on_answer(connection, &answer);'
            ],
        ],
    },
    {
        name      => 'a bit not cleared',
        caught_by => 'every unit left can be bought',
        edits     => [ [ 'extension/store/stock.c', 'if (gives)', 'if (gives && sale->sale_id != 4)' ] ],
    },
    {
        name      => 'units lost at expiry',
        caught_by => 'stock is conserved',
        edits     => [
            [
                'extension/rules/expire.c', 'SK_UNITS_AVAILABLE',
                'lapsed[i]->quantity > 1 ? SK_UNITS_OUTSIDE : SK_UNITS_AVAILABLE'
            ]
        ],
    },
    {
        name      => 'a cap that gets no unit back',
        caught_by => 'stock is conserved',
        edits     => [
            [
                'extension/store/stock.c',
                'sk_sale_cap(sale), units, from, to',
                'sk_sale_cap(sale), units, from, to == SK_UNITS_AVAILABLE ? SK_UNITS_OUTSIDE : to'
            ]
        ],
    },
    {
        name      => "a group's limit ignored",
        caught_by => 'no buyer ever held more than the limit',
        edits     => [ [ 'extension/rules/allot.c', 'item->first_in_scope->group_units + quantity', 'quantity' ] ],
    },
    {
        name      => 'a payment for one item of a basket',
        caught_by => "a basket's items were held, paid and expired together",
        edits     => [
            [
                'extension/rules/confirm.c',
                'bool was_paid_by_hand = false;',
                'bool was_paid_by_hand = false; settlement->items[0] = settlement->order; settlement->item_count = 1;'
            ]
        ],
    },
    {
        name      => 'a cancellation that keeps the money',
        caught_by => [ 'money is conserved', 'seckill_check() agrees', 'seed 1: preloaded' ],
        tests     => 'test/model/histories.pl',
        edits     => [ [ 'extension/entry/settling.c', 'if (sold_units > 0)', 'if (sold_units > 99)' ] ],
    },
    {
        name      => 'an order that lists one of its seats',
        caught_by => 'every live order has its own seats',
        edits     => [ [ 'extension/sql/units/following.sql', 'l.labels::text', 'l.labels[:1]::text' ] ],
    },
    {
        name      => 'a purchase that does not ask the line',
        caught_by => 'no walk-in or late payment got a unit while someone waited for one',
        edits     => [ [ 'extension/rules/line.c', 'DatumGetBool(answer)', 'DatumGetBool(answer) && false' ] ],
        requests  => 50_000,
    },
    {
        name      => 'a line served from the back',
        caught_by => 'nobody was served out of turn',
        edits     => [ [ 'extension/sql/line/planning.sql', 'q.quantity, q.turn LIMIT', 'q.quantity, q.turn DESC LIMIT' ] ],
    },
);

sub plant {
    my ($path, $old, $new) = @_;
    my @parts = split /\Q$old\E/, read_file($path), -1;
    @parts == 2 or BAIL_OUT("$path no longer has exactly one \"$old\": plant the bug another way");
    return write_file($path, join $new, @parts);
}

sub storm_with {
    my ($bug) = @_;
    my $copy  = File::Temp->newdir;
    my $pack  = 'tar --exclude=./.git --exclude=./node_modules --exclude=./build/output -cf - .';
    system('sh', '-c', qq{$pack | tar -C "\$0" -xf -}, $copy) == 0 or BAIL_OUT('cannot copy the sources');
    plant("$copy/$_->[0]", @{$_}[ 1, 2 ]) for @{ $bug->{edits} };

    local @ENV{qw(VERBOSE FAULTS REQUESTS)} = (1, $bug->{faults} // 0, $bug->{requests} // 0);
    open my $storm, '-|', 'sh', '-c', '"$0/scripts/test.sh" test/faults/storm.pl $1 2>&1', $copy, $bug->{tests} // q{}
      or BAIL_OUT("cannot run the storm: $!");
    my $output = do { local $/ = undef; <$storm> };
    close $storm;
    return $output;
}

for my $bug (grep { index($_->{name}, $ENV{ONLY} // q{}) >= 0 } @BUGS) {
    my $output = storm_with($bug);
    like($output, qr/^not ok \d+ - \Q$_\E/m, "$bug->{name} is caught by \"$_\"")
      for ref $bug->{caught_by} ? @{ $bug->{caught_by} } : $bug->{caught_by};
    note "  failed: $_" for $output =~ /^not ok \d+ - (.*)/mg;
}

done_testing;
