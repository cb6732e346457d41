#!/usr/bin/env perl
# Checks the direction of includes, for `make lint`: a folder uses only itself and those below it,
# and no module (NAME.c with NAME.h) depends on itself by way of others.
#
#     scripts/check-layers.pl FILE...
use strict;
use warnings;

use File::Basename qw(dirname);

# From the top down.
my %LAYERS = (
    gateway   => [qw(. api auth forward http webhooks db base)],
    extension => [qw(. entry worker rules store shmem server)],
);

my (%depth, %uses, @faults);
for my $root (keys %LAYERS) {
    my $depth = 0;
    $depth{ "$root/$_" =~ s{/[.]\z}{}r } = $depth++ for @{ $LAYERS{$root} };
}

sub module_of {
    my ($file) = @_;
    return $file =~ s/[.][ch]\z//r;
}

# The project's headers that the file includes. The others are PostgreSQL's.
sub headers_of {
    my ($file) = @_;
    my ($root) = split m{/}, $file;
    open my $source, '<', $file or die "cannot read $file: $!\n";
    my @names = map { /\A\s*#\s*include\s+"(.+?)"/ } <$source>;
    close $source;
    return map { (grep { -f } dirname($file) . "/$_", "$root/$_")[0] // () } @names;
}

# The shortest way from the module back to itself, if there is one.
sub cycle_through {
    my ($start) = @_;
    my %is_seen;
    my @paths = ([$start]);
    while (my $path = shift @paths) {
        for my $next (sort keys %{ $uses{ $path->[-1] } }) {
            return (@$path, $next) if $next eq $start;
            push @paths, [ @$path, $next ] if !$is_seen{$next}++;
        }
    }
    return;
}

for my $file (map { glob "$_/*.[ch] $_/*/*.[ch]" } keys %LAYERS) {
    my $module = module_of($file);
    $uses{$module}{$_} = 1 for grep { $_ ne $module } map { module_of($_) } headers_of($file);
}

my %is_reported;
for my $file (@ARGV) {
    my $folder = dirname($file);
    if (!defined $depth{$folder}) {
        push @faults, "$file: $folder/ is not one of the layers in $0";
        next;
    }
    push @faults, map { "$file: includes $_, which is not in $folder/ or a layer below it" }
      grep { ($depth{ dirname($_) } // -1) < $depth{$folder} } headers_of($file);

    my @cycle = cycle_through(module_of($file));
    push @faults, 'a cycle: ' . join ' -> ', @cycle if @cycle && !$is_reported{ join q{ }, sort @cycle[ 1 .. $#cycle ] }++;
}

print {*STDERR} "$_\n" for @faults;
exit(@faults ? 1 : 0);
