# What a standby can do, and what is promised of an order that has not reached it.
use strict;
use warnings;

use lib 'test/faults/lib';

use Faults::Pair;
use Seckill::Gateway qw(answer);
use Seckill::System  qw(eventually);
use Test::More;

my $pair = Faults::Pair->start('shop');
my ($primary, $standby) = ($pair->primary, $pair->standby);
Seckill::Gateway::create_roles($primary);
$primary->sql(q{SELECT seckill_create_sale(1, 'Kettle', 1, hold => '1 hour'), seckill_subscribe('warehouse')});
$primary->buy(1, 'ann');
$primary->wait_for_catchup($standby);

subtest 'a standby serves the views' => sub {
    is($standby->sql('SELECT state, available, held FROM seckill.sales'), 'all_held|0|1', 'the sale');
    is($standby->sql('SELECT buyer_id, state FROM seckill.orders'),       'ann|held',     'its orders');
    is($standby->sql(q{SELECT state FROM seckill_result(1, 'ann')}),      'held',         "Ann's result");
    is($standby->sql('SELECT action FROM seckill.changes'),               'create',       'the changes');
    is($standby->sql('SELECT lag FROM seckill.consumers'),                1,              'the consumers');
    is($standby->sql('SELECT count(*) FROM seckill.stats'),               0,              'no stats of its own');
    is($standby->sql('SELECT seckill_sold_out(1)'),                       't',            'it is sold out');
    $standby->check_ok;

    $primary->sql('SELECT seckill_restock(1, 2)');
    $primary->wait_for_catchup($standby);
    is($standby->sql('SELECT seckill_sold_out(1)'), 'f', 'and no longer once a restock is replayed');
};

subtest 'a standby refuses to write' => sub {
    for my $call (
        q{seckill_execute(1, 'bob')},
        q{seckill_execute_batch(1, '{bob}')},
        'seckill_confirm(1, 1)', 'seckill_cancel(1, 1)', 'seckill_expire()', 'seckill_restock(1, 1)',
        q{seckill_events('warehouse')}
      )
    {
        is($standby->sqlstate("SELECT $call"), '25006', $call);
    }
    my (undef, undef, $error) = $standby->psql('postgres', q{SELECT seckill_execute(1, 'bob')});
    like($error, qr/cannot execute seckill_execute\(\) during recovery/, 'the error says why');
};

subtest 'so does a gateway that knows only the standby' => sub {
    my %flags   = (database => $standby->connstr('postgres') . ' user=gateway');
    my $gateway = Seckill::Gateway->start(undef, %flags, ready => 0);
    eventually('the admin port has connected',
        sub { $gateway->admin('GET', '/ready')->{json}{code} ne 'database_unavailable' });
    my $answer = $gateway->buy(1, 'bob');
    is("$answer->{status} $answer->{json}{code}",                   '503 read_only', 'Bob has bought nothing');
    is($gateway->request('GET', '/v1/sales/1')->{json}{available}, 2,               'the sale is on show');
    is($gateway->admin('GET', '/ready')->{json}{code},             'read_only',     'the gateway is not ready');
    $gateway->stop;
};

subtest 'an order that the synchronous standby lacks is not acknowledged' => sub {
    my $gateway = Seckill::Gateway->start($primary, 'request-timeout-ms' => 5000);
    my $waiting = q{FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND usename = 'gateway'};
    $pair->stop_replication;
    my $bob = $gateway->begin_buy(1, 'bob', key => 'first click');
    $primary->wait_until("SELECT count(*) $waiting", 1);
    $primary->sql("SELECT pg_cancel_backend(pid) $waiting");
    is(answer($bob)->{json}{result}, 'unknown', 'even if the wait for the standby is cancelled');
    $gateway->stop;
};

subtest 'asynchronous replication loses the last transactions whole' => sub {
    $primary->sql(q{ALTER SYSTEM RESET synchronous_standby_names; SELECT pg_reload_conf()});
    my $buy = q{SELECT result FROM seckill_execute(1, 'cat', request_id => 'first click')};
    is($primary->sql($buy),                    'ok',        'Cat is told that she has the last kettle');
    is($primary->sql('SELECT seckill_confirm(1, 1, $$paid$$)'), 'confirmed', "Ann's payment is accepted");
    my $id_of_cat = q{SELECT order_id FROM seckill_result(1, 'cat')};
    my $lost_id   = $primary->sql($id_of_cat);
    $primary->lose_power;
    $standby->promote;

    is($standby->sql('SELECT buyer_id, state FROM seckill.orders'), 'ann|held', 'the new primary knows of neither');
    is($standby->stock(1),                                          '2|1|0',    'the units are on sale again');
    $standby->check_ok;
    is($standby->sql($buy), 'ok', "Cat's retry is a new purchase");
    cmp_ok($standby->sql($id_of_cat), '>', $lost_id, 'with a new id');
};

done_testing;
