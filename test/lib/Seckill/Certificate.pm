# A certificate for 127.0.0.1 in files as certbot leaves them: a chain with an intermediate, and a key.
#
#     my $certificate = Seckill::Certificate->new;
#     my $gateway     = Seckill::Gateway->start($node, tls => $certificate);
package Seckill::Certificate;

use strict;
use warnings;

use File::Temp ();
use Seckill::Child;
use Seckill::System qw(read_file write_file);

my @P256 = qw(ec -pkeyopt ec_paramgen_curve:P-256);

sub openssl {
    my @arguments = @_;
    return Seckill::Child->start([ 'openssl', @arguments ])->finish(0);
}

# The options are those of issue().
sub new {
    my ($class, %options) = @_;
    my $self = bless { directory => File::Temp->newdir }, $class;
    my $at   = $self->{directory};
    openssl(qw(req -x509 -noenc -subj /CN=root -newkey), @P256, -out => "$at/root.pem", -keyout => "$at/root.key");
    openssl(qw(req -x509 -noenc -subj /CN=issuer -newkey), @P256, -out => "$at/issuer.pem", -keyout => "$at/issuer.key",
        -CA => "$at/root.pem", -CAkey => "$at/root.key");
    return $self->issue(%options);
}

# Replaces the files. Options: name, days, and key (what follows openssl's -newkey, as a list).
sub issue {
    my ($self, %options) = @_;
    my $at = $self->{directory};
    openssl(qw(req -noenc -addext subjectAltName=IP:127.0.0.1 -newkey), @{ $options{key} // \@P256 },
        -subj => '/CN=' . ($options{name} // 'shop'), -out => "$at/request.pem", -keyout => $self->key);
    openssl(qw(x509 -req -copy_extensions copy), -in => "$at/request.pem", -days => $options{days} // 1,
        -CA => "$at/issuer.pem", -CAkey => "$at/issuer.key", -out => $self->chain);
    write_file($self->chain, read_file($self->chain) . read_file("$at/issuer.pem"));
    return $self;
}

sub root  { my ($self) = @_; return "$self->{directory}/root.pem" }
sub chain { my ($self) = @_; return "$self->{directory}/fullchain.pem" }
sub key   { my ($self) = @_; return "$self->{directory}/privkey.pem" }

sub gateway_options {
    my ($self) = @_;
    return ('tls-cert-file' => $self->chain, 'tls-key-file' => $self->key);
}

# Turns the socket into that of a client who trusts only the root. Undefined if that fails.
sub shake_hands {
    my ($self, $socket, %options) = @_;
    require IO::Socket::SSL;
    return IO::Socket::SSL->start_SSL($socket, SSL_ca_file => $self->root, SSL_verifycn_name => '127.0.0.1',
        SSL_verifycn_scheme => 'http', %options);
}

1;
