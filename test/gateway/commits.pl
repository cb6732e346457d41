# A commit that is on disk but has not been acknowledged. A synchronous standby that never comes
# holds each commit at that point.
use strict;
use warnings;

use Test::More;

use IO::Select;
use Seckill::Cluster;
use Seckill::Gateway qw(answer eventually verdict_of);

# A role that hears no warnings must not make the gateway deaf, nor one that waits for no disk hasty.
my $node = Seckill::Cluster->start_new(
    'shop',
    init     => { allows_streaming    => 1 },
    settings => { client_min_messages => 'error' }
);
$node->sql(q{SELECT seckill_create_sale(1, 'Plenty', 1000, per_buyer => NULL)});
$node->sql('CREATE ROLE gateway LOGIN; ALTER ROLE gateway SET synchronous_commit = off');
my $gateway = Seckill::Gateway->start($node);
my $hasty   = Seckill::Gateway->start($node, 'request-timeout-ms' => 3000);
my $WAITING = q{FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND usename = 'gateway'};

sub orders_of {
    my ($buyer) = @_;
    return $node->sql("SELECT string_agg(request_id, ',') FROM seckill.orders WHERE buyer_id = '$buyer'");
}

# The socket of a purchase whose commit is now held.
sub held_purchase {
    my ($through, $buyer) = @_;
    my $before = $node->sql("SELECT count(*) $WAITING");
    my $socket = $through->begin_buy(1, $buyer);
    $node->wait_until("SELECT count(*) > $before $WAITING");
    return $socket;
}

sub require_standby {
    $node->sql(q{ALTER SYSTEM SET synchronous_standby_names = 'absent'});
    $node->restart;
    $_->wait_until_ready for $gateway, $hasty;
    return;
}

for my $how (qw(cancel terminate)) {
    require_standby();
    my $socket = held_purchase($gateway, $how);
    $gateway->request('GET', '/v1/time');
    ok(!IO::Select->new($socket)->can_read(0), 'a buyer hears nothing while the commit is under way');

    my $first_try = $node->sql("SELECT backend_xid $WAITING");
    $node->sql("SELECT pg_${how}_backend(pid) $WAITING");
    $node->wait_until("SELECT backend_xid <> '$first_try' $WAITING");
    ok(!IO::Select->new($socket)->can_read(0), "nor after pg_${how}_backend(), for the retry waits too");

    $node->sql('ALTER SYSTEM RESET synchronous_standby_names; SELECT pg_reload_conf()');
    my $won = answer($socket);
    is(verdict_of($won), '201 ok',                 'until no standby is needed any more');
    is(orders_of($how),  $won->{json}{request_id}, 'and there is one order');
}

require_standby();
subtest 'the server crashes between commit and reply' => sub {
    my $patient = held_purchase($gateway, 'patient');
    my $hurried = held_purchase($hasty,   'hurried');
    $node->sql('ALTER SYSTEM RESET synchronous_standby_names');
    $node->stop('immediate');
    my $doubt = answer($hurried);
    is(verdict_of($doubt), '504 unknown', 'a buyer who runs out of time is not told that nothing was bought');

    $node->start;
    my $won = answer($patient);
    is(verdict_of($won),     '201 ok',                 'for one with time left, the gateway tries again');
    is(orders_of('patient'), $won->{json}{request_id}, 'with the same id, so there is one order');
    is(verdict_of($gateway->buy(1, 'hurried', key => $doubt->{json}{request_id})),
        '200 replayed', 'the first finds theirs by the id in the 504');
    is(orders_of('hurried'), $doubt->{json}{request_id}, 'and has one too');
};

require_standby();
subtest 'a poll does not tell of an order that the standby lacks' => sub {
    $node->sql(q{SET synchronous_commit = local; SELECT seckill_execute(1, 'unreplicated', request_id => 'k')});
    my $poll = sub {
        $gateway->send_raw(Seckill::Gateway::format_request('GET', "/v1/sales/1/requests/$_[0]", buyer => 'unreplicated'));
    };
    is(verdict_of(answer($poll->('other'))), '404 resend', 'one that finds nothing does not wait');
    my $socket = $poll->('k');
    eventually('it waits or is answered', sub { $node->sql("SELECT count(*) $WAITING") || IO::Select->new($socket)->can_read(0) });
    ok(!IO::Select->new($socket)->can_read(0), 'one that finds the order does');
    $node->sql('ALTER SYSTEM RESET synchronous_standby_names; SELECT pg_reload_conf()');
    is(verdict_of(answer($socket)), '200 ok', 'until no standby is needed any more');
};

$node->sql(q{SELECT seckill_create_sale(2, 'Raffle', 1, now() + interval '1 hour', hold => '1 hour', allocation => 'draw')});
for my $case (
    [ 'a basket', '201 ok', 'POST', '/v1/baskets', json => { lines => [ { sale_id => 1 } ] } ],
    [ 'an entry', '200 entered', 'PUT', '/v1/sales/2/entry' ],
  )
{
    my ($what, $verdict, @request) = @{$case};
    require_standby();
    my $socket = $gateway->send_raw(Seckill::Gateway::format_request(@request, buyer => 'cut short'));
    $node->wait_until("SELECT count(*) = 1 $WAITING");
    my $first_try = $node->sql("SELECT backend_xid $WAITING");
    $node->sql("SELECT pg_cancel_backend(pid) $WAITING");
    eventually('it waits again or is answered',
        sub { $node->sql("SELECT count(*) $WAITING AND backend_xid <> '$first_try'") || IO::Select->new($socket)->can_read(0) });
    ok(!IO::Select->new($socket)->can_read(0), "the retry of $what waits for the standby too");
    $node->sql('ALTER SYSTEM RESET synchronous_standby_names; SELECT pg_reload_conf()');
    is(verdict_of(answer($socket)), $verdict, 'and then succeeds');
}

subtest 'while the standby is away, waiting backends do not pile up' => sub {
    my $brisk = Seckill::Gateway->start($node, 'request-timeout-ms' => 1000, 'purchase-connections' => 2);
    require_standby();
    $brisk->wait_until_ready;
    my $tries = 0;
    eventually('writes are refused', sub { verdict_of($brisk->buy(1, 'crowd ' . ++$tries)) eq '503 read_only' });
    eventually('each connection has met it', sub { $brisk->buy(1, 'crowd ' . ++$tries); $node->sql("SELECT count(*) $WAITING") >= 2 });
    my %verdicts = map { verdict_of($brisk->buy(1, "later $_")) => 1 } 1 .. 10;
    ok(!$verdicts{'201 ok'}, 'nobody is told of an order');
    is($node->sql("SELECT count(*) $WAITING"), 2, 'one backend waits for each connection');
    is($node->sql(q{SELECT count(*) FROM seckill.orders WHERE buyer_id ~ '^(crowd|later)'}), 0, 'none was made to show its commit');
    is($brisk->request('GET', '/v1/sales/1')->{status}, 200, 'the sale can still be read');

    $node->sql('ALTER SYSTEM RESET synchronous_standby_names; SELECT pg_reload_conf()');
    ok(eventually('it sells', sub { $brisk->buy(1, 'afterwards')->{status} == 201 }), 'and selling resumes by itself');
    $brisk->stop;
};

$node->check_ok;
done_testing;
