# A buyer waits for the last unit, in slices. A cancel that comes just as a slice ends must not be
# taken for that end.
use strict;
use warnings;

use Seckill::Cluster;
use Seckill::System qw(read_file signal_child);
use Test::More;
use Time::HiRes qw(sleep);

plan skip_all => 'PL/pgSQL cannot tell the two apart' if Seckill::Cluster->edition eq 'plain';

my $shop = Seckill::Cluster->start_new('shop');
$shop->sql(q{SELECT seckill_create_sale(1, 'Kettle', 1)});

my $ann = $shop->session;
$ann->query_safe(q{BEGIN; SELECT seckill_execute(1, 'ann')});

my $bob = $shop->session(on_error_stop => 0);
my $pid = $bob->query_safe('SELECT pg_backend_pid()');
$bob->query_until(qr/sent/, "\\echo sent\nSELECT seckill_execute(1, 'bob');\n");
$shop->wait_for_waiter;

# While his backend is stopped, the alarm of the 250 ms slice and a cancel both become pending.
signal_child($shop->postmaster, 'STOP', $pid);
sleep 0.3;
signal_child($shop->postmaster, 'INT',  $pid);
signal_child($shop->postmaster, 'CONT', $pid);

$shop->wait_until("SELECT state = 'idle' FROM pg_stat_activity WHERE pid = $pid");
$bob->{stderr} = q{};
like(read_file($shop->logfile), qr/canceling statement due to user request/, 'the cancel ends the wait');

is($shop->sqlstate(q{SET lock_timeout = 600; SELECT seckill_execute(1, 'cat')}), '55P03', 'so does lock_timeout, over slices');
is($shop->sqlstate(q{SET statement_timeout = 500; SELECT seckill_execute(1, 'cat')}), '57014', 'and statement_timeout');

$_->quit for $ann, $bob;
is($shop->buy(1, 'cat'), 'ok', 'the unit is still there');

done_testing;
