# Clients that are too many, too slow or too large are refused while the others are served.
use strict;
use warnings;

use Test::More;

use Seckill::Cluster;
use Seckill::Gateway qw(answer eventually jwt);
use Seckill::System qw(output_of);
use Socket           qw(SHUT_WR SOL_SOCKET SO_RCVBUF);

my $node = Seckill::Cluster->start_new('shop');
$node->sql(q{SELECT seckill_create_sale(1, 'Plenty', 1000, per_buyer => NULL)});
my $gateway = Seckill::Gateway->start($node, 'client-timeout-ms' => 1000, 'max-body-bytes' => 1000, 'cors-origins' => 'https://shop.example');
my $TIME    = "GET /v1/time HTTP/1.1\r\n\r\n";

sub problem {
    my ($socket) = @_;
    my $answer = answer($socket);
    return "$answer->{status} $answer->{json}{detail}";
}

sub still_sells {
    my ($through) = @_;
    return is($through->buy(1, 'ann')->{status}, 201, 'other buyers are served');
}

subtest 'sizes' => sub {
    my $post = "POST /v1/sales/1/orders HTTP/1.1\r\n";
    like(
        problem($gateway->send_raw("${post}Content-Length: 1000000000\r\n\r\n")),
        qr/\A413 .*1000 bytes.*--max-body-bytes/,
        'a large body is refused before it is sent'
    );
    like(problem($gateway->send_raw("${post}Transfer-Encoding: chunked\r\n\r\nffff\r\n" . 'x' x 2000)),
        qr/\A413/, 'also in chunks');
    like(
        problem($gateway->send_raw("${post}Content-Length: many\r\n\r\n")),
        qr/\A400 .*Content-Length/,
        'and so is a length that is no number'
    );
    like(problem($gateway->send_raw("${post}X: " . 'x' x 33_000 . "\r\n\r\n")), qr/\A431/, 'large headers are refused');
    like(problem($gateway->send_raw("${post}X: " . 'x' x 50_000)), qr/\A(?:431|408)/, 'without waiting for their end');
    still_sells($gateway);

    my $headers = answer($gateway->send_raw("${post}Origin: https://shop.example\r\nContent-Length: 2000\r\n\r\n"))->{headers};
    is($headers->{'access-control-allow-origin'}, 'https://shop.example', "the shop's page may read a 413");
    like($_->{date}, qr/ GMT\z/, 'an answer has a date') for $headers, answer($gateway->send_raw($TIME))->{headers};
};

subtest 'a request whose end a proxy could see elsewhere' => sub {
    plan skip_all => 'versions of libh2o after 2.2, which calls itself 0.13, drop the head before they read a body'
      if output_of(qw(pkg-config --modversion libh2o-evloop)) !~ /\A0[.]13[.]/;
    my $post = "POST /v1/sales/1/orders HTTP/1.1\r\nAuthorization: Bearer " . jwt('twofold') . "\r\n";
    for my $framing ("Content-Length: 0\r\nContent-Length: 27\r\n\r\n",
        "Content-Length: 32\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n")
    {
        my $socket = $gateway->send_raw("$post$framing$TIME");
        like(problem($socket), qr/\A400 .*Content-Length/, 'is refused');
        is(answer($socket)->{status}, 0, 'and what follows it is not taken for another');
    }
    is($node->sql(q{SELECT count(*) FROM seckill.orders WHERE buyer_id = 'twofold'}), 0, 'nothing is bought');
};

subtest 'unusual HTTP' => sub {
    my $post = "POST /v1/sales/1/orders HTTP/1.1\r\nAuthorization: Bearer " . jwt('bob') . "\r\n";
    for my $case (
        [ 201, 'a chunked body', qq(${post}Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n1\r\n}\r\n0\r\n\r\n) ],
        [ 201, 'no length',      "$post\r\n" ],
        [
            201, 'a head that takes several reads',
            "${post}Cookie: " . 'x' x 20_000 . "\r\nContent-Length: 2\r\n\r\n{}"
        ],
        [ 200, 'HTTP/1.0',            "GET /v1/time HTTP/1.0\r\n\r\n" ],
        [ 200, 'bare line feeds',     "GET /v1/time HTTP/1.1\nHost: [\n\n" ],
        [ 400, 'a broken chunk',      "${post}Transfer-Encoding: chunked\r\n\r\nzz\r\n" ],
        [ 400, 'an unknown coding',   "${post}Transfer-Encoding: gzip\r\n\r\n" ],
        [ 400, 'hundreds of headers', $post . "X: x\r\n" x 200 . "\r\n" ],
        [ 400, 'TLS',                 "\x16\x03\x01\x02\x00\x01\r\n\r\n" ],
        [ 417, 'an odd expectation',  "${post}Expect: luck\r\nContent-Length: 2\r\n\r\n" ],
        [ 404, 'a path that is none', "OPTIONS * HTTP/1.1\r\n\r\n" ],
      )
    {
        is(answer($gateway->send_raw($case->[2]))->{status}, $case->[0], $case->[1]);
    }
    my $folded = $gateway->send_raw("${post}X: a\r\n b\r\nContent-Length: 0\r\n\r\n");
    like(answer($folded)->{status}, qr/\A(?:201|400)\z/, 'a folded header is answered');

    my $polite = $gateway->send_raw("${post}Expect: 100-continue\r\nContent-Length: 2\r\n\r\n");
    is(answer($polite)->{status}, 100, 'a client that asks first');
    print {$polite} '{}';
    shutdown $polite, SHUT_WR;
    is(answer($polite)->{status}, 201, 'and closes its half afterwards is served');
};

subtest 'slow writers' => sub {
    my $idle = $gateway->send_raw(q{});
    my @slow = map { $gateway->send_raw($_) } 'GET /v1/ti',
      "POST /v1/sales/1/orders HTTP/1.1\r\nContent-Length: 9\r\n\r\n{";
    still_sells($gateway);
    like(problem($_), qr/\A408 .*--client-timeout-ms/, 'half a request times out') for @slow;
    print {$idle} $TIME;
    is(answer($idle)->{status}, 200, 'an idle connection has longer');
};

subtest 'a slow reader' => sub {
    my $cut    = $gateway->metric('connections_refused_total');
    my $socket = $gateway->send_raw(q{});
    $socket->setsockopt(SOL_SOCKET, SO_RCVBUF, 4096);
    print {$socket} "GET /v1/openapi.json HTTP/1.1\r\n\r\n" x 1000;
    still_sells($gateway);
    $gateway->wait_for_metric('connections_refused_total', $cut + 1);
    ok(eventually('it is closed', sub { $gateway->metric('connections') == 0 }), 'is cut off');
};

subtest 'HTTP/2 is off' => sub {
    is(answer($gateway->send_raw("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"))->{status}, 400, 'by prior knowledge');
    my $upgrade =
      "GET /v1/time HTTP/1.1\r\nConnection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABkAAQAAP__\r\n\r\n";
    is(answer($gateway->send_raw($upgrade))->{status}, 200, 'and by upgrade');
};

subtest 'too many connections for the limit on open files' => sub {
    my $small   = Seckill::Gateway->start($node, wrapper => [qw(prlimit --nofile=160)]);
    my ($limit) = $small->log_text =~ /lowering --max-connections to (\d+)/;
    my @open    = map { $small->send_raw(q{}) } 1 .. $limit;
    $small->wait_for_metric('connections', $limit);
    my $refused = answer($small->open_socket);
    is($refused->{status}, $ENV{GATEWAY_TLS} ? 0 : 503, 'the next is refused, with the reason if that takes no handshake');
    like($small->log_text, qr/refusing connections.*--max-connections/, 'which the log gives too');
    print { $open[0] } $TIME;
    is(answer($open[0])->{status}, 200, 'those inside are served');
    @open = ();
    eventually('they have left', sub { $small->metric('connections') == 0 });
    still_sells($small);
    $small->stop;
};

subtest 'no descriptor is left at all' => sub {
    my $inside = $gateway->send_raw($TIME);
    answer($inside);
    system('prlimit', '--pid', $gateway->pid, '--nofile=3:') == 0 or BAIL_OUT('prlimit failed');
    my $outside = $gateway->open_socket;
    eventually('the gateway says so', sub { $gateway->log_text =~ /cannot accept connections/ });
    print {$inside} Seckill::Gateway::format_request('POST', '/v1/sales/1/orders', buyer => 'ann');
    is(answer($inside)->{status}, 201, 'an open connection still buys');
    system('prlimit', '--pid', $gateway->pid, '--nofile=1000:') == 0 or BAIL_OUT('prlimit failed');
    $gateway->{certificate}->shake_hands($outside) if $ENV{GATEWAY_TLS};
    print {$outside} $TIME;
    is(answer($outside)->{status}, 200, 'and the waiting one is accepted afterwards');
};

done_testing;
