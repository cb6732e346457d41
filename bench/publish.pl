#!/usr/bin/env perl
# `make bench-publish`: copies the groups that `make bench` last measured into bench/results/,
# where they replace their namesakes, and writes from there every figure of docs/performance.md and README.md.
# A group moves whole, and no ratio reaches outside its group, so each ratio stays of one run.
use strict;
use warnings;

use FindBin;
use lib "$FindBin::Bin/lib", "$FindBin::Bin/../test/lib";

use File::Path qw(make_path);

use Bench::Page    qw(write_pages);
use Bench::Results qw(failures load_groups save_group);

STDOUT->autoflush;

my @measured = load_groups('build/output/bench');
make_path('bench/results') if @measured;
save_group('bench/results', $_) for @measured;

my @groups = load_groups('bench/results') or die "nothing has been measured: run make bench\n";
write_pages(q{.}, @groups);
print "Wrote bench/results/, docs/performance.md, its charts and README.md\n";

my @failed = failures(@groups);
die "The page shows these as failed, so measure their groups again: @failed\n" if @failed;
