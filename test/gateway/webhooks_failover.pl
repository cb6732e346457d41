# Several gateways post through kill -9 and a failover. The receiver needs node_modules.
use strict;
use warnings;

use Test::More;

use Seckill::Cluster;
use Seckill::Gateway qw(eventually);
use Seckill::Receiver;

my $ORDERS = 150;

my $primary = Seckill::Cluster->start_new('primary', init => { allows_streaming => 1 });
$primary->sql(q{SELECT seckill_create_sale(1, 'Kettle', 1000, hold => '1 hour')});
Seckill::Gateway::create_roles($primary);
$primary->backup('base');
my $standby = bless PostgreSQL::Test::Cluster->new('standby'), 'Seckill::Cluster';
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;
$primary->sql(q{ALTER SYSTEM SET synchronous_standby_names = '*'; SELECT pg_reload_conf()});
$primary->wait_until(q{SELECT sync_state = 'sync' FROM pg_stat_replication});

my $receiver = Seckill::Receiver->start;
my $hosts    = sprintf 'host=%s,%s port=%d,%d dbname=postgres', $primary->host, $standby->host, $primary->port, $standby->port;
my @gateways = map {
    $receiver->gateway(undef, database => "$hosts user=gateway", 'admin-database' => "$hosts user=operator", 'webhook-connections' => 8)
} 1 .. 3;

# Each order is created, confirmed and cancelled.
sub trade {
    my ($node, $first) = @_;
    $node->buy_many(1, $first, $first + $ORDERS / 3 - 1);
    $node->sql("SELECT $_ FROM seckill.orders WHERE buyer_id::int >= $first")
      for q{seckill_confirm(1, order_id, 'p' || order_id)}, 'seckill_cancel(1, order_id, refund => false)';
    return;
}

sub hanging {
    return scalar grep { $_->{answer} eq 'hang' } $receiver->posts;
}

sub wait_until_all_sent {
    my ($node) = @_;
    return $node->wait_until('SELECT max(lag) = 0 AND NOT EXISTS (TABLE seckill.deliveries) FROM seckill.consumers');
}

trade($primary, 1);
wait_until_all_sent($primary);
is(scalar $receiver->posts, $ORDERS, 'three gateways share the work, and none sends what another has');

$receiver->obey(answers => { '*' => 'hang' });
trade($primary, 1 + $ORDERS / 3);
eventually('every gateway has all its posts under way', sub { hanging() >= 24 });
shift(@gateways)->stop('KILL');
$receiver->obey(answers => { hanging => 500 });
is($primary->sql(q{SELECT max(next_attempt_at) <= now() + '30 s' FROM seckill.deliveries}), 't', 'what a killed gateway had is soon due again');

$receiver->obey(answers => { '*' => 'hang' });
my $before = hanging();
trade($primary, 1 + 2 * $ORDERS / 3);
eventually('posts are under way', sub { hanging() > $before });
$primary->lose_power;
$receiver->obey(answers => { hanging => 500 });
$standby->promote;

# The leases and the pauses run out early.
eventually(
    'everything is delivered',
    sub {
        $standby->sql(q{UPDATE seckill.delivery_data SET due_at = now() WHERE due_at BETWEEN now() AND now() + '28 s';
                        SELECT max(lag) = 0 AND NOT EXISTS (TABLE seckill.deliveries) FROM seckill.consumers}) eq 't';
    });

my (%heard, %is_known, @early);
my %TURN = (created => 0, confirmed => 1, cancelled => 2);
for my $post ($receiver->posts) {
    my $kinds = $heard{ $post->{data}{order_id} } //= [];
    push @early,    $post         if $TURN{ $post->{type} } > @{$kinds};
    push @{$kinds}, $post->{type} if $post->{answer} eq '204' && !$is_known{ $post->{id} }++;
}
is_deeply([ map { "@{$_}" } values %heard ], [ ('created confirmed cancelled') x $ORDERS ], 'every event arrives, under one id and in order');
is_deeply(\@early, [], 'none was even tried before the one ahead of it had been taken');

done_testing;
