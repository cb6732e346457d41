# Accounts under pressure: guessers, queues and crowds. Table locks hold requests in flight.
use strict;
use warnings;

use Seckill::Cluster;
use Seckill::Gateway qw(answer eventually);
use Test::More;
use Time::HiRes qw(time);

my $node    = Seckill::Cluster->start_new('shop');
my %options = (
    accounts           => 1,
    'trusted-proxies'  => '127.0.0.1',
    'login-attempts'   => 3,
    'address-attempts' => 5,
    'max-sign-ins'     => 4,
);
my ( $east, $west ) = map { Seckill::Gateway->start( $node, %options ) } 1 .. 2;
my $lock = $node->session;
$node->sql(q{SELECT seckill_create_sale(1, 'Kettle', 1000)});

sub form {
    my ( $address, $login, $password ) = @_;
    return ( json => { login => $login, password => $password }, headers => { 'x-forwarded-for' => $address } );
}

sub sign_in {
    my ( $gateway, @form ) = @_;
    return $gateway->request( 'POST', '/v1/sessions', form(@form) );
}

sub begin {
    my ( $gateway, @request ) = @_;
    return $gateway->send_raw( Seckill::Gateway::format_request(@request) );
}

sub statuses {
    my (@pending) = @_;
    return join q{ }, sort map { answer($_)->{status} } @pending;
}

sub wait_for_a_blocked_query {
    return $node->wait_until('SELECT count(*) > 0 FROM pg_locks WHERE NOT granted');
}

subtest 'two registrations of one login race' => sub {
    $lock->query_safe('BEGIN; LOCK seckill.accounts IN SHARE MODE');
    my @pending =
      map { begin( $_, 'POST', '/v1/accounts', form( '192.0.2.1', 'ann@example.com', 'correct horse' ) ) } $east, $west;
    $node->wait_until('SELECT count(*) = 2 FROM pg_locks WHERE NOT granted');
    $lock->query_safe('COMMIT');
    is( statuses(@pending), '201 409', 'one wins' );
};

subtest 'guesses are counted across gateways' => sub {
    my @pending = map { begin( $_, 'POST', '/v1/sessions', form( '192.0.2.2', 'ann@example.com', 'a guess' ) ) }
      ( $east, $west ) x 3;
    is( statuses(@pending), '401 401 401 429 429 429', 'also when they are sent together' );

    sign_in( $east, "2001:db8::$_", 'nobody@example.com', 'a guess' ) for 1 .. 3;
    my $answer = sign_in( $west, '2001:db8::4', 'NOBODY@example.com', 'a guess' );
    is( $answer->{status}, 429, 'an unknown login is limited alike, by IPv6 /64 and in any spelling' );
    like( $answer->{json}{detail}, qr/--login-attempts/, 'the answer names the setting' );
    ok( $answer->{headers}{'retry-after'} > 0 && $answer->{headers}{'retry-after'} <= 900, 'and the wait' );

    is( sign_in( $west, '192.0.2.2', 'ann@example.com', 'correct horse' )->{status}, 429, 'a right guess is too late' );
    is( sign_in( $west, '192.0.2.3', 'ann@example.com', 'correct horse' )->{status}, 201, "Ann gets in, time $_" )
      for 1 .. 10;
    is( sign_in( $west, '192.0.2.3', 'ann@example.com', 'correct horse' )->{status}, 429, 'up to 15 attempts in all' );
    $node->sql('TRUNCATE seckill.account_attempts');
};

subtest 'one address cannot work through a list' => sub {
    is( sign_in( $east, '192.0.2.4', "$_\@example.com", 'a guess' )->{status}, 401, "login $_" ) for 1 .. 5;
    like(
        $west->request( 'POST', '/v1/accounts', form( '192.0.2.4', 'six@example.com', 'correct horse' ) )
          ->{json}{detail},
        qr/--address-attempts/,
        'nor go on to register'
    );
};

subtest 'the queue of sign-ins is bounded' => sub {
    $lock->query_safe('BEGIN; LOCK seckill.account_attempts');
    my @pending =
      map { begin( $east, 'POST', '/v1/sessions', form( "198.51.100.$_", "q$_\@example.com", 'a guess' ) ) } 1 .. 4;
    wait_for_a_blocked_query();
    is( $east->buy( 1, 'bo' )->{status}, 201, 'a purchase passes it' );

    my $answer = sign_in( $east, '198.51.100.9', 'ann@example.com', 'correct horse' );
    is( $answer->{status}, 503, 'one too many is refused without waiting' );
    like( $answer->{json}{detail}, qr/--max-sign-ins/, 'naming the setting' );
    $lock->query_safe('COMMIT');
    is( statuses(@pending), '401 401 401 401', 'those in the queue are served' );
    is( sign_in( $east, '198.51.100.9', 'ann@example.com', 'correct horse' )->{status}, 201,
        'and there is room again' );
};

subtest 'hashing a password holds up no purchase' => sub {
    my $endless = '$argon2id$v=19$m=8,t=4000000000,p=1$' . 'A' x 22 . '$' . 'A' x 43;
    $node->sql(
        "SELECT seckill.account_create('slow\@example.com', '$endless', sha256('slow'), '1 hour');
                TRUNCATE seckill.account_attempts"
    );
    my $gateway = Seckill::Gateway->start( $node, %options, threads => 1 );
    my $pending = begin( $gateway, 'POST', '/v1/sessions', form( '192.0.2.6', 'slow@example.com', 'a guess' ) );
    $node->wait_until('SELECT count(*) > 0 FROM seckill.account_attempts');

    is( $gateway->buy( 1, $_ )->{status}, 201, "$_ buys meanwhile" ) for qw(cy di);
    $gateway->stop('KILL');
    is( answer($pending)->{status}, 0, 'the hash was never finished' );
};

subtest 'a sign-in that waited too long costs no attempt' => sub {

    # Each count takes over half the time limit, so the second on one connection is late.
    $node->sql(
        q{CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.35); RETURN NULL; END';
          CREATE TRIGGER dawdle AFTER INSERT ON seckill.account_attempts EXECUTE FUNCTION dawdle()}
    );
    my $busy =
      Seckill::Gateway->start( $node, %options, threads => 1, 'query-connections' => 1, 'request-timeout-ms' => 2000 );
    eventually(
        'one guess is checked and one is late',
        sub {
            $node->sql('TRUNCATE seckill.account_attempts');
            my @pending =
              map { begin( $busy, 'POST', '/v1/sessions', form( '192.0.2.5', 'ann@example.com', 'a guess' ) ) } 1, 2;
            return join( q{ }, sort map { answer($_)->{json}{code} } @pending ) eq 'bad_credentials busy';
        }
    );
    is( $node->sql('SELECT DISTINCT attempts FROM seckill.account_attempts'), 1, 'only the first is counted' );
    $node->sql('DROP FUNCTION dawdle CASCADE');
};

sub cookie {
    my ($n) = @_;
    return ( headers => { cookie => sprintf 'seckill_session=%064d', $n } );
}

subtest 'a crowd with cookies costs few queries' => sub {
    $node->sql(
        q{SELECT seckill.account_create(n || '@example.com', 'unused',
                     sha256(lpad(n::text, 64, '0')::bytea), '1 hour') FROM generate_series(1, 300, 2) n}
    );
    my $before = $west->metric('queries_total');

    $lock->query_safe('BEGIN; LOCK seckill.sessions');
    my @pending = map { begin( $west, 'GET', '/v1/sessions', cookie($_) ) } 1 .. 300;
    wait_for_a_blocked_query();
    $west->request( 'GET', '/v1/time' );
    $lock->query_safe('COMMIT');
    is_deeply(
        [ map { $_->{json}{login} // $_->{status} } map { answer($_) } @pending ],
        [ map { $_ % 2 ? "$_\@example.com" : 401 } 1 .. 300 ],
        'each is taken for who they are'
    );
    cmp_ok( $west->metric('queries_total') - $before, '<=', 10, 'they were looked up together' );

    my $started = time;
    $before = $east->metric('queries_total');
    $east->request( 'GET', '/v1/sessions', cookie(1) ) for 1 .. 50;
    cmp_ok(
        $east->metric('queries_total') - $before,
        '<=',
        1 + ( time - $started ) / 2,
        'and one who keeps asking is looked up every two seconds'
    );
};

subtest 'losing the database signs nobody out' => sub {
    my $hasty = Seckill::Gateway->start( $node, accounts => 1, 'request-timeout-ms' => 300 );
    $lock->query_safe('BEGIN; LOCK seckill.sessions');
    my @answers = map { answer($_) } map { begin( $hasty, 'POST', '/v1/sales/1/orders', cookie($_) ) } 1, 3, 5;
    $lock->query_safe('COMMIT');
    is( "$_->{status} $_->{json}{result}", '503 overloaded', 'a buyer is told to try again' ) for @answers;
};

subtest 'accounts are off unless asked for' => sub {
    my $plain = Seckill::Gateway->start($node);
    is( $plain->request( 'POST', $_, form( '192.0.2.1', 'ann@example.com', 'correct horse' ) )->{status}, 404, $_ )
      for '/v1/accounts', '/v1/sessions';
    is( $plain->request( 'GET', '/v1/sessions', cookie(1) )->{status}, 401, 'and a session is nobody' );
};

$lock->quit;
done_testing();
