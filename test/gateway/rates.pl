# --rate-limit stops one buyer's flood, and an address's bad tokens and costly requests, but no crowd.
use strict;
use warnings;

use Test::More;

use Seckill::Cluster;
use Seckill::Gateway qw(answer eventually verdict_of);
use Seckill::System  qw(read_file);

my $node = Seckill::Cluster->start_new('shop');
$node->sql(q{SELECT seckill_create_sale(1, 'Plenty', 10000)});

# The verdicts on requests that are sent down one connection without waiting, and how often each came.
sub flood {
    my ($gateway, @requests) = @_;
    my $socket = $gateway->send_raw(q{});
    my %count;
    while (my @part = splice @requests, 0, 100) {
        print {$socket} map { Seckill::Gateway::format_request(@{$_}) } @part;
        $count{ verdict_of(answer($socket)) }++ for @part;
    }
    return \%count;
}

subtest 'with default options' => sub {
    my $gateway = Seckill::Gateway->start($node, 'rate-limit' => undef);
    is_deeply(flood($gateway, map { [ 'GET', $_ ] } qw(/v1/sales/1 /v1/sales?limit=5 /v1/time /v1/config) x 250),
        { '200 ' => 1000 }, 'a thousand look from one address');
    is_deeply(flood($gateway, ([ 'GET', '/v1/sessions' ]) x 1000), { '401 unauthorized' => 1000 }, 'are asked to sign in');
    is_deeply(flood($gateway, map { [ 'POST', '/v1/sales/1/orders', buyer => "student $_" ] } 1 .. 1000),
        { '201 ok' => 1000 }, 'and all buy');
    ok(eventually('it is limited', sub { flood($gateway, ([ 'GET', '/v1/sessions', buyer => 'script' ]) x 500)->{'429 rate_limited'} }),
        "one buyer's flood is refused");
    is(verdict_of($gateway->buy(1, 'neighbour')), '201 ok', 'and costs their neighbour nothing');
    $gateway->stop;
};

my $direct  = Seckill::Gateway->start($node, 'rate-limit' => 1, threads => 2, accounts => 'on');
my $proxied = Seckill::Gateway->start($node, 'rate-limit' => 1, 'trusted-proxies' => '127.0.0.0/8');

# Asks until refused. At one request a second that is soon, however slow the machine.
sub exhaust {
    my ($ask) = @_;
    my $count = 0;
    return eventually('the limit is reached', sub { my $answer = $ask->(++$count); $answer->{status} == 429 && $answer });
}

sub junk_from {
    my ($gateway, $forwarded) = @_;
    return $gateway->buy(1, undef, headers => { Authorization => 'Bearer junk', 'X-Forwarded-For' => $forwarded });
}

subtest 'a buyer' => sub {
    my $refused = exhaust(sub { $proxied->buy(99, 'ann', headers => { 'X-Forwarded-For' => "203.0.113.$_[0]" }) });
    like($refused->{json}{detail}, qr/This buyer .*--rate-limit/, 'is limited whatever addresses they come from');
    is("$refused->{json}{result} $refused->{headers}{'retry-after'}", 'rate_limited 1', 'and told when to return');
};

subtest 'an address' => sub {
    like(exhaust(sub { junk_from($direct, "192.0.2.$_[0]") })->{json}{detail},
        qr/This address/, "is limited in its bad tokens, whatever X-Forwarded-For it sends");
    is(scalar(() = $direct->log_text =~ /ignoring X-Forwarded-For/g), 1, 'and the operator is warned, once');
    is(verdict_of($direct->buy(1, 'bob')), '201 ok', 'a good token from there still buys');
    like(exhaust(sub { $direct->request('POST', '/v1/sessions', json => {}) })->{json}{detail}, qr/This address/, 'its sign-ins count');
    like(exhaust(sub { $direct->request('GET', "/v1/sales?limit=$_[0]") })->{json}{detail},
        qr/This address/, 'and so do pages that nobody else asks for');
};

subtest 'behind a trusted proxy' => sub {
    is(junk_from($proxied, "192.0.2.$_")->{status}, 401, 'each address has its own allowance') for 1 .. 3;
    ok(exhaust(sub { junk_from($proxied, "198.51.100.$_[0], 192.0.2.9") }), 'whatever it puts in front');
    ok(exhaust(sub { junk_from($proxied, "2001:db8:0:1::$_[0]") }),         'an IPv6 /64 shares one');
    is(junk_from($proxied, [ '2001:db8:0:1::1', '2001:db8:0:2::1' ])->{status}, 401, 'and the next /64 has another');
};

subtest "an oversized X-Forwarded-For spends nobody else's allowance" => sub {
    my $log     = PostgreSQL::Test::Utils::tempdir . '/access.log';
    my $logging = Seckill::Gateway->start($node, 'trusted-proxies' => '127.0.0.1', 'access-log' => $log);
    my $head    = join q{}, map { "X-Forwarded-For: $_\r\n" } 'x' x 33_000 . ', 192.0.2.1', '192.0.2.2';
    is(answer($logging->send_raw("GET /v1/time HTTP/1.1\r\n$head\r\n"))->{status}, 431, 'it is refused');
    $logging->stop;
    unlike(read_file($log), qr/192[.]0[.]2[.]1/, 'and not laid to the address it claims');
};

done_testing;
