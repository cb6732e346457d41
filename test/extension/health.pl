# What an operator with only manage access is told, in each edition, as one thing after another goes
# wrong and is mended. The clock is moved by ageing rows, but an open transaction has to grow old.
use strict;
use warnings;

use Seckill::Cluster;
use Seckill::Gateway;
use Test::More;

my $shop;

# Every test cluster lacks a standby, and nothing sweeps this one.
my $ignored = 'no_standby';

# "sale|problem" for each other row.
sub health {
    my ($columns) = @_;
    $columns //= 'sale_id, problem';
    return $shop->sql("SET ROLE operator; SELECT $columns FROM seckill_health() WHERE problem !~ '$ignored'") =~ s/\n/ /gr;
}

sub told_until_mended {
    my ($trouble, $expected, $cause, $cure) = @_;
    $shop->sql($cause);
    is(health(), $expected, $trouble);
    $shop->sql($cure);
    return is(health(), q{}, 'until it is mended');
}

sub overdue_work {
    $ignored = 'no_standby';
    $shop->sql('SELECT seckill_sweep()');
    told_until_mended('a lapsed hold that nothing sweeps', '1|sweep_behind',
        q{UPDATE seckill.order_data SET expires_at = now() - interval '6 s' WHERE buyer_id = 'ann'}, 'SELECT seckill_sweep()');
    $ignored = 'no_standby|sweep_behind';
    told_until_mended('a stopped mailer', '1|consumer_behind',
        q{UPDATE seckill.event_runs SET occurred_at = now() - interval '61 s'},
        q{SELECT seckill_acknowledge('mail', max(event_id)) FROM seckill_events('mail')});
    told_until_mended('a forgotten beacon', '2|draw_overdue', <<~'SQL', q{SELECT seckill_draw(2, '4711'), seckill_sweep()});
        SELECT seckill_create_sale(2, 'Console', 1, starts_at => now() + '1 day', allocation => 'draw', hold => '1 hour',
                                   beacon => 'the closing index'), seckill_enter(2, 'ann');
        UPDATE seckill.sale_data SET starts_at = now() - interval '6 s' WHERE sale_id = 2;
        UPDATE seckill.draw_data SET due_at = now() - interval '6 s';
        SELECT seckill_sweep();
        SQL
    told_until_mended('a refund that nobody pays', '1|refund_overdue', <<~'SQL', q{SELECT seckill_refunded(refund_id, 're_1') FROM seckill.refunds});
        SELECT seckill_confirm(1, order_id, 'card', 1) FROM seckill_execute(1, 'bob');
        UPDATE seckill.refund_data SET due_at = now() - interval '25 hours';
        SQL
    told_until_mended('or that the provider fails', '1|refund_failed',
        q{SELECT seckill_refund_failed(refund_id, 're_1') FROM seckill.refunds},
        q{SELECT seckill_refunded(refund_id, 're_2') FROM seckill.refunds});
    return told_until_mended('a webhook that is refused', '1|webhook_behind', <<~'SQL', 'SELECT seckill_skip_delivery(1, 1)');
        INSERT INTO seckill.delivery_data (event_id, sale_id, occurred_at, kind, last_error, data)
        VALUES (1, 1, now() - interval '61 s', 'created', 'status 500', '{}');
        SQL
}

sub set_up {
    told_until_mended('a seller whose commits are not durable, but no other role', '|not_durable',
        'CREATE ROLE analyst; ALTER ROLE analyst SET synchronous_commit = off; ALTER ROLE gateway SET synchronous_commit = off',
        'ALTER ROLE gateway RESET synchronous_commit');
    told_until_mended('a member that ends before its group opens', '11|window_conflict', <<~'SQL', q{SELECT seckill_alter_sale(11, ends_at => 'infinity')});
        SELECT seckill_create_group(10, 'Runner', starts_at => now() + '7 days'),
               seckill_create_sale(11, 'Early bird', 5, ends_at => now() + '1 day', group_id => 10);
        SQL
    told_until_mended('offers that outlast their sale', '3|offers_outlast_sale',
        q{SELECT seckill_create_sale(3, 'Boot', 1, ends_at => now() + '1 hour', allocation => 'waitlist', offer_hold => '1 day')},
        q{SELECT seckill_alter_sale(3, ends_at => now() + '3 days')});
    told_until_mended('a draw whose winners nobody will tell', '4|winners_untold', <<~'SQL', q{SELECT seckill_subscribe('mail')});
        SELECT seckill_subscribe('mail', '{finished}'),
               seckill_create_sale(4, 'Record', 1, starts_at => now() + '1 day', allocation => 'draw', hold => '1 hour');
        SQL
    return told_until_mended('a rush too big for the server', $shop->edition eq 'plain' ? '5|wal_small' : '5|shared_memory_small 5|wal_small',
        q{SELECT seckill_create_sale(5, 'Coupon', 100000000, starts_at => now() + '1 day')}, 'SELECT seckill_drop_sale(5)');
}

sub open_transactions {
    $shop->sql(q{SELECT seckill_create_sale(id, 'Last one', 1) FROM generate_series(6, 8) id;
                 BEGIN; SELECT seckill_execute(8, 'cat'); PREPARE TRANSACTION 'slow'});
    my ($old, $young) = map { $shop->session } 1, 2;
    my $pid = $old->query_safe(q{BEGIN; SELECT pg_backend_pid() FROM seckill_execute(6, 'ann')});
    $shop->wait_until(q{SELECT count(*) FROM seckill_health() WHERE problem = 'stock_blocked'}, 2);
    $young->query_safe(q{BEGIN; SELECT seckill_execute(7, 'bob')});
    like(health('sale_id, problem, remedy'),
        qr/\A6[|]stock_blocked[|][^|]*pg_terminate_backend[(]$pid[)][.] (?:7[|].*)?8[|]stock_blocked[|].*PREPARED 'slow'[.]\z/,
        'open and prepared transactions that keep the last units are named');
    $_->quit for $old, $young;
    $shop->sql(q{ROLLBACK PREPARED 'slow'});
    return $shop->wait_until(q{SELECT count(*) FROM seckill_health() WHERE problem = 'stock_blocked'}, 0);
}

sub over_http {
    $shop->sql(q{SELECT seckill_alter_sale(11, ends_at => now() + '1 day')});
    my $gateway = Seckill::Gateway->start($shop, admin => 1);
    my ($row) = grep { $_->{problem} !~ $ignored } @{ $gateway->admin('GET', '/v1/admin/health')->{json}{problems} };
    is("@{$row}{qw(severity sale_id problem)}", 'warning 11 window_conflict', 'the route has the same rows');
    like($gateway->admin('GET', '/metrics')->{content},
        qr/^seckill_health_known 1\n.*^seckill_health_problems\{severity="warning",problem="window_conflict",sale_id="11"\} 1$/ms,
        'and so have the metrics');
    $shop->stop;
    like($gateway->admin('GET', '/metrics')->{content}, qr/^seckill_gateway_connections .*^seckill_health_known 0\n\z/ms,
        "which keep the gateway's own without a database");
    return $gateway->stop;
}

for my $edition (qw(native plain)) {
    subtest $edition => sub {
        $shop = Seckill::Cluster->start_new($edition, edition => $edition, settings => { 'seckill.expiry_worker' => 'off' });
        Seckill::Gateway::create_roles($shop);
        $shop->sql(q{SELECT seckill_subscribe('mail'), seckill_create_sale(1, 'Kettle', 9, hold => '1 hour', price => 20),
                            seckill_execute(1, 'ann'), seckill_sweep()});
        is(health('severity, problem'), 'error|not_durable', 'fsync is off');
        $shop->append_conf('postgresql.conf', 'fsync = on');
        $shop->restart;
        is($shop->sql('SELECT severity, problem FROM seckill_health()'), 'warning|no_standby', 'a healthy shop gets no error');
        is($shop->sqlstate('SET ROLE gateway; SELECT seckill_health()'), '42501', 'a seller is told nothing');
        overdue_work();
        set_up();
        open_transactions();
        over_http();
    };
}

$shop = Seckill::Cluster->start_new('bare', edition => 'native', preload => 0,
    settings => { synchronous_commit => 'local', synchronous_standby_names => 'away' });
is($shop->sql('SELECT string_agg(problem, $$ $$) FROM seckill_health()'), 'not_durable not_durable standby_missing not_preloaded',
    'a server with no preloading, no fsync, and a standby that is away and not waited for');

done_testing;
