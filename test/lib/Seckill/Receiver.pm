# A webhook receiver on loopback. See test/gateway/receiver.js.
#
#     my $receiver = Seckill::Receiver->start;
#     my $gateway  = $receiver->gateway($node);
#     $receiver->obey(answers => { ann => 500 });
#     $receiver->wait_for(bob => 2);    # created confirmed
package Seckill::Receiver;

use strict;
use warnings;

use Carp qw(croak);
use HTTP::Tiny;
use JSON::PP;
use List::Util   qw(uniq);
use MIME::Base64 qw(encode_base64);
use Seckill::Child;
use Seckill::Gateway;
use Seckill::System qw(eventually);

use constant SECRET => 'whsec_' . encode_base64('a key for tests, of 30 bytes..', q{});

sub start {
    my ($class, $certificate) = @_;
    my @files = $certificate ? ($certificate->chain, $certificate->key) : ();
    my $child = Seckill::Child->start([ 'node', 'test/gateway/receiver.js', SECRET, @files ]);
    return bless { child => $child, url => $child->wait_for_output(qr/^ready (.*)\n/m) }, $class;
}

# A gateway that posts here, once it has subscribed. The option "secret" replaces the usual one.
sub gateway {
    my ($self, $node, %options) = @_;
    my %env     = (SECKILL_WEBHOOK_SECRET => delete $options{secret} // SECRET, no_proxy => '127.0.0.1');
    my $gateway = Seckill::Gateway->start($node, admin => 1, 'webhook-url' => "$self->{url}/events", env => \%env, %options);
    eventually('the gateway has subscribed', sub { $gateway->log_text =~ /posting events/ });
    return $gateway;
}

# Sets "secret" or "answers", and answers the posts that hang.
sub obey {
    my ($self, %rules) = @_;
    HTTP::Tiny->new(no_proxy => ['127.0.0.1'])->put($self->{url}, { content => encode_json(\%rules) })->{success}
      or croak 'the receiver failed: ', $self->{child}->output;
    return;
}

# Every post so far, or those about one buyer: the body's members, with id, path, media and answer.
sub posts {
    my ($self, $buyer) = @_;
    my @posts = map { decode_json($_) } $self->{child}->output =~ /^([{].*)\n/mg;
    return grep { !defined $buyer || ($_->{data}{buyer_id} // q{}) eq $buyer } @posts;
}

# The kinds of the events about a buyer that were taken, in order and without repeats.
sub heard {
    my ($self, $buyer) = @_;
    return join q{ }, map { s/ .*//r } uniq map { "$_->{type} $_->{id}" } grep { $_->{answer} eq '204' } $self->posts($buyer);
}

# Returns them once there are as many as expected.
sub wait_for {
    my ($self, $buyer, $count) = @_;
    eventually("$count events about $buyer arrive", sub { (() = $self->heard($buyer) =~ /\S+/g) >= $count });
    return $self->heard($buyer);
}

1;
