# What a DBA or a careless application does to a running sale. Each returns whether it happened.
package Faults::Chores;

use strict;
use warnings;

use Faults::Actor qw(chance connect_to pick);
use Faults::Sales;
use Seckill::Child;
use Time::HiRes qw(sleep);

my @BUSY_TABLES = map { "seckill.$_" } qw(order_data lanes event_runs);
my $REPACKING   = '-1, -1';

sub reindex {
    my ($shop) = @_;
    $shop->db->do("REINDEX TABLE CONCURRENTLY $_") for @BUSY_TABLES;
    return 1;
}

sub vacuum_full {
    my ($shop) = @_;
    $shop->db->do("VACUUM FULL $_") for @BUSY_TABLES, 'seckill.sale_data';
    return 1;
}

sub can_repack {
    my ($shop) = @_;
    return $shop->value(q{SELECT count(*) FROM pg_available_extensions WHERE name = 'pg_repack'});
}

sub repack {
    my ($shop) = @_;
    my @server = ('--host', $shop->{node}->host, '--port', $shop->{node}->port, '--dbname', 'postgres');
    $shop->db->do('CREATE EXTENSION IF NOT EXISTS pg_repack');
    $shop->db->do("SELECT pg_advisory_lock($REPACKING)");
    Seckill::Child->start([ 'pg_repack', @server, map { "--table=$_" } @BUSY_TABLES ])->finish(0);
    return $shop->value("SELECT pg_advisory_unlock($REPACKING)");
}

# ROLLBACK TO frees a table but not the sequence of pg_repack's log, so the transaction's next write
# to any table that is being repacked can deadlock. False if a repack has begun.
sub keep_repack_away {
    my ($actor) = @_;
    return $actor->value("SELECT pg_try_advisory_xact_lock_shared($REPACKING)");
}

# A transaction takes hold of something, sits on it for that long, and gives up or loses its client.
sub get_stuck {
    my ($shop, $seconds) = @_;
    my $sale_id = Faults::Sales::any()->{sale_id};
    my $db      = connect_to($shop->address);
    $db->do('BEGIN');
    my $has_hold = $db->selectrow_array(
        pick(
            "SELECT result = 'ok' FROM seckill_execute($sale_id, 'stuck')",
            (grep { $_ == $sale_id } Faults::Sales::with_seats())
            ? Faults::Sales::seats_sql($sale_id, 'stuck', 5)
            : "SELECT seckill_restock($sale_id, 5) > 0",
            q{SELECT count(*) FROM (SELECT FROM seckill.order_data WHERE state = 'held' LIMIT 50 FOR UPDATE SKIP LOCKED) o},
            q{SELECT seckill_confirm(sale_id, order_id, 'stuck') = 'confirmed'
              FROM (SELECT * FROM seckill.orders WHERE state = 'held' LIMIT 1) o},
        )
    );
    sleep $seconds      if $has_hold;
    $db->do('ROLLBACK') if chance(0.5);
    $db->disconnect;
    return $has_hold;
}

1;
