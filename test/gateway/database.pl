# The gateway when the database is stuck, gone or unusual.
use strict;
use warnings;

use Test::More;

use IO::Select;
use IO::Socket::IP;
use IO::Socket::UNIX;
use List::Util              qw(sum0);
use POSIX                   qw(mkfifo);
use PostgreSQL::Test::Utils qw(slurp_file);
use Seckill::Child;
use Seckill::Cluster;
use Seckill::Gateway qw(answer eventually verdict_of);
use Seckill::Turnstile;

my $node      = Seckill::Cluster->start_new('shop', settings => { listen_addresses => '127.0.0.1' });
my $turnstile = Seckill::Turnstile->new($node);
$node->sql(q{SELECT seckill_create_sale(1, 'Plenty', 1000)});
my $gateway = Seckill::Gateway->start($node, 'purchase-connections' => 2);
my $hasty   = Seckill::Gateway->start($node, 'purchase-connections' => 1, 'request-timeout-ms' => 1000);

sub orders_of {
    my ($buyer) = @_;
    return $node->sql("SELECT count(*) FROM seckill.orders WHERE buyer_id = '$buyer'");
}

# Holds up a purchase on each connection, so that those that follow form one batch.
sub occupy_connections {
    my ($name) = @_;
    my @sockets;
    $turnstile->lock_up;
    for my $count (1 .. 2) {
        push @sockets, $gateway->begin_buy(1, "$name $count");
        $turnstile->wait_for_batches($count);
    }
    return @sockets;
}

subtest "sales stuck behind an open transaction do not stall the others" => sub {
    $node->sql(q{SELECT seckill_create_sale(id, 'Last one', 1) FROM generate_series(2, 5) AS id});
    my $shop = $node->session;
    $shop->query_safe(q{BEGIN; SELECT seckill_execute(id, 'undecided') FROM generate_series(2, 5) AS id});

    # More stuck sales than connections, and one healthy purchase in the same batch as they.
    my @early     = occupy_connections('early');
    my @stuck     = map { $gateway->begin_buy($_, 'patient') } 2 .. 5;
    my $neighbour = $gateway->begin_buy(1, 'neighbour');
    $gateway->wait_for_metric('queue_depth', 7);
    $turnstile->open_up;
    is(verdict_of(answer($neighbour)),          '201 ok', 'their neighbour buys');
    is(verdict_of($gateway->buy(1, "late $_")), '201 ok', 'and so do later buyers') for 1 .. 3;
    is($gateway->metric('queue_depth'),         4,        'while they wait');

    $shop->query_safe('ROLLBACK');
    $shop->quit;
    is(verdict_of(answer($_)), '201 ok', 'the rollback gives each its unit') for @stuck;
};

subtest 'sixty stuck sales cost a healthy one no more than a few would' => sub {
    $node->sql(q{SELECT seckill_create_sale(id, 'Last one', 1) FROM generate_series(100, 161) AS id});
    my $shop = $node->session;
    $shop->query_safe(q{BEGIN; SELECT seckill_execute(id, 'undecided') FROM generate_series(101, 160) AS id});
    my @early = occupy_connections('before sixty');
    my @stuck = map { $gateway->begin_buy($_, 'one of sixty') } 101 .. 160;
    $gateway->wait_for_metric('queue_depth', 62);
    my @healthy = map { $gateway->begin_buy($_, 'healthy') } 100, 161;
    $gateway->wait_for_metric('queue_depth', 64);
    $turnstile->open_up;
    is(verdict_of(answer($_)), '201 ok', 'a healthy sale sells, whichever end they are tried from') for @healthy;
    $shop->query_safe('ROLLBACK');
    $shop->quit;

    my ($before) = slurp_file($node->logfile) =~ /(.*)a batch may wait \w+ for healthy/s;
    cmp_ok(sum0($before =~ /a batch may wait (\d+)ms for one of sixty/g), '<', 400, 'after so many ms of lock timeouts');
    is_deeply([ map { verdict_of(answer($_)) } @stuck ], [ ('201 ok') x 60 ], 'and the others when the lock goes');
};

subtest 'stuck sales leave half of the connections to the others' => sub {
    $node->sql(q{SELECT seckill_create_sale(id, 'Last one', 1) FROM generate_series(201, 204) AS id});
    my $shop = $node->session;
    my @stuck;
    $shop->query_safe(q{BEGIN; SELECT seckill_execute(id, 'undecided') FROM generate_series(201, 204) AS id});
    for my $sale_id (201 .. 204) {
        push @stuck, $gateway->begin_buy($sale_id, "stuck in $sale_id");
        eventually('it is tried again', sub { slurp_file($node->logfile) =~ /(?:for stuck in $sale_id\n.*){2}/s });
    }

    # Their next tries stay at the turnstile, which baskets do not pass.
    $turnstile->lock_up;
    $turnstile->wait_for_batches(1);
    my @basket   = ('POST', '/v1/baskets', json => { lines => [ { sale_id => 1 } ] });
    my @verdicts = map { verdict_of($gateway->request(@basket, buyer => "passing $_")) } 1 .. 50;
    is_deeply(\@verdicts, [ ('201 ok') x 50 ], 'who go on buying');
    $turnstile->open_up;
    $shop->query_safe('ROLLBACK');
    $shop->quit;
    answer($_) for @stuck;
};

subtest 'a refusal for too many attempts does not settle an earlier doubt' => sub {
    is(verdict_of($gateway->buy(1, 'answer rate_limited')), '429 rate_limited', 'a first try is simply refused');
    $turnstile->lock_up;
    my $socket = $gateway->begin_buy(1, 'answer rate_limited');
    $turnstile->wait_for_batches(1);
    $node->sql('SELECT pg_terminate_backend(pid, 60000) FROM pg_locks WHERE NOT granted');
    $turnstile->open_up;
    is(verdict_of(answer($socket)), '504 unknown', 'but not the retry of one whose answer was lost');
};

subtest "one buyer stuck behind an open transaction does not stall their own sale" => sub {
    my $shop = $node->session;
    $shop->query_safe(q{BEGIN; SELECT seckill_execute(1, 'at the till')});
    my @early = occupy_connections('first');
    my $stuck = $gateway->begin_buy(1, 'at the till');
    $gateway->wait_for_metric('queue_depth', 3);
    my @behind = map { $gateway->begin_buy(1, "behind $_") } 1 .. 40;
    $gateway->wait_for_metric('queue_depth', 43);
    $turnstile->open_up;
    is_deeply([ map { verdict_of(answer($_)) } @early, @behind ], [ ('201 ok') x 42 ], 'the rest of the batch buy');
    is(verdict_of($gateway->buy(1, 'latecomer')), '201 ok', 'and so does a later buyer');
    is($gateway->metric('queue_depth'),           1,        'while the one waits');

    like(
        verdict_of($hasty->buy(1, 'at the till')),
        qr/\A(?:503 timed_out|504 unknown)/,
        'for no longer than the deadline'
    );
    ok(eventually('a buyer is refused', sub { $hasty->buy(1, 'at the till'); $hasty->log_text =~ /refusing buyers of sale 1: .* lock/ }),
        'and the log names the sale');
    $shop->query_safe('COMMIT');
    $shop->quit;
    is(verdict_of(answer($stuck)), '409 limit_reached', 'the commit decides it');
};

subtest 'deadlines' => sub {
    $turnstile->lock_up;
    my $sent = $hasty->begin_buy(1, 'sent');
    $turnstile->wait_for_batches(1);
    my $doubt = answer($sent);
    is(verdict_of($doubt), '504 unknown', 'a purchase that is in the database at its deadline is in doubt');
    $turnstile->open_up;
    like(verdict_of($gateway->buy(1, 'sent', key => $doubt->{json}{request_id})),
        qr/\A20[01]/, 'its request_id settles it');
    is(orders_of('sent'), 1, 'with one order');
};

subtest 'time in the queue counts towards the deadline in the database' => sub {
    my $single = Seckill::Gateway->start($node, 'purchase-connections' => 1, 'request-timeout-ms' => 6000);
    $turnstile->lock_up;
    my $first = $single->begin_buy(1, 'ahead');
    $turnstile->wait_for_batches(1);
    my $second = $single->begin_buy(1, 'sent late');
    sleep 2;
    $turnstile->let_one_pass;
    answer($first);
    is(verdict_of(answer($second)),                   '504 unknown', 'a purchase that was sent late is answered');
    is($single->metric('database_disconnects_total'), 0,             'before its connection is given up');
    $turnstile->open_up;
    $single->stop;
};

subtest "the role's defaults weaken nothing" => sub {
    my %raised = (off => 'on', local => 'local', remote_apply => 'remote_apply');
    $node->sql(q{ALTER ROLE gateway SET default_transaction_isolation = serializable});
    for my $default (sort keys %raised) {
        $node->sql("ALTER ROLE gateway SET synchronous_commit = $default");
        my $fresh = Seckill::Gateway->start($node);
        $fresh->buy(1, "given $default");
        like(slurp_file($node->logfile), qr/given $default runs at read committed, with synchronous_commit $raised{$default}$/m, $default);
        $fresh->stop;
    }
    $node->sql('ALTER ROLE gateway RESET synchronous_commit; ALTER ROLE gateway RESET default_transaction_isolation');
};

# Stands for a pooler that has lost its server, and reports that in place of the answer.
sub relay_errors_as_fatal {
    my ($client) = @_;
    my $server = IO::Socket::UNIX->new(Peer => $node->host . '/.s.PGSQL.' . $node->port);
    my $select = IO::Select->new($client, $server);
    while (my ($from) = $select->can_read) {
        sysread $from, my $bytes, 65_536 or last;
        syswrite $from == $client ? $server : $client, $bytes =~ s/SERROR\0VERROR\0/SFATAL\0VFATAL\0/r;
    }
    return;
}

subtest "only the server's own ERROR shows that nothing was bought" => sub {
    my $listener = IO::Socket::IP->new(LocalHost => '127.0.0.1', Listen => 16);
    my $pooler   = Seckill::Child->start_function('pooler', sub {
        my @relays;
        while (my $client = $listener->accept) {
            push @relays, Seckill::Child->start_function('relay', sub { relay_errors_as_fatal($client) });
        }
    });
    my $pooled = Seckill::Gateway->start(undef, 'request-timeout-ms' => 2000,
        database => 'host=127.0.0.1 sslmode=disable dbname=postgres user=gateway port=' . $listener->sockport);
    is(verdict_of($gateway->buy(1, 'raise P0001')), '500 database_error', 'an ERROR is a refusal');
    is(verdict_of($pooled->buy(1, 'raise P0001')),  '504 unknown',        'a FATAL leaves the purchase in doubt');
    $pooled->stop;
};
$turnstile->finish;

subtest 'the database goes away and comes back' => sub {
    $node->stop('immediate');
    eventually('the gateway notices', sub { $gateway->admin('GET', '/ready')->{status} == 503 });
    eventually('the other does too',  sub { $hasty->metric('database_connections') == 0 });
    is($gateway->admin('GET', '/live')->{status}, 200, 'the gateway lives, though it is not ready');
    my $patient = $gateway->begin_buy(1, 'unhurried');
    my $refused = $hasty->buy(1, 'hasty');
    is(verdict_of($refused),     '503 database_unavailable', 'a buyer who runs out of time');
    is($refused->{json}{result}, 'overloaded',               'is told that nothing was bought');
    $node->start;
    is(verdict_of(answer($patient)), '201 ok', 'one with time left is served');
    is(orders_of('hasty'),           0,        'and the first has indeed no order');
    $hasty->stop;
};

subtest 'a slow name lookup holds up no request' => sub {

    # The resolver reads this file before its first lookup, and a FIFO makes it wait.
    my $fifo = PostgreSQL::Test::Utils::tempdir . '/host.conf';
    mkfifo($fifo, oct 600) or BAIL_OUT("cannot create $fifo: $!");
    my $named = Seckill::Gateway->start(
        undef,
        database => 'host=localhost dbname=postgres user=gateway port=' . $node->port,
        env      => { RESOLV_HOST_CONF => $fifo },
        ready    => 0
    );
    my $socket = $named->begin_buy(1, 'by name');
    $named->wait_for_metric('queue_depth', 1);
    is($named->request('GET', '/v1/time')->{status}, 200, 'the gateway answers');
    is($named->metric('database_connections'),       0,   'while it waits for the name');
    open my $writer, '>', $fifo or BAIL_OUT("cannot open $fifo: $!");
    unlink $fifo;
    close $writer;
    is(verdict_of(answer($socket)), '201 ok', 'and then sells');
    $named->stop;
};

subtest 'a role that has lost its access' => sub {
    $node->sql(q{DROP SCHEMA turnstile CASCADE; SELECT seckill_revoke('gateway', 'sell')});
    is($gateway->admin('GET', '/ready')->{json}{code}, 'cannot_sell',        'is not ready');
    is(verdict_of($gateway->buy(1, 'ann')),            '500 database_error', 'and cannot buy');
    $node->sql(q{SELECT seckill_grant('gateway', 'sell')});
    is(verdict_of($gateway->buy(1, 'ann')), '201 ok', 'until it is granted again');
};

subtest 'an extension that awaits its update' => sub {
    $node->sql(q{CREATE DATABASE behind});
    $node->safe_psql('behind', 'CREATE EXTENSION seckill');
    Seckill::Gateway->start($node, dbname => 'behind')->stop;
    is($node->safe_psql('behind', 'SELECT count(*) FROM seckill.stats WHERE calls > 0'),
        0, 'asking counts as no attempt');

    $node->safe_psql('behind', q{UPDATE pg_extension SET extversion = '0.0.1' WHERE extname = 'seckill'});
    my $early = Seckill::Gateway->start(undef, database => $node->connstr('behind') . ' user=gateway', ready => 0);
    ok(eventually('it has asked', sub { $early->admin('GET', '/ready')->{json}{code} eq 'cannot_sell' }),
        'the gateway is not ready');
    like($early->log_text, qr/does not match the installed SQL version/, 'and its log says why');
    $early->stop;
};

subtest 'a database that is not in UTF-8' => sub {
    $node->sql(q{CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0});
    $node->safe_psql('latin', q{CREATE EXTENSION seckill; SELECT seckill_create_sale(1, 'Caf' || chr(233), 100)});
    my $latin   = Seckill::Gateway->start($node, dbname => 'latin', 'purchase-connections' => 1);
    my @buyers  = map { $_ % 10 ? "zo\x{eb} $_" : "\x{674e} $_" } 1 .. 40;
    my @sockets = map { $latin->begin_buy(1, $_) } @buyers;
    is_deeply(
        [ map { verdict_of(answer($_)) } @sockets ],
        [ map { /zo/ ? '201 ok' : '400 invalid' } @buyers ],
        'refuses only the buyers whose names it cannot hold'
    );
    is($latin->request('GET', '/v1/sales/1')->{json}{name}, "Caf\x{e9}", 'and its text arrives as UTF-8');
};

$node->check_ok;
done_testing;
