# Holds the actors' journals against the tables. It does not rely on seckill_check().
package Faults::Audit;

use strict;
use warnings;

use Faults::Sales;
use List::Util      qw(min);
use Seckill::System qw(read_file);
use Test::More;

sub load_journals {
    my ($shop) = @_;
    my $db = $shop->db;
    $db->do('COPY told FROM STDIN');
    $db->pg_putcopydata($_) for $shop->journal;
    $db->pg_putcopyend;
    $db->do('INSERT INTO terms VALUES (?, ?, ?, ?, ?, ?)', undef, @{$_}{qw(sale_id stock per_buyer group_id is_group allocation)})
      for map { +{ %{$_} } } Faults::Sales::all();
    return;
}

# Only the journals, as the table "told", for a test with checks of its own.
sub read_journals {
    my ($shop) = @_;
    $shop->db->do((split /\n\n/, read_file('test/faults/audit.sql'))[0]);
    return load_journals($shop);
}

# Each paragraph of these files that starts with "-- check:" is a query for counterexamples.
sub run_checks {
    my ($shop) = @_;
    for my $paragraph (split /\n\n/, join "\n", map { read_file("test/faults/$_.sql") } qw(audit audit_seats audit_line)) {
        my ($claim) = $paragraph =~ /\A-- check: (.*)/;
        if (!$claim) {
            $shop->db->do($paragraph);
            load_journals($shop) if $paragraph =~ /CREATE TEMP TABLE told/;
            next;
        }
        my $found = $shop->db->selectcol_arrayref('SELECT to_json(c) FROM (' . ($paragraph =~ s/;\s*\z//r) . ') c');
        ok(!@{$found}, $claim) or diag join "\n", @{$found} . ' counterexamples:', @{$found}[ 0 .. min(4, $#{$found}) ];
    }
    return;
}

# New buyers take the units that the orders say are left, and then the next one is refused.
sub buy_what_is_left {
    my ($shop) = @_;
    my %due = %{ $shop->db->selectall_hashref('SELECT * FROM due', 'sale_id') };
    my $buy = 'SELECT result FROM seckill_execute(?, ?::text, NULL, ?)';
    my (%bought, %expected);

    $shop->value(q{SELECT seckill_alter_sale(?, hold => '1 hour')}, $_) for grep { !$due{$_}{group_id} } keys %due;
    for my $sale_id (grep { !$due{$_}{is_group} && $_ != Faults::Sales::ROOM } sort keys %due) {
        my @levels = @due{ $sale_id, $due{$sale_id}{group_id} // () };
        my $left   = min map { $_->{available} } @levels;
        $expected{$sale_id} = "$left, then " . (($due{$sale_id}{allocation} // q{}) eq 'draw' ? 'entry_required' : 'sold_out');
        $_->{available} -= $left for @levels;

        my $units = 0;
        while ($units < $left) {
            my $quantity = min $left - $units, map { $_->{per_buyer} // () } @levels;
            last if $shop->value($buy, $sale_id, "latecomer $sale_id $units", $quantity) ne 'ok';
            $units += $quantity;
        }
        $bought{$sale_id} = "$units, then " . $shop->value($buy, $sale_id, 'too late', 1);
    }
    return \%bought, \%expected;
}

sub all_ok {
    my ($shop) = @_;
    run_checks($shop);
    my ($bought, $expected) = buy_what_is_left($shop);
    is_deeply($bought, $expected, 'every unit left can be bought');
    return $shop->{node}->check_ok('seckill_check() agrees');
}

1;
