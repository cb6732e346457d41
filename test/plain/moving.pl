# A shop in the middle of a sale moves from the extension to the plain edition and back, by the
# commands of docs/plain.md.
use strict;
use warnings;

use Seckill::Cluster;
use Seckill::System qw(output_of read_file);
use Test::More;

my ($route) = read_file('docs/plain.md') =~ /^```sh\n(pg_dump .*?)^```$/ms;

my $first = Seckill::Cluster->start_new('first', edition => 'native', settings => { 'seckill.expiry_worker' => 'off' });
my $plain = Seckill::Cluster->start_new('plain', edition => 'plain');
my $third = $first->in_database('third');
$first->sql('CREATE DATABASE third');
$third->install;

sub address {
    my ($shop) = @_;
    return $shop->connstr($shop->database) . ($shop->edition eq 'plain' ? ' user=owner' : q{});
}

sub contents {
    my ($shop) = @_;
    return $shop->sql(<<~'SQL');
        SELECT format('SELECT %L, t FROM %s t ORDER BY t::text', relname, oid::regclass) FROM pg_class
        WHERE relnamespace = 'seckill'::regnamespace AND relkind = 'r' AND relpersistence = 'p'
          AND relname NOT IN ('locks', 'chores') ORDER BY relname \gexec
        SQL
}

$first->sql(<<~'SQL');
    SELECT seckill_subscribe('mail'),
           seckill_create_sale(1, 'Kettle', 1000, per_buyer => 40, hold => '1 hour', gate => 'token'),
           seckill_create_group(2, 'Hall', 100, per_buyer => 9, hold => '1 hour'),
           seckill_create_sale(3, 'Adult', 100, group_id => 2), seckill_create_sale(4, 'Child', 100, group_id => 2),
           seckill_create_sale(5, 'Watch', 0, hold => '1 hour', allocation => 'waitlist');
    SQL

# Leaves something of every kind unfinished, and returns the tokens that are yet to be used.
sub trade {
    my ($shop, $buyer) = @_;
    $shop->sql(<<~"SQL");
        SELECT seckill_execute(1, '$buyer', token) FROM seckill_expose(1, '$buyer'), generate_series(1, 39);
        SELECT seckill_checkout('$buyer', '{3,4}', request_id => 'basket'), seckill_restock(1, 500);
        SELECT seckill_enter(5, '$buyer'),
               seckill.account_create('$buyer\@example.com', repeat('x', 60), sha256('$buyer'), '1 day');
        SQL
    return $shop->sql("SELECT token FROM seckill_expose(1, '$buyer')");
}

sub move_ok {
    my ($old, $new, $buyer) = @_;
    my $token = trade($old, $buyer);
    my $way   = 'to ' . $new->edition;
    local @ENV{qw(OLD NEW)} = (address($old), address($new));
    output_of('bash', '-euo', 'pipefail', '-c', $route);

    like(contents($new), qr/^tallies[|].*$buyer/m, "$way: there is a tally");
    is(contents($new), contents($old), "$way: every row arrives");
    is($new->sql(<<~"SQL"), "ok\nlimit_reached\nreplayed\nreplayed\nconfirmed\nconfirmed\n1\n1\noffered", "$way: the sale goes on");
        SELECT result FROM generate_series(1, 2) n, seckill_execute(1, '$buyer', '$token', request_id => n::text);
        SELECT result FROM seckill_checkout('$buyer', '{3,4}', request_id => 'basket');
        SELECT seckill_confirm(3, order_id, 'card') FROM seckill_result(3, '$buyer');
        SELECT state FROM seckill_result(4, '$buyer');
        SELECT seckill_restock(5, 1);
        SELECT seckill_sweep();
        SELECT state FROM seckill_entry(5, '$buyer');
        SQL
    is( $new->sql(<<~'SQL'), 't', "$way: each order has an id of its own and its event");
        SELECT ARRAY(SELECT DISTINCT order_id FROM seckill.orders ORDER BY 1)
               = ARRAY(SELECT order_id FROM seckill_events('mail', 1000) WHERE kind = 'created' ORDER BY 1)
        SQL
    $new->check_ok("$way: the books balance");

    my $before = contents($new);
    ok(!eval { output_of('bash', '-euo', 'pipefail', '-c', "exec 2>/dev/null; $route"); 1 }, "$way: a second move fails");
    is(contents($new), $before, "$way: and changes nothing");
    return;
}

move_ok($first, $plain, 'ann');
move_ok($plain, $third, 'bob');

done_testing;
