# The gateway sells from its image and from its bundle, each with nothing of this system in sight.
# shipping.sh has unpacked them under SHIPPING. The database is set up as the compose file does it.
use strict;
use warnings;

use JSON::PP qw(decode_json encode_json);
use PostgreSQL::Test::Utils;
use Seckill::Child;
use Seckill::Cluster;
use Seckill::Gateway qw(eventually verdict_of);
use Seckill::System  qw(output_of read_file write_file);
use Test::More;

my $unpacked = $ENV{SHIPPING} // die "use make test-shipping\n";
my $process  = decode_json(read_file("$unpacked/image/config.json"))->{process};
my ($version) = read_file('seckill.control') =~ /^default_version = '(.+)'/m;

local @ENV{qw(POSTGRES_PASSWORD GATEWAY_PASSWORD OPERATOR_PASSWORD CHECKOUT_PASSWORD)} = qw(one two three five);
like(output_of(qw(env SECKILL_ADMIN_TOKEN=four docker-compose --file deploy/compose/compose.yaml config)),
    qr/image: seckill-gateway:\Q$version\E$/m, "the compose file is well formed, and names this version's image");

my $shop = Seckill::Cluster->start_new('shop', settings => { listen_addresses => '127.0.0.1' });
$shop->sql('DROP EXTENSION seckill; ' . read_file('deploy/compose/shop.sql'));
write_file($shop->data_dir . '/pg_hba.conf', "local all all trust\nhost all all 127.0.0.1/32 scram-sha-256\n");
$shop->restart;
my $server = 'host=localhost dbname=postgres port=' . $shop->port;

cmp_ok($process->{user}{uid}, '>', 0, 'the image runs as no root');
is(output_of('find', "$unpacked/image/rootfs", qw{! -type l ( ! -uid 0 -o -perm /6022 )}), q{}, 'and its user can write nothing');
ok((grep { $_ eq 'SECKILL_LISTEN=0.0.0.0:8080' } @{ $process->{env} }), 'it listens beyond its own loopback');

my $bundle = "$unpacked/host/opt/any where";
my %needed = map { $_ => 1 } split /\n/, output_of('patchelf', '--print-needed', glob qq("$bundle"/{bin,lib}/*));
is_deeply([ grep { !-e "$bundle/lib/$_" && !/\A(?:ld-linux.*|lib(?:c|m|resolv|pq|ssl|crypto))[.]so/ } sort keys %needed ],
    [], 'the bundle asks its host only for glibc, libpq and OpenSSL');

my $site = PostgreSQL::Test::Utils::tempdir();
write_file("$site/keys", encode_json({ first => read_file("$unpacked/provider.pem") }));
my $provider = Seckill::Child->start(
    [ 'env', "--chdir=$site", qw(openssl s_server -WWW -accept 127.0.0.1:0 -cert), "$unpacked/provider.pem", -key => "$unpacked/key.pem" ]);
my $provider_port = $provider->wait_for_output(qr/ACCEPT 127.0.0.1:(\d+)/);

# A command that runs another in that root, as the image's user. The loader finds a bundle by /proc.
sub inside {
    my ($root) = @_;
    return (qw(unshare --map-root-user --mount sh -c), 'mount --rbind /proc "$0/proc" && exec "$@"', $root,
        'unshare', "--map-user=$process->{user}{uid}", "--map-group=$process->{user}{gid}", "--root=$root");
}

my $sale_id = 0;
for my $way ([ image => "$unpacked/image/rootfs", $process->{args}[0] ], [ bundle => "$unpacked/host", '/opt/any where/bin/seckill-gateway' ]) {
    my ($name, $root, $program) = @$way;
    local $ENV{GATEWAY_PROGRAM} = $program;
    my $gateway = Seckill::Gateway->start(
        undef,
        wrapper          => [ inside($root) ],
        database         => "$server user=gateway password=two",
        'admin-database' => "$server user=operator password=three",
        admin            => 1,
        accounts         => 1,
    );
    my ($plain, $gated) = map { ++$sale_id } 1, 2;
    $gateway->admin('POST', '/v1/admin/sales', json => { name => 'Kettle', stock => 1, %$_ })
      for { sale_id => $plain }, { sale_id => $gated, gate => 'captcha' };
    is_deeply([ map { verdict_of($gateway->buy($plain, $_)) } qw(ann bob) ], [ '201 ok', '409 sold_out' ], "the $name sells");
    like($gateway->request('POST', "/v1/sales/$gated/challenge", buyer => 'ann')->{json}{image}, qr{\Adata:image/png}, 'draws a captcha');
    is($gateway->request('POST', '/v1/accounts', json => { login => "$name\@b\x{fc}cher.example", password => 'correct horse' })->{status},
        201, 'registers a buyer');
    is($gateway->admin('GET', '/vendor/chart.js')->{status}, 200, "has the dashboard's charts");
    is($gateway->stop,                                       0,   'and stops cleanly');

    $gateway = Seckill::Gateway->start(
        undef,
        wrapper        => [ inside($root) ],
        database       => "$server user=gateway password=two",
        'jwt-issuer'   => 'provider',
        'jwks-url'     => "https://localhost:$provider_port/keys",
        'jwks-ca-file' => '/provider.pem',
        'jwt-audience' => 'shop',
    );
    eventually('it has asked the provider', sub { $gateway->log_text =~ /fetch/ });
    like($gateway->log_text, qr/fetched keys from --jwks-url: 1 in use/, 'it also fetches keys over HTTPS');
}
$shop->check_ok;

done_testing;
