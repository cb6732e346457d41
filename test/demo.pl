#!/usr/bin/env perl
# A newcomer runs `make demo` while something else has port 8080, tries what it prints, and
# presses Ctrl-C.
use strict;
use warnings;

use File::Temp ();
use HTTP::Tiny;
use IO::Socket::INET;
use JSON::PP qw(decode_json);
use Test::More;

# Like a job in a terminal, it has a process group of its own and hears SIGINT.
sub start_demo {
    my $pid = open(my $output, '-|') // die "cannot fork: $!\n";    ## no critic (RequireBriefOpen)
    return ($pid, $output) if $pid;
    setpgrp;
    local $SIG{INT} = 'DEFAULT';
    delete @ENV{qw(ONCE MAKEFLAGS)};
    exec 'make', '--no-print-directory', 'demo' or die "cannot run make: $!\n";
}

sub get {
    my ($url, %headers) = @_;
    return HTTP::Tiny->new->get($url, { headers => \%headers });
}

# The command lines of the processes that mention the directory.
sub processes_in {
    my ($directory) = @_;
    local @ARGV = grep { -r } glob '/proc/[0-9]*/cmdline';
    no warnings 'inplace';    ## no critic (ProhibitNoWarnings) -- a process may end meanwhile
    return [ grep { /\Q$directory\E/ } <> ];
}

# If this fails, the port is taken already.
my $squatter = IO::Socket::INET->new(LocalAddr => '127.0.0.1:8080', Listen => 1, ReuseAddr => 1);

my $parent = File::Temp->newdir('/tmp/seckill-demo.XXXXXX');
chmod 0755, $parent;
local $ENV{STAGE_PARENT} = "$parent";
local $ENV{no_proxy}     = '127.0.0.1';

my ($pid, $output) = start_demo();
END { kill 'INT', -$pid if $pid }
local @SIG{qw(ALRM INT TERM)} = (sub { die "stopped by SIG$_[0]\n" }) x 3;
alarm 900;

my $text = q{};
while (my $line = <$output>) {
    $text .= $line;
    last if $line =~ /^Ctrl-C/;
}
like($text, qr/sold +1000\n +refused +99000\n.*in the table +1000 orders.*^Ctrl-C/ms,
    'the crowd buys exactly the stock, and the shop stays open')
  or BAIL_OUT('the demo did not start');

is_deeply([ map { scalar(() = $text =~ /webhook +\w+ $_/g) } 'has won', 'was not drawn' ], [ 2, 3 ], 'a draw is announced by webhook');
like($text, qr/has paid 25.00 USD.*provider +has refunded 25.00 USD/s, 'a payment is taken and refunded');

my ($shop) = $text =~ m{Storefront +(http://\S+)/$}m;
my ($dashboard, $token) = $text =~ m{Dashboard +(http://\S+)/#token=(\S+)$}m;
unlike($shop, qr/:8080\z/, 'the shop moves aside from a port that is taken');
like(get("$shop/")->{content},      qr/<html/i, 'the storefront is at its address');
like(get("$dashboard/")->{content}, qr/<html/i, 'the dashboard is at its address');
is(get("$dashboard/v1/admin/sales", Authorization => "Bearer $token")->{status}, 200, 'and takes its token');

my $sales = decode_json(get("$shop/v1/sales")->{content})->{sales};
is_deeply([ map { $_->{state} } @{$sales}[ 0 .. 2 ] ], [qw(open scheduled sold_out)],
    'one sale is open, one about to open and one sold out');
my $sizes = decode_json(get("$shop/v1/groups/10")->{content})->{members};
is_deeply([ map { $_->{state} } @{$sizes} ], [qw(open sold_out open open open open)], 'a shoe has one size sold out');
is(scalar @{ decode_json(get("$shop/v1/sales/51/seats")->{content})->{rows} }, 6, 'a concert has six rows of seats');

my $registration = HTTP::Tiny->new->post("$shop/v1/accounts", {
    headers => { 'Content-Type' => 'application/json' },
    content => '{"login": "carol@example.com", "password": "a long enough password"}',
});
ok($registration->{success}, 'a visitor can register') or diag($registration->{content});

my %carol = (Cookie => $registration->{headers}{'set-cookie'} =~ s/;.*//r);
my $order = decode_json(HTTP::Tiny->new->post("$shop/v1/sales/1/orders", { headers => \%carol })->{content});
my $own_order = sub { decode_json(get("$shop/v1/sales/1/orders/$order->{order_id}", %carol)->{content}) };
my %parts     = (%{ $own_order->() }, return_to => q{});
my $checkout  = decode_json(get("$shop/v1/config")->{content})->{checkout_url} =~ s/[{](\w+)[}]/$parts{$1}/gr;
my $page      = get("$checkout&waiting");
like($page->{content}, qr/No money changes hands.*79[.]00 USD/s, 'the checkout leads to a provider that says that it is pretend')
  or BAIL_OUT('there is nowhere to pay');
HTTP::Tiny->new->post($page->{url});
sleep 1 until $own_order->()->{state} eq 'confirmed';
pass('she pays there, and her order is confirmed');

my $entry = decode_json(HTTP::Tiny->new->put("$shop/v1/sales/4/entry", { headers => \%carol })->{content});
is_deeply([ @{$entry}{qw(result place)} ], [ 'entered', undef ], 'she is in time for the draw');

my ($psql) = $text =~ /^ +(\S*psql .*)$/m;
my ($curl) = $text =~ /^ +(curl .*)$/m;
like(scalar qx{$psql},             qr/^ ok +[|]/m,       'the psql line buys');
like(scalar qx{$curl 2>/dev/null}, qr/"result": ?"ok"/, 'the curl line buys');

# A draw's terms are fixed, so the two minutes are skipped in the tables. A reload wakes the worker.
my $skip = 'UPDATE seckill.sale_data SET starts_at = now() WHERE sale_id = 4; UPDATE seckill.draw_data SET due_at = now()';
system($psql =~ s{-c .*}{-q -o /dev/null -c '$skip' -c 'SELECT pg_reload_conf()'}r) == 0 or BAIL_OUT('the draw cannot be brought forward');
my $place;
sleep 1 until $place = decode_json(get("$shop/v1/sales/4/entry", %carol)->{content})->{entries}[0]{place};
cmp_ok($place, '<=', 21, 'the draw makes itself, and gives her a place among the twenty others');

cmp_ok(scalar @{ processes_in($parent) }, '>=', 2, 'PostgreSQL and the gateway are running');
kill 'INT', -$pid;
note($_) while <$output>;
close $output;
undef $pid;
is_deeply(processes_in($parent), [], 'Ctrl-C leaves no process');
is_deeply([ glob "$parent/*" ],  [], 'and no file');
is(get($_)->{status}, 599, 'and no checkout or provider') for $checkout, $page->{url};

done_testing;
