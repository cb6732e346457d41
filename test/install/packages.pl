#!/usr/bin/env perl
# A shop that has only the two packages installs them, sells, upgrades and removes them.
use strict;
use warnings;

use Seckill::Certificate;
use Seckill::Gateway qw(eventually verdict_of);
use Seckill::Machine qw(configure follow installed_files prepare_machine run sale_ok sql);
use Test::More;

sub service {
    my ($property) = @_;
    return run("systemctl show --value --property=$property seckill-gateway");
}

prepare_machine();
follow('From packages');
is(service('UnitFileState') . q{ } . service('ActiveState'), 'disabled inactive', 'the service waits for its settings');
is(run('stat -c "%a %U" /etc/default/seckill-gateway'), '600 root', 'which only root can read');
is(run('systemd-analyze verify seckill-gateway.service'), q{}, 'systemd finds no fault with the unit');
my ($exposure) = run('systemd-analyze security seckill-gateway') =~ /Overall exposure level.*: ([\d.]+)/;
cmp_ok($exposure, '<=', 1.5, "and rates its exposure $exposure out of 10");

my @options = run('seckill-gateway --help') =~ /^  (--\S+|SECKILL_\w+)/mg;
my $manual  = run('MANWIDTH=200 man seckill-gateway');
is_deeply([ ($manual =~ /^OPTIONS$(.*)^ENVIRONMENT$/ms)[0] =~ /^ {7}(\S+)/mg ], \@options, 'the man page has every option');
my %is_variable = map { uc(s/\A--/SECKILL_/r =~ tr/-/_/r) => 1 } @options;
my %is_known    = map { $_ => $is_variable{$_} } run('cat /etc/default/seckill-gateway') =~ /^#(\w+)=/mg;
ok($is_known{$_}, "the settings file's $_ is an option") for sort keys %is_known;

run('systemctl start seckill-gateway || true');
eventually('the service gives up', sub { service('ActiveState') eq 'failed' });
is(service('ExecMainStatus') . q{ } . service('NRestarts'), '2 0', 'with no key it fails once, and is not restarted');

follow('Preloading');
follow('Starting the gateway');
sale_ok();

# Everything else that asks something of the system: name look-up, threads, hashes, pictures and files.
my $log = '/var/log/seckill-gateway/access.log';
sql(q{CREATE ROLE operator LOGIN PASSWORD 'secret'; SELECT seckill_grant('operator', 'manage'),
      seckill_grant('seckill_gateway', 'accounts'), seckill_create_sale(2, 'Toaster', 5, gate => 'captcha')});
my $gateway = configure(
    ACCESS_LOG     => $log,
    ACCOUNTS       => 'on',
    ADMIN_DATABASE => 'host=localhost dbname=shop user=operator password=secret',
    ADMIN_TOKEN    => Seckill::Gateway::ADMIN_TOKEN,
    THREADS        => 2,
);
my $pid = service('MainPID');
like(run("cat /proc/$pid/status"), qr/^CapBnd:\s+0+400\n.*^NoNewPrivs:\s+1\nSeccomp:\s+2$/ms, 'the gateway is confined, but for low ports');
is($gateway->request('POST', '/v1/accounts', json => { login => 'dan@example.com', password => 'correct horse' })->{status},
    201, 'and still registers a buyer');
like($gateway->request('POST', '/v1/sales/2/challenge', buyer => 'eve')->{json}{image}, qr{\Adata:image/png}, 'draws a captcha');
is($gateway->admin('GET', '/v1/admin/sales')->{status}, 200, 'reaches the database by name and password');
is($gateway->admin('GET', '/vendor/chart.js')->{status}, 200, "has the dashboard's charts");
run("mv $log $log.1 && systemctl reload seckill-gateway");
ok(eventually('the log is reopened', sub { $gateway->request('GET', '/v1/sales'); -s $log }), 'and reopens its log');
is(service('MainPID'), $pid, 'all in one process');

kill 'KILL', $pid;
eventually('it is restarted', sub { service('NRestarts') });
is(verdict_of(configure()->buy(1, 'fay')), '409 sold_out', 'systemd brings back a gateway that was killed');

$pid = service('MainPID');
run('dpkg --install build/deb/*.deb');
isnt(service('MainPID'), $pid, 'new packages restart the gateway');
follow('Upgrading');
is(configure()->admin('GET', '/v1/admin/sales')->{status}, 200, 'which keeps its settings');
is(sql('SELECT count(*) FROM seckill.orders'), 3, 'as the database does its orders');

# As certbot leaves them: links to files that only root can reach.
my $certificate = Seckill::Certificate->new;
my $live        = '/etc/letsencrypt/live/shop.example';
my $served      = sub { run('openssl s_client -connect 127.0.0.1:443 </dev/null 2>&1 || true') =~ /^subject=CN ?= ?(\w+)/m ? $1 : q{} };
run("install -d -m 700 $live && ln -s ${\ $certificate->chain } ${\ $certificate->key } $live");
configure(LISTEN => '[::]:443', TLS_CERT_FILE => "$live/fullchain.pem", TLS_KEY_FILE => "$live/privkey.pem");
is($served->(), 'shop', "the service serves certbot's certificate on port 443");
is(run('sudo -u nobody cat /run/seckill-gateway-tls/key.pem 2>/dev/null || true'), q{}, 'and keeps its key from other users');
$pid = service('MainPID');
$certificate->issue(name => 'renewed');
run('systemctl reload seckill-gateway');
ok(eventually('it is renewed', sub { $served->() eq 'renewed' }), 'a reload takes the renewed one');
is(service('MainPID'), $pid, 'in the same process');

follow('Removing', $_) for 1, 2;
is(installed_files(), q{}, 'no file is left');
run('systemctl restart postgresql@' . Seckill::Machine::MAJOR . '-main');
is(sql(q{SELECT count(*) FROM pg_namespace WHERE nspname = 'seckill'}), 0, 'and the server starts without seckill');

done_testing;
