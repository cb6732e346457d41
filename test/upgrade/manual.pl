# A program that follows the last release's manual keeps working.
use strict;
use warnings;

use Seckill::Cluster;
use Seckill::Manual qw(blocks examples_ok);
use Seckill::System qw(read_file write_file);
use Test::More;

my $manual = "build/release-$ENV{RELEASE}";
my $shop   = Seckill::Cluster->start_new('shop');

examples_ok($shop, "$manual/README.md", "$manual/docs/runbook.md");
examples_ok($shop, "$manual/docs/$_.md") for qw(allocations line loading);

# Its guide pays refunds by itself and then drops their sales, for which the changelog has a step.
my ($step) = grep { /seckill_refunded/ } blocks('CHANGELOG.md', 'sql');
write_file("$manual/guide.md", read_file("$manual/docs/guide.md") =~ s/^(?=CALL archive)/$step/mr);
examples_ok($shop, "$manual/guide.md");

done_testing;
