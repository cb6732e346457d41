# The command line, and mistakes that stop the gateway before it serves anyone.
use strict;
use warnings;

use Test::More;

use IPC::Run                qw(run timeout);
use PostgreSQL::Test::Utils qw(slurp_file);
use Seckill::Gateway;

# The exit status and the output.
sub launch {
    my ($env, @arguments) = @_;
    local %ENV = (%ENV, SECKILL_JWT_SECRET => Seckill::Gateway::JWT_SECRET, %{$env});
    run(
        [
            Seckill::Gateway::program(),    '--listen=127.0.0.1:0',
            '--admin-listen=127.0.0.1:0',   '--max-connections=10',
            "--database=host=$ENV{TMPDIR}", @arguments
        ],
        \undef,
        '>&',
        \my $output,
        timeout(60)
    );
    return ($? >> 8) . " $output";
}

like(launch({}, '--version'), qr/\A0 seckill-gateway \d+[.]\d+[.]\d+\n\z/, '--version');

my $help    = launch({}, '--help');
my $manual  = join q{}, map { slurp_file($_) } glob 'docs/*.md';
my @options = $help =~ /^  (--[a-z-]+|SECKILL_\w+)/mg;
ok(scalar @options, '--help lists the options');
is_deeply([ grep { $manual !~ /`$_`/ } @options ], [], 'and the manual describes each');

for my $case (
    [ {}, '--thread=2', qr/2 .*unknown option "--thread"/ ],
    [ { SECKILL_THREADS    => 'two' },   qr/2 .*SECKILL_THREADS must be a whole number/ ],
    [ { SECKILL_JWT_SECRET => q{} },     qr/2 .*no buyer could sign in/ ],
    [ { SECKILL_JWT_SECRET => 'short' }, qr/1 .*has 5 bytes, and needs at least 32/ ],
    [ { SECKILL_JWT_SECRET => q{} }, '--jwt-secret-file=missing', qr/1 .*cannot read the JWT secret from missing/ ],
    [ { SECKILL_JWT_SECRET => q{} }, '--jwt-public-key-file=Makefile', qr/1 .*not a PEM public key/ ],
    [ {},                            '--listen=8080',                  qr/1 .*--listen must be HOST:PORT/ ],
    [ {}, '--database=password=a hush',                   qr/1 (?!.*hush).*--database: missing "=" after/ ],
    [ {}, '--database=password=hush dbnam=shop',          qr/1 (?!.*hush).*invalid connection option "dbnam"/ ],
    [ {}, '--database=postgresql://ann:hush%zz@db/shop',  qr/1 (?!.*hush).*invalid percent-encoded token/ ],
    [ {}, '--database=postgresql://ann:a"hush@[db/shop',  qr/1 (?!.*hush).*looking for matching/ ],
    [ {}, '--database=postgresql://ann:a@hush@db/shop',   qr/1 (?!.*hush).*%40/ ],
    [ {}, '--database=postgresql://ann:hush/a@db/shop',   qr/1 (?!.*hush).*%2F/ ],
    [ {}, '--database=host=/a,/b port=1,2,3',             qr/1 .*unequal numbers/ ],
    [ {}, '--tls-key-file=key.pem',                       qr/2 .*give both/ ],
    [ {}, '--tls-cert-file=Makefile', '--tls-key-file=a', qr/1 .*cannot use --tls-cert-file Makefile/ ],
    [ {},                            '--access-log=missing/the.log',   qr/1 .*cannot open --access-log/ ],
  )
{
    my $expected = pop @{$case};
    like(launch(@{$case}), qr/\A$expected/, 'a mistake is named');
}

my $first = Seckill::Gateway->start(undef, database => "host=$ENV{TMPDIR}", threads => 2, ready => 0);
is($first->admin('GET', '/ready')->{status}, 503, 'a gateway starts without its database');
is($first->admin('GET', '/')->{status},      404, 'and has no dashboard without an admin token');
like(
    launch({}, '--threads=2', '--listen=127.0.0.1:' . $first->port),
    qr/\A1 .*already in use/s,
    'a second cannot share its port'
);

done_testing;
