# However a database of either edition is copied, no id is given twice and nothing acts on half of it.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Seckill::Cluster;
use Seckill::System qw(output_of write_file);
use Test::More;

my $work = PostgreSQL::Test::Utils::tempdir;

sub new_database {
    my ($node, $name, $options) = @_;
    $node->sql("CREATE DATABASE $name " . ($options // q{}));
    return $node->in_database($name);
}

# The ids of the order, of its event and of a change to the sale.
sub ids_of {
    my ($node, $buyer) = @_;
    return split /[|\n]/, $node->sql(<<~"SQL");
        SELECT order_id FROM seckill_execute(1, '$buyer');
        SELECT max(event_id) FROM seckill_events('mail');
        SELECT seckill_restock(1, 1) AS units \\gset
        SELECT max(change_id) FROM seckill.changes;
        SQL
}

sub gives_new_ids {
    my ($copy, $anns, $how) = @_;
    my @bobs = ids_of($copy, 'bob');
    is(join(q{ }, map { $bobs[$_] > $anns->[$_] && $bobs[$_] < 1e15 ? 'new' : $bobs[$_] } 0 .. 2), 'new new new', "$how, Bob's ids");
    return is($copy->sql("SELECT seckill_confirm(1, $anns->[0], 'card-ann')"), 'no_such_order', "and Ann's payment meets no order");
}

sub ids_are_given_once {
    my ($server) = @_;
    my $shop = new_database($server, 'shop');
    $shop->install;
    $server->restart;
    $shop->sql(q{SELECT seckill_subscribe('mail'), seckill_create_sale(1, 'Kettle', 9, hold => '1 hour')});
    $server->command_ok([ qw(pg_dump --format=custom shop --file), "$work/dump" ], 'a shop with no order yet is dumped');
    $server->backup('base');
    my %copies = ('from a template' => new_database($server, 'cloned', 'TEMPLATE shop'));

    my @anns = ids_of($shop, 'ann');
    is("@anns", '1 1 2', 'its first order is 1, although the server has been restarted');

    for my $options ([], ['--jobs=3'], [qw(--no-acl --no-owner)]) {
        my $copy = $copies{"after pg_restore @$options"} = new_database($server, 'copy' . keys %copies);
        $server->command_ok([ 'pg_restore', @$options, '--dbname=' . $copy->database, "$work/dump" ], "pg_restore @$options");
    }
    gives_new_ids($copies{$_}, \@anns, $_) for sort keys %copies;

    for my $way ('a base backup', 'point-in-time recovery') {
        my $copy = bless PostgreSQL::Test::Cluster->new($server->name . length $way), 'Seckill::Cluster';
        $copy->init_from_backup($server, 'base');
        if ($way =~ /recovery/) {
            $copy->append_conf('postgresql.conf', "restore_command = false\nrecovery_target = immediate\nrecovery_target_action = promote");
            $copy->set_recovery_mode;
        }
        $copy->start;
        $copy->wait_until('SELECT NOT pg_is_in_recovery()');
        gives_new_ids($copy->in_database('shop'), \@anns, "after $way");
        $copy->stop;
    }

    $shop->sql(q{SELECT 'DELETE FROM seckill.' || tablename FROM pg_tables WHERE schemaname = 'seckill' \gexec});
    $server->command_ok([ qw(pg_restore --data-only --exit-on-error --dbname=shop), "$work/dump" ], 'its rows are put back');
    gives_new_ids($shop, \@anns, 'in the same database');

    # The ids have leapt, which a reader with an old snapshot must not take for events that it lacks.
    my @cats = ids_of($copies{'from a template'}, 'cat');
    $server->restart;
    ids_of($copies{'from a template'}, 'dan');
    return is($copies{'from a template'}->sql(q{BEGIN ISOLATION LEVEL REPEATABLE READ;
                  SELECT string_agg(buyer_id, ' ' ORDER BY event_id) FROM seckill_events('mail'); COMMIT}),
        'bob cat dan', "events are read across each leap, past $cats[1]");
}

sub nothing_acts_on_half {
    my ($server) = @_;
    my $shop = new_database($server, 'lapsed');
    $shop->install;
    $server->sql('ALTER DATABASE lapsed SET seckill.expiry_worker = off') if $server->edition eq 'native';
    $shop->sql(<<~'SQL');
        CREATE TABLE zebras AS SELECT generate_series(1, 100) AS id;
        SELECT seckill_subscribe('mail'), seckill_create_sale(1, 'Kettle', 200, hold => '1 hour', allocation => 'waitlist'),
               seckill_create_sale(2, 'Mug', 9);
        SELECT count(*) FROM seckill_execute_batch(1, ARRAY(SELECT generate_series(1, 200)::text));
        SELECT count(*) FROM seckill_enter_batch(1, ARRAY(SELECT generate_series(201, 400)::text));
        SELECT seckill_acknowledge('mail', 200);
        UPDATE seckill.order_data SET expires_at = now();
        SQL

    # The dump, cut after each table and each sequence up to that of orders. With the worker on, it may look at any of those moments too.
    my @pieces = split /^(?:\\[.]|SELECT pg_catalog[.]setval[(]'seckill[.](?:change|event|order)_ids.*)\n\K/m,
      output_of('pg_dump', $server->connstr('lapsed')) =~ s/^\\(?:un)?restrict.*//mgr;
    my $copy   = new_database($server, 'halves');
    my $loader = $copy->session;
    my $other  = $copy->session(on_error_stop => 0);
    my %answers;
    for my $piece (@pieces) {
        if ($piece ne $pieces[0]) {
            $answers{ scalar $other->query('SELECT seckill_sweep()') }++;
            $answers{ $other->query(q{SELECT result FROM seckill_execute(2, 'eve')}) || 'an error' }++ if $piece eq $pieces[-1];
        }
        write_file("$work/piece.sql", $piece);

        # query() would send a statement of its own after the dump's.
        $loader->query_until(qr/^loaded$/m, "\\i $work/piece.sql\n\\echo loaded\n");
    }
    is_deeply([ sort keys %answers ], [ 0, 'an error' ], 'after each of ' . @pieces . ' pieces, a sweep does nothing; nor is anything sold');
    $other->quit;

    $copy->sql('SELECT seckill_sweep()') if $server->edition eq 'plain';
    $copy->wait_until(q{SELECT count(*) FROM seckill.orders WHERE state = 'held' AND buyer_id::int > 200}, 200);
    is($copy->sql(q{SELECT count(*) FROM seckill_events('mail', 1000)}), 400,
        'afterwards, with the loader still connected, the holds lapse, the line is served, and every event is delivered');
    $loader->quit;
    return $copy->check_ok;
}

for my $edition (qw(native plain)) {
    my $server = Seckill::Cluster->start_new($edition, edition => $edition, init => { allows_streaming => 1 });
    subtest "$edition: an id is given once"       => \&ids_are_given_once,   $server;
    subtest "$edition: nothing acts on half of it" => \&nothing_acts_on_half, $server;
    $server->stop;
}

done_testing;
