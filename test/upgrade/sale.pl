#!/usr/bin/env perl
# A shop on the version RELEASE, in the edition EDITION, is in the middle of its sales. It is updated in
# place, and also restored from its dump. This replaces the staged server's files, so it runs alone,
# from run.sh.
#
# features/NAME.before.sql stores more data in 0.2.0 or later, and NAME.after.sql checks it in each copy.
use strict;
use warnings;

use PostgreSQL::Test::Utils qw(run_command slurp_file system_or_bail);
use Seckill::Cluster;
use Seckill::Gateway qw(verdict_of);
use Seckill::Manual  qw(blocks);
use Test::More;

my $OLD      = $ENV{RELEASE} or die "this test replaces the server's files: use make test-upgrade\n";
my ($NEW)    = slurp_file('seckill.control') =~ /^default_version = '(.+)'/m;
my $IS_PLAIN = Seckill::Cluster->edition eq 'plain';
my $VERSION  = $IS_PLAIN ? 'SELECT version FROM seckill.edition' : q{SELECT extversion FROM pg_extension WHERE extname = 'seckill'};
my @FEATURES = $OLD eq '0.1.0' ? () : map { s/[.]before[.]sql\z//r } glob 'test/upgrade/features/*.before.sql';
my @AS_OWNER = $IS_PLAIN ? '--username=owner' : ();

my ($libraries) = run_command([qw(pg_config --pkglibdir)]);
my $scripts     = (run_command([qw(pg_config --sharedir)]))[0] . '/extension';
my ($new_files, $dumps) = map { PostgreSQL::Test::Utils::tempdir() } 1, 2;

sub installed {
    return glob "$libraries/seckill.* $scripts/seckill.* $scripts/seckill--*";
}

sub install {
    my ($directory) = @_;
    unlink installed();
    system_or_bail('cp', $_, /[.]so\z/ ? $libraries : $scripts) for glob "$directory/*";
    return;
}

sub new_database {
    my ($node, $name) = @_;
    $node->sql("CREATE DATABASE $name OWNER owner");
    return $node->in_database($name);
}

sub run_file {
    my ($node, $file) = @_;
    return $node->sql(q{}, extra_params => [ @AS_OWNER, "--file=$file" ]);
}

sub create {
    my ($node, $build) = @_;
    return $IS_PLAIN ? run_file($node, "$build/seckill-plain.sql") : $node->sql('CREATE EXTENSION seckill');
}

# Every object with its comment and privileges. pg_dump shows an extension's only in this mode.
sub definitions {
    my ($node) = @_;
    my ($dump, $error) = run_command([ qw(pg_dump --binary-upgrade --schema-only), $node->connstr($node->database) ]);
    die "$error\n" if $error;
    $dump =~ s/^(?:--.*|\\.*|)\n//mg;

    # In no order, and without what differs between any two databases. A shop's view that was made
    # for fewer columns names fewer.
    my %count;
    $count{$_}++ for grep { !/binary_upgrade_|frozenxid|pg_catalog[.]setval/ }
      map { /\ACREATE \w+(?: VIEW)? shop[.]/ ? s/ \w+\(result, [^)]*\)//gr : $_ } split /;\n/, $dump;
    $count{"pg_dump takes $_"}++
      for split /\n/, $node->sql(q{SELECT unnest(extconfig)::regclass FROM pg_extension WHERE extname = 'seckill'});
    return \%count;
}

sub definitions_ok {
    my ($node, $wanted, $ignored) = @_;
    my $found = definitions($node);
    $wanted = {%$wanted};
    delete @{$_}{ grep { $ignored && /$ignored/ } keys %$_ } for $found, $wanted;
    return is_deeply(
        { extra => [ sort grep { !$wanted->{$_} } keys %$found ], missing => [ sort grep { !$found->{$_} } keys %$wanted ] },
        { extra => [], missing => [] },
        'its objects and privileges are those of the same shop on a new installation'
    ) || diag explain [ map { ($found->{$_} ? '+ ' : '- ') . $_ } sort grep { !$wanted->{$_} != !$found->{$_} } keys %$found, keys %$wanted ];
}

system_or_bail('cp', installed(), $new_files);
install("build/release-$OLD/extension");
my $server = Seckill::Cluster->start_new('shop', edition => 'native', settings => { 'seckill.expiry_worker' => 'off' });
$server->sql(slurp_file('test/upgrade/roles.sql'));
my $shop = new_database($server, 'shop');
create($shop, "build/release-$OLD");
run_file($shop, 'test/upgrade/shop.sql');
$shop->sql(<<'END');
SELECT seckill_subscribe('mailer');
SELECT seckill_create_sale(1, 'Kettle', 6, hold => '1 hour', price => 19.90, currency => 'EUR'),
       seckill_create_sale(2, 'Toaster', 1), seckill_create_sale(3, 'Lamp', 1, gate => 'token', token_ttl => '1 day'),
       seckill_create_sale(4, 'Mug', 2), seckill_create_sale(5, 'Tray', 9, hold => '1 hour', per_buyer => 3);
SELECT seckill_execute(1, buyer, request_id => 'first') FROM unnest('{ann,bob,cat,dan,eve}'::text[]) AS buyer;
SELECT seckill_execute(2, 'ann'), seckill_execute(5, 'ann', quantity => 2);
END
my %order = map { split /[|]/ } split /\n/, $shop->sql('SELECT buyer_id, order_id FROM seckill.orders WHERE sale_id = 1');
$shop->sql(<<"END");
SELECT seckill_confirm(1, $order{ann}, 'card-ann'), seckill_confirm(1, $order{ann}, 'twice'), seckill_cancel(1, $order{eve});
SELECT seckill_acknowledge('mailer', event_id) FROM seckill_events('mailer', 2);
END
my $token = $shop->sql(q{SELECT token FROM seckill_expose(3, 'ann')});
is($shop->stock(1), '2|3|1', 'the released version has kettles on sale, held and sold');

run_file($shop, "$_.before.sql") for @FEATURES;

my %login   = (json => { login => 'Zoe@example.com', password => 'correct horse' });
my $gateway = do {
    local $ENV{GATEWAY_PROGRAM} = "build/release-$OLD/seckill-gateway";
    Seckill::Gateway->start($shop, dbname => 'shop', accounts => 1);
};
my ($cookie) = $gateway->request('POST', '/v1/accounts', %login)->{headers}{'set-cookie'} =~ /\A([^;]+)/;
is(verdict_of($gateway->buy(5, 'bob', key => 'click')), '201 ok', 'and its gateway sells');
$gateway->stop;

# Only the columns that the released version has: a new one may add more.
my %query;
my @views = split /\n/, $shop->sql(<<'END');
SELECT oid::regclass FROM pg_class
WHERE relnamespace = 'seckill'::regnamespace AND relkind = 'v' AND obj_description(oid) !~ '^private'
  AND relname NOT IN ('stats', 'settings')
END
for my $source (@views, qw(shop.takings shop.shelf), q{seckill_events('mailer', 10000)}) {
    my $columns = $shop->sql("SELECT string_agg(quote_ident(key), ',') FROM json_each((SELECT to_json(r) FROM $source r LIMIT 1))");
    $query{$source} = "SELECT r FROM (SELECT $columns FROM $source) r ORDER BY r::text";
}
my %before     = map { $_ => $shop->sql($query{$_}) } keys %query;
my $last_event = $shop->sql(q{SELECT max(event_id) FROM seckill_events('mailer', 10000)});
$shop->command_ok([ 'pg_dump', "--format=$_", "--file=$dumps/$_", 'shop' ], "pg_dump --format=$_") for qw(plain directory);

my $obstinate = new_database($server, 'obstinate');
create($obstinate, "build/release-$OLD");
$obstinate->sql(q{SELECT seckill_create_sale(1, 'Kettle', 1); CREATE MATERIALIZED VIEW odd AS SELECT seckill_cancel(1, 1) WITH NO DATA});

install($new_files);
if (!$IS_PLAIN) {
    is($shop->buy(2, 'bob'), 'sold_out', 'the running server is not disturbed by the new files');
    $server->restart;
    is($shop->sqlstate(q{SELECT seckill_execute(1, 'fay')}), '55000', 'the new library will not sell on the old SQL');
}

# What psql says. The extension is updated by another superuser than the one who created it.
sub update {
    my ($node) = @_;
    my $update = $IS_PLAIN ? '\i build/seckill-plain.sql' : 'SET ROLE next_dba; ALTER EXTENSION seckill UPDATE';
    return ($node->psql($node->database, "SET client_min_messages = warning;\n$update", extra_params => \@AS_OWNER))[2];
}

is(update($shop),        q{},  'the update runs cleanly');
is($shop->sql($VERSION), $NEW, "$OLD is updated to $NEW");

like(update($obstinate), qr/cannot update function public.seckill_cancel.*materialized view (?:public[.])?odd/,
    'what cannot be turned to a changed function stops the update, by name');
$obstinate->sql('DROP MATERIALIZED VIEW odd');
is(update($obstinate) . $obstinate->sql($VERSION), $NEW, 'until it is dropped');

my $fresh = new_database($server, 'fresh');
create($fresh, 'build');
run_file($fresh, 'test/upgrade/shop.sql');
my $wanted = definitions($fresh);
$shop->command_ok([ 'pg_dump', "--file=$dumps/updated", 'shop' ], 'pg_dump after the update');

sub is_whole {
    my ($node, $ignored) = @_;
    is($node->sql($query{$_}), $before{$_}, "$_ is whole") for sort keys %query;
    return definitions_ok($node, $wanted, $ignored);
}

sub sells_on {
    my ($node) = @_;
    $node->check_ok;
    is($node->sql(q{SELECT result, order_id FROM seckill_execute(1, 'bob', request_id => 'first')}),
        "replayed|$order{bob}", "Bob's retry finds his order");
    is($node->buy(1, 'ann'), 'limit_reached', 'Ann still has her one kettle');
    is($node->sql(q{SELECT result FROM seckill_execute_batch(5, '{ann,ann}', quantities => '{2,1}')}),
        "limit_reached\nok", 'and her two trays of three');
    is($node->buy(2, 'bob'), 'sold_out', 'the toaster is still gone');
    is($node->sql("SELECT result FROM seckill_execute(3, 'ann', '$token')"), 'ok', 'an old token opens the gate');
    is($node->sql("SET ROLE may_settle; SELECT seckill_confirm(1, $order{bob}, 'card-bob'), seckill_confirm(1, $order{ann}, 'twice')"),
        'confirmed|refund_needed', 'an old hold is paid, and an old verdict stands');
    $node->sql("SELECT seckill_extend(1, $order{cat}, clock_timestamp()); SELECT seckill_sweep()");
    is($node->sql(q{SET ROLE may_sell; SELECT string_agg(result, ' ') FROM seckill_execute_batch(1, '{fay,gus,hal,ivy}')}),
        'ok ok ok sold_out', 'another expires, and the rest of the stock sells');
    is($node->sql("SELECT string_agg(kind || ' ' || buyer_id, ', ' ORDER BY buyer_id, kind)
                   FROM seckill_events('mailer', 10000) WHERE event_id > $last_event AND sale_id = 1"),
        'confirmed bob, expired cat, created fay, created gus, created hal', 'events of the released kinds follow the old ones');
    is(eval { run_file($node, "$_.after.sql"); q{} } // $@, q{}, "$_ carries on") for @FEATURES;

    my $door = Seckill::Gateway->start($node, dbname => $node->database, accounts => 1);
    is(verdict_of($door->buy(5, 'bob', key => 'click')), '200 replayed', 'the new gateway replays a purchase');
    is(verdict_of($door->request('POST', '/v1/sales/5/orders', headers => { cookie => $cookie })),
        '201 ok', 'sells to a buyer who is still signed in');
    is($door->request('POST', '/v1/sessions', %login)->{status}, 201, 'and knows her password');
    $door->stop;
    return $node->check_ok;
}

sub keeps_grants_by_hand {
    my ($node) = @_;
    is($node->sql(q{SET ROLE kiosk; TABLE shop.gift; SELECT result FROM shop.buy('ann'); SELECT result FROM shop.buy_later('bob');
                    SET ROLE "shop's app"; CALL shop.deliver(1); SELECT result FROM shop.buy_later('bob')}),
        "ok\nok\nsold_out\nok", "the shop's views and functions sell, on the grants that it made by hand");
    is($node->sqlstate("SET ROLE webhook; SELECT seckill_cancel(1, $order{dan})"), '42501', 'what it revoked stays revoked');
    $node->sql(q{SELECT seckill_revoke('may_sell', 'sell')});
    return is($node->sql(q{SELECT count(*) FROM pg_shdepend JOIN seckill.members USING (classid, objid) JOIN pg_database d ON d.oid = dbid
                    WHERE datname = current_database() AND refobjid = 'may_sell'::regrole}),
        0, 'an old access is revoked whole, so that its role can be dropped');
}

# A dump of the extension grants on functions by their old arguments, which fails, so the changelog has
# a step that gives the accesses back. A dump of the plain edition is that old version, to be updated.
my ($regrant) = grep { /seckill_grant/ && /pg_restore/ } blocks('CHANGELOG.md', 'sh');
my @psql      = qw(psql --no-psqlrc --quiet);
my %restore   = (by_psql => [ @psql, "--file=$dumps/plain" ], in_parallel => [ qw(pg_restore --jobs=4), "$dumps/directory" ]);

for my $name (sort keys %restore) {
    subtest "restored $name" => sub {
        my $copy = new_database($server, $name);
        my (undef, $errors) = run_command([ @{ $restore{$name} }, '--dbname=' . $server->connstr($name) ]);
        is(join(q{}, grep { $IS_PLAIN || !/(?:function \S+[(].*|relation "seckill.access") does not exist/ } $errors =~ /ERROR: .*\n/g),
            q{}, 'nothing but grants can fail');
        is(update($copy), q{}, 'it is updated') if $IS_PLAIN;
        is_whole($copy, $IS_PLAIN ? undef : qr/\A(?:GRANT|REVOKE|SET SESSION|RESET SESSION)/);
        if (!$IS_PLAIN) {
            local @ENV{qw(DUMP DATABASE)} = ("$dumps/directory", $server->connstr($name));
            $server->command_ok([ 'sh', '-ec', $regrant ], "the changelog's step gives the accesses back");
        }
        sells_on($copy);
    };
}

subtest 'updated, dumped and restored' => sub {
    my $copy = new_database($server, 'again');
    $server->command_ok([ @psql, '--set=ON_ERROR_STOP=1', "--file=$dumps/updated", '--dbname=again' ], 'without an error');

    # A query that has been through a dump is printed with more labels.
    is_whole($copy, $IS_PLAIN && qr/\ACREATE (?:VIEW|FUNCTION) seckill[.].*UNION/s);
    sells_on($copy);
    keeps_grants_by_hand($copy);
};

subtest 'updated in place' => sub {
    is_whole($shop);
    sells_on($shop);
    keeps_grants_by_hand($shop);
};

done_testing;
