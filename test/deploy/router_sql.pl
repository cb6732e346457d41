# An application that talks to a router does what it did with one server.
use strict;
use warnings;

use Seckill::Router;
use Test::More;

my $router = Seckill::Router->start_new(shards => 2, settings => { 'seckill.expiry_worker' => 'off' });
my @shards = map { $router->shard($_) } 0, 1;
my ($kettle, $mug)   = $router->sale_ids_on(0);
my ($lamp,   $clock) = $router->sale_ids_on(1);

sub as_role {
    my ($role, $sql) = @_;
    return $router->sqlstate("SET ROLE $role; $sql");
}

subtest 'the router has what a shard has' => sub {
    my $functions = <<~'SQL';
        SELECT proname, regexp_replace(pg_get_function_arguments(oid), ', lock_timeout .*', ''),
               pg_get_function_result(oid), obj_description(oid) IS NOT NULL
        FROM pg_proc WHERE proname ~ '^seckill_' AND proname <> 'seckill_shard' AND pg_function_is_visible(oid)
        ORDER BY 1, 2
        SQL
    my $columns = <<~'SQL';
        SELECT table_name, column_name, data_type FROM information_schema.columns
        WHERE table_schema = 'seckill' AND table_name IN (
            SELECT relname FROM pg_class WHERE relkind IN ('v', 'p', 'f') AND coalesce(obj_description(oid, 'pg_class'), '') !~ '^private')
        ORDER BY 1, ordinal_position
        SQL
    is($router->sql($functions), $shards[0]->sql($functions), 'functions');
    is($router->sql($columns),   $shards[0]->sql($columns),   'views');
};

subtest 'a kettle and a lamp sell on different servers' => sub {
    $router->sql(<<~"SQL");
        SELECT seckill_subscribe('mailer');
        SELECT seckill_create_sale($kettle, 'Kettle', 2);
        SELECT seckill_create_sale($lamp, 'Lamp', stock => 3, hold => '1 hour', price => 9.50);
        SQL
    is($shards[0]->sql('SELECT name FROM seckill.sales'),            'Kettle',       'shard 0 has the kettle');
    is($shards[1]->sql('SELECT name FROM seckill.sales'),            'Lamp',         'shard 1 has the lamp');
    is($router->sql('SELECT name FROM seckill.sales ORDER BY name'), "Kettle\nLamp", 'the list spans them');

    is($router->sql("SELECT n, result FROM seckill_execute_batch($kettle, ARRAY['ann', NULL, 'NULL', 'cy'])"),
        "1|ok\n2|invalid\n3|ok\n4|sold_out", 'a batch is decided in order');
    my $odd = q(o'neil, "{\\ 买家);
    is($router->buy($lamp, $odd), 'ok', 'a buyer with an odd name gets a lamp');
    is($shards[1]->sql('SELECT buyer_id FROM seckill.orders'), $odd, 'and keeps the name');

    my $buy   = "seckill_execute($lamp, 42, request_id => 'r')";
    my $order = $router->sql("SELECT order_id FROM $buy");
    is($router->sql("SELECT result, order_id FROM $buy"),            "replayed|$order", 'a retry is safe');
    is($router->sql("SELECT seckill_confirm($lamp, $order, 'p')"),   'confirmed',       'a hold is paid');
    is($router->sql("SELECT state, price FROM seckill_result($lamp, '42')"), 'confirmed|9.50', 'and shows it');
    is($router->stock($lamp), '1|1|1', 'the stock follows');
    is($router->sql('SELECT count(DISTINCT order_id) FROM seckill.orders'), 4, 'no order id is used twice');
    is($router->sql("SELECT DISTINCT order_id / 1000000000000000 FROM seckill.orders WHERE sale_id = $lamp"),
        1, 'since each shard has a range');

    $router->sql("SELECT seckill_alter_sale($lamp, name => 'Desk lamp')");
    is($router->sql("SELECT name, hold, price, per_buyer FROM seckill.sales WHERE sale_id = $lamp"),
        'Desk lamp|01:00:00|9.50|1', 'a change leaves the other settings alone');
    $router->check_ok;
};

subtest 'a consumer drains both shards with its usual loop' => sub {
    is($router->sql('SELECT lag FROM seckill.consumers'), 5, 'five events wait');
    my @events;
    for (1 .. 10) {
        my @read = map { [ split /[|]/ ] } split /\n/,
          $router->sql(q{SELECT event_id, sale_id, state FROM seckill_events('mailer', 2)});
        last if !@read;
        push @events, @read;
        $router->sql("SELECT seckill_acknowledge('mailer', $read[-1][0])");
    }
    is_deeply(
        [ map { "$_->[1] $_->[2]" } @events ],
        [ ("$kettle confirmed") x 2, ("$lamp held") x 2, "$lamp confirmed" ],
        'each comes once, in order'
    );
    is(scalar keys %{ { map { $_->[0] => 1 } @events } },                  5,       'with an id of its own');
    is($router->sql('SELECT lag FROM seckill.consumers'),                  0,       'none is left');
    is($router->sqlstate(q{SELECT seckill_acknowledge('mailer', 1007)}),   '22023', 'there is no shard 7');
    is($router->sqlstate(q{SELECT * FROM seckill_events('someone else')}), 'P0002', 'nor such a consumer');
};

subtest 'expiry and the check cover every shard' => sub {
    for my $sale ($mug, $clock) {
        $router->sql("SELECT seckill_create_sale($sale, 'Brief', 2, hold => '1 ms');"
              . "SELECT count(*) FROM seckill_execute_batch($sale, '{ann,bob}')");
    }
    $router->wait_until('SELECT count(*) = 4 FROM seckill.orders WHERE expires_at < now()');
    is($router->sql('SELECT seckill_expire(max_orders => 3)'), 3, 'the limit is for all shards together');
    is($router->sql('SELECT seckill_expire()'),                1, 'the last hold follows');

    $_->sql('UPDATE seckill.sale_data SET supplied = supplied + 1') for @shards;
    is($router->sql('SELECT count(*) FROM seckill_check()'),       4,      'faults on both are found');
    is($router->sql("SELECT sale_id FROM seckill_check($clock)"), $clock, 'or those of one sale');
    $_->sql('UPDATE seckill.sale_data SET supplied = supplied - 1') for @shards;
};

subtest 'errors, styles and transactions' => sub {
    is($router->sqlstate(q{SELECT seckill_execute(NULL, 'ann')}),            '22023', 'a null sale is invalid');
    is($router->sqlstate("SELECT seckill_create_sale($lamp, 'Again', 1)"), '23505', 'a sale exists once');

    my $complain = sub {
        my ($node) = @_;
        my (undef, undef, $error) = $node->psql('postgres', "\\set VERBOSITY verbose\nSELECT seckill_restock($lamp, -9)");
        return [ $error =~ /((?:ERROR|DETAIL|HINT|\w+ NAME):  \S.*)/g ];
    };
    is_deeply($complain->($router), $complain->($shards[1]), "an error has the shard's own words and fields");

    $router->sql(<<~"SQL");
        SET DateStyle = 'SQL, DMY';
        SELECT seckill_alter_sale($clock, ends_at => '2999-02-03 00:00Z');
        SQL
    is($shards[1]->sql("SELECT ends_at = '2999-02-03 00:00Z' FROM seckill.sales WHERE sale_id = $clock"),
        't', 'the third of February stays that in any DateStyle');

    $router->sql("BEGIN; SELECT seckill_execute($mug, 'dee'); ROLLBACK");
    is($router->sql("SELECT count(*) FROM seckill_result($mug, 'dee')"), 1, 'a call commits by itself');

    my $clerk = $shards[1]->session;
    $clerk->query_safe("BEGIN; SELECT seckill_execute($lamp, 'eve')");
    is($router->sqlstate("SET lock_timeout = 50; SELECT seckill_execute_batch($lamp, '{fay}')"),
        '55P03', "a batch waits for the last lamp no longer than the caller's lock_timeout");
    $clerk->quit;
};

subtest 'the shards decide who may do what' => sub {
    is(as_role(gateway => "SELECT seckill_execute($clock, 'gus')"), '42501', 'a role starts with nothing');
    $router->sql(q{SELECT seckill_grant('gateway', 'sell')});
    is(as_role(gateway => "SELECT seckill_execute($_, 'gus')"), '00000', "one grant opens sale $_") for $mug, $clock;
    is(as_role(gateway => 'SELECT * FROM seckill.sales'),     '00000', 'and the list');
    is(as_role(gateway => $_), '42501', "but not: $_")
      for 'SELECT * FROM seckill.orders', 'SELECT * FROM seckill.consumers', "SELECT seckill_pause($lamp)",
      q{SELECT seckill_grant('gateway', 'manage')}, 'CREATE USER MAPPING FOR gateway SERVER seckill_shard_0';
    is($router->sqlstate("SELECT seckill_resume($lamp); SET ROLE gateway; SELECT seckill_resume($lamp)"),
        '42501', "a role does not inherit another's connection");

    $_->sql('CREATE ROLE accountant LOGIN') for $router, @shards;
    $router->sql(q{SELECT seckill_grant('accountant', 'settle')});
    is(as_role(accountant => 'SELECT * FROM seckill.orders'), '00000', 'a new role is granted its access');
    $router->sql(q{SELECT seckill_revoke('accountant', 'settle')});
    is(as_role(accountant => "SELECT * FROM seckill.orders WHERE sale_id = $_"), '42501', "and loses it for sale $_")
      for $kettle, $lamp;
};

subtest "a role's password comes from a file on the router" => sub {
    my $passfile = $router->basedir . '/the shop\'s passwords';
    $router->sql(q{SELECT seckill_grant('accountant', 'settle')});
    $shards[1]->sql(q{ALTER ROLE accountant PASSWORD 'abacus'});
    unlink $shards[1]->data_dir . '/pg_hba.conf';
    $shards[1]->append_conf('pg_hba.conf', "local all accountant scram-sha-256\nlocal all all trust");
    $shards[1]->restart;
    is($router->run_script(map { Seckill::Router::address($_, passfile => $passfile) } @shards), q{}, 'the file is named');

    my @reads = ("SELECT seckill_sold_out($lamp)", 'SELECT * FROM seckill.orders');
    isnt(as_role(accountant => $_), '00000', "with no password: $_") for @reads;
    PostgreSQL::Test::Utils::append_to_file($passfile, "*:*:*:accountant:abacus\n");
    chmod 0600, $passfile;
    is(as_role(accountant => $_), '00000', "with it: $_") for @reads;
};

subtest 'a page of a big sale is not sorted on the router' => sub {
    $router->sql(<<~"SQL");
        SELECT seckill_restock($kettle, 10000);
        SELECT count(*) FROM seckill_execute_batch($kettle, ARRAY(SELECT generate_series(1, 10000)::text));
        SQL
    $shards[0]->sql('ANALYZE');
    like(
        $router->sql("EXPLAIN VERBOSE SELECT * FROM seckill.orders WHERE sale_id = $kettle ORDER BY order_id LIMIT 100"),
        qr/Remote SQL: .* ORDER BY order_id/,
        'the shard sorts'
    );
};

subtest 'running the script again' => sub {
    my @listed = map { Seckill::Router::address($_) } @shards;
    my $open   = $router->session;
    is($open->query_safe("SELECT seckill_sold_out($lamp)"), 'f', 'an application is connected');
    is($router->run_script(@listed),                           q{}, 'the same list is accepted');
    is($open->query_safe("SELECT result FROM seckill_execute($lamp, 'hal')"), 'ok', 'the application carries on');
    $open->quit;

    $shards[1]->sql('CREATE DATABASE spare');
    my $spare = { %{ $listed[1] }, dbname => 'spare' };
    like($router->run_script(),                    qr/shards must be a JSON array/,             'no shards');
    like($router->run_script('host=db0'),          qr/shards must be a JSON array/,             'not objects');
    like($router->run_script({ user => 'ann' }),   qr/must not have a user or a password/,      'a user');
    like($router->run_script(reverse @listed),     qr/shard 0 has the order ids of shard 1/,    'another order');
    like($router->run_script(@listed, $listed[0]), qr/shards 0 and 2 are the same database/,    'one twice');
    like($router->run_script(@listed, $spare),     qr/shard 2 lacks the seckill extension/,     'an empty database');
    $shards[1]->safe_psql('spare', 'CREATE EXTENSION seckill');
    like($router->run_script(@listed, $spare), qr/has sale \d+, which belongs on shard/, 'a third shard, too late');
    like(Seckill::Router::run_script($shards[0], @listed), qr/cannot be a router/, 'on a shard, by mistake');

    $router->sql('CREATE VIEW best_sellers AS SELECT name FROM seckill.sales');
    like($router->run_script(@listed), qr/view best_sellers depends on/, "the shop's own view is not dropped");
    is($router->sql('SELECT count(*) FROM best_sellers'), 4, 'a refusal changes nothing');

    $router->sql(q{SELECT seckill_refunded(refund_id, 'paid') FROM seckill.refunds WHERE state = 'due'});
    $router->sql('DROP VIEW best_sellers; SELECT seckill_drop_sale(sale_id, sold) FROM seckill.sales WHERE held = 0');
    $router->sql(q{SELECT seckill_cancel(sale_id, order_id) FROM seckill.orders WHERE state = 'held'});
    $router->sql('SELECT seckill_drop_sale(sale_id, sold) FROM seckill.sales');
    is($router->run_script(@listed, $spare), q{}, 'with the sales dropped, the third shard joins');
    is($router->sql(<<~'SQL'), '30|3', 'and takes its share');
        SELECT count(seckill_create_sale(id, 'New', 1)) FROM generate_series(1, 30) id \gset
        SELECT count(seckill_execute(id, 'ann')) FROM generate_series(1, 30) id \gset
        SELECT count(DISTINCT order_id), count(DISTINCT tableoid) FROM seckill.orders
        SQL
};

done_testing;
