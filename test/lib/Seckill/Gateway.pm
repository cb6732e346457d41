# A real gateway in front of a test cluster, and a client for it.
#
#     my $gateway = Seckill::Gateway->start($node, 'max-queue' => 10);
#     is($gateway->buy(1, 'ann')->{json}{result}, 'ok');
#
# An answer is a hash of status, headers (with lower-case names), content and json.
# GATEWAY_PROGRAM names another build to test, such as one with a sanitizer. GATEWAY_TLS=1 makes
# "tls" the default.
package Seckill::Gateway;

use strict;
use warnings;

use Carp        qw(croak);
use Digest::SHA qw(hmac_sha256);
use Exporter    qw(import);
use HTTP::Tiny;
use IO::Socket::IP;
use JSON::PP;
use MIME::Base64 qw(encode_base64url);
use Seckill::Certificate;
use Seckill::Child;
use Seckill::System qw(PATIENCE_S eventually);

our @EXPORT_OK = qw(answer eventually jwt verdict_of);

use constant {
    JWT_SECRET  => 'a secret for tests, of 32 bytes or more',
    ADMIN_TOKEN => 'an-admin-token-for-tests',
};

my $JSON = JSON::PP->new->utf8->canonical->allow_nonref;
my %running;

sub program {
    return $ENV{GATEWAY_PROGRAM} // 'build/seckill-gateway';
}

# A token for the buyer. More claims may follow; one that is undefined is left out.
sub jwt {
    my ($buyer_id, %more) = @_;
    my %claims = (sub => $buyer_id, exp => time + 3600, %more);
    delete @claims{ grep { !defined $claims{$_} } keys %claims };
    my $message = join '.', map { encode_base64url($JSON->encode($_)) } { alg => 'HS256', typ => 'JWT' }, \%claims;
    return "$message." . encode_base64url(hmac_sha256($message, JWT_SECRET));
}

# Creates the roles "gateway", with sell access, and "operator", with manage access.
sub create_roles {
    my ($node, %options) = @_;
    my %access = (gateway => [ 'sell', $options{accounts} ? 'accounts' : () ], operator => ['manage']);
    my $sql    = q{};
    for my $role (sort keys %access) {
        $sql .= "SELECT 'CREATE ROLE $role LOGIN' WHERE to_regrole('$role') IS NULL \\gexec\n";
        $sql .= "SELECT seckill_grant('$role', '$_');\n" for @{ $access{$role} };
    }
    $node->safe_psql($options{dbname} // 'postgres', $sql);
    return;
}

# Any flag may be an option, and an undefined one is left out. The other options are:
#   admin    turn the admin routes on
#   dbname   the database, if not "postgres"
#   env      more variables
#   wrapper  a command to run it under, as a list
#   tls      a Seckill::Certificate, or true for any, with which to speak HTTPS
#   ready    false to return before /ready says yes
# With no node, "database" says where to connect and no roles are created.
sub start {
    my ($class, $node, %options) = @_;
    my %own  = map { $_ => delete $options{$_} } qw(admin dbname env wrapper ready tls);
    my $tls  = $own{tls} // $ENV{GATEWAY_TLS};
    $tls = Seckill::Certificate->new if $tls && !ref $tls;
    my $self = bless { owner => $$, certificate => $tls }, $class;
    my $base = $node && sprintf 'host=%s port=%d dbname=%s', $node->host, $node->port, $own{dbname} // 'postgres';
    my %flags = (
        'listen'             => '127.0.0.1:0',
        'admin-listen'       => '127.0.0.1:0',
        'rate-limit'         => 0,
        'request-timeout-ms' => 60_000,
        $node                ? ('database'       => "$base user=gateway")  : (),
        $node && $own{admin} ? ('admin-database' => "$base user=operator") : (),
        $tls                 ? $tls->gateway_options                       : (),
        %options,
    );
    my %env = (
        (grep { /\Ajwt-.*-file\z/ } keys %flags) ? () : (SECKILL_JWT_SECRET => JWT_SECRET),
        $own{admin} ? (SECKILL_ADMIN_TOKEN => ADMIN_TOKEN) : (),
        %{ $own{env} // {} },
    );

    create_roles($node, accounts => $flags{accounts}, dbname => $own{dbname}) if $node;
    $self->spawn(\%env, @{ $own{wrapper} // [] },
        program(), map { "--$_=$flags{$_}" } grep { defined $flags{$_} } sort keys %flags);
    $self->{client} = HTTP::Tiny->new(timeout => PATIENCE_S, keep_alive => 0, no_proxy => ['127.0.0.1'],
        $tls ? (verify_SSL => 1, SSL_options => { SSL_ca_file => $tls->root }) : ());
    $self->wait_until_ready if $own{ready} // 1;
    return $self;
}

sub spawn {
    my ($self, $env, @command) = @_;
    $self->{child}            = Seckill::Child->start(\@command, env => $env);
    $self->{admin_url}        = $self->{child}->wait_for_output(qr/listening for operators on (\S+)\n/);
    $self->{url}              = $self->{child}->wait_for_output(qr/listening for buyers on (\S+)\n/);
    $running{ $self->pid }    = $self;
    return;
}

sub wait_until_ready {
    my ($self) = @_;
    eventually('the gateway is ready', sub { $self->admin('GET', '/ready')->{status} == 200 });
    return;
}

sub pid       { my ($self) = @_; return $self->{child}->pid }
sub url       { my ($self) = @_; return $self->{url} }
sub admin_url { my ($self) = @_; return $self->{admin_url} }
sub port      { my ($self) = @_; return $self->{url} =~ s/.*://r }

sub log_text   { my ($self) = @_; return $self->{child}->output }
sub has_exited { my ($self) = @_; return $self->{child}->has_exited }

# Sends the signal, TERM by default or 0 for none, and returns the wait status. Dies if the gateway
# crashed or a sanitizer spoke.
sub stop {
    my ($self, $signal) = @_;
    my $status = $self->{child}->stop($signal);
    delete $running{ $self->pid };
    croak "the gateway ended with status $status: ", $self->log_text
      if $self->log_text =~ /Sanitizer|runtime error:/ || ($status && !$signal);
    return $status;
}

# The headers and body for the options buyer, key, json, content and headers.
sub message {
    my (%options) = @_;
    my %headers = (
        defined $options{buyer} ? ('Authorization'   => 'Bearer ' . jwt($options{buyer})) : (),
        defined $options{key}   ? ('Idempotency-Key' => $options{key})                    : (),
        exists $options{json}   ? ('Content-Type'    => 'application/json')               : (),
        %{ $options{headers} // {} },
    );
    return (\%headers, exists $options{json} ? $JSON->encode($options{json}) : $options{content});
}

sub with_json {
    my ($answer) = @_;
    $answer->{json} = $JSON->decode($answer->{content})
      if ($answer->{headers}{'content-type'} // q{}) =~ /json/
      && length $answer->{content}
      && !$answer->{headers}{'content-encoding'};
    return $answer;
}

sub fetch {
    my ($self, $method, $url, %options) = @_;
    my ($headers, $content) = message(%options);
    return with_json(
        $self->{client}->request($method, $url, { headers => $headers, defined $content ? (content => $content) : () }));
}

sub request {
    my ($self, $method, $path, %options) = @_;
    return $self->fetch($method, $self->{url} . $path, %options);
}

# A request to the admin port, with the admin token.
sub admin {
    my ($self, $method, $path, %options) = @_;
    my %headers = (Authorization => 'Bearer ' . ADMIN_TOKEN, %{ $options{headers} // {} });
    return $self->fetch($method, $self->{admin_url} . $path, %options, headers => \%headers);
}

sub buy {
    my ($self, $sale_id, $buyer_id, %options) = @_;
    return $self->request('POST', "/v1/sales/$sale_id/orders", buyer => $buyer_id, %options);
}

# The value of a series of /metrics, named without its prefix.
sub metric {
    my ($self, $series) = @_;
    my ($value) = $self->admin('GET', '/metrics')->{content} =~ /^seckill_gateway_\Q$series\E (\S+)$/m;
    return $value // croak "no such metric: $series";
}

sub wait_for_metric {
    my ($self, $series, $least) = @_;
    eventually("$series reaches $least", sub { $self->metric($series) >= $least });
    return;
}

# A new connection, below any TLS.
sub open_socket {
    my ($self) = @_;
    return IO::Socket::IP->new(PeerHost => '127.0.0.1', PeerPort => $self->port) // croak "cannot connect: $@";
}

# A new connection on which these bytes have been sent.
sub send_raw {
    my ($self, $bytes) = @_;
    my $socket = $self->open_socket;
    local $SIG{PIPE} = 'IGNORE';
    $self->{certificate}->shake_hands($socket) // croak 'the handshake failed' if $self->{certificate};
    print {$socket} $bytes;
    return $socket;
}

# A request as bytes.
sub format_request {
    my ($method, $path, %options) = @_;
    my ($headers, $content) = message(%options);
    $content //= q{};
    return join "\r\n", "$method $path HTTP/1.1", 'Host: 127.0.0.1', 'Content-Length: ' . length $content,
      (map { "$_: $headers->{$_}" } sort keys %{$headers}), q{}, $content;
}

# Sends a purchase without waiting, and returns the socket to give to answer().
sub begin_buy {
    my ($self, $sale_id, $buyer_id, %options) = @_;
    return $self->send_raw(format_request('POST', "/v1/sales/$sale_id/orders", buyer => $buyer_id, %options));
}

# The next answer on the socket. Its status is 0 if the connection ended instead.
sub answer {
    my ($socket) = @_;
    local $SIG{ALRM} = sub { croak 'timed out waiting for an answer' };
    alarm PATIENCE_S;
    my $head    = do { local $/ = "\r\n\r\n"; <$socket> } // q{};
    my %headers = map { /\A([\w-]+): (.*)/ ? (lc $1, $2) : () } split /\r\n/, $head;
    my $content = q{};
    read $socket, $content, $headers{'content-length'} if $headers{'content-length'};
    alarm 0;
    return with_json({ status => $head =~ m{\AHTTP/1.1 (\d+)} ? $1 : 0, headers => \%headers, content => $content });
}

# An answer in short, such as "201 ok" or "503 queue_full".
sub verdict_of {
    my ($answer) = @_;
    return "$answer->{status} " . ($answer->{json}{code} // $answer->{json}{result} // q{});
}

# A gateway that the test left running must still stop cleanly.
END {
    my $status = $?;
    for my $gateway (grep { $_->{owner} == $$ } values %running) {
        next if eval { $gateway->stop; 1 };
        print {*STDERR} $@;
        $gateway->{child}->signal('KILL');
        $status ||= 1;
    }
    $? = $status;    ## no critic (RequireLocalizedPunctuationVars)
}

1;
