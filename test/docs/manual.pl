# The manual's SQL runs as written, its reference leaves nothing out, and its links lead somewhere.
use strict;
use warnings;

use File::Basename qw(dirname);
use Seckill::Cluster;
use Seckill::Manual qw(examples_ok);
use Seckill::System qw(read_file);
use Test::More;

my $shop      = Seckill::Cluster->start_new('shop');
my @REFERENCE = map { "docs/$_.md" } qw(sql payments events seats line presales loading sweep webhooks checkout runbook);

examples_ok($shop, 'README.md', 'docs/runbook.md');
examples_ok($shop, $_) for map { "docs/$_.md" } qw(sql payments events presales allocations seats line loading);
like(
    read_file(examples_ok($shop, 'docs/guide.md') . '/orders.csv'),
    qr/\Aorder_id,.*\n2,43,1,19[.]90,EUR,.*,8 Mill Rd\n\z/,
    'the export has the one paid order'
);

my @names = split /\n/, $shop->sql(<<'SQL');
SELECT unnest(proname::text || proargnames) FROM pg_proc
WHERE proname ~ '^seckill_' AND proname !~ '^seckill_(account|session)_'
UNION
SELECT unnest(ARRAY['seckill.' || relname, attname::text])
FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
WHERE relnamespace = 'seckill'::regnamespace AND relkind = 'v'
  AND obj_description(c.oid, 'pg_class') !~ '^private'
UNION
SELECT name FROM pg_settings WHERE name ~ '^seckill[.]'
SQL
my $reference = join q{}, map { read_file($_) } @REFERENCE;
cmp_ok(scalar @names, '>', 50, 'there are functions, arguments, views, columns and settings');
is(join(q{ }, grep { $reference !~ /\b\Q$_\E\b/ } @names), q{}, 'and the reference names them all');

sub leads_somewhere {
    my ($page, $link)   = @_;
    my ($path, $anchor) = split /#/, $link;
    my $file = $path ? dirname($page) . "/$path" : $page;
    return -e $file
      && (!$anchor || grep { (lc s/[^\w -]//gr) =~ tr/ /-/r eq $anchor } read_file($file) =~ /^#+ (.*)/mg);
}

my @broken;
for my $page (glob '*.md docs/*.md extension/*.md gateway/*.md') {
    push @broken, map { "$page: $_" } grep { !/\Ahttps?:/ && !leads_somewhere($page, $_) } read_file($page) =~ /\][(]([^)\s]+)[)]/g;
}
is(join("\n", @broken), q{}, 'every link leads to a file and a heading');

done_testing;
