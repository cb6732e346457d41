# A program that follows the last release's manual keeps working.
use strict;
use warnings;

use Seckill::Cluster;
use Seckill::Manual qw(examples_ok);
use Test::More;

my $manual = "build/release-$ENV{RELEASE}";
my $shop   = Seckill::Cluster->start_new('shop');

examples_ok($shop, "$manual/README.md", "$manual/docs/runbook.md");
examples_ok($shop, "$manual/docs/$_.md") for qw(guide allocations line loading);

done_testing;
