# A shop's identity provider (from node_modules) changes its keys, and fails, during a sale.
use strict;
use warnings;

use Seckill::Cluster;
use Seckill::Gateway qw(answer eventually verdict_of);
use Seckill::Issuer;
use Test::More;
use Time::HiRes qw(time);

my $node   = Seckill::Cluster->start_new('shop');
my $issuer = Seckill::Issuer->start;
my $bought = 0;

$node->sql(q{SELECT seckill_create_sale(1, 'Plenty', 100000, per_buyer => NULL)});
$issuer->make_key(@{$_}) for [qw(spring RS256)], [qw(summer ES256)], [qw(autumn EdDSA)], [qw(stray ES256)];
$issuer->publish('spring');

my $gateway =
  Seckill::Gateway->start($node, $issuer->gateway_options, threads => 2, 'jwt-require' => 'email_verified=true');

sub begin_buy {
    my ($at, $token) = @_;
    return $at->begin_buy(1, undef, headers => { Authorization => "Bearer $token" });
}

sub outcome {
    my ($pending) = @_;
    my $answer = answer($pending);
    $bought++ if $answer->{status} == 201;
    return verdict_of($answer);
}

sub buy { my @arguments = @_; return outcome(begin_buy(@arguments)) }

my $ann = $issuer->sign_in('ann');
my $bo;

subtest "the provider's buyers buy" => sub {
    is(buy($gateway, $ann),                           '201 ok',           'with their ID token');
    is(buy($gateway, $issuer->sign_in('unverified')), '401 unauthorized', 'if it has the required claim');
    is($node->sql('SELECT buyer_id FROM seckill.orders'), 'ann', 'under the name that it gave them');
};

subtest 'a new key turns nobody away' => sub {
    my $before = $gateway->metric('key_fetches_total');
    $issuer->publish(qw(summer spring));
    my @tokens  = map { $issuer->sign_in("buyer $_") } 1 .. 10;
    my @pending = map { begin_buy($gateway, $_) } @tokens;
    is(buy($gateway, $ann), '201 ok', 'the old key still works');
    is_deeply([ map { outcome($_) } @pending ], [ ('201 ok') x 10 ], 'and the first tokens of the new one');
    cmp_ok($gateway->metric('key_fetches_total') - $before, '<=', 2, 'they shared a fetch');
    $bo = $tokens[0];
};

subtest 'a withdrawn key stops working' => sub {
    my $eager = Seckill::Gateway->start($node, $issuer->gateway_options, 'jwks-refresh-s' => 1);
    is(buy($eager, $ann), '201 ok', 'a token is remembered');
    $issuer->publish(qw(summer autumn));
    ok(eventually('the timer fetches', sub { buy($eager, $ann) eq '401 unauthorized' }), 'until the next fetch');
    is(buy($eager, $bo), '201 ok', 'which spares the other key');
    $eager->stop;

    kill 'HUP', $gateway->pid;
    ok(eventually('SIGHUP fetches', sub { buy($gateway, $ann) eq '401 unauthorized' }), 'SIGHUP brings that forward');
};

subtest 'made-up key ids cannot flood the provider' => sub {
    my @tokens = map { $issuer->token('stray', header => { kid => "guess $_" }) } 1 .. 20;
    my $began  = time;
    my $before = $gateway->metric('key_fetches_total');
    for my $wave (1, 2) {
        my @pending = map { begin_buy($gateway, $_) } @tokens;
        is_deeply([ map { outcome($_) } @pending ], [ ('401 unauthorized') x 20 ], "wave $wave is refused");
    }
    cmp_ok($gateway->metric('key_fetches_total') - $before, '<=', 1 + (time - $began) / 2, 'at a fetch in 2 seconds');
};

subtest 'a provider in trouble signs nobody out' => sub {
    my $eager  = Seckill::Gateway->start($node, $issuer->gateway_options, 'jwks-refresh-s' => 1);
    my %causes = (error => 'status 500', page => 'not a JWKS', apology => 'not a JWKS', empty => 'usable key', flood => 'longer than');
    for my $kind (sort keys %causes) {
        my $seen = length $eager->log_text;
        $issuer->trouble($kind);
        $eager->wait_for_metric('key_fetch_failures_total', $eager->metric('key_fetch_failures_total') + 1);
        eventually('it is logged', sub { substr($eager->log_text, $seen) =~ /$causes{$kind}/ });
        is(buy($eager, $issuer->sign_in($kind)), '201 ok', "the last good keys outlast: $kind");
    }
    $eager->stop;

    $issuer->trouble('silence');
    $issuer->make_key('winter', 'ES256');
    $issuer->publish(qw(winter summer));
    my $cy      = $issuer->sign_in('cy');
    my $pending = begin_buy($gateway, $cy);
    is(buy($gateway, $bo), '201 ok', 'buyers pass one who waits for a silent provider');
    my $answer = answer($pending);
    is(verdict_of($answer), '503 keys_unavailable', 'who is not called a stranger');
    ok($answer->{headers}{'retry-after'}, 'but told to try again');
    is($gateway->admin('GET', '/ready')->{status}, 200, 'the gateway stays ready');

    $issuer->trouble(undef);
    ok(eventually('the provider is asked again', sub { buy($gateway, $cy) eq '201 ok' }), 'and Cy gets in afterwards');
};

subtest 'a provider that publishes no key, or asks for time' => sub {
    $issuer->trouble('empty');
    my $early = Seckill::Gateway->start($node, $issuer->gateway_options, 'jwks-refresh-s' => 1, ready => 0);
    $early->wait_for_metric('key_fetch_failures_total', 1);
    is(verdict_of($early->admin('GET', '/ready')), '503 keys_unavailable', 'an empty set leaves the gateway not ready');

    $issuer->trouble('later');
    eventually('it is told to wait', sub { $early->log_text =~ /status 429/ });
    my $fetches = $early->metric('key_fetches_total');
    kill 'HUP', $early->pid;
    is(buy($early, $bo), '503 keys_unavailable', 'a buyer does not wait for it');
    sleep 3;
    is($early->metric('key_fetches_total'), $fetches, 'and neither the timer, a token nor SIGHUP cuts Retry-After short');
    $issuer->trouble(undef);
    $early->stop;
};

subtest 'keys from a server that is not trusted are not used' => sub {
    my $wary = Seckill::Gateway->start($node, $issuer->gateway_options, 'jwks-ca-file' => undef, ready => 0);
    is(buy($wary, $bo), '503 keys_unavailable', 'no token passes');
    like($wary->log_text, qr/cannot fetch --jwks-url.*certificate/, 'the log says why');
    is(verdict_of($wary->admin('GET', '/ready')), '503 keys_unavailable', 'and a gateway without keys is not ready');
};

is($node->sql('SELECT count(*) FROM seckill.orders'), $bought, 'the orders are those that were acknowledged');
done_testing;
