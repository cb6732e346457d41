# Buyers register, sign in and out and change their password, at a shop with two gateways.
use strict;
use warnings;
use utf8;

use Digest::SHA qw(sha256_hex);
use Encode      qw(encode_utf8);
use Seckill::Cluster;
use Seckill::Gateway;
use Test::More;
use Time::HiRes qw(sleep);

my $node = Seckill::Cluster->start_new('shop');
my ( $east, $west ) =
  map { Seckill::Gateway->start( $node, accounts => 1, threads => 2, 'calling-code' => 86 ) } 1 .. 2;
$node->sql(q{SELECT seckill_create_sale(1, 'Kettle', 1000, per_buyer => NULL)});

sub enter {
    my ( $gateway, $path, $login, $password, %headers ) = @_;
    my $answer = $gateway->request(
        'POST', $path,
        json    => { login => $login, password => $password },
        headers => \%headers
    );
    ( $answer->{cookie} ) = ( $answer->{headers}{'set-cookie'} // q{} ) =~ /^([^;]+)/;
    return $answer;
}

sub register { my ( $gateway, @rest ) = @_; return enter( $gateway, '/v1/accounts', @rest ) }
sub sign_in  { my ( $gateway, @rest ) = @_; return enter( $gateway, '/v1/sessions', @rest ) }

sub as {
    my ( $cookie, $gateway, $method, $path, %options ) = @_;
    return $gateway->request( $method, $path, %options,
        headers => { cookie => $cookie, %{ $options{headers} // {} } } );
}

sub who {
    my ( $cookie, $gateway ) = @_;
    my $answer = as( $cookie, $gateway, 'GET', '/v1/sessions' );
    return $answer->{json}{buyer_id} // $answer->{status};
}

sub refusal { my ($answer) = @_; return "$answer->{status} " . ( $answer->{json}{code} // 'no code' ) }

# The cache's age limit is a matter of the gateway's clock, not of its speed.
sub outwait_the_cache { return sleep 2.1 }

my $ann = register( $east, ' Ann@Example.com ', 'correct horse' );

subtest 'Ann registers on one gateway and buys on the other' => sub {
    is( $ann->{status}, 201, 'she has an account' );
    is_deeply( $ann->{json}, { buyer_id => 'account:1', login => 'ann@example.com' }, 'under one spelling' );
    like(
        $ann->{headers}{'set-cookie'},
        qr{^seckill_session=[0-9a-f]{64}; Path=/; Max-Age=604800; HttpOnly; SameSite=Lax$},
        'her cookie is hidden from scripts and from other sites'
    );
    is( $ann->{headers}{'cache-control'}, 'no-store', 'and from caches' );
    is_deeply( as( $ann->{cookie}, $west, 'GET', '/v1/sessions' )->{json}, $ann->{json}, 'the other knows her' );
    is( as( $ann->{cookie}, $west, 'POST', '/v1/sales/1/orders' )->{status}, 201, 'and sells to her' );
    is( $node->sql('SELECT seckill_account_login(buyer_id) FROM seckill.orders'),
        'ann@example.com', 'the shop can reach her' );

    my ($token) = $ann->{cookie} =~ /=(.*)/;
    is( $node->sql(q{SELECT encode(token_hash, 'hex') FROM seckill.sessions}),
        sha256_hex($token), 'the database has only a hash of her session' );
    like( $node->sql('SELECT password_hash FROM seckill.accounts'), qr/^\$argon2id\$/, 'and of her password' );
};

subtest 'another spelling makes no second account' => sub {
    is( refusal( register( $west, 'ＡＮＮ＠example。com', 'other horse' ) ), '409 login_taken', 'of an address' );
    my $bo = register( $east, '138 0013 8000', 'battery staple' );
    is( refusal( register( $west, '+86 138-0013-8000', 'other horse' ) ), '409 login_taken', 'or a number' );
    is(
        sign_in( $west, '００８６ １３８００１３８０００', 'battery staple' )->{json}{buyer_id},
        $bo->{json}{buyer_id},
        'and any of them signs in'
    );
    is( sign_in( $west, $bo->{json}{login}, 'battery staple' )->{status}, 201, 'as does the one he is shown' );
};

subtest 'a trunk prefix or a domain in ASCII makes none either' => sub {
    for my $pair ( [ '+44 7700 900123', '+44 0 7700 900123' ], [ 'ann@xn--bcher-kva.example', 'ann@bücher.example' ] ) {
        my $first = register( $east, $pair->[0], 'correct horse' );
        is( refusal( register( $east, $pair->[1], 'other horse' ) ), '409 login_taken', 'no second account' );
        is_deeply( sign_in( $east, $pair->[1], 'correct horse' )->{json}, $first->{json}, 'and one way in' );
    }
    is( register( $east, $_, 'correct horse' )->{json}{login}, $_, 'an address is kept as it is' )
      for 'bob@strasse.example', 'bob@straße.example';
};

subtest 'a calling code that is set later locks nobody out' => sub {
    my $before = Seckill::Gateway->start( $node, accounts => 'true' );
    for my $typed ( '0139 0000 0001', '+86 139 0000 0002' ) {
        my $first = register( $before, $typed, 'correct horse' )->{json};
        is_deeply( sign_in( $east, $typed, 'correct horse' )->{json}, $first, "$typed signs in" );
    }
    $before->stop;
};

subtest 'SQL folds a login as the gateway does' => sub {
    for my $typed ( "JO\x{308}RG\@Bücher.de", 'ΝΙΚΟΣ@ＥＸＡＭＰＬＥ.gr', "Юля\x{200E}\@ПОЧТА.рф", "\x{202A}+86 139–0013 8000\x{202C}" ) {
        my $buyer = register( $east, $typed, 'correct horse' )->{json}{buyer_id};
        is( $node->sql( encode_utf8("SELECT seckill_account_buyer('$typed')") ), $buyer, $buyer );
    }
};

subtest 'accounts of 0.1.0 sign in as they were typed' => sub {
    my %stored = (
        '+44 7700 900456'          => '+447700900456',
        '+44 0 7700 900456'        => '+4407700900456',
        '+44 0 7700 900789'        => '+4407700900789',
        'cy@bücher.example'        => 'cy@bücher.example',
        'cy@xn--bcher-kva.example' => 'cy@xn--bcher-kva.example',
        'di@xn--bcher-kva.example' => 'di@xn--bcher-kva.example',
        'ed@Straße.example'        => 'ed@strasse.example',
        'ed@-ü.example'            => 'ed@-ü.example',
        'fay@xn--fiqs8s.xn--p1ai'  => 'fay@xn--fiqs8s.xn--p1ai',
        '+7 8 812 555 01 00'       => '+788125550100',
        '+44 0000 1'               => '+4400001',
    );

    # With the columns of that version's dump.
    my $restore = sub {
        my ($login) = @_;
        $node->sql( encode_utf8(<<~"SQL") );
            INSERT INTO seckill.accounts (buyer_id, login, password_hash, created_at)
            SELECT 'account:' || nextval('seckill.account_ids'), '$login', password_hash, now()
            FROM seckill.accounts WHERE buyer_id = 'account:1'
            SQL
    };
    $restore->($_) for values %stored, '+39669880000';
    my $rome = Seckill::Gateway->start( $node, accounts => 'true', 'calling-code' => 39 );
    is( sign_in( $rome, '06 6988 0000', 'correct horse' )->{json}{login}, '+39669880000', 'a zero that was dropped' );
    $rome->stop;
    is( sign_in( $east, $_, 'correct horse' )->{json}{login}, $stored{$_}, 'each reaches its own' )
      for sort keys %stored;
    is( refusal( register( $east, $_, 'other horse' ) ), '409 login_taken', 'and none gets another' )
      for '+44 7700 900789', 'di@bücher.example', 'ed@straße.example', 'fay@中国.рф';
    is( sign_in( $east, '+44 7700 900789', 'correct horse' )->{json}{login},
        '+4407700900789', 'the right spelling finds an only account' );

    my $twin = sign_in( $east, '+44 0 7700 900456', 'correct horse' )->{cookie};
    as( $twin, $east, 'PUT', '/v1/accounts/password',
        json => { password => 'correct horse', new_password => 'other horse' } );
    is( sign_in( $east, '+44 0 7700 900456', 'other horse' )->{status},   201, 'one of two changes its password' );
    is( sign_in( $east, '+44 7700 900456',   'correct horse' )->{status}, 201, 'and the other keeps its own' );
};

subtest 'a form that is wrong says how' => sub {
    for my $case (
        [ { login => 'ann', password => 'correct horse' },      'invalid_login',    qr/phone number/ ],
        [ { login => 'cy@example.com', password => 'short' },   'invalid_password', qr/8 characters/ ],
        [ { login => 'cy@example.com', password => 'x' x 257 }, 'invalid_password', qr/256 bytes/ ],
        [ { login => 'cy@example.com' },                        'invalid',          qr/password is required/ ],
        [ { password => 'correct horse' },                      'invalid',          qr/login is required/ ],
      )
    {
        my ( $body, $code, $detail ) = @$case;
        my $answer = $east->request( 'POST', '/v1/accounts', json => $body );
        is( refusal($answer), "400 $code", $code );
        like( $answer->{json}{detail}, $detail, 'with the rule' );
    }
    is_deeply(
        [ map { "@{ register( $east, 'cy@example.com', $_ )->{json} }{qw(member reason)}" } '秒' x 7, '秒' x 86 ],
        [ 'password too_short', 'password too_long' ],
        'a page can tell a long password from a short one'
    );
    is(
        $east->request( 'POST', '/v1/accounts',
            json => { login => 'cy@example.com', password => 'correct horse', buyer_id => 'vip' } )->{status},
        400,
        'nobody chooses their own buyer id'
    );
};

subtest 'signing in gives no hint of who has an account' => sub {
    my ( $known, $unknown ) = map { sign_in( $east, $_, 'a guess' ) } 'ann@example.com', 'nobody@example.com';
    is( refusal($known), '401 bad_credentials', 'a wrong password is refused' );
    is( $known->{headers}{'www-authenticate'}, 'Bearer', 'with the header that a 401 must have' );
    delete $_->{headers}{date} for $known, $unknown;
    is_deeply( $unknown, $known, 'and an unknown login in the same words' );
};

subtest 'behind TLS the cookie is Secure' => sub {
    like( sign_in( $east, 'ann@example.com', 'correct horse', 'x-forwarded-proto' => 'https' )->{headers}{'set-cookie'},
        qr/; Secure$/, 'when the proxy says so' );
};

subtest 'another site cannot act for Ann' => sub {
    my %foreign = ( origin => 'https://other.example', 'sec-fetch-site' => 'cross-site' );
    is( sign_in( $east, 'ann@example.com', 'correct horse', %foreign )->{status}, 403, 'sign her in' );
    is( register( $east, 'di@example.com', 'correct horse', %foreign )->{status}, 403, 'register' );
    is( as( $ann->{cookie}, $east, @$_, headers => \%foreign )->{status},         403, "@$_" )
      for [ POST => '/v1/sales/1/orders' ], [ POST => '/v1/sales/1/token' ],
      [ PUT => '/v1/accounts/password' ], [ DELETE => '/v1/sessions' ];
    is( who( $ann->{cookie}, $east ), 'account:1', 'she is still signed in' );
};

subtest 'accounts and the shop\'s own buyers stay apart' => sub {
    is( $east->request( 'GET', '/v1/sales/1/orders', buyer => 'account:1' )->{status},
        401, 'a JWT cannot claim an account' );
    is_deeply( $east->request( 'GET', '/v1/sales/1/orders', buyer => '1' )->{json}{orders},
        [], 'the shop\'s buyer 1 is not account 1' );
    is_deeply( $east->request( 'GET', '/v1/sessions', buyer => '1' )->{json}, { buyer_id => '1' }, 'has no login' );
    is(
        refusal( $east->request( 'PUT', '/v1/accounts/password', buyer => '1' ) ),
        '403 not_an_account',
        'and no password'
    );
    is( who( "seckill_session=$_", $east ), 401, 'a made-up cookie is nobody' ) for 'account:1', '0' x 64;
};

subtest 'signing out ends that session everywhere' => sub {
    my $phone = sign_in( $east, 'ann@example.com', 'correct horse' )->{cookie};
    is( who( $phone, $_ ), 'account:1', 'a gateway remembers her phone' ) for $east, $west;

    my $answer = as( $phone, $east, 'DELETE', '/v1/sessions' );
    is( $answer->{status}, 204, 'she signs out' );
    like( $answer->{headers}{'set-cookie'}, qr/^seckill_session=;.*Max-Age=0/, 'the cookie is removed' );
    is( who( $phone, $east ), 401, 'a copy of it fails here at once' );
    outwait_the_cache();
    is( who( $phone,         $west ), 401,         'and elsewhere within seconds' );
    is( who( $ann->{cookie}, $west ), 'account:1', 'her laptop stays signed in' );
    is( as( $_, $west, 'DELETE', '/v1/sessions' )->{status}, 204, 'signing out again is harmless' ) for $phone, 'a=b';
};

subtest 'a browser may hold several cookies' => sub {
    my @live    = map { sign_in( $east, 'ann@example.com', 'correct horse' )->{cookie} } 1, 2;
    my $cookies = join '; ', 'seckill_session=' . '1' x 64, @live;
    is( who( $cookies, $east ), 'account:1', 'an ended session does not hide a live one' );
    as( $cookies, $east, 'DELETE', '/v1/sessions' );
    is( as( $_, $east, 'GET', '/v1/sessions' )->{json}{reason}, 'ended', 'and signing out ends each' ) for @live;
};

subtest 'a new password shuts out whoever knew the old one' => sub {
    my $thief  = sign_in( $west, 'ann@example.com', 'correct horse' )->{cookie};
    my $change = sub {
        as( $ann->{cookie}, $east, 'PUT', '/v1/accounts/password',
            json => { password => $_[0], new_password => $_[1] } );
    };
    is( refusal( $change->( 'a guess', 'new horse!' ) ),  '403 wrong_password',   'the cookie alone cannot change it' );
    is( refusal( $change->( 'correct horse', 'short' ) ), '400 invalid_password', 'the new one must be long enough' );
    is( who( $thief, $_ ), 'account:1', 'a gateway remembers the thief' ) for $east, $west;

    my $answer = $change->( 'correct horse', 'new horse!' );
    is( $answer->{status}, 204, 'Ann changes it' );
    ( $ann->{cookie} ) = $answer->{headers}{'set-cookie'} =~ /^([^;]+)/;
    is( who( $thief, $east ), 401, 'the thief is out here at once' );
    outwait_the_cache();
    is( who( $thief, $west ),         401,                                   'and elsewhere within seconds' );
    is( who( $ann->{cookie}, $west ), 'account:1',                           'Ann goes on with her new cookie' );
    is( sign_in( $west, 'ann@example.com', 'correct horse' )->{status}, 401, 'the old password fails' );
    is( sign_in( $west, 'ann@example.com', 'new horse!' )->{status},    201, 'the new one works' );
};

subtest 'an expired session is refused, and cleared away' => sub {
    my $cookie = sign_in( $east, 'ann@example.com', 'new horse!' )->{cookie};
    $node->sql('UPDATE seckill.sessions SET expires_at = now()');
    is( who( $cookie, $west ), 401, 'refused' );
    sign_in( $east, 'ann@example.com', 'new horse!' );
    is( $node->sql('SELECT count(*) FROM seckill.sessions'), 1, 'cleared by the next sign-in' );
};

unlike( $_->log_text, qr/horse|[0-9a-f]{64}/, 'no password or session is logged' ) for $east, $west;
done_testing();
