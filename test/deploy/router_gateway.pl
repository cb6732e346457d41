# The gateway, unchanged, in front of a router: one shard stops mid-sale, and the other sells on.
use strict;
use warnings;

use Seckill::Gateway qw(answer);
use Seckill::Router;
use Test::More;

my $router   = Seckill::Router->start_new(shards => 2);
my ($kettle) = $router->sale_ids_on(0);
my ($lamp)   = grep { $_ > $kettle } $router->sale_ids_on(1);

# No write is accepted on the lamp's shard unless its commit will wait for the disk.
$router->shard(1)->sql(<<~'SQL');
    ALTER ROLE gateway SET synchronous_commit = off;
    ALTER ROLE operator SET synchronous_commit = off;
    ALTER TABLE seckill.order_data ADD CHECK (session_user NOT IN ('gateway', 'operator') OR current_setting('synchronous_commit') <> 'off');
    SQL

# With one connection, whatever waits shares the next transaction, in which the kettle comes first.
my $gateway = Seckill::Gateway->start($router, admin => 1, accounts => 'true', 'purchase-connections' => 1);

sub crowd {
    my ($name, $count) = @_;
    return map { [ $gateway->begin_buy($kettle, "$name$_"), $gateway->begin_buy($lamp, "$name$_") ] } 1 .. $count;
}

sub stored_orders {
    my ($sale) = @_;
    return [ sort split /\n/, $router->sql("SELECT order_id FROM seckill.orders WHERE sale_id = $sale") ];
}

my %acknowledged;

sub statuses {
    my ($sale, @answers) = @_;
    push @{ $acknowledged{$sale} }, map { $_->{json}{order_id} // () } @answers;
    return [ map { $_->{status} } @answers ];
}

subtest 'the operator opens a sale on each shard' => sub {
    for my $sale ($kettle, $lamp) {
        my $settings = { sale_id => "$sale", name => "Item $sale", stock => 100, hold => 3600 };
        is($gateway->admin('POST', '/v1/admin/sales', json => $settings)->{status}, 201, "sale $sale");
    }
    is($gateway->admin('PATCH', "/v1/admin/sales/$lamp", json => { name => 'Lamp' })->{json}{name}, 'Lamp', 'renamed');
    is($gateway->admin('POST', '/v1/admin/sales', json => { sale_id => "$lamp", name => 'x', stock => 1 })->{status},
        409, 'an id is taken once');

    my $first = $gateway->request('GET', '/v1/sales?limit=1')->{json};
    my $rest  = $gateway->request('GET', "/v1/sales?after=$first->{next}")->{json};
    is_deeply([ map { $_->{sale_id} } @{ $first->{sales} }, @{ $rest->{sales} } ],
        [ $kettle, $lamp ], 'the list pages across the shards');
};

subtest 'an account on shard 0 buys on shard 1' => sub {
    my $joined = $gateway->request('POST', '/v1/accounts',
        json => { login => 'ann@example.com', password => 'correct horse battery' });
    is($router->shard(0)->sql('SELECT login FROM seckill.accounts'), 'ann@example.com', 'Ann registers');
    my %as_ann = (headers => { Cookie => $joined->{headers}{'set-cookie'} =~ s/;.*//r });
    ok($gateway->request('POST', "/v1/sales/$lamp/token", %as_ann)->{json}{token}, 'passes the gate');

    my $bought = $gateway->request('POST', "/v1/sales/$lamp/orders", %as_ann);
    is_deeply(statuses($lamp, $bought), [201], 'holds a lamp');
    my $order = "sales/$lamp/orders/$bought->{json}{order_id}";
    is($gateway->admin('POST', "/v1/admin/$order/confirm")->{json}{result}, 'confirmed', 'pays');
    is($gateway->request('GET', "/v1/$order", %as_ann)->{json}{state},      'confirmed', 'and sees it');

    like($gateway->admin('GET', "/v1/admin/sales/$lamp/orders.csv")->{content}, qr/account:1/, 'so does the export');
    is($gateway->admin('GET', "/v1/admin/sales/$lamp/stats")->{json}{calls}{ok}, 1, 'and the statistics');
};

subtest 'a crowd buys both' => sub {
    my @crowd = crowd('early', 20);
    is_deeply(statuses($kettle, map { answer($_->[0]) } @crowd), [ (201) x 20 ], 'kettles');
    is_deeply(statuses($lamp,   map { answer($_->[1]) } @crowd), [ (201) x 20 ], 'lamps');
};

my @waiting;
subtest "the lamp's shard stops" => sub {

    # A crowd queues behind a purchase whose backend is suspended, so that both sales share a batch.
    my $pid = $router->sql(<<~'SQL');
        SELECT pid FROM pg_stat_activity WHERE usename = 'gateway' AND query ~ 'seckill_execute_many[(][$]'
        SQL
    kill 'STOP', $pid;
    my $first = $gateway->begin_buy($kettle, 'first');
    $gateway->wait_for_metric('queue_depth', 1);
    @waiting = crowd('late', 20);
    $gateway->wait_for_metric('queue_depth', 41);
    my $hasty = Seckill::Gateway->start($router, 'request-timeout-ms' => 2000);
    $router->shard(1)->stop('immediate');
    kill 'CONT', $pid;

    is_deeply(statuses($kettle, answer($first), map { answer($_->[0]) } @waiting),
        [ (201) x 21 ], 'kettles that shared its batch are sold');
    is($router->sql("SELECT calls FROM seckill.stats WHERE sale_id = $kettle AND result = 'replayed'"),
        20, 'by a retry that found what their shard had committed');
    is_deeply(statuses($kettle, map { $gateway->buy($kettle, "later$_") } 1 .. 5), [ (201) x 5 ], 'and more after them');

    is($gateway->request('GET', "/v1/sales/$kettle")->{status},            200, "the kettle's page is up");
    is($gateway->admin('GET', "/v1/admin/sales/$kettle/check")->{status},  200, 'and its controls');
    is($gateway->admin('GET', '/ready')->{status},                         200, 'the gateway stays ready');
    is($gateway->request('GET', "/v1/sales/$lamp")->{status},              504, "the lamp's page is down");
    is($gateway->request('GET', '/v1/sales?limit=7')->{status},            503, 'and the list, rather than half of it');

    is($hasty->buy($lamp, 'hasty')->{status}, 504, 'a buyer who runs out of time is told to try again');
    $hasty->stop;
};

subtest 'and comes back' => sub {
    $router->shard(1)->start;
    is_deeply(statuses($lamp, map { answer($_->[1]) } @waiting), [ (201) x 20 ], 'those who waited get their lamps');
    is_deeply(stored_orders($_), [ sort @{ $acknowledged{$_} } ], "sale $_ has the acknowledged orders, and no others")
      for $kettle, $lamp;
    $router->check_ok;
};

subtest "a consumer reads on without the other shard" => sub {
    $router->sql(qq{SELECT seckill_subscribe('mailer'); SELECT seckill_execute($_, 'last')}) for $kettle, $lamp;
    $router->shard(0)->stop;
    $router->psql('postgres', q{SELECT sale_id FROM seckill_events('mailer')}, stdout => \my $sales, stderr => \my $warning);
    is($sales, $lamp, "the lamp's event comes");
    like($warning, qr/the events of shard 0 have to wait/, 'with a warning');
};

done_testing;
