# The ways to buy from seckill. Each takes a Bench::Postgres and options for the load generator,
# audits the tables afterwards (unless "audit" is 0), and returns the generator's table.
package Bench::Seckill;

use strict;
use warnings;

use Exporter qw(import);
use File::Temp qw(tempdir);
use HTTP::Tiny;

use Bench::Method   qw(scaled timed);
use Bench::Nginx    qw(certificate_directory start_proxy);
use Bench::Postgres;
use Seckill::Child;
use Seckill::System qw(eventually status_field);

our @EXPORT_OK = qw(buy_singly buy_in_batches buy_over_http buy_over_https buy_behind_nginx start_gateway tls_flags sell sold_out_sale
  admin_url http_crowd http_load opening_commands %DRAW %OVER_MEMBERS %BATCHES_OVER_MEMBERS);

# The secret of servers that live for seconds, on loopback.
$ENV{SECKILL_JWT_SECRET} = 'a secret for the benchmark and nothing else';    ## no critic (LocalizedPunctuationVars)

my $WINNERS = scaled(10_000);
my %BATCHES = (sql => 'SELECT * FROM seckill_execute_batch($1, $2, $3)', connections => 2, batch => 128);

# Options for a crowd at a fresh_group(), in which each buyer wants one of the members.
our %OVER_MEMBERS         = (sales => Bench::Postgres::MEMBERS);
our %BATCHES_OVER_MEMBERS = (%OVER_MEMBERS, sql => 'SELECT * FROM seckill_execute_many($4, $2, $3)');

# The settings of a sale that takes entries until opening_commands() are run.
our %DRAW = (allocation => q{'draw'}, hold => q{'1 day'}, starts_at => q{now() + '1 day'});

# Nobody can know ahead how long entering will take, and the first entry fixes the opening. So the
# time is moved in the private tables.
sub opening_commands {
    my ($sale_id) = @_;
    return "UPDATE seckill.sale_data SET starts_at = now() WHERE sale_id = $sale_id;"
      . "UPDATE seckill.draw_data SET due_at = now() WHERE line_id = $sale_id";
}

sub audited {
    my ($postgres, $protocol, %options) = @_;
    my $audit = delete $options{audit} // 1;
    my $table = $postgres->send_buyers($protocol, %options);
    $postgres->audit if $audit;
    return $table;
}

sub buy_singly {
    my ($postgres, %options) = @_;
    my $sql = 'SELECT * FROM seckill_execute($1, $2, $3)';
    return audited($postgres, 'sql', sql => $sql, connections => 64, timed(1e7), %options);
}

sub buy_in_batches {
    my ($postgres, %options) = @_;
    return audited($postgres, 'sql', %BATCHES, timed(1e7), %options);
}

# Sells so many units, however long it takes, and leaves the audit to the next run.
sub sell {
    my ($postgres, $units, %options) = @_;
    return $postgres->send_buyers('sql', %BATCHES, requests => $units, %options);
}

# A fresh sale whose 10,000 units have all found buyers.
sub sold_out_sale {
    my ($postgres) = @_;
    sell($postgres->fresh_sale(stock => $WINNERS), $WINNERS);
    return $postgres;
}

sub admin_url {
    my ($gateway) = @_;
    return $gateway->wait_for_output(qr/listening for operators on (\S+)\n/);
}

# A Seckill::Child that connects with "sell" access alone. Its rate limit counts every request, and
# is too high to refuse one.
sub start_gateway {
    my ($postgres, @flags) = @_;
    my @command = (
        $postgres->gateway_program, '--database', $postgres->conninfo('gateway'),
        qw(--listen 127.0.0.1:0 --admin-listen 127.0.0.1:0 --rate-limit 1000000), @flags
    );
    my $gateway   = Seckill::Child->start(\@command);
    my $admin_url = admin_url($gateway);
    eventually('the gateway is ready', sub { HTTP::Tiny->new(no_proxy => '127.0.0.1')->get("$admin_url/ready")->{success} });
    return $gateway;
}

sub http_crowd {
    return (connections => 256, timed(150_000));
}

# The generator's options for that crowd at a gateway.
sub http_load {
    my ($server) = @_;
    my $port = $server->wait_for_output(qr/listening for buyers on \S+:(\d+)\n/);
    return (port => $port, http_crowd());
}

# The option "gateway" lists flags for it.
sub buy_over_http {
    my ($postgres, %options) = @_;
    my $gateway = start_gateway($postgres, @{ delete $options{gateway} // [] });
    my $table   = audited($postgres, 'http', http_load($gateway), servers => [ $gateway->pid ], %options);
    $table->{facts}{gateway_mb} = status_field($gateway->pid, 'VmHWM') * 1024 / 1e6;
    return $table;
}

sub tls_flags {
    my $directory = certificate_directory();
    return ("--tls-cert-file=$directory/fullchain.pem", "--tls-key-file=$directory/privkey.pem");
}

sub buy_over_https {
    my ($postgres, %options) = @_;
    return buy_over_http($postgres, %options, tls => 1, gateway => [ tls_flags(), @{ $options{gateway} // [] } ]);
}

sub buy_behind_nginx {
    my ($postgres, %options) = @_;
    my $socket  = tempdir() . '/buyers';
    my $gateway = start_gateway($postgres, "--listen=unix:$socket");
    my ($nginx, $port) = start_proxy($socket);
    return audited($postgres, 'http', http_crowd(), port => $port, tls => 1, servers => [ $gateway->pid, $nginx->pid ], %options);
}

1;
