# Nothing left to sell, which is what nearly every buyer finds.
package Bench::Group::Refusals;

use strict;
use warnings;

use File::Temp qw(tempdir);
use HTTP::Tiny;

use Bench::Group  qw(claim peer seckill variant);
use Bench::Load   qw(load_command);
use Bench::Method qw(many_rounds method scaled);
use Bench::Peers  qw(redis_peer);
use Bench::Postgres;
use Bench::Results qw(rate ratio);
use Bench::Seckill qw(admin_url buy_in_batches buy_over_http buy_singly http_load sold_out_sale start_gateway);
use Seckill::Child;
use Seckill::System qw(output_of write_file);

my %REFUSED     = (expect => ['sold_out']);
my $SIGNED_JWTS = scaled(10_000);

sub refuse {
    my ($buy, $cluster) = @_;
    return sub { $buy->(sold_out_sale(Bench::Postgres->named($cluster)), %REFUSED) };
}

# Five more units keep lapsing and selling again. The worker alone would return them about once a
# second, so a client sweeps 20 times a second as well. The warm-up lasts until each of the 64
# sessions has read the tables once, which in a sale that stays sold out they never do.
sub refuse_while_holds_lapse {
    my $postgres = sold_out_sale(Bench::Postgres->named('local'));
    $postgres->sql(q{SELECT seckill_alter_sale(1, hold => '10 ms')}, 'SELECT seckill_restock(1, 5)');
    my $sweeper = Seckill::Child->start(
        [ load_command('sql', database => $postgres->conninfo, sql => 'SELECT seckill_expire($1)', connections => 1, rate => 20) ]);
    my $table = buy_singly($postgres, expect => [qw(ok sold_out)], 'warm-up' => 6 * method()->{warm_up_s});
    $sweeper->finish;
    return $table;
}

sub lapsing_over_steady {
    my ($round) = @_;
    return rate($round->{'single-lapsing'}, 'sold_out') / rate($round->{single}, 'sold_out');
}

sub sign_jwts {
    my ($algorithm) = @_;
    my $directory = tempdir();
    write_file("$directory/jwts", output_of('node', 'bench/node/tokens.js', $algorithm, $SIGNED_JWTS, "$directory/key"));
    return $directory;
}

# Each token is shown once before the clock starts, and no signature may be checked after that.
sub refuse_known_tokens {
    my ($algorithm) = @_;
    my $directory;
    return sub {
        $directory //= sign_jwts($algorithm);
        my $postgres = sold_out_sale(Bench::Postgres->named('local'));
        my $gateway  = do {
            delete local $ENV{SECKILL_JWT_SECRET};
            start_gateway($postgres, '--jwt-public-key-file', "$directory/key");
        };
        my %load = (http_load($gateway), jwts => "$directory/jwts", servers => [ $gateway->pid ], %REFUSED);
        $postgres->send_buyers('http', %load, requests => $SIGNED_JWTS, seconds => 0);
        my $table = $postgres->send_buyers('http', %load);

        my $metrics = HTTP::Tiny->new(no_proxy => '127.0.0.1')->get(admin_url($gateway) . '/metrics')->{content};
        my ($signatures) = $metrics =~ /^seckill_gateway_signatures_total (\d+)/m;
        die "$signatures signatures were checked for $SIGNED_JWTS tokens\n" if $signatures > 1.1 * $SIGNED_JWTS;
        $postgres->audit;
        return $table;
    };
}

sub groups {
    return {
        name      => 'refusals',
        title     => 'Refusals',
        many_rounds(),
        workloads => [
            variant('batch', 'Batches of 128, 2 clients', refuse(\&buy_in_batches, 'local')),

            variant('http-release', 'HTTP, last release', refuse(\&buy_over_http, 'release')),
            seckill('http', 'HTTP, 256 connections', refuse(\&buy_over_http, 'local')),
            variant('es256', 'HTTP, ES256 tokens seen before', refuse_known_tokens('ES256')),

            variant('single-release', 'Single calls, last release', refuse(\&buy_singly, 'release')),
            seckill('single', 'Single calls, 64 clients', refuse(\&buy_singly, 'local')),
            variant('single-lapsing', 'Single calls, holds lapsing 20 times a second', \&refuse_while_holds_lapse),
            peer('redis', 'Redis, 64 clients', 'single', sub { redis_peer(stock => 0, %REFUSED) }),
        ],
        claims => [
            claim('HTTP refusals, ES256 tokens seen before / HS256', ratio('es256', 'http'),
                at_least => 0.8, aim => 1, headline => 1),
            claim('Refused single calls, while holds lapse / while none do', \&lapsing_over_steady,
                at_least => 0.8, aim => 0.95),

            claim('HTTP refusals / last release',        ratio('http',   'http-release'),   at_least => 0.95),
            claim('Refused single calls / last release', ratio('single', 'single-release'), at_least => 0.95),
        ],
    };
}

1;
