# A real OpenID provider on loopback, and tokens from npm's jose. See test/gateway/issuer.js.
#
#     my $issuer = Seckill::Issuer->start;
#     $issuer->make_key('spring', 'RS256');
#     $issuer->publish('spring');
#     my $token = $issuer->sign_in('ann');
package Seckill::Issuer;

use strict;
use warnings;

use Carp       qw(croak);
use File::Temp qw(tempdir);
use HTTP::Tiny;
use JSON::PP;
use Seckill::Child;
use Seckill::System qw(PATIENCE_S);

sub start {
    my ($class) = @_;
    my ($certificate, $key) = map { tempdir(CLEANUP => 1) . "/$_.pem" } qw(certificate key);
    Seckill::Child->start(
        [
            qw(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=issuer),
            qw(-addext subjectAltName=IP:127.0.0.1),
            -out    => $certificate,
            -keyout => $key
        ]
    )->finish(0);
    my $child = Seckill::Child->start([ 'node', 'test/gateway/issuer.js', $certificate, $key ],
        env => { NODE_EXTRA_CA_CERTS => $certificate });
    my ($url, $control) = split q{ }, $child->wait_for_output(qr/^ready (.*)\n/m);
    return bless { child => $child, url => $url, control => $control, certificate => $certificate }, $class;
}

sub command {
    my ($self, $name, %arguments) = @_;
    my $answer = HTTP::Tiny->new(timeout => PATIENCE_S, no_proxy => ['127.0.0.1'])
      ->post("$self->{control}/$name", { content => encode_json(\%arguments) });
    croak "the issuer failed at $name: ", $self->{child}->output if !$answer->{success};
    return decode_json($answer->{content})->{value};
}

# For Seckill::Gateway->start.
sub gateway_options {
    my ($self) = @_;
    return (
        'jwks-url'     => "$self->{url}/jwks",
        'jwks-ca-file' => $self->{certificate},
        'jwt-issuer'   => $self->{url},
        'jwt-audience' => 'sale',
        env            => { SECKILL_JWT_SECRET => q{}, no_proxy => '127.0.0.1' },
    );
}

# Returns {jwk, pem, private}.
sub make_key {
    my ($self, $kid, $algorithm) = @_;
    return $self->command('key', kid => $kid, alg => $algorithm);
}

# Ann's token, unless the claims say otherwise. "header" replaces the kid, and "raw" is more JSON.
sub token {
    my ($self, $kid, %more) = @_;
    my ($header, $raw) = delete @more{qw(header raw)};
    my %claims = (sub => 'ann', iss => $self->{url}, aud => 'sale', exp => time + 3600, %more);
    my $claims = encode_json({ %claims{ grep { defined $claims{$_} } keys %claims } });
    $claims =~ s/\A[{]/{$raw,/ if $raw;
    return $self->command('sign', kid => $kid, header => $header, claims => $claims);
}

# The provider publishes these keys, and signs with the first.
sub publish {
    my ($self, @kids) = @_;
    return $self->command('publish', kids => \@kids);
}

# The buyer's ID token.
sub sign_in {
    my ($self, $buyer) = @_;
    return $self->command('signIn', buyer => $buyer);
}

# What the provider gives in place of its keys: error, page, apology, empty, flood, later, silence, or undef.
sub trouble {
    my ($self, $kind) = @_;
    return $self->command('trouble', kind => $kind);
}

1;
