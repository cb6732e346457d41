# Keys in files, and the tokens that jose (from node_modules) signs with them.
use strict;
use warnings;

use Digest::SHA qw(hmac_sha256);
use IO::Select;
use JSON::PP;
use MIME::Base64 qw(encode_base64url);
use Seckill::Cluster;
use Seckill::Gateway qw(answer eventually jwt);
use Seckill::Issuer;
use Seckill::System qw(output_of read_file write_file);
use Test::More;

my $node      = Seckill::Cluster->start_new('shop');
my $issuer    = Seckill::Issuer->start;
my $directory = PostgreSQL::Test::Utils::tempdir;
my @public    = qw(RS256 ES256 EdDSA);
my %key       = map { $_ => $issuer->make_key($_, $_) } @public, 'HS256';
$key{spare} = $issuer->make_key('spare', 'ES256');
$node->sql(q{SELECT seckill_create_sale(1, 'Plenty', 100000, per_buyer => NULL)});

my @provider = ('jwt-issuer' => $issuer->{url}, 'jwt-audience' => 'sale');

sub jwks { my @jwks = @_; return encode_json({ keys => \@jwks }) }

sub certificate {
    my ($kid) = @_;
    write_file("$directory/private", $key{$kid}{private});
    return output_of(qw(openssl req -x509 -subj /CN=shop -key), "$directory/private") . "\n";
}

# The buyer, or why there is none.
sub who {
    my ($gateway, $token) = @_;
    my $json = $gateway->request('GET', '/v1/sessions', headers => { Authorization => "Bearer $token" })->{json};
    return $json->{buyer_id} // $json->{detail};
}

sub reload {
    my ($gateway, $file, $content) = @_;
    my $seen = length $gateway->log_text;
    write_file("$directory/$file", $content);
    kill 'HUP', $gateway->pid;
    eventually('it has read them', sub { substr($gateway->log_text, $seen) =~ /keys again|keys as they were/ });
    return substr $gateway->log_text, $seen;
}

write_file("$directory/keys", jwks(map { $_->{jwk} } values %key));
my $gateway =
  Seckill::Gateway->start($node, 'jwt-keys-file' => "$directory/keys", @provider, threads => 2);

subtest 'a JWKS' => sub {
    is(who($gateway, $issuer->token($_)), 'ann', "the $_ key") for sort keys %key;
    is(who($gateway, $issuer->token('spare', header => {})), 'ann', 'a token without a kid tries each');
    like(who($gateway, $issuer->token('spare', header => { kid => $_ })), qr/not signed/, "not under the kid $_")
      for qw(ES256 RS256 nobody);

    my $message = join q{.}, map { encode_base64url(encode_json($_)) } { alg => 'HS256', kid => 'RS256' },
      { sub => 'ann', aud => 'sale', exp => time + 3600 };
    like(
        who($gateway, "$message." . encode_base64url(hmac_sha256($message, $key{RS256}{pem}))),
        qr/not signed/,
        'a public key is never a secret'
    );
};

subtest 'tokens as providers make them' => sub {
    my $large = $issuer->token('RS256', groups => [ map { "group number $_" } 1 .. 620 ]);
    cmp_ok(length $large, '>', 15_000, 'one with many groups');
    is(who($gateway, $large), 'ann', 'is taken');
    like(who($gateway, $issuer->token('RS256', note => 'x' x 12_300)), qr/longer than 16384/, 'up to a limit');
    is(who($gateway, $issuer->token('ES256', raw => '"org":[123456789012345678901234567890,-1e300]')),
        'ann', 'numbers may be huge');
    like(who($gateway, $issuer->token('ES256', aud => 'blog')), qr/--jwt-audience/, 'another audience is refused');
};

subtest 'a signature is checked once' => sub {
    my $token  = $issuer->token('ES256', sub => 'bo');
    my $before = $gateway->metric('signatures_total');
    my $asked  = $gateway->metric('queries_total');
    is(who($gateway, $token),             'bo',   'a page shows the token before the opening');
    is($gateway->metric('queries_total'), $asked, 'at no cost to the database');
    is($gateway->buy(1, undef, headers => { Cookie => "seckill_session=$token" })->{status}, 201, "purchase $_")
      for 1 .. 8;
    is($gateway->metric('signatures_total') - $before, 1, 'whichever thread serves them');

    reload($gateway, 'keys', jwks(map { $key{$_}{jwk} } qw(spare ES256)));
    is(who($gateway, $token),                          'bo', 'a change of other keys');
    is($gateway->metric('signatures_total') - $before, 1,    'costs no second check');
    reload($gateway, 'keys', jwks({ %{ $key{spare}{jwk} }, kid => 'ES256' }));
    like(who($gateway, $token), qr/not signed/, 'but it goes with its key, even if the id stays');
};

subtest "a provider's long HS256 token is remembered only while its secret is in force" => sub {
    my $token = $issuer->token('HS256', sub => 'di', metadata => { roles => [ ('buyer') x 40 ] });
    reload($gateway, 'keys', jwks($key{HS256}{jwk}));
    is(who($gateway, $token), 'di', "call $_") for 1 .. 2;
    like(who($gateway, $token =~ s/(.)(.{9})\z/($1 eq 'A' ? 'B' : 'A') . $2/er), qr/not signed/, 'an altered one is not');
    reload($gateway, 'keys', jwks({ %{ $key{HS256}{jwk} }, k => encode_base64url('another secret, under the same id') }));
    like(who($gateway, $token), qr/not signed/, 'and it goes with the secret');
};

subtest 'SIGHUP reads any format' => sub {
    reload($gateway, 'keys', "# ours\r\n$key{EdDSA}{pem}" . certificate('RS256') . $key{ES256}{pem} =~ s/\n/\r\n/gr);
    is(who($gateway, $issuer->token($_)), 'ann', "$_ among PEM keys and certificates") for @public;

    reload($gateway, 'keys', "\xEF\xBB\xBF\n" . encode_json({ map { $_ => certificate($_) } qw(RS256 spare) }));
    is(who($gateway, $issuer->token('RS256')), 'ann', 'certificates by their ids');
    like(who($gateway, $issuer->token('ES256')), qr/not signed/, 'in place of the keys before');

    like(reload($gateway, 'keys', $_), qr/as they were/, 'a bad file is logged')
      for q{}, '{"keys": [', '{"keys": [{}]}', $key{ES256}{private};
    is(who($gateway, $issuer->token('RS256', sub => 'cy')), 'cy', 'and changes nothing');

    like(
        reload(
            $gateway, 'keys',
            jwks({ %{ $key{RS256}{jwk} }, use => 'enc' }, { %{ $key{spare}{jwk} }, alg => 'ECDH-ES' }, $key{ES256}{jwk})
        ),
        qr/skipping 2/,
        'keys for encryption are skipped'
    );
    like(who($gateway, $issuer->token($_)), qr/not signed/, "so $_ signs nothing") for qw(RS256 spare);
};

subtest 'audiences' => sub {
    write_file("$directory/public", $key{RS256}{pem} . $key{ES256}{pem});
    my $plain = Seckill::Gateway->start($node, 'jwt-public-key-file' => "$directory/public");
    is(who($plain, $issuer->token($_, aud => undef)), 'ann', "a token with none passes the file's $_ key") for qw(RS256 ES256);
    like(who($plain, $issuer->token('ES256', aud => $_)), qr/--jwt-audience must be set/, 'one for another service does not')
      for 'blog', ['blog'];
    $plain->stop;

    my $clerk = Seckill::Gateway->start($node, 'jwt-keys-file' => "$directory/public", 'jwt-issuer' => $issuer->{url});
    is(who($clerk, $issuer->token('RS256', aud => undef, azp => 'https://shop.example')), 'ann', 'a key set needs only an issuer');
    like(who($clerk, $issuer->token('RS256', aud => undef, iss => 'another tenant')), qr/--jwt-issuer/, 'which is checked');
    $clerk->stop;
};

subtest 'two secrets overlap' => sub {
    write_file("$directory/$_", Seckill::Gateway::JWT_SECRET) for qw(secret previous);
    my $shop = Seckill::Gateway->start(
        $node,
        'jwt-secret-file'          => "$directory/secret",
        'jwt-previous-secret-file' => "$directory/previous"
    );
    my $old     = jwt('ann');
    my $message = $old =~ s/[.][^.]*\z//r;
    my $new     = "$message." . encode_base64url(hmac_sha256($message, 'n' x 32));
    like(who($shop, $new), qr/not signed/, 'a new secret is unknown');
    reload($shop, 'secret', 'n' x 32);
    is(who($shop, $_), 'ann', 'then both work') for $old, $new;
    reload($shop, 'previous', 'n' x 32);
    like(who($shop, $old), qr/not signed/, 'until the old one is withdrawn');
    $shop->stop;
};

subtest 'the claims that a shop asks for' => sub {
    write_file("$directory/keys", jwks($key{ES256}{jwk}));
    my $picky = Seckill::Gateway->start(
        $node,
        'jwt-keys-file'   => "$directory/keys",
        @provider,
        'jwt-require'     => 'is_anonymous=false, realm_access.roles = buyer',
        'jwt-buyer-claim' => 'https://shop.example/customer'
    );
    my %good = (is_anonymous => JSON::PP::false, realm_access => { roles => [qw(user buyer)] });
    my $raw  = '"https://shop.example/customer":108123456789012345678';
    is(who($picky, $issuer->token('ES256', %good, raw => $raw)), '108123456789012345678', 'name the buyer exactly');
    like(who($picky, $issuer->token('ES256', %good)), qr/--jwt-buyer-claim/, '"sub" does not stand in');
    like(who($picky, $issuer->token('ES256', %good, raw => $raw, @{$_})), qr/--jwt-require/, "a wrong $_->[0]")
      for [ is_anonymous => JSON::PP::true ], [ realm_access => { roles => ['user'] } ];
    $picky->stop;
};

# The processor time of the gateway's thread of that name.
sub time_on {
    my ($at, $name) = @_;
    my ($thread) = grep { read_file("$_/comm") eq "$name\n" } glob '/proc/' . $at->pid . '/task/*';
    my @fields   = split q{ }, read_file("$thread/stat");
    return $fields[13] + $fields[14];
}

subtest 'new signatures hold up nobody else' => sub {

    # Each of these keys takes hundreds of times longer than a real one, and each token tries all.
    my $slow = { kty => 'RSA', n => encode_base64url("\xFF" x 384), e => encode_base64url("\x7F" x 384) };
    my $known = $issuer->token('ES256');
    write_file("$directory/keys", jwks(($slow) x 60, $key{ES256}{jwk}, $key{HS256}{jwk}));
    my $busy = Seckill::Gateway->start($node, 'jwt-keys-file' => "$directory/keys", @provider);
    is(who($busy, $known), 'ann', 'Ann has been seen');

    my $token   = join q{.}, map { encode_base64url($_) } '{"alg":"RS256"}', '{}', "\x01" x 384;
    my @pending = map { $busy->begin_buy(1, undef, headers => { Authorization => "Bearer $token" }) } 1 .. 200;
    $busy->wait_for_metric('signatures_total', 2);
    is($busy->buy(1, undef, headers => { Authorization => "Bearer $_" })->{status}, 201, 'she buys')
      for $known, $issuer->token('HS256');
    cmp_ok(scalar(() = IO::Select->new(@pending)->can_read(0)), '<', 200, 'while those before her still wait');
    answer($pending[$_]) for 0 .. 4;
    cmp_ok(time_on($busy, 'signatures'), '>', time_on($busy, 'buyers'), 'on another thread than hers');
    $busy->stop('KILL');
};

subtest "an address's bad signatures hold up no new token" => sub {
    my $limited = Seckill::Gateway->start($node, 'jwt-keys-file' => "$directory/keys", @provider, 'rate-limit' => 1,
        'trusted-proxies' => '127.0.0.1');
    my $from    = sub { $limited->begin_buy(1, undef, headers => { Authorization => "Bearer $_[1]", 'X-Forwarded-For' => $_[0] }) };
    my $token   = join q{.}, map { encode_base64url($_) } '{"alg":"RS256"}', '{}', "\x01" x 384;
    my @fresh   = map { $issuer->token('ES256', sub => $_) } qw(neighbour stranger);
    my $spend   = sub { eventually('its allowance is spent', sub { answer($from->('192.0.2.1', 'junk'))->{status} == 429 }) };
    $spend->();
    is(answer($from->('192.0.2.1', $fresh[0]))->{status}, 201, 'an honest buyer at that address gets in');

    $spend->();
    my @pending = map { $from->('192.0.2.1', $token) } 1 .. 100;
    is(answer($from->('192.0.2.2', $fresh[1]))->{status}, 201, 'and one from elsewhere');
    cmp_ok(scalar(() = IO::Select->new(@pending)->can_read(0)), '<', 100, 'does not queue behind its flood');
    $limited->stop('KILL');
};

done_testing;
