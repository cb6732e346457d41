# HTTPS on the buyers' port. limits_tls.pl sends the malformed requests.
use strict;
use warnings;

use Test::More;

use IO::Select;
use IO::Socket::SSL;
use POSIX qw(WUNTRACED);
use Seckill::Certificate;
use Seckill::Cluster;
use Seckill::Gateway qw(answer eventually verdict_of);
use Seckill::System  qw(read_file write_file);

local $SIG{PIPE} = 'IGNORE';

my $node = Seckill::Cluster->start_new('shop');
$node->sql(q{SELECT seckill_create_sale(1, 'Plenty', 1000, per_buyer => NULL)});
my $certificate = Seckill::Certificate->new;
my $gateway     = Seckill::Gateway->start($node, tls => $certificate, accounts => 'on', threads => 2);
my $BUY         = Seckill::Gateway::format_request('POST', '/v1/sales/1/orders', buyer => 'ann');

sub connection {
    my (%options) = @_;
    return $certificate->shake_hands($gateway->open_socket, %options);
}

sub buy_on {
    my ($socket) = @_;
    print {$socket} $BUY;
    return verdict_of(answer($socket));
}

# Takes whatever comes, until the end.
sub is_closed {
    my ($socket) = @_;
    return eventually('it is closed', sub { IO::Select->new($socket)->can_read(1) && !sysread $socket, my $bytes, 65_536 });
}

# The first bytes that a client sends.
my $HELLO = do {
    my $listener = IO::Socket::IP->new(LocalHost => '127.0.0.1', Listen => 1);
    my $client   = IO::Socket::IP->new(PeerHost  => '127.0.0.1', PeerPort => $listener->sockport);
    $client->blocking(0);
    $certificate->shake_hands($client, SSL_startHandshake => 0)->connect_SSL;
    sysread $listener->accept, my $bytes, 65_536;
    $bytes;
};

for my $version (qw(TLSv1_2 TLSv1_3)) {
    subtest $version => sub {
        my $context = IO::Socket::SSL::SSL_Context->new(SSL_version => $version, SSL_ca_file => $certificate->root,
            SSL_session_cache_size => 1, SSL_alpn_protocols => [qw(h2 http/1.1)], SSL_verifycn_scheme => 'none');
        my @client = (SSL_reuse_ctx => $context, SSL_session_key => 'shop');
        my $first  = connection(@client);
        is($first->get_sslversion, $version,   'a client that trusts only the root connects');
        is($first->alpn_selected,  'http/1.1', 'and is not offered HTTP/2');
        is(buy_on($first),         '201 ok',   "purchase $_") for 1, 2;
        my $second = connection(@client);
        ok($second->get_session_reused, 'the next connection resumes the session');
        is(buy_on($second), '201 ok', 'and buys');
    };
}

ok(!connection(SSL_version => 'TLSv1_1', SSL_cipher_list => 'ALL:@SECLEVEL=0'), 'TLS 1.1 is refused');
ok(!connection(SSL_version => 'TLSv1_2', SSL_cipher_list => 'ECDHE-ECDSA-AES128-SHA'), 'and so is an old cipher');

my $account = { login => 'cy@example.com', password => 'correct horse battery' };
like($gateway->request('POST', '/v1/accounts', json => $account)->{headers}{'set-cookie'}, qr/; Secure/, 'cookies are Secure');
is($gateway->request('GET', '/v1/openapi.json')->{content}, read_file('gateway/web/openapi.json'), 'a long answer arrives whole');

subtest 'SIGHUP' => sub {
    my $reload = sub {
        my $seen = length $gateway->log_text;
        kill 'HUP', $gateway->pid;
        eventually('it has read them', sub { substr($gateway->log_text, $seen) =~ /certificate (?:again|as it was)/ });
        return substr $gateway->log_text, $seen;
    };
    my $waiting = connection();
    my $silent  = $gateway->open_socket;
    $gateway->wait_for_metric('connections', 2);

    $certificate->issue(name => 'renewed', key => ['rsa:2048']);
    $reload->();
    is(connection()->peer_certificate('cn'),       'renewed', 'takes a renewed certificate');
    is(buy_on($waiting),                           '201 ok',  'and drops neither a buyer');
    is(buy_on($certificate->shake_hands($silent)), '201 ok',  'nor a handshake under way');

    my %mistakes = (
        "the certificate's key" => sub { write_file($certificate->key, read_file(Seckill::Certificate->new->key)) },
        'no start line'         => sub { write_file($certificate->chain, q{}) },
        'No such file'          => sub { unlink $certificate->chain },
        'has expired'           => sub { $certificate->issue(days => -1) },
    );
    for my $cause (sort keys %mistakes) {
        $certificate->issue(name => 'wrong');
        $mistakes{$cause}->();
        like($reload->(), qr/$cause/, "the log says: $cause");
        is(connection()->peer_certificate('cn'), 'renewed', 'and the last good certificate stays');
    }
    $certificate->issue;
};

subtest 'clients that do not shake hands properly' => sub {
    my $strict = Seckill::Gateway->start($node, tls => $certificate, 'client-timeout-ms' => 1000);
    my $send   = sub { my $socket = $strict->open_socket; print {$socket} @_; return $socket };
    like(answer($send->($BUY))->{json}{detail}, qr/only HTTPS/, 'plain HTTP is told why it is refused');

    my %stalled = (
        'silence'             => $send->(q{}),
        'half a hello'        => $send->(substr $HELLO, 0, 50),
        'a hello and no more' => $send->($HELLO),
        'junk'                => $send->("\x16\x03\x01\x00\x05junk!"),
        'junk after a hello'  => $send->($HELLO, "\x17\x03\x03\x00\x20", 'x' x 32),
    );
    ok(is_closed($stalled{$_}), "$_ is cut off") for sort keys %stalled;
    is($strict->metric('handshakes_failed_total'), 6, 'each is counted');

    srand 1;
    for (1 .. 200) {
        my $hello = $HELLO;
        substr $hello, rand length $hello, 1, chr rand 256 for 1 .. 3;
        $send->($hello);
    }
    ok(eventually('they have gone', sub { $strict->metric('connections') == 0 }), 'damaged hellos leave nothing behind');
    is(verdict_of($strict->buy(1, 'bob')), '201 ok', 'and buyers are served');
    $strict->stop;
};

subtest 'bytes that are not the next record' => sub {
    for my $has_said_goodbye (0, 1) {
        my $socket = connection();
        is(buy_on($socket), '201 ok', 'a buyer');
        $socket->stop_SSL($has_said_goodbye ? (SSL_fast_shutdown => 1) : (SSL_no_shutdown => 1));
        syswrite $socket, "\x17\x03\x03\x00\x20" . 'x' x 32;
        my $began = time;
        ok(is_closed($socket), $has_said_goodbye ? 'who goes on after close_notify is cut off' : 'who sends junk is cut off');
        cmp_ok(time - $began, '<', 70, 'and not by --idle-timeout-ms');
    }
};

subtest 'a wave of handshakes holds up no buyer who is connected' => sub {
    my $besieged = Seckill::Gateway->start($node, tls => Seckill::Certificate->new(key => ['rsa:4096']));
    my $buyer    = $besieged->send_raw(q{});
    my @wave     = map { $besieged->open_socket } 1 .. 600;
    $besieged->wait_for_metric('connections', 601);

    # The gateway wakes to 600 hellos, and the purchase behind them.
    kill 'STOP', $besieged->pid;
    waitpid $besieged->pid, WUNTRACED;
    print {$_} $HELLO for @wave;
    print {$buyer} $BUY;
    kill 'CONT', $besieged->pid;
    is(verdict_of(answer($buyer)), '201 ok', 'she buys');
    cmp_ok(scalar(() = IO::Select->new(@wave)->can_read(0)), '<', 500, 'before the wave has been answered');
    $besieged->stop('KILL');
};

subtest 'SIGTERM' => sub {
    my $silent = $gateway->open_socket;
    my $buyer  = $gateway->send_raw(substr $BUY, 0, 20);
    $gateway->request('GET', '/v1/time');
    kill 'TERM', $gateway->pid;
    eventually('new connections are refused', sub { !eval { $gateway->open_socket } });
    print {$buyer} substr $BUY, 20;
    is(verdict_of(answer($buyer)), '201 ok', 'lets a purchase finish');
    is($gateway->stop(0),          0,        'and then the gateway exits');
    unlike($gateway->log_text, qr/too slow/, 'without waiting for a handshake');
};

$node->check_ok;
done_testing;
