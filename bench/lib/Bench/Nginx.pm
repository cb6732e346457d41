# nginx with one worker, as the gateway has one thread, and the certificate that both sides show.
package Bench::Nginx;

use strict;
use warnings;

use Exporter   qw(import);
use File::Temp qw(tempdir);
use IO::Socket::INET;

use Seckill::Child;
use Seckill::System qw(read_file write_file);

our @EXPORT_OK = qw(certificate_directory start_nginx start_proxy);

my $certificates;

# It has fullchain.pem and privkey.pem, with a P-256 key as certbot makes.
sub certificate_directory {
    return $certificates //= do {
        my $directory = tempdir();
        Seckill::Child->start([
            qw(openssl req -x509 -noenc -subj /CN=localhost -newkey ec -pkeyopt ec_paramgen_curve:P-256),
            -out => "$directory/fullchain.pem", -keyout => "$directory/privkey.pem"
        ])->finish(0);
        $directory;
    };
}

# Serves the site, in which PORT and CERTIFICATES are filled in. Returns the process and its port.
sub start_nginx {
    my ($site, %environment) = @_;
    my $directory = tempdir();
    my $port      = IO::Socket::INET->new(LocalAddr => '127.0.0.1', Listen => 1)->sockport;
    write_file("$directory/site.conf", $site =~ s/PORT/$port/r =~ s/CERTIFICATES/certificate_directory()/ger);
    write_file("$directory/$_", read_file("bench/peers/$_")) for qw(nginx.conf shop.lua);
    my $nginx = Seckill::Child->start([ qw(nginx -e stderr -c nginx.conf -p), "$directory/" ], env => \%environment);
    $nginx->wait_for_output(qr/(start worker process \d)/);
    return ($nginx, $port);
}

# deploy/nginx.conf in front of one gateway's Unix socket.
sub start_proxy {
    my ($socket) = @_;
    my $site = read_file('deploy/nginx.conf');
    for ($site) {
        my $is_adapted = s/(?: +server 10[.].*\n)+/server unix:$socket;\n/
          && s/server [{]\s*listen 80;[^}]*[}]//
          && s/^ +listen 443 ssl http2/listen 127.0.0.1:PORT ssl http2 backlog=4096/m
          && s{/etc/ssl/seckill}{CERTIFICATES}g
          && s{/var/lib/nginx/seckill}{cache};
        die "deploy/nginx.conf has changed its shape\n" if !$is_adapted;
    }
    return start_nginx($site);
}

1;
