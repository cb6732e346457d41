# Who may buy: keys, claims, cookies, and pages of other sites.
use strict;
use warnings;

use Test::More;

use IPC::Run qw(run);
use JSON::PP;
use MIME::Base64            qw(encode_base64url);
use PostgreSQL::Test::Utils qw(append_to_file slurp_file);
use Digest::SHA             qw(hmac_sha256);
use Seckill::Cluster;
use Seckill::Gateway qw(eventually jwt);

my $node      = Seckill::Cluster->start_new('shop');
my $directory = PostgreSQL::Test::Utils::tempdir;
$node->sql(q{SELECT seckill_create_sale(1, 'Plenty', 100000, per_buyer => NULL)});

sub buy_with {
    my ($gateway, %headers) = @_;
    return $gateway->request('POST', '/v1/sales/1/orders', headers => \%headers);
}

# "ok", or why the token was refused.
sub verdict {
    my ($gateway, $token) = @_;
    my $answer = buy_with($gateway, Authorization => "Bearer $token");
    return $answer->{status} == 401 ? $answer->{json}{detail} : $answer->{json}{result};
}

sub openssl {
    my ($input, @arguments) = @_;
    run([ 'openssl', @arguments ], \$input, \my $output, \my $errors) or BAIL_OUT("openssl @arguments failed");
    return $output;
}

# Signed by OpenSSL's own tool, which writes an ECDSA signature in DER.
sub signed {
    my ($algorithm, $key, $lifetime_s) = @_;
    my $message = join '.', map { encode_base64url(encode_json($_)) } { alg => $algorithm },
      { sub => 'ann', exp => time + ($lifetime_s // 3600) };
    my $signature =
      $algorithm eq 'HS256' ? hmac_sha256($message, $key) : openssl($message, qw(dgst -sha256 -sign), $key);
    $signature = join q{}, map { substr "\0" x 32 . $_, -32 } unpack 'x2 x C/a x C/a', $signature
      if $algorithm eq 'ES256';
    return "$message." . encode_base64url($signature);
}

append_to_file("$directory/secret", Seckill::Gateway::JWT_SECRET . "\r\n");
my $gateway = Seckill::Gateway->start(
    $node,
    'jwt-secret-file' => "$directory/secret",
    'cors-origins'    => 'https://shop.example, https://m.shop.example, https://Bücher.example:443'
);

subtest 'HS256' => sub {
    is(verdict($gateway, jwt('ann')), 'ok', 'the line end in the secret file is ignored');
    is(buy_with($gateway, Authorization => 'bearer  ' . jwt(42))->{status},
        201, 'case and spacing do not matter, and a buyer may be a number');
    is($node->sql(q{SELECT count(*) FROM seckill_result(1, '42')}), 1,        'which is the same buyer as in SQL');
    is(buy_with($gateway)->{headers}{'www-authenticate'},           'Bearer', 'a stranger is asked for a token');
    like(verdict($gateway, signed('HS256', 'x' x 32)), qr/not signed with/, 'another secret');
    like(verdict($gateway, jwt('ann', exp => 1)),      qr/expired/,         'an old token');
    like(verdict($gateway, jwt('ann', exp => undef)),  qr/"exp"/,           'an endless one');
    like(verdict($gateway, jwt("a\0b")),               qr/NUL/,             'a name that the database could not hold');
    like(verdict($gateway, jwt('ann', aud => 'blog')), qr/--jwt-audience/,  "another service's token");
    like(verdict($gateway, jwt('account:1')),          qr/reserved/,        "a built-in account's name");
};

subtest 'a long name' => sub {
    is(verdict($gateway, jwt('n' x 255)), 'ok', 'buys');
    is($node->sql(q{SELECT count(*) FROM seckill_result(1, 'sub-sha256:' || encode(sha256(repeat('n', 255)::bytea), 'hex'))}),
        1, 'under an id that SQL can work out');
};

subtest 'scopes' => sub {
    my $scoped = Seckill::Gateway->start($node, 'jwt-require' => 'scope=buy openid,name=Ann');
    is(verdict($scoped, jwt('ann', name => 'Ann', scope => $_)), 'ok', 'are words, in any order')
      for 'openid email buy', [qw(buy openid)];
    like(verdict($scoped, jwt('ann', name => 'Ann', scope => $_)), qr/--jwt-require/, 'each is needed whole')
      for 'openid', 'openid buyer', undef;
    like(verdict($scoped, jwt('ann', name => 'Not Ann', scope => 'buy openid')), qr/--jwt-require/, 'no other claim is split');
    $scoped->stop;
};

subtest 'public keys' => sub {
    my %kinds = (RS256 => [qw(RSA rsa_keygen_bits:2048)], ES256 => [qw(EC ec_paramgen_curve:P-256)]);
    for my $algorithm (sort keys %kinds) {
        my ($key, $other) = map { "$directory/$algorithm-$_.pem" } 1, 2;
        openssl(q{}, qw(genpkey -algorithm), $kinds{$algorithm}[0], '-pkeyopt', $kinds{$algorithm}[1], '-out', $_)
          for $key, $other;
        openssl(q{}, qw(pkey -pubout -in), $key, '-out', "$key.pub");
        my $keyed = Seckill::Gateway->start($node, 'jwt-public-key-file' => "$key.pub");
        is(verdict($keyed, signed($algorithm, $key)), 'ok', "$algorithm works");
        like(verdict($keyed, signed($algorithm, $other)), qr/$algorithm key/, 'but not under another key');
        like(
            verdict($keyed, signed('HS256', slurp_file("$key.pub"))),
            qr/$algorithm key/,
            'and the token cannot choose the algorithm'
        );
        my $brief = eventually('a brief token is used in time',
            sub { my $token = signed($algorithm, $key, 2); verdict($keyed, $token) eq 'ok' && $token });
        ok(eventually('it expires', sub { verdict($keyed, $brief) =~ /expired/ }), 'a remembered token still expires');
        $keyed->stop;
    }
};

subtest 'issuer and audience' => sub {
    my $picky = Seckill::Gateway->start($node, 'jwt-issuer' => 'shop', 'jwt-audience' => 'sale');
    is(verdict($picky, jwt('ann', iss => 'shop', aud => $_)), 'ok', 'both match') for 'sale', [qw(blog sale)];
    like(verdict($picky, jwt('ann', aud => 'sale')), qr/--jwt-issuer/, 'no issuer');
    like(verdict($picky, jwt('ann', iss => 'shop', aud => 'blog')), qr/--jwt-audience/, 'another audience');
    $picky->stop;
};

subtest 'a cookie counts only from our own pages' => sub {
    my @cookie = (Cookie => 'theme=dark; seckill_session=' . jwt('ann'));
    my $status = sub { buy_with($gateway, @cookie, @_)->{status} };
    is($status->(), 201, 'a script');
    is($status->('Sec-Fetch-Site' => 'same-origin'), 201, 'the storefront');
    is($status->(Origin           => $gateway->url), 201, 'the storefront in an older browser');
    is($status->('Sec-Fetch-Site' => 'same-site', Origin => 'https://shop.example'), 201, 'a listed origin');
    is($status->('Sec-Fetch-Site' => $_), 403, "a $_ page")    for qw(cross-site same-site);
    is($status->(Origin           => $_), 403, "a page at $_") for qw(null https://shop.example.test);
    is(buy_with($gateway, Authorization => 'Bearer ' . jwt('ann'), Origin => 'null')->{status},
        201, 'a bearer token needs no such care');
    is(buy_with($gateway, Cookie => 'seckill_session=junk')->{status}, 401, 'junk is nobody');
};

subtest 'a stale cookie does not hide a good one' => sub {
    my $who = sub {
        my $json = $gateway->request('GET', '/v1/sessions', headers => { Cookie => $_[0] })->{json};
        return $json->{buyer_id} // $json->{reason};
    };
    my ($old, $good) = map { "seckill_session=$_" } jwt('bo', exp => 1), jwt('ann');
    is($who->("$old; $good"),                                    'ann',     'an expired one');
    is($who->([ 'seckill_session=; seckill_session=x', $good ]), 'ann',     'an empty one and junk, in another header');
    is($who->("seckill_session=x; $old"),                        'ended',   'with no good one, the session has ended');
    is($who->('seckill_session=x'),                              'invalid', 'which is told from junk');
    is($who->('theme=dark'),                                     'missing', 'and from none');
};

subtest 'CORS' => sub {
    my $ask       = sub { $gateway->request($_[0], '/v1/sales/1/orders', headers => { Origin => $_[1] }) };
    my $preflight = $ask->('OPTIONS', 'https://m.shop.example');
    is($preflight->{status}, 204, 'a listed origin passes the preflight');
    like($preflight->{headers}{'access-control-allow-headers'}, qr/Idempotency-Key/, 'with the headers of a purchase');
    is($ask->('POST', 'https://shop.example')->{headers}{'access-control-allow-origin'},
        'https://shop.example', 'and may read even a refusal');
    is($ask->('OPTIONS', 'https://xn--bcher-kva.example')->{status}, 204, 'as browsers spell it');
    my $other = $ask->('OPTIONS', 'https://other.example')->{headers};
    is($other->{'access-control-allow-origin'}, undef,    'another may not');
    is($other->{vary},                          'Origin', 'and caches are told so');
};

done_testing;
