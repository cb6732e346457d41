# docs/performance.md and README.md with their generated parts filled in, the charts, and the tables
# behind them.
package Bench::Page;

use strict;
use warnings;

use Exporter   qw(import);
use File::Path qw(make_path);

use Bench::Chart    qw(fairness_svg rates_svg);
use Bench::Report   qw(markdown_parts markdown_tables);
use Seckill::System qw(read_file write_file);

our @EXPORT_OK = qw(write_pages);

sub filled {
    my ($path, %parts) = @_;
    my $page = read_file($path);
    for my $name (keys %parts) {
        $page =~ s{(<!-- generated: $name -->\n).*?(<!-- end generated -->)}{$1$parts{$name}$2}s
          or die "$path has no place for \"$name\"\n";
    }
    return $page;
}

# Writes them below the directory, at their paths in the repository.
sub write_pages {
    my ($root, @groups) = @_;
    my %parts = markdown_parts(@groups);
    my %group = map { $_->{name} => $_ } @groups;
    make_path("$root/docs", "$root/bench/results");
    write_file("$root/README.md",                     filled('README.md', %parts{versus}));
    write_file("$root/docs/performance.md",           filled('docs/performance.md', %parts));
    write_file("$root/docs/performance.svg",          rates_svg(%group));
    write_file("$root/docs/performance-fairness.svg", fairness_svg(%group));
    write_file("$root/bench/results/README.md",       markdown_tables(@groups));
    return;
}

1;
